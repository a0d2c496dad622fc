#include "engine/frame_names.h"

#include "base/sort.h"
#include "engine/namesakes.h"
#include "names/tidy.h"

static struct digest key_of(struct span name, uint32_t module)
{
    struct digest key = hash_digest(name);

    key.low ^= hash_mix(0, module);
    return key;
}

/* `stable` is the same text if that outlives the names, or NULL to have it copied. */
static uint32_t add_item(struct frame_names *names, struct span name, const char *stable,
                         uint32_t module, uint32_t frame)
{
    struct digest key = key_of(name, module);
    uint32_t *item = memo_slot(&names->ids, key);

    if (*item == NO_ID) {
        const char *kept = stable ? stable : arena_copy(&names->arena, name);

        *item = (uint32_t)names->items.len;
        vec_push(
            &names->items,
            (struct item){
                .name = kept, .bare_name = kept, .key = key.low, .module = module, .frame = frame});
    }
    return *item;
}

uint32_t frame_names_add(struct frame_names *names, struct span name, uint32_t module,
                         uint32_t frame)
{
    return add_item(names, name, NULL, module, frame);
}

uint32_t frame_names_find(const struct frame_names *names, const char *name, uint32_t module)
{
    return memo_get(&(names->base ? names->base : names)->ids, key_of(span_of(name), module));
}

struct frame_names *frame_names_extend(struct frame_names *base, const struct profile *profile)
{
    struct frame_names *names = NEW(struct frame_names);

    frame_names_order(base, profile);
    *names = (struct frame_names){.of_frame = base->of_frame, .base = base};
    vec_resize(&names->items, base->items.len);
    memcpy(names->items.at, base->items.at, base->items.len * sizeof *base->items.at);
    return names;
}

uint32_t frame_names_add_label(struct frame_names *names, const char *label,
                               const struct profile *profile)
{
    uint32_t item = frame_names_add(names, span_of(label), NO_MODULE, no_stack_frame(profile));

    names->items.at[item].is_label = true;
    return item;
}

const char *item_file(const struct profile *p, const struct item *item)
{
    if (item->frame == no_stack_frame(p))
        return "";
    const struct frame *frame = &p->frames.at[item->frame];
    uint32_t file = p->functions.at[frame->function].file;
    return profile_text(p, file ? file : frame->file);
}

struct frame_names *frame_names_new(const struct profile *profile)
{
    static const char *const placeholders[FIRST_NAMED_ITEM] = {
        [ITEM_NO_MAIN_FRAME] = "(no exe frame)",
        [ITEM_NO_CALLER] = "(no caller)",
        [ITEM_THREAD_START] = "(thread starts here)",
        [ITEM_CHAIN_START] = "(chain starts here)",
        [ITEM_SELF] = "(self)",
        [ITEM_RECORDED_SELF] = "(self, with a chain)",
        [ITEM_NOT_RECORDED] = "(chain not recorded)",
        [ITEM_COUNTED_TWICE] = "(recursion counted twice)",
    };
    struct frame_names *names = NEW(struct frame_names);
    uint32_t none = no_stack_frame(profile);

    names->of_frame = NEW_ARRAY(uint32_t, none + 1);
    frame_names_add(names, SPAN("(no stack)"), NO_MODULE, none);
    for (size_t i = ITEM_NO_STACK + 1; i < FIRST_NAMED_ITEM; i++) /* no name finds these */
        vec_push(&names->items, (struct item){.name = placeholders[i],
                                              .bare_name = placeholders[i],
                                              .key = i,
                                              .frame = none});
    return names;
}

void frame_names_free(struct frame_names *names)
{
    if (!names)
        return;
    vec_free(&names->items);
    free(names->base ? NULL : names->of_frame);
    free(names->rank);
    memo_free(&names->ids);
    arena_free(&names->arena);
    free(names);
}

/* ---- Naming ---- */

struct namer {
    const struct profile *profile;
    struct frame_names *names;
    const struct frame_names *functions;
    enum grouping by;
    bool raw;
    uint32_t *of_function; /* where all the frames of a function have one name */
    bool may_have_namesakes;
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

static const struct item *function_item(const struct namer *s, uint32_t frame)
{
    return &s->functions->items.at[s->functions->of_frame[frame]];
}

static uint32_t name_function(struct namer *s, uint32_t id)
{
    const struct profile *p = s->profile;
    const struct function *function = &p->functions.at[p->frames.at[id].function];
    const char *name = s->functions ? function_item(s, id)->name : profile_text(p, function->name);
    size_t known = s->names->items.len;
    uint32_t item = !s->functions && !s->raw && tidy_name(&s->text, name)
                        ? add_text(s, function->module, id, false)
                        : add_item(s->names, span_of(name), name, function->module, id);

    if (s->functions)
        s->names->items.at[item].bare_name = function_item(s, id)->bare_name;
    else if (item < known && (function->file || function->start))
        s->may_have_namesakes = true;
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
        return s->of_function[frame->function] = add_text(s, module, id, true);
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
    bool named = p->functions.at[p->frames.at[id].function].name != 0;

    buf_clear(&s->text);
    if (!s->functions || s->by == BY_OFFSET)
        return named ? name_function(s, id) : name_unnamed(s, id);
    if (s->by == BY_ADDRESS || s->by == BY_LINE)
        return named ? name_place(s, id) : name_unnamed(s, id);
    return name_container(s, id, function_item(s, id)->bare_name);
}

/* The first of an item's namesakes takes its place, so that no item is left without frames. */
static uint32_t name_namesake(struct namer *s, uint32_t frame, const char *qualifier)
{
    struct frame_names *names = s->names;
    uint32_t shared = names->of_frame[frame];
    struct item item = names->items.at[shared];
    bool is_first = item.name == item.bare_name;

    buf_clear(&s->text);
    buf_printf(&s->text, "%s (%s)", item.bare_name, qualifier);

    struct digest key = key_of(buf_span(&s->text), item.module);
    uint32_t *id = memo_slot(&names->ids, key);
    if (*id == NO_ID) {
        item.name = arena_copy(&names->arena, buf_span(&s->text));
        item.key = key.low;
        item.frame = frame;
        *id = is_first ? shared : (uint32_t)names->items.len;
        vec_resize(&names->items, names->items.len + !is_first);
        names->items.at[*id] = item;
    }
    return *id;
}

static void split_namesakes(struct namer *s)
{
    const struct profile *p = s->profile;
    struct arena arena = {0};
    const char **qualifiers = namesakes_qualify(p, s->of_function, &arena);

    for (uint32_t i = 0; i < p->frames.len; i++) {
        uint32_t function = p->frames.at[i].function;

        if (qualifiers[function])
            s->of_function[function] = name_namesake(s, i, qualifiers[function]);
        qualifiers[function] = NULL;
        if (p->functions.at[function].name)
            s->names->of_frame[i] = s->of_function[function];
    }
    free(qualifiers);
    arena_free(&arena);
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
    if (s.names && by <= BY_LINE)
        find_inlined(p, s.names);
    free(s.of_function);
    buf_free(&s.text);
    return s.names;
}

/* ---- Order ---- */

uint32_t *frame_names_rank_modules(const struct profile *p)
{
    struct keyed *order = NEW_ARRAY(struct keyed, p->modules.len);
    const char **texts = NEW_ARRAY(const char *, p->modules.len);
    uint32_t *ranks = NEW_ARRAY(uint32_t, p->modules.len);

    for (uint32_t i = 0; i < p->modules.len; i++) {
        order[i].id = i;
        texts[i] = profile_module_name(p, i);
    }
    sort_texts(order, p->modules.len, texts);
    for (uint32_t i = 0; i < p->modules.len; i++)
        ranks[order[i].id] = i;
    free(texts);
    free(order);
    return ranks;
}

void frame_names_order(struct frame_names *names, const struct profile *profile)
{
    size_t count = names->items.len;

    if (names->rank)
        return;
    names->rank = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; names->base && i < count; i++)
        names->rank[i] = i < names->base->items.len ? names->base->rank[i] : i;
    if (names->base)
        return;
    struct keyed *order = NEW_ARRAY(struct keyed, count);
    const char **texts = NEW_ARRAY(const char *, count);
    uint32_t *module_ranks = frame_names_rank_modules(profile);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (struct keyed){module_ranks[names->items.at[i].module], i};
        texts[i] = names->items.at[i].name;
    }
    sort_keyed(order, count);
    sort_texts(order, count, texts);
    for (uint32_t i = 0; i < count; i++)
        names->rank[order[i].id] = i;
    free(module_ranks);
    free(texts);
    free(order);
}
