#include "tui/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/counted.h"
#include "base/thread.h"

struct feed {
    const struct origin *origin;
    bool wants_snapshots;
    pthread_t thread;
    int bell[2];
    pthread_mutex_t lock; /* over the rest */
    struct feed_news news;
    bool has_rung, is_cancelled;
};

static bool on_progress(void *feed, const char *what, uint64_t done, uint64_t total)
{
    struct feed *f = feed;

    pthread_mutex_lock(&f->lock);
    snprintf(f->news.what, sizeof f->news.what, "%s", span_basename(span_of(what)).at);
    f->news.done = done;
    f->news.total = total;
    bool goes_on = !f->is_cancelled;
    pthread_mutex_unlock(&f->lock);
    return goes_on;
}

/* With `outcome` at the end. */
static void post(struct feed *f, struct profile *profile, const struct error *outcome)
{
    pthread_mutex_lock(&f->lock);
    struct profile *untaken = f->news.profile;
    f->news.profile = profile;
    f->news.has_ended = outcome != NULL;
    if (outcome)
        f->news.error = *outcome;
    f->has_rung = f->has_rung || write(f->bell[1], "", 1) == 1;
    pthread_mutex_unlock(&f->lock);
    profile_free(untaken);
}

static void on_snapshot(void *feed, struct profile *snapshot)
{
    post(feed, snapshot, NULL);
}

static void *run(void *feed)
{
    struct feed *f = feed;
    struct watcher watcher = {.take = on_snapshot, .context = f, .pace = 1000};
    struct progress progress = {on_progress, f};
    struct error err = {0};

    post(f, f->origin->load(f->origin, f->wants_snapshots ? &watcher : NULL, &progress, &err),
         &err);
    return NULL;
}

static void release(struct feed *f)
{
    profile_free(f->news.profile);
    close(f->bell[0]);
    close(f->bell[1]);
    pthread_mutex_destroy(&f->lock);
    counted_drop(f->origin);
    free(f);
}

struct feed *feed_start(const struct origin *origin, bool wants_snapshots, struct error *err)
{
    struct feed *f = NEW(struct feed);

    *f = (struct feed){
        .origin = counted_keep(origin), .wants_snapshots = wants_snapshots, .bell = {-1, -1}};
    pthread_mutex_init(&f->lock, NULL);
    if ((pipe2(f->bell, O_CLOEXEC) == 0 || fail(err, "no pipe can be made: %s", strerror(errno))) &&
        thread_start(&f->thread, run, f, err))
        return f;
    release(f);
    return NULL;
}

int feed_bell(const struct feed *f)
{
    return f ? f->bell[0] : -1;
}

void feed_take(struct feed *f, struct feed_news *news)
{
    char ring;

    pthread_mutex_lock(&f->lock);
    *news = f->news;
    f->news.profile = NULL;
    f->has_rung = f->has_rung && read(f->bell[0], &ring, 1) != 1;
    pthread_mutex_unlock(&f->lock);
}

void feed_free(struct feed *f)
{
    if (!f)
        return;
    pthread_mutex_lock(&f->lock);
    f->is_cancelled = true;
    pthread_mutex_unlock(&f->lock);
    pthread_join(f->thread, NULL);
    release(f);
}
