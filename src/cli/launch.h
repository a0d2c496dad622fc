/* A command line with its configuration: the origin of a profile, and of others made from it. */
#pragma once

#include "cli/config.h"
#include "tui/origin.h"

struct launch {
    struct origin origin;
    struct args args;
    struct config config;
    struct load_recording recording; /* or zeroed. Its context is the recorder, which main owns */
};

/* Counted, with empty arguments. */
struct launch *launch_new(void);
/* Reads the configuration, once the arguments are complete. */
bool launch_finish(struct launch *launch, struct error *err);
