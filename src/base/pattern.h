/* PCRE2 patterns. They ignore case unless they hold a capital, and give up when they run away. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

struct pattern;

enum match { MATCH_NO, MATCH_YES, MATCH_FAILED };

/* NULL, with ERROR_USAGE, when the text does not compile. */
struct pattern *pattern_compile(const char *text, struct error *err);
/* The same; but matching is slower, and fails once clock_cpu_ms passes a deadline that is not 0. */
struct pattern *pattern_compile_until(const char *text, int64_t deadline, struct error *err);
enum match pattern_match(struct pattern *pattern, const char *subject, struct error *err);
/* After MATCH_YES: whether a match is at the start of the subject, or cuts no word in two. */
bool pattern_matches_words(struct pattern *pattern, const char *subject);
void pattern_free(struct pattern *pattern);

/* Appends a pattern that finds `literal` in a name. False if a bad byte made it stop short. */
bool pattern_escape(struct buf *out, const char *literal);
/* Appends a pattern that matches the whole of `literal`, and nothing longer. */
void pattern_quote(struct buf *out, const char *literal);
/* The opposite: appends the literal, or returns false if the pattern is not of that shape. */
bool pattern_unquote(struct buf *out, const char *pattern);
bool pattern_ignores_case(const char *text);
