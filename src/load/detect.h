/*
 * What a file is, by its first bytes. The surest probe wins. Among equals, a capture comes before
 * a JIT log and that before symbols; within each of these, the first in its table. A JIT log that
 * is at least likely, and is named as runtimes name theirs, wins outright: perf maps have no mark.
 */
#pragma once

#include "load/reader.h"

enum file_type { FILE_CAPTURE, FILE_JIT_LOG, FILE_SYMBOLS };

/* A file that no probe claims is a capture without a reader. */
struct detected {
    enum file_type type;
    enum probe certainty;
    const struct reader *reader;        /* of a capture */
    enum jitlog_kind jitlog;            /* of a JIT log */
    const struct symfile_kind *symfile; /* of symbols */
};

struct detected detect(const struct reader *const *readers, const char *path, struct span head);
/* For a file that --map says is symbols, nothing else competes. */
struct detected detect_symbols(struct span head);
/* Opens the file to see. False for a pipe, which would lose its first bytes. */
bool detect_is_capture(const struct reader *const *readers, const char *path);
