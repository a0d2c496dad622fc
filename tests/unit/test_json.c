/* The JSON scanner, on generated documents that arrive in pieces and that are cut. */
#include "support.h"

#include "base/limits.h"
#include "io/json.h"

/* Opening an input reads this far at once, so documents are put after as many blanks. */
enum { LEAD = 64, DOCUMENTS = 60, MOST_DEPTH = 6 };

/* A document, and what json_describe should make of it. */
struct sample {
    struct buf text, meaning;
    uint64_t random;
};

static void add(struct sample *s, const char *text, const char *meaning)
{
    static const char *const spaces[] = {"", "", "", "", " ", "\r\n\t"};

    buf_puts(&s->text, text);
    buf_puts(&s->text, spaces[random_below(&s->random, ARRAY_LEN(spaces))]);
    buf_puts(&s->meaning, meaning);
}

static void add_string(struct sample *s)
{
    static const char *const pieces[][2] = {
        {"a", "a"},
        {"a longer run of plain text", "a longer run of plain text"},
        {"}],:", "}],:"},
        {"\\\"", "\""},
        {"\\\\", "\\"},
        {"\\/", "/"},
        {"\\b\\f\\n\\r\\t", "\b\f\n\r\t"},
        {"\\u0041", "A"},
        {"\\u00E9", "\xc3\xa9"},
        {"\\u20ac", "\xe2\x82\xac"},
        {"\xe2\x82\xac", "\xe2\x82\xac"},
        {"\\ud83d\\uDE00", "\xf0\x9f\x98\x80"},
        {"\\ud83d.", "\xef\xbf\xbd."},
        {"\\ude00", "\xef\xbf\xbd"},
        {"\\ud83d\\u0041", "\xef\xbf\xbd\x41"},
        {"\\q", "\\q"},
        {"\\u12zz", "\\u12zz"},
        {"\t", "\t"},
    };

    buf_putc(&s->text, '"');
    for (uint32_t left = random_below(&s->random, 5); left; left--) {
        const char *const *piece = pieces[random_below(&s->random, ARRAY_LEN(pieces))];

        buf_puts(&s->text, piece[0]);
        buf_puts(&s->meaning, piece[1]);
    }
    add(s, "\"", "");
}

static void add_scalar(struct sample *s)
{
    static const char *const words[] = {"0", "-12", "1234567890123", "3.25e-2", "true", "null"};
    const char *word = words[random_below(&s->random, ARRAY_LEN(words))];

    if (random_below(&s->random, 2))
        add_string(s);
    else
        add(s, word, word);
}

static struct sample generate(uint64_t seed)
{
    struct sample s = {.random = seed};
    bool is_object[MOST_DEPTH] = {true}, is_first = true;

    buf_printf(&s.text, "%*s", LEAD, "");
    add(&s, "{", "{");
    for (size_t depth = 1, items = 0; depth; items++) {
        uint32_t choice = random_below(&s.random, 8);

        if (items > 25 || (choice < 2 && depth > 1)) {
            const char *closer = is_object[--depth] ? "}" : "]";

            add(&s, closer, closer);
            is_first = false;
            continue;
        }
        add(&s, is_first ? "" : ",", is_first ? "" : ", ");
        if (is_object[depth - 1]) {
            add_string(&s);
            add(&s, ":", "=");
        }
        is_first = choice >= 6 && depth < MOST_DEPTH;
        if (is_first) {
            is_object[depth++] = choice == 6;
            add(&s, choice == 6 ? "{" : "[", choice == 6 ? "{" : "[");
        } else {
            add_scalar(&s);
        }
    }
    buf_cut(&s.text, span_trim_right(buf_span(&s.text)).len);
    return s;
}

/* Not json_init, whose search for a banner would read a short text all at once. */
static struct json scan(struct span text, size_t chunk)
{
    struct error err;
    struct json j = {.in = input_of_bytes("test", text, chunk, &err)};

    assert_non_null(j.in);
    return j;
}

static void finish(struct json *j)
{
    input_close(j->in);
    json_free(j);
}

static enum json_state describe(struct buf *out, struct span text, size_t chunk)
{
    struct json j = scan(text, chunk);

    buf_clear(out);
    json_describe(&j, out);
    assert_true(j.state || (json_at_end(&j) && j.depth == 0));
    finish(&j);
    return j.state;
}

static void every_split_gives_the_same_values(void **state)
{
    struct buf got = {0};

    (void)state;
    for (uint64_t seed = 1; seed <= DOCUMENTS; seed++) {
        struct sample s = generate(seed);

        for (size_t chunk = 1; chunk <= s.text.len; chunk++) {
            assert_int_equal(describe(&got, buf_span(&s.text), chunk), JSON_GOOD);
            assert_string_equal(buf_text(&got), buf_text(&s.meaning));
        }
        buf_free(&s.text);
        buf_free(&s.meaning);
    }
    buf_free(&got);
}

static void every_cut_is_noticed_and_gives_whole_tokens(void **state)
{
    struct buf got = {0};

    (void)state;
    for (uint64_t seed = 1; seed <= DOCUMENTS / 4; seed++) {
        struct sample s = generate(seed);

        for (size_t len = LEAD; len < s.text.len; len++) {
            assert_int_equal(describe(&got, span_head(buf_span(&s.text), len), len % 7), JSON_CUT);
            assert_true(span_starts(buf_span(&s.meaning), buf_text(&got)));
        }
        buf_free(&s.text);
        buf_free(&s.meaning);
    }
    buf_free(&got);
}

static void numbers_are_exact_wherever_they_are_split(void **state)
{
    static const int64_t expected[] = {12000, -1500, 7000, 1, 123456789012345000, -1, -1, -1, -1};
    struct buf text = {0};

    (void)state;
    buf_printf(&text, "%*s[12,-1.5 ,\"7\",0.0005,123456789012345,99999999999999999,null,[1],NaN,]",
               LEAD, "");
    for (size_t chunk = 1; chunk <= text.len; chunk++) {
        struct json j = scan(buf_span(&text), chunk);

        assert_true(json_array(&j));
        for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
            int64_t value = -1;

            assert_true(json_element(&j));
            assert_int_equal(json_scaled(&j, 3, &value), expected[i] != -1);
            assert_int_equal(value, expected[i]);
        }
        assert_false(json_element(&j));
        assert_int_equal(j.state, JSON_GOOD);
        finish(&j);
    }
    buf_free(&text);
}

static void mistakes_have_a_place(void **state)
{
    static const char *const cases[][2] = {
        {"[1 2]", "byte 3: expected ',' or ']'"},
        {"{\"a\":1]", "byte 6: expected ',' or '}'"},
        {"{a:1}", "byte 1: expected a quoted key"},
        {"{\"a\" 1}", "byte 5: expected ':'"},
        {"[,1]", "byte 1: expected a value"},
        {"[nil]", "byte 1: expected a value"},
        {"[\"a\\\nb\"]", "byte 4: expected a closing quote"},
        {"[12", "cut short at byte 3"},
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct json j = scan(span_of(cases[i][0]), 0);
        struct error why;

        json_skip(&j);
        json_explain(&j, &why);
        assert_contains(why.text, cases[i][1]);
        finish(&j);
    }
}

static void assert_limit(const char *start, char filler, size_t count, const char *figure)
{
    size_t len = strlen(start) + count;
    char *text = memset(mem_alloc(len, 1), filler, len);

    if (*start)
        text[0] = *start;
    struct json j = scan((struct span){text, len}, 0);
    json_skip(&j);
    assert_int_equal(j.in->state == INPUT_FAILED, figure != NULL);
    if (figure)
        assert_contains(j.in->error.text, figure);
    finish(&j);
    free(text);
}

static void limits_fail_the_input(void **state)
{
    (void)state;
    assert_limit("", '[', LIMIT_NESTING, NULL);
    assert_limit("", '[', LIMIT_NESTING + 1, "limit of 100,000");
    assert_limit("\"", 'x', LIMIT_TEXT + 1, "limit of 64 MiB");
    assert_limit("[", '1', LIMIT_TEXT + 1, "limit of 64 MiB");
}

static void a_banner_is_stepped_over(void **state)
{
    struct json j = scan(SPAN("[info] saved {1}\n\n  [ {\"ph\" : 1}]"), 0);

    (void)state;
    assert_true(json_mentions(input_window(j.in), "ph"));
    assert_false(json_mentions(SPAN("{\"graph\":[\"ph\"]}"), "ph"));
    json_init(&j, j.in);
    assert_int_equal(j.in->line, 3);
    assert_true(span_starts(input_window(j.in), "[ {"));
    finish(&j);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_split_gives_the_same_values),
        cmocka_unit_test(every_cut_is_noticed_and_gives_whole_tokens),
        cmocka_unit_test(numbers_are_exact_wherever_they_are_split),
        cmocka_unit_test(mistakes_have_a_place),
        cmocka_unit_test(limits_fail_the_input),
        cmocka_unit_test(a_banner_is_stepped_over),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
