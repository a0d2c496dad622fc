#include "symbols/search/client.h"

#if defined HAVE_DEBUGINFOD && defined HAVE_ELFUTILS && !defined LINKED_STATICALLY

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/span.h"
#include "io/child.h"

/* What the child tells its parent. */
struct transfer {
    _Atomic uint64_t done, total;
    _Atomic int64_t stride_time; /* when it last got a good way further */
    uint64_t stride_done;
    enum fetch_result result;
    struct error err;
};

/* ---- In the child ---- */

#define LOADED(function) (__extension__(__typeof__(function) *) dlsym(RTLD_DEFAULT, #function))

static int note_progress(debuginfod_client *client, long done, long total)
{
    enum { STRIDE = 100 << 10 };
    struct transfer *t = LOADED(debuginfod_get_user_data)(client);

    t->done = (uint64_t)MAX(done, 0);
    t->total = (uint64_t)MAX(total, 0);
    if (t->done >= t->stride_done + STRIDE) {
        t->stride_done = t->done;
        t->stride_time = clock_ms();
    }
    return 0;
}

/* The library says ENOENT for a cut transfer or a server's error too. Only its log tells which. */
static enum fetch_result explain(int number, int log, struct error *err)
{
    char text[8192];
    ssize_t size = pread(log, text, sizeof text, 0);
    struct span rest = {text, (size_t)MAX(size, 0)}, cause = {0};

    if (number != ENOENT) {
        error_set(err, ERROR_INPUT, "%s", strerror(number));
        return FETCH_FAILED;
    }
    while (rest.len && !cause.len)
        if (span_starts(span_field(&rest, '\n'), "server response "))
            cause = span_starts(rest, "url 0 ") ? span_field(&rest, '\n') : SPAN("it sent nothing");
    if (!cause.len || span_find(cause, "error: 404") || span_find(cause, "open file"))
        return FETCH_NOT_THERE;
    span_strip_prefix(&cause, "url 0 ");
    error_set(err, ERROR_INPUT, "%.*s", (int)cause.len, cause.at);
    return FETCH_FAILED;
}

static void ask(const void *context, void *shared)
{
    const struct fetch_request *request = context;
    struct transfer *t = shared;

    setenv(DEBUGINFOD_URLS_ENV_VAR, request->server, true);
    setenv(DEBUGINFOD_CACHE_PATH_ENV_VAR, request->folder, true);
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", false);
    setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, "0", true); /* the parent keeps the time */
    if (!dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_GLOBAL)) {
        error_set(&t->err, ERROR_INPUT, "%s", dlerror());
        return;
    }

    debuginfod_client *client = LOADED(debuginfod_begin)();
    int log = memfd_create("log", MFD_CLOEXEC), fd = -ENOMEM;
    if (client) {
        LOADED(debuginfod_set_verbose_fd)(client, log);
        LOADED(debuginfod_set_user_data)(client, t);
        LOADED(debuginfod_set_progressfn)(client, note_progress);
        fd = (request->kind == FETCH_EXECUTABLE ? LOADED(debuginfod_find_executable)
                                                : LOADED(debuginfod_find_debuginfo))(
            client, (const unsigned char *)request->build_id, 0, NULL);
    }
    t->result = fd >= 0 ? FETCH_DONE : explain(-fd, log, &t->err);
}

/* ---- In the parent ---- */

static bool is_worth_waiting(const void *context, const void *shared, struct error *err)
{
    const struct fetch_request *request = context;
    const struct transfer *t = shared;
    uint64_t done = t->done, total = t->total;

    if (!progress_report(request->progress, request->what, done, total < done ? 0 : total, err))
        return false;
    if (MAX(done, total) > request->max_size)
        return fail(err, "the file is larger than --max-size");
    return clock_ms() - t->stride_time < request->patience ||
           fail(err, "it is too slow (DEBUGINFOD_TIMEOUT is the seconds to wait)");
}

const char *fetch_lack(void)
{
    return NULL;
}

enum fetch_result fetch_file(const struct fetch_request *request, struct error *err)
{
    struct transfer t = {.stride_time = clock_ms(), .result = FETCH_FAILED};
    struct child_job job = {.work = ask,
                            .may_go_on = is_worth_waiting,
                            .context = request,
                            .shared = &t,
                            .shared_size = sizeof t};

    if (!child_run(&job, err))
        return FETCH_FAILED;
    *err = t.err;
    return t.result;
}

#else

const char *fetch_lack(void)
{
#ifdef HAVE_ELFUTILS
    return "this build lacks libdebuginfod";
#else
    return "this build lacks elfutils";
#endif
}

enum fetch_result fetch_file(const struct fetch_request *request, struct error *err)
{
    (void)request;
    error_set(err, ERROR_INPUT, "%s", fetch_lack());
    return FETCH_FAILED;
}

#endif
