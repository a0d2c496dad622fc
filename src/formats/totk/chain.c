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

void totk_scan_addresses(struct span text, struct notes *notes)
{
    struct totk_line *line = notes_extend(notes, 0);
    uint64_t address;

    while (line->chain.count <= LIMIT_CHAIN && span_take_hex(&text, &address)) {
        line = notes_extend(notes, sizeof address);
        line->addresses[line->chain.count++] = address;
    }
    line->chain.is_parsed = true;
    line->chain.is_bad = text.len || !line->chain.count;
}

/* A run profile lists each chain once, but a dump repeats them many times over. */
static bool remembers_chains(const struct totk *t)
{
    return t->leaves.lines.len == 0;
}

void totk_expect_chain(const struct totk *t, const struct totk_line *line)
{
    enum { LIKELY_NEW = 8 }; /* the rest it shares with the chain before it */

    if (remembers_chains(t))
        memo_prefetch(&t->known.stacks, line->chain.key);
    for (size_t i = 0; i < MIN(line->chain.count, LIKELY_NEW); i++)
        idmap_prefetch(&t->known.locations[i > 0], line->addresses[i]);
}

/* How many callers it shares with the last chain. Its own leaf is never among them. */
static size_t shared_steps(const struct totk_chains *known, const struct totk_line *line)
{
    size_t shared = 0, last = line->chain.count - 1;

    while (shared < MIN(last, known->last_steps.len) &&
           known->last_steps.at[shared].address == line->addresses[last - shared])
        shared++;
    return shared;
}

static enum outcome add_chain(struct totk *t, const struct totk_line *line, uint32_t *stack)
{
    struct totk_chains *known = &t->known;
    const uint64_t *addresses = line->addresses;
    size_t count = line->chain.count;

    if (!load_check_depth(t->ld, count))
        return LINE_FATAL;
    if (line->chain.is_bad)
        return LINE_BAD;

    size_t shared = shared_steps(known, line);
    if (t->ld->in->unterminated && !shared && is_stump(t, addresses[count - 1], count > 1))
        return LINE_CUT;
    known->last_steps.len = shared;
    *stack = shared ? vec_last(&known->last_steps).stack : EMPTY_STACK;
    for (size_t i = count - shared; i--;) {
        *stack = builder_stack(t->b, *stack, totk_location(t, addresses[i], i > 0));
        if (i > 0)
            vec_push(&known->last_steps, (struct totk_step){addresses[i], *stack});
    }
    return LINE_OK;
}

enum outcome totk_stack_of(struct totk *t, const struct totk_line *line, uint32_t *stack)
{
    struct digest key = line->chain.key;

    *stack = remembers_chains(t) ? memo_get(&t->known.stacks, key) : NO_ID;
    if (*stack != NO_ID)
        return LINE_OK;
    if (!line->chain.is_parsed) {
        t->known.late.words.len = 0;
        notes_add(&t->known.late, sizeof *line);
        totk_scan_addresses(line->chain.text, &t->known.late);
        line = notes_extend(&t->known.late, 0);
    }

    enum outcome outcome = add_chain(t, line, stack);
    if (outcome == LINE_OK && remembers_chains(t))
        *memo_slot(&t->known.stacks, key) = *stack;
    return outcome;
}

void totk_chains_free(struct totk_chains *known)
{
    idmap_free(&known->locations[0]);
    idmap_free(&known->locations[1]);
    memo_free(&known->stacks);
    vec_free(&known->last_steps);
    vec_free(&known->late.words);
}
