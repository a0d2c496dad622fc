/* The two halves of the `perf script` reader: script.c finds records, and this makes the model. */
#pragma once

#include "read/chain_text.h"
#include "read/script_line.h"
#include "read/spelling.h"

/* A header, in the model's terms. */
struct script_sample {
    uint32_t thread;
    uint32_t metric; /* NO_ID for what is no sample */
    int64_t time, period;
};

/* Zeroed but for `ld`, it is ready. */
struct script_model {
    struct load *ld;
    struct memo events;       /* to metrics */
    struct idmap commands;    /* every command seen; to its thread, where there are no ids */
    struct idmap processes;   /* pid to the text of its name */
    struct idmap module_kind; /* mapping to frame_flags */
    id_vec mappings, threads;
    uint32_t first_event, samples; /* metrics; set once there are events */
    frame_text_vec frames;
};

struct script_sample script_model_sample(struct script_model *model,
                                         const struct script_header *header);
/* A piece_parser, for a frame with those inlined into it and their source rows. */
uint32_t script_model_location(void *model, struct span text, uint8_t flags);
bool script_model_add(struct script_model *model, const struct script_sample *sample,
                      uint32_t stack);
/* Takes a fact from a line of `--header`. */
void script_model_comment(struct script_model *model, struct span line);
/* Settles what takes the whole file to tell, and frees the rest. */
void script_model_finish(struct script_model *model);
