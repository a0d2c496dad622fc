#include "formats/perf_script/recall.h"

enum { LONGEST_REMEMBERED = 1 << 20, BLANK_AND_NEXT = 3 };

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

/* Empty if frames go on after the blank line. */
static struct span paragraph_text(struct span window, size_t length)
{
    return span_head(window, memchr(window.at + length, '\t', BLANK_AND_NEXT) ? 0 : length);
}

static struct paragraph paragraph_of(struct span text)
{
    struct span callers = text, leaf = span_field(&callers, '\n');
    struct paragraph p = {text, hash_digest(leaf), hash_digest(callers)};

    p.key.low = hash_mix(p.key.low, p.callers_key.low);
    p.key.high = hash_mix(p.key.high, p.callers_key.high);
    return p;
}

/* Below a record without a chain, a search for the blank line would pass over the next record. */
static bool may_be_chain(struct span text)
{
    return span_starts(text, "\t") || span_starts(text, " ");
}

static void scan_records(struct span rest, const void *request, struct notes *notes)
{
    struct script_header header;

    (void)request;
    for (const char *end; (end = memchr(rest.at, '\n', rest.len));) {
        struct span bytes = span_between(rest.at, end + 1), line = span_trim_right(bytes);

        rest = span_from(rest, bytes.len);
        if (!line.len || script_is_tabbed_frame(line) || !script_header(line, &header))
            continue;

        struct record_note *record = notes_add(notes, sizeof *record);
        record->note.bytes = bytes;
        record->note.lines = 1;
        record->header = header;
        if (header.frame.len || !may_be_chain(rest))
            continue;

        size_t length = paragraph_length(rest, 0);
        if (!length || length + BLANK_AND_NEXT > rest.len)
            return;
        record->paragraph = paragraph_of(paragraph_text(rest, length));
        rest = span_from(rest, length);
    }
}

const struct scanner recall_scanner = {.piece = scan_records};

/* The lines up to the next blank one; empty if that is far off. */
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
    return paragraph_text(input_peek(in, length + BLANK_AND_NEXT), length);
}

bool recall_peek(struct script_recall *r, struct input *in, const struct paragraph *scanned,
                 struct paragraph *p)
{
    if (input_offset(in) < r->searched)
        return false;
    if (scanned && scanned->text.len) {
        r->searched = input_offset(in) + scanned->text.len;
        *p = *scanned;
        return true;
    }

    struct span text = may_be_chain(input_peek(in, 1)) ? peek_paragraph(r, in) : SPAN("");
    if (!text.len || (in->has_zeros && memchr(text.at, '\0', text.len)))
        return false;
    *p = paragraph_of(text);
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
