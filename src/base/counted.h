/* Blocks that several owners share. The last to drop one frees it. */
#pragma once

#include "base/mem.h"

#define NEW_COUNTED(type, release) ((type *)counted_alloc(sizeof(type), release))

/* Zeroed, with one owner. `release` frees what the block holds, and may be NULL. */
void *counted_alloc(size_t size, void (*release)(void *block));
/* These two take NULL. */
const void *counted_keep(const void *block);
void counted_drop(const void *block);
bool counted_is_shared(const void *block);
