/* The lines of folded stacks: their counts, their comments, and whether a file is made of them. */
#pragma once

#include "base/decimal.h"
#include "io/probe.h"

/* Takes a final number, and the blanks before it, off the text. */
enum decimal_syntax folded_strip_count(struct span *text, struct decimal *count);
/* The same for Luau's "120 a.lua,leaf,3;a.lua,,1". */
bool folded_strip_leading_count(struct span *line, struct decimal *count);
/* Blank lines count as comments. "#tick;f 7" does not: #tick is a private JavaScript method. */
bool folded_is_comment(struct span line);
enum probe folded_probe(struct span head);
