#include "io/read_ahead.h"

#include <errno.h>
#include <unistd.h>

#include "base/thread.h"
#include "io/input.h"
#include "io/source.h"

/* A ring of blocks. The last two that were lent are still in use, and must not be refilled. */
enum { BLOCK_SIZE = 512 * 1024, BLOCK_COUNT = 6, BLOCKS_KEPT = 2 };

struct block {
    ssize_t got;
    int error;
    char bytes[SOURCE_MARGIN + BLOCK_SIZE + INPUT_PADDING];
};

struct read_ahead {
    int fd;
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* over the counts and `is_stopped` */
    pthread_cond_t changed;
    uint64_t filled, taken; /* blocks; number n lies at n % BLOCK_COUNT */
    bool is_stopped;
    struct block blocks[BLOCK_COUNT];
};

static void fill(int fd, struct block *block)
{
    do
        block->got = read(fd, block->bytes + SOURCE_MARGIN, BLOCK_SIZE);
    while (block->got < 0 && errno == EINTR);
    block->error = errno;
    memset(block->bytes + SOURCE_MARGIN + MAX(block->got, 0), 0, INPUT_PADDING);
}

static void *fill_blocks(void *context)
{
    struct read_ahead *reader = context;

    pthread_mutex_lock(&reader->lock);
    while (!reader->is_stopped) {
        struct block *block = &reader->blocks[reader->filled % BLOCK_COUNT];

        if (reader->filled + BLOCKS_KEPT >= reader->taken + BLOCK_COUNT) {
            pthread_cond_wait(&reader->changed, &reader->lock);
            continue;
        }
        pthread_mutex_unlock(&reader->lock);
        fill(reader->fd, block);
        pthread_mutex_lock(&reader->lock);
        reader->is_stopped |= block->got <= 0;
        reader->filled++;
        pthread_cond_signal(&reader->changed);
    }
    pthread_mutex_unlock(&reader->lock);
    return NULL;
}

struct read_ahead *read_ahead_start(int fd)
{
    struct read_ahead *reader = NEW(struct read_ahead);
    struct error ignored;

    reader->fd = fd;
    pthread_mutex_init(&reader->lock, NULL);
    pthread_cond_init(&reader->changed, NULL);
    reader->has_thread = thread_start(&reader->thread, fill_blocks, reader, &ignored);
    return reader;
}

ssize_t read_ahead_next(struct read_ahead *reader, char **block)
{
    pthread_mutex_lock(&reader->lock);
    while (reader->has_thread && reader->filled == reader->taken)
        pthread_cond_wait(&reader->changed, &reader->lock);

    struct block *next = &reader->blocks[reader->taken++ % BLOCK_COUNT];
    if (reader->filled <= reader->taken + 1) /* wake the thread only when nearly out of blocks */
        pthread_cond_signal(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    if (!reader->has_thread)
        fill(reader->fd, next);
    *block = next->bytes + SOURCE_MARGIN;
    errno = next->error;
    return next->got;
}

void read_ahead_stop(struct read_ahead *reader)
{
    if (!reader)
        return;
    pthread_mutex_lock(&reader->lock);
    reader->is_stopped = true;
    pthread_cond_signal(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    if (reader->has_thread)
        pthread_join(reader->thread, NULL);
    pthread_cond_destroy(&reader->changed);
    pthread_mutex_destroy(&reader->lock);
    free(reader);
}
