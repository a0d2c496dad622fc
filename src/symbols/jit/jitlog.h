/*
 * What a runtime wrote about the code that it generated: V8's .ll log, a jitdump or a perf map.
 * Each becomes a list of code objects, and the steps that place them in memory.
 */
#pragma once

#include "base/vec.h"
#include "base/warnings.h"
#include "io/input.h"
#include "io/probe.h"

/* In rising order of trust, where several name one address. */
enum jitlog_kind {
    JITLOG_SNAPSHOT, /* names for a V8 log's start-up code; `start` is a position in the snapshot */
    JITLOG_PERF_MAP, /* nothing tells when a step was taken */
    JITLOG_V8,       /* STEP_COLLECT does */
    JITLOG_DUMP,     /* times do */
    JITLOG_KINDS
};

/* It holds from its offset up to the next one's. */
struct jit_line {
    uint32_t offset, line;
    struct span file;
};

struct jit_code {
    uint64_t start, size;
    struct span name;
    const char *bytes;    /* `size` of them, or NULL */
    struct span eh_frame; /* how to unwind it, or empty */
    uint32_t first_line, line_count;
};

enum jit_action { STEP_CREATE, STEP_MOVE, STEP_DELETE, STEP_COLLECT, STEP_SNAPSHOT };

struct jit_step {
    enum jit_action action;
    uint32_t id;          /* the code that is created, or the position in the snapshot */
    uint64_t address, to; /* `to` is for a move */
    uint64_t time;
};

struct jitlog {
    enum jitlog_kind kind;
    const char *name;         /* of the file */
    int64_t pid;              /* from the content or the file's name, or -1 */
    const char *architecture; /* of a V8 log */
    bool has_clock;           /* times are CLOCK_MONOTONIC nanoseconds */
    bool is_swapped;          /* its bytes are not in this machine's order */
    bool is_used;             /* for the caller: it has named something */
    VEC(struct jit_code) codes;
    VEC(struct jit_step) steps;
    VEC(struct jit_line) lines;
    struct input *in; /* holds the content, to which names and bytes point */
};

struct jitlog_format {
    const char *name;
    const char *summary;
    enum probe (*probe)(struct span head);
    void (*parse)(struct jitlog *log, struct span content, struct warnings *warnings);
};

extern const struct jitlog_format jitlog_snapshot, jitlog_perf_map, jitlog_v8, jitlog_dump;

const char *jitlog_name(enum jitlog_kind kind);
const char *jitlog_summary(enum jitlog_kind kind);
/* The most certain kind; meaningless if `certainty` is PROBE_NO. */
enum jitlog_kind jitlog_detect(struct span head, enum probe *certainty);
/* Takes over `in`, even if it fails. Damage is a warning, and what came before it is kept. */
struct jitlog *jitlog_read(enum jitlog_kind kind, struct input *in, uint64_t max_size,
                           struct warnings *warnings, struct error *err);
void jitlog_free(struct jitlog *log);

/* The pid in "perf-PID.map" or "isolate-0xADDRESS-PID-v8.log.ll", or -1. */
int64_t jitlog_pid_in_name(const char *path);
/* The line of an offset in the code, or NULL. */
const struct jit_line *jitlog_line(const struct jitlog *log, const struct jit_code *code,
                                   uint64_t offset);
/* For parsers: adds the code and the step that creates it. */
void jitlog_create(struct jitlog *log, struct jit_code code, uint64_t time);
