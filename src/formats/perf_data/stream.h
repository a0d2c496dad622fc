/* The records of one file or pipe, in the order in which they lie there, and decompressed. */
#pragma once

#include "formats/perf_data/record.h"

#define PERF_NO_END UINT64_MAX

struct perf_stream {
    struct perf_recording *recording;
    struct input *in;
    uint64_t end;     /* the offset at which its records end, or PERF_NO_END */
    bool is_followed; /* so the sections that end the file may come in place of a record */
    bool has_ended, has_failed;
    struct perf_unpacker *unpacker; /* once a compressed record has come */
};

/*
 * The record lasts until the next call. False at the end; after a warning, where the records stop
 * making sense; and after load_fail, with `has_failed`.
 */
bool perf_stream_next(struct perf_stream *stream, struct perf_record *record);
/* Leaves `in` open. */
void perf_stream_free(struct perf_stream *stream);
