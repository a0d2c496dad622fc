/* The heat map and the lanes. */
#include "stage.h"

#include <inttypes.h>

enum { SAMPLES = 2000 };

static const int64_t millisecond = 1000, second = 1000000;

/* Two threads take turns; the second is in `stall` for the sixth tenth of the time. */
static struct stage *stage_lasting(struct buf *text, int64_t microseconds, const char *options)
{
    buf_clear(text);
    for (int i = 0; i < SAMPLES; i++) {
        int64_t time = 100 * second + microseconds * i / SAMPLES;

        buf_printf(text, "app 7/%d %" PRId64 ".%06" PRId64 ": 1 cycles:\n", 7 + i % 2,
                   time / second, time % second);
        buf_printf(text, "\t10 %s+0x0 (/app)\n\t20 serve+0x1 (/app)\n\t30 main+0x1 (/app)\n\n",
                   i % 2 && i * 10 / SAMPLES == 5 ? "stall" : "work");
    }
    return stage_text(buf_text(text), options);
}

static int64_t range_length(const struct stage *s)
{
    return (s->x->query.range.to - s->x->query.range.from) / 1000;
}

static void short_captures_open_on_lanes_and_longer_ones_on_the_heat_map(void **state)
{
    struct buf text = {0};
    struct stage *s = stage_lasting(&text, 1900 * millisecond, "view time");

    (void)state;
    assert_shows(s, "█ running");
    press(s, "i");
    assert_hides(s, "█ running");
    stage_close(s);
    s = stage_lasting(&text, 10 * second, "view time");
    assert_shows(s, "a column is 1 s");
    assert_shows(s, "▀");
    stage_close(s);
    buf_free(&text);
}

static void calls_opens_the_function_that_the_pane_of_a_lane_names(void **state)
{
    /* `heavy` has the most weight in the first cell, and `often` the most time. */
    struct stage *s = stage_text("app 7 1.0000: 1 cycles:\n\t10 often+0x0 (/app)\n\n"
                                 "app 7 1.0001: 1 cycles:\n\t10 often+0x0 (/app)\n\n"
                                 "app 7 1.0002: 9 cycles:\n\t20 heavy+0x0 (/app)\n\n"
                                 "app 7 1.9000: 1 cycles:\n\t30 last+0x0 (/app)\n\n",
                                 "view time");

    (void)state;
    assert_contains(line_at(s, 22), "often");
    press(s, "5");
    assert_contains(line_at(s, 3), "often");
    stage_close(s);
}

static void both_layouts_cover_captures_from_50_ms_to_hours(void **state)
{
    const int64_t lengths[] = {50 * millisecond, 3 * second, 200 * second, 36000 * second};
    struct buf text = {0};

    (void)state;
    for (size_t i = 0; i < 2 * ARRAY_LEN(lengths); i++) {
        struct stage *s =
            stage_lasting(&text, lengths[i / 2],
                          i % 2 ? "view time|time-layout lanes" : "view time|time-layout heat");

        press(s, "g Space G Enter");
        assert_shows(s, " hold 2,000 cycles, 100%");
        press(s, "u /stall Enter n Enter");
        assert_in_range(s->x->query.range.from / 1000, lengths[i / 2] * 47 / 100,
                        lengths[i / 2] * 52 / 100);
        assert_shows(s, "stall");
        stage_close(s);
    }
    buf_free(&text);
}

static void the_most_distant_times_fit_at_any_width(void **state)
{
    static const char *const captures[] = {
        "[{\"ph\":\"X\",\"name\":\"a\",\"ts\":-2.3e15,\"dur\":1},"
        "{\"ph\":\"X\",\"name\":\"b\",\"ts\":2.3e15,\"dur\":2.3e15}]",
        "totk-prof 1\nframe 1 interval_ms 2.3e12\ntstack 1 -2.3e12 10\ntstack 1 2.3e12 10\n"
        "tstall 1 2.3e12 2.3e12\n",
    };

    (void)state;
    for (size_t i = 0; i < 2 * ARRAY_LEN(captures); i++) {
        struct stage *s =
            stage_text(captures[i / 2], i % 2 ? "view time|time-layout lanes" : "view time");

        assert_shows(s, "only the first");
        for (int width = 1; width < 100; width += 1 + width / 8) {
            stage_resize(s, width, 24);
            press(s, "g Space G l k PgDn Enter u z z l G Z Z Z Z Z Z G l PgDn ] [ PgUp g h j");
        }
        stage_close(s);
    }
}

static void a_range_from_the_heat_map_filters_every_view_until_going_back(void **state)
{
    struct buf text = {0};
    struct stage *s = stage_lasting(&text, 10 * second, "view time|heat-rows 10");

    (void)state;
    press(s, "l l l l l");
    assert_shows(s, "5 s to 5.1 s   20 cycles");
    assert_shows(s, "50.0% stall");
    press(s, "Space l Esc");
    assert_hides(s, "Enter applies it");
    press(s, "j Space h k Enter 1");
    assert_query(s, "--range 5:6 --heat-rows 10");
    assert_row(s, "stall", "50.0%");
    press(s, "Backspace");
    assert_query(s, "--view time --heat-rows 10");
    stage_close(s);
    buf_free(&text);
}

static void clicks_pick_a_range(void **state)
{
    struct buf text = {0};
    struct stage *s = stage_lasting(&text, 10 * second, "view time|heat-rows 1");
    struct key first = place_of(s, "└2 s"), last = place_of(s, "└4 s");

    (void)state;
    first.y = last.y = 5;
    stage_key(s, first);
    stage_key(s, first);
    stage_key(s, last);
    stage_key(s, last);
    assert_shows(s, "range 2:5");
    stage_close(s);
    buf_free(&text);
}

static void zooming_changes_what_a_cell_holds(void **state)
{
    struct buf text = {0};

    (void)state;
    for (int lanes = 0; lanes < 2; lanes++) {
        struct stage *s = stage_lasting(&text, lanes ? second : 10 * second, "view time");

        press(s, "Enter");
        int64_t usual = range_length(s);
        press(s, "z z Enter");
        assert_true(range_length(s) <= usual / 3);
        press(s, "Z Z Enter");
        assert_int_equal(range_length(s), usual);
        stage_close(s);
    }
    buf_free(&text);
}

static void heat_is_in_proportion_to_weight(void **state)
{
    struct buf text = {0};

    (void)state;
    for (int level = 1; level <= HEAT_LEVELS; level++)
        buf_printf(&text, "app 7 %d.5: %d cycles:\n\t10 work+0x0 (/app)\n\n", level, 10 * level);
    struct stage *s = stage_text(buf_text(&text), "view time|heat-rows 1");
    s->canvas.ascii = true;
    stage_resize(s, 24, 24);
    assert_contains(line_at(s, 5), "@@::--==++**##");
    stage_close(s);
    buf_free(&text);
}

static void the_heat_map_reads_without_colour_or_unicode(void **state)
{
    struct buf text = {0};
    struct stage *s = stage_lasting(&text, 10 * second, "view time");

    (void)state;
    s->canvas.colors = 0;
    stage_resize(s, 80, 24);
    assert_shows(s, "0 ·░░▒▒▓█");
    assert_shows(s, "@");
    s->canvas.ascii = true;
    stage_resize(s, 80, 24);
    assert_shows(s, "0 .:-=+*#");
    stage_close(s);
    buf_free(&text);
}

static void lanes_show_the_chain_under_the_cursor(void **state)
{
    struct stage *s = stage_files(DUMP, "view time");

    (void)state;
    assert_shows(s, "36 main runs");
    assert_int_equal(style_at(s, "·rt_asset_lock").role, ROLE_DIM);
    assert_int_not_equal(style_at(s, "lz_decode_block").fill, ROLE_PLAIN);
    click_on(s, "rt_asset_lock");
    assert_shows(s, "36 main is blocked");
    assert_shows(s, "‹ rt_asset_lock ‹ rt_asset_poll");
    press(s, "/lz_decode Enter n");
    assert_shows(s, "280 rt_worker_main runs");
    press(s, "5");
    assert_shows(s, "lz_decode_block   self");
    press(s, "7 /nothing Enter n");
    assert_shows(s, "no match is in view");
    stage_close(s);
}

static void lanes_grow_into_chains_on_a_tall_window(void **state)
{
    struct stage *s = stage_files(DUMP, "view time");

    (void)state;
    assert_hides(s, "rt_asset_reload");
    stage_resize(s, 120, 50);
    int top = place_of(s, "280 rt_worker_main").y;
    assert_int_equal(place_of(s, "rt_asset_reload").y, top + 1);
    assert_int_equal(place_of(s, "lz_decode_block").y, top + 3);
    click_on(s, "lz_decode_block");
    assert_shows(s, "280 rt_worker_main runs");
    stage_close(s);
}

static void lanes_scroll_on_a_short_window(void **state)
{
    struct stage *s = stage_files(DUMP, "view time");

    (void)state;
    stage_resize(s, 80, 13);
    assert_hides(s, "292 rt_message");
    press(s, "j j j j j j j j");
    assert_shows(s, "292 rt_message");
    assert_shows(s, "8 of 8");
    stage_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_captures_open_on_lanes_and_longer_ones_on_the_heat_map),
        cmocka_unit_test(calls_opens_the_function_that_the_pane_of_a_lane_names),
        cmocka_unit_test(both_layouts_cover_captures_from_50_ms_to_hours),
        cmocka_unit_test(the_most_distant_times_fit_at_any_width),
        cmocka_unit_test(a_range_from_the_heat_map_filters_every_view_until_going_back),
        cmocka_unit_test(clicks_pick_a_range),
        cmocka_unit_test(zooming_changes_what_a_cell_holds),
        cmocka_unit_test(heat_is_in_proportion_to_weight),
        cmocka_unit_test(the_heat_map_reads_without_colour_or_unicode),
        cmocka_unit_test(lanes_show_the_chain_under_the_cursor),
        cmocka_unit_test(lanes_grow_into_chains_on_a_tall_window),
        cmocka_unit_test(lanes_scroll_on_a_short_window),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
