#include "base/signals.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/mem.h"

static atomic_int caught, wants_stop, ends_input, has_ended_input;

static void remember(int number)
{
    if (number == SIGTSTP)
        wants_stop = true;
    else if (ends_input && !has_ended_input && (number == SIGINT || number == SIGTERM))
        has_ended_input = true;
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

void signals_end_input(void)
{
    ends_input = true;
    signals_catch();
}

bool signals_have_ended_input(void)
{
    return has_ended_input;
}

int signals_caught(void)
{
    return caught;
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
