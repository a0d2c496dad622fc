/* Finds the files of a request, in folders too, and recognises each. */
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/pool.h"
#include "base/signals.h"
#include "base/text.h"
#include "io/file.h"
#include "load/loader.h"
#include "load/unsupported.h"

enum { GLANCED_AT_ONCE = 64 };

/* What became of a file. */
enum outcome {
    TAKEN,
    UNKNOWN, /* it is whole, but of no kind that is read */
    LOST,    /* it is empty, damaged or unreadable */
    REFUSED, /* which ends the load */
};

/* Links, or a folder and a file in it, can lead to one file twice. */
static bool is_new(struct loader *l, const struct load_file *file)
{
    uint64_t identity =
        file->bytes.at || file->module || file->recording ? 0 : file_identity(file->path);

    if (!identity)
        return true;
    bool is_first = idmap_add(&l->seen, identity + file->is_base);
    if (!is_first)
        warnings_add(l->warnings, WARN_NOTICE, file->path, 0,
                     "reached a second time, and counted once");
    return is_first;
}

struct input *find_open(struct loader *l, const struct load_file *file)
{
    struct file_request request = {.path = file->path,
                                   .fd = file->recording ? file->recording->fd : 0};

    return file->bytes.at ? input_of_bytes(file->path, file->bytes, 0, l->err)
                          : input_open_as(request, l->progress, l->err);
}

/* What a crash leaves of a file: nothing, zeros, or the start of its first line. */
static bool is_crash_remnant(struct span head)
{
    enum { SHORT = 256 };

    while (head.len && head.at[head.len - 1] == '\0')
        head.len--;
    return span_trim(head).len == 0 || (head.len < SHORT && !memchr(head.at, '\n', head.len));
}

static enum outcome recognise(struct loader *l, struct found *found)
{
    const struct load_request *request = l->request;
    struct span head = grow_head(l, found);

    if (found->in->state == INPUT_FAILED || (found->in->state == INPUT_DAMAGED && !head.len)) {
        *l->err = found->in->error;
        return LOST;
    }
    found->as = found->file.module ? detect_symbols(head)
                                   : detect(request->readers, found->file.path, head);
    if (found->file.module && !found->as.symfile) {
        error_set(l->err, ERROR_INPUT,
                  "--map needs a linker map or other symbol file, and this is none");
        return REFUSED;
    }
    if (found->as.type != FILE_CAPTURE)
        return TAKEN;

    bool is_sure = found->as.certainty == PROBE_SURE;
    found->is_guess = !is_sure && !request->format;
    if (request->format && span_trim(head).len)
        found->as.reader = reader_named(request->readers, request->format);
    else if (!is_sure && unsupported_refuse(head, l->err))
        return UNKNOWN;
    if (found->as.reader)
        return TAKEN;
    unsupported_refuse_unknown(head, l->err);
    return is_crash_remnant(head) || found->in->state == INPUT_DAMAGED ? LOST : UNKNOWN;
}

/* Leaves it open only if it cannot be opened again: there may be more files than descriptors. */
static enum outcome look_at(struct loader *l, struct found *found)
{
    found->in = find_open(l, &found->file);
    if (!found->in) /* a path that does not exist is a mistake in the command, not damage */
        return file_is_regular(found->file.path) ? LOST : REFUSED;

    enum outcome outcome = recognise(l, found);
    if (outcome != TAKEN)
        error_locate(l->err, "%s", found->in->name);
    found->is_regular = found->in->rereadable;
    if (outcome != TAKEN || found->is_regular) {
        if (outcome == LOST)
            input_close(found->in);
        else
            input_dismiss(found->in);
        found->in = NULL;
    }
    return outcome;
}

static void glance(void *loader, size_t index)
{
    struct loader *l = loader;
    struct found *found = &l->glanced.at[index];
    struct error ignored;

    if (look_at(&(struct loader){.request = l->request, .err = &ignored}, found) != TAKEN)
        found->is_regular = false;
    input_dismiss(found->in);
}

/* Has the pool recognise the next few files. What it cannot is looked at again in its turn. */
static void glance_ahead(struct loader *l, const struct load_file *files, size_t count)
{
    l->glanced.len = 0;
    for (size_t i = 0; count > 1 && i < MIN(count, GLANCED_AT_ONCE); i++)
        if (!files[i].bytes.at && !files[i].recording && strcmp(files[i].path, "-") != 0 &&
            file_is_regular(files[i].path))
            vec_push(&l->glanced, (struct found){.file = files[i]});
    pool_for(l->glanced.len, glance, l);
}

static enum outcome add_file(struct loader *l, struct load_file file)
{
    struct found found = {.file = file};

    for (const struct found *known = l->glanced.at; known < vec_end(&l->glanced); known++)
        if (known->is_regular && known->file.path == file.path && known->file.module == file.module)
            found = *known;
    found.file = file;

    enum outcome outcome = !found.is_regular ? look_at(l, &found)
                           : progress_report(l->progress, file.path, 0, 0, l->err) ? TAKEN
                                                                                   : LOST;
    l->has_pipe |= found.in && !file.bytes.at;
    if (outcome == TAKEN)
        vec_push(&l->found, found);
    if (outcome == TAKEN && found.as.type == FILE_SYMBOLS)
        vec_push(&l->symbol_files[side_of(&file)], file);
    return outcome == LOST && file.module ? REFUSED : outcome;
}

/* Tells whether the folder is one capture in several files, and adds that if so. */
static bool add_folder_capture(struct loader *l, struct load_file folder)
{
    const struct reader *const *readers = l->request->readers;

    for (size_t i = 0; readers[i]; i++) {
        struct load_file file = {.is_base = folder.is_base};

        if (!readers[i]->folder_head)
            continue;
        file.path =
            arena_printf(&l->arena, "%s%s%s", folder.path,
                         span_ends(span_of(folder.path), "/") ? "" : "/", readers[i]->folder_head);
        if (!file_is_regular(file.path) || add_file(l, file) != TAKEN)
            continue;
        if (vec_last(&l->found).as.reader == readers[i])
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
        return add_folder_capture(l, entry) || file_list(entry.path, &l->arena, paths, l->err) ||
               leave_out_file(l, &entry);
    if (!file_is_regular(entry.path) && file_identity(entry.path)) /* a pipe, or a socket */
        return true;

    enum outcome outcome = add_file(l, entry);
    if (outcome == UNKNOWN)
        warnings_add(l->warnings, WARN_NOTICE, entry.path, 0,
                     "left out: it is no capture that can be read");
    return outcome == TAKEN || outcome == UNKNOWN || leave_out_file(l, &entry);
}

/* Takes in all that is recognised in and below a folder, and says what is left out. */
static bool add_folder(struct loader *l, struct load_file folder)
{
    enum { MOST_ENTRIES = 100000 };
    const struct error *loss = &l->first_loss[side_of(&folder)];
    path_vec paths = {0};
    size_t before = l->found.len;
    bool ok = add_folder_capture(l, folder) || file_list(folder.path, &l->arena, &paths, l->err);

    for (size_t first = 0, count; ok && first < paths.len; first += count) {
        struct load_file entries[GLANCED_AT_ONCE];

        count = MIN(paths.len - first, ARRAY_LEN(entries));
        for (size_t i = 0; i < count; i++)
            entries[i] = (struct load_file){.path = paths.at[first + i], .is_base = folder.is_base};
        glance_ahead(l, entries, count);
        for (size_t i = 0; ok && i < count; i++)
            ok = paths.len > MOST_ENTRIES
                     ? fail(l->err, "%s: more files than the limit of 100,000", folder.path)
                     : add_entry(l, entries[i], &paths);
    }
    vec_free(&paths);
    if (ok && l->found.len == before && !loss->text[0])
        return fail(l->err, "%s: the folder holds no capture", folder.path);
    return ok;
}

/* A file to follow may not yet have enough in it to be told by. This waits a little. */
static bool awaits_start(struct loader *l, const struct load_file *file)
{
    enum { NAP_MS = 100, NEARLY_EMPTY = 256 };

    if (!l->request->follows || file->is_base || !file_is_regular(file->path) ||
        file_size(file->path) >= NEARLY_EMPTY || access(file->path, R_OK) != 0 ||
        signals_have_ended_input() || clock_ms() > grow_deadline(l))
        return false;
    poll(NULL, 0, NAP_MS);
    return progress_report(l->progress, file->path, 0, 0, l->err);
}

static bool add_argument(struct loader *l, struct load_file file)
{
    if (!is_new(l, &file))
        return true;
    if (!file.bytes.at && !file.recording && !file.module && file_is_folder(file.path))
        return add_folder(l, file);

    enum outcome outcome = add_file(l, file);
    while (outcome == LOST && awaits_start(l, &file))
        outcome = add_file(l, file);
    return outcome == TAKEN || (outcome == LOST && leave_out_file(l, &file));
}

static bool check_sides(struct loader *l)
{
    for (size_t i = 0; i < l->found.len; i++) {
        const struct found *found = &l->found.at[i];
        bool has_capture = false, has_current = false;

        for (size_t k = 0; k < l->found.len && !(has_capture && has_current); k++) {
            const struct found *other = &l->found.at[k];

            has_capture |= other->as.reader && other->file.is_base == found->file.is_base;
            has_current |= other->as.reader && !other->file.is_base;
        }
        if (!has_capture)
            return fail(l->err, "%s: this is a %s; give the capture that goes with it too",
                        file_display_name(found->file.path),
                        found->as.symfile ? found->as.symfile->summary
                                          : jitlog_summary(found->as.jitlog));
        if (!has_current)
            return fail_usage(l->err, "--base needs a capture to compare with");
    }
    return true;
}

static bool is_url(const struct load_file *file)
{
    struct span rest = span_of(file->path), scheme = span_field(&rest, ':');

    bool is_web =
        span_equal_nocase(scheme, SPAN("http")) || span_equal_nocase(scheme, SPAN("https"));
    size_t port = strspn(rest.at, "0123456789"); /* of HOST:PORT/PATH */

    return (is_web ? span_starts(rest, "//")
                   : port && span_starts(span_from(rest, port), "/") && !span_find(scheme, "/")) &&
           !file->bytes.at && !file_identity(file->path);
}

/* The files of the request as a command line, on which curl fetches those that are URLs. */
static void spell_fetching(struct buf *line, const struct load_request *request)
{
    bool is_piped = request->file_count == 1;

    buf_puts(line, is_piped ? "" : "profnav");
    for (size_t i = 0; i < request->file_count; i++) {
        const struct load_file *file = &request->files[i];

        buf_puts(line, is_piped ? "" : file->is_base ? " --base " : " ");
        if (file->module) {
            buf_puts(line, "--map ");
            text_quote_shell(line, file->module);
            buf_putc(line, '=');
        }
        if (is_url(file)) /* without -g, curl would expand brackets and braces */
            buf_printf(line, "%scurl -fsSL%s ", is_piped ? "" : "<(",
                       strpbrk(file->path, "[]{}") ? "g" : "");
        text_quote_shell(line, file->path);
        buf_puts(line, is_piped ? " | profnav" : is_url(file) ? ")" : "");
    }
}

static bool refuse_urls(struct loader *l)
{
    enum { WORDS = 100 };
    struct buf line = {0};

    spell_fetching(&line, l->request);
    /* A line that was cut could end inside its quotes. */
    error_set(l->err, ERROR_INPUT, "URLs are not fetched; run: %s",
              line.len + WORDS < sizeof l->err->text ? buf_text(&line)
              : l->request->file_count == 1          ? "curl -fsSL 'URL' | profnav"
                                                     : "profnav <(curl -fsSL 'URL') ...");
    buf_free(&line);
    return false;
}

bool find_files(struct loader *l)
{
    for (size_t i = 0; i < l->request->file_count; i++)
        if (is_url(&l->request->files[i]))
            return refuse_urls(l);
    for (size_t i = 0; i < l->request->file_count; i++) {
        if (i % GLANCED_AT_ONCE == 0)
            glance_ahead(l, l->request->files + i, l->request->file_count - i);
        if (!add_argument(l, l->request->files[i]))
            return false;
    }
    return leave_out_check(l) && check_sides(l);
}
