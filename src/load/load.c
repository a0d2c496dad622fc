#include "load/load.h"

#include <inttypes.h>

#include "io/file.h"
#include "load/reader.h"
#include "load/unsupported.h"
#include "symbols/symbolize.h"

/* A file that has been recognised: a capture if it has a reader, symbols if a kind, else a JIT log.
 */
struct found {
    struct load_file file;
    const struct reader *reader;
    const struct symfile_kind *kind;
    enum jitlog_kind jit_kind;
    bool is_guess; /* nothing in the file says that it is in the reader's format */
    bool is_lost;
    struct input *in; /* kept open if it cannot be opened again */
};

struct loader {
    const struct load_request *request;
    const struct progress *progress;
    struct error *err;
    struct builder builder;
    VEC(struct found) found;
    VEC(struct given_symbols) symbols;
    VEC(struct jitlog *) jitlogs[SIDE_COUNT];
    struct idmap seen;                   /* files and folders, by identity and side */
    struct error first_loss[SIDE_COUNT]; /* why a capture was left out; or empty */
    struct idmap *spoilers; /* damaged captures, by path, that later whole ones did not fit */
    bool has_pipe;
    VEC(struct load_file) symbol_files[SIDE_COUNT];
    struct arena arena;
};

/* What became of a file. */
enum outcome {
    TAKEN,
    UNKNOWN, /* it is whole, but of no kind that is read */
    LOST,    /* it is empty, damaged or unreadable */
    REFUSED, /* which ends the load */
};

static enum side side_of(const struct load_file *file)
{
    return file->is_base ? SIDE_BASE : SIDE_CURRENT;
}

/* For the reason in the error, which starts with the file's name. */
static bool leave_out(struct loader *l, const struct load_file *file)
{
    const char *name = file_display_name(file->path);
    struct span reason = span_of(l->err->text);

    if (l->err->kind == ERROR_CANCELLED)
        return false;
    if (!l->first_loss[side_of(file)].text[0])
        l->first_loss[side_of(file)] = *l->err;
    if (span_strip_prefix(&reason, name) && span_strip_prefix(&reason, ":"))
        reason = span_trim_left(reason);
    warnings_add(&l->builder.profile->warnings, WARN_DAMAGE, name, 0, "left out: %s%s",
                 char_is_digit(reason.at[0]) ? "line " : "", reason.at);
    return true;
}

/* Links, or a folder and a file in it, can lead to one file twice. */
static bool is_new(struct loader *l, const struct load_file *file)
{
    uint64_t identity = file->bytes.at || file->module ? 0 : file_identity(file->path);

    if (!identity)
        return true;
    uint32_t *seen = idmap_slot(&l->seen, identity + file->is_base);
    bool is_first = *seen == NO_ID;
    *seen = 0;
    if (!is_first)
        warnings_add(&l->builder.profile->warnings, WARN_NOTICE, file->path, 0,
                     "reached a second time, and counted once");
    return is_first;
}

static struct input *open_file(struct loader *l, const struct load_file *file)
{
    return file->bytes.at ? input_of_bytes(file->path, file->bytes, 0, l->err)
                          : input_open(file->path, l->progress, l->err);
}

/* What a crash leaves of a file: nothing, zeros, or the start of its first line. */
static bool is_stump(struct span head)
{
    enum { SHORT = 256 };

    while (head.len && head.at[head.len - 1] == '\0')
        head.len--;
    return span_trim(head).len == 0 || (head.len < SHORT && !memchr(head.at, '\n', head.len));
}

static enum outcome recognise(struct loader *l, struct found *found)
{
    struct span head = span_head(input_peek(found->in, PROBE_BYTES), PROBE_BYTES);
    enum probe as_capture = PROBE_NO, as_symbols = PROBE_NO, as_jit = PROBE_NO;

    if (found->in->state == INPUT_FAILED || (found->in->state == INPUT_DAMAGED && !head.len)) {
        *l->err = found->in->error;
        return LOST;
    }
    if (!found->file.module)
        found->reader = reader_detect(head, &as_capture);
    if (as_capture < PROBE_SURE)
        found->kind = symfile_detect(head, &as_symbols);
    if (!found->file.module)
        found->jit_kind = jitlog_detect(head, &as_jit);
    /* A perf map has no mark of its own, but its name settles any doubt. */
    if ((as_jit > as_capture && as_jit >= as_symbols) ||
        (as_jit >= PROBE_LIKELY && jitlog_pid_in_name(found->file.path) >= 0)) {
        found->reader = NULL;
        found->kind = NULL;
        return TAKEN;
    }
    if (as_symbols > as_capture) {
        found->reader = NULL;
        return TAKEN;
    }
    if (found->file.module) {
        error_set(l->err, ERROR_INPUT,
                  "--map needs a linker map or other symbol file, and this is none");
        return REFUSED;
    }
    found->is_guess = as_capture < PROBE_SURE && !l->request->format;
    if (l->request->format && span_trim(head).len)
        found->reader = reader_named(l->request->format);
    else if (as_capture < PROBE_SURE && unsupported_refuse(head, l->err))
        return UNKNOWN;
    if (found->reader)
        return TAKEN;
    unsupported_refuse_unknown(head, l->err);
    return is_stump(head) || found->in->state == INPUT_DAMAGED ? LOST : UNKNOWN;
}

static enum outcome add_file(struct loader *l, struct load_file file)
{
    struct found found = {.file = file, .in = open_file(l, &file)};

    if (!found.in) /* a path that leads nowhere is a slip of the hand */
        return file_is_regular(file.path) ? LOST : REFUSED;
    enum outcome outcome = recognise(l, &found);
    if (outcome != TAKEN)
        error_locate(l->err, "%s", found.in->name);
    if (outcome != TAKEN || found.in->rereadable) { /* there may be more files than descriptors */
        (outcome == LOST ? input_close : input_dismiss)(found.in);
        found.in = NULL;
    }
    l->has_pipe |= found.in && !file.bytes.at;
    if (outcome == TAKEN)
        vec_push(&l->found, found);
    if (outcome == TAKEN && !found.reader && found.kind)
        vec_push(&l->symbol_files[side_of(&file)], file);
    return outcome == LOST && file.module ? REFUSED : outcome;
}

/* Tells whether the folder is one capture in several files, and adds that if so. */
static bool add_as_one(struct loader *l, struct load_file folder)
{
    for (size_t i = 0; readers[i]; i++) {
        struct load_file file = {.is_base = folder.is_base};

        if (!readers[i]->folder_head)
            continue;
        file.path =
            arena_printf(&l->arena, "%s%s%s", folder.path,
                         span_ends(span_of(folder.path), "/") ? "" : "/", readers[i]->folder_head);
        if (!file_is_regular(file.path) || add_file(l, file) != TAKEN)
            continue;
        if (vec_last(&l->found).reader == readers[i])
            return true;
        l->found.len--;
    }
    return false;
}

static bool add_entry(struct loader *l, struct load_file entry, path_vec *paths)
{
    if (!is_new(l, &entry))
        return true;
    if (file_is_folder(entry.path))
        return add_as_one(l, entry) || file_list(entry.path, &l->arena, paths, l->err) ||
               leave_out(l, &entry);
    if (!file_is_regular(entry.path) && file_identity(entry.path)) /* a pipe, or a socket */
        return true;

    enum outcome outcome = add_file(l, entry);
    if (outcome == UNKNOWN)
        warnings_add(&l->builder.profile->warnings, WARN_NOTICE, entry.path, 0,
                     "left out: it is no capture that can be read");
    return outcome == TAKEN || outcome == UNKNOWN || leave_out(l, &entry);
}

/* Takes in all that is recognised in and below a folder, and says what is left out. */
static bool add_folder(struct loader *l, struct load_file folder)
{
    enum { MOST_ENTRIES = 100000 };
    const struct error *loss = &l->first_loss[side_of(&folder)];
    path_vec paths = {0};
    size_t before = l->found.len;
    bool ok = add_as_one(l, folder) || file_list(folder.path, &l->arena, &paths, l->err);

    for (size_t i = 0; ok && i < paths.len; i++) {
        if (paths.len > MOST_ENTRIES)
            ok = fail(l->err, "%s: more files than the limit of 100,000", folder.path);
        else
            ok = add_entry(l, (struct load_file){.path = paths.at[i], .is_base = folder.is_base},
                           &paths);
    }
    vec_free(&paths);
    if (ok && l->found.len == before && !loss->text[0])
        return fail(l->err, "%s: the folder holds no capture", folder.path);
    return ok;
}

static bool add_argument(struct loader *l, struct load_file file)
{
    if (!is_new(l, &file))
        return true;
    if (!file.bytes.at && !file.module && file_is_folder(file.path))
        return add_folder(l, file);

    enum outcome outcome = add_file(l, file);
    return outcome == TAKEN || (outcome == LOST && leave_out(l, &file));
}

/* A capture is only ever left out from among others. */
static bool check_losses(struct loader *l)
{
    bool has_capture[SIDE_COUNT] = {false};

    for (size_t i = 0; i < l->found.len; i++)
        has_capture[side_of(&l->found.at[i].file)] |=
            l->found.at[i].reader && !l->found.at[i].is_lost;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (l->first_loss[side].text[0] && !has_capture[side]) {
            *l->err = l->first_loss[side];
            return false;
        }
    }
    return true;
}

static bool check_sides(struct loader *l)
{
    for (size_t i = 0; i < l->found.len; i++) {
        const struct found *found = &l->found.at[i];
        bool has_capture = false, has_current = false;

        for (size_t k = 0; k < l->found.len && !(has_capture && has_current); k++) {
            const struct found *other = &l->found.at[k];

            has_capture |= other->reader && other->file.is_base == found->file.is_base;
            has_current |= other->reader && !other->file.is_base;
        }
        if (!has_capture)
            return fail(l->err, "%s: this is a %s; give the capture that goes with it too",
                        file_display_name(found->file.path),
                        found->kind ? found->kind->summary : jitlog_summary(found->jit_kind));
        if (!has_current)
            return fail_usage(l->err, "--base needs a capture to compare with");
    }
    return true;
}

static size_t count_shared_metrics(const struct capture *a, const struct capture *b)
{
    size_t shared = 0;

    for (size_t i = 0; i < a->metric_count; i++)
        for (size_t k = 0; k < b->metric_count; k++)
            shared += a->metrics[i] == b->metrics[k];
    return shared;
}

/* Only like is added to like. */
static bool check_summable(const struct capture *first, const struct capture *added,
                           struct error *err)
{
    size_t shared = count_shared_metrics(first, added);
    const char *advice = shared ? "Open one, or compare them with --base" : "Open one at a time";

    if (strcmp(first->kind, added->kind) != 0)
        return fail(err,
                    "%s (%s) and %s (%s) cannot be added up: they count different things, "
                    "or the same samples twice. %s",
                    first->path, first->kind, added->path, added->kind, advice);
    if (shared != first->metric_count || shared != added->metric_count)
        return fail(err, "%s and %s cannot be added up: they have different metrics. %s",
                    first->path, added->path, advice);
    return true;
}

/* False, with the reason, if the capture is of no use. */
static bool run_reader(struct load *ld, const struct found *found)
{
    struct warnings *warnings = ld->warnings;
    size_t warned = warnings->lines.len;
    bool ok = found->reader->read(ld), is_empty = !builder_has_samples(ld->builder);

    if (ld->in->state == INPUT_FAILED || (ld->in->state == INPUT_DAMAGED && (!ok || is_empty))) {
        load_fail(ld, "%s", ld->in->error.text);
        ld->err->kind = ld->in->error.kind;
        return false;
    }
    if (!ok)
        return false;
    if (is_empty && warnings->lines.len > warned)
        return fail(ld->err, "%s; no samples are left", warnings->lines.at[warned]);
    if (is_empty)
        return fail(ld->err, "%s: this %s capture holds no samples", ld->in->name,
                    found->reader->name);
    if (found->is_guess && ld->in->is_text && ld->in->line &&
        ld->skipped_lines > MAX(ld->in->line / 2, 1))
        return fail(ld->err,
                    "%s: it starts like %s, but %" PRIu64 " of its %" PRIu64
                    " lines are not; --input-format %s reads the rest all the same",
                    ld->in->name, found->reader->name, ld->skipped_lines, ld->in->line,
                    found->reader->name);
    if (ld->in->state == INPUT_DAMAGED)
        load_damage(ld, "%s; what came before is kept", ld->in->error.text);
    return true;
}

static bool drop_capture(struct loader *l, struct found *found)
{
    builder_drop_capture(&l->builder);
    found->is_lost = true;
    return leave_out(l, &found->file);
}

static bool read_capture(struct loader *l, struct found *found)
{
    enum side side = side_of(&found->file);
    struct load ld = {.in = found->in,
                      .builder = &l->builder,
                      .request = l->request,
                      .progress = l->progress,
                      .err = l->err,
                      .warnings = &l->builder.profile->warnings,
                      .jitlogs = l->jitlogs[side].at,
                      .jitlog_count = l->jitlogs[side].len,
                      .symbol_files = l->symbol_files[side].at,
                      .symbol_file_count = l->symbol_files[side].len};
    const struct profile *p = l->builder.profile;
    uint64_t damage = p->warnings.damage_count;

    ld.in->warnings = ld.warnings;
    builder_begin_capture(ld.builder, ld.in->name, found->reader->name, found->file.is_base);
    if (!run_reader(&ld, found))
        return drop_capture(l, found);
    builder_settle_capture(ld.builder);

    struct capture *added = builder_capture(ld.builder);
    const struct capture *first = p->captures.at;
    while (first->is_base != added->is_base)
        first++;
    added->is_damaged =
        p->warnings.damage_count > damage || (found->is_guess && ld.in->unterminated);

    bool is_spoiler = idmap_get(l->spoilers, hash_text(0, added->path)) != NO_ID;
    if (!is_spoiler && check_summable(first, added, l->err)) {
        builder_end_capture(ld.builder);
        return true;
    }
    if (is_spoiler || added->is_damaged) {
        error_set(l->err, ERROR_INPUT, "%s: what remains of it cannot be added to the others",
                  added->path);
        return drop_capture(l, found);
    }
    if (first->is_damaged && !l->has_pipe)
        *idmap_slot(l->spoilers, hash_text(0, first->path)) = true;
    return false;
}

static bool read_symbols(struct loader *l, const struct found *found)
{
    struct symfile *file = symfile_open(found->kind, found->in, &l->request->symbols,
                                        &l->builder.profile->warnings, l->err);

    if (file)
        vec_push(&l->symbols,
                 (struct given_symbols){file, found->file.module, found->file.is_base});
    return file != NULL;
}

static bool is_jitlog(const struct found *found)
{
    return !found->reader && !found->kind;
}

/* They come first: what an address of generated code means changes while a capture is read. */
static bool read_jitlogs(struct loader *l)
{
    for (size_t i = 0; i < l->found.len; i++) {
        struct found *found = &l->found.at[i];

        if (!is_jitlog(found))
            continue;
        struct input *in = found->in ? found->in : open_file(l, &found->file);
        struct jitlog *log = in ? jitlog_read(found->jit_kind, in, l->request->symbols.max_size,
                                              &l->builder.profile->warnings, l->err)
                                : NULL;
        found->in = NULL;
        if (!log)
            return false;
        vec_push(&l->jitlogs[side_of(&found->file)], log);
    }
    return true;
}

static void close_jitlogs(struct loader *l)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < l->jitlogs[side].len; i++) {
            struct jitlog *log = l->jitlogs[side].at[i];

            if (!log->is_used)
                warnings_add(&l->builder.profile->warnings, WARN_NOTICE, log->name, 0,
                             "not used: no sample of a perf.data file falls in the code of this %s",
                             jitlog_summary(log->kind));
            jitlog_free(log);
        }
        vec_free(&l->jitlogs[side]);
    }
}

static bool read_files(struct loader *l)
{
    bool ok = read_jitlogs(l);

    for (size_t i = 0; ok && i < l->found.len; i++) {
        struct found *found = &l->found.at[i];

        if (is_jitlog(found))
            continue;
        if (!found->in)
            found->in = open_file(l, &found->file);
        ok = found->in && (found->reader ? read_capture(l, found) : read_symbols(l, found));
        input_close(found->in);
        found->in = NULL;
    }
    close_jitlogs(l);
    return ok;
}

static bool load_all(struct loader *l)
{
    const struct load_request *request = l->request;

    for (size_t i = 0; i < request->file_count; i++)
        if (!add_argument(l, request->files[i]))
            return false;
    if (!check_losses(l) || !check_sides(l) || !read_files(l) || !check_losses(l) ||
        !symbolize(&l->builder, l->symbols.at, l->symbols.len, &request->symbols, l->progress,
                   l->err))
        return false;

    const char *damage = l->builder.profile->warnings.first_damage;
    return !request->strict || !damage || fail(l->err, "%s (an error under --strict)", damage);
}

static struct profile *attempt_load(const struct load_request *request, struct idmap *spoilers,
                                    const struct progress *progress, struct error *err)
{
    struct loader l = {.request = request, .progress = progress, .err = err, .spoilers = spoilers};

    builder_init(&l.builder);
    bool ok = load_all(&l);
    for (size_t i = 0; i < l.found.len; i++)
        input_close(l.found.at[i].in);
    for (size_t i = 0; i < l.symbols.len; i++)
        l.symbols.at[i].file->close(l.symbols.at[i].file);
    vec_free(&l.found);
    vec_free(&l.symbols);
    idmap_free(&l.seen);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        vec_free(&l.symbol_files[side]);
    arena_free(&l.arena);
    if (ok)
        return builder_finish(&l.builder);
    builder_free(&l.builder);
    return NULL;
}

/* Only the latest capture can be taken back, so leaving out an earlier one means starting again. */
struct profile *load_profile(const struct load_request *request, const struct progress *progress,
                             struct error *err)
{
    struct idmap spoilers = {0};
    struct profile *profile;
    size_t known;

    do {
        known = spoilers.len;
        profile = attempt_load(request, &spoilers, progress, err);
    } while (!profile && spoilers.len > known);
    idmap_free(&spoilers);
    return profile;
}
