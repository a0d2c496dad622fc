#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pool.h"
#include "base/signals.h"
#include "cli/batch.h"
#include "cli/launch.h"
#include "cli/recording.h"
#include "cli/usage.h"
#include "tui/loop.h"

enum status { STATUS_DONE, STATUS_BAD_INPUT, STATUS_BAD_USAGE, STATUS_GREW };

/* LC_CTYPE alone, so that numbers parse the same everywhere and a bad LC_TIME does no harm. */
static void choose_locale(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};

    if (setlocale(LC_CTYPE, ""))
        return;
    for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
        const char *name = getenv(variables[i]);

        if (name && *name) { /* SSH passes on a locale that the server often lacks */
            if (strcasestr(name, "utf-8") || strcasestr(name, "utf8"))
                setlocale(LC_CTYPE, "C.UTF-8");
            return;
        }
    }
}

static bool stdin_has_data(void)
{
    struct stat status;

    return fstat(STDIN_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* False if there is nothing to open. */
static bool choose_input(struct args *args)
{
    if (args_record(args))
        return true;
    for (size_t i = 0; i < args->files.len; i++)
        if (!args->files.at[i].is_base && !args->files.at[i].module)
            return true;
    if (stdin_has_data())
        args_add_file(args, "-");
    else if (access("perf.data", F_OK) == 0)
        args_add_file(args, "perf.data");
    else
        return false;
    return true;
}

static bool wants_explorer(const struct args *args)
{
    static const char *const of_output[] = {"report", "export", "output",    "format",
                                            "top",    "chains", "fail-above"};

    for (size_t i = 0; i < ARRAY_LEN(of_output); i++)
        if (args_have(args, of_output[i]))
            return false;
    return isatty(STDOUT_FILENO);
}

/* Where the explorer has failed, as when a command ends at once, that may be all that says why. */
static void print_output(const struct origin *origin)
{
    struct buf output = {0};

    if (origin->output)
        origin->output(origin, &output);
    fwrite(buf_text(&output), 1, output.len, stderr);
    buf_free(&output);
}

static bool run(struct launch *launch, struct error *err)
{
    struct args *args = &launch->args;
    bool explores = wants_explorer(args); /* a default --top or --format asks for no report */

    if (!launch_finish(launch, err))
        return false;
    pool_set_jobs(args->jobs);
    if (!explores && launch->config.rules.names.is_missing) /* the explorer can start one */
        return fail(err, "%s: %s", args->names_path, strerror(ENOENT));
    if (args_record(args) && !recording_start(launch, explores, err))
        return false;
    if (!explores)
        return batch_run(args, &launch->config.rules, err);

    struct explorer_setup setup = {.query = args->query,
                                   .given = args->given,
                                   .origin = &launch->origin,
                                   .keymap = &launch->config.keymap};
    bool ok = loop_run(&setup, &launch->config.theme, err);
    if (!ok && err->kind != ERROR_CANCELLED)
        print_output(&launch->origin);
    return ok;
}

static bool print_about(const struct args *args, struct error *err)
{
    if (args->wants_help)
        usage_full(stdout);
    else
        puts(PACKAGE_STRING);
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(err, "(standard output): %s", strerror(errno));
}

int main(int argc, char **argv)
{
    struct error err;

    mem_prepare();
    choose_locale();
    signal(SIGXFSZ, SIG_IGN); /* so that it is a failed write, which is cleaned up after */

    struct launch *launch = launch_new();
    struct args *args = &launch->args;
    bool ok = args_parse(args, argc, argv, &err);
    if (ok && (args->wants_help || args->wants_version)) {
        ok = print_about(args, &err);
    } else if (ok && !choose_input(args)) {
        usage_brief(stderr);
        counted_drop(launch);
        return STATUS_BAD_USAGE;
    } else if (ok) {
        ok = run(launch, &err);
    }
    ok = recording_finish(launch, &err) && ok;
    counted_drop(launch);
    signals_obey();
    if (ok)
        return STATUS_DONE;
    batch_say(err.text);
    return err.kind == ERROR_USAGE  ? STATUS_BAD_USAGE
           : err.kind == ERROR_GREW ? STATUS_GREW
                                    : STATUS_BAD_INPUT;
}
