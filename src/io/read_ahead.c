#include "io/read_ahead.h"

#include <pthread.h>

#include "base/pool.h"
#include "io/source.h"

/* The last two pieces that were lent are still in use. */
enum { PIECE_SIZE = 512 * 1024, SLOT_COUNT = 8, SLOTS_KEPT = 2, LEAST_READ = 8 };

/* What the file reported last. The reader's thread repeats it. */
struct position {
    const char *what;
    uint64_t done, total;
};

struct slot {
    struct read_ahead *reader;
    uint64_t number; /* of its piece */
    struct task task;
    struct piece piece;
    struct position position;
};

struct read_ahead {
    struct ahead_request request;
    struct source *file;
    const struct progress *progress; /* the file's, for which `recorder` stands in */
    struct progress recorder;
    uint64_t started, taken; /* pieces; number n is in slot n % SLOT_COUNT */
    struct slot slots[SLOT_COUNT];

    pthread_mutex_t lock; /* over the rest, since a stream is read in order */
    struct input *below;
    uint64_t filled;
    struct position position;
};

/* ---- On any thread ---- */

static bool record_position(void *context, const char *what, uint64_t done, uint64_t total)
{
    ((struct read_ahead *)context)->position = (struct position){what, done, total};
    return true;
}

static void fill(struct read_ahead *reader, struct slot *slot)
{
    struct piece *piece = &slot->piece;
    size_t size = reader->request.piece_size;

    piece->len = 0;
    if (!input_window(reader->below).len && reader->below->state != INPUT_OPEN)
        return;
    if (!piece->at)
        piece->at = (char *)mem_resize(NULL, PIECE_MARGIN + size + INPUT_PADDING, 1) + PIECE_MARGIN;
    for (size_t got = 1; got && piece->len + LEAST_READ <= size; piece->len += got)
        got = input_read(reader->below, piece->at + piece->len, size - piece->len);
    memset(piece->at + piece->len, 0, INPUT_PADDING);
    slot->position = reader->position;
}

static void scan_lines(struct span rest, const struct scanner *scanner, struct notes *notes)
{
    for (const char *end; (end = memchr(rest.at, '\n', rest.len));) {
        struct span bytes = span_between(rest.at, end + 1);

        scanner->line(span_trim_right(bytes), notes);

        struct note *note = notes_extend(notes, 0);
        note->bytes = bytes;
        note->lines = 1;
        rest = span_from(rest, bytes.len);
    }
}

static void prepare(void *context)
{
    struct slot *slot = context;
    struct read_ahead *reader = slot->reader;
    struct piece *piece = &slot->piece;
    const struct scanner *scanner = reader->request.scanner;

    pthread_mutex_lock(&reader->lock);
    while (reader->filled <= slot->number)
        fill(reader, &reader->slots[reader->filled++ % SLOT_COUNT]);
    pthread_mutex_unlock(&reader->lock);

    struct span bytes = {piece->at, piece->len};
    piece->notes.words.len = 0;
    piece->has_zeros = bytes.len && memchr(bytes.at, 0, bytes.len);
    if (!scanner || !bytes.len || piece->has_zeros)
        return;
    if (scanner->line)
        scan_lines(bytes, scanner, &piece->notes);
    else
        scanner->piece(bytes, reader->request.context, &piece->notes);
}

/* ---- On the reader's thread ---- */

static void start_next(struct read_ahead *reader)
{
    struct slot *slot = &reader->slots[reader->started % SLOT_COUNT];

    slot->reader = reader;
    slot->number = reader->started++;
    task_start(&slot->task, prepare, slot);
}

struct read_ahead *read_ahead_start(struct input *below, struct ahead_request request)
{
    struct read_ahead *reader = NEW(struct read_ahead);
    const struct input *bottom = below;

    while (bottom->below)
        bottom = bottom->below;
    request.piece_size = request.piece_size ? MAX(request.piece_size, LEAST_READ) : PIECE_SIZE;
    *reader = (struct read_ahead){.request = request,
                                  .file = bottom->source,
                                  .progress = bottom->source->progress,
                                  .recorder = {record_position, reader},
                                  .below = below,
                                  .position.what = below->name};
    reader->file->progress = &reader->recorder;
    pthread_mutex_init(&reader->lock, NULL);
    while (reader->started < SLOT_COUNT - SLOTS_KEPT)
        start_next(reader);
    return reader;
}

/* Rather than wait for a worker, prepares a later piece. */
static void await_piece(struct read_ahead *reader, struct slot *slot)
{
    for (uint64_t n = slot->number; n < reader->started && !task_await(&slot->task, 0); n++)
        task_try(&reader->slots[n % SLOT_COUNT].task);
    task_finish(&slot->task);
}

static void cancel_all(struct read_ahead *reader)
{
    for (size_t i = 0; i < SLOT_COUNT; i++)
        task_withdraw(&reader->slots[i].task);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        task_cancel(&reader->slots[i].task);
}

const struct piece *read_ahead_next(struct read_ahead *reader)
{
    struct slot *slot = &reader->slots[reader->taken++ % SLOT_COUNT];
    const struct position *at = &slot->position;
    struct error err;

    start_next(reader);
    await_piece(reader, slot);
    if (slot->piece.len && progress_report(reader->progress, at->what, at->done, at->total, &err))
        return &slot->piece;
    cancel_all(reader);
    if (slot->piece.len) {
        reader->below->state = INPUT_FAILED;
        reader->below->error = err;
    }
    return NULL;
}

void read_ahead_stop(struct read_ahead *reader)
{
    if (!reader)
        return;
    cancel_all(reader);
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        struct piece *piece = &reader->slots[i].piece;

        free(piece->at ? piece->at - PIECE_MARGIN : NULL);
        vec_free(&piece->notes.words);
    }
    reader->file->progress = reader->progress;
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}
