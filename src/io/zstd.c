#include "io/input.h"
#include "io/source.h"

#ifdef HAVE_ZSTD

#include <zstd.h>

struct zstd_source {
    struct source source;
    struct input *below;
    ZSTD_DStream *stream;
    bool inside_frame;
};

static ssize_t zstd_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct zstd_source *zstd = (struct zstd_source *)source;
    ZSTD_outBuffer plain = {.size = room};

    plain.dst = to;
    while (plain.pos == 0) {
        struct span window = input_peek(zstd->below, 1);
        ZSTD_inBuffer packed = {window.at, window.len, 0};

        if (window.len == 0 && !zstd->inside_frame)
            return 0;
        size_t status = ZSTD_decompressStream(zstd->stream, &plain, &packed);
        if (ZSTD_isError(status))
            return source_damaged(err, "the zstd data is damaged (%s)", ZSTD_getErrorName(status));
        input_take(zstd->below, packed.pos);
        zstd->inside_frame = status != 0;
        if (window.len == 0 && plain.pos == 0 && zstd->inside_frame)
            return source_damaged(err, "the zstd data is cut short");
    }
    return (ssize_t)plain.pos;
}

static void zstd_close(struct source *source)
{
    ZSTD_freeDStream(((struct zstd_source *)source)->stream);
    free(source);
}

struct source *source_zstd(struct input *below, struct error *err)
{
    struct zstd_source *zstd = NEW(struct zstd_source);

    (void)err;
    *zstd = (struct zstd_source){.source = {.read = zstd_read, .close = zstd_close},
                                 .below = below,
                                 .stream = ZSTD_createDStream()};
    if (!zstd->stream)
        mem_exhausted();
#ifndef FUZZING /* which takes any large allocation for a fault */
    /* As `zstd --long=31` needs. Memory is only touched as it is filled. */
    ZSTD_DCtx_setParameter(zstd->stream, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
#endif
    return &zstd->source;
}

#else

struct source *source_zstd(struct input *below, struct error *err)
{
    (void)below;
    error_set(err, ERROR_INPUT,
              "it is zstd data, and this build lacks zstd; pipe it through zstdcat");
    return NULL;
}

#endif
