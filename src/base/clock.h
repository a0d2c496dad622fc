/* A steady clock, for pacing progress displays and timing loads. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_ms_of(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static inline int64_t clock_ms(void)
{
    return clock_ms_of(CLOCK_MONOTONIC);
}

/* This thread's processor time, which neither a busy machine nor Ctrl-Z adds to. */
static inline int64_t clock_cpu_ms(void)
{
    return clock_ms_of(CLOCK_THREAD_CPUTIME_ID);
}
