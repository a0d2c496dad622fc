/* What `perf script` prints of context switches and wake-ups. */
#pragma once

#include "formats/perf_data/timelines.h"
#include "formats/perf_script/line.h"

/* From what follows PERF_RECORD_SWITCH. */
enum perf_switch script_switch(struct span rest);
/* `is_own_act` holds only if script_is_own_wake agrees, once the chain has been read. */
struct perf_sched script_sched(enum perf_event_kind kind, const struct script_header *header);

/*
 * The text lacks the flags that tell an interrupt, so the kernel's chain must. Zeroed, it is empty.
 */
struct script_wakers {
    struct idmap roles; /* of the few locations that have one */
};

void script_note_kernel(struct script_wakers *wakers, uint32_t location, struct span symbol);
/* Whether the stack shows where a wake-up came from, and that is no interrupt. */
bool script_is_own_wake(const struct script_wakers *wakers, const struct builder *b,
                        uint32_t stack);
