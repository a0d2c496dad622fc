#include "base/strtab.h"

#include "base/buf.h"

static const char *copy_text(struct arena *arena, struct span text)
{
    struct buf spelled = {0};
    struct span before;

    if (!memchr(text.at, '\0', text.len))
        return arena_copy(arena, text);
    while (span_split(text, '\0', &before, &text)) {
        buf_add(&spelled, before);
        buf_puts(&spelled, "\\x00");
    }
    buf_add(&spelled, text);
    const char *copy = arena_copy(arena, buf_span(&spelled));
    buf_free(&spelled);
    return copy;
}

uint32_t strtab_add(struct strtab *table, struct span text)
{
    if (text.len == 0)
        return 0;
    uint32_t *id = memo_slot(&table->ids, hash_digest(text));
    if (*id == NO_ID) {
        vec_push(&table->texts, copy_text(&table->arena, text));
        *id = (uint32_t)table->texts.len;
    }
    return *id;
}

void strtab_free(struct strtab *table)
{
    vec_free(&table->texts);
    memo_free(&table->ids);
    arena_free(&table->arena);
}
