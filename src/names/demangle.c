#include "names/demangle.h"

#include <ctype.h>
#include <setjmp.h>

#include "base/text.h"
#include "base/vec.h"

#ifdef HAVE_LIBIBERTY
#include <libiberty/demangle.h>

/*
 * A mangled name refers back to its own parts, so a short one can stand for an endless text.
 * libiberty bounds its recursion (it refuses C++ names of over 1,024 bytes), but not its work.
 */
enum { LONGEST_MANGLED = 16 << 10, LONGEST_PLAIN = 64 << 10, MOST_PARTS = 50000 };

struct sink {
    struct buf *out;
    size_t limit;
    bool is_rust;
    jmp_buf give_up;
};

static void collect(const char *text, size_t len, void *context)
{
    struct sink *sink = context;

    buf_add(sink->out, (struct span){text, len});
    /* Only around an identifier does the Rust demangler hold memory; punctuation soon follows. */
    if (sink->out->len > sink->limit && (!sink->is_rust || len == 1))
        longjmp(sink->give_up, 1);
}

static bool run_demangler(struct buf *out, const char *mangled, bool is_rust)
{
    struct sink sink = {.out = out, .limit = out->len + LONGEST_PLAIN, .is_rust = is_rust};

    if (setjmp(sink.give_up) == 0) {
        if (sink.is_rust
                ? rust_demangle_callback(mangled, 0, collect, &sink)
                : cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI, collect, &sink))
            return true;
    }
    buf_cut(sink.out, sink.limit - LONGEST_PLAIN);
    return false;
}

/* ---- C++ ---- */

/* The kinds of part that do not keep two others in `s_binary`. */
static bool is_leaf(enum demangle_component_type type)
{
    static const enum demangle_component_type leaves[] = {
        DEMANGLE_COMPONENT_NAME,           DEMANGLE_COMPONENT_OPERATOR,
        DEMANGLE_COMPONENT_BUILTIN_TYPE,   DEMANGLE_COMPONENT_EXTENDED_OPERATOR,
        DEMANGLE_COMPONENT_SUB_STD,        DEMANGLE_COMPONENT_CHARACTER,
        DEMANGLE_COMPONENT_NUMBER,         DEMANGLE_COMPONENT_TEMPLATE_PARAM,
        DEMANGLE_COMPONENT_FUNCTION_PARAM, DEMANGLE_COMPONENT_UNNAMED_TYPE,
        DEMANGLE_COMPONENT_FIXED_TYPE,     DEMANGLE_COMPONENT_CTOR,
        DEMANGLE_COMPONENT_DTOR,
    };

    for (size_t i = 0; i < ARRAY_LEN(leaves); i++)
        if (type == leaves[i])
            return true;
    return false;
}

/* Whether the name's parts, each counted as often as it is referred to, are few enough. */
static bool has_few_parts(const char *mangled)
{
    void *block = NULL;
    const struct demangle_component *root =
        cplus_demangle_v3_components(mangled, DMGL_PARAMS | DMGL_ANSI, &block);
    size_t block_size = 2 * strlen(mangled) * sizeof *root, count = 0;
    VEC(const struct demangle_component *) waiting = {0};

    vec_push(&waiting, root);
    while (waiting.len && count < MOST_PARTS) {
        const struct demangle_component *part = waiting.at[--waiting.len];

        /* All parts lie in the block, which guards against kinds that a later libiberty adds. */
        if (!part || (uintptr_t)part - (uintptr_t)block >= block_size || is_leaf(part->type))
            continue;
        count++;
        vec_push(&waiting, part->u.s_binary.left);
        if (part->type != DEMANGLE_COMPONENT_LAMBDA && part->type != DEMANGLE_COMPONENT_DEFAULT_ARG)
            vec_push(&waiting, part->u.s_binary.right);
    }
    vec_free(&waiting);
    free(block);
    return root && count < MOST_PARTS;
}

/* To expand a parameter pack, libiberty searches its pattern without printing a thing. */
static bool packs_are_safe(const char *mangled)
{
    enum { FEW_REFERENCES = 16 };
    size_t references = 0;

    for (const char *c = mangled; *c; c++)
        references += *c == '_';
    if (references <= FEW_REFERENCES ||
        !(strstr(mangled, "Dp") || strstr(mangled, "sp") || strstr(mangled, "sZ")))
        return true;
    return has_few_parts(mangled);
}

static bool demangle_itanium(struct buf *out, const char *mangled)
{
    enum { LONGEST_CXX = DEMANGLE_RECURSION_LIMIT / 2 };

    /* Rust's legacy symbols are valid C++ too, so they are tried first. */
    if (strstr(mangled, "17h") && run_demangler(out, mangled, true))
        return true;
    return strlen(mangled) <= LONGEST_CXX && packs_are_safe(mangled) &&
           run_demangler(out, mangled, false);
}

/* ---- Rust v0 ---- */

/* FG or DG, and a long number: it may declare more lifetimes than libiberty can ever count. */
static bool may_bind_many(const char *at)
{
    enum { HARMLESS_DIGITS = 2 };
    size_t digits = 0;

    if ((at[0] != 'F' && at[0] != 'D') || at[1] != 'G')
        return false;
    while (digits <= HARMLESS_DIGITS && isalnum((uint8_t)at[2 + digits]))
        digits++;
    return digits > HARMLESS_DIGITS;
}

/*
 * Those letters also occur in hashes and identifiers. So the G is swapped for a letter that means
 * nothing there, and swapped back afterwards: that spoils only a real declaration.
 */
static bool demangle_v0(struct buf *out, char *mangled)
{
    const char *spare = "HJVWZ";
    size_t start = out->len;
    bool swapped = false;

    while (*spare && strchr(mangled, *spare))
        spare++;
    for (char *at = mangled; *at; at++) {
        if (!may_bind_many(at))
            continue;
        if (!*spare)
            return false;
        at[1] = *spare;
        swapped = true;
    }
    if (!run_demangler(out, mangled, true))
        return false;
    for (size_t i = start; swapped && i < out->len; i++)
        if (out->at[i] == *spare)
            out->at[i] = 'G';
    return true;
}

static bool demangle_symbol(struct buf *out, struct span name)
{
    const char *at_sign = memchr(name.at, '@', name.len); /* @plt, or @@VERSION */
    struct span symbol = at_sign ? span_between(name.at, at_sign) : name;
    struct span suffix = span_from(name, symbol.len);
    char mangled[LONGEST_MANGLED + 1];

    if (span_starts(symbol, "__")) /* as on macOS */
        symbol = span_from(symbol, 1);
    if (symbol.len > LONGEST_MANGLED || !(span_starts(symbol, "_Z") || span_starts(symbol, "_R")))
        return false;
    memcpy(mangled, symbol.at, symbol.len);
    mangled[symbol.len] = '\0';
    if (!(mangled[1] == 'Z' ? demangle_itanium(out, mangled) : demangle_v0(out, mangled)))
        return false;
    buf_add(out, suffix);
    return true;
}

#else

static bool demangle_symbol(struct buf *out, struct span name)
{
    (void)out;
    (void)name;
    return false;
}

#endif

/* ---- Rust names that a C++ demangler has been over ---- */

static bool strip_rust_hash(struct span *name)
{
    enum { DIGITS = 16 };
    struct span rest = span_head(*name, name->len - MIN(name->len, DIGITS));
    uint64_t hash;

    if (!span_strip_suffix(&rest, "::h") || !rest.len ||
        !span_to_hex(span_from(*name, name->len - DIGITS), &hash))
        return false;
    *name = rest;
    return true;
}

/* Takes an escape such as $LT$ or $u20$ off the front, and appends its character. */
static bool take_rust_escape(struct buf *out, struct span *rest)
{
    static const char *const escapes[][2] = {{"SP", "@"}, {"BP", "*"}, {"RF", "&"}, {"LT", "<"},
                                             {"GT", ">"}, {"LP", "("}, {"RP", ")"}, {"C", ","}};
    struct span inside, after;
    uint64_t code;
    char utf8[4];

    if (rest->at[0] != '$' || !span_split(span_head(span_from(*rest, 1), 8), '$', &inside, &after))
        return false;

    struct span plain = {utf8, 0}, digits = inside;
    for (size_t i = 0; i < ARRAY_LEN(escapes); i++)
        if (span_is(inside, escapes[i][0]))
            plain = span_of(escapes[i][1]);
    if (span_strip_prefix(&digits, "u") && span_to_hex(digits, &code) && code >= ' ' &&
        code < 0xd800)
        plain.len = text_encode((uint32_t)code, utf8);
    if (plain.len == 0)
        return false;
    buf_add(out, plain);
    *rest = span_from(*rest, inside.len + 2);
    return true;
}

static void unescape_rust(struct buf *out, struct span name)
{
    for (struct span rest = name; rest.len;) {
        /* A part of the path that starts with an escape has an underscore put before it. */
        if (span_starts(rest, "_$") && (rest.at == name.at || rest.at[-1] == ':'))
            rest = span_from(rest, 1);
        if (span_strip_prefix(&rest, "..")) {
            buf_puts(out, "::");
        } else if (!take_rust_escape(out, &rest)) {
            buf_putc(out, rest.at[0]);
            rest = span_from(rest, 1);
        }
    }
}

static bool has_rust_escapes(struct span name)
{
    return memchr(name.at, '$', name.len) &&
           (span_find(name, "$LT$") || span_find(name, "$u7b$") || span_find(name, "$u20$"));
}

bool demangle(struct buf *out, struct span name)
{
    struct span stem = name;

    if (span_starts(stem, "_") && demangle_symbol(out, stem))
        return true;
    if (span_starts(stem, "_Z") || span_starts(stem, "__Z"))
        return false;

    bool had_hash = strip_rust_hash(&stem);
    if (has_rust_escapes(stem) || (had_hash && !memchr(stem.at, '<', stem.len)))
        unescape_rust(out, stem);
    else if (stem.len < name.len)
        buf_add(out, stem);
    else
        return false;
    return true;
}
