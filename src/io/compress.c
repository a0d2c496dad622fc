#include "io/compress.h"

#ifdef HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>

enum { CHUNK = 64 * 1024 };

struct compressor {
    FILE *out;
    z_stream stream;
    Bytef packed[CHUNK];
};

struct compressor *compress_begin(FILE *out)
{
    enum { AS_GZIP = 16, MEMORY_LEVEL = 8 };
    struct compressor *c = NEW(struct compressor);

    c->out = out;
    if (deflateInit2(&c->stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + AS_GZIP, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        mem_exhausted();
    return c;
}

static void pump(struct compressor *c, struct span bytes, int flush)
{
    c->stream.next_in = (const Bytef *)bytes.at;
    c->stream.avail_in = (uInt)bytes.len;
    do {
        c->stream.next_out = c->packed;
        c->stream.avail_out = CHUNK;
        deflate(&c->stream, flush);
        fwrite(c->packed, 1, CHUNK - c->stream.avail_out, c->out);
    } while (c->stream.avail_out == 0);
}

void compress_add(struct compressor *c, struct span bytes)
{
    for (; bytes.len; bytes = span_from(bytes, CHUNK))
        pump(c, span_head(bytes, CHUNK), Z_NO_FLUSH);
}

void compress_end(struct compressor *c)
{
    pump(c, SPAN(""), Z_FINISH);
    deflateEnd(&c->stream);
    free(c);
}

#else

struct compressor {
    FILE *out;
};

struct compressor *compress_begin(FILE *out)
{
    struct compressor *c = NEW(struct compressor);

    c->out = out;
    return c;
}

void compress_add(struct compressor *c, struct span bytes)
{
    fwrite(bytes.at, 1, bytes.len, c->out);
}

void compress_end(struct compressor *c)
{
    free(c);
}

#endif
