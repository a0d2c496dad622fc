/* Telling a symbol file of another build from the right one. */
#include "analysis/misfit.h"
#include "base/limits.h"
#include "formats/readers.h"
#include "support.h"

#define BEFORE "data/chains.prof"
#define BEFORE_MAP "data/demo.map"
#define AFTER "tests/fixtures/totk/chains-after.prof"
#define AFTER_MAP "tests/fixtures/totk/demo-after.map"
#define RENDER "tests/fixtures/totk/render.prof"

/* A file of the source tree, or else this text. */
struct given {
    const char *path, *text;
    bool is_base;
};

static struct profile *load_given(const struct given *given)
{
    struct load_file files[4];
    struct buf contents[ARRAY_LEN(files)] = {0};
    struct load_request request = {
        .readers = readers, .files = files, .symbols.max_size = LIMIT_HELD};
    struct error err;

    for (size_t i = 0; given[i].path; i++) {
        if (given[i].text)
            buf_add(&contents[i], span_of(given[i].text));
        else
            read_source_file(&contents[i], given[i].path);
        files[request.file_count++] = (struct load_file){
            .path = given[i].path, .is_base = given[i].is_base, .bytes = buf_span(&contents[i])};
    }

    struct profile *profile = load_profile(&request, NULL, &err);
    assert_non_null(profile);
    for (size_t i = 0; i < ARRAY_LEN(contents); i++)
        buf_free(&contents[i]);
    return profile;
}

#define LOAD(...) load_given((const struct given[]){__VA_ARGS__, {0}})

/* `expected` lists the sides that have a misfit. Frees the profile. */
static void expect(struct profile *profile, const char *expected)
{
    misfit_vec misfits = {0};
    struct buf sides = {0};

    misfits_find(profile, &misfits);
    for (size_t i = 0; i < misfits.len; i++) {
        const struct misfit *misfit = &misfits.at[i];
        const struct mapping *mapping = &profile->mappings.at[misfit->mapping];

        assert_true(profile->modules.at[mapping->module].is_main);
        assert_in_range(misfit->odd, 5, misfit->seen);
        buf_printf(&sides, "%s%s", i ? " " : "",
                   profile->captures.at[mapping->capture].is_base ? "base" : "current");
    }
    assert_string_equal(buf_text(&sides), expected);
    buf_free(&sides);
    vec_free(&misfits);
    profile_free(profile);
}

/* ---- Recorded profiles ---- */

static void right_maps_fit(void **state)
{
    (void)state;
    expect(LOAD({.path = BEFORE}, {.path = BEFORE_MAP}, {.path = "tests/fixtures/totk/gpudrv.map"}),
           "");
    expect(LOAD({.path = BEFORE}, {.path = "tests/fixtures/totk/demo.msvc.map"}), "");
    expect(LOAD({.path = AFTER}, {.path = AFTER_MAP}), "");
    expect(LOAD({.path = RENDER}, {.path = BEFORE_MAP}), "");
    expect(LOAD({.path = "data/dense.prof.f299"}, {.path = BEFORE_MAP}), "");
}

static void maps_of_the_other_build_do_not(void **state)
{
    (void)state;
    expect(LOAD({.path = AFTER}, {.path = BEFORE_MAP}), "current");
    expect(LOAD({.path = BEFORE}, {.path = AFTER_MAP}), "current");
    expect(LOAD({.path = RENDER}, {.path = AFTER_MAP}), "current");
}

static void too_little_evidence_is_no_misfit(void **state)
{
    (void)state;
    expect(LOAD({.path = BEFORE}), "");
    expect(LOAD({.path = "tests/fixtures/totk/plain.prof"}, {.path = AFTER_MAP}), "");
    expect(LOAD({.path = "data/dense.prof.f299"}, {.path = AFTER_MAP}), "");
    expect(must_load("main;parse 1\n"), "");
}

static void each_side_is_judged_once(void **state)
{
    (void)state;
    expect(LOAD({.path = BEFORE}, {.path = RENDER}, {.path = AFTER_MAP}), "current");
    expect(LOAD({.path = AFTER}, {.path = AFTER_MAP}, {.path = BEFORE, .is_base = true},
                {.path = AFTER_MAP, .is_base = true}),
           "base");
    expect(LOAD({.path = AFTER}, {.path = BEFORE_MAP}, {.path = BEFORE, .is_base = true},
                {.path = AFTER_MAP, .is_base = true}),
           "current base");
}

static void a_build_id_settles_it(void **state)
{
    struct profile *profile = LOAD({.path = AFTER}, {.path = BEFORE_MAP});

    (void)state;
    for (size_t i = 0; i < profile->mappings.len; i++)
        profile->mappings.at[i].proven = true;
    expect(profile, "");
}

/* ---- An imaginary program: main, then functions of one size ---- */

enum { BASE = 0x400000, MAIN = 0x1000, FIRST = 0x2000, SIZE = 0x40, FUNCTIONS = 400 };

/* The functions from `first_moved` on are listed `shift` bytes too high. */
static const char *list_symbols(struct arena *arena, int first_moved, int shift)
{
    struct buf out = {0};

    buf_printf(&out, "%016x T main\n", BASE + MAIN);
    for (int i = 0; i < FUNCTIONS; i++)
        buf_printf(&out, "%016x T f%d\n", BASE + FIRST + i * SIZE + (i < first_moved ? 0 : shift),
                   i);

    const char *text = arena_copy(arena, buf_span(&out));
    buf_free(&out);
    return text;
}

/* Samples all over the functions [from, to). Each call in main leads to `callees` neighbours. */
static const char *record(struct arena *arena, int from, int to, int callees)
{
    struct buf out = {0};

    buf_printf(&out, "totk-prof 1\nbase %x\nmodule %x 100000 app.exe\n", BASE, BASE);
    for (int i = from; i < to; i++)
        for (int offset = 0; offset < SIZE; offset += 8)
            buf_printf(&out, "stack 1 %x %x\n", BASE + FIRST + i * SIZE + offset,
                       BASE + MAIN + 8 + i / callees * 8);

    const char *text = arena_copy(arena, buf_span(&out));
    buf_free(&out);
    return text;
}

static void indirect_calls_into_neighbours_fit(void **state)
{
    struct arena arena = {0};

    (void)state;
    for (int callees = 1; callees <= 3; callees++)
        expect(LOAD({.path = "app.prof", .text = record(&arena, 0, FUNCTIONS, callees)},
                    {.path = "app.nm", .text = list_symbols(&arena, 0, 0)}),
               "");
    arena_free(&arena);
}

static void what_stayed_in_place_does_not_hide_what_moved(void **state)
{
    struct arena arena = {0};

    (void)state;
    for (int shift = -16; shift <= 16; shift += 32)
        expect(LOAD({.path = "app.prof", .text = record(&arena, 0, FUNCTIONS, 1)},
                    {.path = "app.nm", .text = list_symbols(&arena, FUNCTIONS - 10, shift)}),
               "current");
    arena_free(&arena);
}

static void captures_pool_their_evidence(void **state)
{
    struct arena arena = {0};
    struct given one = {.path = "one.prof", .text = record(&arena, 1, 4, 1)};
    struct given two = {.path = "two.prof", .text = record(&arena, 4, 7, 1)};
    struct given stale = {.path = "app.nm", .text = list_symbols(&arena, 0, 16)};

    (void)state;
    expect(LOAD(one, stale), "");
    expect(LOAD(two, stale), "");
    expect(LOAD(one, two, stale), "current");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_maps_fit),
        cmocka_unit_test(maps_of_the_other_build_do_not),
        cmocka_unit_test(too_little_evidence_is_no_misfit),
        cmocka_unit_test(each_side_is_judged_once),
        cmocka_unit_test(a_build_id_settles_it),
        cmocka_unit_test(indirect_calls_into_neighbours_fit),
        cmocka_unit_test(what_stayed_in_place_does_not_hide_what_moved),
        cmocka_unit_test(captures_pool_their_evidence),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
