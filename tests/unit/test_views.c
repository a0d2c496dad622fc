/* The lists, trees and the flame graph: what they draw, and how one moves about in them. */
#include "stage.h"

#include "base/pool.h"

static const char stacks[] = "main;parse;lex 40\n"
                             "main;parse 5\n"
                             "main;emit;write 25\n"
                             "main;emit;lex 10\n"
                             "main;check;check;check 20\n";

static void a_list_scrolls_by_lines_and_pages(void **state)
{
    struct buf text = {0};

    (void)state;
    for (int i = 0; i < 100; i++)
        buf_printf(&text, "row%d %d\n", i, 1000 - i);
    struct stage *s = stage_text(buf_text(&text), "");
    assert_shows(s, "↓");
    assert_hides(s, "↑");
    press(s, "k PgDn");
    assert_selected(s, "row15");
    assert_int_equal(style_at(s, "row15").role, ROLE_SELECTED);
    press(s, "G j");
    assert_selected(s, "row99");
    assert_shows(s, "↑");
    assert_hides(s, "↓");
    stage_resize(s, 80, 8);
    assert_shows(s, "row99");
    press(s, "g");
    assert_selected(s, "row0");
    stage_close(s);
    buf_free(&text);
}

static void the_pane_names_a_caller_other_than_the_function_itself(void **state)
{
    struct stage *s = stage_text("main;fib 1\nmain;fib;fib 9\nother;fib;fib 1\n", "");

    (void)state;
    assert_shows(s, "called by main");
    stage_resize(s, 100, 40);
    assert_shows(s, "other 9.1%");
    assert_shows(s, "calls fib");
    stage_close(s);
}

static void an_empty_list_says_why(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "/zzz Enter");
    assert_shows(s, "No function matches /zzz");
    press(s, "Esc");
    ask(s, "ignore main");
    for (const char *key = "12346"; *key; key++) {
        stage_key(s, (struct key){.code = (uint32_t)*key});
        assert_shows(s, "The filters leave nothing");
    }
    stage_close(s);
}

static void a_category_opens_into_its_functions(void **state)
{
    struct stage *s = stage_files(DEMO, "view category|blocked exclude");

    (void)state;
    assert_row(s, "guest (f_*)", "74.5%");
    press(s, "Right Right");
    assert_selected(s, "f_710005aa60");
    press(s, "Left Left");
    assert_hides(s, "7.3%");
    press(s, "/anim_blend Enter");
    assert_selected(s, "rt_anim_blend");
    assert_shows(s, "▾ runtime host");
    press(s, "Esc");
    assert_selected(s, "rt_anim_blend");
    press(s, "C f");
    assert_shows(s, "focus @category:runtime host (exe)");
    stage_close(s);
}

static void threads_that_cannot_be_filters_leave_the_lines_to_those_that_can(void **state)
{
    struct stage *s = stage_files(DEMO, "view threads");

    (void)state;
    assert_selected(s, "rt_worker_main");
    assert_shows(s, "(cut chains)"); /* the last row */
    press(s, "g Enter");
    assert_shows(s, "TOTK_PROFILE");
    assert_query(s, "--view threads");
    stage_close(s);
}

static void a_tree_opens_on_the_hottest_chain_and_folds(void **state)
{
    struct stage *s = stage_text(stacks, "view tree");

    (void)state;
    assert_shows(s, "▾ parse");
    assert_shows(s, "▸ emit");
    press(s, "C");
    assert_hides(s, "parse");
    press(s, "Right Right j e");
    assert_selected(s, "emit");
    assert_shows(s, "write");
    press(s, "Left Left");
    assert_selected(s, "main");
    press(s, "E G");
    assert_int_equal(place_of(s, "   check").y, 12);
    press(s, "r");
    assert_string_equal(line_at(s, 11), "");
    stage_close(s);
}

static void an_inverted_tree_leads_from_leaves_to_callers(void **state)
{
    struct stage *s = stage_text(stacks, "view tree");

    (void)state;
    press(s, "i");
    assert_row(s, "▾ lex", " 50 ");
    assert_row(s, "parse", " 40 ");
    assert_row(s, "emit", " 10 ");
    stage_close(s);
}

static void a_search_in_a_tree_opens_the_way_to_every_match(void **state)
{
    struct stage *s = stage_text(stacks, "view tree");

    (void)state;
    press(s, "C /lex Enter");
    assert_shows(s, "2 matches");
    assert_shows(s, "as called here: total 40");
    press(s, "n");
    assert_shows(s, "as called here: total 10");
    press(s, "n N Esc");
    assert_shows(s, "as called here: total 10");
    stage_close(s);
}

static void a_searched_tree_follows_every_other_change(void **state)
{
    struct stage *s = stage_text(stacks, "view tree|match lex");

    (void)state;
    assert_row(s, " emit", "35");
    ask(s, "ignore write");
    assert_row(s, " emit", "13.3%");
    press(s, "i");
    assert_row(s, " lex", "66.7%");
    assert_true(place_of(s, " lex").y < place_of(s, " check").y);
    ask(s, "sort name");
    assert_true(place_of(s, " lex").y > place_of(s, " check").y);
    press(s, "R");
    assert_row(s, " lex", "66.7%");
    stage_close(s);
}

static void a_deep_tree_keeps_room_for_names(void **state)
{
    struct buf text = {0};

    (void)state;
    for (int i = 0; i < 3000; i++)
        buf_printf(&text, "%slevel%d", i ? ";" : "", i);
    buf_puts(&text, " 1\n");
    struct stage *s = stage_text(buf_text(&text), "view tree");
    press(s, "G");
    assert_row(s, "level2999", "100%");
    press(s, "6");
    assert_shows(s, "level2999 100%");
    assert_shows(s, "↑");
    stage_close(s);
    buf_free(&text);
}

static void calls_has_two_trees_and_shows_a_blocked_subject(void **state)
{
    struct stage *s = stage_text(stacks, "view calls|symbol emit");

    (void)state;
    assert_true(place_of(s, "main").y < place_of(s, "Callees (2)").y);
    press(s, "G Enter");
    assert_shows(s, "lex   self 50");
    assert_row(s, "(self)", "100%");
    stage_close(s);

    s = stage_files(DEMO, "view calls|module ntdll.dll|blocked exclude");
    assert_shows(s, "it is blocked");
    assert_row(s, "rt_worker_main", "26,639");
    stage_close(s);
}

static void flame_frames_are_as_wide_as_their_weight_even_without_colour(void **state)
{
    struct stage *s = stage_text(stacks, "view flame");

    (void)state;
    s->canvas.colors = 0;
    s->canvas.ascii = true;
    stage_resize(s, 42, 24);
    assert_string_equal(line_at(s, 4), " [main 100% ----------------------------]");
    assert_string_equal(line_at(s, 5), " [parse 45.0% ----][emit 35.0% -][check-]");
    assert_string_equal(line_at(s, 6), " [lex 40.0% ----]  [write---][--][check-]");
    stage_close(s);
}

static void a_flame_graph_is_walked_and_zoomed(void **state)
{
    struct stage *s = stage_text(stacks, "view flame");

    (void)state;
    press(s, "j j j l");
    assert_selected(s, "write");
    press(s, "k Enter");
    assert_query(s, "--view flame --zoom main --zoom emit");
    assert_hides(s, "parse");
    press(s, "Enter");
    assert_shows(s, "already fills");
    press(s, "Backspace");
    assert_shows(s, "parse");
    assert_selected(s, "emit");
    press(s, "/lex Enter");
    assert_shows(s, "chains with a match hold 50.0%");
    assert_int_equal(style_at(s, "▏lex").fill, ROLE_HIGHLIGHT);
    press(s, "Esc i");
    assert_contains(line_at(s, 4), "lex 50.0%");
    stage_close(s);

    s = stage_text(stacks, "view flame|zoom main|zoom emit");
    press(s, "Backspace");
    assert_query(s, "--view flame --zoom main");
    stage_close(s);
}

static void narrow_frames_are_marked_and_can_be_reached(void **state)
{
    struct stage *s =
        stage_text("a_name_that_is_too_long_to_fit 9998\nspeck 1\nmote 1\n", "view flame");

    (void)state;
    stage_resize(s, 22, 24);
    assert_string_equal(line_at(s, 4), " ▏a_name_that_is_to…░");
    press(s, "j l l Enter");
    assert_shows(s, "▸speck");
    stage_close(s);
}

static void a_match_inside_a_narrow_frame_shows(void **state)
{
    struct stage *s = stage_text("wide 9999\nspeck;inner;mote 1\n", "view flame|match inner");

    (void)state;
    assert_contains(line_at(s, 4), "▓");
    press(s, "i");
    assert_contains(line_at(s, 4), "▓");
    press(s, "/wide");
    assert_contains(line_at(s, 4), "░");
    stage_close(s);
}

static void a_compared_flame_graph_is_red_and_blue(void **state)
{
    struct stage *s = stage_text("m;grew 10 40\nm;shrank 60 30\nm;same 30 30\nm;a_bit 5 0\n"
                                 "m;gone 20 0\n",
                                 "view flame");

    (void)state;
    assert_shows(s, "all -25");
    assert_in_range(style_at(s, "grew +30").fill, ROLE_GREW, ROLE_GREW + CHANGE_LEVELS - 1);
    assert_in_range(style_at(s, "shrank -30").fill, ROLE_SHRANK, ROLE_SHRANK + CHANGE_LEVELS - 1);
    assert_int_equal(style_at(s, "same").fill, ROLE_NEUTRAL);
    press(s, "-");
    assert_true(place_of(s, "gone -20").x < place_of(s, "a_bit -5").x);
    assert_hides(s, "same");
    press(s, "- ~");
    assert_shows(s, "shrank +30");
    stage_close(s);
}

static void bars_are_scaled_to_the_rows_that_a_filter_leaves(void **state)
{
    struct stage *s = stage_text(stacks, "view tree");

    (void)state;
    ask(s, "focus write");
    assert_row(s, " main", "███████");
    stage_close(s);
}

static void n_reopens_matches_and_a_search_without_any_keeps_the_cursor(void **state)
{
    struct stage *s = stage_text("a;b;c 1\nz;y;x 5\n", "view tree|sort name");

    (void)state;
    assert_selected(s, "z");
    press(s, "/none Enter Esc");
    assert_selected(s, "z");
    press(s, "/^c Enter C");
    assert_selected(s, "a");
    press(s, "n");
    assert_selected(s, "c");
    stage_close(s);
}

static void the_root_of_what_vanished_is_its_sum(void **state)
{
    struct stage *s = stage_text("m;grew 40 90\nm;gone 20 0\n", "view flame|vanished");

    (void)state;
    assert_shows(s, "all -20");
    stage_close(s);
}

static void with_negative_weights_all_views_share_one_whole(void **state)
{
    struct stage *s = stage_text("m;up 75\nm;down -25\n", "view tree");

    (void)state;
    assert_shows(s, "shares are of 100");
    assert_row(s, " up", "75.0%");
    press(s, "6");
    assert_shows(s, "up 75.0%");
    stage_close(s);
}

static void a_swap_turns_the_files_with_their_weights(void **state)
{
    struct stage *s = stage_files(COMPARISON, "");

    (void)state;
    assert_row(s, "chains-after.prof vs chains.prof", "9,723 vs 9,860");
    assert_shows(s, "blocked 86.6% vs 86.7% hidden");
    assert_row(s, "rt_anim_blend", "+5.0pt");
    press(s, "~");
    assert_row(s, "chains.prof vs chains-after.prof", "9,860 vs 9,723");
    stage_close(s);
}

static void hostile_names_stay_text_in_every_view(void **state)
{
    struct stage *s = stage_text("esc\033[2J;bidi\xe2\x80\xaex;bad\xe6\x97z;c1\xc2\x9b 1\n", "");

    (void)state;
    for (const char *key = "146"; *key; key++) {
        stage_key(s, (struct key){.code = (uint32_t)*key});
        assert_shows(s, "esc\\x1b[2J");
        assert_shows(s, "bidi\\u202ex");
        assert_shows(s, "bad\\xe6\\x97z");
    }
    press(s, "j y");
    assert_string_equal(buf_text(&s->copied), "esc\\x1b[2J");
    press(s, "f j f j f Y");
    assert_null(strpbrk(buf_text(&s->copied), "\033\xae"));
    assert_hides(s, "leave nothing");
    stage_close(s);
}

static void wide_and_combining_characters_keep_columns_straight(void **state)
{
    struct stage *s = stage_text("日本語のとても長い名前 3\nนี่か\u3099e\u0301 1\n", "");

    (void)state;
    assert_shows(s, "นี่か\u3099e\u0301");
    press(s, "6");
    assert_int_equal(place_of(s, "นี่").x, 61);
    stage_resize(s, 18, 24);
    assert_contains(line_at(s, 4), " ▏日本語のと…▏");
    press(s, "1 /^\\S+前$ Enter");
    assert_selected(s, "日本語のとても長い名前");
    s->canvas.ascii = true;
    stage_resize(s, 120, 24);
    assert_shows(s, "\\u65e5\\u672c");
    stage_close(s);
}

static void a_message_wraps_by_cells_and_loses_nothing(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    stage_resize(s, 20, 24);
    explorer_say(s->x, "\1\2\3\4\5\6\7 end");
    stage_resize(s, 20, 24);
    assert_string_equal(line_at(s, 22), " \\x01\\x02\\x03\\x04");
    assert_string_equal(line_at(s, 23), " \\x05\\x06\\x07 end");
    stage_close(s);
}

static void an_ascii_screen_has_bars_and_folds_too(void **state)
{
    struct stage *s = stage_text(stacks, "view tree");

    (void)state;
    s->canvas.ascii = true;
    stage_resize(s, 80, 24);
    assert_row(s, "- main", "#######");
    assert_shows(s, "+ emit");
    stage_close(s);
}

/* The text, and a hash of its colours, after each key of a walk through all views. */
static void walk_with_jobs(struct buf *out, const char *files, unsigned jobs)
{
    static const char keys[] = "1 j v v 2 * 3 j 4 e i i 5 6 j a 8 7 ] z z l Space l l i ] z j l i "
                               "Enter Z / a Enter n i n b 1 b 3";
    struct buf key = {0};

    pool_set_jobs(jobs);
    struct stage *s = stage_files(files, "");
    stage_resize(s, 150, 40);
    for (struct span rest = span_of(keys); rest.len;) {
        uint64_t styles = 0;

        buf_clear(&key);
        buf_add(&key, span_word(&rest));
        press(s, buf_text(&key));
        for (int i = 0; i < s->canvas.width * s->canvas.height; i++)
            styles = hash_mix(hash_mix(styles, s->canvas.cells[i].style.role),
                              s->canvas.cells[i].style.fill);
        buf_printf(out, "%s%llx\n", buf_text(&s->screen), (unsigned long long)styles);
    }
    buf_free(&key);
    stage_close(s);
}

static void no_screen_depends_on_the_number_of_jobs(void **state)
{
    static const char *const captures[] = {
        DEMO,
        DUMP,
        (COMPARISON),
        "data/dense.prof.f299 data/demo.map",
        "tests/fixtures/formats/perf-script/waits.txt",
        "tests/fixtures/formats/trace-event/slices.json",
    };

    (void)state;
    pool_set_grain(1);
    for (size_t i = 0; i < ARRAY_LEN(captures); i++) {
        struct buf alone = {0};

        walk_with_jobs(&alone, captures[i], 1);
        for (unsigned jobs = 2; jobs <= MOST_STRIPES; jobs += 3) {
            struct buf shared = {0};

            walk_with_jobs(&shared, captures[i], jobs);
            assert_string_equal(buf_text(&shared), buf_text(&alone));
            buf_free(&shared);
        }
        buf_free(&alone);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_scrolls_by_lines_and_pages),
        cmocka_unit_test(the_pane_names_a_caller_other_than_the_function_itself),
        cmocka_unit_test(an_empty_list_says_why),
        cmocka_unit_test(a_category_opens_into_its_functions),
        cmocka_unit_test(threads_that_cannot_be_filters_leave_the_lines_to_those_that_can),
        cmocka_unit_test(a_tree_opens_on_the_hottest_chain_and_folds),
        cmocka_unit_test(an_inverted_tree_leads_from_leaves_to_callers),
        cmocka_unit_test(a_search_in_a_tree_opens_the_way_to_every_match),
        cmocka_unit_test(a_searched_tree_follows_every_other_change),
        cmocka_unit_test(a_deep_tree_keeps_room_for_names),
        cmocka_unit_test(calls_has_two_trees_and_shows_a_blocked_subject),
        cmocka_unit_test(flame_frames_are_as_wide_as_their_weight_even_without_colour),
        cmocka_unit_test(a_flame_graph_is_walked_and_zoomed),
        cmocka_unit_test(narrow_frames_are_marked_and_can_be_reached),
        cmocka_unit_test(a_match_inside_a_narrow_frame_shows),
        cmocka_unit_test(a_compared_flame_graph_is_red_and_blue),
        cmocka_unit_test(bars_are_scaled_to_the_rows_that_a_filter_leaves),
        cmocka_unit_test(n_reopens_matches_and_a_search_without_any_keeps_the_cursor),
        cmocka_unit_test(the_root_of_what_vanished_is_its_sum),
        cmocka_unit_test(with_negative_weights_all_views_share_one_whole),
        cmocka_unit_test(a_swap_turns_the_files_with_their_weights),
        cmocka_unit_test(hostile_names_stay_text_in_every_view),
        cmocka_unit_test(wide_and_combining_characters_keep_columns_straight),
        cmocka_unit_test(a_message_wraps_by_cells_and_loses_nothing),
        cmocka_unit_test(an_ascii_screen_has_bars_and_folds_too),
        cmocka_unit_test(no_screen_depends_on_the_number_of_jobs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
