/* What is left of a long name in a narrow column, alone and among its neighbours. */
#include "support.h"

#include <fnmatch.h>
#include <locale.h>

#include "base/text.h"
#include "view/shorten.h"

static void shorten(struct buf *out, const char *name, struct words others, int width, bool ascii)
{
    struct canvas canvas = {.ascii = ascii};

    canvas_reset(&canvas, width, 1);
    struct pen pen = area_line((struct area){&canvas, 0, 1}, 0);
    pen_name_among(&pen, name, others);
    buf_clear(out);
    canvas_text(out, &canvas);
    buf_cut(out, out->len - 1);
    canvas_free(&canvas);
}

static void assert_among(const char *name, struct words others, int width, const char *expected)
{
    struct buf text = {0};

    shorten(&text, name, others, width, false);
    assert_string_equal(buf_text(&text), expected);
    buf_free(&text);
}

static void assert_alone(const char *name, int width, const char *expected)
{
    assert_among(name, (struct words){0}, width, expected);
}

/* On a screen that has each of them twice. */
static void assert_pair(const char *a, const char *b, int width, const char *short_a,
                        const char *short_b)
{
    const char *const rows[] = {a, b, b, a};
    struct words others = {rows, ARRAY_LEN(rows)};

    assert_among(a, others, width, short_a);
    assert_among(b, others, width, short_b);
}

static void a_name_keeps_what_says_most_in_the_room_that_it_has(void **state)
{
    const char *mix = "void gfx::Mixer<float, std::less<int>>::mix(int, char const*)";

    (void)state;
    assert_alone(mix, 70, mix);
    assert_alone(mix, 45, "…gfx::Mixer<float, …less<int>>::mix(int, …)");
    assert_alone(mix, 30, "…gfx::Mixer<float, …>::mix(…)");
    assert_alone(mix, 18, "…Mixer<…>::mix(…)");
    assert_alone(mix, 10, "…Mixe…mix…");
    assert_alone(mix, 1, "…");
    assert_alone(mix, 0, "");
    assert_alone("(anonymous namespace)::run(int)", 12, "…run(int)");
    assert_alone("java.util.concurrent.Executor.run", 14, "…Executor.run");
    assert_alone("github.com/a/b.(*Server).Serve", 16, "…(*Server).Serve");
    assert_alone("py::loads:/usr/lib/python3.13/json/__init__.py", 27,
                 "py::loads…/json/__init__.py");
    assert_alone("<built-in method posix.waitpid>", 17, "<…posix.waitpid>");
    assert_alone("<method 'read' of '_io.FileIO' objects>", 8, "…'read'…");
    assert_alone("a_plain_long_name", 8, "a_plain…");
}

static void an_address_keeps_its_end(void **state)
{
    (void)state;
    assert_alone("f_71000754c8", 6, "…754c8");
    assert_alone("demo.exe!+0x1dc4", 8, "…+0x1dc4");
}

static void a_method_keeps_its_type_before_its_trait(void **state)
{
    const char *eq = "<ledger::Transfer as core::cmp::PartialEq>::eq";

    (void)state;
    assert_alone(eq, 12, "…Transfer…eq");
    assert_alone(eq, 20, "<…Transfer as …>::eq");
    assert_alone(eq, 30, "<…Transfer as …PartialEq>::eq");
    assert_alone("core::cmp::impls::<impl core::cmp::PartialEq for u32>::eq", 20,
                 "…<impl …u32>::eq");
}

static void a_closure_keeps_the_function_that_holds_it(void **state)
{
    (void)state;
    assert_alone("ledger::report::balances::{closure#0}", 20, "…balances::{…#0}");
    assert_alone("ledger::report::balances::{{closure}}", 20, "…balances::{{…}}");
    assert_alone("scene::draw(int)::{lambda(Mesh&)#2}::operator()(Mesh&) const", 20,
                 "scene::draw…{…#2}…");
    assert_alone("scene::draw(int)::$_1::operator()(Mesh&) const", 20, "…draw…$_1::operator…");
    assert_alone("example.com/shop.(*Server).Serve.func1", 20, "…Server…Serve.func1");
    assert_alone("OrderBook.cancel.<locals>.<lambda>", 20, "…cancel.…<lambda>");
}

static void an_operator_is_no_bracket(void **state)
{
    (void)state;
    assert_alone("Vec<int, 3>::operator<<(long long)", 22, "Vec<…3>::operator<<(…)");
    assert_alone("bool std::operator< <Mesh, Light>(Mesh, Light)", 24, "…std::operator< <Mesh…>…");
    assert_alone("std::unique_ptr<Mesh>::operator->() const", 26, "…unique_ptr…operator->()…");
    assert_alone("bool ops::Less::operator()<float const*>(float const*) const", 30,
                 "…ops::Less::operator()<…>(…)…");
    assert_alone("operator new[](unsigned long, std::nothrow_t const&)", 20, "operator new[](…)");
}

static void neighbours_keep_what_tells_them_apart(void **state)
{
    (void)state;
    assert_pair("ledger::import::run::{closure#0}", "ledger::export::run::{closure#0}", 20,
                "…import::run::{…#0}", "…export::run::{…#0}");
    assert_pair("<Id as core::fmt::Debug>::fmt", "<Id as core::fmt::Display>::fmt", 20,
                "<Id as …Debug>::fmt", "<Id…Display>::fmt");
    assert_pair("void std::sort<Iter<Mesh*>, draw()::{lambda()#1}>(Iter<Mesh*>)",
                "void std::sort<Iter<Mesh*>, draw()::{lambda()#2}>(Iter<Mesh*>)", 20,
                "…std::sort<…#1}>(…)", "…std::sort<…#2}>(…)");
    assert_pair("shop.Orders.find(java.lang.String, int)",
                "shop.Orders.find(java.lang.String, long)", 20, "…Orders.find(…int)",
                "…Orders.find(…long)");
    assert_pair("(anonymous) bundle.min.js:1:2345", "(anonymous) bundle.min.js:1:9345", 20,
                "(anonymous) …2345", "(anonymous) …9345");
    assert_pair("update_all_the_particles_early", "update_all_the_particles_late", 20,
                "update_all_the…early", "update_all_the_…late");
    assert_pair("日本語のとても長い関数その一です", "日本語のとても長い関数その二です", 20,
                "日本語のとても長…一…", "日本語のとても長…二…");
}

static void a_name_that_only_mentions_another_takes_no_room_from_it(void **state)
{
    (void)state;
    assert_pair("checks::is_nonoverlapping", "checks::is_nonoverlapping::runtime", 16,
                "…is_nonoverlapp…", "…is_nono…runtime");
}

static void names_that_no_clue_tells_apart_are_numbered(void **state)
{
    (void)state;
    assert_pair("wrap<Box<Box<Box<Box<Box<int>>>>>>", "wrap<Box<Box<Box<Box<Box<Box<int>>>>>>>", 14,
                "wrap…int… (2)", "wrap<Box…Box…>");
}

static void an_ascii_screen_counts_what_it_spells_out(void **state)
{
    struct buf text = {0};

    (void)state;
    shorten(&text, "shop::caf\xc3\xa9::open\xff(int, int)", (struct words){0}, 22, true);
    assert_string_equal(buf_text(&text), "~caf\\u00e9::open\\xff~");
    buf_free(&text);
}

static void a_huge_name_keeps_its_own_word(void **state)
{
    enum { DEPTH = 20000 };
    struct buf name = {0};

    (void)state;
    buf_puts(&name, "app::Tree");
    for (int i = 0; i < DEPTH; i++)
        buf_puts(&name, "<Node");
    assert_alone(buf_text(&name), 16, "app::Tree<Node<…");
    for (int i = 0; i < DEPTH; i++)
        buf_putc(&name, '>');
    buf_puts(&name, "::walk");
    assert_alone(buf_text(&name), 20, "…Tree<Node<…>>::walk");
    buf_free(&name);
}

/* Names of one screen share a seed and stray from it now and then, so that they are much alike. */
static void random_name(struct buf *out, uint64_t shared, uint64_t *own)
{
    static const char *const parts[] = {
        "::",       "::",          "::",       ".",          "<",           "<",
        ">",        ">",           "(",        ")",          "[",           "]",
        "{",        "}",           ", ",       " as ",       "->",          "#",
        "_",        "&",           "!+0x1dc4", "71000754c8", "eq",          "Vec",
        "sort",     "sort_by_key", "HashMap",  "operator",   "{closure#0}", "{closure#1}",
        "<lambda>", " app.js:12",  "日本",     "e\xcc\x81",  "\xff",        "\x80",
        "\xe6\x97", "\x1b",
    };

    buf_clear(out);
    for (uint32_t count = 1 + random_below(&shared, 30); count > 0; count--) {
        uint32_t part = random_below(&shared, ARRAY_LEN(parts));

        buf_puts(out, parts[random_below(own, 12) ? part : random_below(own, ARRAY_LEN(parts))]);
    }
    buf_putc(out, 'z');
}

/* On an ASCII screen: it is the name, with a mark for each gap, and perhaps a number. */
static void assert_made_from(const char *name, struct span shown)
{
    struct buf spelled = {0}, glob = {0};
    struct span before, number;

    if (span_ends(shown, ")") && span_split_last(shown, ' ', &before, &number) &&
        number.at[0] == '(' && char_is_digit(number.at[1]))
        shown = before;
    for (size_t i = 0; i < shown.len; i++) {
        if (shown.at[i] == '~')
            buf_putc(&glob, '*');
        else
            buf_printf(&glob, "\\%c", shown.at[i]);
    }
    text_escape_ascii(&spelled, span_of(name));
    assert_int_equal(fnmatch(buf_text(&glob), buf_text(&spelled), 0), 0);
    buf_free(&glob);
    buf_free(&spelled);
}

static void different_names_never_look_the_same(void **state)
{
    enum { SCREENS = 400, ROWS = 16, LEAST_WIDTH = 12 };
    struct buf names[ROWS] = {0}, shown[ROWS] = {0};
    const char *rows[ROWS];
    uint64_t seed = 1;

    (void)state;
    for (int screen = 0; screen < SCREENS; screen++) {
        uint64_t shared = random_next(&seed);
        int width = (int)random_below(&seed, 50);
        bool ascii = random_below(&seed, 2) == 0;

        for (size_t i = 0; i < ROWS; i++) {
            random_name(&names[i], shared, &seed);
            rows[i] = buf_text(&names[i]);
        }
        for (size_t i = 0; i < ROWS; i++) {
            int indent = (int)random_below(&seed, 3);

            shorten(&shown[i], rows[i], (struct words){rows, ROWS}, width + indent, ascii);
            if (ascii && width > 0)
                assert_made_from(rows[i], buf_span(&shown[i]));
            for (size_t j = 0; j < i && width >= LEAST_WIDTH; j++)
                if (strcmp(rows[i], rows[j]) != 0)
                    assert_string_not_equal(buf_text(&shown[i]), buf_text(&shown[j]));
        }
    }
    for (size_t i = 0; i < ROWS; i++) {
        buf_free(&names[i]);
        buf_free(&shown[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_keeps_what_says_most_in_the_room_that_it_has),
        cmocka_unit_test(an_address_keeps_its_end),
        cmocka_unit_test(a_method_keeps_its_type_before_its_trait),
        cmocka_unit_test(a_closure_keeps_the_function_that_holds_it),
        cmocka_unit_test(an_operator_is_no_bracket),
        cmocka_unit_test(neighbours_keep_what_tells_them_apart),
        cmocka_unit_test(a_name_that_only_mentions_another_takes_no_room_from_it),
        cmocka_unit_test(names_that_no_clue_tells_apart_are_numbered),
        cmocka_unit_test(an_ascii_screen_counts_what_it_spells_out),
        cmocka_unit_test(a_huge_name_keeps_its_own_word),
        cmocka_unit_test(different_names_never_look_the_same),
    };

    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
