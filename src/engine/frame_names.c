#include "engine/frame_names.h"

#include "base/sort.h"

static struct digest key_of(struct span name, uint32_t module)
{
    struct digest key = hash_digest(name);

    key.low ^= hash_mix(0, module);
    return key;
}

uint32_t frame_names_add_stable(struct frame_names *names, struct span name, const char *stable,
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
    return frame_names_add_stable(names, name, NULL, module, frame);
}

uint32_t frame_names_find(const struct frame_names *names, const char *name, uint32_t module)
{
    return memo_get(&(names->base ? names->base : names)->ids, key_of(span_of(name), module));
}

struct frame_names *frame_names_extend(struct frame_names *base, const struct profile *profile)
{
    struct frame_names *names = NEW(struct frame_names);

    frame_names_order(base, profile);
    *names = (struct frame_names){.of_frame = base->of_frame,
                                  .base = base,
                                  .functions = base->functions ? base->functions : base};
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
        [ITEM_NO_EDGE] = "(no call recorded)",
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
    vec_free(&names->aliases);
    free(names->is_part);
    free(names->base ? NULL : names->of_frame);
    free(names->rank);
    memo_free(&names->ids);
    arena_free(&names->arena);
    free(names);
}

/* ---- Namesakes ---- */

static const char *qualified(struct frame_names *names, const char *name, const char *qualifier)
{
    return arena_printf(&names->arena, "%s (%s)", name, qualifier);
}

uint32_t frame_names_add_namesake(struct frame_names *names, uint32_t frame, const char *qualifier)
{
    uint32_t shared = names->of_frame[frame];
    struct item item = names->items.at[shared];
    bool is_first = item.name == item.bare_name;

    item.name = qualified(names, item.bare_name, qualifier);

    struct digest key = key_of(span_of(item.name), item.module);
    uint32_t *id = memo_slot(&names->ids, key);
    if (*id == NO_ID) {
        item.key = key.low;
        item.frame = frame;
        *id = is_first ? shared : (uint32_t)names->items.len;
        vec_resize(&names->items, names->items.len + !is_first);
        names->items.at[*id] = item;
    }
    return *id;
}

void frame_names_index_renamed(struct frame_names *names)
{
    struct item *items = names->items.at;

    memo_free(&names->ids);
    for (uint32_t i = 0; i < names->items.len; i++) {
        uint32_t *known =
            memo_slot(&names->ids, key_of(span_of(items[i].bare_name), items[i].module));
        struct item *pair[] = {&items[i], &items[ *known = MIN(*known, i)]};

        for (size_t k = 0; pair[0] != pair[1] && k < ARRAY_LEN(pair); k++)
            if (pair[k]->first && pair[k]->name == pair[k]->bare_name)
                pair[k]->name = qualified(names, pair[k]->name, pair[k]->first->name);
    }
    for (uint32_t i = FIRST_NAMED_ITEM; i < names->items.len; i++)
        *memo_slot(&names->ids, key_of(span_of(items[i].name), items[i].module)) = i;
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
