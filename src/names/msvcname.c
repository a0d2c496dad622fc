/*
 * A decorated name is ? NAME SCOPE... @ KIND TYPE, with the innermost scope first:
 *
 *     ?knead@Dough@oven@@QEAAXHAEBU12@@Z    oven::Dough::knead(int, oven::Dough const&)
 *
 * A digit repeats an earlier name or parameter.
 */
#include "names/msvcname.h"

#include "names/msvcscan.h"

static const char anonymous[] = "(anonymous namespace)";

/* The text on each side of a declarator: "void (*" and ")(int)". */
struct type {
    const char *left, *right;
    unsigned qualifiers; /* not yet in `left` */
};

/* A name or a scope. What only the rest of the symbol tells is missing from the start of `text`. */
struct part {
    enum { ORDINARY, CONSTRUCTOR, DESTRUCTOR, CONVERSION } kind;
    const char *text;
    struct known_name *known; /* or NULL */
};

struct signature {
    struct type result;
    const char *parameters; /* in brackets, and then the qualifiers of `this` */
};

/* ---- Types ---- */

/* NOLINTBEGIN(misc-no-recursion): each cycle passes take_type or take_symbol, which count depth. */
static struct type take_type(struct parser *p);
static const char *take_symbol(struct parser *p);
static const char *take_path(struct parser *p);

static const char *left_text(struct parser *p, struct type type)
{
    return type.qualifiers ? JOIN(p, type.left, qualifier_text(type.qualifiers)) : type.left;
}

static const char *type_text(struct parser *p, struct type type)
{
    return JOIN(p, left_text(p, type), type.right);
}

/* A function that returns the type, or an array of it. */
static struct type with_suffix(struct parser *p, struct type type, const char *suffix)
{
    return (struct type){JOIN(p, left_text(p, type), *type.right ? "" : " "),
                         JOIN(p, suffix, type.right), 0};
}

static const char *take_parameters(struct parser *p)
{
    const char *list = "";

    if (take(p, "X"))
        return list;
    while (!p->failed && !take(p, "@")) {
        if (take(p, "Z"))
            return JOIN(p, list, *list ? ", ..." : "...");

        size_t before = p->rest.len;
        int digit = take_digit(p);
        const char *text = digit < 0 ? type_text(p, take_type(p)) : p->seen->parameters[digit];

        if (before - p->rest.len > 1 && p->seen->parameter_count < REPEATABLE)
            p->seen->parameters[p->seen->parameter_count++] = text;
        list = text ? JOIN(p, list, *list ? ", " : "", text) : fail(p);
    }
    return list;
}

static struct signature take_signature(struct parser *p, bool has_this)
{
    struct signature signature = {.result = {"", "", 0}};
    const char *qualifiers = "", *reference = "";

    if (has_this) {
        skip_pointer_marks(p);
        reference = take(p, "G") ? " &" : take(p, "H") ? " &&" : "";
        qualifiers = qualifier_text(expect_one_of(p, "ABCD"));
    }
    expect_one_of(p, "ABCDEFGHIJMQw"); /* the calling convention */
    if (!take(p, "@")) {
        unsigned of_result = take(p, "?") ? expect_one_of(p, "ABCD") : 0;

        signature.result = take_type(p);
        signature.result.qualifiers |= of_result;
    }

    const char *list = take_parameters(p);
    bool is_noexcept = take(p, "_E");
    expect(p, is_noexcept ? "" : "Z");
    signature.parameters =
        JOIN(p, "(", list, ")", qualifiers, reference, is_noexcept ? " noexcept" : "");
    return signature;
}

static struct type take_function_type(struct parser *p, bool has_this)
{
    struct signature signature = take_signature(p, has_this);

    return with_suffix(p, signature.result, signature.parameters);
}

static struct type take_pointer(struct parser *p, const char *sign, unsigned qualifiers)
{
    const char *owner = NULL; /* of a member */
    struct type to;

    if (take(p, "6")) {
        to = take_function_type(p, false);
    } else if (take(p, "8")) {
        owner = take_path(p);
        to = take_function_type(p, true);
    } else {
        skip_pointer_marks(p);
        unsigned code = expect_one_of(p, "ABCDQRST");
        owner = code >= 4 ? take_path(p) : NULL;
        to = take_type(p);
        to.qualifiers |= code % 4;
    }

    bool binds_tighter = *to.right == '(' || *to.right == '[';
    const char *before = binds_tighter ? "(" : owner ? " " : "";
    const char *after = !binds_tighter ? "" : *to.right == '[' ? ") " : ")";
    return (struct type){JOIN(p, left_text(p, to), before, owner ? JOIN(p, owner, "::") : "", sign),
                         JOIN(p, after, to.right), qualifiers};
}

static struct type take_array(struct parser *p)
{
    const char *bounds = "";

    for (unsigned rank = expect_one_of(p, "0123456789") + 1; rank > 0; rank--)
        bounds = JOIN(p, bounds, "[", take(p, "A@") ? "" : take_number(p), "]");
    return with_suffix(p, take_type(p), bounds);
}

static struct type take_compound_type(struct parser *p)
{
    int pointer = take_one_of(p, "PQRS");

    if (pointer >= 0)
        return take_pointer(p, "*", (unsigned)pointer);
    if (take(p, "A"))
        return take_pointer(p, "&", 0);
    if (take(p, "$$Q"))
        return take_pointer(p, "&&", 0);
    if (take(p, "Y") || take(p, "$$BY"))
        return take_array(p);
    if (take(p, "$$A6"))
        return take_function_type(p, false);
    if (take(p, "$$A8@@"))
        return take_function_type(p, true);
    if (take(p, "$$C")) {
        unsigned qualifiers = expect_one_of(p, "ABCD");
        struct type type = take_type(p);

        type.qualifiers |= qualifiers;
        return type;
    }
    /* A union, struct or class; clang's <auto>; an enum; an alias template. */
    bool is_named = take_one_of(p, "TUV?") >= 0 || take(p, "W4") || take(p, "$$Y");
    return (struct type){is_named ? take_path(p) : fail(p), "", 0};
}

static struct type take_type(struct parser *p)
{
    struct type type = {++p->depth > MOST_DEPTH ? fail(p) : take_code(p, plain_types), "", 0};

    if (!type.left)
        type = take_compound_type(p);
    p->depth--;
    return type;
}

/* ---- Names ---- */

static const char *take_argument(struct parser *p)
{
    bool is_auto = take(p, "$M");

    if (is_auto)
        take_type(p);
    if (take(p, is_auto ? "0" : "$0"))
        return take_number(p);
    if (take(p, is_auto ? "1" : "$1"))
        return JOIN(p, "&", take_symbol(p));
    if (is_auto)
        return fail(p);
    return take(p, "$E") ? take_symbol(p) : type_text(p, take_type(p));
}

static const char *take_arguments(struct parser *p)
{
    const char *list = "";

    while (!p->failed && !take(p, "@"))
        if (!take(p, "$$V") && !take(p, "$$$V") && !take(p, "$S") && !take(p, "$$Z")) /* of packs */
            list = JOIN(p, list, *list ? ", " : "", take_argument(p));
    return JOIN(p, "<", list, span_ends(span_of(list), ">") ? " >" : ">");
}

static struct part remember(struct parser *p, const char *text)
{
    struct part part = {.text = text};

    if (p->seen->name_count < REPEATABLE) {
        part.known = &p->seen->names[p->seen->name_count++];
        part.known->text = text;
    }
    return part;
}

static struct part take_special(struct parser *p)
{
    const char *text;

    if (take(p, "0"))
        return (struct part){.kind = CONSTRUCTOR, .text = ""};
    if (take(p, "B"))
        return (struct part){.kind = CONVERSION, .text = ""};
    if ((text = take_code(p, destructors)))
        return (struct part){.kind = DESTRUCTOR, .text = text};
    text = take_code(p, operators);
    return (struct part){.text = text ? JOIN(p, "operator", text) : fail(p)};
}

/* A word, a repeat, an operator or a template. Only a scope's template can be repeated. */
static struct part take_part(struct parser *p)
{
    int digit = take_digit(p);

    if (digit >= 0) {
        struct known_name *known = &p->seen->names[digit];

        return (struct part){.text = known->text ? known->text : fail(p), .known = known};
    }
    if (!take(p, "?$"))
        return take(p, "?") ? take_special(p) : remember(p, take_word(p));

    struct repeats *outside = p->seen, inside = {0};
    p->seen = &inside;
    struct part part = take(p, "?") ? take_special(p) : remember(p, take_word(p));
    const char *space = span_ends(span_of(part.text), "<") ? " " : "";
    part = (struct part){.kind = part.kind, .text = JOIN(p, part.text, space, take_arguments(p))};
    p->seen = outside;
    return part;
}

static struct part take_scope(struct parser *p)
{
    if (take(p, "?A")) {
        span_field(&p->rest, '@'); /* a hash of the file */
        for (size_t i = 0; i < p->seen->name_count; i++)
            p->oddities += p->seen->names[i].text == anonymous;
        return p->counts_anonymous ? remember(p, anonymous) : (struct part){.text = anonymous};
    }
    if (span_starts(p->rest, "?$")) {
        struct part part = take_part(p);

        return remember(p, part.kind == ORDINARY ? part.text : fail(p));
    }
    if (!take(p, "?"))
        return take_part(p);
    take_number(p); /* of a block in the function that follows */
    expect(p, "?");
    return (struct part){.text = take_symbol(p)};
}

/* Takes the scopes of a name, and returns them as a prefix. `owner` gets the innermost. */
static const char *take_scopes(struct parser *p, struct part inner, const char **owner)
{
    const char *prefix = "";

    for (bool is_last = false; !is_last;) {
        is_last = p->failed || take(p, "@");
        struct part scope = is_last ? (struct part){.text = ""} : take_scope(p);

        if (inner.known && inner.known->scope)
            p->oddities += strcmp(inner.known->scope, scope.text) != 0;
        else if (inner.known)
            inner.known->scope = scope.text;
        if (owner && !*prefix)
            *owner = scope.text;
        if (!is_last)
            prefix = JOIN(p, scope.text, "::", prefix);
        inner = scope;
    }
    return prefix;
}

static const char *take_path(struct parser *p)
{
    struct part name = take_scope(p);

    return name.text == anonymous ? fail(p) : JOIN(p, take_scopes(p, name, NULL), name.text);
}

/* ---- Symbols ---- */

/* What follows a symbol's name. A variable has no parameters, and `thunk` is what it is called. */
static struct signature take_kind(struct parser *p, const char **thunk)
{
    enum { METHOD, STATIC, VIRTUAL, THUNK, SORTS, FREE = 3 * SORTS }; /* for each access */
    struct signature variable = {.result = {"", "", 0}, .parameters = ""};

    take(p, "$$J0"); /* extern "C" */
    if (take(p, "9"))
        return variable;
    if (take_one_of(p, "01234") >= 0) {
        take_type(p);
        skip_pointer_marks(p);
        if (expect_one_of(p, "ABCDQRST") >= 4)
            take_path(p);
        return variable;
    }
    if (take(p, "$")) {
        *thunk = "virtual thunk to ";
        expect_one_of(p, "024");
        take_number(p);
        take_number(p);
        return take_signature(p, true);
    }

    unsigned kind = expect_one_of(p, "ACEGIKMOQSUWY");
    if (kind % SORTS == THUNK) {
        *thunk = "non-virtual thunk to ";
        take_number(p);
    }
    return take_signature(p, kind != FREE && kind % SORTS != STATIC);
}

static const char *take_declaration(struct parser *p)
{
    /* The name of a function's exception handler is put before that of the function, uncounted. */
    bool is_handler = span_starts(p->rest, "dtor$") || span_starts(p->rest, "catch$");
    struct part name = is_handler ? (struct part){.text = take_word(p)} : take_part(p);
    const char *owner = "", *thunk = "", *scopes = take_scopes(p, name, &owner), *stem = "";
    struct signature signature = take_kind(p, &thunk);

    if (!*signature.parameters && span_ends(span_of(name.text), ">"))
        return fail(p); /* a variable's template can be repeated too, and was not counted */
    if (name.kind == CONVERSION) {
        stem = JOIN(p, "operator ", type_text(p, signature.result));
    } else if (name.kind != ORDINARY) {
        stem = *owner ? arena_copy(p->arena, (struct span){owner, strcspn(owner, "<")}) : fail(p);
        stem = JOIN(p, name.kind == DESTRUCTOR ? "~" : "", stem);
    }
    return JOIN(p, thunk, scopes, stem, name.text, signature.parameters);
}

static const char *take_symbol(struct parser *p)
{
    if (p->depth >= MOST_DEPTH || !take(p, "?"))
        return fail(p);
    p->depth++;

    const char *role = take_code(p, initializers), *text;
    if (role && span_starts(p->rest, "?") && !span_starts(p->rest, "?$")) { /* of a member */
        text = take_symbol(p);
        expect(p, "@@YAXXZ");
        text = JOIN(p, role, text, "()");
    } else {
        text = JOIN(p, role ? role : "", take_declaration(p));
    }
    p->depth--;
    return text;
}
/* NOLINTEND(misc-no-recursion) */

struct reading {
    const char *text;
    size_t oddities; /* SIZE_MAX if it failed */
};

static struct reading read_name(struct arena *arena, struct span name, bool counts_anonymous)
{
    struct repeats seen = {0};
    struct parser p = {
        .rest = name, .seen = &seen, .arena = arena, .counts_anonymous = counts_anonymous};
    const char *text = take_symbol(&p);

    return (struct reading){text, p.failed || p.rest.len ? SIZE_MAX : p.oddities};
}

/* MSVC writes the hash of an anonymous namespace in small letters, and clang in capitals. */
static bool may_be_clangs_anonymous(struct span name)
{
    const char *at = span_find(name, "?A0x");
    struct span rest = at ? span_between(at, name.at + name.len) : SPAN("");
    struct span hash = span_field(&rest, '@');

    for (size_t i = 0; i < hash.len; i++)
        if (hash.at[i] >= 'a' && hash.at[i] <= 'f')
            return false;
    return hash.len > 0;
}

bool msvc_demangle(struct buf *out, struct span name)
{
    if (!span_starts(name, "?") || name.len > LONGEST_NAME)
        return false;

    struct arena arena = {0};
    struct reading best = read_name(&arena, name, true);
    /* Up to version 22 clang does not count those namespaces, which shifts what each digit means.
     */
    if (may_be_clangs_anonymous(name)) {
        struct reading other = read_name(&arena, name, false);

        if (other.oddities < best.oddities)
            best = other;
        else if (other.oddities == best.oddities && strcmp(other.text, best.text) != 0)
            best.oddities = SIZE_MAX;
    }
    if (best.oddities != SIZE_MAX)
        buf_puts(out, best.text);
    arena_free(&arena);
    return best.oddities != SIZE_MAX;
}
