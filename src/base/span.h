/* A borrowed run of bytes, not NUL-terminated, and the small steps that parsers are made of. */
#pragma once

#include <string.h>

#include "base/mem.h"

struct span {
    const char *at;
    size_t len;
};

#define SPAN(literal) ((struct span){literal, sizeof(literal) - 1})
/* The arguments for "%.*s", cut to a length that suits a message. */
#define SPAN_BRIEF(span) (int)MIN((span).len, 60), (span).at

static inline struct span span_of(const char *text)
{
    return (struct span){text, strlen(text)};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

/* The first `count` bytes, and what follows them. A count past the end is the end. */
static inline struct span span_head(struct span s, size_t count)
{
    return (struct span){s.at, MIN(count, s.len)};
}

static inline struct span span_from(struct span s, size_t count)
{
    count = MIN(count, s.len);
    return count ? (struct span){s.at + count, s.len - count} : s;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.at, b.at, a.len) == 0);
}

static inline bool span_is(struct span s, const char *text)
{
    return span_equal(s, span_of(text));
}

static inline bool span_starts(struct span s, const char *prefix)
{
    return span_is(span_head(s, strlen(prefix)), prefix);
}

static inline bool span_ends(struct span s, const char *suffix)
{
    return s.len >= strlen(suffix) && span_is(span_from(s, s.len - strlen(suffix)), suffix);
}

/* Removes the prefix or suffix if it is there, and tells whether it was. */
static inline bool span_strip_prefix(struct span *s, const char *prefix)
{
    if (!span_starts(*s, prefix))
        return false;
    *s = span_from(*s, strlen(prefix));
    return true;
}

static inline bool span_strip_suffix(struct span *s, const char *suffix)
{
    if (!span_ends(*s, suffix))
        return false;
    s->len -= strlen(suffix);
    return true;
}

static inline bool char_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline bool char_is_in(char c, const char *set)
{
    return c && strchr(set, c);
}

static inline bool char_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline struct span span_trim_left(struct span s)
{
    while (s.len && char_is_space(s.at[0]))
        s.at++, s.len--;
    return s;
}

static inline struct span span_trim_right(struct span s)
{
    while (s.len && char_is_space(s.at[s.len - 1]))
        s.len--;
    return s;
}

static inline struct span span_trim(struct span s)
{
    return span_trim_left(span_trim_right(s));
}

/* Takes the next run of non-blank bytes off the front. Empty when there is none. */
static inline struct span span_word(struct span *rest)
{
    struct span s = span_trim_left(*rest);
    size_t len = 0;

    while (len < s.len && !char_is_space(s.at[len]))
        len++;
    *rest = span_from(s, len);
    return span_head(s, len);
}

/* Takes what precedes the next separator, or all that is left. */
struct span span_field(struct span *rest, char separator);
/* Splits around the first or last separator. Without one, returns false and sets nothing. */
bool span_split(struct span s, char separator, struct span *before, struct span *after);
bool span_split_last(struct span s, char separator, struct span *before, struct span *after);
/* Where the text first occurs, or NULL. */
const char *span_find(struct span s, const char *text);
bool span_equal_nocase(struct span a, struct span b);
/* How many bytes the two have in common at their starts, or at their ends. */
size_t span_common_prefix(struct span a, struct span b);
size_t span_common_suffix(struct span a, struct span b);
/* What follows the last slash or backslash. */
struct span span_basename(struct span path);

/* The whole span must be the number, and it must fit. Hex may have capitals and "0x". */
bool span_to_u64(struct span s, uint64_t *value);
bool span_to_i64(struct span s, int64_t *value);
bool span_to_hex(struct span s, uint64_t *value);
/* Like span_word and span_to_hex in one pass. On failure `rest` is left as it was. */
bool span_take_hex(struct span *rest, uint64_t *value);
