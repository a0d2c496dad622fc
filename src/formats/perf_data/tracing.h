/*
 * The scheduler's tracepoints. Their raw bytes differ from kernel to kernel, and the recording's
 * tracing data describes them, in the text of the kernel's own `format` files.
 */
#pragma once

#include "formats/perf_data/record.h"
#include "formats/perf_data/timelines.h"

/* Gives the events that it describes their kind and `format`. `f` tells if it was short. */
void perf_read_tracing(struct perf_recording *r, struct fields *f);
/* Zero unless the sample's event has a format, and its raw bytes hold the fields. */
struct perf_sched perf_sched_of(const struct perf_recording *r, const struct perf_sample *sample);
