#include "formats/readers.h"

/* clang-format off */
const struct reader *const readers[] = {
    &reader_totk,
    &reader_perf_data,
    &reader_pprof,
    &reader_nflxprofile,
    &reader_trace_event,
    &reader_cpuprofile,
    &reader_speedscope,
    &reader_firefox,
    &reader_perf_script,
    &reader_dtrace,
    &reader_bpftrace,
    &reader_folded, /* last, since it has no signature */
    NULL,
};
/* clang-format on */

const struct reader *reader_named(const char *name)
{
    size_t i = 0;

    while (readers[i] && strcmp(readers[i]->name, name) != 0)
        i++;
    return readers[i];
}

const struct reader *reader_detect(struct span head, enum probe *certainty)
{
    const struct reader *best = NULL;

    *certainty = PROBE_NO;
    for (size_t i = 0; readers[i] && *certainty < PROBE_SURE; i++) {
        enum probe answer = readers[i]->probe(head);

        if (answer > *certainty) {
            *certainty = answer;
            best = readers[i];
        }
    }
    return best;
}
