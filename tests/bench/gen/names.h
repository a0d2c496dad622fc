/* What the imaginary program's functions, modules and threads are called. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MODULES = 30, /* module 0 is the executable */
    THREADS = 32,
    POOLS = 4, /* threads t and t + POOLS do the same kind of work */
};

struct name {
    char text[320];
};

/* Unique for each id below 2^22. Names that go into the linker map must have no spaces. */
struct name function_name(uint32_t id, bool with_spaces);
const char *module_name(uint32_t module);
struct name module_path(uint32_t module);
struct name thread_name(uint32_t thread);
