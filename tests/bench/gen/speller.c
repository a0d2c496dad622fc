#include "speller.h"

struct speller speller_new(const struct run *run, spell_frame *spell)
{
    return (struct speller){.run = run, .spell = spell, .texts = NEW_ARRAY(const char *, FRAMES)};
}

void speller_put_stack(struct speller *speller, FILE *out, uint32_t stack)
{
    uint32_t frames[MAX_DEPTH], depth = run_unwind(speller->run, stack, frames);

    for (uint32_t d = 0; d < depth; d++) {
        const char **text = &speller->texts[frames[d]];

        if (!*text)
            *text = speller->spell(&speller->arena, speller->run->program, frames[d]);
        fputs(*text, out);
    }
    putc('\n', out);
}

void speller_free(struct speller *speller)
{
    free(speller->texts);
    arena_free(&speller->arena);
}
