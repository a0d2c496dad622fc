/* Recognising the text of `perf script`, and which fields it was printed with. */
#pragma once

#include "formats/perf_script/line.h"
#include "io/probe.h"

/* What the file's headers look like, as its first one shows. */
enum script_layout {
    LAYOUT_EVENT,      /* an event, and perhaps no more */
    LAYOUT_IDENTIFIED, /* a thread id or period, and an event */
    LAYOUT_TIMED,
    LAYOUT_BARE, /* neither time nor event, or no header at all */
};

struct script_opening {
    enum probe certainty;
    enum script_layout layout;
    const char *start; /* past any banner */
};

enum script_layout script_layout(const struct script_header *header);
/* Finds the first record. Without one, `start` is NULL. */
struct script_opening script_opening(struct span head);
enum probe script_probe(struct span head);
