/* perf script text and folded stacks. */
#include "formats.h"
#include "speller.h"

static const char *spell_perf(struct arena *arena, const struct program *program, uint32_t frame)
{
    const struct function *function = frame_function(program, frame);

    return arena_printf(arena, "\t%16" PRIx64 " %s+0x%" PRIx32 " (%s)\n",
                        frame_address(program, frame), function->name, frame_offset(program, frame),
                        module_path(function->module).text);
}

void write_perf_script(FILE *out, const struct run *run)
{
    struct speller speller = speller_new(run, spell_perf);

    for (uint32_t i = 0; i < run->sample_count; i++) {
        uint32_t t = i % THREADS, ms = i / THREADS;

        fprintf(out, "%s %5" PRIu32 " %5" PRIu32 ".%06" PRIu32 ":    1000000 cpu-clock: \n",
                thread_name(t).text, PID + t, 1000 + ms / 1000, ms % 1000 * 1000 + t * 30);
        speller_put_stack(&speller, out, run->samples[i]);
    }
    speller_free(&speller);
}

void write_folded(FILE *out, const struct run *run)
{
    uint32_t frames[MAX_DEPTH];

    for (uint32_t n = 1; n < run->nodes.len; n++) {
        if (!run->nodes.at[n].self)
            continue;
        for (uint32_t d = run_unwind(run, n * LEAF_SITES, frames); d--;) {
            fputs(frame_function(run->program, frames[d])->name, out);
            putc(d ? ';' : ' ', out);
        }
        fprintf(out, "%" PRIu32 "\n", run->nodes.at[n].self);
    }
}
