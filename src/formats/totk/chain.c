/* From the addresses on a line of a totk-prof file to a stack. */
#include "base/limits.h"
#include "formats/totk/totk.h"

uint32_t totk_location(struct totk *t, uint64_t address, bool is_return)
{
    uint32_t *location = idmap_slot(&t->known.locations[is_return], address);

    if (*location == NO_ID)
        *location = builder_add_address(t->b, NO_MAPPING, address, is_return);
    return *location;
}

/* The first digits of an address are an address that lies in no module. */
static bool is_stump(const struct totk *t, uint64_t address, bool is_return)
{
    for (size_t i = 0; i < t->modules.len; i++)
        if (address - t->modules.at[i].start < t->modules.at[i].size)
            return false;
    return t->modules.len && idmap_get(&t->known.locations[is_return], address) == NO_ID &&
           address - t->text_start >= t->text_end - t->text_start;
}

/* How many callers the text shares with the last chain. Its own leaf is never among them. */
static size_t shared_steps(const struct totk_chains *known, struct span text)
{
    size_t shared = span_common_suffix(span_trim_left(text), buf_span(&known->last_text));
    size_t count = known->last_steps.len;

    while (count && known->last_steps.at[count - 1].tail_len > shared)
        count--;
    return count;
}

static enum outcome parse_new_chain(struct totk *t, struct span text, uint32_t *stack)
{
    struct totk_chains *known = &t->known;
    size_t shared = shared_steps(known, text);
    size_t shared_len = shared ? known->last_steps.at[shared - 1].tail_len : 0;
    struct span rest = span_trim_right(span_head(text, text.len - shared_len));
    struct totk_step step = {.tail_len = text.len};

    for (known->fresh.len = 0;
         known->fresh.len <= LIMIT_CHAIN && span_take_hex(&rest, &step.address);) {
        idmap_prefetch(&known->locations[known->fresh.len > 0], step.address);
        vec_push(&known->fresh, step);
        step.tail_len = (size_t)(text.at + text.len - rest.at);
    }
    if (!load_check_depth(t->ld, shared + known->fresh.len))
        return LINE_FATAL;
    if (rest.len || known->fresh.len == 0)
        return LINE_BAD;
    if (t->ld->in->unterminated && !shared &&
        is_stump(t, vec_last(&known->fresh).address, known->fresh.len > 1))
        return LINE_CUT;

    known->last_steps.len = shared;
    *stack = shared ? vec_last(&known->last_steps).stack : EMPTY_STACK;
    for (size_t i = known->fresh.len; i--;) {
        step = known->fresh.at[i];
        *stack = step.stack = builder_stack(t->b, *stack, totk_location(t, step.address, i > 0));
        if (i > 0)
            vec_push(&known->last_steps, step);
    }
    buf_clear(&known->last_text);
    buf_add(&known->last_text, text);
    return LINE_OK;
}

/* A dump repeats its chains many times over, so each spelling is parsed once. */
enum outcome totk_parse_chain(struct totk *t, struct span text, uint32_t *stack)
{
    if (t->leaves.lines.len) /* a run profile lists each chain once */
        return parse_new_chain(t, text, stack);

    struct digest key = hash_digest(text);
    *stack = memo_get(&t->known.stacks, key);
    if (*stack != NO_ID)
        return LINE_OK;
    enum outcome outcome = parse_new_chain(t, text, stack);
    if (outcome == LINE_OK)
        *memo_slot(&t->known.stacks, key) = *stack;
    return outcome;
}

void totk_chains_free(struct totk_chains *known)
{
    idmap_free(&known->locations[0]);
    idmap_free(&known->locations[1]);
    memo_free(&known->stacks);
    buf_free(&known->last_text);
    vec_free(&known->last_steps);
    vec_free(&known->fresh);
}
