/*
 * A processed Firefox Profiler file as it is read. From version to version tables have moved from
 * the threads to `shared`, so both are read alike, and a table is used wherever it is found.
 */
#pragma once

#include "formats/json/common.h"

enum firefox_column {
    SAMPLE_STACK,
    SAMPLE_TIME,
    SAMPLE_TIME_DELTA,
    SAMPLE_CPU_DELTA,
    STACK_FRAME,
    STACK_PREFIX,
    STACK_PREFIX_OFFSET,
    FRAME_FUNC,
    FRAME_FLAGS,
    FRAME_ADDRESS,
    FRAME_INLINE_DEPTH,
    FRAME_CATEGORY,
    FRAME_LINE,
    FRAME_LIB,
    FRAME_NATIVE_SYMBOL,
    FUNC_NAME,
    FUNC_RESOURCE,
    FUNC_FILE,
    FUNC_SOURCE,
    FUNC_LINE,
    FUNC_COLUMN,
    RESOURCE_NAME,
    RESOURCE_TYPE,
    RESOURCE_LIB,
    NATIVE_SYMBOL_ADDRESS,
    SOURCE_FILE,
    FIREFOX_COLUMN_COUNT
};

/* Texts here and below are in firefox.strings. */
struct firefox_lib {
    uint32_t name, path, code_id, debug_name, debug_id;
};

/* What a thread, or the file for all of them, holds. A null cell is NO_NUMBER. */
struct firefox_tables {
    i64_vec columns[FIREFOX_COLUMN_COUNT];
    id_vec strings;
    VEC(struct firefox_lib) libs;
};

struct firefox_thread {
    struct firefox_tables tables;
    VEC(struct decimal) weights;
    uint32_t name, process, pid, tid, weight_type;
};

struct firefox {
    struct load *ld;
    struct json *json;
    bool has_threads;  /* or a version */
    bool is_raw;       /* the Gecko format, with rows in place of columns */
    bool has_no_clock; /* a size profile, whose "times" are offsets in bytes */
    int64_t version;   /* or 0 */
    struct strtab strings;
    struct firefox_tables shared;
    VEC(struct firefox_thread) threads;
    id_vec categories;
    uint32_t product, system, interval;
};

/* Makes the model from a struct firefox. */
bool firefox_build(void *state);
