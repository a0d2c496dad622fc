/* Numbers as people read them. Each comes back by value, to be used as `human_count(n).text`. */
#pragma once

#include "base/decimal.h"

struct human {
    char text[48];
};

/* 74,336 */
struct human human_count(int64_t count);
/* 86.7%; "<0.1%" for a part that would round to nothing, and "-" of an empty whole. */
struct human human_share(int64_t part, int64_t whole);
/* 12.3 ms */
struct human human_duration(int64_t nanoseconds);
/* 2024-03-09 14:05:00 UTC, from nanoseconds since 1970 */
struct human human_date(uint64_t nanoseconds);
/* Times and sizes in a fitting unit (12.3 ms, 4.50 MiB); any other unit as a bare number. */
struct human human_weight(struct decimal weight, const char *unit);
/* The same for a number that is not exact: 1.24, 56.7, 8,192, 12.3 M. */
struct human human_real(double value, const char *unit);
/* The same with "+" before a positive weight. */
struct human human_change(struct decimal change, const char *unit);
/* Whether human_weight spells this unit out. */
bool human_names_unit(const char *unit);
/* Nanoseconds in one of this unit, or 0 if it is no unit of time. */
int64_t human_unit_nanoseconds(const char *unit);
