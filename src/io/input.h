/*
 * A file or pipe as a stream of plain bytes. Compression, UTF-16 and a byte-order mark are
 * recognised by content and undone. Only a window of the stream is in memory, and nothing goes
 * back.
 *
 * When the stream cannot go on it simply ends, and `state` says why; so a parser needs no error
 * path for reading, and its caller looks once, afterwards.
 */
#pragma once

#include "base/error.h"
#include "base/span.h"
#include "base/warnings.h"
#include "io/file.h"
#include "io/notes.h"
#include "io/probe.h"

/* This many zero bytes follow the window, so that a scanner may read a word past its end. */
enum { INPUT_PADDING = 64 };

enum input_state {
    INPUT_OPEN,
    INPUT_ENDED,
    INPUT_DAMAGED, /* ended early, as a cut gzip does; what came before is good */
    INPUT_FAILED,  /* a read error, a limit, or cancelled */
};

struct input {
    const char *name;
    const char *next, *end; /* the window: bytes that are read but not yet taken */
    uint64_t line;          /* the number of the line last taken, or 0 */
    bool unterminated;      /* that line was the last, and had no newline */
    enum input_state state;
    struct error error; /* with INPUT_DAMAGED and INPUT_FAILED; does not name the file */
    bool rereadable;    /* a regular file, which can be opened again */
    /* A line with zero bytes, as a crash leaves them, is taken as blank. */
    uint64_t zeroed_line;      /* the latest such line, or 0 */
    struct warnings *warnings; /* where to say so; may be set by whoever reads the lines */

    size_t head_size; /* PROBE_BYTES; or less, where that much may be long in coming */

    const char *path;      /* NULL for bytes in memory */
    bool is_text;          /* a line has been taken */
    bool has_zeros;        /* in what has arrived since */
    struct source *source; /* or NULL, if it has `ahead` */
    struct read_ahead *ahead;
    struct input *below;
    char *buffer;
    size_t capacity;
    bool is_lent;    /* the window lies in a piece, and not in `buffer` */
    uint64_t filled; /* bytes ever put in the window */

    /* The notes of the latest piece that have not been passed, and one for a line without. */
    const struct scanner *scanner;
    const struct note *note, *later_note, *notes_end;
    struct notes own_notes;
};

struct ahead_request {
    const struct scanner *scanner; /* or NULL */
    const void *context;           /* for that */
    size_t piece_size;             /* 0 for the usual */
};

/* "-" is standard input. Borrows `path` and `progress`. NULL, with `err` set, on failure. */
struct input *input_open(const char *path, const struct progress *progress, struct error *err);
struct input *input_open_as(struct file_request request, const struct progress *progress,
                            struct error *err);
/* The same over bytes in memory, which it borrows. Each read gives at most `chunk`, if not 0. */
struct input *input_of_bytes(const char *name, struct span bytes, size_t chunk, struct error *err);
/*
 * The same stream, which the pool reads and scans ahead. It takes over `in`, of which no line
 * has been taken, and for which no read waits.
 */
struct input *input_read_ahead(struct input *in, struct ahead_request request);
/* From then on the file counts as an input, which is never written over. */
void input_close(struct input *in);
/* Closes a file that was only looked at, to tell its kind. */
void input_dismiss(struct input *in);

/*
 * The window, made at least `want` bytes long unless the stream ends first. This may move it:
 * every span taken earlier becomes invalid. Memory grows with the bytes that arrive, not with
 * `want`.
 */
struct span input_peek(struct input *in, size_t want);

static inline struct span input_window(const struct input *in)
{
    return span_between(in->next, in->end);
}

/* Takes bytes that are in the window. */
static inline void input_take(struct input *in, size_t count)
{
    in->next += count;
}

/* How many bytes have been taken. */
static inline uint64_t input_offset(const struct input *in)
{
    return in->filled - (uint64_t)(in->end - in->next);
}

/* Takes any number of bytes. False if the stream ends first. */
bool input_skip(struct input *in, uint64_t count);
/* Takes the rest of a compressed stream, since damage may show only in the checksum at its end. */
void input_check_rest(struct input *in);
/* Takes the next line, without its line end and trailing blanks. False at the end. */
bool input_line(struct input *in, struct span *line);
/* Takes some bytes into `to`, which has room for at least 8. Returns the count; 0 at the end. */
size_t input_read(struct input *in, char *to, size_t room);
/* Makes the window all the rest of the stream. Fails the input if that is over `limit` bytes. */
bool input_peek_all(struct input *in, uint64_t limit, struct span *all);
/* Waits this long to see whether a pipe has nothing more to give for now. */
bool input_is_silent(const struct input *in, int milliseconds);
/* Ends the stream with INPUT_FAILED. */
void input_fail(struct input *in, const char *format, ...) PRINTF_LIKE(2, 3);

/* What a probe sees. Nothing is taken. */
static inline struct span input_head(struct input *in)
{
    return span_head(input_peek(in, in->head_size), in->head_size);
}

/* ---- Notes; see notes.h. One is good for as long as the window that it was found in. ---- */

/* The one that this scanner has made for what lies next; or NULL. Nothing is taken. */
const void *input_note(struct input *in, const struct scanner *scanner);

static inline void input_take_note(struct input *in, const struct note *note)
{
    in->next += note->bytes.len;
    in->line += note->lines;
}

/* As input_line, but gives the line's note. NULL at the end. */
const void *input_scan_line(struct input *in, const struct scanner *scanner);

/* One that comes a little after the last, so that what it will need can be fetched; or NULL. */
static inline const void *input_later_note(const struct input *in)
{
    return in->later_note == in->notes_end ? NULL : in->later_note;
}
