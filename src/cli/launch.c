#include "cli/launch.h"

#include <unistd.h>

#include "base/counted.h"
#include "cli/recording.h"
#include "formats/readers.h"
#include "io/file.h"
#include "load/detect.h"

static bool is_pipe(const char *path)
{
    return strcmp(path, "-") == 0 ||
           (access(path, F_OK) == 0 && !file_is_regular(path) && !file_is_folder(path));
}

static bool is_capture(const char *path)
{
    return !file_is_regular(path) || is_pipe(path) || detect_is_capture(readers, path);
}

struct change {
    enum origin_change kind;
    const struct option_row *option; /* NULL for files */
    struct words values;
    bool has_capture; /* among the files of CHANGE_OPEN or CHANGE_BASE */
};

static bool is_of_capture(const char *option)
{
    static const char *const names[] = {"map", "follow", "duration", "window"};

    return words_have((struct words){names, ARRAY_LEN(names)}, option);
}

/*
 * Whether a change takes the place of what was said before. Symbols go with their captures: a map
 * of another build would name the new ones wrongly, and nothing would show it.
 */
static bool replaces(const struct change *change, const struct said *old)
{
    if (change->kind == CHANGE_ADD)
        return false;
    if (old->option != change->option) /* --map, --follow and the like */
        return change->kind == CHANGE_OPEN && change->has_capture && old->option &&
               (old->option->records || is_of_capture(old->option->name));
    if (change->values.len == 0 || !old->value || change->has_capture ||
        change->kind == CHANGE_NAMES)
        return true;
    if (change->kind == CHANGE_OPEN || change->kind == CHANGE_BASE)
        return !is_capture(old->value);
    if (change->kind == CHANGE_MAP) /* for the same module */
        return strncmp(change->values.at[0], old->value, strcspn(old->value, "=") + 1) == 0;
    return words_have(change->values, old->value);
}

static bool say(struct args *args, const struct option_row *option, const char *value,
                struct error *err)
{
    value = value ? arena_copy(&args->arena, span_of(value)) : NULL;
    if (!option)
        args_add_file(args, value);
    return !option || args_apply(args, option, value, err);
}

static const struct origin *change_origin(const struct origin *origin, enum origin_change kind,
                                          struct words values, struct error *err)
{
    static const char *const names[] = {[CHANGE_ADD] = "",
                                        [CHANGE_OPEN] = "",
                                        [CHANGE_BASE] = "base",
                                        [CHANGE_MAP] = "map",
                                        [CHANGE_SYMBOL_PATH] = "symbol-path",
                                        [CHANGE_NAMES] = "names",
                                        [CHANGE_NO_INLINE] = "no-inline",
                                        [CHANGE_DEBUGINFOD] = "debuginfod"};
    struct change change = {
        .kind = kind, .option = args_option_named(span_of(names[kind])), .values = values};
    const struct args *old = &((const struct launch *)origin)->args;
    struct launch *launch = launch_new();
    bool ok = true;

    launch->args.program = old->program;
    for (size_t i = 0; i < old->kept_labels.len; i++)
        launch->args.kept_labels =
            words_append(&launch->args.arena, launch->args.kept_labels, old->kept_labels.at[i]);
    for (size_t k = 0; (kind == CHANGE_OPEN || kind == CHANGE_BASE) && k < values.len; k++)
        change.has_capture = change.has_capture || is_capture(values.at[k]);
    if (kind != CHANGE_OPEN || !change.has_capture) {
        launch->args.record.command = old->record.command;
        launch->recording = ((const struct launch *)origin)->recording;
    }
    for (size_t i = 0; ok && i < old->said.len; i++) {
        const struct said *said = &old->said.at[i];

        ok = replaces(&change, said) || say(&launch->args, said->option, said->value, err);
    }
    for (size_t k = 0; ok && k < values.len; k++)
        ok = say(&launch->args, change.option, values.at[k], err);
    if (ok && launch_finish(launch, err))
        return &launch->origin;
    counted_drop(launch);
    return NULL;
}

static struct profile *load(const struct origin *origin, const struct watcher *watcher,
                            const struct progress *progress, struct error *err)
{
    struct load_request request = ((const struct launch *)origin)->args.load;

    request.watcher = watcher;
    return load_profile(&request, progress, err);
}

static void release(void *block)
{
    struct launch *launch = block;

    config_free(&launch->config);
    args_free(&launch->args);
}

struct launch *launch_new(void)
{
    struct launch *launch = NEW_COUNTED(struct launch, release);

    args_init(&launch->args);
    return launch;
}

bool launch_finish(struct launch *launch, struct error *err)
{
    struct args *args = &launch->args;

    if (!config_load(&launch->config, args, err) ||
        (args->names_path && !given_names_read(&launch->config.rules.names, args->names_path, err)))
        return false;
    args_finish(args);
    launch->origin = (struct origin){.command = args->job.command,
                                     .rules = &launch->config.rules,
                                     .has_pipe = args_record(args) ||
                                                 (args->names_path && is_pipe(args->names_path)),
                                     .is_recording = args_record(args),
                                     .follows = args->load.follows,
                                     .output = args->record.command ? recording_output : NULL,
                                     .has_inline = !args->load.symbols.no_inline,
                                     .load = load,
                                     .change = change_origin};
    for (size_t i = 0; i < args->files.len; i++)
        launch->origin.has_pipe |= is_pipe(args->files.at[i].path);
    return true;
}
