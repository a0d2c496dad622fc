#include "view/name_pieces.h"

#include <ctype.h>

#include "names/position.h"

enum { MOST_PIECES = 4096, MOST_IN_BRACKETS = 512 };
/* A name that is shorter, such as "eq" or "func1", says little without its scope. */
enum { ENOUGH_LETTERS = 8 };
/* What each adds to a rank. */
enum {
    STEP_OUT = 2,
    BRACKETS = 3,
    TEMPLATE_ARGUMENT = 2,
    NEXT_ARGUMENT = 6,
    OUTER_SCOPE = 9,
    PARAMETER = 12,
    SCOPE_OF_ARGUMENT = 24,
};

/* The length of the punctuation or keyword that starts here, or 0. */
static size_t glue_length(const char *at, bool is_nested)
{
    static const char *const glues[] = {
        "::",     ", ",    "->",   " as ", " for ",     " const",
        "const ", "impl ", "dyn ", "mut ", "<locals>.", "(anonymous namespace)::",
    };

    for (size_t i = 0; i < ARRAY_LEN(glues); i++) {
        size_t len = *at == *glues[i] ? strlen(glues[i]) : 0;

        if (len && !strncmp(at, glues[i], len) &&
            !(isalpha((uint8_t)at[len - 1]) && isalnum((uint8_t)at[len])))
            return len;
    }
    return strchr(is_nested ? " ,*&/" : " ,*&/.!", *at) != NULL;
}

/* The length of the C++ operator that starts here, without its template arguments; or 0. */
static size_t operator_length(const char *at)
{
    size_t len = strlen("operator");

    if (*at != 'o' || strncmp(at, "operator", len) != 0)
        return 0;
    if (!strncmp(at + len, "()", 2) || !strncmp(at + len, "[]", 2))
        return len + 2;
    if (at[len] == ' ')
        return len + strcspn(at + len, "<(");
    len += MIN(strspn(at + len, "<"), 2U);
    len += strspn(at + len, ">=!+-*/%&|^~");
    return isalpha((uint8_t)at[len - 1]) ? 0 : len + !strncmp(at + len, " <", 2);
}

/* The length of the bracket that closes here, or 0. That of a closure has its number: "#0}". */
static size_t closing_length(const char *at)
{
    size_t number = *at == '#' ? 1 + strspn(at + 1, "0123456789") : 0;

    if (at[number] == '}')
        return number + 1;
    return !strchr(">)]", *at) ? 0 : strncmp(at + 1, "::", 2) ? 1 : 3;
}

/* The length of a name such as Python's <lambda> or Java's <init>, or 0. */
static size_t bracketed_word_length(const char *at)
{
    size_t len = *at == '<' ? 1 + strspn(at + 1, "abcdefghijklmnopqrstuvwxyz") : 0;

    return len && at[len] == '>' ? len + 1 : 0;
}

/* Dots part only the outermost scopes, so that a file in brackets stays one word. */
static struct piece next_piece(const char *at, bool is_nested, char before)
{
    size_t len;

    if (*at == ':' && !strncmp(at, "::<", 3) && strncmp(at, "::<impl ", 8) != 0)
        return (struct piece){.text = {at, 3}, .kind = PIECE_OPEN};
    if (before == '}' && !strncmp(at, "::operator()", 12)) /* every lambda has one */
        return (struct piece){.text = {at, 12}, .kind = PIECE_GLUE};
    if ((len = glue_length(at, is_nested)))
        return (struct piece){.text = {at, len}, .kind = PIECE_GLUE};
    if ((len = before == '.' ? bracketed_word_length(at) : 0))
        return (struct piece){.text = {at, len}, .kind = PIECE_WORD};
    if (strchr("<([{", *at))
        return (struct piece){.text = {at, 1}, .kind = PIECE_OPEN};
    if ((len = closing_length(at)))
        return (struct piece){.text = {at, len}, .kind = PIECE_CLOSE};
    if (!(len = operator_length(at))) {
        do
            len += 1 + strcspn(at + len + 1, is_nested ? "<>()[]{} ,*&/:#" : "<>()[]{} ,*&/:.!");
        while (at[len] == ':' && at[len + 1] != ':');
    }
    return (struct piece){.text = {at, len}, .kind = PIECE_WORD};
}

/* All up to the bracket that closes, as one piece. */
static struct piece rest_of_brackets(const char *start)
{
    const char *at = start;

    for (size_t depth = 0; *at; at++) {
        if (*at == '<' || *at == '(' || *at == '[' || *at == '{')
            depth++;
        else if (((*at == '>' && at[-1] != '-') || *at == ')' || *at == ']' || *at == '}') &&
                 depth-- == 0)
            break;
    }
    return at > start ? (struct piece){.text = span_between(start, at)}
                      : next_piece(start, true, start[-1]);
}

/* Where a last word such as "app.js:12" starts, or else the end. */
static const char *position_of(struct span name)
{
    struct span before, last;
    uint32_t line;

    return span_split_last(name, ' ', &before, &last) && position_strip(&last, &line)
               ? last.at
               : name.at + name.len;
}

static piece_vec cut(const char *name, const char *end)
{
    const char *position = position_of(span_of(name));
    piece_vec pieces = {0};
    uint32_t group = 0, outermost = 0;
    char before = '\0';

    vec_push(&pieces, (struct piece){.text = {name, 0}, .kind = PIECE_OPEN});
    for (const char *at = name; at < end; at += vec_last(&pieces).text.len) {
        uint32_t id = (uint32_t)pieces.len;
        struct piece piece;

        outermost = group ? outermost : id;
        if (id == MOST_PIECES)
            piece = (struct piece){.text = span_of(at)};
        else if (id - outermost > MOST_IN_BRACKETS)
            piece = rest_of_brackets(at);
        else
            piece = next_piece(at, group || at >= position, before);
        if (piece.kind == PIECE_CLOSE && !group) /* it closes nothing */
            piece.kind = PIECE_GLUE;
        piece.text = span_head(piece.text, (size_t)(end - at));
        piece.group = group;
        vec_push(&pieces, piece);
        before = at[piece.text.len - 1];
        if (piece.kind == PIECE_OPEN) {
            group = id;
        } else if (piece.kind == PIECE_CLOSE) {
            pieces.at[group].partner = id;
            group = pieces.at[group].group;
        }
    }
    return pieces;
}

/* Whether it opens the arguments of what precedes it, unlike <T as Trait> or {closure#0}. */
static bool opens_arguments(const struct piece *p)
{
    return p->kind == PIECE_OPEN && p[-1].text.len &&
           (p[-1].kind == PIECE_WORD || strchr(">)]}", p->text.at[-1]));
}

static bool parts_paths(const struct piece *p)
{
    return p->kind == PIECE_GLUE && (*p->text.at == ' ' || *p->text.at == ',') &&
           !span_is(p->text, " const") && !span_is(p->text, " for ");
}

static bool looks_like_type(struct span word)
{
    return isupper((uint8_t)word.at[strspn(word.at, "_")]) || word.at[word.len] == '<';
}

/* A path, such as a::b::c, that is being read backwards. */
struct path {
    uint32_t last, latest; /* of its words */
    uint32_t steps;        /* how many scopes were passed */
    size_t letters;
};

static uint32_t scope_rank(const struct piece *p, const struct path *path)
{
    bool is_owner = path->steps == 1 && (p->kind == PIECE_OPEN || looks_like_type(p->text));
    uint32_t rank = STEP_OUT * path->steps;

    if (path->steps == 0)
        return 0;
    if (p->group)
        return rank + (is_owner ? OUTER_SCOPE : SCOPE_OF_ARGUMENT);
    return rank + (is_owner || path->letters < ENOUGH_LETTERS ? 0 : OUTER_SCOPE);
}

/* Backwards: the last word of each path says most, and each scope less than the one after it. */
static void rank_scopes(piece_vec pieces)
{
    struct path *paths = NEW_ARRAY(struct path, pieces.len); /* one for each bracket */

    for (uint32_t id = (uint32_t)pieces.len - 1; id > 0; id--) {
        struct piece *p = &pieces.at[id];
        struct path *path = &paths[p->group];

        if (parts_paths(p)) {
            *path = (struct path){0};
        } else if (span_is(p->text, "operator()")) { /* a functor goes by its type */
            p->rank = STEP_OUT;
        } else if (p->kind == PIECE_WORD) {
            p->rank = scope_rank(p, path);
            p->needs = path->latest;
            path->last = path->last ? path->last : id;
            path->latest = id;
            path->steps++;
            path->letters += *p->text.at == '<' || operator_length(p->text.at) ? 0 : p->text.len;
        } else if (p->kind == PIECE_OPEN && !opens_arguments(p)) {
            p->rank = scope_rank(p, path);
            p->needs = paths[id].last;
            if (*p->text.at == '{')
                continue;
            path->last = path->last ? path->last : p->needs;
            path->letters += path->steps ? ENOUGH_LETTERS : 0;
            path->steps += path->steps > 0;
        }
    }
    free(paths);
}

/* The blank that follows a return type, or 0. */
static uint32_t end_of_return_type(piece_vec pieces)
{
    for (uint32_t id = 1, blank = 0; id < pieces.len; id++) {
        const struct piece *p = &pieces.at[id];

        if (!p->group && parts_paths(p))
            blank = id;
        if (!p->group && *p->text.at == '(' && opens_arguments(p))
            return blank;
    }
    return 0;
}

/* What the words in a bracket add to their ranks, and what they need if they need no other. */
struct context {
    uint32_t rank, needs;
};

/* Ranks an opening bracket, and returns the context of what it holds. */
static struct context rank_bracket(piece_vec pieces, uint32_t id, struct context around)
{
    struct piece *p = &pieces.at[id];

    if (opens_arguments(p)) {
        p->rank = p[-1].rank + BRACKETS;
        p->needs = id - 1;
        return (struct context){p->rank + (*p->text.at == '(' ? PARAMETER : TEMPLATE_ARGUMENT), id};
    }
    p->rank += around.rank;
    if (*p->text.at == '{') { /* {…#0} marks a closure well enough */
        p->rank--;
        p->needs = around.needs;
        return (struct context){p->rank + RANK_ESSENTIAL + 1, id};
    }
    p->rank += 2; /* after the type in it */
    return (struct context){p->rank - 1, around.needs};
}

/* Forwards: what is in brackets says less than what they belong to, and each argument less. */
static void rank_arguments(piece_vec pieces)
{
    struct context *contexts = NEW_ARRAY(struct context, pieces.len); /* one for each bracket */
    uint32_t blank = end_of_return_type(pieces);

    contexts[0].rank = blank ? RANK_RETURN_TYPE : 1;
    for (uint32_t id = 1; id < pieces.len; id++) {
        struct piece *p = &pieces.at[id];
        struct context *context = &contexts[p->group];

        if (p->kind == PIECE_WORD) {
            p->rank += context->rank;
            p->needs = p->needs ? p->needs : context->needs;
        } else if (p->kind == PIECE_OPEN) {
            contexts[id] = rank_bracket(pieces, id, *context);
        } else if (p->kind == PIECE_CLOSE) {
            p->rank = pieces.at[p->group].rank;
        } else {
            p->rank = p[-1].rank + (p->text.len > 2 ? (uint32_t)p->text.len : 0); /* a keyword */
            p->needs = id - 1;
        }
        if (id == blank)
            context->rank = 1;
        else if (parts_paths(p))
            context->rank += NEXT_ARGUMENT;
    }
    free(contexts);
}

/* A word for each part, the last of which says most. */
static void add_path(piece_vec *pieces, struct span path)
{
    enum { MOST_PARTS = 64 };
    uint32_t first = (uint32_t)pieces->len;

    while (path.len) {
        size_t len = pieces->len - first < MOST_PARTS ? 1 + strcspn(path.at + 1, "/") : path.len;

        vec_push(pieces, (struct piece){.text = span_head(path, len)});
        path = span_from(path, len);
    }
    for (uint32_t id = first, last = (uint32_t)pieces->len - 1; id <= last; id++) {
        pieces->at[id].rank = OUTER_SCOPE + STEP_OUT * (last - id);
        pieces->at[id].needs = id < last ? id + 1 : 0;
    }
}

/* In Python's <method 'get' of 'dict' objects> and <built-in method time.sleep>, few words tell. */
static void rank_builtin(piece_vec pieces)
{
    for (uint32_t id = 1, rank = 1; id < pieces.len; id++) {
        struct piece *p = &pieces.at[id];
        bool tells = p->kind == PIECE_WORD &&
                     (*p->text.at == '\'' ||
                      (p->text.at[p->text.len] == '>' && !span_is(p->text, "objects")));

        p->rank = tells ? rank++ : p->kind == PIECE_OPEN ? RANK_ESSENTIAL : OUTER_SCOPE + id;
        p->needs = p->kind == PIECE_GLUE ? id - 1 : 0;
    }
}

piece_vec name_pieces(const char *name)
{
    /* In Python's "py::Cart.add:/srv/cart.py" the last word is not the function's. */
    const char *colon = strncmp(name, "py::", 4) ? NULL : strchr(name + 4, ':');
    bool has_file = colon && (colon[1] == '/' || colon[1] == '<');
    piece_vec pieces = cut(name, has_file ? colon : name + strlen(name));

    rank_scopes(pieces);
    rank_arguments(pieces);
    if (span_starts(span_of(name), "<built-in ") || span_starts(span_of(name), "<method '"))
        rank_builtin(pieces);
    if (has_file)
        add_path(&pieces, span_of(colon));
    return pieces;
}

struct span name_own_word(piece_vec pieces)
{
    const struct piece *best = pieces.at;

    for (const struct piece *p = pieces.at; p < vec_end(&pieces); p++)
        if (p->kind == PIECE_WORD && (best == pieces.at || p->rank < best->rank))
            best = p;
    return best->text;
}
