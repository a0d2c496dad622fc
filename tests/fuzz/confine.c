/*
 * Captures name files: programs, sources, logs. The fuzzer's must reach none of this machine's,
 * so the linker's --wrap sends the program's ways into the file system through here.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/file.h"
#include "target.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(input_open) __wrap_input_open, __real_input_open;
__typeof__(file_is_regular) __wrap_file_is_regular;

static char own_path[sizeof "/proc/self/fd/2147483647"];

static bool is_own(const char *path)
{
    return *own_path && strcmp(path, own_path) == 0;
}

struct input *__wrap_input_open(const char *path, const struct progress *progress,
                                struct error *err)
{
    if (is_own(path))
        return __real_input_open(path, progress, err);
    error_set(err, ERROR_INPUT, "%s: out of the fuzzer's reach", path);
    return NULL;
}

/* The program opens no path from an input that this has not passed. */
bool __wrap_file_is_regular(const char *path)
{
    return is_own(path);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

const char *confined_file(struct span bytes)
{
    static int fd = -1;

    if (fd < 0)
        fd = memfd_create("input", MFD_CLOEXEC);
    promise(ftruncate(fd, 0) == 0 && pwrite(fd, bytes.at, bytes.len, 0) == (ssize_t)bytes.len,
            "a file in memory can be written");
    snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", fd);
    return own_path;
}
