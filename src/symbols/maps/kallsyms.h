/*
 * The symbols of a Linux kernel and its modules: /proc/kallsyms, a copy of it, or System.map.
 *
 *     ffffffff81000000 T _text
 *     ffffffffc0a01000 t e1000_probe	[e1000]
 */
#pragma once

#include "symbols/symfile.h"

/* Whether the mapping is the kernel proper. */
bool kallsyms_is_kernel(const struct profile *profile, uint32_t mapping);
/* That mapping of a capture, or NO_ID. */
uint32_t kallsyms_kernel_of(const struct profile *profile, uint32_t capture);
/* Appends it in hex, if the system tells. */
void kallsyms_running_build_id(struct buf *out);

extern const struct symfile_kind symfile_kallsyms;
