/*
 * The outside of a recording: a file with a header and sections, a pipe with neither, or a
 * directory in which that file has others beside it.
 */
#pragma once

#include "formats/perf_data/stream.h"

struct perf_container {
    struct perf_recording *recording;
    VEC(struct perf_stream) streams;
    struct span whole;    /* of a file that cannot be opened twice */
    struct input *reader; /* of sections, and then of the first stream */
    bool has_failed;
};

bool perf_is_container(struct span head);
/* Reads the events and features, and opens the streams. False after load_fail. */
bool perf_container_open(struct perf_container *c, struct perf_recording *recording);
/* Takes in a record by which a pipe says what a file has in its header. False after load_fail. */
bool perf_container_learn(struct perf_container *c, const struct perf_record *record);
/* Reports files that could not be read to their end. False if one of them failed. */
bool perf_container_check(struct perf_container *c);
void perf_container_close(struct perf_container *c);
