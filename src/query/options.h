/* The options that make up a query, and all that follows from their table. */
#pragma once

#include "query/option.h"

extern const struct option_row query_options[];
/* Indexed by their enums, and ending with NULL. */
extern const char *const view_names[], *const grouping_names[], *const sort_names[];

/* What `sort` names; SORT_DEFAULT if that is no column any more. And the reverse, or NULL. */
enum sort_order query_order(const struct query *query);
const char *query_order_name(const struct query *query, enum sort_order order);
/* What cannot be told of one option alone. */
bool query_check(const struct query *query, struct error *err);
/* Whether the query takes samples away, or changes what they count for, in these stages. */
bool query_filters(const struct query *query, unsigned stages);
void query_clear_filters(struct query *query);
/* Equal for queries that agree in all that affects these stages. */
uint64_t query_key(const struct query *query, unsigned stages);
/* With its strings and lists in another arena. */
struct query query_copy(const struct query *query, struct arena *arena);
bool query_equal(const struct query *a, const struct query *b);
/* Appends " --option value", quoted for a shell, for all that differs from the default. */
void query_print(struct buf *out, const struct query *query);
/* Appends "thread 280 > focus rt_frame", with the separator given; nothing without filters. */
void query_describe(struct buf *out, const struct query *query, bool compares,
                    const char *separator);
