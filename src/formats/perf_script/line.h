/* The syntax of the lines that `perf script` prints. `-F` can leave out any field. */
#pragma once

#include "model/builder.h"

/* COMM [PID/]TID [CPU] SECONDS: PERIOD EVENT: REST */
struct script_header {
    struct span command, event;
    struct span frame;        /* in a record without a chain; else empty */
    struct span rest;         /* all that follows the event */
    int64_t pid, tid, period; /* or NO_NUMBER */
    uint32_t cpu;             /* or NO_ID */
    int64_t time;             /* nanoseconds, or NO_TIME */
    bool has_time_field;      /* without a time in it, the record sums waits */
};

/* ADDRESS SYMBOL+0xOFFSET (MODULE) */
struct script_frame {
    uint64_t address;
    struct span symbol, module;
    uint32_t into_symbol; /* or NO_ID */
};

/* A header with a time or an event, whose colon sets it apart from other text. */
bool script_header(struct span line, struct script_header *header);
/* A header with neither. Almost any line is one. */
bool script_bare_header(struct span line, struct script_header *header);

bool script_frame(struct span line, struct script_frame *frame);
/* The row that `-F +srcline` puts under a frame. Sets the file and line if it gives them. */
bool script_source(struct span line, struct frame_text *frame);
/* Source text, registers, instruction bytes: what other fields add on lines of their own. */
bool script_is_extra(struct span line);

/* What fields such as phys_addr put under a chain, on the line that is otherwise blank. */
bool script_is_chain_end(struct span line);

bool script_has_module(struct span frame);
/* Its module begins, and does not end where the line does. */
bool script_is_broken_frame(struct span line);
bool script_starts_with_address(struct span line);
/* A frame indented as perf itself does it, which no header resembles. */
bool script_is_tabbed_frame(struct span line);
