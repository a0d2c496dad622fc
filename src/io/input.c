#include "io/input.h"

#include <inttypes.h>

#include "base/limits.h"
#include "io/inputs_read.h"
#include "io/source.h"

enum { FIRST_CAPACITY = 256 * 1024, LEAST_ROOM = 4096, MOST_LAYERS = 4, SNIFF = 6 };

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

        in->source->close(in->source);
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
    if ((size_t)(in->buffer + in->capacity - in->end) < LEAST_ROOM || in->next == in->end)
        make_room(in, MAX(LEAST_ROOM, input_window(in).len / 4));

    char *to = in->buffer + (in->end - in->buffer);
    size_t room = MIN((size_t)(in->buffer + in->capacity - to), FIRST_CAPACITY);
    ssize_t got = in->source->read(in->source, to, room, &in->error);

    in->end += MAX(got, 0);
    memset(to + MAX(got, 0), 0, INPUT_PADDING);
    return got;
}

/* What is left of the window, usually part of a line, joins the block where that lies. */
static ssize_t borrow_more(struct input *in)
{
    struct span held = input_window(in);
    char *block;
    ssize_t got = in->source->lend(in->source, &block, &in->error);

    if (got <= 0)
        return got;
    if (held.len <= SOURCE_MARGIN) {
        in->next = memcpy(block - held.len, held.at, held.len);
        in->is_lent = true;
    } else {
        make_room(in, (size_t)got);
        memcpy(in->buffer + held.len, block, (size_t)got + INPUT_PADDING);
    }
    in->end = in->next + held.len + got;
    return got;
}

static void fill(struct input *in)
{
    /* Not for a look at the first bytes, nor for what is held whole. */
    in->borrows =
        in->source->lend &&
        (in->borrows || (in->filled >= FIRST_CAPACITY && input_window(in).len <= SOURCE_MARGIN));

    ssize_t got = in->borrows ? borrow_more(in) : read_more(in);
    if (got > 0) {
        in->filled += (uint64_t)got;
        in->has_zeros = in->has_zeros || (in->is_text && memchr(in->end - got, 0, (size_t)got));
    } else if (in->below && in->below->state > INPUT_ENDED) { /* the first cause is the real one */
        in->state = in->below->state;
        in->error = in->below->error;
    } else {
        in->state = got == 0 ? INPUT_ENDED : got == SOURCE_DAMAGED ? INPUT_DAMAGED : INPUT_FAILED;
    }
}

struct span input_peek(struct input *in, size_t want)
{
    while (input_window(in).len < want && in->state == INPUT_OPEN)
        fill(in);
    return input_window(in);
}

bool input_skip(struct input *in, uint64_t count)
{
    while (count) {
        size_t step = (size_t)MIN(count, (uint64_t)input_peek(in, 1).len);

        if (step == 0)
            return false;
        input_take(in, step);
        count -= step;
    }
    return true;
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
    while (in->below && input_window(in->below).len == 0)
        in = in->below;
    return in->source->is_silent && in->source->is_silent(in->source, milliseconds);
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
