/* totk-prof captures: raw addresses, named by an lld COFF map. */
#include "formats.h"
#include "speller.h"

enum { SYMBOLS_PER_OBJECT = 25 };

struct symbol {
    uint32_t rva, id; /* ids from FUNCTIONS up never run */
};

/* The executable's symbols by address, and one more for its end. */
static struct symbol *list_symbols(const struct program *program)
{
    struct symbol *symbols = NEW_ARRAY(struct symbol, MAP_SYMBOLS + 1);

    for (uint32_t s = 0, f = 0, cold = 0; s < MAP_SYMBOLS; s++) {
        while (f < FUNCTIONS && program->functions[f].module)
            f++;
        if (f < FUNCTIONS && program->functions[f].rva < program->cold_rva[cold]) {
            symbols[s] = (struct symbol){program->functions[f].rva, f};
            f++;
        } else {
            symbols[s] = (struct symbol){program->cold_rva[cold], FUNCTIONS + cold};
            cold++;
        }
    }
    symbols[MAP_SYMBOLS].rva = program->module_size[0];
    return symbols;
}

static void put_map_columns(FILE *out, uint32_t rva, uint32_t end, int align)
{
    fprintf(out, "%08" PRIx32 " %08" PRIx32 " %5d", rva, end - rva, align);
}

void write_linker_map(FILE *out, const struct run *run)
{
    struct symbol *symbols = list_symbols(run->program);

    fputs("Address  Size     Align Out     In      Symbol\n", out);
    put_map_columns(out, symbols[0].rva, symbols[MAP_SYMBOLS].rva, 4096);
    fputs(" .text\n", out);
    for (uint32_t s = 0; s < MAP_SYMBOLS; s++) {
        const struct symbol symbol = symbols[s];

        if (s % SYMBOLS_PER_OBJECT == 0) {
            put_map_columns(out, symbol.rva, symbols[s + SYMBOLS_PER_OBJECT].rva, 16);
            fprintf(out, "%9sobj/unit%05" PRIu32 ".obj:(.text)\n", "", s / SYMBOLS_PER_OBJECT);
        }
        put_map_columns(out, symbol.rva, symbol.rva, 0);
        if (symbol.id < FUNCTIONS)
            fprintf(out, "%17s%s\n", "", run->program->functions[symbol.id].name);
        else
            fprintf(out, "%17s%s\n", "", function_name(symbol.id, false).text);
    }
    free(symbols);
}

static const char *spell_address(struct arena *arena, const struct program *program, uint32_t frame)
{
    return arena_printf(arena, " %" PRIx64, frame_address(program, frame));
}

static void put_header(FILE *out, const struct run *run)
{
    fprintf(out, "totk-prof 1\nbase %" PRIx64 "\nsamples %" PRIu32 "\n", module_base(0),
            run->sample_count);
    for (uint32_t t = 0; t < THREADS && t < run->sample_count; t++) {
        uint32_t all = 0, in_exe = 0;

        for (uint32_t i = t; i < run->sample_count; i += THREADS, all++)
            in_exe += run_node_function(run, run_sample_node(run, i))->module == 0;
        fprintf(out, "thread %" PRIu32 " %" PRIu32 " %" PRIu32 "\n", PID + t, all, in_exe);
    }
    for (uint32_t m = 0; m < MODULES; m++)
        fprintf(out, "module %" PRIx64 " %" PRIx32 " C:\\app\\%s.%s\n", module_base(m),
                run->program->module_size[m], module_name(m), m ? "dll" : "exe");
}

static void put_stacks(FILE *out, const struct run *run, struct speller *speller)
{
    for (uint32_t stack = 0; stack < run->stack_limit; stack++) {
        if (run->stack_weight[stack]) {
            fprintf(out, "stack %" PRIu32, run->stack_weight[stack]);
            speller_put_stack(speller, out, stack);
        }
    }
}

void write_totk(FILE *out, const struct run *run)
{
    struct speller speller = speller_new(run, spell_address);

    put_header(out, run);
    for (uint32_t frame = 0; frame < FRAMES; frame++)
        if (run->frame_weight[frame])
            fprintf(out, "rip %" PRIx64 " %" PRIu32 "\n", frame_address(run->program, frame),
                    run->frame_weight[frame]);
    put_stacks(out, run, &speller);
    speller_free(&speller);
}

/*
 * As in a slow-frame dump: no rip lines, and the same samples appear twice, summed in stack lines
 * and one by one in tstack lines.
 */
void write_totk_timed(FILE *out, const struct run *run)
{
    struct speller speller = speller_new(run, spell_address);

    put_header(out, run);
    put_stacks(out, run, &speller);
    for (uint32_t i = 0; i < run->sample_count; i++) {
        fprintf(out, "tstack %" PRIu32 " %" PRIu32 ".%03" PRIu32, PID + i % THREADS, i / THREADS,
                i % THREADS * 30);
        speller_put_stack(&speller, out, run->samples[i]);
    }
    speller_free(&speller);
}
