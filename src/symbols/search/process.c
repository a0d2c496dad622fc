#include "symbols/search/process.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/hash.h"
#include "io/file.h"
#include "io/input.h"

struct proc_path {
    char text[64];
};

static struct proc_path path_of(int32_t pid, const char *name)
{
    struct proc_path path;

    snprintf(path.text, sizeof path.text, "/proc/%" PRId32 "/%s", pid, name);
    return path;
}

uint64_t process_files_identity(int32_t pid)
{
    uint64_t root = file_identity(path_of(pid, "root").text);
    uint64_t mounts = root ? file_identity(path_of(pid, "ns/mnt").text) : 0;

    if (!root || (root == file_identity("/") && mounts == file_identity("/proc/self/ns/mnt")))
        return 0;
    return hash_mix(root, mounts);
}

const char *process_root(struct arena *arena, int32_t pid)
{
    return arena_copy(arena, span_of(path_of(pid, "root").text));
}

/* Copies the last line that holds `mark` from one of its files. Earlier ones may be its name. */
static struct span find_line(struct buf *found, int32_t pid, const char *name, const char *mark)
{
    struct error ignored;
    struct input *in = input_open(path_of(pid, name).text, NULL, &ignored);

    for (struct span line; in && input_line(in, &line);) {
        if (span_find(line, mark)) {
            buf_clear(found);
            buf_add(found, line);
        }
    }
    input_dismiss(in);
    return buf_span(found);
}

int32_t process_inner_pid(int32_t pid)
{
    struct buf text = {0};
    struct span outer, last;
    uint64_t inner;
    bool is_known =
        span_split_last(find_line(&text, pid, "status", "NSpid:"), '\t', &outer, &last) &&
        span_to_u64(last, &inner);

    buf_free(&text);
    return is_known ? (int32_t)inner : pid;
}

static bool has_vdso_at(int32_t pid, uint64_t address)
{
    struct buf text = {0};
    struct span line = find_line(&text, pid, "maps", " [vdso]");
    uint64_t start;
    bool same = span_to_hex(span_field(&line, '-'), &start) && start == address;

    buf_free(&text);
    return same;
}

static bool started_before(int32_t pid, time_t limit)
{
    enum { FIELDS_BEFORE_START = 19 }; /* after the name */
    struct buf text = {0};
    struct span name, fields = {0};
    struct timespec since_boot;
    uint64_t ticks;

    span_split_last(find_line(&text, pid, "stat", ")"), ')', &name, &fields);
    for (int i = 0; i < FIELDS_BEFORE_START; i++)
        span_word(&fields);
    bool is_known = span_to_u64(span_word(&fields), &ticks);
    buf_free(&text);
    clock_gettime(CLOCK_BOOTTIME, &since_boot);

    time_t boot = time(NULL) - since_boot.tv_sec - 1; /* both are rounded down */
    return is_known && boot + (time_t)ticks / sysconf(_SC_CLK_TCK) <= limit;
}

bool process_is_recorded(int32_t pid, uint64_t vdso, const char *recording)
{
    struct stat status;
    bool is_file = stat(recording, &status) == 0 && S_ISREG(status.st_mode);

    return has_vdso_at(pid, vdso) && (!is_file || started_before(pid, status.st_mtime));
}
