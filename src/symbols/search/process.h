/* What /proc tells of a living process, whose files may be those of a container. */
#pragma once

#include "base/arena.h"

/* The same for all processes that see the same files. 0 for those that see ours, or are unknown. */
uint64_t process_files_identity(int32_t pid);
/* The folder through which its files are reached. */
const char *process_root(struct arena *arena, int32_t pid);
/* The pid that it knows itself by. */
int32_t process_inner_pid(int32_t pid);
/*
 * Whether it is the process that had this pid in a recording: it is older than that file, and has
 * its vdso at the same address, which the kernel draws anew for each program that starts.
 */
bool process_is_recorded(int32_t pid, uint64_t vdso, const char *recording);
