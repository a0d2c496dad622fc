#include "read/load.h"

#include "io/file.h"
#include "read/foreign.h"
#include "read/reader.h"
#include "symbols/symbolize.h"

/* A file that has been recognised: a capture if it has a reader, symbols if a kind, else a JIT log.
 */
struct found {
    struct load_file file;
    const struct reader *reader;
    const struct symfile_kind *kind;
    enum jitlog_kind jit_kind;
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
    struct arena arena;
};

static struct input *open_file(struct loader *l, const struct load_file *file)
{
    return file->bytes.at ? input_of_bytes(file->path, file->bytes, 0, l->err)
                          : input_open(file->path, l->progress, l->err);
}

static bool recognise(struct loader *l, struct found *found)
{
    struct span head = span_head(input_peek(found->in, PROBE_BYTES), PROBE_BYTES);
    enum probe as_capture = PROBE_NO, as_symbols = PROBE_NO, as_jit = PROBE_NO;

    if (found->in->state == INPUT_FAILED || (found->in->state == INPUT_DAMAGED && !head.len)) {
        *l->err = found->in->error;
        return false;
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
        return true;
    }
    if (as_symbols > as_capture) {
        found->reader = NULL;
        return true;
    }
    if (found->file.module)
        return fail(l->err, "--map needs a linker map or other symbol file, and this is none");
    if (l->request->format && span_trim(head).len)
        found->reader = reader_named(l->request->format);
    else if (as_capture < PROBE_SURE && foreign_refuse(head, l->err))
        return false;
    if (!found->reader)
        foreign_refuse_unknown(head, l->err);
    return found->reader != NULL;
}

static bool add_file(struct loader *l, struct load_file file)
{
    struct found found = {.file = file, .in = open_file(l, &file)};

    if (!found.in)
        return false;
    bool known = recognise(l, &found);
    if (!known)
        error_locate(l->err, "%s", found.in->name);
    if (!known || found.in->rereadable) { /* there may be more files than descriptors */
        input_close(found.in);
        found.in = NULL;
    }
    if (known)
        vec_push(&l->found, found);
    return known;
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
        if (!file_is_regular(file.path) || !add_file(l, file))
            continue;
        if (vec_last(&l->found).reader == readers[i])
            return true;
        l->found.len--;
    }
    return false;
}

/* Takes in all that is recognised in and below a folder, and says what is left out. */
static bool add_folder(struct loader *l, struct load_file folder)
{
    enum { MOST_ENTRIES = 100000 }; /* links can make a folder endless */
    path_vec paths = {0};
    size_t before = l->found.len;
    bool ok = add_as_one(l, folder) || file_list(folder.path, &l->arena, &paths, l->err);

    for (size_t i = 0; ok && i < paths.len; i++) {
        struct load_file file = {.path = paths.at[i], .is_base = folder.is_base};

        if (paths.len > MOST_ENTRIES) {
            ok = fail(l->err, "%s: more files than the limit of 100,000", folder.path);
        } else if (file_is_folder(file.path)) {
            ok = add_as_one(l, file) || file_list(file.path, &l->arena, &paths, l->err);
        } else if (file_is_regular(file.path) && !add_file(l, file)) {
            ok = l->err->kind != ERROR_CANCELLED;
            warnings_add(&l->builder.profile->warnings, WARN_NOTICE, file.path, 0,
                         "left out: it is no capture that can be read");
        }
    }
    vec_free(&paths);
    if (ok && l->found.len == before)
        return fail(l->err, "%s: the folder holds no capture", folder.path);
    return ok;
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

/* Only like is added to like. */
static bool check_summable(struct loader *l)
{
    const struct profile *p = l->builder.profile;
    const struct capture *added = &vec_last(&p->captures), *first = p->captures.at;

    while (first->is_base != added->is_base)
        first++;
    if (strcmp(first->kind, added->kind) != 0)
        return fail(l->err,
                    "%s (%s) and %s (%s) cannot be added up: they count different things, "
                    "or the same samples twice. Open one, or compare them with --base",
                    first->path, first->kind, added->path, added->kind);
    if (first->metric_set != added->metric_set)
        return fail(l->err,
                    "%s and %s cannot be added up: they have different metrics. "
                    "Open one, or compare them with --base",
                    first->path, added->path);
    return true;
}

static bool read_capture(struct loader *l, const struct found *found)
{
    struct builder *b = &l->builder;
    enum side side = found->file.is_base ? SIDE_BASE : SIDE_CURRENT;
    struct load ld = {found->in,           b, l->request, l->progress, l->err, l->jitlogs[side].at,
                      l->jitlogs[side].len};
    const struct warnings *warnings = &b->profile->warnings;
    size_t warned = warnings->lines.len;

    builder_begin_capture(b, ld.in->name, found->reader->name, found->file.is_base);
    bool ok = found->reader->read(&ld);
    bool is_empty = b->profile->samples.bucket.len == b->first_sample;
    if (ld.in->state == INPUT_FAILED || (ld.in->state == INPUT_DAMAGED && (!ok || is_empty))) {
        load_fail(&ld, "%s", ld.in->error.text);
        l->err->kind = ld.in->error.kind;
        return false;
    }
    if (!ok)
        return false;
    if (is_empty && warnings->lines.len > warned)
        return fail(l->err, "%s; no samples are left", warnings->lines.at[warned]);
    if (is_empty)
        return fail(l->err, "%s: this %s capture holds no samples", ld.in->name,
                    found->reader->name);
    if (ld.in->state == INPUT_DAMAGED)
        load_damage(&ld, "%s; what came before is kept", ld.in->error.text);
    builder_end_capture(b);
    return check_summable(l);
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
        vec_push(&l->jitlogs[found->file.is_base ? SIDE_BASE : SIDE_CURRENT], log);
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

    for (size_t i = 0; i < request->file_count; i++) {
        struct load_file file = request->files[i];
        bool is_folder = !file.bytes.at && !file.module && file_is_folder(file.path);

        if (!(is_folder ? add_folder(l, file) : add_file(l, file)))
            return false;
    }
    if (!check_sides(l) || !read_files(l) ||
        !symbolize(&l->builder, l->symbols.at, l->symbols.len, &request->symbols, l->progress,
                   l->err))
        return false;

    const char *damage = l->builder.profile->warnings.first_damage;
    return !request->strict || !damage || fail(l->err, "%s (an error under --strict)", damage);
}

struct profile *load_profile(const struct load_request *request, const struct progress *progress,
                             struct error *err)
{
    struct loader l = {.request = request, .progress = progress, .err = err};

    builder_init(&l.builder);
    bool ok = load_all(&l);
    for (size_t i = 0; i < l.found.len; i++)
        input_close(l.found.at[i].in);
    for (size_t i = 0; i < l.symbols.len; i++)
        l.symbols.at[i].file->close(l.symbols.at[i].file);
    vec_free(&l.found);
    vec_free(&l.symbols);
    arena_free(&l.arena);
    if (ok)
        return builder_finish(&l.builder);
    builder_free(&l.builder);
    return NULL;
}
