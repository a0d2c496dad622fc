#include "base/thread.h"

#include <signal.h>
#include <string.h>

bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context, struct error *err)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE}; /* which restore the terminal */
    sigset_t held, before;

    sigfillset(&held);
    for (size_t i = 0; i < ARRAY_LEN(faults); i++)
        sigdelset(&held, faults[i]);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    int failure = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !failure || fail(err, "no thread can be started: %s", strerror(failure));
}
