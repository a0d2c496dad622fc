#include "base/signals.h"

#include <signal.h>

#include "base/mem.h"

static volatile sig_atomic_t caught, wants_stop;

static void remember(int number)
{
    if (number == SIGTSTP)
        wants_stop = true;
    else
        caught = number;
}

static void catch_unless_ignored(int number, int flags)
{
    struct sigaction action = {.sa_handler = remember, .sa_flags = flags}, before;

    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(number, &action, NULL);
}

void signals_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

    for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
        catch_unless_ignored(numbers[i], 0);
}

int signals_caught(void)
{
    return caught;
}

void signals_forget(void)
{
    caught = 0;
}

void signals_obey(void)
{
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}

void signals_catch_stop(void)
{
    catch_unless_ignored(SIGTSTP, SA_RESTART);
}

bool signals_want_stop(void)
{
    return wants_stop;
}

void signals_stop(void)
{
    signal(SIGTSTP, SIG_DFL);
    wants_stop = false;
    raise(SIGTSTP);
    signals_catch_stop();
}
