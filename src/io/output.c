#include "io/output.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/crash_cleanup.h"
#include "io/inputs_read.h"

static bool spares_inputs(const char *path, struct error *err)
{
    return !inputs_read_have(path) ||
           fail(err, "%s: this is an input, and is not written over", path);
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return 0666 & ~mask;
}

static FILE *open_temporary(struct output *out, const char *path, mode_t mode)
{
    char *resolved = realpath(path, NULL);

    buf_puts(&out->target, resolved ? resolved : path);
    free(resolved);
    buf_printf(&out->temporary, "%s.XXXXXX", buf_text(&out->target));

    int fd = mkstemp(out->temporary.at);
    if (fd < 0)
        return NULL;
    crash_cleanup_set_unfinished(out->temporary.at);
    fchmod(fd, mode); /* some file systems have no modes */
    FILE *stream = fdopen(fd, "w");
    if (!stream) {
        close(fd);
        unlink(out->temporary.at);
    }
    return stream;
}

static void release(struct output *out)
{
    crash_cleanup_set_unfinished(NULL);
    buf_free(&out->target);
    buf_free(&out->temporary);
}

bool output_revise(struct output *out, const char *path, struct error *err)
{
    struct stat status;

    *out = (struct output){.name = path};
    if (stat(path, &status) != 0)
        out->stream = open_temporary(out, path, default_mode());
    else if (!S_ISREG(status.st_mode))
        out->stream = fopen(path, "w");
    else if (access(path, W_OK) == 0)
        out->stream = open_temporary(out, path, status.st_mode & 0777);
    if (out->stream)
        return true;
    error_set(err, ERROR_INPUT, "%s: %s", path, strerror(errno));
    release(out);
    return false;
}

bool output_open(struct output *out, const char *path, struct error *err)
{
    *out = (struct output){.stream = stdout, .name = "(standard output)"};
    if (!path || strcmp(path, "-") == 0)
        return true;
    out->spares_inputs = spares_inputs(path, err) && output_revise(out, path, err);
    return out->spares_inputs;
}

bool output_close(struct output *out, bool complete, struct error *err)
{
    bool written = fflush(out->stream) == 0 && !ferror(out->stream);
    int cause = errno;

    if (out->stream != stdout && fclose(out->stream) != 0 && written) {
        written = false;
        cause = errno;
    }
    if (out->temporary.len && complete &&
        out->spares_inputs) /* source files are read along the way */
        complete = spares_inputs(out->name, err);
    if (out->temporary.len && complete && written &&
        rename(out->temporary.at, out->target.at) != 0) {
        written = false;
        cause = errno;
    }
    if (out->temporary.len && !(complete && written))
        unlink(out->temporary.at);
    release(out);
    if (complete && !written)
        return fail(err, "%s: %s", out->name, strerror(cause));
    return complete;
}
