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

/* Reads no further than it must: in most files the first line settles it. */
static bool has_only_lone_crs(struct input *in)
{
    enum { SNIFF = 64 * 1024 };
    struct span head = input_window(in);
    size_t seen = 0;

    for (; seen < SNIFF && (head = input_peek(in, seen + 1)).len > seen; seen++)
        if ((uint8_t)head.at[seen] < ' ' && head.at[seen] != '\t' && head.at[seen] != '\r')
            return false; /* a newline, or binary data */
    return seen && memchr(head.at, '\r', seen - 1);
}

struct source *source_lone_cr(struct input *below)
{
    if (!has_only_lone_crs(below))
        return NULL;

    struct lone_cr_source *lone_cr = NEW(struct lone_cr_source);
    *lone_cr = (struct lone_cr_source){.source = {.read = lone_cr_read}, .below = below};
    return &lone_cr->source;
}
