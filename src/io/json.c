/*
 * Each call first tries the usual case, a whole token with no space or escape in the window. It
 * needs no check for the window's end, since the zeros that follow it are part of no token.
 */
#include "io/json.h"

#include <inttypes.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/limits.h"
#include "io/json_escape.h"

/* Keeps a general case out of line, so that the usual one needs no stack frame. */
#define APART __attribute__((noinline))

enum { END = -1 };

void json_free(struct json *j)
{
    buf_free(&j->text);
    vec_free(&j->closers);
}

void json_explain(const struct json *j, struct error *err)
{
    if (j->state == JSON_MALFORMED)
        error_set(err, ERROR_INPUT, "bad JSON at byte %" PRIu64 ": expected %s",
                  input_offset(j->in), j->expected);
    else
        error_set(err, ERROR_INPUT, "the JSON is cut short at byte %" PRIu64, j->in->filled);
}

/* ---- Tokens ---- */

static bool stop_cut(struct json *j)
{
    j->state = JSON_CUT;
    return false;
}

/* Stops at the byte that `look` gave. */
static bool stop_at(struct json *j, int found, const char *expected)
{
    j->expected = expected;
    j->state = found == END ? JSON_CUT : JSON_MALFORMED;
    return false;
}

static APART int look_past_space(struct json *j)
{
    struct input *in = j->in;

    do {
        for (; char_is_space(*in->next); in->next++)
            in->line += *in->next == '\n';
    } while (in->next == in->end && input_peek(in, 1).len);
    return in->next == in->end ? END : (uint8_t)*in->next;
}

/* The next byte that is not white space, which is then first in the window; or END. */
static inline int look(struct json *j)
{
    uint8_t c = (uint8_t)*j->in->next;

    return c > ' ' ? c : look_past_space(j);
}

/* The first quote, backslash or control byte. */
static inline const char *plain_end(const char *at)
{
#ifdef __SSE2__
    for (;; at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
        __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1)), bytes);
        __m128i marks = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        unsigned found = (unsigned)_mm_movemask_epi8(_mm_or_si128(controls, marks));

        if (found)
            return at + __builtin_ctz(found);
    }
#else
    while (*at != '"' && *at != '\\' && (uint8_t)*at >= ' ')
        at++;
    return at;
#endif
}

static bool check_length(struct json *j, size_t length)
{
    if (length <= LIMIT_TEXT)
        return true;
    input_fail(j->in, "a string or number is longer than the limit of %d MiB", LIMIT_TEXT >> 20);
    return stop_cut(j);
}

/* Brings the whole string into the window, and finds its closing quote. */
static bool measure_string(struct json *j, size_t *quote)
{
    struct input *in = j->in;

    for (size_t at = 1;;) {
        at = (size_t)(plain_end(in->next + at) - in->next);
        if (!check_length(j, at - 1))
            return false;
        struct span window = input_peek(in, at + 2);
        if (at >= window.len)
            return stop_cut(j);
        if (window.at[at] == '"') {
            *quote = at;
            return true;
        }
        /* A stray quote then spoils one line only; and zeros are what a crash leaves. */
        if (window.at[at] == '\n' || window.at[at] == '\0') {
            input_take(in, at);
            return stop_at(j, window.at[at], "a closing quote");
        }
        at += window.at[at] == '\\' && at + 1 < window.len && window.at[at + 1] != '\n' ? 2 : 1;
    }
}

/* Leaves the string in `text`, where reading on does not disturb it. */
static APART bool copy_string(struct json *j, struct span *text)
{
    size_t quote = 0;

    if (!measure_string(j, &quote))
        return false;
    json_unescape(&j->text, (struct span){j->in->next + 1, quote - 1});
    input_take(j->in, quote + 1);
    *text = buf_span(&j->text);
    return true;
}

static inline bool take_string(struct json *j, struct span *text)
{
    const char *start = j->in->next + 1, *end = plain_end(start);

    if (*end != '"')
        return copy_string(j, text);
    *text = span_between(start, end);
    j->in->next = end + 1;
    return true;
}

static bool is_word_byte(int c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '.' ||
           c == '-' || c == '+';
}

static bool is_number(struct span word)
{
    return word.len && (char_is_digit(word.at[0]) || word.at[0] == '-');
}

static bool take_word(struct json *j, struct span *word)
{
    struct input *in = j->in;
    size_t len = 0;

    do {
        while (is_word_byte(in->next[len]))
            len++;
        if (!check_length(j, len))
            return false;
    } while (in->next + len == in->end && input_peek(in, len + 1).len > len);
    if (in->next + len == in->end && j->depth) /* more digits may have followed */
        return stop_cut(j);
    *word = (struct span){in->next, len};
    if (!is_number(*word) && !span_is(*word, "null") && !span_is(*word, "true") &&
        !span_is(*word, "false") && !span_is(*word, "NaN") && !span_is(*word, "Infinity"))
        return stop_at(j, len ? 0 : look(j), "a value");
    input_take(in, len);
    return true;
}

/* ---- Structure ---- */

enum json_type json_peek(struct json *j)
{
    int c = j->state ? END : look(j);

    return c == '{'          ? JSON_OBJECT
           : c == '['        ? JSON_ARRAY
           : c == '"'        ? JSON_STRING
           : is_word_byte(c) ? JSON_WORD
                             : JSON_NOTHING;
}

bool json_at_end(struct json *j)
{
    return look(j) == END;
}

static bool descend(struct json *j)
{
    if (j->depth == LIMIT_NESTING) {
        input_fail(j->in, "the JSON is nested deeper than the limit of 100,000 levels");
        return stop_cut(j);
    }
    input_take(j->in, 1);
    j->depth++;
    j->is_first = true;
    return true;
}

static bool enter(struct json *j, char opener)
{
    if (!j->state && look(j) == opener)
        return descend(j);
    json_skip(j);
    return false;
}

bool json_object(struct json *j)
{
    return enter(j, '{');
}

bool json_array(struct json *j)
{
    return enter(j, '[');
}

/* Moves to the next item of the innermost object or array, or leaves it. */
static APART bool advance(struct json *j, char closer)
{
    if (j->state)
        return false;
    int c = look(j);
    bool is_parted = j->is_first;

    j->is_first = false;
    if (c == ',' && !is_parted) {
        input_take(j->in, 1);
        c = look(j);
        is_parted = true;
    }
    if (c == closer) {
        input_take(j->in, 1);
        j->depth--;
        return false;
    }
    return (is_parted && c != END) || stop_at(j, c, closer == '}' ? "',' or '}'" : "',' or ']'");
}

bool json_element(struct json *j)
{
    const char *at = j->in->next;

    if (j->state || j->is_first || at[0] != ',' || at[1] <= ' ' || at[1] == ']')
        return advance(j, ']');
    input_take(j->in, 1);
    return true;
}

static APART bool take_any_member(struct json *j, struct span *key)
{
    if (!advance(j, '}'))
        return false;
    if (*j->in->next != '"')
        return stop_at(j, 0, "a quoted key");

    const char *start = j->in->next + 1, *end = plain_end(start);
    if (end[0] == '"' && end[1] == ':') {
        *key = span_between(start, end);
        j->in->next = end + 2;
        return true;
    }
    if (!copy_string(j, key))
        return false;
    int c = look(j);
    if (c != ':')
        return stop_at(j, c, "':'");
    input_take(j->in, 1);
    return true;
}

bool json_member(struct json *j, struct span *key)
{
    const char *at = j->in->next;

    if (j->state || (!j->is_first && *at++ != ',') || *at++ != '"')
        return take_any_member(j, key);
    const char *end = plain_end(at);
    if (end[0] != '"' || end[1] != ':')
        return take_any_member(j, key);
    j->is_first = false;
    j->in->next = end + 2;
    *key = span_between(at, end);
    return true;
}

static inline void describe(struct buf *out, struct span text)
{
    if (out)
        buf_add(out, text);
}

/* Takes a string or word, or opens an object or array. */
static void walk_in(struct json *j, struct buf *out)
{
    int c = look(j);
    struct span text;

    if (c == '{' || c == '[') {
        describe(out, c == '{' ? SPAN("{") : SPAN("["));
        if (descend(j))
            vec_push(&j->closers, c == '{' ? '}' : ']');
    } else if (c == '"' ? take_string(j, &text) : take_word(j, &text)) {
        describe(out, text);
    }
}

/* Closes what ends here. True if a value follows. */
static bool walk_on(struct json *j, struct buf *out)
{
    for (; j->closers.len && !j->state; j->closers.len--) {
        bool is_object = vec_last(&j->closers) == '}', is_first = j->is_first;
        struct span key = SPAN("");

        if (is_object ? json_member(j, &key) : json_element(j)) {
            describe(out, is_first ? SPAN("") : SPAN(", "));
            describe(out, key);
            describe(out, is_object ? SPAN("=") : SPAN(""));
            return true;
        }
        if (!j->state)
            describe(out, is_object ? SPAN("}") : SPAN("]"));
    }
    return false;
}

void json_describe(struct json *j, struct buf *out)
{
    if (j->state)
        return;
    j->closers.len = 0;
    do
        walk_in(j, out);
    while (walk_on(j, out));
}

void json_skip(struct json *j)
{
    json_describe(j, NULL);
}

struct span json_glance(struct json *j)
{
    enum { MOST_BYTES = 1024 };
    bool is_object = json_peek(j) == JSON_OBJECT;
    struct span ahead = span_head(input_window(j->in), is_object ? MOST_BYTES : 0);
    const char *brace = memchr(ahead.at, '}', ahead.len);

    ahead.len = brace ? (size_t)(brace + 1 - ahead.at) : 0;
    return memchr(ahead.at, '\n', ahead.len) ? span_head(ahead, 0) : ahead;
}

bool json_resume(struct json *j, uint32_t depth)
{
    struct input *in = j->in;
    char last = 0;
    bool may_start = false; /* a line has just begun, or "}," has just passed */

    while (j->state == JSON_MALFORMED && input_peek(in, 1).len) {
        char c = *in->next;

        if (c == '{' && may_start) {
            j->state = JSON_GOOD;
            j->depth = depth;
            j->is_first = true;
            return true;
        }
        in->line += c == '\n';
        may_start = c == '\n' || (c == ',' && last == '}') || (may_start && char_is_space(c));
        last = c;
        input_take(in, 1);
    }
    return false;
}

/* ---- Values ---- */

static APART bool take_any_text(struct json *j, struct span *text)
{
    struct span word;

    if (!j->state && look(j) == '"')
        return take_string(j, text);
    if (json_peek(j) != JSON_WORD) {
        json_skip(j);
        return false;
    }
    if (!take_word(j, &word) || !is_number(word))
        return false;
    *text = word;
    return true;
}

bool json_text(struct json *j, struct span *text)
{
    return !j->state && *j->in->next == '"' ? take_string(j, text) : take_any_text(j, text);
}

/* Finds the end of a whole number without a sign or exponent, which surely fits; or NULL. */
static inline const char *scan_digits(const struct json *j, int64_t *value)
{
    enum { MOST_DIGITS = 18 };
    const char *start = j->in->next + (*j->in->next == ' '), *at = start;
    uint64_t sum = 0;

    for (unsigned digit; (digit = (uint8_t)*at - (unsigned)'0') <= 9; at++)
        sum = sum * 10 + digit;
    if (j->state || at == start || at - start > MOST_DIGITS ||
        (*at != ',' && *at != '}' && *at != ']'))
        return NULL;
    *value = (int64_t)sum;
    return at;
}

bool json_decimal(struct json *j, struct decimal *value)
{
    struct decimal parsed = {0};
    const char *end = scan_digits(j, &parsed.digits);
    struct span text;

    if (end)
        j->in->next = end;
    else if (!take_any_text(j, &text) || decimal_parse(text, &parsed) != DECIMAL_OK)
        return false;
    *value = parsed;
    return true;
}

static APART bool take_any_number(struct json *j, int scale, int64_t *value)
{
    struct span text;
    int64_t scaled;

    if (!take_any_text(j, &text) || !decimal_parse_scaled(text, scale, &scaled))
        return false;
    *value = scaled;
    return true;
}

bool json_scaled(struct json *j, int scale, int64_t *value)
{
    static const int32_t powers[DECIMAL_MAX_SCALE + 1] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    int64_t number;
    const char *end = scan_digits(j, &number);

    if (!end || __builtin_mul_overflow(number, powers[scale], &number))
        return take_any_number(j, scale, value);
    j->in->next = end;
    *value = number;
    return true;
}
