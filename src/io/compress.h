/* Bytes on their way to a stream as gzip; or as they are, in a build without zlib. */
#pragma once

#include <stdio.h>

#include "base/span.h"

struct compressor;

/* Write errors are left to be found on the stream. */
struct compressor *compress_begin(FILE *out);
void compress_add(struct compressor *compressor, struct span bytes);
/* Writes what is left, and frees the compressor. */
void compress_end(struct compressor *compressor);
