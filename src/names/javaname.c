/*
 * The spellings, of which converters to folded stacks turn each ";" into ":":
 *
 *     Ljava/io/File;::write           perf-map-agent
 *     Ljava/io/File;.write([BI)V      its older form, with a descriptor
 *     java/io/File.write              async-profiler
 */
#include "names/javaname.h"

#include <ctype.h>

static bool is_identifier_char(char c)
{
    return isalnum((uint8_t)c) || c == '_' || c == '$' || (uint8_t)c >= 0x80;
}

static struct span take_class_path(struct span *rest)
{
    size_t len = 0;

    while (len < rest->len && (is_identifier_char(rest->at[len]) || rest->at[len] == '/'))
        len++;
    struct span path = span_head(*rest, len);
    *rest = span_from(*rest, len);
    return path;
}

static void add_dotted(struct buf *out, struct span path)
{
    size_t start = out->len;

    buf_add(out, path);
    for (size_t i = start; i < out->len; i++)
        if (out->at[i] == '/')
            out->at[i] = '.';
}

/* Takes one type off a descriptor, and appends it. */
static bool take_type(struct buf *out, struct span *rest)
{
    static const char letters[] = "BCDFIJSZ";
    static const char *const names[] = {"byte", "char", "double", "float",
                                        "int",  "long", "short",  "boolean"};
    size_t dimensions = 0;

    while (span_strip_prefix(rest, "["))
        dimensions++;

    const char *letter = rest->len ? memchr(letters, rest->at[0], ARRAY_LEN(names)) : NULL;
    if (letter) {
        buf_puts(out, names[letter - letters]);
        *rest = span_from(*rest, 1);
    } else if (span_strip_prefix(rest, "L")) {
        add_dotted(out, take_class_path(rest));
        if (!span_strip_prefix(rest, ";") && !span_strip_prefix(rest, ":"))
            return false;
    } else {
        return false;
    }
    while (dimensions--)
        buf_puts(out, "[]");
    return true;
}

/* write([BI)V becomes write(byte[], int). */
static void add_method(struct buf *out, struct span method)
{
    size_t start = out->len;
    struct span name, rest;

    if (span_split(method, '(', &name, &rest)) {
        bool ok = true;

        buf_add(out, span_head(method, name.len + 1));
        for (const char *comma = ""; ok && !span_starts(rest, ")"); comma = ", ") {
            buf_puts(out, comma);
            ok = take_type(out, &rest);
        }
        buf_puts(out, ok ? ")" : "...)");
        if (ok || rest.len == 0) /* agents cut long names */
            return;
    }
    buf_cut(out, start);
    add_dotted(out, method);
}

static bool is_file_extension(struct span text)
{
    static const char *const extensions[] = {"c",   "cc",    "cpp", "cs",  "go", "h",   "hpp",
                                             "hs",  "java",  "js",  "jsx", "kt", "lua", "mjs",
                                             "php", "pl",    "pm",  "py",  "rb", "rs",  "scala",
                                             "so",  "swift", "ts",  "tsx", "vue"};

    for (size_t i = 0; i < ARRAY_LEN(extensions); i++)
        if (span_is(text, extensions[i]))
            return true;
    return false;
}

/* Go's net/http.Serve and a path such as src/App.js have the shape of java/io/File.write. */
static bool is_bare_method(struct span path, struct span method)
{
    struct span type = span_basename(path), word = take_class_path(&method);

    return type.len && type.len < path.len && islower((uint8_t)path.at[0]) &&
           (isupper((uint8_t)type.at[0]) || memchr(type.at, '$', type.len) ||
            span_find(path, "$$")) &&
           !is_file_extension(word);
}

bool java_name_is_method(struct span name)
{
    struct span rest, method, part;

    if (!span_split_last(span_field(&name, '('), '.', &rest, &method) || method.len == 0 ||
        char_is_digit(method.at[0]) || span_find(method, "/") || is_file_extension(method))
        return false;
    bool is_nested = span_find(rest, "$");
    do
        part = span_basename(take_class_path(&rest));
    while (span_strip_prefix(&rest, "."));
    return rest.len == 0 && part.len && (is_nested || isupper((uint8_t)part.at[0]));
}

/*
 * A class's path without what differs from run to run: a lambda's serial number and address, and a
 * proxy's hash. Scala's Cart$$anonfun$tax$1 has neither.
 */
static struct span stable_part(struct span path)
{
    const char *lambda = span_find(path, "$$Lambda"), *javassist = span_find(path, "_$$_j");
    struct span rest, last;
    uint64_t hash;

    if (lambda) {
        struct span kept = span_between(path.at, lambda + strlen("$$Lambda"));

        rest = span_from(path, kept.len);
        if (rest.len > 1 && !isalpha((uint8_t)rest.at[0]) && char_is_digit(rest.at[1]))
            return kept;
    }
    if (javassist)
        return span_between(path.at, javassist + strlen("_$$"));
    if (span_split_last(path, '$', &rest, &last) && span_strip_suffix(&rest, "$") &&
        span_find(rest, "$$") && span_to_hex(last, &hash))
        return rest;
    return path;
}

void java_name_of_class(struct buf *out, struct span name)
{
    size_t dimensions = 0, len = 0;

    while (span_strip_prefix(&name, "["))
        dimensions++;
    if (!dimensions || name.len > 1 || !take_type(out, &name)) {
        if (dimensions && span_strip_prefix(&name, "L"))
            span_strip_suffix(&name, ";");
        /* No part of a name starts with a digit, but a hidden class's address or hash does. */
        while (len < name.len && !(len + 1 < name.len && char_is_digit(name.at[len + 1]) &&
                                   strchr("+/.", name.at[len])))
            len++;
        add_dotted(out, stable_part(span_head(name, len)));
    }
    while (dimensions--)
        buf_puts(out, "[]");
}

/* A generated class has a serial number or an address, which differs from run to run. */
static void skip_serial(struct span *rest)
{
    while (rest->len > 1 && rest->at[0] == '.' && char_is_digit(rest->at[1])) {
        *rest = span_from(*rest, 1);
        take_class_path(rest);
    }
}

bool java_name_tidy(struct buf *out, struct span name)
{
    struct span rest = name, path = take_class_path(&rest);
    bool has_package = memchr(path.at, '/', path.len);

    if (span_find(path, "$$"))
        skip_serial(&rest);
    bool is_closed = span_starts(rest, ";") || span_starts(rest, ":.") || span_starts(rest, ":::");
    if (is_closed && path.len > 1 && path.at[0] == 'L' &&
        (rest.at[0] == ';' || (has_package && islower((uint8_t)path.at[1]))))
        path = span_from(path, 1);
    else if (!has_package || path.at[0] == '/')
        return false;
    rest = span_from(rest, is_closed);

    const char *separator = span_starts(rest, "::") ? "::" : ".";
    if (!span_strip_prefix(&rest, separator) || (!is_closed && !is_bare_method(path, rest)))
        return false;
    add_dotted(out, stable_part(path));
    buf_puts(out, separator);
    add_method(out, rest);
    return true;
}
