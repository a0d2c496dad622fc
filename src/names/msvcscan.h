/*
 * The state, codes and words of MSVC's decorated names, for msvcname.c alone, which has their
 * grammar. A failure empties the input, which ends each loop, so no step is checked by its caller.
 */
#pragma once

#include "base/arena.h"

/* Repeats let a short name stand for an endless text, so all the text that is made is counted. */
enum { LONGEST_NAME = 16 << 10, LONGEST_PLAIN = 64 << 10, MOST_TEXT = 2 << 20, MOST_DEPTH = 100 };
enum { REPEATABLE = 10 };

struct known_name {
    const char *text, *scope; /* the scope that followed it first, or NULL */
};

/* What a digit can stand for. Each template has its own. */
struct repeats {
    struct known_name names[REPEATABLE];
    const char *parameters[REPEATABLE];
    size_t name_count, parameter_count;
};

struct parser {
    struct span rest;
    struct repeats *seen;
    struct arena *arena;
    bool counts_anonymous; /* a digit can stand for an anonymous namespace */
    bool failed;
    size_t depth, made;
    size_t
        oddities; /* signs of a misreading: a name that changed its scope, or was spelled twice */
};

/* ---- Codes: each table ends with a row of NULLs ---- */

struct code {
    const char *code, *text;
};

static const struct code plain_types[] = {
    {"X", "void"},
    {"C", "signed char"},
    {"D", "char"},
    {"E", "unsigned char"},
    {"F", "short"},
    {"G", "unsigned short"},
    {"H", "int"},
    {"I", "unsigned int"},
    {"J", "long"},
    {"K", "unsigned long"},
    {"_J", "long long"},
    {"_K", "unsigned long long"},
    {"_L", "__int128"},
    {"_M", "unsigned __int128"},
    {"M", "float"},
    {"N", "double"},
    {"O", "long double"},
    {"_N", "bool"},
    {"_W", "wchar_t"},
    {"_Q", "char8_t"},
    {"_S", "char16_t"},
    {"_U", "char32_t"},
    {"$$T", "decltype(nullptr)"},
    {"_P", "auto"},
    {"_T", "decltype(auto)"},
    {0},
};

/* What follows the word "operator". */
static const struct code operators[] = {
    {"2", " new"},    {"3", " delete"},    {"4", "="},           {"5", ">>"},    {"6", "<<"},
    {"7", "!"},       {"8", "=="},         {"9", "!="},          {"A", "[]"},    {"C", "->"},
    {"D", "*"},       {"E", "++"},         {"F", "--"},          {"G", "-"},     {"H", "+"},
    {"I", "&"},       {"J", "->*"},        {"K", "/"},           {"L", "%"},     {"M", "<"},
    {"N", "<="},      {"O", ">"},          {"P", ">="},          {"Q", ","},     {"R", "()"},
    {"S", "~"},       {"T", "^"},          {"U", "|"},           {"V", "&&"},    {"W", "||"},
    {"X", "*="},      {"Y", "+="},         {"Z", "-="},          {"_0", "/="},   {"_1", "%="},
    {"_2", ">>="},    {"_3", "<<="},       {"_4", "&="},         {"_5", "|="},   {"_6", "^="},
    {"_U", " new[]"}, {"_V", " delete[]"}, {"__L", " co_await"}, {"__M", "<=>"}, {0},
};

/* Those that the compiler writes are tagged, so that they stay apart from the author's own. */
static const struct code destructors[] = {
    {"1", ""}, {"_D", "[vbase]"}, {"_E", "[vector deleting]"}, {"_G", "[deleting]"}, {0},
};

static const struct code initializers[] = {
    {"?__E", "dynamic initializer for "},
    {"?__F", "atexit destructor for "},
    {0},
};

/* ---- Small steps ---- */

static inline const char *fail(struct parser *p)
{
    p->failed = true;
    p->rest.len = 0;
    return "";
}

#define JOIN(p, ...) join(p, (const char *const[]){__VA_ARGS__, NULL})

static inline const char *join(struct parser *p, const char *const *parts)
{
    size_t len = 0;

    for (size_t i = 0; parts[i]; i++)
        len += strlen(parts[i]);
    if (p->failed || len > LONGEST_PLAIN || (p->made += len) > MOST_TEXT)
        return fail(p);

    char *text = arena_alloc(p->arena, len + 1);
    for (char *end = text; *parts; parts++)
        end = stpcpy(end, *parts);
    return text;
}

static inline bool take(struct parser *p, const char *code)
{
    return span_strip_prefix(&p->rest, code);
}

static inline void expect(struct parser *p, const char *code)
{
    if (!take(p, code))
        fail(p);
}

/* The place of the next character among these, or -1. */
static inline int take_one_of(struct parser *p, const char *letters)
{
    const char *found = p->rest.len && p->rest.at[0] ? strchr(letters, p->rest.at[0]) : NULL;

    p->rest = span_from(p->rest, found != NULL);
    return found ? (int)(found - letters) : -1;
}

static inline unsigned expect_one_of(struct parser *p, const char *letters)
{
    int place = take_one_of(p, letters);

    if (place < 0)
        fail(p);
    return (unsigned)MAX(place, 0);
}

static inline int take_digit(struct parser *p)
{
    return take_one_of(p, "0123456789");
}

static inline const char *take_code(struct parser *p, const struct code *table)
{
    while (table->code && !(p->rest.len && p->rest.at[0] == *table->code && take(p, table->code)))
        table++;
    return table->text;
}

/* The digits are 1 to 10; other numbers are hexadecimal, in letters. */
static inline const char *take_number(struct parser *p)
{
    const char *sign = take(p, "?") ? "-" : "";
    int digit = take_digit(p);
    unsigned long long value = (unsigned)(digit + 1);

    while (digit < 0 && !p->failed && !take(p, "@"))
        value = value << 4 | expect_one_of(p, "ABCDEFGHIJKLMNOP");
    return arena_printf(p->arena, "%s%llu", sign, value);
}

static inline const char *take_word(struct parser *p)
{
    struct span word;

    if (!span_split(p->rest, '@', &word, &p->rest) || !word.len || word.at[0] == '?')
        return fail(p);
    if (!span_starts(word, "<") || !span_ends(word, ">"))
        return arena_copy(p->arena, word);
    /* What has no name goes in braces: <lambda_1> is {lambda#1}. */
    word = span_between(word.at + 1, word.at + word.len - 1);
    bool is_lambda = !span_starts(word, "lambda_invoker") && span_strip_prefix(&word, "lambda_");
    return JOIN(p, is_lambda ? "{lambda#" : "{", arena_copy(p->arena, word), "}");
}

/* They come before the qualifiers of what a pointer points to, and of `this`. */
static inline void skip_pointer_marks(struct parser *p)
{
    take(p, "E"); /* 64 bits wide */
    take(p, "I"); /* __restrict */
    take(p, "F"); /* __unaligned */
}

static inline const char *qualifier_text(unsigned qualifiers)
{
    static const char *const texts[] = {"", " const", " volatile", " const volatile"};

    return texts[qualifiers];
}
