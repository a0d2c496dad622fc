#include "query/options.h"

#include "base/decimal.h"
#include "base/limits.h"
#include "base/text.h"
#include "query/selector.h"

const char *const view_names[] = {"flat",  "category", "threads",  "tree", "calls",
                                  "flame", "time",     "annotate", NULL};
const char *const grouping_names[] = {"function", "address", "line", "file",
                                      "module",   "package", NULL};
const char *const sort_names[] = {"default", "self",   "total",        "name", "module",
                                  "base",    "change", "total-change", NULL};
static const char *const layout_names[] = {"auto", "heat", "lanes", NULL};
static const char *const listing_names[] = {"both", "source", "code", NULL};
static const char *const blocked_names[] = {"include", "exclude", NULL};

_Static_assert(ARRAY_LEN(view_names) == VIEW_COUNT + 1, "a name for each view");
_Static_assert(ARRAY_LEN(grouping_names) == BY_CHOICES + 1, "a name for each grouping");
_Static_assert(ARRAY_LEN(sort_names) == SORT_COUNT + 1, "a name for each order");
_Static_assert(sizeof(enum view_id) == sizeof(int), "OPTION_CHOICE stores an int");

#define FIELD(type, name) OPTION_##type, offsetof(struct query, name)

/* clang-format off */
const struct query_option query_options[] = {
    {{"view", "VIEW", "The view to open in", view_names}, FIELD(CHOICE, view)},
    {{"symbol", "NAME", "The function that Calls is about: by name, else the hottest match", NULL},
     FIELD(TEXT, symbol)},
    {{"module", "NAME", "The module that Calls is about; with --symbol, the function's", NULL},
     FIELD(TEXT, module)},
    {{"category", "NAME", "The category that Calls is about", NULL}, FIELD(TEXT, category)},
    {{"match", "RE", "Search: show only matching rows. Changes no number", NULL},
     FIELD(PATTERN, match)},
    {{"focus", "RE", "Keep the samples whose chain has a match. Repeats", NULL},
     FIELD(PATTERNS, focus)},
    {{"ignore", "RE", "Drop the samples whose chain has a match. Repeats", NULL},
     FIELD(PATTERNS, ignore)},
    {{"hide", "RE", "Take matching frames out of chains; the caller gets their self", NULL},
     FIELD(PATTERNS, hide)},
    {{"thread", "ID|RE", "Keep these threads: by id, PID/ID, name or entry function. Repeats", NULL},
     FIELD(PATTERNS, threads)},
    {{"range", "A:B", "Keep times from A up to B: seconds, unless ms or us follows", NULL},
     FIELD(RANGE, range)},
    {{"blocked", "WHAT", "Whether samples of waiting threads count", blocked_names},
     FIELD(EITHER, exclude_blocked)},
    {{"mark-blocked", "RE", "Count chains that have a match as blocked. Repeats", NULL},
     FIELD(PATTERNS, mark_blocked)},
    {{"mark-running", "RE", "Count them as running; the innermost mark wins. Repeats", NULL},
     FIELD(PATTERNS, mark_running)},
    {{"by", "WHAT", "What a row or frame stands for", grouping_names}, FIELD(CHOICE, by)},
    {{"metric", "NAME", "What to measure; --report info lists a capture's metrics", NULL},
     FIELD(TEXT, metric)},
    {{"sort", "COLUMN", "The order of rows", sort_names}, FIELD(CHOICE, sort)},
    {{"invert", NULL, "Turn the tree or flame graph bottom-up", NULL}, FIELD(SWITCH, invert)},
    {{"collapse-recursion", NULL, "Show a repeated call, or cycle of calls, once", NULL},
     FIELD(SWITCH, collapse)},
    {{"raw", NULL, "No tidying: keep mangled names, offsets and start-up frames", NULL},
     FIELD(SWITCH, raw)},
    {{"zoom", "NAME", "Zoom the flame graph one frame further in. Repeats", NULL},
     FIELD(TEXTS, zoom)},
    {{"time-layout", "LAYOUT", "How Time is drawn; auto is lanes below two seconds", layout_names},
     FIELD(CHOICE, time_layout)},
    {{"heat-rows", "N", "Rows of the heat map in each second", NULL}, FIELD(NUMBER, heat_rows)},
    {{"listing", "WHAT", "What Annotate shows", listing_names}, FIELD(CHOICE, listing)},
    {{"source", "DIR", "A folder in which Annotate looks for moved source files. Repeats", NULL},
     FIELD(TEXTS, source_path)},
    {{"base-range", "A:B", "Compare with this range of time", NULL}, FIELD(RANGE, base_range)},
    {{"base-thread", "ID|RE", "Compare with these threads. Repeats", NULL},
     FIELD(PATTERNS, base_threads)},
    {{"normalize", NULL, "Scale the base of a comparison to the current total", NULL},
     FIELD(SWITCH, normalize)},
    {{"swap", NULL, "Exchange the base and the current side", NULL}, FIELD(SWITCH, swap)},
    {{"vanished", NULL, "Keep only the chains that the base has and the current side lacks", NULL},
     FIELD(SWITCH, vanished)},
    {{NULL, NULL, NULL, NULL}, OPTION_SWITCH, 0},
};
/* clang-format on */

const struct query_option *query_option_named(struct span name)
{
    for (const struct query_option *option = query_options; option->info.name; option++)
        if (span_is(name, option->info.name))
            return option;
    return NULL;
}

int option_choose(const struct option_info *info, const char *value, struct error *err)
{
    struct buf choices = {0};
    int choice = 0;

    for (; info->choices[choice] && strcmp(info->choices[choice], value) != 0; choice++)
        buf_printf(&choices, "%s%s", choice ? ", " : "", info->choices[choice]);
    if (!info->choices[choice]) {
        error_set(err, ERROR_USAGE, "--%s takes one of %s; not '%s'", info->name,
                  buf_text(&choices), value);
        choice = -1;
    }
    buf_free(&choices);
    return choice;
}

/* ---- Times ---- */

static bool parse_time(struct span text, int64_t open_end, int64_t *time)
{
    int digits = 9;

    text = span_trim(text);
    *time = open_end;
    if (text.len == 0)
        return true;
    if (span_strip_suffix(&text, "ms"))
        digits = 6;
    else if (span_strip_suffix(&text, "us"))
        digits = 3;
    else if (span_strip_suffix(&text, "ns"))
        digits = 0;
    else
        span_strip_suffix(&text, "s");
    return decimal_parse_scaled(span_trim(text), digits, time) && llabs(*time) < LIMIT_TIME;
}

static bool parse_range(const char *name, const char *text, struct time_range *range,
                        struct error *err)
{
    struct time_range parsed = {.is_set = true};
    struct span from, to;

    if (!span_split(span_of(text), ':', &from, &to) || !parse_time(from, INT64_MIN, &parsed.from) ||
        !parse_time(to, INT64_MAX, &parsed.to))
        return fail_usage(err, "--%s takes two times, as in 1.5:2 or 120ms:; not '%s'", name, text);
    if (parsed.from > parsed.to)
        return fail_usage(err, "--%s %s ends before it starts; a time without a unit is in seconds",
                          name, text);
    *range = parsed;
    return true;
}

static void print_time(struct buf *out, int64_t time)
{
    bool in_ms = time != 0 && time > -1000000000 && time < 1000000000;

    if (time == INT64_MIN || time == INT64_MAX)
        return;
    decimal_print(out, (struct decimal){time, in_ms ? 6 : 9});
    buf_puts(out, in_ms ? "ms" : "");
}

void time_range_print(struct buf *out, struct time_range range)
{
    print_time(out, range.from);
    buf_putc(out, ':');
    print_time(out, range.to);
}

/* ---- Setting and printing ---- */

static void reset(void *field, enum option_type type)
{
    switch (type) {
    case OPTION_SWITCH:
    case OPTION_EITHER:
        *(bool *)field = type == OPTION_SWITCH;
        break;
    case OPTION_CHOICE:
    case OPTION_NUMBER:
        *(int *)field = 0;
        break;
    case OPTION_TEXT:
    case OPTION_PATTERN:
        *(const char **)field = NULL;
        break;
    case OPTION_TEXTS:
    case OPTION_PATTERNS:
        *(struct words *)field = (struct words){0};
        break;
    case OPTION_RANGE:
        *(struct time_range *)field = (struct time_range){0};
        break;
    }
}

static bool set_small(void *field, const struct query_option *option, const char *value,
                      struct error *err)
{
    static const char *const switch_names[] = {"off", "on", NULL};
    struct option_info info = option->info;
    uint64_t number;

    if (option->type == OPTION_NUMBER) {
        if (!span_to_u64(span_of(value), &number) || number < 1 || number > 1000)
            return fail_usage(err, "--%s takes a number from 1 to 1000; not '%s'", info.name,
                              value);
        *(int *)field = (int)number;
        return true;
    }
    if (option->type == OPTION_SWITCH)
        info.choices = switch_names;
    int choice = option_choose(&info, value, err);
    if (choice >= 0 && option->type == OPTION_CHOICE)
        *(int *)field = choice;
    else if (choice >= 0)
        *(bool *)field = choice;
    return choice >= 0;
}

bool query_set(struct query *query, const struct query_option *option, const char *value,
               struct arena *arena, struct error *err)
{
    void *field = (char *)query + option->field;
    enum option_type type = option->type;

    if (value && (type == OPTION_PATTERN || type == OPTION_PATTERNS) && !selector_check(value, err))
        return false;
    if (!value)
        reset(field, type);
    else if (type == OPTION_TEXT || type == OPTION_PATTERN)
        *(const char **)field = *value ? arena_copy(arena, span_of(value)) : NULL;
    else if (type == OPTION_TEXTS)
        *(struct words *)field = words_append(arena, *(struct words *)field, value);
    else if (type == OPTION_PATTERNS)
        *(struct words *)field = words_with(arena, *(struct words *)field, value);
    else if (type == OPTION_RANGE)
        return parse_range(option->info.name, value, field, err);
    else
        return set_small(field, option, value, err);
    return true;
}

static void print_value(struct buf *out, const struct query_option *option, const char *value)
{
    buf_printf(out, " --%s ", option->info.name);
    text_quote_shell(out, value);
}

static void print_option(struct buf *out, const struct query_option *option, const void *field)
{
    switch (option->type) {
    case OPTION_SWITCH:
        if (*(const bool *)field)
            buf_printf(out, " --%s", option->info.name);
        break;
    case OPTION_EITHER:
        if (*(const bool *)field)
            print_value(out, option, option->info.choices[1]);
        break;
    case OPTION_CHOICE:
        if (*(const int *)field)
            print_value(out, option, option->info.choices[*(const int *)field]);
        break;
    case OPTION_NUMBER:
        if (*(const int *)field)
            buf_printf(out, " --%s %d", option->info.name, *(const int *)field);
        break;
    case OPTION_TEXT:
    case OPTION_PATTERN:
        if (*(const char *const *)field)
            print_value(out, option, *(const char *const *)field);
        break;
    case OPTION_TEXTS:
    case OPTION_PATTERNS:
        for (size_t i = 0; i < ((const struct words *)field)->len; i++)
            print_value(out, option, ((const struct words *)field)->at[i]);
        break;
    case OPTION_RANGE:
        if (((const struct time_range *)field)->is_set) {
            buf_printf(out, " --%s ", option->info.name);
            time_range_print(out, *(const struct time_range *)field);
        }
        break;
    }
}

void query_print(struct buf *out, const struct query *query)
{
    for (const struct query_option *option = query_options; option->info.name; option++)
        print_option(out, option, (const char *)query + option->field);
}

bool query_equal(const struct query *a, const struct query *b)
{
    struct buf first = {0}, second = {0};

    query_print(&first, a);
    query_print(&second, b);
    bool equal = span_equal(buf_span(&first), buf_span(&second));
    buf_free(&first);
    buf_free(&second);
    return equal;
}
