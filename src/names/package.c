/* The package of a function: from its file if possible, else from the shape of its name. */
#include <ctype.h>

#include "names/tidy.h"

static const struct span no_package = {"", 0};

static bool starts_upper(struct span text)
{
    return text.len && isupper((uint8_t)text.at[0]);
}

/* The bytes before the first of these, or all. */
static struct span before_any(struct span text, const char *stops)
{
    size_t len = 0;

    while (len < text.len && !strchr(stops, text.at[len]))
        len++;
    return span_head(text, len);
}

/* ---- By file: JavaScript and Python ---- */

/* The folder after the last one of this name; two folders for @scope/name. */
static struct span installed_in(const char *path, const char *folder)
{
    const char *inside = NULL;

    for (const char *at = strstr(path, folder); at; at = strstr(at + 1, folder))
        if (at[strlen(folder)] == '/' || at[strlen(folder)] == '\\')
            inside = at + strlen(folder) + 1;
    if (!inside)
        return no_package;

    size_t len = strcspn(inside, "/\\:");
    if (inside[0] == '@' && inside[len])
        len += 1 + strcspn(inside + len + 1, "/\\:");
    return (struct span){inside, len};
}

static bool is_script(struct span file)
{
    static const char *const endings[] = {".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".tsx"};

    for (size_t i = 0; i < ARRAY_LEN(endings); i++)
        if (span_ends(before_any(file, "?"), endings[i]))
            return true;
    return span_starts(file, "node:") || span_starts(file, "[eval") || span_starts(file, "file:") ||
           span_starts(file, "http:") || span_starts(file, "https:");
}

/* Node's own scripts are node:fs; before version 15 they had relative paths, such as fs.js. */
static bool is_app_script(struct span file)
{
    return !span_starts(file, "node:") &&
           (strchr("/.[\\", file.at[0]) || memchr(file.at, ':', file.len));
}

static struct span package_of_file(const char *path)
{
    struct span file = span_of(path), package = installed_in(path, "node_modules");

    if (package.len)
        return package;
    if (is_script(file))
        return is_app_script(file) ? SPAN("(app code)") : SPAN("(node api)");
    package = installed_in(path, "site-packages");
    if (!package.len)
        package = installed_in(path, "dist-packages");
    span_strip_suffix(&package, ".py");
    return package;
}

/* ---- Names with dots: Go, Java and .NET ---- */

/* What a C compiler appends to a copy of a function, as in parse.part.0. */
static bool is_clone_suffix(struct span word)
{
    static const char *const suffixes[] = {"part",     "isra",       "cold", "constprop",
                                           "lto_priv", "localalias", "llvm", "__uniq"};

    for (size_t i = 0; i < ARRAY_LEN(suffixes); i++)
        if (span_is(word, suffixes[i]))
            return true;
    return word.len == 0 || char_is_digit(word.at[0]);
}

/* net/http.(*conn).serve: the import path ends at the first dot after its last slash. */
static struct span go_package(struct span path)
{
    struct span last = span_basename(path), package, rest;

    if (!span_split(last, '.', &package, &rest))
        return no_package;
    return span_between(path.at, package.at + package.len);
}

/* java.util of java.util.Map.Entry. If the first part has a capital: all but the last part. */
static struct span class_package(struct span type)
{
    struct span package = no_package, last;

    if (starts_upper(type))
        return span_split_last(type, '.', &package, &last) ? package : no_package;
    for (struct span rest = type; rest.len;) {
        struct span part = span_field(&rest, '.');

        if (starts_upper(part) || !rest.len)
            break;
        package = span_between(type.at, part.at + part.len);
    }
    return package;
}

static struct span dotted_package(struct span name, bool is_go)
{
    struct span path = before_any(name, "([<"), first, rest, type, method;

    if (span_split_last(path, ' ', &first, &rest)) /* after a return type */
        path = rest;
    if (span_split(path, '!', &first, &rest)) /* Namespace!Type.Method */
        return span_starts(rest, "+0x") ? no_package : first;
    if (!span_split(path, '.', &first, &rest) || !first.len || path.at[0] == '/')
        return no_package;
    if (is_go || memchr(path.at, '/', path.len) || !rest.len)
        return go_package(path);
    if (is_clone_suffix(before_any(rest, ".")) || memchr(path.at, '@', path.len))
        return no_package;
    span_split_last(path, '.', &type, &method);

    struct span package = class_package(type);
    return package.len || starts_upper(first) ? package : first;
}

/* ---- Names with scopes: C++ and Rust ---- */

static bool is_word_char(char c)
{
    return isalnum((uint8_t)c) || c == '_' || c == '$' || c == '.' || (uint8_t)c >= 0x80;
}

/* <alloc::vec::Vec<T> as Drop>::drop belongs to the first crate that it names. */
static struct span first_crate(struct span name)
{
    const char *end = span_find(name, "::"), *start = end;

    while (start > name.at && is_word_char(start[-1]))
        start--;
    return span_between(start, end);
}

/* The first scope of the last word before the parameters: earlier words are the return type. */
static struct span outer_scope(struct span name)
{
    struct span scope = no_package;
    const char *word = name.at;
    size_t depth = 0;

    for (struct span rest = name; rest.len;) {
        char c = rest.at[0];

        if (span_strip_prefix(&rest, "(anonymous namespace)")) {
            if (depth == 0 && !scope.len)
                scope = SPAN("(anonymous namespace)");
            continue;
        }
        if (depth == 0 && (c == '(' || span_starts(rest, "::operator") ||
                           (rest.at == word && span_starts(rest, "operator"))))
            return scope.len || c != ':' ? scope : before_any(span_between(word, rest.at), "<");
        if (depth == 0 && !scope.len && span_starts(rest, "::"))
            scope = before_any(span_between(word, rest.at), "<");
        if (depth == 0 && c == ' ' && !span_starts(rest, " [")) {
            scope = no_package;
            word = rest.at + 1;
        }
        depth += c == '<' || c == '{' || c == '[';
        depth -= depth && (c == '}' || c == ']' || (c == '>' && rest.at[-1] != '-'));
        rest = span_from(rest, 1);
    }
    return scope;
}

static struct span scoped_package(struct span name)
{
    struct span scope = name.at[0] == '<' ? first_crate(name) : outer_scope(name);

    if (span_starts(scope, "{")) /* MSVC names some lambdas by a hash alone */
        return no_package;
    /* java.io.File::write */
    return memchr(scope.at, '.', scope.len) ? class_package(scope) : scope;
}

void tidy_package(struct buf *out, const char *name, const char *file, const char *module)
{
    struct span package = package_of_file(file);

    if (!package.len) /* some writers put the script in the name */
        package = installed_in(name, "node_modules");
    if (!package.len && name[0] != ':' && strstr(name, "::"))
        package = scoped_package(span_of(name));
    else if (!package.len)
        package = dotted_package(span_of(name), span_ends(span_of(file), ".go"));
    buf_add(out, package.len ? package : span_of(*module ? module : "(no package)"));
}
