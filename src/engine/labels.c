#include "engine/labels.h"

#include "base/sort.h"
#include "engine/namesakes.h"
#include "names/tidy.h"

static struct digest key_of(struct span name, uint32_t module)
{
    struct digest key = hash_digest(name);

    key.low ^= hash_mix(0, module);
    return key;
}

/* `stable` is the same text if that outlives the labels, or NULL to have it copied. */
static uint32_t add_item(struct labels *labels, struct span name, const char *stable,
                         uint32_t module, uint32_t frame)
{
    struct digest key = key_of(name, module);
    uint32_t *item = memo_slot(&labels->ids, key);

    if (*item == NO_ID) {
        const char *kept = stable ? stable : arena_copy(&labels->names, name);

        *item = (uint32_t)labels->items.len;
        vec_push(
            &labels->items,
            (struct item){
                .name = kept, .bare_name = kept, .key = key.low, .module = module, .frame = frame});
    }
    return *item;
}

uint32_t labels_add(struct labels *labels, struct span name, uint32_t module, uint32_t frame)
{
    return add_item(labels, name, NULL, module, frame);
}

uint32_t labels_find(const struct labels *labels, const char *name, uint32_t module)
{
    return memo_get(&labels->ids, key_of(span_of(name), module));
}

const char *item_file(const struct profile *p, const struct item *item)
{
    if (item->frame == no_stack_frame(p))
        return "";
    const struct frame *frame = &p->frames.at[item->frame];
    uint32_t file = p->functions.at[frame->function].file;
    return profile_text(p, file ? file : frame->file);
}

struct labels *labels_new(const struct profile *profile)
{
    struct labels *labels = NEW(struct labels);
    uint32_t none = no_stack_frame(profile);

    labels->of_frame = NEW_ARRAY(uint32_t, none + 1);
    labels_add(labels, SPAN("(no stack)"), NO_MODULE, none);
    labels_add(labels, SPAN("(no exe frame)"), NO_MODULE, none);
    labels_add(labels, SPAN("(no caller)"), NO_MODULE, none);
    return labels;
}

void labels_free(struct labels *labels)
{
    if (!labels)
        return;
    vec_free(&labels->items);
    free(labels->of_frame);
    free(labels->rank);
    memo_free(&labels->ids);
    arena_free(&labels->names);
    free(labels);
}

/* ---- Spelling ---- */

struct speller {
    const struct profile *profile;
    struct labels *labels;
    const struct labels *functions;
    enum grouping by;
    bool raw;
    uint32_t *of_function; /* where all the frames of a function have one label */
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

static uint32_t add_spelled(struct speller *s, uint32_t module, uint32_t frame, bool merges)
{
    uint32_t item = labels_add(s->labels, buf_span(&s->text), module, frame);

    s->labels->items.at[item].merges |= merges;
    return item;
}

/* Without a map the main program's offsets are all that there is to see, so they stay apart. */
static uint32_t label_unnamed(struct speller *s, uint32_t id)
{
    const struct profile *p = s->profile;
    const struct frame *frame = &p->frames.at[id];
    uint32_t module = profile_frame_module(p, id);
    uint64_t offset = p->locations.at[frame->location].offset;
    bool merges = s->by == BY_FUNCTION && !s->raw && !p->modules.at[module].is_main;

    if (offset != NO_OFFSET && !merges) {
        buf_puts(&s->text, module_or_unknown(p, module));
        add_hex(&s->text, "!+0x", offset);
        return add_spelled(s, module, id, false);
    }
    add_bracketed(&s->text, module_or_unknown(p, module));
    uint32_t item = add_spelled(s, module, id, merges);
    if (merges)
        s->of_function[frame->function] = item;
    return item;
}

static const struct item *function_item(const struct speller *s, uint32_t frame)
{
    return &s->functions->items.at[s->functions->of_frame[frame]];
}

static uint32_t label_function(struct speller *s, uint32_t id)
{
    const struct profile *p = s->profile;
    const struct function *function = &p->functions.at[p->frames.at[id].function];
    const char *name = s->functions ? function_item(s, id)->name : profile_text(p, function->name);
    size_t known = s->labels->items.len;
    uint32_t item = !s->functions && !s->raw && tidy_name(&s->text, name)
                        ? add_spelled(s, function->module, id, false)
                        : add_item(s->labels, span_of(name), name, function->module, id);

    if (s->functions)
        s->labels->items.at[item].bare_name = function_item(s, id)->bare_name;
    else if (item < known && (function->file || function->start))
        s->may_have_namesakes = true;
    return s->of_function[p->frames.at[id].function] = item;
}

static uint32_t label_place(struct speller *s, uint32_t id)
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
        return add_spelled(s, function->module, id, false);

    const char *bare_name = arena_copy(&s->labels->names, buf_span(&s->text));
    buf_puts(&s->text, qualifier);

    uint32_t item = add_spelled(s, function->module, id, false);
    s->labels->items.at[item].bare_name = bare_name;
    return item;
}

static uint32_t label_container(struct speller *s, uint32_t id, const char *function)
{
    const struct profile *p = s->profile;
    const struct frame *frame = &p->frames.at[id];
    uint32_t module = profile_frame_module(p, id);

    if (s->by == BY_MODULE) {
        buf_puts(&s->text, module == NO_MODULE ? "(no module)" : profile_module_name(p, module));
        return s->of_function[frame->function] = add_spelled(s, module, id, true);
    }
    if (s->by == BY_PACKAGE)
        tidy_package(&s->text, p->functions.at[frame->function].name ? function : "",
                     profile_text(p, frame->file), profile_module_name(p, module));
    else if (frame->file)
        buf_puts(&s->text, profile_text(p, frame->file));
    else
        add_bracketed(&s->text, module == NO_MODULE ? "no file" : profile_module_name(p, module));
    return add_spelled(s, NO_MODULE, id, true);
}

static uint32_t label_frame(struct speller *s, uint32_t id)
{
    const struct profile *p = s->profile;
    bool named = p->functions.at[p->frames.at[id].function].name != 0;

    buf_clear(&s->text);
    if (!s->functions || s->by == BY_OFFSET)
        return named ? label_function(s, id) : label_unnamed(s, id);
    if (s->by == BY_ADDRESS || s->by == BY_LINE)
        return named ? label_place(s, id) : label_unnamed(s, id);
    return label_container(s, id, function_item(s, id)->bare_name);
}

/* The first of an item's namesakes takes its place, so that no item is left without frames. */
static uint32_t label_namesake(struct speller *s, uint32_t frame, const char *qualifier)
{
    struct labels *labels = s->labels;
    uint32_t shared = labels->of_frame[frame];
    struct item item = labels->items.at[shared];
    bool is_first = item.name == item.bare_name;

    buf_clear(&s->text);
    buf_printf(&s->text, "%s (%s)", item.bare_name, qualifier);

    struct digest key = key_of(buf_span(&s->text), item.module);
    uint32_t *id = memo_slot(&labels->ids, key);
    if (*id == NO_ID) {
        item.name = arena_copy(&labels->names, buf_span(&s->text));
        item.key = key.low;
        item.frame = frame;
        *id = is_first ? shared : (uint32_t)labels->items.len;
        vec_resize(&labels->items, labels->items.len + !is_first);
        labels->items.at[*id] = item;
    }
    return *id;
}

static void split_namesakes(struct speller *s)
{
    const struct profile *p = s->profile;
    struct arena arena = {0};
    const char **qualifiers = namesakes_qualify(p, s->of_function, &arena);

    for (uint32_t i = 0; i < p->frames.len; i++) {
        uint32_t function = p->frames.at[i].function;

        if (qualifiers[function])
            s->of_function[function] = label_namesake(s, i, qualifiers[function]);
        qualifiers[function] = NULL;
        if (p->functions.at[function].name)
            s->labels->of_frame[i] = s->of_function[function];
    }
    free(qualifiers);
    arena_free(&arena);
}

struct labels *labels_build(const struct profile *p, enum grouping by, bool raw,
                            const struct labels *functions, const struct progress *progress,
                            struct error *err)
{
    enum { AHEAD = 8 };
    struct speller s = {.profile = p,
                        .labels = labels_new(p),
                        .functions = functions,
                        .by = by,
                        .raw = raw,
                        .of_function = mem_ids(p->functions.len)};

    if (by == BY_ADDRESS) { /* nearly every frame is an item */
        vec_reserve(&s.labels->items, p->frames.len + s.labels->items.len);
        memo_reserve(&s.labels->ids, p->frames.len + s.labels->items.len);
    }
    for (uint32_t i = 0; s.labels && i < p->frames.len; i++) {
        uint32_t known = s.of_function[p->frames.at[i].function];

        if (by == BY_ADDRESS && i + AHEAD < p->frames.len)
            __builtin_prefetch(&p->locations.at[p->frames.at[i + AHEAD].location]);
        s.labels->of_frame[i] = known != NO_ID ? known : label_frame(&s, i);
        if (!progress_step(progress, "naming", i, p->frames.len, err)) {
            labels_free(s.labels);
            s.labels = NULL;
        }
    }
    if (s.labels && s.may_have_namesakes)
        split_namesakes(&s);
    free(s.of_function);
    buf_free(&s.text);
    return s.labels;
}

/* ---- Order ---- */

uint32_t *labels_rank_modules(const struct profile *p)
{
    struct keyed *order = NEW_ARRAY(struct keyed, p->modules.len);
    const char **names = NEW_ARRAY(const char *, p->modules.len);
    uint32_t *ranks = NEW_ARRAY(uint32_t, p->modules.len);

    for (uint32_t i = 0; i < p->modules.len; i++) {
        order[i].id = i;
        names[i] = profile_module_name(p, i);
    }
    sort_texts(order, p->modules.len, names);
    for (uint32_t i = 0; i < p->modules.len; i++)
        ranks[order[i].id] = i;
    free(names);
    free(order);
    return ranks;
}

void labels_order(struct labels *labels, const struct profile *profile)
{
    size_t count = labels->items.len;

    if (labels->rank)
        return;
    struct keyed *order = NEW_ARRAY(struct keyed, count);
    const char **names = NEW_ARRAY(const char *, count);
    uint32_t *module_ranks = labels_rank_modules(profile);
    for (uint32_t i = 0; i < count; i++) {
        order[i] = (struct keyed){module_ranks[labels->items.at[i].module], i};
        names[i] = labels->items.at[i].name;
    }
    sort_keyed(order, count);
    sort_texts(order, count, names);
    labels->rank = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        labels->rank[order[i].id] = i;
    free(module_ranks);
    free(names);
    free(order);
}
