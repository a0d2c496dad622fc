#include "symbols/js/script.h"

#include "base/text.h"
#include "io/file.h"
#include "symbols/srcfile.h"

static const char *unescaped(struct arena *arena, struct span url, bool has_escapes)
{
    struct buf path = {0};

    srcfile_plain_path(&path, url, has_escapes);
    const char *copy = arena_copy(arena, buf_span(&path));
    buf_free(&path);
    return copy;
}

const char *script_path(struct arena *arena, const char *url)
{
    const char *name = strstr(url, "://") ? url : span_basename(span_of(url)).at;

    return unescaped(arena, span_between(url, name + strcspn(name, "?#")), strstr(url, "://"));
}

static struct input *open_file(const struct map_search *search, const char *path)
{
    struct error ignored;

    return file_has_content(path) ? input_open(path, search->progress, &ignored) : NULL;
}

/* ---- The script's text ---- */

/* At its parameters; or at a word, for an arrow function and a class without a constructor. */
static bool starts_function(struct span code)
{
    size_t word = 0;

    while (word < code.len && !strchr(" \t\n=(){}[],;.:+-*/<>!&|?'\"`", code.at[word]))
        word++;
    return span_starts(code, "(") || span_starts(code, "async") || span_starts(code, "class") ||
           (word && span_starts(span_trim_left(span_from(code, word)), "=>"));
}

/* Whether the text has a function at each place where the capture has one. */
static bool is_text_of(const struct js_script *script, struct span text)
{
    uint32_t line = 0, column = 0;

    for (const struct js_function *f = script->functions; f < script->functions + script->count;
         f++) {
        for (; line < f->line && text.len; line++, column = 0)
            span_field(&text, '\n');
        while (column < f->column && text.len && text.at[0] != '\n') {
            uint32_t code = text_next(&text);

            column += code > UINT16_MAX && code != TEXT_INVALID ? 2 : 1;
        }
        /* The top level and V8's <...initializer> have no parameters. */
        if ((f->line || f->column) && !span_find(f->name, "<") && !starts_function(text))
            return false;
    }
    return true;
}

/* What the last comment of that kind names. Some tools have its words in their strings. */
static struct span map_url(struct span text)
{
    static const char mark[] = "# sourceMappingURL=";
    struct span url = SPAN("");

    for (const char *found; (found = span_find(text, mark));) {
        text = span_from(text, (size_t)(found - text.at) + strlen(mark));
        struct span line = span_field(&text, '\n'), word = span_word(&line);

        if ((!span_trim(line).len || span_is(span_trim(line), "*/")) && !span_find(word, "\"") &&
            !span_find(word, "'") && !span_find(word, "`"))
            url = word;
    }
    return url;
}

/* ---- Its map ---- */

static struct source_map *read_map(const struct map_search *search, struct input *in)
{
    struct error err;
    struct symfile *file =
        in ? symfile_open(&symfile_source_map, in, search->options, search->warnings, &err) : NULL;

    if (in && !file)
        warnings_add(search->warnings, WARN_DAMAGE, search->capture, 0, "no names from %s",
                     err.text);
    input_close(in);
    return source_map_of(file);
}

static struct source_map *read_inline(const struct map_search *search, const char *script,
                                      struct span digits)
{
    struct buf json = {0};
    struct error ignored;
    unsigned bits = 0, count = 0;

    for (size_t i = 0; i < digits.len && base64_digit(digits.at[i]) >= 0; i++) {
        bits = (bits & 0xff) << 6 | (unsigned)base64_digit(digits.at[i]);
        count += 6;
        if (count >= 8)
            buf_putc(&json, (char)(bits >> (count -= 8)));
    }
    struct source_map *map = read_map(search, input_of_bytes(script, buf_span(&json), 0, &ignored));
    buf_free(&json);
    return map;
}

static struct source_map *map_of_text(const struct map_search *search, const char *script,
                                      struct span text)
{
    struct span url = map_url(text), type;

    if (span_starts(url, "data:") && span_split(url, ',', &type, &url) &&
        span_ends(type, ";base64"))
        return read_inline(search, script, url);

    const char *named = unescaped(search->arena, span_field(&url, '?'), true);
    struct input *in =
        open_file(search, *named == '/' ? named : file_beside(search->arena, script, named));
    return read_map(search,
                    in ? in : open_file(search, arena_printf(search->arena, "%s.map", script)));
}

static bool refuse(const struct js_script *script, const struct source_map *map,
                   const struct map_search *search)
{
    warnings_add(search->warnings, WARN_NOTICE, map->file.path, 0,
                 "not used: it seems to be of another build of %s; --map SCRIPT=FILE insists",
                 script->path);
    return false;
}

/* As when one build is minified and the other is not. */
static bool misses_all(const struct js_script *script, const struct source_map *map)
{
    enum { ENOUGH = 3 };
    size_t named = 0;

    for (size_t i = 0; i < script->count; i++) {
        if (script->functions[i].name.len && source_map_function(map, &script->functions[i]).source)
            return false;
        named += script->functions[i].name.len > 0;
    }
    return named >= ENOUGH && !map->is_damaged;
}

bool script_fits_map(const struct js_script *script, const struct source_map *map,
                     const struct map_search *search)
{
    struct span path = span_of(map->file.path), text;
    struct input *in = span_strip_suffix(&path, ".map")
                           ? open_file(search, arena_copy(search->arena, path))
                           : NULL;
    bool has_changed =
        in && input_peek_all(in, search->options->max_size, &text) && !is_text_of(script, text);

    input_close(in);
    return (!has_changed && !misses_all(script, map) &&
            source_map_fits(map, script->functions, script->count)) ||
           refuse(script, map, search);
}

/* `*changed` becomes the path if it has a map, and is not the script that was profiled. */
static struct source_map *try_place(const struct js_script *script, const struct map_search *search,
                                    const char *path, const char **changed)
{
    struct input *in = open_file(search, path);
    struct span text = SPAN("");
    struct source_map *map = NULL;

    if (!in || input_peek_all(in, search->options->max_size, &text)) {
        if (!in || is_text_of(script, text))
            map = map_of_text(search, path, text);
        else if (map_url(text).len || file_is_regular(arena_printf(search->arena, "%s.map", path)))
            *changed = path;
    }
    input_close(in);
    if (!map || source_map_fits(map, script->functions, script->count))
        return map;
    refuse(script, map, search);
    source_map_free(map);
    return NULL;
}

struct source_map *script_find_map(const struct js_script *script, const struct map_search *search)
{
    const char *path = script->path, *name = span_basename(span_of(path)).at, *changed = NULL;
    const char *copy = file_beside(search->arena, search->capture, name);

    if (!*name || span_starts(span_of(path), "node:"))
        return NULL;
    struct source_map *map = try_place(script, search, path, &changed);
    /* A package's index.js is not the one that was sent along with the capture. */
    if (!map && (changed || !file_is_regular(path)) && !file_is_same(path, copy) &&
        !strstr(path, "node_modules/"))
        map = try_place(script, search, copy, &changed);
    if (!map && changed)
        warnings_add(search->warnings, WARN_NOTICE, changed, 0,
                     "its source map is not used: this is not the build that %s is of",
                     search->capture);
    return map;
}

/* ---- Its sources ---- */

static const char *joined(struct arena *arena, struct span folder, struct span path)
{
    struct span last;

    while (span_strip_prefix(&path, "./") ||
           (span_starts(path, "../") && span_split_last(folder, '/', &folder, &last) &&
            span_strip_prefix(&path, "../")))
        continue;
    return arena_printf(arena, "%.*s/%s", (int)folder.len, folder.at, path.at);
}

const char *script_source_path(struct arena *arena, const struct source_map *map, uint32_t source)
{
    const char *path = unescaped(arena, span_of(strtab_text(&map->texts, source)), true);
    char *real = file_is_regular(map->file.path) ? realpath(map->file.path, NULL) : NULL;
    struct span folder = span_of(real ? arena_copy(arena, span_of(real)) : ""), last;
    const char *scheme = strstr(path, "://"), *in_project = scheme ? strchr(scheme + 3, '/') : NULL;

    free(real);
    if (*path == '/' || !span_split_last(folder, '/', &folder, &last))
        return path;
    if (!in_project)
        return joined(arena, folder, span_of(path));

    /* In webpack://app/./a.ts the path counts from the project's folder, above the map. */
    struct span above = folder;
    do {
        const char *found = joined(arena, above, span_of(in_project + 1));

        if (file_is_regular(found))
            return found;
    } while (span_split_last(above, '/', &above, &last));
    /* A package's code must still be seen to be a package's. */
    return span_find(folder, "/node_modules/") ? joined(arena, folder, span_of(in_project + 1))
                                               : path;
}
