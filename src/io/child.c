#include "io/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

enum { TICK_MS = 20 };

/* Our signal handlers would restore the terminal and remove files, which are the parent's. */
static _Noreturn void be_child(const struct child_job *job, void *shared, int done)
{
    int nowhere = open("/dev/null", O_RDWR);

    for (int number = 1; number < NSIG; number++)
        signal(number, number == SIGPIPE || number == SIGXFSZ ? SIG_IGN : SIG_DFL);
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    setsid();
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nowhere, fd);
    job->work(job->context, shared);
    _exit(write(done, "", 1) != 1);
}

static bool wait_for(const struct child_job *job, const void *shared, int done, struct error *err)
{
    struct pollfd ready = {.fd = done, .events = POLLIN};

    while (poll(&ready, 1, TICK_MS) <= 0)
        if (!job->may_go_on(job->context, shared, err))
            return false;
    return ready.revents & POLLIN || fail(err, "the process that did the work has died");
}

static bool run_sharing(const struct child_job *job, void *shared, struct error *err)
{
    int done[2];

    if (pipe2(done, O_CLOEXEC) != 0)
        return fail(err, "no pipe can be made: %s", strerror(errno));

    pid_t pid = fork();
    if (pid == 0)
        be_child(job, shared, done[1]);
    bool ok = pid > 0 || fail(err, "no process can be started: %s", strerror(errno));
    close(done[1]);
    if (ok) {
        ok = wait_for(job, shared, done[0], err);
        kill(pid, SIGKILL);
        while (waitpid(pid, NULL, 0) < 0 && errno == EINTR) {
        }
    }
    close(done[0]);
    return ok;
}

bool child_run(const struct child_job *job, struct error *err)
{
    void *shared =
        mmap(NULL, job->shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared == MAP_FAILED)
        return fail(err, "no memory can be shared: %s", strerror(errno));
    bool ok = run_sharing(job, memcpy(shared, job->shared, job->shared_size), err);
    memcpy(job->shared, shared, job->shared_size);
    munmap(shared, job->shared_size);
    return ok;
}
