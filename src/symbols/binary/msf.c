#include "symbols/binary/msf.h"

#include "base/bytes.h"

enum { SMALLEST_BLOCK = 512, LARGEST_BLOCK = 65536 };

/* The bytes that it takes to list the blocks of a stream. */
static uint32_t list_size(const struct msf *msf, uint64_t size)
{
    return 4 * (uint32_t)((size + msf->block_size - 1) / msf->block_size);
}

static bool gather(const struct msf *msf, struct span blocks, uint64_t offset, uint64_t size,
                   struct buf *out)
{
    buf_clear(out);
    for (uint64_t end = offset + size; offset < end;) {
        uint64_t block = u32_at(blocks, offset / msf->block_size * 4);
        size_t into = offset % msf->block_size, wanted = MIN(msf->block_size - into, end - offset);
        struct span part = span_head(span_from(msf->file, block * msf->block_size + into), wanted);

        if (block == 0 || part.len < wanted) { /* block 0 is the header */
            buf_clear(out);
            return false;
        }
        buf_add(out, part);
        offset += wanted;
    }
    return true;
}

/* The header lists the blocks that list those of the directory. */
static bool read_directory(struct msf *msf)
{
    uint32_t size = u32_at(msf->file, 44);
    struct buf blocks = {0};
    bool ok = size <= msf->file.len &&
              gather(msf, span_from(msf->file, 52), 0, list_size(msf, size), &blocks) &&
              gather(msf, buf_span(&blocks), 0, size, &msf->directory);

    buf_free(&blocks);
    return ok;
}

static bool list_streams(struct msf *msf)
{
    struct span directory = buf_span(&msf->directory);
    uint64_t count = u32_at(directory, 0), total = 0;
    struct span lists = span_from(directory, 4 + 4 * count);

    if (4 + 4 * count > directory.len)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = u32_at(directory, 4 + 4 * i);

        size = size == UINT32_MAX ? 0 : size; /* it was deleted */
        total += size;
        if (list_size(msf, size) > lists.len || total > msf->file.len)
            return false;
        vec_push(&msf->streams, (struct msf_stream){size, span_head(lists, list_size(msf, size))});
        lists = span_from(lists, list_size(msf, size));
    }
    return true;
}

bool msf_open(struct msf *msf, struct span file, struct error *err)
{
    uint32_t size = u32_at(file, 32);

    *msf = (struct msf){.file = file, .block_size = size};
    if (size < SMALLEST_BLOCK || size > LARGEST_BLOCK || size & (size - 1))
        return fail(err, "the PDB's header is damaged or cut short");
    if ((uint64_t)size * u32_at(file, 40) > file.len)
        return fail(err, "the PDB is cut short: it has %zu of its %zu bytes", file.len,
                    (size_t)size * u32_at(file, 40));
    return (read_directory(msf) && list_streams(msf)) ||
           fail(err, "the PDB's directory of streams is damaged");
}

void msf_free(struct msf *msf)
{
    buf_free(&msf->directory);
    vec_free(&msf->streams);
}

uint32_t msf_size(const struct msf *msf, uint32_t stream)
{
    return stream < msf->streams.len ? msf->streams.at[stream].size : 0;
}

bool msf_read(const struct msf *msf, uint32_t stream, uint64_t offset, uint64_t size,
              struct buf *out)
{
    buf_clear(out);
    return size == 0 || (offset + size <= msf_size(msf, stream) &&
                         gather(msf, msf->streams.at[stream].blocks, offset, size, out));
}
