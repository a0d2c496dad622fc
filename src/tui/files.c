#include "tui/files.h"

#include <fnmatch.h>
#include <unistd.h>

#include "analysis/opening.h"
#include "io/file.h"
#include "symbols/symbolize.h"
#include "tui/commands.h"

const struct file_command file_commands[] = {
    {"open", CHANGE_OPEN},
    {"base", CHANGE_BASE},
    {"map", CHANGE_MAP},
    {"symbol-path", CHANGE_SYMBOL_PATH},
    {"names", CHANGE_NAMES},
    {"inline", CHANGE_NO_INLINE},
    {"debuginfod", CHANGE_DEBUGINFOD},
    {0},
};

const struct file_command *file_command_named(struct span name)
{
    for (const struct file_command *given = file_commands; given->name; given++)
        if (span_is(name, given->name))
            return given;
    return NULL;
}

/* ---- Names ---- */

/* Where the last part of a path starts. */
static const char *last_part(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

/* What lies in the same folder. */
static path_vec list_beside(struct arena *arena, const char *path)
{
    path_vec paths = {0};
    struct error ignored;

    file_list(file_expand_home(arena, span_between(path, last_part(path))), arena, &paths,
              &ignored);
    return paths;
}

/* A name may hold blanks, so the longest end of the line that starts a name is taken for it. */
void files_complete(const char *line, const char *files, bool only_folders, struct arena *arena,
                    text_vec *lines)
{
    for (const char *path = files; path && lines->len == 0;) {
        const char *stem = last_part(path), *gap = strpbrk(path, " =");
        path_vec paths = list_beside(arena, path);

        for (size_t i = 0; i < paths.len; i++)
            if (span_starts(span_of(last_part(paths.at[i])), stem) &&
                (!only_folders || file_is_folder(paths.at[i])))
                vec_push(lines, arena_printf(arena, "%.*s%s%s", (int)(stem - line), line,
                                             last_part(paths.at[i]),
                                             file_is_folder(paths.at[i]) ? "/" : ""));
        vec_free(&paths);
        path = gap ? gap + 1 : NULL;
    }
}

void files_complete_path(struct explorer *x, const char *text, struct arena *arena, text_vec *lines)
{
    (void)x;
    files_complete(text, text, false, arena, lines);
}

/* One file if there is one of that name. Else each word is one, or a wildcard for some. */
static struct words named_files(struct arena *arena, const char *text)
{
    const char *whole = file_expand_home(arena, span_of(text));
    struct words files = {0};

    if (access(whole, F_OK) == 0)
        return words_append(arena, files, whole);
    for (struct span rest = span_of(text); rest.len;) {
        const char *path = file_expand_home(arena, span_word(&rest));
        path_vec paths = strpbrk(last_part(path), "*?") ? list_beside(arena, path) : (path_vec){0};
        size_t before = files.len;

        for (size_t i = 0; i < paths.len; i++)
            if (fnmatch(last_part(path), last_part(paths.at[i]), 0) == 0)
                files = words_append(arena, files, paths.at[i]);
        if (files.len == before)
            files = words_append(arena, files, path);
        vec_free(&paths);
    }
    return files;
}

/* MODULE=FILE. A file alone is for the module of its name, or else for the main program. */
static const char *map_value(struct explorer *x, const char *text)
{
    const struct profile *p = x->profile;
    const char *path = file_expand_home(&x->arena, span_of(text));
    struct span module = file_stem(path), file;

    if (access(path, F_OK) != 0 && span_split(span_of(text), '=', &module, &file))
        return arena_printf(&x->arena, "%.*s=%s", (int)module.len, module.at,
                            file_expand_home(&x->arena, file));
    for (uint32_t i = 0; i < p->modules.len; i++) {
        bool is_namesake = span_equal_nocase(file_stem(profile_module_name(p, i)), file_stem(path));

        if (is_namesake || p->modules.at[i].is_main)
            module = span_of(profile_module_name(p, i));
        if (is_namesake)
            break;
    }
    return arena_printf(&x->arena, "%.*s=%s", (int)module.len, module.at, path);
}

/* ---- Loading ---- */

/* Two profiles are held for a moment, so all else that can go does. */
static struct profile *load_beside(struct explorer *x, const struct origin *origin,
                                   struct error *err)
{
    engine_forget(x->engine);
    return x->host.load(x->host.context, origin, err);
}

/* `origin` is NULL if `err` says why there is none. */
static bool load(struct explorer *x, const struct origin *origin, struct error *err,
                 const char *done)
{
    struct profile *profile = NULL;
    bool had_run = x->profile->base_is_run;

    if (origin && origin->is_recording)
        error_set(err, ERROR_INPUT,
                  "a recording is read only once, but :open reads its --save file");
    else if (origin && origin->has_pipe)
        error_set(err, ERROR_INPUT, "a pipe can be read only once");
    else if (origin)
        profile = load_beside(x, origin, err);
    if (profile)
        opening_carry(x->profile, &x->query, profile, &x->query, &x->arena);
    if (!profile)
        explorer_complain(x, "not %s: %s", done, err->text);
    else if (!explorer_adopt(x, origin, profile, err))
        explorer_complain(
            x, "not %s: %s%s", done, err->text,
            err->kind == ERROR_CANCELLED
                ? ""
                : ". To ask less of the new files, 0 clears the filters and 1 leaves a subject");
    else if (profile->warnings.lines.len)
        explorer_complain(x, "%s; %s", done, profile->warnings.lines.at[0]);
    else
        explorer_say(x, "%s", done);
    if (x->profile->base_is_run && !had_run)
        explorer_open_comparison(x);
    if (x->profile == profile)
        return true;
    profile_free(profile);
    return false;
}

void files_add(struct explorer *x, struct words files)
{
    struct error err;
    const struct origin *origin = x->origin->change(x->origin, CHANGE_ADD, files, &err);

    load(x, origin, &err, "opened");
    counted_drop(origin);
}

void files_take_names(struct explorer *x, struct words file, const char *done)
{
    struct error err;
    const struct origin *origin = x->origin->change(x->origin, CHANGE_NAMES, file, &err);

    if (!origin || !explorer_adopt(x, origin, x->profile, &err))
        explorer_complain(x, "the names are as before: %s", err.text);
    else if (done || !explorer_say_if_no_names(x))
        explorer_say(x, "%s", done ? done : "loaded");
    counted_drop(origin);
}

void do_reload(struct explorer *x, int unused)
{
    struct error err;

    (void)unused;
    load(x, x->origin, &err, "reloaded");
}

void do_debuginfod(struct explorer *x, int unused)
{
    (void)unused;
    files_change(x, CHANGE_DEBUGINFOD, false, "");
}

void files_change(struct explorer *x, enum origin_change change, bool negated, const char *text)
{
    const char *done = "loaded";
    struct words values = {0};
    struct error err;

    if (change >= CHANGE_NO_INLINE && *text && strcmp(text, "on") != 0 &&
        strcmp(text, "off") != 0) {
        explorer_complain(x, "%s takes no value but on or off",
                          change == CHANGE_NO_INLINE ? "inline" : "debuginfod");
        return;
    }
    if (change == CHANGE_DEBUGINFOD) {
        values =
            negated || strcmp(text, "off") == 0 ? values : words_append(&x->arena, values, "on");
    } else if (change == CHANGE_NO_INLINE) {
        bool is_off = negated || (*text ? strcmp(text, "off") == 0 : x->origin->has_inline);

        values = is_off ? words_append(&x->arena, values, "on") : values;
        done = is_off ? "loaded without inlined frames" : "loaded with inlined frames";
    } else if (change == CHANGE_OPEN && (negated || !*text)) {
        explorer_complain(x, "open needs a file");
        return;
    } else if (*text && !negated) {
        values = change == CHANGE_MAP ? words_append(&x->arena, values, map_value(x, text))
                                      : named_files(&x->arena, text);
    }

    if (change == CHANGE_NAMES) {
        files_take_names(x, values, NULL);
        return;
    }

    if (change == CHANGE_OPEN && x->origin->is_recording)
        done = "loaded in place of the recording";

    const struct origin *origin = x->origin->change(x->origin, change, values, &err);
    if (load(x, origin, &err, done) && change == CHANGE_DEBUGINFOD &&
        profile_fact(x->profile, 0, FACT_DEBUGINFOD))
        explorer_say(x, "debuginfod: %s", profile_fact(x->profile, 0, FACT_DEBUGINFOD));
    counted_drop(origin);
}
