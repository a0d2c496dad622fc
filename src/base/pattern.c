#include "base/pattern.h"

#include <ctype.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/clock.h"
#include "base/text.h"

/* About a millisecond of backtracking on one name. */
enum { MATCH_LIMIT = 1000000 };

static const char special[] = "\\^$.[|()?*+{";

struct pattern {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *context;
    int64_t deadline;
    uint32_t steps;
    char text[64]; /* the start of it, for messages */
};

bool pattern_ignores_case(const char *text)
{
    for (const char *c = text; *c; c++) {
        if (*c == '\\' && c[1])
            c++; /* \S and \W are no capitals */
        else if (*c >= 'A' && *c <= 'Z')
            return false;
    }
    return true;
}

/* The match limit starts afresh for each name, and at each place in it, so it is no clock. */
static int watch_clock(pcre2_callout_block *block, void *context)
{
    enum { STEPS_BETWEEN_LOOKS = 4096 };
    struct pattern *pattern = context;

    (void)block;
    return ++pattern->steps % STEPS_BETWEEN_LOOKS == 0 && clock_cpu_ms() > pattern->deadline
               ? PCRE2_ERROR_CALLOUT
               : 0;
}

struct pattern *pattern_compile(const char *text, struct error *err)
{
    return pattern_compile_until(text, 0, err);
}

struct pattern *pattern_compile_until(const char *text, int64_t deadline, struct error *err)
{
    /* Without UCP, the JIT of PCRE2 10.42 makes \S, \W and \D miss non-ASCII characters. */
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
                       (pattern_ignores_case(text) ? PCRE2_CASELESS : 0) |
                       (deadline ? PCRE2_AUTO_CALLOUT : 0);
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options, &problem, &offset, NULL);

    if (!code) {
        PCRE2_UCHAR reason[128];

        pcre2_get_error_message(problem, reason, sizeof reason);
        error_set(err, ERROR_USAGE,
                  "bad pattern '%.60s': %s at %zu (\\Q in front makes it literal)", text,
                  (const char *)reason, offset);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* matching works without it */

    struct pattern *pattern = NEW(struct pattern);
    pattern->code = code;
    pattern->data = pcre2_match_data_create(1, NULL);
    pattern->context = pcre2_match_context_create(NULL);
    if (!pattern->data || !pattern->context)
        mem_exhausted();
    pcre2_set_match_limit(pattern->context, MATCH_LIMIT);
    pattern->deadline = deadline;
    if (deadline)
        pcre2_set_callout(pattern->context, watch_clock, pattern);
    memcpy(pattern->text, text, MIN(strlen(text), sizeof pattern->text - 1));
    return pattern;
}

enum match pattern_match(struct pattern *pattern, const char *subject, struct error *err)
{
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)subject, PCRE2_ZERO_TERMINATED, 0, 0,
                             pattern->data, pattern->context);

    if (result == PCRE2_ERROR_JIT_STACKLIMIT) /* the interpreter uses the heap instead */
        result = pcre2_match(pattern->code, (PCRE2_SPTR)subject, PCRE2_ZERO_TERMINATED, 0,
                             PCRE2_NO_JIT, pattern->data, pattern->context);
    if (result >= 0)
        return MATCH_YES;
    if (result == PCRE2_ERROR_NOMATCH)
        return MATCH_NO;
    error_set(err, ERROR_USAGE, "pattern '%s' runs away: it hit the matching limit on '%.40s'",
              pattern->text, subject);
    return MATCH_FAILED;
}

static bool is_in_word(const char *at)
{
    return isalnum((uint8_t)at[-1]) && isalnum((uint8_t)at[0]);
}

bool pattern_matches_words(struct pattern *pattern, const char *subject)
{
    const PCRE2_SIZE *found = pcre2_get_ovector_pointer(pattern->data);

    while (found[0] &&
           (is_in_word(subject + found[0]) || is_in_word(subject + MAX(found[0], found[1]))))
        if (!subject[found[0]] ||
            pcre2_match(pattern->code, (PCRE2_SPTR)subject, PCRE2_ZERO_TERMINATED, found[0] + 1, 0,
                        pattern->data, pattern->context) < 0)
            return false;
    return true;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->context);
    pcre2_match_data_free(pattern->data);
    pcre2_code_free(pattern->code);
    free(pattern);
}

bool pattern_escape(struct buf *out, const char *literal)
{
    struct span rest = span_of(literal);

    while (rest.len) {
        const char *start = rest.at;
        uint32_t code = text_next(&rest);

        if (code == TEXT_INVALID) /* no pattern matches such a byte: settle for what precedes it */
            return false;
        if (strchr(special, *start))
            buf_putc(out, '\\');
        if (text_is_safe(code))
            buf_add(out, span_between(start, rest.at));
        else
            buf_printf(out, "\\x{%x}", code);
    }
    return true;
}

void pattern_quote(struct buf *out, const char *literal)
{
    buf_putc(out, '^');
    if (pattern_escape(out, literal))
        buf_putc(out, '$');
}

bool pattern_unquote(struct buf *out, const char *pattern)
{
    struct span rest = span_of(pattern);
    size_t start = out->len;

    if (!span_strip_prefix(&rest, "^") || !span_strip_suffix(&rest, "$"))
        return false;
    for (size_t i = 0; i < rest.len; i++) {
        bool escaped = rest.at[i] == '\\' && i + 1 < rest.len;

        i += escaped;
        if ((strchr(special, rest.at[i]) != NULL) != escaped) {
            buf_cut(out, start);
            return false;
        }
        buf_putc(out, rest.at[i]);
    }
    return true;
}
