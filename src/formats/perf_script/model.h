/* Makes the model from the records that perf_script.c finds. */
#pragma once

#include "formats/perf_script/line.h"
#include "formats/perf_script/sched.h"
#include "formats/text/chain_text.h"
#include "formats/text/frame_syntax.h"

/* A header, in the model's terms. */
struct script_sample {
    struct perf_context
        context; /* its task is a thread; its event is NO_ID for what is no sample */
    struct perf_sched sched;
    int64_t time, period;
};

struct script_model {
    struct load *ld;
    struct memo events;       /* to their index in the ledger's metrics */
    struct idmap commands;    /* every command seen; to its thread, where there are no ids */
    struct idmap processes;   /* pid to the text of its name */
    struct idmap module_kind; /* mapping to frame_flags */
    id_vec mappings, threads;
    struct perf_ledger ledger;
    struct perf_timelines timelines;
    struct script_wakers wakers;
    struct buf groups; /* the events of each group, as ",a,b," */
    uint64_t summed_waits;
    frame_text_vec frames;
    struct arena arena;
};

void script_model_init(struct script_model *model, struct load *ld);
struct script_sample script_model_sample(struct script_model *model,
                                         const struct script_header *header);
/* A piece_parser, for a frame with those inlined into it and their source rows. */
uint32_t script_model_location(void *model, struct span text, uint8_t flags);
void script_model_add(struct script_model *model, const struct script_sample *sample,
                      uint32_t stack);
/* Takes a fact from a line of `--header`. */
void script_model_comment(struct script_model *model, struct span line);
/* After the last sample: adds the metrics and samples. False after load_fail. */
bool script_model_finish(struct script_model *model);
void script_model_free(struct script_model *model);
