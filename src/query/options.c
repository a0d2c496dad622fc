#include "query/options.h"

#include "base/hash.h"
#include "base/pattern.h"
#include "base/text.h"
#include "query/selector.h"

const char *const view_names[] = {"flat",  "category", "threads", "tree",     "calls",
                                  "flame", "time",     "why",     "annotate", NULL};
const char *const grouping_names[] = {"function", "address", "line",           "file",
                                      "module",   "package", [BY_COUNT] = NULL};
const char *const sort_names[] = {"default", "self",   "total",        "name",   "module",
                                  "base",    "change", "total-change", "length", NULL};
static const char *const layout_names[] = {"auto", "heat", "lanes", NULL};
static const char *const listing_names[] = {"both", "source", "code", NULL};
static const char *const syntax_names[] = {"intel", "att", NULL};
static const char *const callers_names[] = {"auto", "program", "direct", "none", NULL};
static const char *const blocked_names[] = {"include", "exclude", NULL};

_Static_assert(ARRAY_LEN(view_names) == VIEW_COUNT + 1, "a name for each view");
_Static_assert(ARRAY_LEN(sort_names) == SORT_COLUMN + 1, "a name for each order");

#define OPTION_OWNER struct query

/* clang-format off */
const struct option_row query_options[] = {
    {.name = "view", .argument = "VIEW", AS_CHOICE(view, view_names),
     .help = "The view to open in"},
    {.name = "symbol", .argument = "NAME", AS_TEXT(symbol), .names_subject = true,
     .offers = OFFER_FUNCTIONS,
     .help = "The function that Calls is about: by name, else the hottest match"},
    {.name = "module", .argument = "NAME", AS_TEXT(module), .names_subject = true,
     .offers = OFFER_MODULES,
     .help = "The module that Calls is about; with --symbol, the function's"},
    {.name = "category", .argument = "NAME", AS_TEXT(category), .names_subject = true,
     .offers = OFFER_CATEGORIES, .help = "The category that Calls is about"},
    {.name = "match", .argument = "RE", AS_PATTERN(match), .is_cleared = true, .phrase = "/",
     .place = 17, .offers = OFFER_FUNCTIONS,
     .help = "Search: show only matching rows. Changes no number"},
    {.name = "focus", .argument = "RE", AS_PATTERNS(focus), .affects = STAGE_CHAIN_FILTER,
     .filters = true, .phrase = "focus ", .place = 3, .offers = OFFER_FUNCTIONS,
     .help = "Keep the samples whose chain has a match. Repeats"},
    {.name = "ignore", .argument = "RE", AS_PATTERNS(ignore), .affects = STAGE_CHAIN_FILTER,
     .filters = true, .phrase = "ignore ", .place = 4, .offers = OFFER_FUNCTIONS,
     .help = "Drop the samples whose chain has a match. Repeats"},
    {.name = "hide", .argument = "RE", AS_PATTERNS(hide), .affects = STAGE_TREE, .filters = true,
     .phrase = "hide ", .place = 5, .offers = OFFER_FUNCTIONS,
     .help = "Take matching frames out of chains; the caller gets their self"},
    {.name = "thread", .argument = "ID|RE", AS_PATTERNS(threads), .affects = STAGE_SELECTION,
     .filters = true, .phrase = "thread ", .place = 1, .offers = OFFER_THREADS,
     .help = "Keep these threads: by id, PID/ID, name or entry function. Repeats"},
    {.name = "label", .argument = "KEY=VALUE", AS_NAMES(labels), .affects = STAGE_SELECTION,
     .filters = true, .phrase = "", .offers = OFFER_LABELS,
     .help = "Keep samples by a label's value, pattern or A..B; != drops them. Repeats"},
    {.name = "range", .argument = "A:B", AS_RANGE(range), .affects = STAGE_SELECTION,
     .filters = true, .phrase = "range ", .place = 2,
     .help = "Keep times from A up to B: seconds, unless ms or us follows"},
    {.name = "blocked", .argument = "WHAT", AS_EITHER(exclude_blocked, blocked_names),
     .affects = STAGE_SELECTION, .filters = true, .phrase = "running only", .place = 10,
     .help = "Whether samples of waiting threads count"},
    {.name = "mark-blocked", .argument = "RE", AS_PATTERNS(mark_blocked), .affects = STAGE_BLOCKED,
     .filters = true, .phrase = "marked blocked ", .place = 6, .offers = OFFER_FUNCTIONS,
     .help = "Count chains that have a match as blocked. Repeats"},
    {.name = "mark-running", .argument = "RE", AS_PATTERNS(mark_running), .affects = STAGE_BLOCKED,
     .filters = true, .phrase = "marked running ", .place = 7, .offers = OFFER_FUNCTIONS,
     .help = "Count them as running; the innermost mark wins. Repeats"},
    {.name = "blocked-module", .argument = "NAME", AS_TEXTS(blocked_modules),
     .affects = STAGE_BLOCKED_LEAVES, .filters = true, .phrase = "blocked in ", .place = 7,
     .offers = OFFER_MODULES,
     .help = "Count samples whose leaf is in this module as blocked. Repeats"},
    {.name = "running-module", .argument = "NAME", AS_TEXTS(running_modules),
     .affects = STAGE_BLOCKED_LEAVES, .filters = true, .phrase = "running in ", .place = 7,
     .offers = OFFER_MODULES,
     .help = "Count them as running. Repeats"},
    {.name = "blocked-category", .argument = "NAME", AS_TEXTS(blocked_categories),
     .affects = STAGE_BLOCKED_LEAVES, .filters = true, .phrase = "blocked in ", .place = 7,
     .offers = OFFER_CATEGORIES,
     .help = "Count the samples of this category as blocked. Repeats"},
    {.name = "running-category", .argument = "NAME", AS_TEXTS(running_categories),
     .affects = STAGE_BLOCKED_LEAVES, .filters = true, .phrase = "running in ", .place = 7,
     .offers = OFFER_CATEGORIES,
     .help = "Count them as running. Repeats"},
    {.name = "own", AS_SWITCH(own), .affects = STAGE_TREE, .filters = true, .phrase = "own code",
     .place = 5, .help = "Charge kernel, library and runtime frames to your function that called them"},
    {.name = "callers", .argument = "WHO", AS_CHOICE(callers, callers_names),
     .help = "A caller is the main program's innermost frame, or the direct one"},
    {.name = "by", .argument = "WHAT", AS_CHOICE(by, grouping_names), .affects = STAGE_TREE,
     .phrase = "by ", .place = 16, .help = "What a row or frame stands for"},
    {.name = "metric", .argument = "NAME", AS_TEXT(metric), .affects = STAGE_SELECTION,
     .offers = OFFER_METRICS, .help = "What to measure; --report info lists a capture's metrics"},
    {.name = "column", .argument = "METRIC", AS_NAMES(columns), .offers = OFFER_METRICS,
     .help = "Another metric, or a ratio 'A per B', as a column. Repeats"},
    {.name = "split", .argument = "KEY", AS_NAMES(split), .is_cleared = true, .phrase = "split by ",
     .place = 16, .offers = OFFER_KEYS,
     .help = "A root frame, or a row of Threads, for each value of a label. Repeats"},
    {.name = "sort", .argument = "COLUMN", AS_TEXT(sort), .choices = sort_names,
     .help = "The order of rows; also by what --column adds"},
    {.name = "invert", AS_SWITCH(invert), .help = "Turn the tree or flame graph bottom-up"},
    {.name = "collapse-recursion", AS_SWITCH(collapse), .affects = STAGE_TREE,
     .phrase = "recursion collapsed", .place = 11,
     .help = "Show a repeated call, or cycle of calls, once"},
    {.name = "raw", AS_SWITCH(raw), .affects = STAGE_ALL, .phrase = "raw", .place = 15,
     .help = "No tidying: keep mangled names, offsets and start-up frames"},
    {.name = "zoom", .argument = "NAME", AS_TEXTS(zoom), .is_cleared = true,
     .offers = OFFER_FUNCTIONS, .help = "Zoom the flame graph one frame further in. Repeats"},
    {.name = "time-layout", .argument = "LAYOUT", AS_CHOICE(time_layout, layout_names),
     .help = "How Time is drawn; auto is lanes below two seconds"},
    {.name = "heat-rows", .argument = "N", AS_NUMBER(heat_rows),
     .help = "Rows of the heat map in each second"},
    {.name = "listing", .argument = "WHAT", AS_CHOICE(listing, listing_names),
     .help = "What Annotate shows"},
    {.name = "syntax", .argument = "NAME", AS_CHOICE(syntax, syntax_names),
     .help = "How Annotate spells x86 instructions"},
    {.name = "source", .argument = "DIR", AS_TEXTS(source_path),
     .help = "A folder in which Annotate looks for moved source files. Repeats"},
    {.name = "base-range", .argument = "A:B", AS_RANGE(base_range), .affects = STAGE_SELECTION,
     .is_cleared = true, .phrase = "base ", .place = 9, .help = "Compare with this range of time"},
    {.name = "base-thread", .argument = "ID|RE", AS_PATTERNS(base_threads),
     .affects = STAGE_SELECTION, .is_cleared = true, .phrase = "base thread ", .place = 8,
     .offers = OFFER_THREADS, .help = "Compare with these threads. Repeats"},
    {.name = "base-label", .argument = "KEY=VALUE", AS_NAMES(base_labels),
     .affects = STAGE_SELECTION, .is_cleared = true, .phrase = "base ", .place = 8,
     .offers = OFFER_LABELS, .help = "Compare with the samples that have this label. Repeats"},
    {.name = "normalize", AS_SWITCH(normalize), .needs_base = true, .phrase = "normalized",
     .place = 12, .help = "Scale the base of a comparison to the current total"},
    {.name = "swap", AS_SWITCH(swap), .affects = STAGE_SELECTION, .needs_base = true,
     .phrase = "swapped", .place = 13, .help = "Exchange the base and the current side"},
    {.name = "alone", AS_SWITCH(is_alone), .affects = STAGE_SELECTION, .is_cleared = true,
     .phrase = "without the base", .place = 13, .help = "Leave the files of the base out"},
    {.name = "vanished", AS_SWITCH(vanished), .affects = STAGE_SELECTION, .is_cleared = true,
     .phrase = "vanished only", .place = 14,
     .help = "Keep only the chains that the base has and the current side lacks"},
    {.name = NULL},
};
/* clang-format on */

#define EACH_OPTION(option)                                                                        \
    for (const struct option_row *option = query_options; option->name; option++)

const char *query_order_name(const struct query *query, enum sort_order order)
{
    if (order < SORT_COLUMN)
        return sort_names[order];
    return order - SORT_COLUMN < query->columns.len ? query->columns.at[order - SORT_COLUMN] : NULL;
}

enum sort_order query_order(const struct query *query)
{
    for (enum sort_order order = 0; query->sort && query_order_name(query, order); order++)
        if (strcmp(query_order_name(query, order), query->sort) == 0)
            return order;
    return SORT_DEFAULT;
}

bool query_check(const struct query *query, struct error *err)
{
    struct buf names = {0};

    if (query->columns.len > MOST_COLUMNS)
        return fail_usage(err, "there are more columns than the limit of %d", MOST_COLUMNS);
    if (!query->sort || query_order(query) != SORT_DEFAULT)
        return true;
    for (enum sort_order order = 0; query_order_name(query, order); order++)
        buf_printf(&names, "%s%s", order ? ", " : "", query_order_name(query, order));
    error_set(err, ERROR_USAGE, "--sort takes one of %s; not '%s'", buf_text(&names), query->sort);
    buf_free(&names);
    return false;
}

bool query_filters(const struct query *query, unsigned stages)
{
    struct arena scratch = {0};
    bool filters = false;

    EACH_OPTION (option)
        if (option->filters && option->affects & stages)
            filters = filters || option_values(option, query, &scratch).len;
    arena_free(&scratch);
    return filters;
}

void query_clear_filters(struct query *query)
{
    EACH_OPTION (option)
        if (option->filters || option->is_cleared)
            option_clear(option, query);
}

uint64_t query_key(const struct query *query, unsigned stages)
{
    struct arena scratch = {0};
    uint64_t key = stages & STAGE_TREE ? query->by : 0; /* some groupings have no name */

    EACH_OPTION (option)
        if (option->affects & stages)
            key = words_hash(key, option_values(option, query, &scratch));
    arena_free(&scratch);
    return key;
}

void query_print(struct buf *out, const struct query *query)
{
    struct arena scratch = {0};

    EACH_OPTION (option) {
        struct words values = option_values(option, query, &scratch);

        for (size_t i = 0; i < values.len; i++) {
            buf_printf(out, " --%s%s", option->name, option->argument ? " " : "");
            if (option->argument)
                text_quote_shell(out, values.at[i]);
        }
    }
    arena_free(&scratch);
}

struct query query_copy(const struct query *query, struct arena *arena)
{
    struct query copy = {0};
    struct error ignored; /* each value has been taken once already */

    EACH_OPTION (option) {
        struct words values = option_values(option, query, arena);

        for (size_t i = 0; i < values.len; i++)
            option_set(option, &copy, option->argument ? values.at[i] : NULL, arena, &ignored);
    }
    return copy;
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

/* A pattern that a key made reads as the name that it stands for. */
static void describe_selector(struct buf *out, const char *selector)
{
    enum grouping by;
    struct span pattern = span_of(selector_parse(selector, &by));

    buf_add(out, span_between(selector, pattern.at));
    span_strip_prefix(&pattern, "(?-i)");
    if (!pattern_unquote(out, pattern.at))
        buf_add(out, pattern);
}

/* frame=87, 124 */
static void describe_next_label(struct buf *out, const char *label, const char *before)
{
    size_t key = strcspn(label, "=") + 1;

    buf_puts(out, label + (key <= strlen(label) && strncmp(label, before, key) == 0 ? key : 0));
}

static void describe_option(struct buf *out, const struct option_row *option, struct words values)
{
    buf_puts(out, option->phrase);
    for (size_t i = 0; option->type != OPTION_EITHER && i < values.len; i++) {
        buf_puts(out, i ? ", " : "");
        if (option->type == OPTION_PATTERNS)
            describe_selector(out, values.at[i]);
        else if (option->offers == OFFER_LABELS && i)
            describe_next_label(out, values.at[i], values.at[i - 1]);
        else
            buf_puts(out, values.at[i]);
    }
}

void query_describe(struct buf *out, const struct query *query, bool compares,
                    const char *separator)
{
    struct arena scratch = {0};
    size_t start = out->len;

    for (int place = 0; place < (int)ARRAY_LEN(query_options); place++) {
        EACH_OPTION (option) {
            if (!option->phrase || option->place != place || (option->needs_base && !compares))
                continue;
            struct words values = option_values(option, query, &scratch);
            if (values.len == 0)
                continue;
            buf_puts(out, out->len > start ? separator : "");
            describe_option(out, option, values);
        }
    }
    arena_free(&scratch);
}
