/*
 * A pull scanner for JSON. It holds one token at a time, however large the document is.
 *
 *     if (json_object(j))
 *         while (json_member(j, &key))
 *             if (span_is(key, "ts"))
 *                 json_integer(j, &ts);
 *             else
 *                 json_skip(j);
 *
 * Each member and element must be followed by exactly one call that takes a value. A value of
 * another type than was asked for is skipped, and the call returns false. A span is good until
 * the next call.
 *
 * Where the text is cut or malformed the scanner stops: every call returns false, so all loops
 * end, and `state` says why. No part of a cut token is handed out. A limit fails the input.
 *
 * Beyond the standard it takes what tracers write: a comma before a closing bracket, NaN and
 * Infinity, and in strings tabs, bad UTF-8 and backslashes that escape nothing.
 */
#pragma once

#include "base/decimal.h"
#include "base/vec.h"
#include "io/input.h"

/* JSON_FINISHED is for callers to set, where their format lets a document stop early. */
enum json_state { JSON_GOOD, JSON_CUT, JSON_MALFORMED, JSON_FINISHED };

/* JSON_WORD is a number, true, false or null. JSON_NOTHING is no value at all. */
enum json_type { JSON_NOTHING, JSON_OBJECT, JSON_ARRAY, JSON_STRING, JSON_WORD };

struct json {
    struct input *in; /* its `line` follows the scanner */
    enum json_state state;
    const char *expected; /* with JSON_MALFORMED, what should be at input_offset */
    uint32_t depth;       /* of open objects and arrays */
    bool is_first;        /* nothing has been taken from the innermost of them */
    struct buf text;      /* a string that could not be lent from the window */
    VEC(char) closers;    /* of what json_skip has open */
};

/* From the first line that opens an object or an array of them; empty if there is none. */
struct span json_below_banner(struct span head);
/* Whether the text has this key anywhere, at any depth. For probes. */
bool json_mentions(struct span head, const char *key);

/* Starts at the document, below any banner. Borrows `in`. */
void json_init(struct json *j, struct input *in);
void json_free(struct json *j);
/* What stopped the scanner, and at which byte. */
void json_explain(const struct json *j, struct error *err);

/* The type of the next value, which is not taken. */
enum json_type json_peek(struct json *j);
/* Whether only white space is left. */
bool json_at_end(struct json *j);

/* Enter a value, which must then be walked until json_member or json_element is false. */
bool json_object(struct json *j);
bool json_array(struct json *j);
bool json_member(struct json *j, struct span *key);
bool json_element(struct json *j);

/* A string, or a number as it is written. These set nothing when they return false. */
bool json_text(struct json *j, struct span *text);
/* A number, quoted or not: as it is, times 10^scale (0 to 9), and rounded to a whole. */
bool json_decimal(struct json *j, struct decimal *value);
bool json_scaled(struct json *j, int scale, int64_t *value);

static inline bool json_integer(struct json *j, int64_t *value)
{
    return json_scaled(j, 0, value);
}

void json_skip(struct json *j);
/* Skips a value, and appends it as people read it, without quotes: {a=1, b=[x, y]}. */
void json_describe(struct json *j, struct buf *out);

/*
 * For memoizing small objects that repeat: the next bytes up to a '}', if they are at hand and on
 * one line; else empty. Once the same bytes have been scanned as one whole object, input_take may
 * stand in for scanning them again.
 */
struct span json_glance(struct json *j);

/*
 * After JSON_MALFORMED inside an array of objects whose elements lie at `depth`: moves on to what
 * looks like the next of them, for json_element. False, and still stopped, if there is none.
 */
bool json_resume(struct json *j, uint32_t depth);
