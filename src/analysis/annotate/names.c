/* What the code of a listing refers to need not have been sampled, so it may have no item. */
#include <inttypes.h>

#include "analysis/annotate/annotator.h"
#include "names/clone.h"
#include "names/tidy.h"

static void give(struct annotator *a, const char *first, const char *name)
{
    *memo_slot(&a->given_ids, hash_digest(span_of(first))) = (uint32_t)a->given.len;
    vec_push(&a->given, name);
}

/* Items also know the rows that name them by address. One of several namesakes is left alone. */
static void index_given(struct annotator *a)
{
    const struct given_names *given = &a->answer->catalog->rules->names;
    const struct frame_names *names = a->answer->tree->names;

    for (size_t i = 0; i < given->rows.len; i++)
        give(a, given->rows.at[i].first, given->rows.at[i].name);
    for (size_t i = 0; given->rows.len && i < names->items.len; i++) {
        const struct item *item = &names->items.at[i];

        if (item->first && item->first->name == item->first->bare_name)
            give(a, item->first->name, item->bare_name);
    }
}

/* Or NULL. */
static const char *given_for(struct annotator *a, struct span first)
{
    if (a->given.len == 0 && !a->answer->query.raw)
        index_given(a);
    uint32_t id = memo_get(&a->given_ids, hash_digest(first));
    return id != NO_ID && *a->given.at[id] ? a->given.at[id] : NULL;
}

const char *annotate_name(struct annotator *a, struct span symbol)
{
    struct span stem = clone_of(symbol).stem;
    struct buf recorded = {0}, text = {0};

    buf_add(&recorded, stem);
    if (a->answer->query.raw || !tidy_name(&text, buf_text(&recorded)))
        buf_add(&text, stem);

    const char *given = given_for(a, buf_span(&text));
    given = given ? given : given_for(a, stem);

    const char *name = given ? given : arena_copy(&a->out->arena, buf_span(&text));
    buf_free(&recorded);
    buf_free(&text);
    return name;
}

void annotate_name_exactly(struct annotator *a, struct span symbol, struct listing_row *row)
{
    row->name = annotate_name(a, symbol);
    row->suffix = arena_copy(&a->out->arena, span_from(symbol, clone_of(symbol).stem.len));
}

const char *annotate_name_unnamed(struct annotator *a, uint64_t start)
{
    const char *name = arena_printf(&a->out->arena, "%s!sub_%" PRIx64, a->out->module, start);
    const char *given = given_for(a, span_of(name));

    return given ? given : name + strlen(a->out->module) + 1;
}
