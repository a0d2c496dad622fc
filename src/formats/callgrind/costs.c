/* Lines of costs, as samples and edges. */
#include "formats/callgrind/callgrind.h"
#include "formats/text/frame_syntax.h"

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

uint32_t callgrind_routine(struct callgrind *c, struct where where)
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

void callgrind_expect_calls(struct callgrind *c)
{
    if (c->calls == NO_ID)
        c->calls = builder_metric(c->b, SPAN(METRIC_CALLS), SPAN(METRIC_CALLS), METRIC_AT_START);
}

static bool add_call(struct callgrind *c, uint32_t site, int64_t count)
{
    struct where where = {c->callee.object == NO_ID ? c->here.object : c->callee.object,
                          c->callee.file == NO_ID ? c->here.file : c->callee.file, c->callee.name};
    uint32_t id = callgrind_routine(c, where), entry = c->routines.at[id].entry;
    uint32_t edge = sample_of(c, builder_stack(c->b, site, builder_leaf(c->b, entry)), SAMPLE_EDGE);

    callgrind_expect_calls(c);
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

bool callgrind_read_costs(struct callgrind *c, struct span line)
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
                                  c->line_at < 0 || (c->last_key && !c->here.file)
                                      ? 0 /* Xdebug gives a built-in its caller's */
                                      : (uint32_t)position[c->line_at],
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
