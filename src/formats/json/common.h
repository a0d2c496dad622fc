/* What the readers of JSON captures share. */
#pragma once

#include "base/limits.h"
#include "io/json.h"
#include "load/reader.h"

/* The decimals that turn a time in these units into nanoseconds. */
enum { FROM_MICROSECONDS = 3, FROM_MILLISECONDS = 6, FROM_SECONDS = 9 };

/* A string or number as an id in the table; 0 for anything else. */
static inline uint32_t take_text(struct json *j, struct strtab *strings)
{
    struct span text;

    return json_text(j, &text) ? strtab_add(strings, text) : 0;
}

static inline struct span text_of(const struct strtab *strings, uint32_t id)
{
    return span_of(strtab_text(strings, id));
}

/* NO_NUMBER for what is no number. */
static inline int64_t take_number(struct json *j, int scale)
{
    int64_t number = NO_NUMBER;

    json_scaled(j, scale, &number);
    return number;
}

/* Appends an array of such numbers. */
void take_numbers(struct json *j, int scale, i64_vec *numbers);

/* In nanoseconds; NO_TIME for what is no number, or is beyond LIMIT_TIME. */
static inline int64_t take_time(struct json *j, int scale)
{
    int64_t time = take_number(j, scale);

    return time < -LIMIT_TIME || time > LIMIT_TIME ? NO_TIME : time;
}

/* The sum, kept within LIMIT_TIME. A step of NO_NUMBER is none. */
static inline int64_t time_after(int64_t time, int64_t step)
{
    int128 sum = (int128)time + (step == NO_NUMBER ? 0 : step);

    return (int64_t)MAX(MIN(sum, LIMIT_TIME), -LIMIT_TIME);
}

static inline struct decimal in_microseconds(int64_t nanoseconds)
{
    return nanoseconds % 1000 ? (struct decimal){nanoseconds, 3}
                              : decimal_whole(nanoseconds / 1000);
}

/* A line or column; 0 if it cannot be one. */
static inline uint32_t position_of(int64_t number)
{
    return number > 0 && number <= INT32_MAX ? (uint32_t)number : 0;
}

/* Moves the place in "work (a.py:3)" or "work(a.js:3:9)" from the name to fields of its own. */
void frame_split_place(struct frame_text *frame);

/*
 * Orders a table whose rows name their parents (NO_ID at a root) so that parents come first.
 * A cycle is cut, with a warning. Returns an array to free, or NULL after load_fail.
 */
uint32_t *order_by_ancestry(struct load *ld, uint32_t *parents, size_t count);
