#include "formats/text/chain_text.h"

#include "base/limits.h"

bool chain_text_add(struct chain_text *chain, struct load *ld, struct span line)
{
    vec_push(&chain->pieces, (struct chain_piece){.start = chain->text.len});
    buf_add(&chain->text, line);
    return load_check_depth(ld, ++chain->lines);
}

bool chain_text_extend(struct chain_text *chain, struct load *ld, struct span line)
{
    buf_putc(&chain->text, '\n');
    buf_add(&chain->text, line);
    return chain->text.len - vec_last(&chain->pieces).start <= LIMIT_TEXT ||
           load_fail(ld, "the text of a frame is longer than the limit of %d MiB",
                     LIMIT_TEXT >> 20);
}

void chain_text_end_part(struct chain_text *chain)
{
    for (size_t i = chain->part_start; i < chain->pieces.len; i++)
        chain->pieces.at[i].flags |= chain->part_flags;
    chain->part_start = chain->pieces.len;
    chain->part_flags = 0;
}

static struct span text_of(const struct chain_text *chain, size_t i)
{
    size_t end = i + 1 < chain->pieces.len ? chain->pieces.at[i + 1].start : chain->text.len;

    return span_from(span_head(buf_span(&chain->text), end), chain->pieces.at[i].start);
}

struct span chain_text_last(const struct chain_text *chain)
{
    return chain->pieces.len ? text_of(chain, chain->pieces.len - 1) : SPAN("");
}

uint32_t chain_text_stack(struct chain_text *chain, struct builder *b, uint32_t caller,
                          piece_parser *parse, void *context)
{
    struct chain_piece *pieces = chain->pieces.at;

    for (size_t i = chain->pieces.len; i--;) {
        pieces[i].key = hash_digest(text_of(chain, i));
        pieces[i].key.high ^= pieces[i].flags;
        memo_prefetch(&chain->known, pieces[i].key);
    }
    for (size_t i = chain->pieces.len; i--;) {
        uint32_t *location = memo_slot(&chain->known, pieces[i].key);

        if (*location == NO_ID)
            *location = parse(context, text_of(chain, i), pieces[i].flags);
        caller = builder_stack(b, caller, *location);
    }
    chain_text_clear(chain);
    return caller;
}

void chain_text_clear(struct chain_text *chain)
{
    buf_clear(&chain->text);
    chain->pieces.len = chain->lines = chain->part_start = 0;
    chain->part_flags = 0;
}

void chain_text_free(struct chain_text *chain)
{
    buf_free(&chain->text);
    vec_free(&chain->pieces);
    memo_free(&chain->known);
}
