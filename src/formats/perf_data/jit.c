#include "formats/perf_data/jit.h"

#include <inttypes.h>

#include "base/human.h"
#include "io/file.h"

struct jit_process {
    id_vec sources; /* that may be its own */
    bool has_given, has_searched;
    uint32_t tried_jitdump; /* text */
    bool has_v8, has_timed;
};

struct jit_task {
    struct jit_source *v8;
    uint64_t hits;
};

static struct load *load_of(const struct perf_jit *jit)
{
    return jit->machine->recording->ld;
}

/* ---- Sources ---- */

static bool shares_clock(const struct perf_recording *r, const struct jitlog *log)
{
    enum { CLOCK_ID_MONOTONIC = 1 };
    const struct perf_event *event = r->events.at;

    return log->has_clock && r->events.len && event->fields & FIELD_TIME &&
           event->flags & EVENT_USE_CLOCKID && event->clock == CLOCK_ID_MONOTONIC;
}

static void add_source(struct perf_jit *jit, struct jitlog *log, bool is_given)
{
    struct jit_source *source = arena_alloc(&jit->arena, sizeof *source);

    *source = (struct jit_source){.is_given = is_given};
    codemap_init(&source->map, log, shares_clock(jit->machine->recording, log),
                 jit->snapshot.log ? &jit->snapshot : NULL);
    vec_push(&jit->sources, source);
}

void perf_jit_add_given(struct perf_jit *jit)
{
    const struct load *ld = load_of(jit);

    for (size_t i = 0; i < ld->jitlog_count && !jit->snapshot.log; i++) {
        struct jitlog *log = ld->jitlogs[i];

        if (log->kind != JITLOG_SNAPSHOT)
            continue;
        log->is_used = true;
        jit->snapshot.log = log;
        for (uint32_t code = 0; code < log->codes.len; code++)
            *idmap_slot(&jit->snapshot.code_of_position, log->codes.at[code].start) = code;
    }
    for (size_t i = 0; i < ld->jitlog_count; i++)
        if (ld->jitlogs[i]->kind != JITLOG_SNAPSHOT)
            add_source(jit, ld->jitlogs[i], true);
    jit->given = jit->sources.len;
}

void perf_jit_free(struct perf_jit *jit)
{
    for (size_t i = 0; i < jit->sources.len; i++) {
        if (!jit->sources.at[i]->is_given)
            jitlog_free(jit->sources.at[i]->map.log);
        codemap_free(&jit->sources.at[i]->map);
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

static void offer(struct perf_jit *jit, struct perf_process *process, uint32_t id)
{
    struct jit_process *state = &jit->processes.at[process->index];
    struct codemap *map = &jit->sources.at[id]->map;

    vec_push(&state->sources, id);
    state->has_v8 |= map->log->kind == JITLOG_V8;
    state->has_timed |= map->is_timed;
    codemap_advance(map, jit->now);
    perf_machine_touch(jit->machine, process);
}

static void offer_given(struct perf_jit *jit, struct perf_process *process)
{
    for (uint32_t i = 0; i < jit->given; i++) {
        int64_t pid = jit->sources.at[i]->map.log->pid;

        if (pid == process->pid || pid < 0 ||
            idmap_get(&jit->machine->process_of_pid, (uint64_t)pid) == NO_ID)
            offer(jit, process, i);
    }
}

/* ---- Finding what the runtime left ---- */

static struct jitlog *read_found(struct load *ld, const char *path, enum jitlog_kind kind)
{
    uint64_t max_size = ld->request->symbols.max_size;
    struct error err;
    struct jitlog *log = NULL;
    enum probe certainty;

    /* If perf is still writing to the pipe, the runtime is still writing the log. */
    if (!ld->in->rereadable)
        input_peek(ld->in, max_size);

    struct input *in = input_open(path, ld->progress, &err);
    if (in) {
        struct span head = input_head(in);

        if (jitlog_detect(head, &certainty) != kind || certainty == PROBE_NO) {
            input_close(in);
            return NULL;
        }
        log = jitlog_read(kind, in, max_size, ld->warnings, &err);
    }
    if (!log)
        load_notice(ld, "no names for JIT code from %s", err.text);
    return log;
}

/* True if the file is there and of that kind. */
static bool try_path(struct perf_jit *jit, struct perf_process *process, const char *path,
                     enum jitlog_kind kind)
{
    if (!file_is_regular(path))
        return false;
    for (uint32_t i = 0; i < jit->sources.len; i++) {
        const struct jit_source *source = jit->sources.at[i];
        const char *known = source->map.log->name;

        if (source->is_given && file_is_same(known, path))
            return true;
        if (!source->is_given && strcmp(known, path) == 0) {
            offer(jit, process, i);
            return true;
        }
    }

    struct jitlog *log = read_found(load_of(jit), path, kind);
    if (log) {
        add_source(jit, log, false);
        offer(jit, process, (uint32_t)jit->sources.len - 1);
    }
    return log != NULL;
}

static const char *beside_recording(struct perf_jit *jit, const char *name)
{
    const struct perf_recording *r = jit->machine->recording;

    if (r->is_directory)
        name = arena_printf(&jit->arena, "../%s", name);
    return file_beside(&jit->arena, r->ld->in->name, name);
}

/* A file of that name on this machine says nothing about a recording from another. */
static bool try_recorded_path(struct perf_jit *jit, struct perf_process *process, const char *path,
                              enum jitlog_kind kind)
{
    const char *sysroot = load_of(jit)->request->symbols.sysroot;

    if (try_path(jit, process, beside_recording(jit, span_basename(span_of(path)).at), kind))
        return true;
    if (sysroot)
        return try_path(jit, process, arena_printf(&jit->arena, "%s%s", sysroot, path), kind);
    return !perf_is_from_elsewhere(jit->machine->recording) && try_path(jit, process, path, kind);
}

static void list_v8_logs(struct perf_jit *jit)
{
    path_vec paths = {0};
    struct error ignored;

    file_list(beside_recording(jit, ""), &jit->arena, &paths, &ignored);
    for (size_t i = 0; i < paths.len; i++)
        if (span_ends(span_of(paths.at[i]), ".ll"))
            vec_push(&jit->beside, paths.at[i]);
    vec_free(&paths);
    jit->has_listed = true;
}

/* A log with no pid in its name may be left from another run, so the command must ask for it. */
static bool is_asked_for(const struct perf_recording *r, const char *path)
{
    const char *command = r->about[FEATURE_COMMAND] ? r->about[FEATURE_COMMAND] : "";
    struct span name = span_basename(span_of(path));

    span_strip_suffix(&name, ".ll");
    if (r->v8_log)
        return span_equal(name, span_basename(span_of(r->v8_log)));
    return span_is(name, "v8.log") && (strstr(command, "ll-prof") || strstr(command, "ll_prof"));
}

static void search(struct perf_jit *jit, struct perf_process *process)
{
    const char *map = arena_printf(&jit->arena, "/tmp/perf-%" PRId32 ".map", process->pid);

    if (!jit->has_listed)
        list_v8_logs(jit);
    for (size_t i = 0; i < jit->beside.len; i++) {
        int64_t pid = jitlog_pid_in_name(jit->beside.at[i]);

        if (pid < 0 ? is_asked_for(jit->machine->recording, jit->beside.at[i])
                    : pid == process->pid)
            try_path(jit, process, jit->beside.at[i], JITLOG_V8);
    }
    try_recorded_path(jit, process, map, JITLOG_PERF_MAP);
}

/* Tells whether that has brought anything new. */
static bool search_once(struct perf_jit *jit, struct perf_process *process)
{
    struct jit_process *state = &jit->processes.at[process->index];
    size_t known = state->sources.len;

    if (state->tried_jitdump != process->jitdump) {
        const char *path = builder_text_of(jit->machine->builder, process->jitdump);

        state->tried_jitdump = process->jitdump;
        if (!try_recorded_path(jit, process, path, JITLOG_DUMP))
            load_notice(load_of(jit),
                        "the jitdump %s is not to be found; give it on the command line", path);
    }
    if (!state->has_searched && !state->has_timed)
        search(jit, process);
    state->has_searched = true;
    return state->sources.len > known;
}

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
        offer_given(jit, process);
    jit->processes.at[process->index].has_given = true;
}

struct jit_hit perf_jit_find(struct perf_jit *jit, const struct perf_task *task, uint64_t address,
                             bool is_return)
{
    struct perf_process *process = task->process;
    struct jit_hit hit = {0};

    meet(jit, process);
    struct jit_source *source = find_in_offered(jit, task, address, is_return, &hit);
    if (!source && perf_machine_is_generated(jit->machine, process, address - is_return) &&
        search_once(jit, process))
        source = find_in_offered(jit, task, address, is_return, &hit);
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

        *missing = !locate_elf(&load_of(jit)->request->symbols, &wanted, &found);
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

void perf_jit_finish(struct perf_jit *jit)
{
    struct builder *b = jit->machine->builder;
    size_t known = 0, used = 0;

    for (size_t i = 0; i < jit->sources.len; i++) {
        const struct jit_source *source = jit->sources.at[i];
        const struct jitlog *log = source->map.log;

        if (!source->process)
            continue;
        known += log->codes.len;
        used += source->map.used;
        builder_fact(b, "JIT names from", "%s (%s%s%s, for process %" PRId32 ")", log->name,
                     jitlog_summary(log->kind), log->architecture ? ", " : "",
                     log->architecture ? log->architecture : "", source->process->pid);
        warn_of_doubts(jit->machine->recording->ld->warnings, source);
    }
    if (known) {
        builder_fact(b, "JIT symbols known", "%s", human_count((int64_t)known).text);
        builder_fact(b, "JIT symbols used", "%s", human_count((int64_t)used).text);
    }
}
