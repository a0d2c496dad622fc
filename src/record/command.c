#include "record/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/proc.h"

/* `output` is -1 for standard error. It answers on `line` only if it cannot be run. */
static _Noreturn void be_command(char *const *words, int line, int output)
{
    char go;

    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGXFSZ, SIG_DFL);
    if (output >= 0 && isatty(STDIN_FILENO))
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (output >= 0)
        dup2(output, STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (read(line, &go, 1) == 1)
        execvp(words[0], words);

    int cause = errno;
    _exit(send(line, &cause, sizeof cause, MSG_NOSIGNAL) != sizeof cause);
}

bool command_prepare(struct command *c, char *const *words, bool keeps_output, struct error *err)
{
    int line[2], output[2] = {0, -1};

    signal(SIGCHLD, SIG_DFL); /* where it is ignored, no status is kept */
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) != 0 ||
        (keeps_output && pipe2(output, O_CLOEXEC) != 0))
        return fail(err, "no pipe can be made: %s", strerror(errno));

    pid_t pid = fork();
    if (pid == 0) {
        close(line[0]);
        be_command(words, line[1], output[1]);
    }
    bool ok = pid > 0 || fail(err, "no process can be started: %s", strerror(errno));
    *c = (struct command){.pid = MAX(pid, 0), .line = line[0], .output = output[0]};
    close(line[1]);
    if (keeps_output) {
        close(output[1]);
        fcntl(c->output, F_SETFL, O_NONBLOCK);
    }
    return ok;
}

bool command_release(struct command *c, const char *name, struct error *err)
{
    int cause;
    bool has_failed = send(c->line, "", 1, MSG_NOSIGNAL) == 1 &&
                      recv(c->line, &cause, sizeof cause, MSG_WAITALL) == sizeof cause;

    return !has_failed ||
           fail(err, "%s cannot be run: %s%s", name, strerror(cause),
                strchr(name, ' ') ? "; for a line of the shell, use --run sh -c" : "");
}

bool command_has_ended(struct command *c)
{
    c->has_ended = c->has_ended || waitpid(c->pid, &c->status, WNOHANG) != 0;
    return c->has_ended;
}

bool command_read(struct command *c, struct buf *out)
{
    char block[16 << 10];
    ssize_t got = c->output ? read(c->output, block, sizeof block) : -1;

    if (got == 0) {
        close(c->output);
        c->output = 0;
    }
    buf_add(out, (struct span){block, (size_t)MAX(got, 0)});
    return got > 0;
}

/* The id of its session cannot be another's as long as that has a member. */
static bool signal_all(struct command *c, int number)
{
    bool is_running = !command_has_ended(c);

    return proc_signal_session(c->pid, number) || (is_running && kill(c->pid, number) == 0);
}

void command_end(struct command *c)
{
    enum { GRACE_MS = 1000, STEP_MS = 10 };
    bool is_left = c->pid && signal_all(c, SIGTERM) && signal_all(c, SIGCONT);

    for (int waited = 0; is_left && waited < 2 * GRACE_MS; waited += STEP_MS) {
        poll(NULL, 0, STEP_MS);
        is_left =
            signal_all(c, waited == GRACE_MS ? SIGKILL : 0) && (waited < GRACE_MS || !c->has_ended);
    }
    c->pid = 0;
}

void command_free(struct command *c)
{
    command_end(c);
    if (c->line)
        close(c->line);
    if (c->output)
        close(c->output);
}
