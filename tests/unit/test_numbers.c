/* Decimals, weights and their scale, and numbers as people read them. */
#include "support.h"

#include "base/human.h"
#include "base/sort.h"
#include "model/builder.h"

static void assert_parses(const char *text, const char *printed)
{
    struct decimal value;
    struct buf out = {0};

    assert_int_equal(decimal_parse(span_of(text), &value), DECIMAL_OK);
    decimal_print(&out, value);
    assert_string_equal(buf_text(&out), printed);
    buf_free(&out);
}

static void decimals_are_exact_to_nine_places(void **state)
{
    (void)state;
    assert_parses("31.230", "31.23");
    assert_parses("20.", "20");
    assert_parses(".5", "0.5");
    assert_parses("-1.5e3", "-1500");
    assert_parses("1E-3", "0.001");
    assert_parses("0.12345678949999999999", "0.123456789");
    assert_parses("0.9999999996", "1");
    assert_parses("9223372036854775807", "9223372036854775807");
    assert_parses("922337203685477580.66", "922337203685477580.7");
    assert_parses("1e-400", "0");
}

static void bad_decimals_are_told_from_large_ones(void **state)
{
    static const char *const malformed[] = {"", ".", "-", "1.2.3", "1e", "e5", "12x", "0x10"};
    struct decimal value;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(malformed); i++)
        assert_int_equal(decimal_parse(span_of(malformed[i]), &value), DECIMAL_MALFORMED);
    assert_int_equal(decimal_parse(SPAN("9223372036854775808"), &value), DECIMAL_TOO_LARGE);
    assert_int_equal(decimal_parse(SPAN("1e400"), &value), DECIMAL_TOO_LARGE);
}

static bool add_weight(struct builder *b, struct decimal weight)
{
    uint32_t metric = builder_metric(b, SPAN("value"), SPAN("count"), METRIC_AT_START);
    uint32_t thread = builder_thread(b, NO_NUMBER, NO_NUMBER);

    return builder_weigh(b, builder_sample(b, EMPTY_STACK, thread, 0), metric, weight);
}

static void the_scale_rises_with_need_and_falls_to_fit(void **state)
{
    struct builder b;

    (void)state;
    builder_init(&b);
    builder_begin_capture(&b, "test", "test", false);
    assert_true(add_weight(&b, decimal_whole(2)));
    assert_true(add_weight(&b, (struct decimal){1255, 3}));
    assert_int_equal(b.profile->metrics.at[0].scale, 3);
    assert_int_equal(sample_weight(b.profile->metrics.at, 0), 2000);
    assert_true(add_weight(&b, decimal_whole(INT64_MAX / 20)));
    assert_int_equal(b.profile->metrics.at[0].scale, 1);
    assert_int_equal(sample_weight(b.profile->metrics.at, 1), 13);
    assert_false(add_weight(&b, decimal_whole(INT64_MAX)));
    builder_free(&b);
}

static void numbers_read_as_people_say_them(void **state)
{
    (void)state;
    assert_string_equal(human_count(-1234567).text, "-1,234,567");
    assert_string_equal(human_count(-123).text, "-123");
    assert_string_equal(human_share(64476, 74336).text, "86.7%");
    assert_string_equal(human_share(1, 74336).text, "<0.1%");
    assert_string_equal(human_share(74335, 74336).text, "99.9%");
    assert_string_equal(human_share(0, 0).text, "-");
    assert_string_equal(human_weight((struct decimal){12345, 1}, "microseconds").text, "1.23 ms");
    assert_string_equal(human_weight(decimal_whole(3 << 19), "bytes").text, "1.50 MiB");
    assert_string_equal(human_change(decimal_whole(482), "count").text, "+482");
}

static void sorting_is_ordered_and_stable(void **state)
{
    uint64_t seed = 1;

    (void)state;
    for (uint32_t count = 0; count < 3000; count = count * 2 + 1) {
        struct keyed *items = NEW_ARRAY(struct keyed, count);

        for (uint32_t i = 0; i < count; i++)
            items[i] = (struct keyed){random_next(&seed) & 0x8000300000100007, i};
        sort_keyed(items, count);
        for (uint32_t i = 1; i < count; i++)
            assert_true(items[i - 1].key < items[i].key ||
                        (items[i - 1].key == items[i].key && items[i - 1].id < items[i].id));
        free(items);
    }
}

static void texts_sort_as_strcmp_has_them(void **state)
{
    enum { COUNT = 500 };
    static const char *const parts[] = {"", "a", "ab", "12345678", "\xff"};
    struct arena arena = {0};
    const char *texts[COUNT];
    struct keyed items[COUNT];
    uint64_t seed = 2;

    (void)state;
    for (uint32_t i = 0; i < COUNT; i++) {
        texts[i] = "";
        for (int k = 0; k < 4; k++)
            texts[i] = arena_printf(&arena, "%s%s", texts[i],
                                    parts[random_below(&seed, ARRAY_LEN(parts))]);
        items[i].id = i;
    }
    sort_texts(items, COUNT, texts);
    for (size_t i = 1; i < COUNT; i++) {
        int order = strcmp(texts[items[i - 1].id], texts[items[i].id]);

        assert_true(order < 0 || (order == 0 && items[i - 1].id < items[i].id));
    }
    arena_free(&arena);
}

static void hex_is_read_as_strtoull_reads_it(void **state)
{
    static const char others[] = " \t/:@G`g\x10\xb0\xe1";
    uint64_t seed = 16, value;

    (void)state;
    for (int round = 0; round < 20000; round++) {
        char text[40] = {0}, *end;
        size_t digits = 1 + random_below(&seed, 16), len = digits + random_below(&seed, 20);

        for (size_t i = 0; i < len; i++)
            text[i] = "0123456789abcdefABCDEF"[random_below(&seed, 22)];
        if (len > digits)
            text[digits] = others[random_below(&seed, sizeof others - 1)];

        struct span rest = {text, len};
        uint64_t expected = strtoull(text, &end, 16);
        assert_int_equal(span_take_hex(&rest, &value), !*end || char_is_space(*end));
        if (rest.at != text)
            assert_true(value == expected && rest.at == end);
    }
}

static void a_list_of_numbers_holds_what_an_array_would(void **state)
{
    enum { LONGEST = 40 };
    static const int64_t values[] = {
        0, 0, 7, 7, 7, 7, -1, INT32_MAX, INT32_MIN, INT32_MAX + 1L, INT64_MIN};
    uint64_t seed = 32;

    (void)state;
    for (int round = 0; round < 3000; round++) {
        struct numbers list = {0};
        int64_t plain[LONGEST] = {0};
        uint32_t kinds = 1 + random_below(&seed, ARRAY_LEN(values)),
                 first = random_below(&seed, kinds);

        for (int step = 0; step < LONGEST; step++) {
            size_t index =
                random_below(&seed, 4) ? MIN(list.len, LONGEST - 1) : random_below(&seed, LONGEST);

            if (random_below(&seed, 20)) {
                plain[index] = values[first + random_below(&seed, kinds - first)];
                numbers_set(&list, index, plain[index]);
            } else {
                memset(plain + index, 0, (LONGEST - index) * sizeof *plain);
                numbers_resize(&list, index);
            }
            for (size_t i = 0; i < list.len; i++)
                assert_int_equal(numbers_at(&list, i), plain[i]);
        }
        numbers_free(&list);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hex_is_read_as_strtoull_reads_it),
        cmocka_unit_test(a_list_of_numbers_holds_what_an_array_would),
        cmocka_unit_test(decimals_are_exact_to_nine_places),
        cmocka_unit_test(bad_decimals_are_told_from_large_ones),
        cmocka_unit_test(the_scale_rises_with_need_and_falls_to_fit),
        cmocka_unit_test(numbers_read_as_people_say_them),
        cmocka_unit_test(sorting_is_ordered_and_stable),
        cmocka_unit_test(texts_sort_as_strcmp_has_them),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
