/* The container of a PDB: numbered streams, each scattered over the blocks of the file. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#define MSF_MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS"

struct msf_stream {
    uint32_t size;
    struct span blocks; /* their numbers, in the directory */
};

struct msf {
    struct span file; /* borrowed */
    uint32_t block_size;
    struct buf directory;
    VEC(struct msf_stream) streams;
};

/* Call msf_free whatever the result. */
bool msf_open(struct msf *msf, struct span file, struct error *err);
void msf_free(struct msf *msf);
/* 0 if there is no such stream. */
uint32_t msf_size(const struct msf *msf, uint32_t stream);
/* Replaces `out` with a part of a stream. False, and `out` is empty, unless all of it is there. */
bool msf_read(const struct msf *msf, uint32_t stream, uint64_t offset, uint64_t size,
              struct buf *out);

static inline bool msf_read_all(const struct msf *msf, uint32_t stream, struct buf *out)
{
    return msf_read(msf, stream, 0, msf_size(msf, stream), out);
}
