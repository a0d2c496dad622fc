#include "formats/perf_data/jit.h"

#include <inttypes.h>

#include "base/human.h"
#include "formats/perf_data/jit_sources.h"

struct jit_task {
    struct jit_source *v8;
    uint64_t hits;
};

/* ---- Looking up ---- */

/* How much the source's word counts for this task; 0 if it is another's. */
static int merit_of(const struct perf_jit *jit, const struct jit_source *source,
                    const struct perf_task *task)
{
    enum { OWN = 1, FREE = 2, TRUSTED = 4, GIVEN = TRUSTED * JITLOG_KINDS };
    const struct jitlog *log = source->map.log;
    const struct jit_source *v8 = jit->tasks.at[task->index].v8;
    int32_t pid = task->process->pid;
    bool is_own = log->pid == pid || (source->process && source->process->pid == pid);
    bool lacks_times = log->kind == JITLOG_DUMP && !source->map.is_timed;
    enum jitlog_kind worth = lacks_times ? JITLOG_PERF_MAP : log->kind;

    if ((source->process && !is_own) || (log->kind == JITLOG_V8 && v8 && v8 != source))
        return 0;
    return GIVEN * source->is_given + TRUSTED * (int)worth + FREE * !source->task + OWN * is_own;
}

static const struct range *find_in(const struct codemap *map, const struct perf_task *task,
                                   uint64_t address, bool is_return)
{
    const struct range *range = codemap_find(map, task->collections, address - is_return);

    /* During a collection the stack still points to where code lay before it. */
    if (!range && is_return && task->collections)
        return codemap_find(map, task->collections - 1, address - 1);
    return range;
}

static void claim(struct perf_jit *jit, struct jit_source *source, const struct perf_task *task)
{
    struct jit_task *state = &jit->tasks.at[task->index];

    source->process = task->process;
    source->map.log->is_used = true;
    if (source->map.log->kind != JITLOG_V8)
        return;
    state->v8 = source;
    state->hits++;
    if (!source->task || state->hits > jit->tasks.at[source->task->index].hits)
        source->task = task;
}

/* The best source that has code at the address, or NULL. */
static struct jit_source *find_in_offered(struct perf_jit *jit, const struct perf_task *task,
                                          uint64_t address, bool is_return, struct jit_hit *hit)
{
    const id_vec *offered = &jit->processes.at[task->process->index].sources;
    struct jit_source *best = NULL;
    int best_merit = 0;

    for (size_t i = 0; i < offered->len; i++) {
        struct jit_source *source = jit->sources.at[offered->at[i]];
        int merit = merit_of(jit, source, task);
        const struct range *range =
            merit > best_merit ? find_in(&source->map, task, address, is_return) : NULL;

        if (range) {
            best = source;
            best_merit = merit;
            *hit = (struct jit_hit){.map = &source->map,
                                    .code = range->id,
                                    .offset = address - range->start + range->offset};
        }
    }
    return best;
}

static void meet(struct perf_jit *jit, struct perf_process *process)
{
    vec_resize(&jit->processes, jit->machine->processes.len);
    vec_resize(&jit->tasks, jit->machine->tasks.len);
    if (!jit->processes.at[process->index].has_given)
        perf_jit_offer_given(jit, process);
    jit->processes.at[process->index].has_given = true;
}

static struct jit_source *find_own(struct perf_jit *jit, const struct perf_task *task,
                                   uint64_t address, bool is_return, struct jit_hit *hit)
{
    struct perf_process *process = task->process;

    meet(jit, process);
    struct jit_source *source = find_in_offered(jit, task, address, is_return, hit);
    if (!source && perf_machine_is_generated(jit->machine, process, address - is_return) &&
        perf_jit_search(jit, process))
        source = find_in_offered(jit, task, address, is_return, hit);
    return source;
}

struct jit_hit perf_jit_find(struct perf_jit *jit, const struct perf_task *task, uint64_t address,
                             bool is_return)
{
    enum { MOST_FORKS = 8 };
    struct jit_hit hit = {0};
    struct jit_source *source = find_own(jit, task, address, is_return, &hit);

    /* A forked process has the code that its parent had then, which only that one's dump tells. */
    for (int i = 0; !source && i < MOST_FORKS && task->process->forker; i++) {
        uint64_t forked_at = task->process->forked_at;

        task = task->process->forker;
        if (!task->process->jitdump)
            continue;
        perf_jit_advance(jit, task->process, jit->now);
        source = find_own(jit, task, address, is_return, &hit);
        if (source && !codemap_was_there(hit.map, hit.code, forked_at))
            return (struct jit_hit){0};
    }
    if (source)
        claim(jit, source, task);
    return hit;
}

static bool is_missing(struct perf_jit *jit, uint32_t image)
{
    uint32_t *missing = idmap_slot(&jit->missing_images, image);

    if (*missing == NO_ID) {
        struct wanted_elf wanted = perf_machine_wanted(jit->machine, image);
        struct located found;

        *missing = !locate_elf(&jit->machine->recording->ld->request->symbols, &wanted, &found);
        located_free(&found);
    }
    return *missing;
}

/* Every isolate logs the same builtins, so they tell nothing of whose a log is. */
struct jit_hit perf_jit_find_builtin(struct perf_jit *jit, const struct perf_task *task,
                                     const struct range *range, uint64_t address, bool is_return)
{
    struct perf_process *process = task->process;
    struct jit_hit hit = {0};

    if (!jit->sources.len || range->id != process->program || !is_missing(jit, range->id))
        return hit;
    meet(jit, process);
    /* node maps them a second time, near the generated code, and logs only the first. */
    address = process->program_base + (address - range->start + range->offset);
    if (find_in_offered(jit, task, address, is_return, &hit))
        hit.map->log->is_used = true;
    return hit;
}

bool perf_jit_is_by_thread(const struct perf_jit *jit, const struct perf_process *process)
{
    return process->index < jit->processes.len && jit->processes.at[process->index].has_v8;
}

bool perf_jit_may_grow(const struct perf_jit *jit, const struct perf_process *process)
{
    return process->index < jit->processes.len && jit->processes.at[process->index].has_timed;
}

void perf_jit_advance(struct perf_jit *jit, const struct perf_process *process, uint64_t time)
{
    jit->now = time;
    if (!perf_jit_may_grow(jit, process))
        return;

    const id_vec *offered = &jit->processes.at[process->index].sources;
    for (size_t i = 0; i < offered->len; i++) {
        struct jit_source *source = jit->sources.at[offered->at[i]];

        if (codemap_advance(&source->map, time) && source->process)
            perf_machine_touch(jit->machine, source->process);
    }
}

/* ---- The end ---- */

static void warn_of_doubts(struct warnings *warnings, const struct jit_source *source)
{
    const struct codemap *map = &source->map;
    const struct jitlog *log = map->log;

    if (source->task && source->task->collections != map->before.len)
        warnings_add(warnings, WARN_NOTICE, log->name, 0,
                     "it has %zu collections, but the recording has %" PRIu32
                     " markers for them, so names may be wrong: records were lost, perf attached "
                     "late, the log is of another run, or --gc-marker must name the marker file",
                     map->before.len, source->task->collections);
    if (log->kind == JITLOG_DUMP && !map->is_timed)
        warnings_add(warnings, WARN_NOTICE, log->name, 0,
                     "its times are not on the recording's clock, so a reused address gets its "
                     "last name; record with perf record -k mono");
    if (log->kind == JITLOG_PERF_MAP && map->has_overlaps)
        warnings_add(warnings, WARN_NOTICE, log->name, 0,
                     "some addresses were reused, and get their last name; a jitdump or V8 log "
                     "tells which code ran when");
}

void perf_jit_finish(struct perf_jit *jit, bool is_snapshot)
{
    struct builder *b = jit->machine->builder;
    struct load *ld = jit->machine->recording->ld;
    size_t known = 0, used = 0;

    for (size_t i = 0; i < jit->processes.len; i++)
        if (jit->processes.at[i].lacks_jitdump)
            load_notice(ld, "the jitdump %s is not to be found; give it on the command line",
                        builder_text_of(b, jit->processes.at[i].tried_jitdump));
    for (size_t i = 0; i < jit->sources.len; i++) {
        const struct jit_source *source = jit->sources.at[i];
        const struct jitlog *log = source->map.log;

        if (!is_snapshot) /* until then, its end is as good as sure to be cut */
            warnings_append(ld->warnings, &source->warnings);
        if (!source->process)
            continue;
        known += log->codes.len;
        used += source->map.used;
        builder_fact(b, "JIT names from", "%s (%s%s%s, for process %" PRId32 ")", log->name,
                     jitlog_summary(log->kind), log->architecture ? ", " : "",
                     log->architecture ? log->architecture : "", source->process->pid);
        warn_of_doubts(ld->warnings, source);
    }
    if (known) {
        builder_fact(b, "JIT symbols known", "%s", human_count((int64_t)known).text);
        builder_fact(b, "JIT symbols used", "%s", human_count((int64_t)used).text);
    }
}

void perf_jit_free(struct perf_jit *jit)
{
    for (size_t i = 0; i < jit->sources.len; i++) {
        if (!jit->sources.at[i]->is_given)
            jitlog_free(jit->sources.at[i]->map.log);
        codemap_free(&jit->sources.at[i]->map);
        warnings_free(&jit->sources.at[i]->warnings);
    }
    for (size_t i = 0; i < jit->processes.len; i++)
        vec_free(&jit->processes.at[i].sources);
    vec_free(&jit->sources);
    vec_free(&jit->processes);
    vec_free(&jit->tasks);
    vec_free(&jit->beside);
    idmap_free(&jit->missing_images);
    idmap_free(&jit->snapshot.code_of_position);
    arena_free(&jit->arena);
}
