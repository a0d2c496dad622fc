#include "base/pool.h"

#include <sched.h>
#include <unistd.h>

#include "base/thread.h"

enum { MOST_JOBS = 64 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_finished;
    struct task *queue;
    unsigned jobs, workers, running, queued;
    size_t grain;
} pool = {.grain = 32768,
          .lock = PTHREAD_MUTEX_INITIALIZER,
          .has_work = PTHREAD_COND_INITIALIZER,
          .has_finished = PTHREAD_COND_INITIALIZER};

static unsigned count_cpus(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    return (unsigned)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

/* ---- With the lock held ---- */

static unsigned jobs_allowed(void)
{
    if (!pool.jobs)
        pool.jobs = count_cpus();
    return MIN(pool.jobs, MOST_JOBS);
}

/* The link that points to a queued task; or for NULL, the one at the end. */
static struct task **link_to(const struct task *task)
{
    struct task **link = &pool.queue;

    while (*link != task)
        link = &(*link)->next;
    return link;
}

static void dequeue(struct task *task, enum task_state state)
{
    *link_to(task) = task->next;
    task->state = state;
    pool.queued--;
}

static void *work(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        struct task *task = pool.queue;

        if (!task || pool.running + 1 >= jobs_allowed()) {
            pthread_cond_wait(&pool.has_work, &pool.lock);
            continue;
        }
        dequeue(task, TASK_RUNNING);
        pool.running++;
        pthread_mutex_unlock(&pool.lock);
        task->run(task->context);
        pthread_mutex_lock(&pool.lock);
        pool.running--;
        task->state = TASK_DONE;
        pthread_cond_broadcast(&pool.has_finished);
    }
    return unused;
}

static void find_worker(void)
{
    struct error ignored;
    pthread_t thread;

    if (pool.running + pool.queued > pool.workers && pool.workers + 1 < jobs_allowed() &&
        thread_start(&thread, work, NULL, &ignored)) {
        pthread_detach(thread);
        pool.workers++;
    }
}

/* ---- Tasks ---- */

void pool_set_jobs(unsigned jobs)
{
    pthread_mutex_lock(&pool.lock);
    pool.jobs = jobs;
    pthread_mutex_unlock(&pool.lock);
}

unsigned pool_jobs(void)
{
    pthread_mutex_lock(&pool.lock);
    unsigned jobs = jobs_allowed();
    pthread_mutex_unlock(&pool.lock);
    return jobs;
}

void task_start(struct task *task, void (*run)(void *context), void *context)
{
    pthread_mutex_lock(&pool.lock);
    *task = (struct task){.run = run, .context = context, .state = TASK_QUEUED};
    *link_to(NULL) = task;
    pool.queued++;
    find_worker();
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_signal(&pool.has_work);
}

bool task_withdraw(struct task *task)
{
    pthread_mutex_lock(&pool.lock);
    bool is_queued = task->state == TASK_QUEUED;
    if (is_queued)
        dequeue(task, TASK_DONE);
    pthread_mutex_unlock(&pool.lock);
    return is_queued;
}

bool task_try(struct task *task)
{
    bool is_mine = task_withdraw(task);

    if (is_mine)
        task->run(task->context);
    return is_mine;
}

bool task_await(struct task *task, int milliseconds)
{
    enum { SECOND = 1000000000 };
    struct timespec due;

    clock_gettime(CLOCK_REALTIME, &due);
    int64_t nanoseconds = due.tv_nsec + (int64_t)milliseconds * 1000000;
    due = (struct timespec){due.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
    pthread_mutex_lock(&pool.lock);
    while (task->state != TASK_DONE && milliseconds &&
           pthread_cond_timedwait(&pool.has_finished, &pool.lock, &due) == 0) {
    }
    bool is_done = task->state == TASK_DONE;
    pthread_mutex_unlock(&pool.lock);
    return is_done;
}

void task_cancel(struct task *task)
{
    pthread_mutex_lock(&pool.lock);
    if (task->state == TASK_QUEUED)
        dequeue(task, TASK_DONE);
    while (task->state != TASK_DONE)
        pthread_cond_wait(&pool.has_finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void task_finish(struct task *task)
{
    if (!task_try(task))
        task_cancel(task);
}

/* ---- Errands ---- */

static bool note_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    struct errand *errand = context;

    (void)what;
    errand->done = done;
    errand->total = total;
    return !errand->is_unwanted;
}

void errand_start(struct errand *errand, void (*run)(void *context), void *context)
{
    *errand = (struct errand){.progress = {note_progress, errand}};
    task_start(&errand->task, run, context);
}

bool errand_await(struct errand *errand, const struct progress *progress, const char *what,
                  struct error *err)
{
    enum { PATIENCE_MS = 15 };

    task_withdraw(&errand->task);
    while (!task_await(&errand->task, PATIENCE_MS))
        if (!progress_report(progress, what, errand->done, errand->total, err))
            return false;
    return true;
}

void errand_cancel(struct errand *errand)
{
    errand->is_unwanted = true;
    task_cancel(&errand->task);
}

/* ---- Loops ---- */

struct loop {
    void (*run)(void *context, size_t part);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void run_parts(void *context)
{
    struct loop *loop = context;

    for (size_t part; (part = loop->next++) < loop->count;)
        loop->run(loop->context, part);
}

void pool_for(size_t count, void (*run)(void *context, size_t part), void *context)
{
    struct loop loop = {.run = run, .context = context, .count = count};
    struct task helpers[MOST_JOBS];
    size_t helper_count = count > 1 ? pool_jobs() - 1 : 0;

    helper_count = MIN(helper_count, count - 1);
    for (size_t i = 0; i < helper_count; i++)
        task_start(&helpers[i], run_parts, &loop);
    run_parts(&loop);
    for (size_t i = 0; i < helper_count; i++)
        task_cancel(&helpers[i]);
}

/* ---- Stripes ---- */

void pool_set_grain(size_t indexes)
{
    pool.grain = indexes;
}

struct pass {
    void (*run)(void *context, struct stripe stripe);
    void *context;
    size_t count, stripes;
};

static void run_stripe(void *context, size_t number)
{
    const struct pass *pass = context;

    pass->run(pass->context, (struct stripe){pass->count * number / pass->stripes,
                                             pass->count * (number + 1) / pass->stripes, number});
}

static size_t run_pass(struct pass pass)
{
    size_t most = pass.stripes > 1 ? pool_jobs() : 1;

    pass.stripes = MAX(MIN(MIN(pass.stripes, most), MOST_STRIPES), 1);
    pool_for(pass.stripes, run_stripe, &pass);
    return pass.stripes;
}

size_t pool_stripes(size_t count, void (*run)(void *context, struct stripe stripe), void *context)
{
    return run_pass((struct pass){run, context, count, count / pool.grain});
}

struct summing {
    void (*add)(const void *context, struct stripe stripe, int64_t *sums);
    const void *context;
    size_t width, stripes;
    int64_t *sums[MOST_STRIPES];
};

static void sum_stripe(void *context, struct stripe stripe)
{
    struct summing *s = context;

    s->add(s->context, stripe, s->sums[stripe.number] = NEW_ARRAY(int64_t, s->width));
}

static void join_sums(void *context, struct stripe stripe)
{
    const struct summing *s = context;

    for (size_t other = 1; other < s->stripes; other++)
        for (size_t i = stripe.from; i < stripe.to; i++)
            s->sums[0][i] += s->sums[other][i];
}

int64_t *pool_sums(size_t count, size_t width,
                   void (*add)(const void *context, struct stripe stripe, int64_t *sums),
                   const void *context)
{
    struct summing s = {.add = add, .context = context, .width = width};
    size_t worth = MIN(count / pool.grain, 2 * count / MAX(width, 1)); /* beside joining them */

    s.stripes = run_pass((struct pass){sum_stripe, &s, count, worth});
    if (s.stripes > 1)
        pool_stripes(width, join_sums, &s);
    for (size_t i = 1; i < s.stripes; i++)
        free(s.sums[i]);
    return s.sums[0];
}
