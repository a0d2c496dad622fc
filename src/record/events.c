#include "record/events.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PARANOID "perf_event_paranoid"

enum { FORMAT_LOST = 1 << 4 }; /* from Linux 6.0 */

/* The registers that unwinding needs; and without it, the one that may hold a leaf's caller. */
#if defined __x86_64__
static const uint64_t all_registers = 0xff0fff, link_register = 0;
#elif defined __aarch64__
static const uint64_t all_registers = 0x1ffffffff, link_register = 1 << 30;
#elif defined __riscv
static const uint64_t all_registers = 0xffffffff, link_register = 0;
#else
static const uint64_t all_registers = 0, link_register = 0;
#endif

int events_open(const struct event *event, int32_t tid, uint32_t cpu)
{
    struct perf_event_attr attr = event->attr;

    return (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* With the clock of JIT logs. */
static struct event plain_event(uint32_t type, uint64_t config)
{
    return (struct event){.attr = {.size = sizeof(struct perf_event_attr),
                                   .type = type,
                                   .config = config,
                                   .exclude_hv = true,
                                   .use_clockid = true,
                                   .clockid = CLOCK_MONOTONIC}};
}

int events_open_holder(uint32_t cpu)
{
    struct event holder = plain_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);

    holder.attr.exclude_kernel = holder.attr.disabled = true;
    return events_open(&holder, 0, cpu);
}

/* ---- Refusals ---- */

static bool explain_refusal(int cause, struct error *err)
{
    int64_t paranoid = proc_setting(PARANOID, INT64_MIN);

    if (paranoid == INT64_MIN)
        return fail(err, "cannot record: this kernel has no perf events, or /proc is not mounted");
    if (cause == EACCES && paranoid > 2)
        return fail(err,
                    "cannot record: kernel." PARANOID " is %" PRId64 ", which lets only root "
                    "record. Use sudo, or have it set: sysctl kernel." PARANOID "=2",
                    paranoid);
    if (proc_status(getpid()).is_filtered)
        return fail(err, "cannot record: a seccomp filter, as containers have, forbids "
                         "perf_event_open. Start the container with --cap-add PERFMON (SYS_ADMIN "
                         "before Docker 23), or record from the host with --pid");
    return fail(err, "cannot record: perf_event_open: %s%s", strerror(cause),
                cause == EACCES || cause == EPERM
                    ? "; a security module such as SELinux may forbid it, so try as root"
                    : "");
}

void events_explain(int32_t tid, struct error *err)
{
    int cause = errno;
    struct task_status task = proc_status(tid);

    if (cause == EMFILE || cause == ENFILE)
        error_set(err, ERROR_INPUT,
                  "cannot record: each thread takes a descriptor for each CPU, and there are too "
                  "few; raise the limit that ulimit -Hn shows");
    else if (cause != EACCES && cause != EPERM)
        error_set(err, ERROR_INPUT, "cannot record process %" PRId32 ": %s", tid, strerror(cause));
    else if (task.user != geteuid())
        error_set(err, ERROR_INPUT,
                  "cannot record process %" PRId32 ": it is another user's (uid %" PRId64
                  "); run profnav as that user, or with sudo",
                  task.pid, task.user);
    else
        error_set(err, ERROR_INPUT,
                  "cannot record process %" PRId32 ": it has privileges that we lack, or has "
                  "changed its user, and then only root may; use sudo",
                  task.pid);
}

/* ---- Choosing ---- */

static bool find_cpus(struct events *e, struct error *err)
{
    int cause = ENODEV;

    for (uint32_t cpu = 0; cpu < (uint32_t)sysconf(_SC_NPROCESSORS_CONF); cpu++) {
        int fd = events_open_holder(cpu);

        if (fd >= 0) {
            vec_push(&e->cpus, cpu);
            close(fd);
        } else if (errno != ENODEV) {
            cause = errno;
        }
    }
    return e->cpus.len || explain_refusal(cause, err);
}

/* On every CPU, since they may be of several kinds. */
static bool works(const struct events *e, struct event event)
{
    event.attr.disabled = true;
    event.attr.enable_on_exec = false;
    for (size_t i = 0; i < e->cpus.len; i++) {
        int fd = events_open(&event, 0, e->cpus.at[i]);

        if (fd < 0)
            return false;
        close(fd);
    }
    return true;
}

/* Each time that it happens, without a chain. */
static struct event sampled_event(const struct events *e, const struct record_options *options,
                                  uint32_t type, uint64_t config)
{
    struct event event = plain_event(type, config);

    event.attr.sample_period = 1;
    event.attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                             PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                             (type == PERF_TYPE_TRACEPOINT ? PERF_SAMPLE_RAW : 0);
    event.attr.read_format = e->counts_losses ? FORMAT_LOST : 0;
    event.attr.sample_id_all = event.attr.inherit = true;
    event.attr.exclude_kernel = event.attr.exclude_callchain_kernel = !e->has_kernel;
    event.attr.disabled = event.attr.enable_on_exec = options->command != NULL;
    return event;
}

static struct event with_chain(struct event event, const struct record_options *options)
{
    struct perf_event_attr *attr = &event.attr;

    attr->sample_regs_user = options->stack_copy ? all_registers : link_register;
    attr->sample_stack_user = options->stack_copy;
    attr->exclude_callchain_user = options->stack_copy != 0;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN |
                         (attr->sample_regs_user ? PERF_SAMPLE_REGS_USER : 0) |
                         (options->stack_copy ? PERF_SAMPLE_STACK_USER : 0);
    return event;
}

static void find_abilities(struct events *e, const struct record_options *options)
{
    e->has_kernel = true;
    e->has_kernel =
        works(e, sampled_event(e, options, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
    e->counts_losses = true;
    e->counts_losses =
        works(e, sampled_event(e, options, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK));
}

static void add_ticks(struct events *e, const struct record_options *options, uint64_t frequency)
{
    struct event ticks = with_chain(
        sampled_event(e, options, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES), options);
    struct perf_event_attr *attr = &ticks.attr;

    attr->sample_freq = frequency;
    attr->freq = attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = true;
    attr->mmap_data = options->stack_copy != 0; /* where perf looks for the tables to unwind by */
    attr->context_switch = options->waits;
    ticks.name = e->has_kernel ? "cycles" : "cycles:u";
    if (!works(e, ticks)) {
        attr->type = PERF_TYPE_SOFTWARE;
        attr->config = PERF_COUNT_SW_CPU_CLOCK;
        ticks.name = e->has_kernel ? "cpu-clock" : "cpu-clock:u";
    }
#ifdef PERF_ATTR_SIZE_VER7 /* Linux 5.12 brought it */
    attr->build_id = true;
    attr->build_id = works(e, ticks);
#endif
    e->of[e->count++] = ticks;
}

static bool find_tracepoint(const struct events *e, const struct record_options *options,
                            const char *name, struct event *event)
{
    struct buf text = {0};
    struct span rest = proc_read(&text, "%s/sched/%s/id", e->tracing, strchr(name, ':') + 1);
    uint64_t id = 0;
    bool is_found = span_to_u64(span_field(&rest, '\n'), &id);

    buf_free(&text);
    *event = sampled_event(e, options, PERF_TYPE_TRACEPOINT, id);
    event->name = name;
    return is_found && works(e, *event);
}

/* The scheduler's tracepoints tell why a thread leaves and who wakes it; the counter only where. */
static void add_waits(struct events *e, const struct record_options *options)
{
    static const char *const folders[] = {"/sys/kernel/tracing/events",
                                          "/sys/kernel/debug/tracing/events"};
    struct event leaving, waking;

    for (size_t i = 0; i < ARRAY_LEN(folders); i++) {
        e->tracing = folders[i];
        if (find_tracepoint(e, options, "sched:sched_switch", &leaving) &&
            find_tracepoint(e, options, "sched:sched_waking", &waking)) {
            e->of[e->count++] = with_chain(leaving, options);
            e->of[e->count++] = waking;
            return;
        }
    }
    e->tracing = NULL;
    leaving = sampled_event(e, options, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
    leaving.name = "context-switches";
    e->of[e->count++] = with_chain(leaving, options);
}

bool events_choose(struct events *e, const struct record_options *options, const char *name,
                   struct warnings *notes, struct error *err)
{
    int64_t fastest = proc_setting("perf_event_max_sample_rate", INT64_MAX);

    if (options->stack_copy && !all_registers)
        return fail(err, "--call-graph dwarf is not known for this architecture");
    if (!find_cpus(e, err))
        return false;
    find_abilities(e, options);
    add_ticks(e, options, (uint64_t)MIN(options->frequency, fastest));
    if (!works(e, e->of[EVENT_TICKS]))
        return explain_refusal(errno, err);
    if (options->waits && e->has_kernel)
        add_waits(e, options);
    if (!e->has_kernel)
        warnings_add(notes, WARN_NOTICE, name, 0,
                     "user space only: time in the kernel is left out%s; that needs root, or "
                     "kernel." PARANOID " at 1",
                     options->waits ? ", and waits have no stacks" : "");
    else if (options->waits && !e->tracing)
        warnings_add(notes, WARN_NOTICE, name, 0,
                     "who ends a wait is not recorded; that needs root, and tracefs at "
                     "/sys/kernel/tracing");
    if (options->frequency > fastest)
        warnings_add(notes, WARN_NOTICE, name, 0,
                     "sampled at %" PRId64
                     " Hz, as kernel.perf_event_max_sample_rate allows no more",
                     fastest);
    return true;
}
