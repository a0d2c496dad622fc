/* The same run in each format. The caller checks the stream for errors. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "run.h"

void write_totk(FILE *out, const struct run *run);
void write_totk_timed(FILE *out, const struct run *run);
void write_linker_map(FILE *out, const struct run *run);
void write_perf_script(FILE *out, const struct run *run);
void write_folded(FILE *out, const struct run *run);
void write_cpuprofile(FILE *out, const struct run *run);
void write_trace_event(FILE *out, const struct run *run);
void write_pprof(FILE *out, const struct run *run);
