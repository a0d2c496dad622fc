#include "io/input.h"
#include "io/source.h"

#ifdef HAVE_LZMA

#include <lzma.h>

struct xz_source {
    struct source source;
    struct input *below;
    lzma_stream stream;
    lzma_ret status;
};

static ssize_t xz_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct xz_source *xz = (struct xz_source *)source;
    lzma_stream *stream = &xz->stream;

    stream->next_out = (uint8_t *)to;
    stream->avail_out = room;
    while (stream->avail_out == room && xz->status == LZMA_OK) {
        struct span window = input_peek(xz->below, 1);

        stream->next_in = (const uint8_t *)window.at;
        stream->avail_in = window.len;
        xz->status = lzma_code(stream, window.len ? LZMA_RUN : LZMA_FINISH);
        input_take(xz->below, window.len - stream->avail_in);
    }
    if (stream->avail_out < room || xz->status == LZMA_STREAM_END)
        return (ssize_t)(room - stream->avail_out);
    return source_damaged(err, "the xz data %s",
                          xz->status == LZMA_BUF_ERROR ? "is cut short"
                          : xz->status == LZMA_MEMLIMIT_ERROR
                              ? "needs more than the limit of 256 MiB"
                              : "is damaged");
}

static void xz_close(struct source *source)
{
    lzma_end(&((struct xz_source *)source)->stream);
    free(source);
}

struct source *source_xz(struct input *below, struct error *err)
{
    enum { MOST_MEMORY = 256 << 20 }; /* four times what `xz -9` needs */
    struct xz_source *xz = NEW(struct xz_source);

    (void)err;
    *xz = (struct xz_source){.source = {.read = xz_read, .close = xz_close}, .below = below};
    if (lzma_stream_decoder(&xz->stream, MOST_MEMORY, LZMA_CONCATENATED) != LZMA_OK)
        mem_exhausted();
    return &xz->source;
}

#else

struct source *source_xz(struct input *below, struct error *err)
{
    (void)below;
    error_set(err, ERROR_INPUT,
              "it is xz data, and this build lacks liblzma; pipe it through xzcat");
    return NULL;
}

#endif
