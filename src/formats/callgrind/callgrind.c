/*
 * Callgrind's format, as valgrind, Xdebug, rbspy and converters write it: what each line of each
 * function costs, and what each of its calls does. Xdebug repeats a function for every call of it,
 * so costs are added up while they are read.
 */
#include "formats/callgrind/callgrind.h"

#include "formats/readers.h"

static void read_assignment(struct callgrind *c, struct span key, struct span value)
{
    uint32_t unused;
    const struct {
        const char *key;
        enum name_kind kind;
        uint32_t *text;
    } rows[] = {
        {"fn", NAME_FUNCTION, &c->here.name},    {"cfn", NAME_FUNCTION, &c->callee.name},
        {"fl", NAME_FILE, &c->here.file},        {"fi", NAME_FILE, &c->here.file},
        {"fe", NAME_FILE, &c->here.file},        {"cfi", NAME_FILE, &c->callee.file},
        {"cfl", NAME_FILE, &c->callee.file},     {"ob", NAME_OBJECT, &c->here.object},
        {"cob", NAME_OBJECT, &c->callee.object}, {"jfi", NAME_FILE, &unused},
        {"jfn", NAME_FUNCTION, &unused},
    };

    if (span_is(key, "calls")) {
        if (!span_to_i64(span_word(&value), &c->call_count) || c->call_count < 0) {
            c->call_count = 0;
            load_skip(c->ld, "a call has no count");
        }
        return;
    }
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        if (!span_is(key, rows[i].key))
            continue;
        *rows[i].text = callgrind_name(&c->names, c->ld, rows[i].kind, value);
        if (rows[i].text == &c->here.name)
            c->routine = callgrind_routine(c, c->here);
        return;
    }
    if (!span_is(key, "jump") && !span_is(key, "jcnd"))
        load_skip(c->ld, "'%.*s=' means nothing in callgrind's format", SPAN_BRIEF(key));
}

static struct span unit_of(struct span event)
{
    static const char *const units[][2] = {{"Time_(10ns)", "10ns"},
                                           {"Memory_(bytes)", "bytes"},
                                           {"Nanoseconds", "nanoseconds"},
                                           {"ns", "nanoseconds"},
                                           {"Microseconds", "microseconds"}};

    for (size_t i = 0; i < ARRAY_LEN(units); i++)
        if (span_is(event, units[i][0]))
            return span_of(units[i][1]);
    return SPAN("count");
}

static void read_events(struct callgrind *c, struct span events)
{
    for (c->metrics.len = 0; events.len;) {
        struct span event = span_word(&events);

        vec_push(&c->metrics, builder_metric(c->b, event, unit_of(event), METRIC_AT_START));
    }
}

static bool read_positions(struct callgrind *c, struct span kinds)
{
    c->line_at = c->address_at = -1;
    for (c->position_count = 0; kinds.len; c->position_count++) {
        struct span kind = span_word(&kinds);

        if (c->position_count == MOST_POSITIONS)
            return load_fail(c->ld, "there are more kinds of position than instr, bb and line");
        c->line_at = span_is(kind, "line") ? c->position_count : c->line_at;
        c->address_at = span_is(kind, "instr") ? c->position_count : c->address_at;
    }
    return true;
}

static void read_creator(struct callgrind *c, struct span creator)
{
    if (c->thread == NO_ID && !c->metrics.len)
        builder_fact(c->b, "writer", "%.*s", SPAN_BRIEF(creator));
    c->names.has_suffixes = span_starts(creator, "callgrind");
    c->last_key = c->names.has_suffixes              ? "totals"
                  : span_starts(creator, "xdebug 3") ? "summary"
                                                     : NULL;
}

static bool read_header(struct callgrind *c, struct span key, struct span value)
{
    uint64_t version;

    c->has_ended = c->last_key && span_is(key, c->last_key);
    if (span_is(key, "version") && span_to_u64(span_field(&value, '.'), &version) && version > 1)
        return load_fail(c->ld, "version %d of callgrind's format is too new; version 1 is read",
                         (int)version);
    if (span_is(key, "positions"))
        return read_positions(c, value);
    if (span_is(key, "events"))
        read_events(c, value);
    if (span_is(key, "creator"))
        read_creator(c, value);
    if (span_is(key, "cmd") && !c->program) {
        builder_fact(c->b, "command", "%.*s", (int)MIN(value.len, 1000), value.at);
        c->program = builder_text(c->b, span_basename(span_word(&value)));
    }
    if ((span_is(key, "pid") && span_to_i64(value, &c->pid)) ||
        (span_is(key, "thread") && span_to_i64(value, &c->tid)))
        c->thread = NO_ID;
    return true;
}

/* Splits "fn=main" or "events: Ir", and returns what is between; or 0. */
static char split_key(struct span line, struct span *key, struct span *value)
{
    size_t length = 0;

    while (length < line.len && line.at[length] >= 'a' && line.at[length] <= 'z')
        length++;
    *key = span_head(line, length);
    *value = span_trim_left(span_from(line, length + 1));
    return (char)(length && length < line.len ? line.at[length] : 0);
}

static bool is_costs(struct span line)
{
    return line.len && (char_is_digit(line.at[0]) || char_is_in(line.at[0], "+-*"));
}

static bool read_line(struct callgrind *c, struct span line)
{
    struct span key, value;

    if (!line.len || line.at[0] == '#' || span_starts(line, "====")) /* Xdebug's, between runs */
        return true;
    char sign = split_key(line, &key, &value);
    if (sign == ':')
        return read_header(c, key, value);
    c->has_ended = false;
    if (c->ld->in->unterminated && (c->last_key || c->ld->in->state == INPUT_DAMAGED))
        return true;
    if (is_costs(line))
        return callgrind_read_costs(c, line);
    if (sign == '=')
        read_assignment(c, key, value);
    else if (c->metrics.len) /* before that, it is what a shell has printed */
        load_skip(c->ld, "not a line of callgrind's format: %.*s", SPAN_BRIEF(line));
    return true;
}

static void describe(struct callgrind *c)
{
    struct capture *capture = builder_capture(c->b);

    if (c->last_key) /* a thread that calls nothing must still add up with the others */
        callgrind_expect_calls(c);
    if (c->last_key && !c->has_ended)
        load_damage(c->ld, "it is cut short before its last line, '%s:', so costs are missing",
                    c->last_key);
    if (c->names.lost_callers)
        builder_fact(c->b, "callers in names", "left out; start with --raw to keep them");
    capture->has_edges = c->calls != NO_ID;
    capture->states_totals = c->has_marks && !c->recurs_unmarked;
    capture->advice[LACK_CHAINS] =
        !capture->has_edges     ? "Record calls too, with valgrind --tool=callgrind."
        : c->names.has_suffixes ? "For chains, record with perf record -g."
                                : "For chains, use a sampling profiler, such as phpspy or py-spy.";
    capture->advice[LACK_TIMES] = "Callgrind's format has only sums.";
}

static bool callgrind_read(struct load *ld)
{
    struct callgrind c = {.ld = ld,
                          .b = ld->builder,
                          .calls = NO_ID,
                          .thread = NO_ID,
                          .pid = NO_NUMBER,
                          .tid = NO_NUMBER,
                          .position_count = 1,
                          .address_at = -1,
                          .callee = {NO_ID, NO_ID, NO_ID},
                          .routine = NO_ID,
                          .call_count = NO_NUMBER,
                          .names.has_suffixes = true};
    struct span line;
    bool ok = true;

    while (ok && input_line(ld->in, &line))
        ok = read_line(&c, span_trim_left(line));
    if (ok)
        describe(&c);
    idmap_free(&c.names.texts);
    idmap_free(&c.routine_ids);
    idmap_free(&c.place_ids);
    vec_free(&c.places);
    vec_free(&c.routines);
    vec_free(&c.samples);
    vec_free(&c.metrics);
    vec_free(&c.costs);
    return ok;
}

static enum probe callgrind_probe(struct span head)
{
    enum { MOST_LINES = 200 };
    bool has_events = false;

    for (int i = 0; i < MOST_LINES && head.len; i++) {
        struct span line = span_trim(span_field(&head, '\n')), key, value;
        char sign = split_key(line, &key, &value);

        if (span_is(line, "# callgrind format") || (has_events && sign == '=' && key.len == 2))
            return PROBE_SURE;
        has_events |= sign == ':' && span_is(key, "events");
    }
    return PROBE_NO;
}

const struct reader reader_callgrind = {
    .name = "callgrind",
    .summary = "callgrind's format: valgrind, Xdebug, rbspy",
    .probe = callgrind_probe,
    .read = callgrind_read,
};
