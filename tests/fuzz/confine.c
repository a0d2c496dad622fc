/*
 * Captures name files: programs, sources, logs. The fuzzer's must reach none of this machine's,
 * so the linker's --wrap sends the program's ways into the file system through here. So does
 * detection, which is a target of its own, and would take most of every other's time.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/file.h"
#include "target.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(input_open) __wrap_input_open, __real_input_open;
__typeof__(file_is_regular) __wrap_file_is_regular;
__typeof__(detect) __wrap_detect, __real_detect;

static struct detected expected;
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

/* The files beside the input are the same each time. */
static struct detected detect_once(const struct reader *const *readers, const char *path,
                                   struct span head)
{
    static struct idmap known;
    static VEC(struct detected) verdicts;
    uint32_t *id = idmap_slot(&known, hash_digest(head).low);

    if (*id == NO_ID) {
        *id = (uint32_t)verdicts.len;
        vec_push(&verdicts, __real_detect(readers, path, head));
    }
    return verdicts.at[*id];
}

struct detected __wrap_detect(const struct reader *const *readers, const char *path,
                              struct span head)
{
    struct detected as = expected;

    if (strcmp(path, FIXTURE_NAME) != 0)
        return detect_once(readers, path, head);
    if (as.type == FILE_SYMBOLS)
        as.certainty = as.symfile->probe(head);
    else if (as.type == FILE_JIT_LOG)
        as.jitlog = jitlog_detect(head, &as.certainty);
    else if (!as.reader)
        return __real_detect(readers, path, head);
    /* --input-format gives a reader any bytes, but the others get only what their probes take. */
    return as.reader || as.certainty ? as : (struct detected){0};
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

void confine_probes(struct detected as)
{
    expected = as;
}
