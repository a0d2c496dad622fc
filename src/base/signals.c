#include "base/signals.h"

#include <signal.h>

#include "base/mem.h"

static volatile sig_atomic_t caught;

static void remember(int number)
{
    caught = number;
}

void signals_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

    for (size_t i = 0; i < ARRAY_LEN(numbers); i++) {
        struct sigaction action = {.sa_handler = remember}, before;

        if (sigaction(numbers[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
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
