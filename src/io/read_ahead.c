#include "io/read_ahead.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "io/input.h"
#include "io/source.h"

/* The consumer keeps its latest block and the one before. */
enum { BLOCK_SIZE = 512 * 1024, BLOCK_COUNT = 6, BLOCKS_KEPT = 2, THREAD_STACK = 256 * 1024 };

struct block {
    ssize_t got;
    int error;
    char bytes[SOURCE_MARGIN + BLOCK_SIZE + INPUT_PADDING];
};

struct read_ahead {
    int fd;
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t lock; /* over the counts and `stops` */
    pthread_cond_t changed;
    uint64_t filled, taken; /* blocks; number n lies at n % BLOCK_COUNT */
    bool stops;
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

static void *keep_ahead(void *context)
{
    struct read_ahead *a = context;

    pthread_mutex_lock(&a->lock);
    while (!a->stops) {
        struct block *block = &a->blocks[a->filled % BLOCK_COUNT];

        if (a->filled + BLOCKS_KEPT >= a->taken + BLOCK_COUNT) {
            pthread_cond_wait(&a->changed, &a->lock);
            continue;
        }
        pthread_mutex_unlock(&a->lock);
        fill(a->fd, block);
        pthread_mutex_lock(&a->lock);
        a->stops |= block->got <= 0;
        a->filled++;
        pthread_cond_signal(&a->changed);
    }
    pthread_mutex_unlock(&a->lock);
    return NULL;
}

struct read_ahead *read_ahead_start(int fd)
{
    struct read_ahead *a = NEW(struct read_ahead);
    pthread_attr_t attributes;
    sigset_t all, before;

    a->fd = fd;
    pthread_mutex_init(&a->lock, NULL);
    pthread_cond_init(&a->changed, NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK);
    sigfillset(&all); /* signals are for the main thread */
    pthread_sigmask(SIG_BLOCK, &all, &before);
    a->has_thread = pthread_create(&a->thread, &attributes, keep_ahead, a) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return a;
}

ssize_t read_ahead_next(struct read_ahead *a, char **block)
{
    pthread_mutex_lock(&a->lock);
    while (a->has_thread && a->filled == a->taken)
        pthread_cond_wait(&a->changed, &a->lock);

    struct block *next = &a->blocks[a->taken++ % BLOCK_COUNT];
    if (a->filled <= a->taken + 1) /* waking it for several blocks at once is cheaper */
        pthread_cond_signal(&a->changed);
    pthread_mutex_unlock(&a->lock);
    if (!a->has_thread)
        fill(a->fd, next);
    *block = next->bytes + SOURCE_MARGIN;
    errno = next->error;
    return next->got;
}

void read_ahead_stop(struct read_ahead *a)
{
    if (!a)
        return;
    pthread_mutex_lock(&a->lock);
    a->stops = true;
    pthread_cond_signal(&a->changed);
    pthread_mutex_unlock(&a->lock);
    if (a->has_thread)
        pthread_join(a->thread, NULL);
    pthread_cond_destroy(&a->changed);
    pthread_mutex_destroy(&a->lock);
    free(a);
}
