/* What each key does to the query and the selection. */
#include "stage.h"

static const char stacks[] = "main;parse;lex 40\n"
                             "main;parse 5\n"
                             "main;emit;write 25\n"
                             "main;emit;lex 10\n"
                             "main;check;check;check 20\n";

static void the_selection_follows_through_views_and_filters(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "j");
    assert_selected(s, "write");
    for (const char *key = "46141rb"; *key; key++) {
        stage_key(s, (struct key){.code = (uint32_t)*key});
        assert_selected(s, "write");
    }
    ask(s, "ignore parse");
    assert_selected(s, "write");
    press(s, "3 2 7 5");
    assert_shows(s, "write   self 25");
    stage_close(s);
}

static void a_selection_that_a_filter_takes_away_returns_with_undo(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "j x");
    assert_query(s, "--ignore '^write$'");
    assert_selected(s, "lex");
    press(s, "u");
    assert_selected(s, "write");
    stage_close(s);
}

static void filters_take_the_selection_or_the_matches(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "f");
    assert_shows(s, "50 of 100");
    press(s, "H");
    assert_shows(s, "focus lex › hide lex");
    assert_row(s, "  parse", " 40 ");
    press(s, "0 /wr|ch Enter x");
    assert_query(s, "--ignore 'wr|ch'");
    assert_shows(s, "55 of 100");
    stage_close(s);
}

static void a_filter_tells_names_apart_that_differ_in_case(void **state)
{
    struct stage *s = stage_text("run 5\nRun 3\n", "");

    (void)state;
    press(s, "f");
    assert_shows(s, "5 of 8");
    stage_close(s);
}

static void undo_and_redo_walk_the_history(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "u");
    assert_shows(s, "nothing to undo");
    press(s, "f r 4 u");
    assert_query(s, "--view tree --focus '^lex$'");
    press(s, "u");
    assert_query(s, "--view tree");
    press(s, "U U");
    assert_query(s, "--view tree --focus '^lex$' --collapse-recursion");
    press(s, "u b U");
    assert_shows(s, "nothing to redo");
    stage_close(s);
}

static void back_restores_the_search_and_keeps_newer_filters(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "Backspace");
    assert_shows(s, "nowhere to go back");
    press(s, "/e Enter j Enter");
    assert_query(s, "--view calls --symbol write");
    assert_shows(s, "Backspace back");
    press(s, "Enter");
    assert_query(s, "--view calls --symbol emit");
    ask(s, "ignore check");
    press(s, "Backspace Backspace");
    assert_query(s, "--match e --ignore check");
    assert_selected(s, "write");
    assert_hides(s, "Backspace back");
    stage_close(s);
}

static void escape_abandons_or_clears_a_search_and_never_quits(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "j /parse");
    assert_selected(s, "parse");
    press(s, "Esc");
    assert_selected(s, "write");
    press(s, "/parse Enter Esc Esc Esc");
    assert_query(s, "");
    assert_selected(s, "parse");
    assert_false(s->x->quitting);
    press(s, "q");
    assert_true(s->x->quitting);
    stage_close(s);
}

static void a_pattern_that_is_half_typed_already_narrows(void **state)
{
    struct stage *s = stage_text("a\\b 1\nab 2\nlex 3\n", "");

    (void)state;
    press(s, "/(l[e");
    assert_shows(s, "1 of 3 functions");
    press(s, "Ctrl-U a\\\\(b");
    assert_selected(s, "a\\b");
    stage_close(s);
}

static void bad_and_runaway_patterns_keep_the_last_good_screen(void **state)
{
    struct stage *s = stage_text("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa! 1\nlex 2\n", "");

    (void)state;
    ask(s, "focus operator[");
    assert_shows(s, "bad pattern");
    press(s, "Esc");
    ask(s, "focus (a+)+$");
    assert_shows(s, "runs away");
    assert_shows(s, "2 functions");
    assert_query(s, "");
    press(s, "/(a+)+$");
    assert_shows(s, "runs away");
    assert_shows(s, "1 of 2 functions");
    press(s, "Esc /lex)");
    assert_shows(s, "bad pattern");
    assert_selected(s, "lex");
    press(s, "Esc u");
    assert_shows(s, "nothing to undo");
    stage_close(s);
}

/* Enough names that matching looks at the keyboard. */
static struct stage *stage_many(struct buf *text)
{
    for (int i = 0; i < 1000; i++)
        buf_printf(text, "main;f%d 1\n", i);
    return stage_text(buf_text(text), "");
}

static void a_query_gives_way_to_the_next_key(void **state)
{
    struct buf text = {0};
    struct stage *s = stage_many(&text);

    (void)state;
    press(s, "/f");
    s->waiting = (struct key){.code = '9'};
    s->waiting_for = 1;
    explorer_key(s->x, (struct key){.code = '9'});
    assert_true(s->x->is_stale);
    press(s, "9");
    assert_shows(s, "11 of 1,001 functions");
    stage_close(s);
    buf_free(&text);
}

static void a_key_that_needs_the_answer_waits_for_it_and_escape_cancels(void **state)
{
    struct buf text = {0};
    struct stage *s = stage_many(&text);

    (void)state;
    press(s, ":focus Space f99");
    s->waiting = (struct key){.code = 'f'};
    s->waiting_for = 1;
    explorer_key(s->x, (struct key){.code = KEYCODE_ENTER});
    assert_int_equal(s->waiting_for, 0);
    assert_false(s->x->is_stale);
    s->waiting = (struct key){.code = KEYCODE_ESCAPE};
    s->waiting_for = 1;
    ask(s, "ignore f990");
    assert_shows(s, "cancelled");
    assert_query(s, "--focus f99");
    stage_close(s);
    buf_free(&text);
}

/* Esc is seen by one look at the keyboard, and by no later one. */
static bool escape_at_last_look(void *looks_left, const char *what, uint64_t done, uint64_t total)
{
    (void)what;
    (void)done;
    (void)total;
    return --*(int *)looks_left != 0;
}

/* The selection, and all but the last line. */
static char *describe_screen(struct stage *s)
{
    struct buf text = {0};

    buf_printf(&text, "%s, %zu back\n", selected(s), s->x->trail.len);
    for (int y = 0; y < s->canvas.height - 1; y++)
        buf_printf(&text, "%s\n", line_at(s, y));
    return text.at;
}

static void assert_screen_is(struct stage *s, const char *expected)
{
    char *got = describe_screen(s);

    assert_string_equal(got, expected);
    free(got);
}

static void cancel_at_every_look(const char *files, const char *keys, const char *last)
{
    struct stage *s = stage_files(files, "");

    press(s, keys);
    char *before = describe_screen(s);
    press(s, last);
    char *after = describe_screen(s);
    stage_close(s);

    for (int look = 1, left = 0; left <= 0; look++) {
        s = stage_files(files, "");
        press(s, keys);
        left = look;
        s->x->host.progress = (struct progress){escape_at_last_look, &left};
        press(s, last);
        if (left <= 0) {
            assert_shows(s, "cancelled");
            assert_screen_is(s, before);
            press(s, last);
        }
        assert_screen_is(s, after);
        stage_close(s);
    }
    free(before);
    free(after);
}

static void a_key_that_is_cancelled_at_any_point_changes_nothing_and_works_again(void **state)
{
    static const char frames[] = "data/dense.prof.f299 " DUMP;

    (void)state;
    for (const char *const *key = (const char *const[]){"2", "3", "4", "5", "6", "8", "a", "b", "B",
                                                        "f", "s", "v", "t", "W", "Enter", NULL};
         *key; key++)
        cancel_at_every_look(DEMO, "j j", *key);
    cancel_at_every_look(DEMO, "j f", "u");
    cancel_at_every_look(DEMO, "j f u", "U");
    cancel_at_every_look(DEMO, "j Enter j", "u");
    cancel_at_every_look(DEMO, "j Enter j", "Backspace");
    cancel_at_every_look(DEMO, "j Enter j", "Enter");
    cancel_at_every_look(DEMO, "j 5", "v");
    cancel_at_every_look(DUMP, "3 j j", "Enter");
    cancel_at_every_look(frames, "j", "7");
    cancel_at_every_look(frames, "1", "7");
    cancel_at_every_look(frames, "1", ">");
    cancel_at_every_look("data/dense.prof.f299 data/demo.map vs data/chains.prof", "1", "8");
}

static void the_prompt_sets_and_takes_back_options(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    ask(s, "--focus='lex|write'");
    ask(s, "invert");
    assert_query(s, "--focus 'lex|write' --invert");
    ask(s, "focus");
    ask(s, "no-invert");
    ask(s, "symbol");
    assert_query(s, "");
    ask(s, "category");
    assert_query(s, "--view category");
    ask(s, "symbol emit");
    assert_shows(s, "Callees (2)");
    ask(s, "symbol nobody");
    assert_shows(s, "no function is named");
    assert_shows(s, "Callees (2)");
    ask(s, "sort colour");
    assert_shows(s, "takes one of");
    ask(s, "frobnicate");
    assert_shows(s, "is no option");
    ask(s, "q");
    assert_true(s->x->quitting);
    stage_close(s);
}

static void the_prompt_completes_options_and_values(void **state)
{
    struct stage *s = stage_text("main;put(int) 1\nmain;parse 2\n", "");

    (void)state;
    press(s, ":ma Tab");
    assert_shows(s, "match  mark-blocked  mark-running");
    press(s, "Ctrl-U sor Tab n Tab");
    assert_string_equal(line_at(s, 23), " :sort name");
    press(s, "Ctrl-U foc Tab z Tab");
    assert_shows(s, "nothing completes");
    press(s, "Backspace pu Tab");
    assert_string_equal(line_at(s, 23), " :focus put\\(int\\)");
    press(s, "Enter");
    assert_shows(s, "1 of 3");
    stage_close(s);
}

static void the_prompt_edits_remembers_and_scrolls(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    ask(s, "focus lex");
    ask(s, "hide emit");
    press(s, "/other Enter : Up Up Up");
    assert_string_equal(line_at(s, 23), " :focus lex");
    press(s, "Down Ctrl-W 日本語 Left Backspace Home Delete r");
    assert_string_equal(line_at(s, 23), " :ride 日語");
    assert_int_equal(s->canvas.cursor_x, 3);
    stage_resize(s, 12, 24);
    press(s, "End 0123456789");
    assert_string_equal(line_at(s, 23), " :123456789");
    assert_int_equal(s->canvas.cursor_x, 11);
    stage_close(s);
}

static void marking_changes_what_is_blocked(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "b");
    assert_shows(s, "no sample here is blocked");
    press(s, "b B");
    assert_shows(s, "blocked 50.0%");
    press(s, "B");
    assert_query(s, "");
    stage_close(s);

    s = stage_files(DEMO, "");
    press(s, "B");
    assert_shows(s, "running in ntdll.dll");
    stage_close(s);
}

static void marks_on_functions_tell_case_apart_and_go_from_both_lists(void **state)
{
    struct stage *s = stage_text("Wait 3\nWAIT 2\nwork 1\n", "");

    (void)state;
    press(s, "B Down B");
    assert_query(s, "--mark-blocked '^Wait$' --mark-blocked '^WAIT$'");
    stage_close(s);

    s = stage_text("work 1\n", "mark-blocked ^work$|mark-running ^work$");
    press(s, "B");
    assert_query(s, "");
    stage_close(s);
}

static void grouping_metric_and_sort_go_round(void **state)
{
    struct stage *s = stage_files(DUMP, "");

    (void)state;
    press(s, "v");
    assert_query(s, "--by address");
    press(s, "v");
    assert_shows(s, "Module");
    assert_query(s, "--by module");
    press(s, "0");
    ask(s, "by");
    press(s, "m");
    assert_query(s, "--metric wall");
    press(s, "m s");
    assert_shows(s, "Total▾");
    press(s, "s s s");
    assert_query(s, "");
    stage_close(s);

    s = stage_text(stacks, "");
    press(s, "v");
    assert_shows(s, "has only names");
    press(s, "m");
    assert_shows(s, "only metric");
    press(s, "i");
    assert_shows(s, "only Tree and Flame");
    stage_close(s);
}

static void threads_are_kept_or_dropped_from_their_list(void **state)
{
    struct stage *s = stage_files(DUMP, "view threads");

    (void)state;
    press(s, "/worker Enter f");
    assert_shows(s, "thread 276, 280, 284");
    press(s, "g x x");
    assert_shows(s, "thread 284");
    press(s, "x");
    assert_shows(s, "would leave no thread");
    press(s, "0 g Enter");
    assert_query(s, "--thread 36");
    press(s, "Backspace");
    assert_query(s, "--view threads");
    press(s, "t j Enter");
    assert_shows(s, "thread 268");
    press(s, "t g a Enter");
    assert_query(s, "--view threads");
    stage_close(s);
}

static void one_thread_becomes_the_base_of_another(void **state)
{
    struct stage *s = stage_files(DUMP, "");

    (void)state;
    press(s, "%");
    assert_shows(s, "nothing is being compared");
    press(s, "=");
    assert_shows(s, "first pick");
    ask(s, "thread 284");
    press(s, "=");
    ask(s, "thread 280");
    assert_row(s, "lz_decode_block", "+53");
    assert_shows(s, "% normalize  ~ swap");
    press(s, "7 ~ 1");
    assert_row(s, "lz_decode_block", "-53");
    press(s, "0");
    assert_hides(s, "Change");
    stage_close(s);
}

static void reloading_keeps_the_old_profile_if_the_query_does_not_fit_the_new(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "4 6 1 j Enter");
    s->files.at[0].bytes = SPAN("other 1\n");
    press(s, "R");
    assert_shows(s, "not reloaded");
    assert_shows(s, "write   self 25");
    s->files.at[0].bytes = SPAN("new;write 7\nother 9\n");
    press(s, "R");
    assert_shows(s, "write   self 7");
    press(s, "Backspace");
    assert_selected(s, "write");
    press(s, "4 6");
    assert_selected(s, "write");
    stage_close(s);
}

static void the_host_is_asked_to_copy_repaint_and_release_the_mouse(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "y");
    assert_string_equal(buf_text(&s->copied), "lex");
    press(s, "f Y");
    assert_string_equal(buf_text(&s->copied), "profnav --focus '^lex$'");
    press(s, "M Ctrl-L");
    assert_false(s->mouse_on);
    assert_int_equal(s->repaints, 1);
    stage_close(s);
}

static void help_lists_every_action_and_info_the_warnings(void **state)
{
    struct stage *s = stage_text("main 1\nbroken\nmain;a 2\nmain;b 3\n", "");

    (void)state;
    assert_shows(s, "1 warning (I)");
    press(s, "I");
    assert_row(s, "  warning", "test:2");
    press(s, "q ? G");
    assert_shows(s, "Quit");
    assert_false(s->x->quitting);
    stage_resize(s, 100, 120);
    for (const struct action *action = actions; action->help; action++)
        assert_shows(s, action->help);
    stage_close(s);
}

static void no_key_is_bound_twice_and_each_prints_as_it_parses(void **state)
{
    struct keymap keymap;
    struct buf keys = {0};

    (void)state;
    keymap_init(&keymap);
    for (const struct action *action = actions; action->help; action++) {
        if (!action->name)
            continue;
        buf_clear(&keys);
        keymap_print_keys(&keys, &keymap, action, SIZE_MAX);
        assert_string_equal(buf_text(&keys), action->keys);
        assert_ptr_equal(action_named(span_of(action->name)), action);
    }
    keymap_free(&keymap);
    buf_free(&keys);
}

static void hints_offer_only_what_works(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    press(s, "7");
    assert_string_equal(line_at(s, 23), " 1 flat  I info  ? help  q quit");
    press(s, "1");
    for (int width = 20; width < 100; width++) {
        stage_resize(s, width, 24);
        assert_contains(line_at(s, 23), width < 30 ? " ? help  q quit" : "  ? help  q quit");
    }
    stage_close(s);
}

static void a_window_too_short_for_tabs_gives_their_line_to_the_list(void **state)
{
    struct stage *s = stage_text(stacks, "");

    (void)state;
    stage_resize(s, 80, 3);
    stage_key(s, (struct key){.code = KEYCODE_CLICK, .x = 30, .y = 1});
    assert_query(s, "");
    stage_close(s);
}

static void one_of_two_namesakes_can_be_picked(void **state)
{
    struct stage *s = stage_text("a;run (x.py:1) 5\nb;run (y.py:1) 3\n", "");

    (void)state;
    press(s, "Down Enter");
    assert_query(s, "--view calls --symbol 'run (y.py)'");
    assert_row(s, "█    b", "3");
    press(s, "Backspace f");
    assert_shows(s, "3 of 8");
    assert_hides(s, "x.py");
    stage_close(s);
}

static void unequal_times_are_compared_in_proportion(void **state)
{
    struct stage *s = stage_text("m;culprit 20 9\nm;rest 980 1\n", "");

    (void)state;
    assert_row(s, "culprit", "+9");
    assert_shows(s, "the totals differ 100.0-fold");
    press(s, "% Y");
    assert_row(s, "culprit", "-11");
    assert_contains(buf_text(&s->copied), "--normalize=off");
    stage_close(s);

    s = stage_text("m;culprit 20 40\n", "");
    assert_row(s, "culprit", "+20");
    stage_close(s);
}

static void what_is_no_time_is_compared_as_it_is(void **state)
{
    struct stage *s = stage_files(
        "tests/fixtures/goroutines/leaked.pb vs tests/fixtures/goroutines/before.pb", "");

    (void)state;
    assert_query(s, "");
    assert_row(s, "runtime.gopark", "+5,000");
    press(s, "b");
    assert_shows(s, "blocked 99.9% vs 90.0% hidden");
    stage_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_selection_follows_through_views_and_filters),
        cmocka_unit_test(a_selection_that_a_filter_takes_away_returns_with_undo),
        cmocka_unit_test(filters_take_the_selection_or_the_matches),
        cmocka_unit_test(a_filter_tells_names_apart_that_differ_in_case),
        cmocka_unit_test(undo_and_redo_walk_the_history),
        cmocka_unit_test(back_restores_the_search_and_keeps_newer_filters),
        cmocka_unit_test(escape_abandons_or_clears_a_search_and_never_quits),
        cmocka_unit_test(a_pattern_that_is_half_typed_already_narrows),
        cmocka_unit_test(bad_and_runaway_patterns_keep_the_last_good_screen),
        cmocka_unit_test(a_query_gives_way_to_the_next_key),
        cmocka_unit_test(a_key_that_needs_the_answer_waits_for_it_and_escape_cancels),
        cmocka_unit_test(a_key_that_is_cancelled_at_any_point_changes_nothing_and_works_again),
        cmocka_unit_test(the_prompt_sets_and_takes_back_options),
        cmocka_unit_test(the_prompt_completes_options_and_values),
        cmocka_unit_test(the_prompt_edits_remembers_and_scrolls),
        cmocka_unit_test(marking_changes_what_is_blocked),
        cmocka_unit_test(marks_on_functions_tell_case_apart_and_go_from_both_lists),
        cmocka_unit_test(grouping_metric_and_sort_go_round),
        cmocka_unit_test(threads_are_kept_or_dropped_from_their_list),
        cmocka_unit_test(one_thread_becomes_the_base_of_another),
        cmocka_unit_test(reloading_keeps_the_old_profile_if_the_query_does_not_fit_the_new),
        cmocka_unit_test(the_host_is_asked_to_copy_repaint_and_release_the_mouse),
        cmocka_unit_test(help_lists_every_action_and_info_the_warnings),
        cmocka_unit_test(no_key_is_bound_twice_and_each_prints_as_it_parses),
        cmocka_unit_test(one_of_two_namesakes_can_be_picked),
        cmocka_unit_test(unequal_times_are_compared_in_proportion),
        cmocka_unit_test(what_is_no_time_is_compared_as_it_is),
        cmocka_unit_test(hints_offer_only_what_works),
        cmocka_unit_test(a_window_too_short_for_tabs_gives_their_line_to_the_list),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
