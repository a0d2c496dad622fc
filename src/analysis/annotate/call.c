/* Which function a row of an annotation calls. */
#include "analysis/annotate/annotate.h"

/* The item of a symbol, from the caller's own module if that has one. */
static uint32_t item_of_symbol(const struct answer *answer, struct span symbol, const char *module)
{
    const struct profile *p = answer->profile;
    uint8_t *matches = NEW_ARRAY(uint8_t, p->functions.len);
    uint32_t item = NO_ID;

    for (size_t i = 0; i < p->functions.len; i++)
        matches[i] = span_is(symbol, profile_text(p, p->functions.at[i].name));
    for (size_t i = 0; i < p->frames.len; i++) {
        uint32_t own = answer->tree->names->of_frame[i];

        if (matches[p->frames.at[i].function] &&
            (item == NO_ID || strcmp(answer_item_module(answer, own), module) == 0))
            item = own;
    }
    free(matches);
    return item;
}

/* For each stack, the weight of the selected chains that hold it; to free. */
static int64_t *stack_weights(const struct answer *answer)
{
    const struct profile *p = answer->profile;
    int64_t *weights = NEW_ARRAY(int64_t, p->stacks.nodes.len);

    for (size_t i = 0; i < p->buckets.len; i++)
        weights[p->buckets.at[i].stack] +=
            llabs(selection_weight(&answer->selection->sides[SIDE_CURRENT], i, FOR_CHAIN));
    for (size_t i = p->stacks.nodes.len - 1; i > 0; i--)
        weights[p->stacks.nodes.at[i].parent] += weights[i];
    return weights;
}

/* The item that most often follows one of the marked frames in a chain. */
static uint32_t hottest_after(const struct answer *answer, const uint8_t *marked)
{
    const struct profile *p = answer->profile;
    const struct frame_names *names = answer->tree->names;
    int64_t *weights = stack_weights(answer);
    uint64_t *heat = NEW_ARRAY(uint64_t, names->items.len);
    uint32_t best = NO_ID;

    for (size_t i = 1; i < p->stacks.nodes.len; i++) {
        const struct location *location = &p->locations.at[p->stacks.nodes.at[i].key];
        uint32_t caller = catalog_leaf_frame(answer->catalog, p->stacks.nodes.at[i].parent);

        for (uint32_t k = 0; weights[i] && k < location->frame_count; k++) {
            uint32_t item = names->of_frame[location->first_frame + k];

            if (marked[caller]) {
                heat[item] += (uint64_t)weights[i];
                best = best == NO_ID || heat[item] > heat[best] ? item : best;
            }
            caller = location->first_frame + k;
        }
    }
    free(heat);
    free(weights);
    return best;
}

/* A source row that is interleaved with code stands for the instructions below it. */
static size_t end_of_row(const struct annotation *annotation, size_t row)
{
    size_t end = row + 1;

    while (annotation->rows.at[row].kind == ROW_SOURCE && end < annotation->rows.len &&
           annotation->rows.at[end].kind == ROW_CODE)
        end++;
    return end;
}

uint32_t annotation_callee(const struct answer *answer, const struct annotation *annotation,
                           size_t row)
{
    const char *callee = annotation->rows.at[row].callee;
    struct span symbol = span_of(callee ? callee : "");
    size_t end = end_of_row(annotation, row);

    span_strip_suffix(&symbol, "@plt");
    uint32_t item = symbol.len ? item_of_symbol(answer, symbol, annotation->module) : NO_ID;
    if (item != NO_ID)
        return item;

    uint8_t *marked = catalog_frame_marks(answer->catalog);
    for (size_t i = 0; i < annotation->frame_rows.len; i++)
        if (annotation->frame_rows.at[i].row >= row && annotation->frame_rows.at[i].row < end)
            marked[annotation->frame_rows.at[i].frame] = true;
    item = hottest_after(answer, marked);
    free(marked);
    return item;
}
