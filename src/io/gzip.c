#include "io/input.h"
#include "io/source.h"

#ifdef HAVE_ZLIB

#define ZLIB_CONST
#include <zlib.h>

struct gzip_source {
    struct source source;
    struct input *below;
    z_stream stream;
    bool between_members;
};

/* Files joined with cat are several members; tape-style writers pad the last with zeros. */
static bool start_member(struct gzip_source *gzip)
{
    struct span next;

    while ((next = input_peek(gzip->below, 1)).len && next.at[0] == '\0')
        input_take(gzip->below, 1);
    if (next.len == 0)
        return false;
    gzip->between_members = false;
    inflateReset(&gzip->stream);
    return true;
}

static ssize_t gzip_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct gzip_source *gzip = (struct gzip_source *)source;
    z_stream *stream = &gzip->stream;

    for (;;) {
        if (gzip->between_members && !start_member(gzip))
            return 0;
        struct span packed = input_peek(gzip->below, 1);
        stream->next_in = (const Bytef *)packed.at;
        stream->avail_in = (uInt)packed.len;
        stream->next_out = (Bytef *)to;
        stream->avail_out = (uInt)room;
        int status = inflate(stream, Z_NO_FLUSH);
        input_take(gzip->below, packed.len - stream->avail_in);
        gzip->between_members = status == Z_STREAM_END;
        if (status == Z_MEM_ERROR)
            mem_exhausted();
        if (stream->avail_out < room) /* an error comes again on the next call */
            return (ssize_t)(room - stream->avail_out);
        if (status == Z_BUF_ERROR)
            return source_damaged(err, "the gzip data is cut short");
        if (status != Z_OK && status != Z_STREAM_END)
            return source_damaged(err, "the gzip data is damaged (%s)",
                                  stream->msg ? stream->msg : "no reason given");
    }
}

static void gzip_close(struct source *source)
{
    inflateEnd(&((struct gzip_source *)source)->stream);
    free(source);
}

struct source *source_gzip(struct input *below, struct error *err)
{
    enum { GZIP_WRAPPER = 16 };
    struct gzip_source *gzip = NEW(struct gzip_source);

    (void)err;
    *gzip =
        (struct gzip_source){.source = {.read = gzip_read, .close = gzip_close}, .below = below};
    if (inflateInit2(&gzip->stream, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        mem_exhausted();
    return &gzip->source;
}

#else

struct source *source_gzip(struct input *below, struct error *err)
{
    (void)below;
    error_set(err, ERROR_INPUT, "it is gzip data, and this build lacks zlib; pipe it through zcat");
    return NULL;
}

#endif
