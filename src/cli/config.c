#include "cli/config.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/batch.h"
#include "formats/readers.h"
#include "io/file.h"
#include "load/detect.h"

/* Every rule runs over every name, so a stranger's file must not be endless. */
enum { MOST_BYTES_BESIDE = 64 << 10 };

/* The reading of one file. */
struct reading {
    struct config *config;
    struct args *args;
    struct words typed; /* the options on the command line */
    bool is_beside, has_defaults;
    struct input *in;
};

static bool is_among(const char *word, const char *const *list)
{
    while (*list && strcmp(*list, word) != 0)
        list++;
    return *list != NULL;
}

/* ---- Directives ---- */

static bool add_rule(struct reading *r, const struct directive *line, struct error *err)
{
    struct rules *rules = &r->config->rules;
    size_t before = rules->list.len;

    if (!rules_add(rules, line, err))
        return false;
    if (rules->list.len > before) {
        vec_last(&rules->list).is_beside = r->is_beside;
        vec_last(&rules->list).origin =
            arena_printf(&rules->arena, "%s:%" PRIu64, r->in->name, r->in->line);
    }
    for (size_t i = 0; i < rules->formats.len; i++)
        if (!reader_named(readers, rules->formats.at[i]))
            return fail(err, "'%s' is no format; profnav --help lists them", rules->formats.at[i]);
    return true;
}

static bool takes(const struct option_row *option, const char *argument)
{
    return option->argument && strcmp(option->argument, argument) == 0;
}

static bool set_default(struct reading *r, const struct directive *line, struct error *err)
{
    if (line->count < 2 || line->count > 3)
        return fail(err, "'set' needs an option and at most one value, as in: set blocked exclude");

    const struct option_row *option = args_option_named(span_of(line->words[1]));
    const char *value = line->count == 3 ? line->words[2] : NULL;
    if (!option)
        return fail(err, "'%s' is no option; give its long name, without dashes", line->words[1]);
    if (option->is_per_run)
        return fail(err, "--%s can only be given on the command line", option->name);
    if (value && (takes(option, "DIR") || takes(option, "FILE")))
        value = file_expand_home(&r->config->rules.arena, span_of(value));
    r->has_defaults = true;
    if (!r->args->no_defaults && !words_have(r->typed, option->name)) {
        /* Loading would refuse it too, but could not tell where it was set. */
        if (value && option->reopens && takes(option, "DIR") && !file_is_folder(value))
            return fail(err, "%s: %s needs a folder", value, option->name);
        return args_apply(r->args, option, value, err) && query_check(&r->args->query, err);
    }

    struct args unused; /* a mistake is one whatever the command line says */
    args_init(&unused);
    unused.query.columns = r->args->query.columns;
    bool ok = args_apply(&unused, option, value, err) && query_check(&unused.query, err);
    args_free(&unused);
    return ok;
}

static bool obey(void *context, const struct directive *line, struct error *err)
{
    static const char *const harmless[] = {"for",      "category", "blocked", "running", "idle",
                                           "overhead", "wait",     "own",     "library", NULL};
    struct reading *r = context;
    const char *keyword = line->words[0];

    if (r->is_beside && !is_among(keyword, harmless))
        return fail(
            err,
            "beside a capture only for, category, blocked, running, idle, overhead, wait, own and "
            "library are allowed; not '%.40s'",
            keyword);
    if (rules_know(keyword))
        return add_rule(r, line, err);
    if (strcmp(keyword, "color") == 0)
        return theme_set(&r->config->theme, line, err);
    if (strcmp(keyword, "bind") == 0)
        return keymap_bind(&r->config->keymap, line, err);
    if (strcmp(keyword, "set") == 0)
        return set_default(r, line, err);
    return fail(err, "'%.40s' is no directive; profnavrc(5) lists them", keyword);
}

/* ---- Files ---- */

static bool read_file(struct reading *r, const char *path, struct error *err)
{
    struct rules *rules = &r->config->rules;
    bool ok;

    rules->files = words_append(&rules->arena, rules->files, path);
    rules->formats = (struct words){0};
    r->in = input_open(path, NULL, err);
    if (r->in && r->is_beside && input_peek(r->in, MOST_BYTES_BESIDE + 1).len > MOST_BYTES_BESIDE)
        ok = fail(err, "%s: larger than the limit of 64 KiB for a file beside a capture", path);
    else
        ok = r->in && directives_read(r->in, &rules->arena, obey, r, err);
    input_close(r->in);
    if (!ok)
        err->kind = ERROR_INPUT; /* even for a bad option: the command line is not at fault */
    return ok;
}

/* NULL if there is none. */
static const char *find_own_file(struct arena *arena)
{
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME"), *path = NULL;

    if (folder && folder[0] == '/') /* the specification says to ignore a relative one */
        path = arena_printf(arena, "%s/profnav/profnavrc", folder);
    else if (home && *home)
        path = arena_printf(arena, "%s/.config/profnav/profnavrc", home);
    return path && access(path, F_OK) == 0 ? path : NULL;
}

static bool was_read(const struct rules *rules, const char *path)
{
    for (size_t i = 0; i < rules->files.len; i++)
        if (file_is_same(rules->files.at[i], path))
            return true;
    return false;
}

static bool read_beside(struct reading *r, const struct load_file *file, struct error *err)
{
    struct rules *rules = &r->config->rules;
    bool is_folder = file_is_folder(file->path);
    const char *slash = span_ends(span_of(file->path), "/") ? "" : "/";
    const char *path = is_folder ? arena_printf(&rules->arena, "%s%s.profnavrc", file->path, slash)
                                 : file_beside(&rules->arena, file->path, ".profnavrc");

    if (file->module || strcmp(file->path, "-") == 0 || access(path, F_OK) != 0 ||
        was_read(rules, path) || !(is_folder || detect_is_capture(readers, file->path)))
        return true;
    if (!file_is_regular(path)) { /* a FIFO would never open */
        batch_say(arena_printf(&rules->arena, "%s: not read: it is no regular file", path));
        return true;
    }
    if (read_file(r, path, err))
        return true;

    struct error cause = *err;
    return fail(err, "%s (--no-config skips this file)", cause.text);
}

bool config_load(struct config *config, struct args *args, struct error *err)
{
    struct reading r = {.config = config, .args = args, .typed = args->given};
    const char *own = args->config_path;

    *config = (struct config){0};
    keymap_init(&config->keymap);
    if (!own && !args->no_config)
        own = find_own_file(&config->rules.arena);
    if (!theme_init(&config->theme, err) || (own && !read_file(&r, own, err)))
        return false;

    /* `Y` leaves out an option that is off, which a default would turn on again. */
    if (r.has_defaults && !args->no_defaults)
        vec_push(&args->said, (struct said){.option = args_option_named(SPAN("no-defaults"))});

    r.is_beside = true;
    for (size_t i = 0; !args->no_config && i < args->files.len; i++)
        if (!read_beside(&r, &args->files.at[i], err))
            return false;
    return rules_add_defaults(&config->rules, err);
}

void config_free(struct config *config)
{
    rules_free(&config->rules);
    keymap_free(&config->keymap);
}
