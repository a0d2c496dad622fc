#include "record/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/thread.h"
#include "io/inputs_read.h"
#include "record/command.h"
#include "record/rings.h"
#include "record/stream.h"

enum { ROUND_MS = 100, MILLISECOND = 1000000 };
/* Past the first, the rings are left to overflow, and the kernel counts what is lost. */
enum { MOST_UNREAD = 256 << 20, MOST_OUTPUT = 128 << 10, PIPE_SIZE = 1 << 20 };

/* Descriptors are 0 where there are none. */
struct recorder {
    struct record_options options;
    struct buf name;
    struct events events;
    struct rings rings;
    struct command command;
    int exit; /* becomes readable as the process ends, so that this is seen at once */

    int pipe[2], save;
    struct buf round;  /* records on their way to both */
    struct buf unread; /* those that the pipe has had no room for, from `sent` on */
    size_t sent;
    struct error save_error; /* or empty */

    pthread_t thread;
    bool has_thread;
    atomic_bool is_unwanted;
    pthread_mutex_t lock; /* over the rest */
    struct warnings notes;
    struct buf output;
};

static void PRINTF_LIKE(2, 3) note_failure(struct recorder *r, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    pthread_mutex_lock(&r->lock);
    warnings_vadd(&r->notes, WARN_DAMAGE, recorder_name(r), 0, format, args);
    pthread_mutex_unlock(&r->lock);
    va_end(args);
}

static void close_if_open(int *fd)
{
    if (*fd > 0)
        close(*fd);
    *fd = 0;
}

/* ---- Where the records go ---- */

static void keep_last(struct buf *buf, size_t count)
{
    memmove(buf->at, buf->at + buf->len - count, count);
    buf_cut(buf, count);
}

static void save_round(struct recorder *r)
{
    for (struct span rest = buf_span(&r->round); r->save && rest.len;) {
        ssize_t written = write(r->save, rest.at, rest.len);

        if (written < 0) {
            error_set(&r->save_error, ERROR_INPUT, "%s is saved only in part: %s", r->options.save,
                      strerror(errno));
            note_failure(r, "%s", r->save_error.text);
            close_if_open(&r->save);
        }
        rest = span_from(rest, (size_t)MAX(written, 0));
    }
}

static void send_some(struct recorder *r)
{
    ssize_t written = write(r->pipe[1], r->unread.at + r->sent, r->unread.len - r->sent);

    r->sent += (size_t)MAX(written, 0);
    if (r->sent > r->unread.len / 2) {
        keep_last(&r->unread, r->unread.len - r->sent);
        r->sent = 0;
    }
}

static void end_round(struct recorder *r)
{
    stream_end_round(&r->round);
    save_round(r);
    buf_add(&r->unread, buf_span(&r->round));
    buf_clear(&r->round);
    send_some(r);
}

/* The older half goes whenever there is too much. */
static bool keep_output(struct recorder *r)
{
    pthread_mutex_lock(&r->lock);
    bool has_more = command_read(&r->command, &r->output);
    if (r->output.len > 2 * MOST_OUTPUT)
        keep_last(&r->output, MOST_OUTPUT);
    pthread_mutex_unlock(&r->lock);
    return has_more;
}

/* ---- The thread ---- */

/* Passes on what waits, and returns whether a round is due: by the time, a full ring or an exit. */
static bool wait_until(struct recorder *r, int64_t time, bool for_rings)
{
    enum { STREAM, OUTPUT, EXIT, RINGS };
    size_t count = RINGS + (for_rings ? r->events.cpus.len : 0);
    struct pollfd *fds = NEW_ARRAY(struct pollfd, count);
    bool is_due = false;

    fds[STREAM] = (struct pollfd){.fd = r->unread.len ? r->pipe[1] : -1, .events = POLLOUT};
    fds[OUTPUT] =
        (struct pollfd){.fd = r->command.output ? r->command.output : -1, .events = POLLIN};
    fds[EXIT] = (struct pollfd){.fd = r->exit ? r->exit : -1, .events = POLLIN};
    for (size_t i = RINGS; i < count; i++)
        fds[i] = (struct pollfd){.fd = r->rings.of_cpus[i - RINGS].fd, .events = POLLIN};
    poll(fds, count, (int)MAX(time - clock_ms(), 0));
    if (fds[STREAM].revents)
        send_some(r);
    if (fds[OUTPUT].revents)
        keep_output(r);
    if (fds[EXIT].revents)
        close_if_open(&r->exit);
    for (size_t i = EXIT; i < count; i++)
        is_due |= fds[i].revents != 0;
    free(fds);
    return is_due || clock_ms() >= time;
}

static void take_round(struct recorder *r)
{
    stream_pulse(&r->round);
    rings_drain(&r->rings, &r->round);
    end_round(r);
}

static void sample(struct recorder *r)
{
    int64_t duration = r->options.duration / MILLISECOND;
    int64_t end = r->options.duration ? clock_ms() + duration : INT64_MAX;

    for (int64_t next = clock_ms();
         clock_ms() < end && !r->is_unwanted && !signals_have_ended_input();) {
        bool has_room = r->unread.len - r->sent < MOST_UNREAD;

        if (!wait_until(r, MIN(next, end), has_room))
            continue;
        if (r->options.command ? command_has_ended(&r->command) : rings_have_ended(&r->rings))
            break;
        if (has_room)
            take_round(r);
        next = clock_ms() + ROUND_MS;
    }
    rings_stop(&r->rings);
    take_round(r);

    uint64_t lost = rings_untold_losses(&r->rings);
    if (lost) {
        stream_lost(&r->round, lost);
        end_round(r);
    }
}

static void note_if_failed(struct recorder *r)
{
    int status = r->command.status;

    if (r->command.has_ended && WIFSIGNALED(status))
        note_failure(r, "the command died of signal %d (%s)", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
    else if (r->command.has_ended && WEXITSTATUS(status))
        note_failure(r, "the command failed with status %d", WEXITSTATUS(status));
}

static void *run(void *recorder)
{
    enum { MOST_LAST_READS = 64 };
    struct recorder *r = recorder;

    sample(r);
    rings_close(&r->rings);
    close_if_open(&r->save);
    note_if_failed(r);
    command_end(&r->command);
    for (int i = 0; i < MOST_LAST_READS && keep_output(r); i++) {
    }
    while (r->unread.len && !r->is_unwanted)
        wait_until(r, clock_ms() + ROUND_MS, false);
    close_if_open(&r->pipe[1]);
    return NULL;
}

/* ---- Starting ---- */

/* Its name stands where the path of a file would, so it has no slash. */
static void set_process(struct recorder *r, const char *program, int32_t pid)
{
#ifdef SYS_pidfd_open
    r->exit = (int)syscall(SYS_pidfd_open, pid, 0);
    r->exit = MAX(r->exit, 0);
#endif
    buf_printf(&r->name, "%s (pid %" PRId32 ")", span_basename(span_of(program)).at, pid);
}

static bool open_rings(struct recorder *r, struct error *err)
{
    const struct record_options *options = &r->options;

    return events_choose(&r->events, options, recorder_name(r), &r->notes, err) &&
           rings_open(&r->rings, &r->events, options->waits || options->stack_copy, err);
}

static bool attach_to_command(struct recorder *r, struct error *err)
{
    if (!command_prepare(&r->command, r->options.command, r->options.keeps_output, err))
        return false;
    set_process(r, r->options.command[0], r->command.pid);
    return open_rings(r, err) &&
           rings_attach_task(&r->rings, (struct proc_task){r->command.pid, r->command.pid}, err);
}

static bool attach_to_process(struct recorder *r, struct error *err)
{
    struct task_status status = proc_status(r->options.pid);
    size_t refused = 0;

    if (!status.state)
        return fail(err, "there is no process %" PRId32 "; pgrep NAME finds its id",
                    r->options.pid);
    set_process(r, proc_status(status.pid).name, status.pid);
    if (!open_rings(r, err) || !rings_attach_family(&r->rings, status.pid, &refused, err))
        return false;
    if (char_is_in(status.state, "Tt"))
        warnings_add(&r->notes, WARN_NOTICE, recorder_name(r), 0,
                     "it was stopped when recording began");
    if (refused)
        warnings_add(&r->notes, WARN_NOTICE, recorder_name(r), 0,
                     "its children that are another user's are left out (%zu); sudo takes them in",
                     refused);
    return true;
}

/* Stacks are as private as memory. It is emptied only once there is something to replace it. */
static bool open_outputs(struct recorder *r, struct error *err)
{
    const char *path = r->options.save;

    if (pipe2(r->pipe, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail(err, "no pipe can be made: %s", strerror(errno));
    fcntl(r->pipe[1], F_SETPIPE_SZ, PIPE_SIZE);
    if (!path)
        return true;
    if ((r->save = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) < 0)
        return fail(err, "%s: %s", path, strerror(errno));
    inputs_read_add(path);
    return true;
}

static bool start(struct recorder *r, struct error *err)
{
    char *const *command = r->options.command;

    if (!(command ? attach_to_command(r, err) : attach_to_process(r, err)) || !open_outputs(r, err))
        return false;
    stream_begin(&r->round, &r->events, r->options.argv);
    stream_pulse(&r->round);
    if (command)
        stream_launch(&r->round, &r->events, r->rings.tasks.at[0]);
    else
        stream_describe(&r->round, &r->events, &r->rings.tasks);
    if (command && !command_release(&r->command, command[0], err))
        return false;
    if (r->save && ftruncate(r->save, 0) != 0 && errno != EINVAL) /* which is for a device */
        return fail(err, "%s: %s", r->options.save, strerror(errno));
    return r->has_thread = thread_start(&r->thread, run, r, err);
}

struct recorder *recorder_start(const struct record_options *options, struct error *err)
{
    struct recorder *r = NEW(struct recorder);

    r->options = *options;
    pthread_mutex_init(&r->lock, NULL);
    if (start(r, err))
        return r;
    recorder_free(r);
    return NULL;
}

/* ---- For other threads ---- */

const char *recorder_name(const struct recorder *r)
{
    return buf_text(&r->name);
}

int recorder_stream(const struct recorder *r)
{
    return r->pipe[0];
}

void recorder_tell(struct recorder *r, struct warnings *warnings)
{
    pthread_mutex_lock(&r->lock);
    warnings_append(warnings, &r->notes);
    pthread_mutex_unlock(&r->lock);
}

void recorder_output(struct recorder *r, struct buf *out)
{
    pthread_mutex_lock(&r->lock);
    buf_add(out, buf_span(&r->output));
    pthread_mutex_unlock(&r->lock);
}

void recorder_end(struct recorder *r)
{
    r->is_unwanted = true;
    if (r->has_thread)
        pthread_join(r->thread, NULL);
    r->has_thread = false;
}

bool recorder_has_saved(const struct recorder *r, struct error *err)
{
    return !r->save_error.text[0] || fail(err, "%s", r->save_error.text);
}

void recorder_free(struct recorder *r)
{
    recorder_end(r);
    rings_close(&r->rings);
    command_free(&r->command);
    close_if_open(&r->exit);
    close_if_open(&r->pipe[0]);
    close_if_open(&r->pipe[1]);
    close_if_open(&r->save);
    vec_free(&r->events.cpus);
    buf_free(&r->name);
    buf_free(&r->round);
    buf_free(&r->unread);
    buf_free(&r->output);
    warnings_free(&r->notes);
    pthread_mutex_destroy(&r->lock);
    free(r);
}
