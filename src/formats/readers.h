/* Every format's reader. */
#pragma once

#include "load/reader.h"

/* All of those below, in the order that settles a tie between probes. Ends with NULL. */
extern const struct reader *const readers[];

extern const struct reader reader_totk;
extern const struct reader reader_callgrind;
extern const struct reader reader_pstats;
extern const struct reader reader_perf_data;
extern const struct reader reader_jfr;
extern const struct reader reader_perf_script;
extern const struct reader reader_thread_dump;
extern const struct reader reader_bcc;
extern const struct reader reader_dtrace;
extern const struct reader reader_bpftrace;
extern const struct reader reader_folded;
extern const struct reader reader_trace_event;
extern const struct reader reader_cpuprofile;
extern const struct reader reader_heapprofile;
extern const struct reader reader_stackprof;
extern const struct reader reader_speedscope;
extern const struct reader reader_firefox;
extern const struct reader reader_pprof;
extern const struct reader reader_legacy_pprof;
extern const struct reader reader_macos_sample;
extern const struct reader reader_nflxprofile;
