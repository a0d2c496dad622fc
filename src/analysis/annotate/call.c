/* Which function a row of an annotation leads to. */
#include "analysis/annotate/annotator.h"
#include "names/clone.h"

bool frame_is_in_routine(const struct answer *answer, uint32_t frame,
                         const struct routine_id *routine)
{
    const struct profile *p = answer->profile;
    const struct function *function = &p->functions.at[p->frames.at[frame].function];
    struct span symbol = span_of(routine->symbol ? routine->symbol : "");
    struct span name = span_of(profile_text(p, function_plain_name(function)));

    if (routine->item && routine->item == answer->tree->names->of_frame[frame])
        return true;
    /* A stub stands for its function. Else only an unsampled routine's clones go by name. */
    if (!span_strip_suffix(&symbol, "@plt") && routine->is_here &&
        (routine->item || (function->start && span_equal(symbol, name))))
        return false;
    return symbol.len &&
           (answer->query.raw ? span_equal(symbol, name)
                              : span_equal(clone_of(symbol).stem, clone_of(name).stem));
}

/* From the caller's own module, if that has one. */
static uint32_t item_of_routine(const struct answer *answer, const struct routine_id *routine,
                                const char *module)
{
    const struct profile *p = answer->profile;
    uint32_t item = NO_ID;

    for (uint32_t i = 0; routine->symbol && i < p->frames.len; i++) {
        uint32_t own = answer->tree->names->of_frame[i];

        if (own != item && own != routine->item && frame_is_in_routine(answer, i, routine) &&
            (item == NO_ID || strcmp(answer_item_module(answer, own), module) == 0))
            item = own;
    }
    return item == NO_ID && routine->item ? routine->item : item;
}

/* The innermost function of an instruction that was sampled, or NO_ID. */
static uint32_t sampled_inlined(const struct answer *answer, const struct annotation *annotation,
                                size_t row)
{
    const struct profile *p = answer->profile;

    for (size_t i = 0; i < annotation->frame_rows.len; i++) {
        struct frame_row listed = annotation->frame_rows.at[i];
        const struct location *location = &p->locations.at[p->frames.at[listed.frame].location];
        uint32_t last = location->first_frame + location->frame_count - 1;

        if (listed.row == row && last != listed.frame)
            return answer->tree->names->of_frame[last];
    }
    return NO_ID;
}

uint32_t annotation_callee(const struct answer *answer, const struct annotation *annotation,
                           size_t index)
{
    const struct listing_row *row = &annotation->rows.at[index];
    uint32_t item = item_of_routine(answer, &row->target, annotation->module);

    /* What chains show below any other instruction has interrupted it. */
    if (item == NO_ID && (row->flow == FLOW_CALL || !row->inlined_name))
        item = row->callee;
    if (item != NO_ID || row->flow == FLOW_CALL)
        return item;
    item = sampled_inlined(answer, annotation, index);
    return item != NO_ID ? item : item_of_routine(answer, &row->inlined, annotation->module);
}
