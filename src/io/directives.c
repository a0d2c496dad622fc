#include "io/directives.h"

#include <inttypes.h>

static bool split_words(struct span rest, struct arena *arena, struct directive *line,
                        struct error *err)
{
    line->count = 0;
    while ((rest = span_trim_left(rest)).len && rest.at[0] != '#') {
        char quote = rest.at[0];
        struct span word;

        if (quote != '"' && quote != '\'')
            word = span_word(&rest);
        else if (!span_split(span_from(rest, 1), quote, &word, &rest))
            return fail(err, "a %c quote is not closed", quote);
        if (line->count == DIRECTIVE_MOST_WORDS)
            return fail(err, "more words than the limit of %d", DIRECTIVE_MOST_WORDS);
        line->words[line->count++] = arena_copy(arena, word);
    }
    return true;
}

bool directives_read(struct input *in, struct arena *arena, directive_handler *handle,
                     void *context, struct error *err)
{
    struct directive line;
    struct span text;
    bool ok = true;

    while (ok && input_line(in, &text))
        ok = (!in->zeroed_line || fail(err, "zero bytes stand where text was lost")) &&
             split_words(text, arena, &line, err) && (!line.count || handle(context, &line, err));
    if (ok && in->state == INPUT_ENDED)
        return true;
    if (ok)
        *err = in->error;
    error_locate(err, "%s:%" PRIu64, in->name, MAX(in->line, 1));
    return false;
}

bool directives_parse(const char *name, const char *text, struct arena *arena,
                      directive_handler *handle, void *context, struct error *err)
{
    struct input *in = input_of_bytes(name, span_of(text), 0, err);
    bool ok = in && directives_read(in, arena, handle, context, err);

    input_close(in);
    return ok;
}
