#include "formats/readers.h"

/* clang-format off */
const struct reader *const readers[] = {
    &reader_totk,
    &reader_perf_data,
    &reader_jfr,
    &reader_pstats,
    &reader_callgrind,
    &reader_pprof,
    &reader_nflxprofile,
    &reader_trace_event,
    &reader_heapprofile,
    &reader_cpuprofile,
    &reader_speedscope,
    &reader_firefox,
    &reader_stackprof,
    &reader_legacy_pprof,
    &reader_macos_sample,
    &reader_perf_script,
    &reader_thread_dump,
    &reader_bcc,
    &reader_dtrace,
    &reader_bpftrace,
    &reader_folded, /* last, since it has no signature */
    NULL,
};
/* clang-format on */
