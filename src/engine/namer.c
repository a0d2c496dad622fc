#include "engine/namer.h"

#include <inttypes.h>

#include "engine/namesakes.h"
#include "names/clone.h"
#include "names/demangle.h"
#include "names/tidy.h"

struct namer {
    const struct profile *profile;
    struct frame_names *names;
    const struct frame_names *functions;
    enum grouping by;
    bool raw;
    uint32_t *of_function; /* where all the frames of a function have one name */
    bool may_have_namesakes;
    struct idmap known; /* on demand: all pairs of module and name, with runtime.* cut short */
    struct buf text;
};

static void add_hex(struct buf *out, const char *prefix, uint64_t value)
{
    char digits[16], *end = digits + sizeof digits, *start = end;

    do
        *--start = "0123456789abcdef"[value & 15];
    while (value >>= 4);
    buf_puts(out, prefix);
    buf_add(out, span_between(start, end));
}

static const char *module_or_unknown(const struct profile *p, uint32_t module)
{
    return module == NO_MODULE ? "unknown" : profile_module_name(p, module);
}

static void add_bracketed(struct buf *out, const char *module)
{
    buf_printf(out, *module == '[' ? "%s" : "[%s]", module);
}

static uint32_t add_text(struct namer *s, uint32_t module, uint32_t frame, bool merges)
{
    uint32_t item = frame_names_add(s->names, buf_span(&s->text), module, frame);

    s->names->items.at[item].merges |= merges;
    return item;
}

static void add_alias(struct namer *s, uint32_t item, struct span text, bool is_searched)
{
    if (text.len && !span_is(text, s->names->items.at[item].bare_name))
        vec_push(&s->names->aliases,
                 (struct alias){item, is_searched, arena_copy(&s->names->arena, text)});
}

static const struct item *function_item(const struct namer *s, uint32_t frame)
{
    return &s->functions->items.at[s->functions->of_frame[frame]];
}

/* Whether frames go by their function, and not by an offset or the module. */
static bool is_told_apart(const struct namer *s, const struct function *function)
{
    return function->name ||
           (function->start && !s->raw && !s->profile->modules.at[function->module].has_builds);
}

/* Without a map the main program's offsets are all that there is to see, so they stay apart. */
static uint32_t name_unnamed(struct namer *s, uint32_t id)
{
    const struct profile *p = s->profile;
    const struct frame *frame = &p->frames.at[id];
    uint32_t module = profile_frame_module(p, id);
    uint64_t offset = p->locations.at[frame->location].offset;
    bool merges = s->by == BY_FUNCTION && !s->raw && !p->modules.at[module].is_main;

    if (offset != NO_OFFSET && !merges) {
        buf_puts(&s->text, module_or_unknown(p, module));
        add_hex(&s->text, "!+0x", offset);
        return add_text(s, module, id, false);
    }
    add_bracketed(&s->text, module_or_unknown(p, module));
    uint32_t item = add_text(s, module, id, merges);
    if (merges)
        s->of_function[frame->function] = item;
    return item;
}

static uint64_t pair_of(uint32_t module, struct span name)
{
    return hash_mix(hash_digest(name).low, module);
}

/* NAME.cold is a part of NAME if that is there; or if it is a symbol, and not one of Go. */
static bool is_cold_part(struct namer *s, const struct function *function, struct span stem)
{
    const struct profile *p = s->profile;

    for (size_t i = s->known.len ? p->functions.len : 0; i < p->functions.len; i++) {
        struct span name = span_of(profile_text(p, p->functions.at[i].name));

        span_strip_suffix(&name, span_starts(name, "runtime.") ? name.at + strlen("runtime.") : "");
        *idmap_slot(&s->known, pair_of(p->functions.at[i].module, name)) = 0;
    }
    return idmap_get(&s->known, pair_of(function->module, stem)) != NO_ID ||
           (function->is_symbol &&
            idmap_get(&s->known, pair_of(function->module, SPAN("runtime."))) == NO_ID);
}

/* Appends a function's name, and returns true; or returns false if that is as it was recorded. */
static bool spell_function(struct namer *s, const struct function *function)
{
    const char *name = profile_text(s->profile, function_plain_name(function));

    if (!function->name) {
        buf_puts(&s->text, module_or_unknown(s->profile, function->module));
        add_hex(&s->text, "!sub_", function->start);
        return true;
    }
    if (s->raw)
        return false;

    struct clone clone = clone_of(span_of(name));
    if (function->declared && clone.untagged.len < clone.stem.len) { /* its place tells it apart */
        name = arena_copy(&s->names->arena, clone.untagged);
        if (!tidy_name(&s->text, name))
            buf_puts(&s->text, name);
        return true;
    }
    if (tidy_name(&s->text, name))
        return true;
    if (clone.is_doubtful && is_cold_part(s, function, clone.stem))
        buf_add(&s->text, clone.stem);
    else if (function->plain_name)
        buf_puts(&s->text, name);
    return s->text.len > 0;
}

static uint32_t name_function(struct namer *s, uint32_t id)
{
    const struct profile *p = s->profile;
    const struct function *function = &p->functions.at[p->frames.at[id].function];
    const char *name = s->functions ? function_item(s, id)->name : profile_text(p, function->name);
    size_t known = s->names->items.len;
    uint32_t item =
        !s->functions && spell_function(s, function)
            ? add_text(s, function->module, id, false)
            : frame_names_add_stable(s->names, span_of(name), name, function->module, id);

    if (s->functions) {
        s->names->items.at[item].bare_name = function_item(s, id)->bare_name;
        s->names->items.at[item].first = function_item(s, id)->first;
    } else if (item < known && function_has_place(function)) {
        s->may_have_namesakes = true;
    }
    return s->of_function[p->frames.at[id].function] = item;
}

static uint32_t name_place(struct namer *s, uint32_t id)
{
    const struct profile *p = s->profile;
    const struct frame *frame = &p->frames.at[id];
    const struct location *location = &p->locations.at[frame->location];
    const struct item *function = function_item(s, id);
    const char *qualifier = function->name + strlen(function->bare_name);
    bool has_line = s->by == BY_LINE && frame->line;

    buf_puts(&s->text, function->bare_name);
    if (has_line)
        buf_printf(&s->text, " %s:%u", span_basename(span_of(profile_text(p, frame->file))).at,
                   frame->line);
    else if (s->by == BY_ADDRESS && location->into_symbol != NO_ID && id == location->first_frame)
        add_hex(&s->text, "+0x", location->into_symbol);
    else if (s->by == BY_ADDRESS && location->offset != NO_OFFSET)
        add_hex(&s->text, " at 0x", location->offset);
    if (!*qualifier || (has_line && !strpbrk(qualifier, "/\\"))) /* a line names its file */
        return add_text(s, function->module, id, false);

    const char *bare_name = arena_copy(&s->names->arena, buf_span(&s->text));
    buf_puts(&s->text, qualifier);

    uint32_t item = add_text(s, function->module, id, false);
    s->names->items.at[item].bare_name = bare_name;
    return item;
}

static uint32_t name_container(struct namer *s, uint32_t id, const char *function)
{
    const struct profile *p = s->profile;
    const struct frame *frame = &p->frames.at[id];
    uint32_t module = profile_frame_module(p, id);

    if (s->by == BY_MODULE) {
        buf_puts(&s->text, module == NO_MODULE ? "(no module)" : profile_module_name(p, module));

        size_t known = s->names->items.len;
        uint32_t item = s->of_function[frame->function] = add_text(s, module, id, true);
        if (item >= known)
            add_alias(s, item, span_of(profile_text(p, p->modules.at[module].base_name)), true);
        return item;
    }
    if (s->by == BY_PACKAGE)
        tidy_package(&s->text, p->functions.at[frame->function].name ? function : "",
                     profile_text(p, frame->file), profile_module_name(p, module));
    else if (frame->file)
        buf_puts(&s->text, profile_text(p, frame->file));
    else
        add_bracketed(&s->text, module == NO_MODULE ? "no file" : profile_module_name(p, module));
    return add_text(s, NO_MODULE, id, true);
}

static uint32_t name_frame(struct namer *s, uint32_t id)
{
    const struct profile *p = s->profile;
    const struct function *function = &p->functions.at[p->frames.at[id].function];

    buf_clear(&s->text);
    if (!s->functions || s->by == BY_OFFSET)
        return is_told_apart(s, function) ? name_function(s, id) : name_unnamed(s, id);
    if (s->by == BY_ADDRESS || s->by == BY_LINE)
        return function->name || function_item(s, id)->first ? name_place(s, id)
                                                             : name_unnamed(s, id);
    return name_container(s, id, function_item(s, id)->bare_name);
}

/* With edges, the totals of namesakes in one file do not add up, so data keeps them apart too. */
static void put_lines_in_names(struct frame_names *names)
{
    for (struct item *item = names->items.at; item < vec_end(&names->items); item++) {
        struct span file, line, place = span_of(item->name + strlen(item->bare_name));
        uint64_t number;

        if (span_strip_suffix(&place, ")") && span_split_last(place, ':', &file, &line) &&
            span_to_u64(line, &number)) {
            item->bare_name = arena_printf(&names->arena, "%s:%" PRIu64, item->bare_name, number);
            item->name =
                arena_printf(&names->arena, "%s%.*s)", item->bare_name, (int)file.len, file.at);
        }
    }
    frame_names_index_renamed(names);
}

static void split_namesakes(struct namer *s)
{
    const struct profile *p = s->profile;
    struct arena arena = {0};
    const char **qualifiers = namesakes_qualify(p, s->of_function, &arena);

    for (uint32_t i = 0; i < p->frames.len; i++) {
        uint32_t function = p->frames.at[i].function;

        if (qualifiers[function])
            s->of_function[function] = frame_names_add_namesake(s->names, i, qualifiers[function]);
        qualifiers[function] = NULL;
        if (p->functions.at[function].name)
            s->names->of_frame[i] = s->of_function[function];
    }
    if (p->has_edges)
        put_lines_in_names(s->names);
    free(qualifiers);
    arena_free(&arena);
}

/* Notes what else a function is called, and whether it is only a part of its item. */
static void add_aliases(struct namer *s, uint32_t id, uint32_t item)
{
    const struct profile *p = s->profile;
    const struct function *function = &p->functions.at[id];
    const char *name = profile_text(p, s->raw ? function->name : function_plain_name(function));
    bool is_tidied = s->names->items.at[item].bare_name != name;
    struct clone clone = clone_of(span_of(is_tidied ? name : ""));

    buf_clear(&s->text);
    add_alias(s, item, span_of(profile_text(p, function->short_name)), false);
    if (!function->name && !p->modules.at[function->module].is_main)
        add_bracketed(&s->text, module_or_unknown(p, function->module));
    else if (is_tidied && (name[0] == '?' || clone.untagged.at[clone.untagged.len]) &&
             !demangle(&s->text, span_of(name)))
        buf_puts(&s->text, name);
    add_alias(s, item, buf_span(&s->text), !function->name);
    if (clone.is_part && !s->names->is_part)
        s->names->is_part = NEW_ARRAY(uint8_t, p->functions.len);
    if (clone.is_part)
        s->names->is_part[id] = true;
}

static void find_inlined(const struct profile *p, struct frame_names *names)
{
    bool any = false;

    for (size_t i = 0; i < p->frames.len; i++)
        if (p->frames.at[i].flags & FRAME_INLINED)
            any = names->items.at[names->of_frame[i]].is_inlined = true;
    for (size_t i = 0; any && i < p->frames.len; i++)
        if (!(p->frames.at[i].flags & FRAME_INLINED))
            names->items.at[names->of_frame[i]].is_inlined = false;
}

struct frame_names *frame_names_build(const struct profile *p, enum grouping by, bool raw,
                                      const struct frame_names *functions,
                                      const struct progress *progress, struct error *err)
{
    enum { AHEAD = 8 };
    struct namer s = {.profile = p,
                      .names = frame_names_new(p),
                      .functions = functions,
                      .by = by,
                      .raw = raw,
                      .of_function = mem_ids(p->functions.len)};

    s.names->is_by_function = !functions;
    s.names->functions = by <= BY_LINE || by == BY_OFFSET ? functions : NULL;
    if (by == BY_ADDRESS) { /* nearly every frame is an item */
        vec_reserve(&s.names->items, p->frames.len + s.names->items.len);
        memo_reserve(&s.names->ids, p->frames.len + s.names->items.len);
    }
    for (uint32_t i = 0; s.names && i < p->frames.len; i++) {
        uint32_t known = s.of_function[p->frames.at[i].function];

        if (by == BY_ADDRESS && i + AHEAD < p->frames.len)
            __builtin_prefetch(&p->locations.at[p->frames.at[i + AHEAD].location]);
        s.names->of_frame[i] = known != NO_ID ? known : name_frame(&s, i);
        if (!progress_step(progress, "naming", i, p->frames.len, err)) {
            frame_names_free(s.names);
            s.names = NULL;
        }
    }
    if (s.names && s.may_have_namesakes)
        split_namesakes(&s);
    for (uint32_t i = 0; s.names && !functions && i < p->functions.len; i++)
        if (s.of_function[i] != NO_ID)
            add_aliases(&s, i, s.of_function[i]);
    if (s.names && by <= BY_LINE)
        find_inlined(p, s.names);
    free(s.of_function);
    idmap_free(&s.known);
    buf_free(&s.text);
    return s.names;
}
