#include "query/option.h"

#include "base/decimal.h"
#include "base/limits.h"
#include "query/selector.h"

const struct option_row *option_named(const struct option_row *table, struct span name)
{
    for (; table->name; table++)
        if (span_is(name, table->name))
            return table;
    return NULL;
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

static bool parse_duration(const char *name, const char *value, int64_t *duration,
                           struct error *err)
{
    struct span text = span_of(value);
    int64_t factor = span_strip_suffix(&text, "h")                                      ? 3600
                     : span_strip_suffix(&text, "min") || span_strip_suffix(&text, "m") ? 60
                                                                                        : 1;

    if (!parse_time(text, 0, duration) || *duration <= 0 || *duration > LIMIT_TIME / factor)
        return fail_usage(err, "--%s takes a time such as 500ms, 10s or 5m; not '%s'", name, value);
    *duration *= factor;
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

/* ---- Setting ---- */

/* The index of `value` among the names, or -1 with the error set. */
static int choose(const struct option_row *option, const char *const *names, const char *value,
                  struct error *err)
{
    struct buf choices = {0};
    int choice = 0;

    for (; names[choice] && strcmp(names[choice], value) != 0; choice++)
        buf_printf(&choices, "%s%s", choice ? ", " : "", names[choice]);
    if (!names[choice]) {
        error_set(err, ERROR_USAGE, "--%s takes one of %s; not '%s'", option->name,
                  buf_text(&choices), value);
        choice = -1;
    }
    buf_free(&choices);
    return choice;
}

static bool set_choice(const struct option_row *option, void *field, const char *value,
                       struct error *err)
{
    static const char *const switch_names[] = {"off", "on", NULL};
    int choice = choose(option, option->choices ? option->choices : switch_names, value, err);

    if (choice >= 0 && option->type == OPTION_CHOICE)
        *(unsigned *)field = (unsigned)choice;
    else if (choice >= 0)
        *(bool *)field = choice;
    return choice >= 0;
}

static bool set_number(const struct option_row *option, int *field, const char *value,
                       struct error *err)
{
    uint64_t number;

    if (!span_to_u64(span_of(value), &number) || number < 1 || number > 1000)
        return fail_usage(err, "--%s takes a number from 1 to 1000; not '%s'", option->name, value);
    *field = (int)number;
    return true;
}

static bool set_limit(const struct option_row *option, int64_t *field, const char *value,
                      struct error *err)
{
    return (span_to_i64(span_of(value), field) && *field >= 0) ||
           fail_usage(err, "--%s takes a number of rows, or 0 for all; not '%s'", option->name,
                      value);
}

static bool is_default(const struct option_row *option, const char *value)
{
    if (option->type == OPTION_TEXT && option->choices)
        return strcmp(value, option->choices[0]) == 0;
    return !*value && (option->type == OPTION_TEXT || option->type == OPTION_PATTERN ||
                       option->type == OPTION_NAMES);
}

bool option_set(const struct option_row *option, void *owner, const char *value,
                struct arena *arena, struct error *err)
{
    void *field = (char *)owner + option->field;
    enum option_type type = option->type;

    if (value ? is_default(option, value) : type != OPTION_SWITCH) {
        option_clear(option, owner);
        return true;
    }
    if ((type == OPTION_PATTERN || type == OPTION_PATTERNS) && !selector_check(value, err))
        return false;
    switch (type) {
    case OPTION_SWITCH:
    case OPTION_EITHER:
    case OPTION_CHOICE:
        return set_choice(option, field, value ? value : "on", err);
    case OPTION_NUMBER:
        return set_number(option, field, value, err);
    case OPTION_LIMIT:
        return set_limit(option, field, value, err);
    case OPTION_PATH:
    case OPTION_TEXT:
    case OPTION_PATTERN:
        *(const char **)field = arena_copy(arena, span_of(value));
        break;
    case OPTION_TEXTS:
        *(struct words *)field = words_append(arena, *(struct words *)field, value);
        break;
    case OPTION_NAMES:
    case OPTION_PATTERNS:
        *(struct words *)field = words_with(arena, *(struct words *)field, value);
        break;
    case OPTION_RANGE:
        return parse_range(option->name, value, field, err);
    case OPTION_DURATION:
        return parse_duration(option->name, value, field, err);
    case OPTION_CUSTOM:
        return option->apply(owner, value, err);
    }
    return true;
}

void option_clear(const struct option_row *option, void *owner)
{
    static const size_t sizes[] = {
        [OPTION_SWITCH] = sizeof(bool),           [OPTION_EITHER] = sizeof(bool),
        [OPTION_CHOICE] = sizeof(unsigned),       [OPTION_NUMBER] = sizeof(int),
        [OPTION_LIMIT] = sizeof(int64_t),         [OPTION_PATH] = sizeof(char *),
        [OPTION_TEXT] = sizeof(char *),           [OPTION_PATTERN] = sizeof(char *),
        [OPTION_TEXTS] = sizeof(struct words),    [OPTION_NAMES] = sizeof(struct words),
        [OPTION_PATTERNS] = sizeof(struct words), [OPTION_RANGE] = sizeof(struct time_range),
        [OPTION_DURATION] = sizeof(int64_t),      [OPTION_CUSTOM] = 0,
    };

    memset((char *)owner + option->field, 0, sizes[option->type]);
}

/* ---- Reading ---- */

static const char *range_text(struct time_range range, struct arena *arena)
{
    struct buf text = {0};

    print_time(&text, range.from);
    buf_putc(&text, ':');
    print_time(&text, range.to);

    const char *kept = arena_copy(arena, buf_span(&text));
    buf_free(&text);
    return kept;
}

/* NULL at its default. */
static const char *single_value(const struct option_row *option, const void *field,
                                struct arena *arena)
{
    const struct time_range *range = field;

    switch (option->type) {
    case OPTION_SWITCH:
        return *(const bool *)field ? "" : NULL;
    case OPTION_EITHER:
        return *(const bool *)field ? option->choices[1] : NULL;
    case OPTION_CHOICE:
        return *(const unsigned *)field ? option->choices[*(const unsigned *)field] : NULL;
    case OPTION_NUMBER:
        return *(const int *)field ? arena_printf(arena, "%d", *(const int *)field) : NULL;
    case OPTION_PATH:
    case OPTION_TEXT:
    case OPTION_PATTERN:
        return *(const char *const *)field;
    case OPTION_RANGE:
        return range->is_set ? range_text(*range, arena) : NULL;
    default:
        return NULL;
    }
}

struct words option_values(const struct option_row *option, const void *owner, struct arena *arena)
{
    const void *field = (const char *)owner + option->field;

    if (option->type == OPTION_TEXTS || option->type == OPTION_NAMES ||
        option->type == OPTION_PATTERNS)
        return *(const struct words *)field;

    const char *value = single_value(option, field, arena);
    return value ? words_append(arena, (struct words){0}, value) : (struct words){0};
}
