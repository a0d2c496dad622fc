/* The names that V8 gives its compiled functions, in logs and perf maps: JS:*parse app.js:11:18 */
#pragma once

#include "base/span.h"

struct v8_name {
    struct span marked;    /* JS:*parse */
    struct span function;  /* parse; empty for an anonymous one */
    struct span script;    /* app.js; empty if none follows */
    uint32_t line, column; /* where it is defined, or 0 */
};

/* False if the text is not the name of a JavaScript function. */
bool v8_name_split(struct span text, struct v8_name *name);
