/* A steady clock, for pacing progress displays and timing loads. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Processor time, which neither a busy machine nor Ctrl-Z adds to. */
static inline int64_t clock_cpu_ms(void)
{
    return clock() / (CLOCKS_PER_SEC / 1000);
}
