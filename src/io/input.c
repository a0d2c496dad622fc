#include "io/input.h"

#include <inttypes.h>

#include "base/limits.h"
#include "io/inputs_read.h"
#include "io/read_ahead.h"
#include "io/source.h"

enum {
    FIRST_CAPACITY = 16 * 1024,
    USUAL_CAPACITY = 256 * 1024,
    LEAST_ROOM = 4096,
    MOST_LAYERS = 4,
    SNIFF = 6
};

struct input *input_over(const char *name, struct source *source, struct input *below)
{
    struct input *in = NEW(struct input);

    in->name = name;
    in->source = source;
    in->below = below;
    in->path = below ? below->path : NULL;
    in->rereadable = below && below->rereadable;
    in->head_size = PROBE_BYTES;
    in->capacity = FIRST_CAPACITY;
    in->next = in->end = in->buffer = mem_alloc(in->capacity + INPUT_PADDING, 1);
    return in;
}

void input_close(struct input *in)
{
    if (in && in->path)
        inputs_read_add(in->path);
    input_dismiss(in);
}

void input_dismiss(struct input *in)
{
    while (in) {
        struct input *below = in->below;

        if (in->source && in->source->close)
            in->source->close(in->source);
        else
            free(in->source);
        read_ahead_stop(in->ahead);
        vec_free(&in->own_notes.words);
        free(in->buffer);
        free(in);
        in = below;
    }
}

/* Moves the window to the start of the buffer, with at least this much room after it. */
static void make_room(struct input *in, size_t room)
{
    size_t held = input_window(in).len;

    if (!in->is_lent && in->next != in->buffer)
        memmove(in->buffer, in->next, held);
    if (in->capacity < held + room) {
        in->capacity = MAX(2 * in->capacity, held + room);
        in->buffer = mem_resize(in->buffer, in->capacity + INPUT_PADDING, 1);
    }
    if (in->is_lent)
        memcpy(in->buffer, in->next, held);
    in->is_lent = false;
    in->next = in->buffer;
    in->end = in->buffer + held;
}

static ssize_t read_more(struct input *in)
{
    size_t held = input_window(in).len;

    if (in->capacity < USUAL_CAPACITY && in->filled >= FIRST_CAPACITY) /* it is no small file */
        make_room(in, USUAL_CAPACITY);
    else if ((size_t)(in->buffer + in->capacity - in->end) < LEAST_ROOM || !held)
        make_room(in, MAX(LEAST_ROOM, held / 4));

    char *to = in->buffer + (in->end - in->buffer);
    size_t room = MIN((size_t)(in->buffer + in->capacity - to), USUAL_CAPACITY);
    ssize_t got = in->source->read(in->source, to, room, &in->error);

    in->end += MAX(got, 0);
    memset(to + MAX(got, 0), 0, INPUT_PADDING);
    in->has_zeros = in->has_zeros || (in->is_text && got > 0 && memchr(to, 0, (size_t)got));
    return got;
}

static void use_notes(struct input *in, const struct notes *notes)
{
    enum { LEAD = 8 };

    in->note = in->later_note = (const struct note *)notes->words.at;
    in->notes_end = (const struct note *)vec_end(&notes->words);
    for (int i = 0; i < LEAD && in->later_note != in->notes_end; i++)
        in->later_note = note_after(in->later_note);
}

/* What is left of the window joins the next piece where that lies. */
static ssize_t borrow_more(struct input *in)
{
    struct span held = input_window(in);
    const struct piece *piece = read_ahead_next(in->ahead);

    if (!piece)
        return 0;
    if (held.len <= PIECE_MARGIN) {
        in->next = memcpy(piece->at - held.len, held.at, held.len);
        in->is_lent = true;
    } else {
        make_room(in, piece->len);
        memcpy(in->buffer + held.len, piece->at, piece->len + INPUT_PADDING);
    }
    in->end = in->next + held.len + piece->len;
    in->has_zeros |= piece->has_zeros;
    use_notes(in, in->is_lent ? &piece->notes : &(struct notes){0});
    return (ssize_t)piece->len;
}

/* Of what a source returned. */
static void account_for(struct input *in, ssize_t got)
{
    if (got > 0) {
        in->filled += (uint64_t)got;
    } else if (in->below && in->below->state > INPUT_ENDED) { /* the first cause is the real one */
        in->state = in->below->state;
        in->error = in->below->error;
    } else {
        in->state = got == 0 ? INPUT_ENDED : got == SOURCE_DAMAGED ? INPUT_DAMAGED : INPUT_FAILED;
    }
}

size_t input_read(struct input *in, char *to, size_t room)
{
    struct span held = span_head(input_window(in), room);

    if (held.len || in->state != INPUT_OPEN) {
        memcpy(to, held.at, held.len);
        input_take(in, held.len);
        return held.len;
    }

    ssize_t got = in->source->read(in->source, to, room, &in->error);
    account_for(in, got);
    return (size_t)MAX(got, 0);
}

struct span input_peek(struct input *in, size_t want)
{
    while (input_window(in).len < want && in->state == INPUT_OPEN)
        account_for(in, in->ahead ? borrow_more(in) : read_more(in));
    return input_window(in);
}

bool input_skip(struct input *in, uint64_t count)
{
    for (;;) {
        size_t step = (size_t)MIN(count, (uint64_t)input_window(in).len);

        input_take(in, step);
        count -= step;
        if (count && in->state == INPUT_OPEN && in->source && in->source->skip) {
            uint64_t skipped = in->source->skip(in->source, count);

            in->filled += skipped;
            count -= skipped;
        }
        if (!count || !input_peek(in, 1).len)
            return !count;
    }
}

void input_check_rest(struct input *in)
{
    const struct input *decoded = in->ahead ? in->below : in;

    if (decoded->below)
        input_skip(in, UINT64_MAX);
}

bool input_line(struct input *in, struct span *line)
{
    struct span window = input_window(in);
    const char *newline = memchr(window.at, '\n', window.len);

    if (!in->is_text)
        in->has_zeros = memchr(window.at, 0, window.len) != NULL;
    in->is_text = true;
    while (!newline && window.len <= LIMIT_TEXT && in->state == INPUT_OPEN) {
        size_t searched = window.len;

        window = input_peek(in, searched + 1);
        newline = memchr(window.at + searched, '\n', window.len - searched);
    }
    *line = newline ? span_between(window.at, newline) : window;
    if (line->len > LIMIT_TEXT) {
        in->line++;
        input_fail(in, "a line is longer than the limit of %d MiB", LIMIT_TEXT >> 20);
        return false;
    }
    if (!newline && (window.len == 0 || in->state == INPUT_FAILED))
        return false;
    input_take(in, line->len + (newline != NULL));
    in->line++;
    in->unterminated = !newline;
    if (in->has_zeros && memchr(line->at, 0, line->len)) {
        in->zeroed_line = in->line;
        if (in->warnings)
            warnings_add(in->warnings, WARN_DAMAGE, in->name, in->line,
                         "zero bytes stand where text was lost; the line is skipped");
        line->len = 0;
    }
    *line = span_trim_right(*line);
    /* Where the stream is known to be cut, a line without its end is not whole. */
    return newline || in->state != INPUT_DAMAGED;
}

const void *input_note(struct input *in, const struct scanner *scanner)
{
    if (scanner != in->scanner || !in->is_lent)
        return NULL;
    for (; in->note != in->notes_end && in->note->bytes.at < in->next;
         in->note = note_after(in->note))
        if (in->later_note != in->notes_end)
            in->later_note = note_after(in->later_note);
    return in->note != in->notes_end && in->note->bytes.at == in->next ? in->note : NULL;
}

const void *input_scan_line(struct input *in, const struct scanner *scanner)
{
    const struct note *note = input_note(in, scanner);
    struct span line;

    if (note) {
        in->is_text = true;
        input_take_note(in, note);
        return note;
    }
    if (!input_line(in, &line))
        return NULL;
    in->own_notes.words.len = 0;
    scanner->line(line, &in->own_notes);
    return in->own_notes.words.at;
}

bool input_peek_all(struct input *in, uint64_t limit, struct span *all)
{
    *all = input_peek(in, (size_t)MIN(limit, (uint64_t)SIZE_MAX - 1) + 1);
    if (all->len > limit)
        input_fail(in,
                   "it must be held whole, and is larger than the limit of %" PRIu64
                   " bytes; --max-size raises it",
                   limit);
    return in->state != INPUT_FAILED;
}

bool input_is_silent(const struct input *in, int milliseconds)
{
    while (in->source && in->below && input_window(in->below).len == 0)
        in = in->below;
    return in->source && in->source->is_silent && in->source->is_silent(in->source, milliseconds);
}

void input_fail(struct input *in, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    error_vset(&in->error, ERROR_INPUT, format, args);
    va_end(args);
    in->state = INPUT_FAILED;
    in->next = in->end;
}

static bool starts_zstd(struct span head)
{
    bool skippable = head.len >= 4 && (head.at[0] & 0xf0) == 0x50 &&
                     span_starts(span_from(head, 1), "\x2a\x4d\x18");

    return skippable || span_starts(head, "\x28\xb5\x2f\xfd");
}

/* Sets `decoder` to what the first bytes call for, or NULL. False if this build lacks it. */
static bool choose_decoder(struct input *in, struct source **decoder, struct error *err)
{
    struct span head = input_peek(in, SNIFF);
    struct source *(*unpack)(struct input *, struct error *) =
        span_starts(head, "\x1f\x8b")  ? source_gzip
        : span_starts(head, "\3757zX") ? source_xz
        : starts_zstd(head)            ? source_zstd
                                       : NULL;

    if (unpack)
        return (*decoder = unpack(in, err)) != NULL;
    if (span_starts(head, "\xff\xfe"))
        *decoder = source_utf16(in, false);
    else if (span_starts(head, "\xfe\xff"))
        *decoder = source_utf16(in, true);
    else
        *decoder = source_lone_cr(in);
    return true;
}

static struct input *add_decoders(struct input *in, struct error *err)
{
    for (int layer = 0; layer < MOST_LAYERS; layer++) {
        struct source *decoder;

        if (!choose_decoder(in, &decoder, err)) {
            error_locate(err, "%s", in->name);
            input_close(in);
            return NULL;
        }
        if (!decoder)
            break;
        in = input_over(in->name, decoder, in);
    }
    while (span_starts(input_peek(in, 3), "\xef\xbb\xbf"))
        input_take(in, 3);
    return in;
}

struct input *input_open_as(struct file_request request, const struct progress *progress,
                            struct error *err)
{
    bool regular;
    struct source *file = source_file(request, progress, &regular, err);

    if (!file)
        return NULL;
    struct input *in = input_over(file_display_name(request.path), file, NULL);
    in->path = request.fd ? NULL : request.path;
    in->rereadable = regular;
    return add_decoders(in, err);
}

struct input *input_open(const char *path, const struct progress *progress, struct error *err)
{
    return input_open_as((struct file_request){.path = path}, progress, err);
}

struct input *input_of_bytes(const char *name, struct span bytes, size_t chunk, struct error *err)
{
    return add_decoders(input_over(name, source_bytes(bytes, chunk), NULL), err);
}

struct input *input_read_ahead(struct input *in, struct ahead_request request)
{
    struct input *top = input_over(in->name, NULL, in);

    top->filled = input_offset(in);
    top->head_size = in->head_size;
    top->scanner = request.scanner;
    top->ahead = read_ahead_start(in, request);
    return top;
}
