/* Reads the files that were found. */
#include "load/load.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/pool.h"
#include "load/loader.h"
#include "symbols/early.h"
#include "symbols/js/source_map.h"
#include "symbols/search/places.h"
#include "symbols/search/search.h"

static void warn_if_cut(struct load *ld)
{
    if (ld->in->state == INPUT_DAMAGED)
        load_damage(ld, "%s; what came before is kept", ld->in->error.text);
}

bool load_continue(struct load *ld, bool (*continues)(void *context, struct span head),
                   void *context)
{
    struct loader *l = ld->loader;

    if (!l)
        return false;

    struct found *last = ld->found, *next = last + 1, *end = l->found.at + l->found.len;

    while (next < end && (!next->as.reader || next->file.is_base != last->file.is_base))
        next++;
    if (next == end || next->as.reader != last->as.reader || ld->in->state == INPUT_FAILED)
        return false;
    next->in = next->in ? next->in : find_open(l, &next->file);
    if (!next->in || !continues(context, input_head(next->in)))
        return false;
    warn_if_cut(ld);
    input_close(last->in);
    last->in = NULL;
    next->is_left_out = true;
    ld->found = next;
    ld->in = next->in;
    if (grow_is_followed(l, next))
        load_notice(ld, "not followed: it goes on from an earlier file. Open it alone");
    return true;
}

static bool explain_idleness(struct load *ld)
{
    const char *damage = ld->warnings->first_damage;

    if (ld->builder->profile->window)
        return fail(ld->err, "%s: nothing ran within its last --window", ld->in->name);
    if (damage)
        return fail(ld->err, "%s; no samples were taken", damage);
    return fail(ld->err,
                "%s: no samples were taken, as it hardly ran; --waits records time off the CPU too",
                ld->in->name);
}

/* False, with the reason, if the capture is of no use. */
static bool run_reader(struct load *ld, const struct found *found)
{
    struct warnings *warnings = ld->warnings;
    size_t warned = warnings->lines.len;

    grow_begin(ld->loader, ld);
    bool ok = found->as.reader->read(ld), is_empty = !builder_has_samples(ld->builder);
    grow_end(ld->loader, ld);

    bool is_all_there = (ld->in->rereadable || found->file.bytes.at) && !ld->is_followed;
    /* After a failure too: damage is then its likely cause, wherever that shows. */
    if (ok || (is_all_there && ld->err->kind != ERROR_CANCELLED))
        input_check_rest(ld->in);
    if (ld->in->state == INPUT_FAILED || (ld->in->state == INPUT_DAMAGED && (!ok || is_empty))) {
        load_fail(ld, "%s", ld->in->error.text);
        ld->err->kind = ld->in->error.kind;
        return false;
    }
    if (!ok)
        return false;
    if (is_empty && (ld->is_our_recording || ld->builder->profile->window))
        return explain_idleness(ld);
    if (is_empty && warnings->lines.len > warned)
        return fail(ld->err, "%s; no samples are left", warnings->lines.at[warned]);
    if (is_empty)
        return fail(ld->err, "%s: this %s capture holds no samples", ld->in->name,
                    found->as.reader->name);
    if (found->is_guess && ld->in->is_text && ld->in->line &&
        ld->skipped_lines > MAX(ld->in->line / 2, 1))
        return fail(ld->err,
                    "%s: it starts like %s, but %" PRIu64 " of its %" PRIu64
                    " lines are not; --input-format %s reads the rest all the same",
                    ld->in->name, found->as.reader->name, ld->skipped_lines, ld->in->line,
                    found->as.reader->name);
    warn_if_cut(ld);
    return true;
}

static bool read_capture(struct loader *l, struct found *found)
{
    enum side side = side_of(&found->file);
    struct load ld = {.in = found->in,
                      .builder = &l->builder,
                      .request = l->request,
                      .progress = l->progress,
                      .err = l->err,
                      .warnings = l->warnings,
                      .jitlogs = l->jitlogs[side].at,
                      .jitlog_count = l->jitlogs[side].len,
                      .source_maps = l->source_maps[side].at,
                      .source_map_count = l->source_maps[side].len,
                      .symbol_files = l->symbol_files[side].at,
                      .symbol_file_count = l->symbol_files[side].len,
                      .loader = l,
                      .found = found};
    uint64_t damage = l->warnings->damage_count;

    ld.in->warnings = ld.warnings;
    builder_begin_capture(ld.builder, ld.in->name, found->as.reader->name, found->file.is_base);
    if (!run_reader(&ld, found))
        return leave_out_capture(l, found);
    builder_settle_capture(ld.builder);
    builder_capture(ld.builder)->is_damaged =
        l->warnings->damage_count > damage || (found->is_guess && ld.in->unterminated);
    return leave_out_if_misfit(l, found);
}

static bool read_symbols(struct loader *l, const struct found *found)
{
    struct given_symbols given = {
        .file =
            symfile_open(found->as.symfile, found->in, &l->request->symbols, l->warnings, l->err),
        .module = found->file.module,
        .is_base = found->file.is_base,
    };

    if (given.file && found->as.symfile == &symfile_source_map)
        vec_push(&l->source_maps[side_of(&found->file)], given);
    else if (given.file)
        vec_push(&l->symbols, given);
    return given.file != NULL;
}

static bool read_jitlog(struct loader *l, struct found *found)
{
    struct jitlog *log =
        jitlog_read(found->as.jitlog, found->in, l->request->symbols.max_size, l->warnings, l->err);

    found->in = NULL;
    if (log)
        vec_push(&l->jitlogs[side_of(&found->file)], log);
    return log != NULL;
}

static bool can_read_ahead(const struct loader *l, const struct found *found)
{
    return found->as.reader && !found->is_left_out && !found->is_read &&
           (found->is_regular || (found->file.bytes.at && l->request->piece_size)) &&
           !grow_is_followed(l, found);
}

/* Has the pool start on this capture and the next few. One that will not open says so in turn. */
static void read_ahead_from(struct loader *l, struct found *found)
{
    enum { MOST_AT_ONCE = 16 };
    /* Most descriptors must be left for the files that a reader opens beside its own. */
    size_t most = MIN(1 + (size_t)sysconf(_SC_OPEN_MAX) / 32, MOST_AT_ONCE);
    const struct found *end = vec_end(&l->found);
    struct error before = *l->err;

    for (size_t left = MIN(2 * pool_jobs() - 1, most); left && found < end; left--, found++) {
        if (!can_read_ahead(l, found))
            continue;
        found->in = found->in ? found->in : find_open(l, &found->file);
        if (found->in && !found->in->ahead)
            found->in = input_read_ahead(
                found->in, (struct ahead_request){found->as.reader->scanner, l->request,
                                                  l->request->piece_size});
    }
    *l->err = before;
}

static bool read_file(struct loader *l, struct found *found)
{
    if (found->is_left_out || found->is_read) { /* the last part of a recording is still open */
        input_close(found->in);
        found->in = NULL;
        return true;
    }
    if (found->as.reader)
        read_ahead_from(l, found);
    if (!found->in)
        found->in = grow_open(l, found);

    bool ok = found->in && (found->as.reader    ? read_capture(l, found)
                            : found->as.symfile ? read_symbols(l, found)
                                                : read_jitlog(l, found));
    input_close(found->in);
    found->in = NULL;
    found->is_read = ok;
    return ok;
}

bool load_read_symbols(struct loader *l)
{
    for (size_t i = 0; i < l->found.len; i++)
        if (l->found.at[i].as.symfile && !read_file(l, &l->found.at[i]))
            return false;
    return true;
}

/*
 * Readers need these while they read: what an address of generated code means changes with time,
 * and a script's functions are told apart by their original files.
 */
static bool comes_first(const struct found *found)
{
    return found->as.type == FILE_JIT_LOG || found->as.symfile == &symfile_source_map;
}

static void warn_if_one_side_is_mapped(struct loader *l)
{
    const struct profile *p = l->builder.profile;
    bool is_mapped[SIDE_COUNT] = {false};

    for (uint32_t i = 0; i < p->captures.len; i++)
        is_mapped[p->captures.at[i].is_base] |= profile_fact(p, i, FACT_SOURCE_MAP) != NULL;
    if (l->has_base && is_mapped[SIDE_BASE] != is_mapped[SIDE_CURRENT])
        warnings_add(l->warnings, WARN_NOTICE, "source maps", 0,
                     "only one side has them, so the functions of a bundle cannot be paired; "
                     "the base's map needs a --base of its own");
}

static void close_source_maps(struct loader *l)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < l->source_maps[side].len; i++) {
            struct source_map *map = source_map_of(l->source_maps[side].at[i].file);

            if (!map->is_claimed)
                warnings_add(l->warnings, WARN_NOTICE, map->file.path, 0,
                             "not used: it is for no script of a V8 profile; "
                             "--map SCRIPT=FILE names one, unless V8 recorded no URL for it");
            source_map_free(map);
        }
        vec_free(&l->source_maps[side]);
    }
}

static void close_jitlogs(struct loader *l)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < l->jitlogs[side].len; i++) {
            struct jitlog *log = l->jitlogs[side].at[i];

            if (!log->is_used)
                warnings_add(l->warnings, WARN_NOTICE, log->name, 0,
                             "not used: no sample of a perf.data file falls in the code of this %s",
                             jitlog_summary(log->kind));
            jitlog_free(log);
        }
        vec_free(&l->jitlogs[side]);
    }
}

static bool read_files(struct loader *l)
{
    bool ok = true, is_endless = grow_is_endless(l);

    for (const struct found *found = l->found.at; found < vec_end(&l->found); found++)
        if (found->as.symfile && found->is_regular)
            early_start(&l->request->symbols, found->as.symfile, found->file.path);
    for (size_t i = 0; ok && i < l->found.len; i++)
        ok = !comes_first(&l->found.at[i]) || read_file(l, &l->found.at[i]);
    for (size_t i = 0; ok && is_endless && i < l->found.len; i++)
        ok = !l->found.at[i].file.is_base || read_file(l, &l->found.at[i]);
    if (is_endless || (l->has_pipe && l->request->watcher))
        ok = ok && load_read_symbols(l);
    for (size_t i = 0; ok && i < l->found.len; i++)
        ok = read_file(l, &l->found.at[i]);
    close_source_maps(l);
    close_jitlogs(l);
    return ok;
}

bool load_complete(struct loader *l)
{
    warn_if_one_side_is_mapped(l);
    builder_make_run_base(&l->builder);
    if (!symbolize(&l->builder, l->symbols.at, l->symbols.len, &l->request->symbols, l->progress,
                   l->err))
        return false;
    drop_frames(l->builder.profile);
    return true;
}

static bool load_all(struct loader *l)
{
    const struct load_request *request = l->request;

    for (size_t i = 0; i < request->file_count; i++) {
        l->has_base |= request->files[i].is_base;
        l->has_recording |= request->files[i].recording != NULL;
    }
    for (size_t i = 0; i < request->kept_label_count; i++) {
        struct span rest = span_of(request->kept_labels[i]), key = span_field(&rest, '=');

        span_strip_suffix(&key, "!");
        builder_keep_label(&l->builder, key);
    }
    if (!find_files(l) || !read_files(l) || !leave_out_check(l) || !load_complete(l))
        return false;

    const char *damage = l->warnings->first_damage;
    return !request->strict || !damage || fail(l->err, "%s (an error under --strict)", damage);
}

static struct profile *attempt_load(const struct load_request *request, struct idmap *misfits,
                                    const struct progress *progress, struct error *err)
{
    struct symbol_places places;
    struct load_request own = *request;
    struct loader l = {.request = &own,
                       .progress = &places.progress,
                       .outer_progress = progress,
                       .err = err,
                       .misfits = misfits};
    struct progress growing = {grow_report, &l};
    struct symbol_shelf shelf = {0};
    struct early_files early = {0};

    own.symbols.places = &places;
    own.symbols.shelf = &shelf;
    own.symbols.early = &early;
    builder_init(&l.builder);
    l.warnings = &l.builder.profile->warnings;
    bool ok = places_begin(&places, &own.symbols, &growing, l.warnings, err) && load_all(&l);
    if (places.is_cancelled)
        ok = progress_report(l.progress, "", 0, 0, err);
    for (size_t i = 0; i < l.found.len; i++)
        input_close(l.found.at[i].in);
    for (size_t i = 0; i < l.symbols.len; i++)
        l.symbols.at[i].file->close(l.symbols.at[i].file);
    early_free(&early);
    shelf_free(&shelf);
    vec_free(&l.found);
    vec_free(&l.glanced);
    vec_free(&l.symbols);
    idmap_free(&l.seen);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        vec_free(&l.symbol_files[side]);
    arena_free(&l.arena);
    places_end(&places);
    if (ok)
        return builder_finish(&l.builder);
    builder_free(&l.builder);
    return NULL;
}

/* Only the latest capture can be taken back, so leaving out an earlier one means starting again. */
struct profile *load_profile(const struct load_request *request, const struct progress *progress,
                             struct error *err)
{
    struct idmap misfits = {0};
    struct profile *profile;
    size_t known;

    do {
        known = misfits.len;
        profile = attempt_load(request, &misfits, progress, err);
    } while (!profile && misfits.len > known);
    idmap_free(&misfits);
    for (const struct load_file *file = request->files; file < request->files + request->file_count;
         file++)
        if (file->recording)
            file->recording->end(file->recording->context);
    return profile;
}
