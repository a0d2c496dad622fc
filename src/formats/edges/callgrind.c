/*
 * Callgrind's format, as valgrind, Xdebug, rbspy and converters write it: what each line of each
 * function costs, and what each of its calls does. Xdebug repeats a function for every call of it,
 * so costs are added up while they are read.
 */
#include "base/sort.h"
#include "formats/edges/callgrind_names.h"
#include "formats/readers.h"
#include "formats/text/frame_syntax.h"

enum { MOST_POSITIONS = 3 };

struct routine {
    struct frame_ids ids;
    uint32_t mapping;
    uint32_t entry;  /* the stack of a place in it that has no line */
    uint32_t total;  /* a sample, or NO_ID */
    uint32_t thread; /* of that */
};

/* The texts that name a function. */
struct where {
    uint32_t object, file, name;
};

struct callgrind {
    struct load *ld;
    struct builder *b;
    struct callgrind_names names;
    VEC(struct routine) routines;
    VEC(struct keyed) places; /* with their stacks */
    uint32_t place;           /* the latest */
    struct idmap routine_ids, place_ids;
    id_vec samples; /* by stack, for the current thread */

    id_vec metrics;
    uint32_t calls, thread; /* NO_ID until they are needed */
    int64_t pid, tid;
    uint32_t program;                        /* text */
    int position_count, line_at, address_at; /* the latter are columns, or -1 */
    uint64_t position[MOST_POSITIONS];

    struct where here, callee; /* of a callee, NO_ID is the default */
    uint32_t routine;
    int64_t call_count; /* if the next line is a call's, else NO_NUMBER */

    bool has_marks, recurs_unmarked;
    const char *last_key; /* with which the writer ends a file; or NULL */
    bool has_ended;
    i64_vec costs;
};

/* ---- The model ---- */

static uint32_t place_of(struct callgrind *c, uint32_t routine, uint32_t file, uint32_t line,
                         uint64_t address)
{
    struct frame_ids ids = c->routines.at[routine].ids;
    uint64_t key = hash_mix(hash_mix(idmap_pair(routine, file), line), address);

    /* A function that comes again has its lines in the same order. */
    if (++c->place < c->places.len && c->places.at[c->place].key == key)
        return c->places.at[c->place].id;

    uint32_t *place = idmap_slot(&c->place_ids, key);
    if (*place == NO_ID) {
        uint32_t location =
            builder_add_address(c->b, c->routines.at[routine].mapping, address, false);

        ids.line_file = file;
        ids.line = line;
        builder_append_frame(c->b, location, &ids);
        *place = (uint32_t)c->places.len;
        vec_push(&c->places, (struct keyed){key, builder_add_stack(c->b, EMPTY_STACK, location)});
    }
    return c->places.at[c->place = *place].id;
}

static uint32_t mapping_of(struct callgrind *c, uint32_t object, struct span function)
{
    struct span path = span_of(builder_text_of(c->b, object)), name = span_basename(path);
    uint32_t mapping = builder_mapping(c->b, path);

    if (mapping != NO_MAPPING)
        builder_edit_mapping(c->b, mapping)->offsets_are_addresses = c->address_at >= 0;
    if (span_is(name, builder_text_of(c->b, c->program)) ||
        (span_is(function, "main") && !frame_syntax_is_library(name)))
        builder_set_main(c->b, mapping);
    return mapping;
}

static uint32_t routine_of(struct callgrind *c, struct where where)
{
    uint32_t *slot =
        idmap_slot(&c->routine_ids, hash_mix(idmap_pair(where.object, where.file), where.name));

    if (*slot != NO_ID)
        return *slot;
    struct span name = span_of(builder_text_of(c->b, where.name));
    struct span suffix = c->names.has_suffixes ? callgrind_suffix(name) : SPAN("");
    struct routine routine = {.ids = {.name = where.name, .file = where.file},
                              .mapping = mapping_of(c, where.object, name),
                              .total = NO_ID};

    if (suffix.len) {
        routine.ids.plain_name = builder_text(c->b, span_head(name, name.len - suffix.len));
        routine.ids.is_inner = callgrind_mark(suffix).len;
        c->has_marks |= routine.ids.is_inner;
    }
    uint32_t id = *slot = (uint32_t)c->routines.len;
    vec_push(&c->routines, routine);
    c->routines.at[id].entry = place_of(c, id, where.file, 0, NO_OFFSET);
    return id;
}

static uint32_t sample_of(struct callgrind *c, uint32_t stack, uint8_t flags)
{
    while (c->samples.len <= stack)
        vec_push(&c->samples, NO_ID);
    if (c->samples.at[stack] == NO_ID)
        c->samples.at[stack] = builder_sample(c->b, stack, c->thread, flags);
    return c->samples.at[stack];
}

static bool add_costs(struct callgrind *c, uint32_t sample)
{
    for (size_t i = 0; i < c->costs.len; i++)
        if (c->costs.at[i] &&
            !load_weigh(c->ld, sample, c->metrics.at[i], decimal_whole(c->costs.at[i])))
            return false;
    return true;
}

/* With marks, a name without one is never entered twice, so all its lines add up to its total. */
static bool add_to_total(struct callgrind *c)
{
    struct routine *routine = &c->routines.at[c->routine];

    if (!c->names.has_suffixes || routine->ids.is_inner)
        return true;
    if (routine->total == NO_ID || routine->thread != c->thread)
        routine->total = builder_sample(c->b, routine->entry, c->thread, SAMPLE_EDGE);
    routine->thread = c->thread;
    return add_costs(c, routine->total);
}

static void expect_calls(struct callgrind *c)
{
    if (c->calls == NO_ID)
        c->calls = builder_metric(c->b, SPAN(METRIC_CALLS), SPAN(METRIC_CALLS), METRIC_AT_START);
}

static bool add_call(struct callgrind *c, uint32_t site, int64_t count)
{
    struct where where = {c->callee.object == NO_ID ? c->here.object : c->callee.object,
                          c->callee.file == NO_ID ? c->here.file : c->callee.file, c->callee.name};
    uint32_t id = routine_of(c, where), entry = c->routines.at[id].entry;
    uint32_t edge = sample_of(c, builder_stack(c->b, site, builder_leaf(c->b, entry)), SAMPLE_EDGE);

    expect_calls(c);
    c->recurs_unmarked |= id == c->routine && !c->routines.at[id].ids.is_inner;
    return add_costs(c, edge) && load_weigh(c->ld, edge, c->calls, decimal_whole(count)) &&
           load_weigh(c->ld, sample_of(c, entry, SAMPLE_LEAF_ONLY), c->calls, decimal_whole(count));
}

/* ---- Lines of costs ---- */

static bool parse_position(struct span word, uint64_t *position)
{
    bool is_up = span_strip_prefix(&word, "+"), is_down = !is_up && span_strip_prefix(&word, "-");
    uint64_t number;

    if (span_is(word, "*"))
        return true;
    if (!(span_starts(word, "0x") ? span_to_hex(word, &number) : span_to_u64(word, &number)))
        return false;
    *position = is_up ? *position + number : is_down ? *position - number : number;
    return true;
}

static bool parse_costs(struct callgrind *c, struct span line, uint64_t position[MOST_POSITIONS])
{
    int64_t cost = 0;

    for (int i = 0; i < c->position_count; i++)
        if (!parse_position(span_word(&line), &position[i]))
            return false;
    for (c->costs.len = 0; line.len; vec_push(&c->costs, cost)) {
        struct span word = span_word(&line);

        cost = 0; /* cachegrind once wrote a dot for that */
        if (c->costs.len == c->metrics.len || !(span_to_i64(word, &cost) || span_is(word, ".")))
            return false;
    }
    return true;
}

static void start_thread(struct callgrind *c)
{
    c->thread = builder_thread(c->b, c->pid, c->tid == NO_NUMBER ? c->pid : c->tid);
    builder_edit_thread(c->b, c->thread)->process = c->program;
    c->samples.len = 0;
}

static bool read_costs(struct callgrind *c, struct span line)
{
    uint64_t position[MOST_POSITIONS];
    int64_t count = c->call_count;
    bool is_call = count != NO_NUMBER, ok = true;

    if (!c->metrics.len)
        return load_fail(c->ld, "costs come before the events: line that names them");
    memcpy(position, c->position, sizeof position);
    c->call_count = NO_NUMBER;
    if (!parse_costs(c, line, position) || c->routine == NO_ID ||
        (is_call && c->callee.name == NO_ID)) {
        load_skip(c->ld, "not a position and at most %zu costs of a named function: %.*s",
                  c->metrics.len, SPAN_BRIEF(line));
    } else if (is_call || c->costs.len) { /* else it is where a jump starts */
        uint32_t place = place_of(c, c->routine, c->here.file,
                                  c->line_at < 0 ? 0 : (uint32_t)position[c->line_at],
                                  c->address_at < 0 ? NO_OFFSET : position[c->address_at]);

        if (c->thread == NO_ID)
            start_thread(c);
        ok = add_to_total(c) && (is_call ? add_call(c, place, count)
                                         : add_costs(c, sample_of(c, place, SAMPLE_LEAF_ONLY)));
    }
    if (is_call)
        c->callee.object = c->callee.file = NO_ID;
    if (!is_call || !c->last_key) /* valgrind counts on from the line before a call's */
        memcpy(c->position, position, sizeof position);
    return ok;
}

/* ---- Other lines ---- */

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
            c->routine = routine_of(c, c->here);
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
    return length && length < line.len ? line.at[length] : 0;
}

static bool is_costs(struct span line)
{
    return line.len && (char_is_digit(line.at[0]) || memchr("+-*", line.at[0], 3));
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
        return read_costs(c, line);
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
        expect_calls(c);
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
