#include "io/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/signals.h"

#define SHRANK "the file shrank while it was being read"

enum { PIPE_PATIENCE_MS = 100 };

struct file_source {
    struct source source;
    const char *name;
    int fd;
    uint64_t done, size; /* the size of a pipe is 0 */
    int64_t follow_until;
};

static bool is_stdin(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *file_display_name(const char *path)
{
    return is_stdin(path) ? "(standard input)" : path;
}

/* From what read returned, and errno, to what a source returns. */
static ssize_t account_for(struct file_source *file, ssize_t got, struct error *err)
{
    if (got == 0 && file->done < file->size)
        return source_damaged(err, SHRANK);
    if (got < 0) {
        error_set(err, ERROR_INPUT, "%s", strerror(errno));
        return SOURCE_FAILED;
    }
    file->done += (uint64_t)got;
    return got;
}

static bool file_is_silent(struct source *source, int milliseconds)
{
    struct pollfd ready = {.fd = ((struct file_source *)source)->fd, .events = POLLIN};

    return poll(&ready, 1, milliseconds) <= 0;
}

/* Of a file that is followed, and has been read to its end. NULL while it is as it was. */
static const char *fate_of(const struct file_source *file)
{
    struct stat own = {0}, named;

    if (fstat(file->fd, &own) == 0 && (uint64_t)own.st_size < file->done)
        return SHRANK;
    return stat(file->name, &named) == 0 && named.st_ino != own.st_ino
               ? "another file has taken its place"
               : NULL;
}

static bool is_followed(const struct file_source *file)
{
    return clock_ms() < file->follow_until && !signals_have_ended_input();
}

static ssize_t file_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct file_source *file = (struct file_source *)source;

    /* A silent pipe must not keep the user from cancelling. */
    while (progress_report(source->progress, file->name, file->done, file->size, err)) {
        if (file->size == 0 && file_is_silent(source, PIPE_PATIENCE_MS))
            continue;
        ssize_t got = read(file->fd, to, room);
        bool waits = got == 0 && is_followed(file);
        const char *fate = waits ? fate_of(file) : NULL;

        if (fate)
            return source_damaged(err, "%s", fate);
        if (waits)
            poll(NULL, 0, PIPE_PATIENCE_MS);
        else if (got >= 0 || (errno != EINTR && errno != EAGAIN))
            return account_for(file, got, err);
    }
    return SOURCE_FAILED;
}

static uint64_t file_skip(struct source *source, uint64_t count)
{
    struct file_source *file = (struct file_source *)source;

    count = MIN(count, file->size - MIN(file->done, file->size));
    if (!count || lseek(file->fd, (off_t)count, SEEK_CUR) < 0)
        return 0;
    file->done += count;
    return count;
}

static void file_close(struct source *source)
{
    struct file_source *file = (struct file_source *)source;

    close(file->fd);
    free(file);
}

struct source *source_file(struct file_request request, const struct progress *progress,
                           bool *regular, struct error *err)
{
    const char *path = request.path;
    /* A FIFO opens at once, and file_read waits for its writer. */
    int fd = request.fd || is_stdin(path) ? fcntl(request.fd, F_DUPFD_CLOEXEC, 0)
                                          : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0) {
        error_set(err, ERROR_INPUT, "%s: %s", file_display_name(path), strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    *regular = S_ISREG(status.st_mode) && !is_stdin(path);

    struct file_source *file = NEW(struct file_source);
    *file = (struct file_source){
        .source = {.read = file_read,
                   .close = file_close,
                   .skip = file_skip,
                   .is_silent = file_is_silent,
                   .progress = progress},
        .name = file_display_name(path),
        .fd = fd,
        .size = *regular && !request.follow_until ? (uint64_t)status.st_size : 0,
        .follow_until = S_ISREG(status.st_mode) ? request.follow_until : 0,
    };
    return &file->source;
}

struct bytes_source {
    struct source source;
    struct span rest;
    size_t chunk;
};

static ssize_t bytes_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct bytes_source *bytes = (struct bytes_source *)source;
    struct span part = span_head(bytes->rest, MIN(room, bytes->chunk));

    (void)err;
    if (part.len)
        memcpy(to, part.at, part.len);
    bytes->rest = span_from(bytes->rest, part.len);
    return (ssize_t)part.len;
}

struct source *source_bytes(struct span bytes, size_t chunk)
{
    struct bytes_source *source = NEW(struct bytes_source);

    *source = (struct bytes_source){
        .source = {.read = bytes_read}, .rest = bytes, .chunk = chunk ? chunk : SIZE_MAX};
    return &source->source;
}

static bool status_of(const char *path, struct stat *status)
{
    return (is_stdin(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat status;

    return status_of(path, &status) && S_ISDIR(status.st_mode);
}

struct span file_stem(const char *path)
{
    struct span name = span_basename(span_of(path));

    return span_field(&name, '.');
}

int file_open_regular(const char *path)
{
    return file_is_regular(path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
}

bool file_is_regular(const char *path)
{
    struct stat status;

    return status_of(path, &status) && S_ISREG(status.st_mode);
}

uint64_t file_size(const char *path)
{
    struct stat status;

    return status_of(path, &status) ? (uint64_t)status.st_size : 0;
}

bool file_has_content(const char *path)
{
    return !is_stdin(path) && file_is_regular(path) && file_size(path);
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;

    return status_of(a, &first) && status_of(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_has_same_bytes(const char *a, const char *b)
{
    if (file_is_same(a, b))
        return true;

    FILE *first = fopen(a, "rbe"), *second = fopen(b, "rbe");
    bool same = first && second;
    for (size_t got = 1; same && got;) {
        char one[8192], other[sizeof one];

        got = fread(one, 1, sizeof one, first);
        same = fread(other, 1, sizeof other, second) == got && memcmp(one, other, got) == 0;
    }
    if (first)
        fclose(first);
    if (second)
        fclose(second);
    return same;
}

uint64_t file_identity(const char *path)
{
    struct stat status;

    return status_of(path, &status) ? hash_mix(status.st_dev, status.st_ino) : 0;
}

const char *file_beside(struct arena *arena, const char *path, const char *name)
{
    const char *slash = strrchr(path, '/');

    return arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void file_sort(path_vec *paths, size_t first)
{
    if (paths->len > first)
        qsort(paths->at + first, paths->len - first, sizeof *paths->at, compare_paths);
}

const char *file_expand_home(struct arena *arena, struct span path)
{
    const char *home = getenv("HOME");

    return home && span_strip_prefix(&path, "~/")
               ? arena_printf(arena, "%s/%.*s", home, (int)path.len, path.at)
               : arena_copy(arena, path);
}

bool file_list(const char *folder, struct arena *arena, path_vec *paths, struct error *err)
{
    DIR *dir = opendir(*folder ? folder : ".");
    const char *slash = *folder && !span_ends(span_of(folder), "/") ? "/" : "";
    size_t first = paths->len;

    if (!dir)
        return fail(err, "%s: %s", folder, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(dir));)
        if (entry->d_name[0] != '.')
            vec_push(paths, arena_printf(arena, "%s%s%s", folder, slash, entry->d_name));
    closedir(dir);
    file_sort(paths, first);
    return true;
}

bool file_make_folder(const char *path)
{
    struct buf part = {0};
    bool ok = true;

    for (const char *at = path; ok && *at; at++) {
        buf_putc(&part, *at);
        if (at[1] == '/' || !at[1])
            ok = mkdir(part.at, S_IRWXU) == 0 || errno == EEXIST;
    }
    buf_free(&part);
    return ok;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void file_remove_folder(const char *path)
{
    enum { MOST_OPEN = 4 };

    nftw(path, remove_entry, MOST_OPEN, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool file_is_newer(const char *path, const char *than)
{
    struct stat first, second;

    return stat(path, &first) == 0 && stat(than, &second) == 0 && first.st_mtime > second.st_mtime;
}
