/* Text whose lines end in a carriage return alone, as newlines. */
#include "io/input.h"
#include "io/source.h"

struct lone_cr_source {
    struct source source;
    struct input *below;
};

static ssize_t lone_cr_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct input *below = ((struct lone_cr_source *)source)->below;
    struct span part = span_head(input_peek(below, 1), room);

    (void)err;
    for (size_t i = 0; i < part.len; i++)
        to[i] = (char)(part.at[i] == '\r' ? '\n' : part.at[i]);
    input_take(below, part.len);
    return (ssize_t)part.len;
}

static void lone_cr_close(struct source *source)
{
    free(source);
}

struct source *source_lone_cr(struct input *below)
{
    enum { SNIFF = 64 * 1024 };
    struct span head = span_head(input_peek(below, SNIFF), SNIFF);

    for (size_t i = 0; i < head.len; i++) /* a newline, or binary data */
        if ((uint8_t)head.at[i] < ' ' && head.at[i] != '\t' && head.at[i] != '\r')
            return NULL;
    if (head.len == 0 || !memchr(head.at, '\r', head.len - 1))
        return NULL;

    struct lone_cr_source *lone_cr = NEW(struct lone_cr_source);
    *lone_cr = (struct lone_cr_source){{lone_cr_read, lone_cr_close}, below};
    return &lone_cr->source;
}
