/* What /proc and /sys tell. A process may end at any time, and then they tell nothing. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

struct proc_task {
    int32_t pid, tid;
};

typedef VEC(struct proc_task) task_vec;

struct task_status {
    char name[64];
    char state; /* as ps prints it; 0 if there is no such task */
    int32_t pid, parent;
    int64_t user;
    bool is_filtered; /* by seccomp */
};

/* Replaces `out` with the content of a file, and returns that; empty if it cannot be read. */
struct span proc_read(struct buf *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Of /proc/sys/kernel; or `absent`. */
int64_t proc_setting(const char *name, int64_t absent);
struct task_status proc_status(int32_t tid);
/* The threads of a process, and then those of its descendants other than ourselves. */
task_vec proc_family(int32_t pid);
/* Signals each living process of a session. Returns whether there was any. */
bool proc_signal_session(int32_t session, int number);
/* Where the kernel's code starts; 0 if that is hidden. */
uint64_t proc_kernel_text(void);
