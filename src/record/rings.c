#include "record/rings.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    USUAL_RING = 512 << 10,
    BUSY_RING = 4 << 20,
    LEAST_RING = 16 << 10,
    MOST_IN_ALL = 256 << 20
};

/* ---- Opening ---- */

static void unmap_all(struct rings *r)
{
    for (size_t i = 0; r->of_cpus && i < r->events->cpus.len; i++) {
        struct ring *ring = &r->of_cpus[i];

        if (ring->page) {
            munmap(ring->page, r->mapped_size);
            close(ring->fd);
        }
        idmap_free(&ring->owners);
        *ring = (struct ring){0};
    }
}

static bool map_all(struct rings *r)
{
    for (size_t i = 0; i < r->events->cpus.len; i++) {
        int fd = events_open_holder(r->events->cpus.at[i]);
        void *page = mmap(NULL, r->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

        if (page == MAP_FAILED) {
            close(fd);
            unmap_all(r);
            return false;
        }
        r->of_cpus[i] = (struct ring){.fd = fd, .page = page};
    }
    return true;
}

bool rings_open(struct rings *r, const struct events *events, bool is_busy, struct error *err)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t least = MAX(MAX(LEAST_RING, page), 2 * events->of[EVENT_TICKS].attr.sample_stack_user);
    struct rlimit descriptors;

    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    *r = (struct rings){.events = events, .of_cpus = NEW_ARRAY(struct ring, events->cpus.len)};
    for (size_t size = is_busy ? BUSY_RING : USUAL_RING; size >= least; size /= 2) {
        r->mapped_size = page + size;
        if (size * events->cpus.len <= MOST_IN_ALL && map_all(r))
            return true;
    }
    return fail(err, "cannot record: too little memory may be locked; end other recordings of this "
                     "user, or raise ulimit -l or kernel.perf_event_mlock_kb");
}

/* False, with errno set. The ticks come last, so that no switch is told without its chain. */
static bool attach(struct rings *r, struct proc_task task)
{
    for (size_t i = 0; i < r->events->cpus.len; i++) {
        for (size_t role = r->events->count; role--;) {
            int fd = events_open(&r->events->of[role], task.tid, r->events->cpus.at[i]);
            uint64_t id;

            if (fd < 0)
                return false;
            vec_push(&r->fds, fd);
            vec_push(&r->roles, (enum event_role)role);
            if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
                return false;
            *idmap_slot(&r->numbers, id) = (uint32_t)r->fds.len - 1;
            if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, r->of_cpus[i].fd) != 0)
                return false;
        }
    }
    vec_push(&r->tasks, task);
    return true;
}

bool rings_attach_task(struct rings *r, struct proc_task task, struct error *err)
{
    bool ok = attach(r, task);

    if (!ok)
        events_explain(task.tid, err);
    return ok;
}

/*
 * A task that starts meanwhile has events only if its parent had them by then, and nothing tells
 * whether. So it gets its own in the next pass, and is_repeat drops what then comes twice.
 */
bool rings_attach_family(struct rings *r, int32_t pid, size_t *refused, struct error *err)
{
    enum { MOST_PASSES = 4 };
    struct idmap tried = {0};
    bool ok = true;

    for (size_t pass = 0, known = SIZE_MAX; ok && pass < MOST_PASSES && known != tried.len;
         pass++) {
        task_vec family = proc_family(pid);

        known = tried.len;
        for (const struct proc_task *task = family.at; ok && task < vec_end(&family); task++) {
            if (!idmap_add(&tried, (uint64_t)task->tid))
                continue;
            r->may_overlap |= pass > 0;
            if (attach(r, *task) || errno == ESRCH)
                continue;
            ok = errno == EACCES && task->pid != pid;
            *refused += task->pid == task->tid;
            events_explain(task->tid, err);
        }
        vec_free(&family);
    }
    idmap_free(&tried);
    return ok && (r->tasks.len || fail(err, "process %" PRId32 " has ended", pid));
}

/* ---- Reading ---- */

/* Of a task's two events for one role and CPU, the one that is heard of first counts. */
static bool is_repeat(struct rings *r, struct ring *ring, int32_t tid, uint32_t number)
{
    enum event_role role = r->roles.at[number];

    if (!r->may_overlap || role == EVENT_WAKING) /* which goes to the woken task's events too */
        return false;

    uint32_t birth = idmap_get(&r->births, (uint64_t)tid);
    uint32_t *owner =
        idmap_slot(&ring->owners, idmap_pair((uint32_t)tid, birth * EVENT_ROLES + role));
    if (*owner == NO_ID)
        *owner = number;
    return *owner != number;
}

/* Gives a record the id that its event has in the stream. False if it is to be dropped. */
static bool take_record(struct rings *r, struct ring *ring, char *record)
{
    const struct perf_event_header *header = (const void *)record;
    struct sample_start *sample = (void *)(record + sizeof *header);
    struct record_trailer *trailer = (void *)(record + header->size - sizeof *trailer);
    const uint64_t *body = (const void *)(record + sizeof *header);
    bool is_sample = header->type == PERF_RECORD_SAMPLE;
    uint64_t *id = is_sample ? &sample->id : &trailer->id;
    uint32_t number = idmap_get(&r->numbers, *id);

    *id = 1 + (number == NO_ID ? EVENT_TICKS : r->roles.at[number]);
    if (header->type == PERF_RECORD_LOST)
        r->told_lost += body[1];
    else if (number != NO_ID && is_repeat(r, ring, is_sample ? sample->tid : trailer->tid, number))
        return false;
    if (header->type == PERF_RECORD_FORK && r->may_overlap) {
        uint32_t tid, *birth;

        memcpy(&tid, &body[1], sizeof tid);
        birth = idmap_slot(&r->births, tid);
        *birth = *birth == NO_ID ? 0 : *birth + 1;
    }
    return true;
}

static void drain(struct rings *r, struct ring *ring, struct buf *out)
{
    struct perf_event_mmap_page *page = ring->page;
    struct span data = {(const char *)page + page->data_offset, page->data_size};
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;

    while (tail < head) {
        struct span rest = span_from(data, tail % data.len);
        size_t size = ((const struct perf_event_header *)(const void *)rest.at)->size;
        size_t before = out->len;

        buf_add(out, span_head(rest, size));
        buf_add(out, span_head(data, size - MIN(size, rest.len))); /* it may wrap around */
        if (!take_record(r, ring, out->at + before))
            buf_cut(out, before);
        tail += size;
    }
    __atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
}

void rings_drain(struct rings *r, struct buf *out)
{
    for (size_t i = 0; i < r->events->cpus.len; i++)
        drain(r, &r->of_cpus[i], out);
}

/* ---- The end ---- */

bool rings_have_ended(struct rings *r)
{
    while (r->ended < r->fds.len && poll(&(struct pollfd){.fd = r->fds.at[r->ended]}, 1, 0) > 0)
        r->ended++;
    return r->ended == r->fds.len;
}

void rings_stop(const struct rings *r)
{
    for (size_t i = 0; i < r->fds.len; i++)
        ioctl(r->fds.at[i], PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t rings_untold_losses(const struct rings *r)
{
    uint64_t lost = 0, count_and_lost[2];

    for (size_t i = 0; r->events->counts_losses && i < r->fds.len; i++)
        if (read(r->fds.at[i], count_and_lost, sizeof count_and_lost) == sizeof count_and_lost)
            lost += count_and_lost[1];
    return lost - MIN(lost, r->told_lost);
}

void rings_close(struct rings *r)
{
    for (size_t i = 0; i < r->fds.len; i++)
        close(r->fds.at[i]);
    unmap_all(r);
    free(r->of_cpus);
    vec_free(&r->fds);
    vec_free(&r->roles);
    vec_free(&r->tasks);
    idmap_free(&r->numbers);
    idmap_free(&r->births);
    *r = (struct rings){0};
}
