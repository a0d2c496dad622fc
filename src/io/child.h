/* Runs a call that cannot be interrupted, or that may print, in a process of its own. */
#pragma once

#include "base/error.h"

struct child_job {
    /* Runs in the child, away from the terminal. It is heard only through `shared`. */
    void (*work)(const void *context, void *shared);
    /* Runs here, many times a second. False, with `err` set, kills the child. */
    bool (*may_go_on)(const void *context, const void *shared, struct error *err);
    const void *context;
    void *shared; /* both get a copy that they share, and it is copied back at the end */
    size_t shared_size;
};

/* False unless the work came to its end. The child is gone either way. */
bool child_run(const struct child_job *job, struct error *err);
