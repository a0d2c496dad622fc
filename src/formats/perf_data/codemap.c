#include "formats/perf_data/codemap.h"

#include "formats/perf_data/machine.h"
#include "formats/text/frame_syntax.h"
#include "names/v8name.h"

enum { MOST_ALIASES = 8 };

struct code_state {
    struct span name;
    uint64_t placed_at; /* when it was created, or last moved */
    uint32_t mapping;
    uint32_t collections; /* that came before it was created */
    uint32_t next_alias;  /* a code, or NO_ID */
    bool is_from_snapshot;
};

/* ---- Steps ---- */

static void add_alias(struct codemap *map, uint32_t code, uint32_t alias)
{
    for (int count = 0; count < MOST_ALIASES; count++) {
        struct code_state *state = &map->states[code];

        if (span_equal(state->name, map->states[alias].name))
            return;
        if (state->next_alias == NO_ID)
            state->next_alias = alias;
        code = state->next_alias;
    }
}

static bool place(struct codemap *map, struct range range)
{
    bool replaces = ranges_evict(&map->pool, &map->now, range);

    map->states[range.id].placed_at = map->log->steps.at[map->next_step - 1].time;
    ranges_cover(&map->pool, &map->now, range);
    return replaces;
}

static bool create(struct codemap *map, uint32_t id, const struct snapshot_names *snapshot)
{
    const struct jit_code *code = &map->log->codes.at[id];
    struct code_state *state = &map->states[id];
    struct range range = range_of(code->start, code->size, 0, id);
    const struct range *old = ranges_find(&map->now, range.start);
    bool repeats = old && old->start == range.start && old->end == range.end;
    uint32_t tied = idmap_get(&map->snapshot_ties, code->start);

    *state = (struct code_state){.name = code->name,
                                 .mapping = state->mapping,
                                 .collections = (uint32_t)map->before.len,
                                 .next_alias = NO_ID};
    if (snapshot && tied != NO_ID) {
        state->name = snapshot->log->codes.at[tied].name;
        state->is_from_snapshot = true;
    }
    if (map->log->kind == JITLOG_V8) {
        /* Code dies only in a collection; without one in between, this is a second name. */
        if (!repeats || map->states[old->id].collections != state->collections)
            return place(map, range);
        add_alias(map, old->id, id);
        return false;
    }
    if (map->is_timed)
        return place(map, range);
    /* With no times, what sticks out from under newer code may have had its samples before. */
    if (!repeats || !span_equal(map->states[old->id].name, state->name))
        map->has_overlaps |= ranges_cover(&map->pool, &map->now, range);
    return false;
}

static bool move_or_delete(struct codemap *map, const struct jit_step *step)
{
    const struct range *found = ranges_find(&map->now, step->address);

    if (!found || found->start != step->address)
        return false;
    struct range old = *found;
    if (map->is_timed || map->log->kind == JITLOG_V8)
        ranges_evict(&map->pool, &map->now, old);
    if (step->action == STEP_MOVE)
        map->has_overlaps |=
            place(map, range_of(step->to, old.end - old.start, old.offset, old.id));
    return true;
}

static void tie_to_snapshot(struct codemap *map, const struct jit_step *step,
                            const struct snapshot_names *snapshot)
{
    uint32_t named = snapshot ? idmap_get(&snapshot->code_of_position, step->id) : NO_ID;

    if (named != NO_ID)
        *idmap_slot(&map->snapshot_ties, step->address) = named;
}

/* Tells whether an address that had a meaning has lost it. */
static bool take_step(struct codemap *map, const struct snapshot_names *snapshot)
{
    const struct jit_step *step = &map->log->steps.at[map->next_step++];

    switch (step->action) {
    case STEP_CREATE:
        return create(map, step->id, snapshot);
    case STEP_MOVE:
    case STEP_DELETE:
        return move_or_delete(map, step);
    case STEP_SNAPSHOT:
        tie_to_snapshot(map, step, snapshot);
        break;
    case STEP_COLLECT:
        vec_push(&map->before, ranges_copy(&map->pool, &map->now));
        idmap_free(&map->snapshot_ties);
        break;
    }
    return false;
}

void codemap_init(struct codemap *map, struct jitlog *log, bool is_timed,
                  const struct snapshot_names *snapshot)
{
    *map = (struct codemap){
        .log = log, .is_timed = is_timed, .states = NEW_ARRAY(struct code_state, log->codes.len)};
    while (!is_timed && map->next_step < log->steps.len)
        take_step(map, snapshot);
}

void codemap_free(struct codemap *map)
{
    vec_free(&map->before);
    free(map->states);
    idmap_free(&map->snapshot_ties);
    unwinder_close(map->unwinder);
    range_pool_free(&map->pool);
}

void codemap_renew(struct codemap *map, struct jitlog *newer)
{
    struct codemap old = *map;
    struct jitlog older = *map->log;

    *map->log = *newer;
    map->log->is_used = older.is_used;
    codemap_init(map, map->log, map->is_timed, NULL);
    map->used = old.used;
    for (size_t i = 0; i < MIN(older.codes.len, map->log->codes.len); i++)
        if (older.codes.at[i].start == map->log->codes.at[i].start &&
            span_equal(older.codes.at[i].name, map->log->codes.at[i].name))
            map->states[i].mapping = old.states[i].mapping;
    codemap_free(&old);
    *newer = older;
    jitlog_free(newer);
}

bool codemap_advance(struct codemap *map, uint64_t time)
{
    bool changed = false;

    while (map->next_step < map->log->steps.len && map->log->steps.at[map->next_step].time <= time)
        changed |= take_step(map, NULL);
    return changed;
}

const struct range *codemap_find(const struct codemap *map, uint32_t collections, uint64_t address)
{
    return ranges_find(collections < map->before.len ? &map->before.at[collections] : &map->now,
                       address);
}

bool codemap_was_there(const struct codemap *map, uint32_t code, uint64_t time)
{
    return map->is_timed && map->states[code].placed_at <= time;
}

enum unwind_step codemap_unwind(struct codemap *map, uint32_t code, uint64_t offset,
                                struct unwind_frame *frame, struct warnings *warnings)
{
    /* The rules of other code that once lay there would make callers up. */
    bool may_be_other = !map->is_timed && map->has_overlaps;

    if (may_be_other || !map->log->codes.at[code].eh_frame.len || !unwind_is_built())
        return UNWIND_NO_RULE;
    if (!map->unwinder)
        map->unwinder = unwinder_of_log(map->log, warnings);
    return unwind_by_rule(map->unwinder, idmap_pair(code, (uint32_t)offset), frame);
}

/* ---- The model ---- */

uint32_t codemap_mapping(struct codemap *map, struct builder *b, uint32_t id)
{
    const struct jit_code *code = &map->log->codes.at[id];
    struct code_state *state = &map->states[id];

    if (state->mapping != NO_MAPPING)
        return state->mapping;
    state->mapping =
        builder_add_mapping(b, builder_module(b, SPAN(PERF_JIT_MODULE)), SPAN(PERF_JIT_MODULE));
    map->used++;

    struct mapping *mapping = builder_edit_mapping(b, state->mapping);
    mapping->start = code->start;
    if (code->bytes)
        builder_set_code(b, state->mapping, (struct span){code->bytes, code->size});
    return state->mapping;
}

/* As ll_prof.py has it: "name (aka second, third)". */
static void add_aliases(const struct codemap *map, const struct code_state *state, struct buf *name)
{
    for (const char *lead = " (aka "; state->next_alias != NO_ID; lead = ", ") {
        state = &map->states[state->next_alias];
        buf_puts(name, lead);
        buf_add(name, state->name);
    }
    buf_putc(name, ')');
}

/* Such a function, "JS:~ app.js:1:1", has only its position to tell it from the others. */
static bool is_anonymous(struct span name)
{
    struct v8_name parts;

    return v8_name_split(name, &parts) && parts.function.len == 0;
}

/* The file in Python's "py::Cart.add:/srv/cart.py". Empty for any other name. */
static struct span python_file(struct span name)
{
    if (!span_strip_prefix(&name, "py::"))
        return SPAN("");
    span_field(&name, ':');
    return name;
}

void codemap_name(const struct codemap *map, struct builder *b, uint32_t code, uint32_t id)
{
    const struct code_state *state = &map->states[code];
    struct location *location = builder_edit_location(b, id);
    const struct jit_line *line =
        jitlog_line(map->log, &map->log->codes.at[code], location->offset - location->is_return);
    struct frame_text frame = {.name = state->name.len ? state->name : SPAN("(unnamed code)"),
                               .file = python_file(state->name)};
    struct buf name = {0};

    location->flags = FRAME_JIT;
    location->into_symbol = (uint32_t)MIN(location->offset, NO_ID);
    if (frame_syntax_v8(&frame) && is_anonymous(state->name))
        frame.name = state->name;
    if (!frame.file.len) /* and it has no `start`, since code moves and is compiled again */
        frame.flags |= FRAME_SYMBOL;
    if (line) {
        frame.line_file = line->file;
        frame.line = line->line;
    }
    if (state->is_from_snapshot)
        frame.category = SPAN("JIT (snapshot)");
    if (state->next_alias != NO_ID) {
        buf_add(&name, frame.name);
        add_aliases(map, state, &name);
        frame.name = buf_span(&name);
    }
    builder_name_location(b, id, &frame, 1);
    buf_free(&name);
}
