#include "formats/perf_data/jit_sources.h"

#include <inttypes.h>

#include "io/file.h"
#include "symbols/search/process.h"

#define PERF_MAP_PATH "/tmp/perf-%" PRId32 ".map"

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

    *source = (struct jit_source){.is_given = is_given, .size = input_window(log->in).len};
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

static void offer(struct perf_jit *jit, struct perf_process *process, uint32_t id)
{
    struct jit_process *state = &jit->processes.at[process->index];
    struct codemap *map = &jit->sources.at[id]->map;

    for (size_t i = 0; i < state->sources.len; i++)
        if (state->sources.at[i] == id)
            return;
    vec_push(&state->sources, id);
    state->has_found |= id >= jit->given;
    state->has_v8 |= map->log->kind == JITLOG_V8;
    state->has_timed |= map->is_timed;
    codemap_advance(map, jit->now);
    perf_machine_touch(jit->machine, process);
}

void perf_jit_offer_given(struct perf_jit *jit, struct perf_process *process)
{
    for (uint32_t i = 0; i < jit->given; i++) {
        int64_t pid = jit->sources.at[i]->map.log->pid;

        if (pid == process->pid || pid < 0 ||
            idmap_get(&jit->machine->process_of_pid, (uint64_t)pid) == NO_ID)
            offer(jit, process, i);
    }
}

/* ---- Finding what the runtime left ---- */

/* V8 logs have no times, so only the whole of one tells what lay where. */
static bool may_grow(const struct load *ld, enum jitlog_kind kind)
{
    return ld->is_live && kind != JITLOG_V8;
}

static struct jitlog *read_found(struct load *ld, const char *path, enum jitlog_kind kind,
                                 struct warnings *warnings)
{
    uint64_t max_size = ld->request->symbols.max_size;
    struct error err;
    struct jitlog *log = NULL;
    enum probe certainty;

    /* If perf is still writing to the pipe, the runtime is still writing the log. */
    if (!ld->in->rereadable && !may_grow(ld, kind))
        input_peek(ld->in, max_size);

    struct input *in = input_open(path, ld->progress, &err);
    if (in) {
        struct span head = input_head(in);

        if (jitlog_detect(head, &certainty) != kind || certainty == PROBE_NO) {
            input_close(in);
            return NULL;
        }
        log = jitlog_read(kind, in, max_size, warnings, &err);
    }
    if (!log)
        warnings_add(warnings, WARN_NOTICE, ld->in->name, 0, "no names for JIT code from %s",
                     err.text);
    return log;
}

/* A log that may grow keeps its warnings, since the next reading replaces them. */
static bool add_found(struct perf_jit *jit, struct perf_process *process, const char *path,
                      enum jitlog_kind kind)
{
    struct load *ld = load_of(jit);
    struct jit_process *state = &jit->processes.at[process->index];
    struct warnings own = {0};
    struct jitlog *log = read_found(ld, path, kind, may_grow(ld, kind) ? &own : ld->warnings);

    warnings_settle(&own);
    if (log) {
        add_source(jit, log, false);
        vec_last(&jit->sources)->warnings = own;
        offer(jit, process, (uint32_t)jit->sources.len - 1);
        return true;
    }
    if (own.lines.len && !state->has_found) {
        state->has_found = true; /* trying again would not help */
        warnings_append(ld->warnings, &own);
    }
    warnings_free(&own);
    return false;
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
    return add_found(jit, process, path, kind);
}

static const char *beside_recording(struct perf_jit *jit, const char *name)
{
    const struct perf_recording *r = jit->machine->recording;

    if (r->is_directory)
        name = arena_printf(&jit->arena, "../%s", name);
    return file_beside(&jit->arena, r->ld->in->name, name);
}

/* A process that still lives may have files, and a pid, that are not those that we see. */
static bool try_in_container(struct perf_jit *jit, struct perf_process *process, const char *path,
                             enum jitlog_kind kind)
{
    if (!process_is_recorded(process->pid, process->vdso, load_of(jit)->in->name))
        return false;

    int32_t inner = process_inner_pid(process->pid);
    if (inner == process->pid && !process_files_identity(process->pid))
        return false;
    if (kind == JITLOG_PERF_MAP)
        path = arena_printf(&jit->arena, PERF_MAP_PATH, inner);
    path = arena_printf(&jit->arena, "%s%s", process_root(&jit->arena, process->pid), path);
    return try_path(jit, process, path, kind);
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
    return !perf_is_from_elsewhere(jit->machine->recording) &&
           (try_in_container(jit, process, path, kind) || try_path(jit, process, path, kind));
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
    const char *map = arena_printf(&jit->arena, PERF_MAP_PATH, process->pid);

    /* It would mean waiting for the end. */
    if (!jit->has_listed && !(load_of(jit)->is_our_recording && load_of(jit)->request->watcher))
        list_v8_logs(jit);
    for (size_t i = 0; i < jit->beside.len; i++) {
        int64_t pid = jitlog_pid_in_name(jit->beside.at[i]);

        if (pid < 0 ? is_asked_for(jit->machine->recording, jit->beside.at[i])
                    : pid == process->pid)
            try_path(jit, process, jit->beside.at[i], JITLOG_V8);
    }
    try_recorded_path(jit, process, map, JITLOG_PERF_MAP);
}

bool perf_jit_search(struct perf_jit *jit, struct perf_process *process)
{
    struct jit_process *state = &jit->processes.at[process->index];
    size_t known = state->sources.len;

    if (state->tried_jitdump != process->jitdump) {
        const char *path = builder_text_of(jit->machine->builder, process->jitdump);

        state->tried_jitdump = process->jitdump;
        state->lacks_jitdump = !try_recorded_path(jit, process, path, JITLOG_DUMP);
    }
    if (!state->has_searched && !state->has_timed)
        search(jit, process);
    state->has_searched = true;
    return state->sources.len > known;
}

/* ---- Logs that grow ---- */

static bool read_again(struct perf_jit *jit, struct jit_source *source)
{
    struct jitlog *log = source->map.log;
    uint64_t size =
        log->in->rereadable && may_grow(load_of(jit), log->kind) ? file_size(log->name) : 0;

    if (!size || size == source->size)
        return false;
    source->size = size;
    warnings_free(&source->warnings);

    struct jitlog *newer = read_found(load_of(jit), log->name, log->kind, &source->warnings);
    warnings_settle(&source->warnings);
    if (!newer)
        return false;
    codemap_renew(&source->map, newer);
    codemap_advance(&source->map, jit->now);
    if (source->process)
        perf_machine_touch(jit->machine, source->process);
    return true;
}

/* A log may be empty at first; and Java writes its map only when it is asked to, or ends. */
static bool search_again(struct perf_jit *jit, struct perf_process *process)
{
    struct jit_process *state = &jit->processes.at[process->index];

    if (!state->has_searched || state->has_found)
        return false;
    state->has_searched = false;
    state->tried_jitdump = 0;
    return perf_jit_search(jit, process);
}

bool perf_jit_catch_up(struct perf_jit *jit, bool is_at_end)
{
    enum { SEARCH_EVERY = 1000000000 };
    bool has_news = false;

    for (size_t i = 0; i < jit->sources.len; i++)
        has_news |= read_again(jit, jit->sources.at[i]);
    if (!is_at_end && jit->now < jit->searched_at + SEARCH_EVERY)
        return has_news;
    jit->searched_at = jit->now;
    for (size_t i = 0; i < jit->processes.len; i++)
        has_news |= search_again(jit, jit->machine->processes.at[i]);
    return has_news;
}
