#include "formats/perf_script/recall.h"

#include "formats/perf_script/line.h"

enum { LONGEST_REMEMBERED = 1 << 20 };

typedef uint8_t byte_lanes __attribute__((vector_size(16)));

static inline bool ends_paragraph(const char *at)
{
    return at[0] == '\n' && (at[1] == '\n' || at[1] == '\r');
}

/* Whether ends_paragraph holds anywhere in INPUT_PADDING bytes. */
static inline bool block_ends_paragraph(const char *block)
{
    byte_lanes found = {0}, here, next;
    uint64_t halves[2];

#pragma GCC unroll 4
    for (size_t i = 0; i < INPUT_PADDING; i += sizeof found) {
        memcpy(&here, block + i, sizeof here);
        memcpy(&next, block + i + 1, sizeof next);
        found |= (byte_lanes)((here == '\n') & ((next == '\n') | (next == '\r')));
    }
    memcpy(halves, &found, sizeof halves);
    return halves[0] | halves[1];
}

/* The length of the lines before the first blank one at or after `from`, or 0. */
static size_t paragraph_length(struct span window, size_t from)
{
    while (from < window.len && !block_ends_paragraph(window.at + from))
        from += INPUT_PADDING;
    while (from < window.len && !ends_paragraph(window.at + from))
        from++;
    return from < window.len ? from + 1 : 0;
}

/* The lines up to the next blank one; empty if that is far off, or frames go on after it. */
static struct span peek_paragraph(struct script_recall *r, struct input *in)
{
    struct span window = input_window(in);
    size_t length = paragraph_length(window, 0);

    while (!length && window.len < LONGEST_REMEMBERED && in->state == INPUT_OPEN) {
        size_t searched = window.len - (window.len > 0);

        window = input_peek(in, window.len + 1);
        length = paragraph_length(window, searched);
    }
    r->searched = input_offset(in) + (length ? length : window.len);
    window = input_peek(in, length + 3);
    return span_head(window, memchr(window.at + length, '\t', 3) ? 0 : length);
}

bool recall_peek(struct script_recall *r, struct input *in, struct paragraph *p)
{
    struct span leaf, callers;

    if (input_offset(in) < r->searched || (p->text = peek_paragraph(r, in)).len == 0 ||
        (in->has_zeros && memchr(p->text.at, '\0', p->text.len)))
        return false;
    span_split(p->text, '\n', &leaf, &callers);
    p->key = hash_digest(leaf);
    p->callers_key = hash_digest(callers);
    p->key.low = hash_mix(p->key.low, p->callers_key.low);
    p->key.high = hash_mix(p->key.high, p->callers_key.high);
    return true;
}

struct span recall_lone_leaf(const struct paragraph *p)
{
    struct span callers = p->text, leaf = span_trim_right(span_field(&callers, '\n'));
    bool is_lone = script_is_tabbed_frame(leaf) && script_is_tabbed_frame(callers) &&
                   !span_ends(leaf, " (inlined)") && !script_is_broken_frame(leaf);

    return span_trim_left(span_head(leaf, is_lone ? leaf.len : 0));
}

const struct known_chain *recall_find(const struct script_recall *r, struct digest key)
{
    uint32_t id = memo_get(&r->ids, key);

    return id == NO_ID ? NULL : &r->chains.at[id];
}

void recall_keep(struct script_recall *r, struct digest key, struct known_chain chain)
{
    *memo_slot(&r->ids, key) = (uint32_t)r->chains.len;
    vec_push(&r->chains, chain);
}

void recall_free(struct script_recall *r)
{
    memo_free(&r->ids);
    vec_free(&r->chains);
}
