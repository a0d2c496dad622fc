/* A profile that grows: its snapshots, its window, and the explorer that goes from one to the next.
 */
#include "stage.h"

#include "fixtures.h"
#include "formats/readers.h"

#define SECOND 1000000000L

static int64_t total_of(const struct profile *p)
{
    return p->metrics.at[p->default_metric].magnitude;
}

/* All that it says, but for the name of its file and how long things took. */
static void describe(struct buf *out, const struct profile *p)
{
    const struct capture *capture = p->captures.at;
    const char *names[] = {"flat", p->has_edges ? "flat" : "threads",
                           profile_has_chains(p) ? "tree" : "flat",
                           capture->has_times ? "heatmap" : "flat"};

    for (size_t i = 0; i < p->metrics.len; i++) {
        struct buf option = {0};

        buf_printf(&option, "metric %s", p->metrics.at[i].name);
        for (size_t k = 0; k < ARRAY_LEN(names); k++)
            must_write(out, p, names[k], buf_text(&option));
        buf_free(&option);
    }
    for (size_t i = 0; i < p->facts.len; i++)
        if (!span_starts(span_of(p->facts.at[i].name), "time "))
            buf_printf(out, "%s: %s\n", p->facts.at[i].name, p->facts.at[i].value);
    for (size_t i = 0; i < p->warnings.lines.len; i++)
        buf_printf(out, "%s\n", strchr(p->warnings.lines.at[i], ':'));
    buf_printf(out, "%s, %zu threads, %zu labels, %zu buckets, partial %d", capture->format,
               p->threads.len, p->labels.len, p->buckets.len, p->is_partial);
}

/* Returns how many snapshots there were. */
static size_t check_against_whole(struct span bytes, size_t chunk)
{
    struct error err;
    struct profile *whole = try_load(bytes, NULL, &err);
    profile_vec grown = load_slowly(bytes, chunk, 0);
    struct buf expected = {0}, got = {0};
    size_t count = grown.len - 1;

    assert_non_null(whole);
    assert_non_null(vec_last(&grown));
    describe(&expected, whole);
    describe(&got, vec_last(&grown));
    assert_string_equal(buf_text(&got), buf_text(&expected));
    for (size_t i = 0; i < count; i++) {
        assert_true(grown.at[i]->is_partial);
        must_write(&got, grown.at[i], "flat", "");
    }
    buf_free(&expected);
    buf_free(&got);
    profiles_free(&grown);
    profile_free(whole);
    return count;
}

static void the_last_snapshot_of_every_format_equals_the_whole(void **state)
{
    (void)state;
    for (const struct reader *const *reader = readers; *reader; reader++) {
        struct fixtures set = fixtures_read("fixtures/formats", (*reader)->name);
        size_t snapshots = 0;

        for (size_t i = 0; i < set.files.len; i++) {
            struct span bytes = set.files.at[i].bytes;

            snapshots += check_against_whole(bytes, MIN(bytes.len / 7 + 1, 4096));
            snapshots += check_against_whole(bytes, MIN(bytes.len / 40 + 1, 4096));
        }
        if ((snapshots > 0) != (*reader)->streams)
            assert_string_equal((*reader)->name, "has snapshots if and only if it streams");
        fixtures_free(&set);
    }
}

/* ---- A window ---- */

/* Sample i is at i milliseconds, weighs i, and has a chain of its own that spells i in base 4. */
static void write_samples(struct buf *text, int first, int last)
{
    for (int i = first; i <= last; i++) {
        buf_printf(text, "app %d %d.%03d000: %d cycles:\n", 1 + i / 1000, 100 + i / 1000, i % 1000,
                   i);
        for (int digit = 8; digit--;)
            buf_printf(text, "\t10 f%d+0x0 (/app)\n", i >> 2 * digit & 3);
        buf_putc(text, '\n');
    }
}

static void a_window_keeps_the_latest_and_frees_the_rest(void **state)
{
    enum { LAST = 12000, WINDOW_MS = 100 };
    struct buf text = {0}, expected = {0};

    (void)state;
    write_samples(&text, LAST - WINDOW_MS + 1, LAST);
    struct profile *tail = must_load(buf_text(&text));
    buf_clear(&text);
    write_samples(&text, 1, LAST);

    profile_vec grown = load_slowly(buf_span(&text), 4096, WINDOW_MS * SECOND / 1000);
    const struct profile *last = vec_last(&grown);
    must_write(&expected, tail, "tree", "");
    assert_written(last, "tree", "", buf_text(&expected));
    assert_int_equal(last->threads.len, 13);
    assert_int_equal(last->captures.at[0].start, (LAST - WINDOW_MS + 1) * SECOND / 1000);
    for (size_t i = 0; i < grown.len; i++) {
        assert_in_range(grown.at[i]->samples.bucket.len, 1, WINDOW_MS);
        assert_in_range(grown.at[i]->stacks.nodes.len, 1, 8000); /* of over 40,000 */
    }
    profile_free(tail);
    profiles_free(&grown);
    buf_free(&text);
    buf_free(&expected);
}

static void a_wait_counts_from_where_the_window_starts(void **state)
{
    static const char text[] =
        "app 7 1.000000: 1 sched:sched_switch: prev_comm=app prev_pid=7 prev_prio=1 prev_state=S "
        "==> next_comm=b next_pid=0 next_prio=1\n\t10 nap+0x0 (/app)\n\n"
        "app 7 1.000000: PERF_RECORD_SWITCH OUT\n"
        "app 7 9.000000: PERF_RECORD_SWITCH IN\n"
        "app 7 10.000000: 5 cpu-clock:\n\t10 work+0x0 (/app)\n\n";
    profile_vec grown = load_slowly(SPAN(text), 4096, 3 * SECOND);

    (void)state;
    assert_written(vec_last(&grown), "folded", "metric wall", "nap 2000000000\nwork 5\n");
    profiles_free(&grown);
}

/* ---- The explorer ---- */

/* Each part is one read, and so makes one snapshot. */
static struct stage *stage_parts(struct words parts, int64_t window)
{
    enum { PART = 256 };
    struct buf text = {0};

    for (size_t i = 0; i < parts.len; i++)
        buf_printf(&text, "%s%*s\n", parts.at[i], PART - 1 - (int)strlen(parts.at[i]), "");

    struct stage *s = stage_growing(load_slowly(buf_span(&text), PART, window));
    buf_free(&text);
    return s;
}

static const char *const folded_parts[] = {
    "main;parse;lex 5\nmain;draw;blit 3\nmain;draw;clip 1\n",
    "main;draw;clip 30\nmain;save 60\n",
    "main;save 1\n",
};

static void the_cursor_the_open_nodes_and_undo_survive(void **state)
{
    struct stage *s = stage_parts((struct words){folded_parts, ARRAY_LEN(folded_parts)}, 0);

    (void)state;
    assert_int_equal(total_of(s->x->profile), 9);
    assert_shows(s, "[live]");
    ask(s, "ignore lex");
    press(s, "4 g C l j l j j");
    assert_selected(s, "clip");
    assert_true(stage_grow(s));
    assert_selected(s, "clip");
    assert_row(s, "clip", "31");
    assert_row(s, "blit", "3");
    assert_hides(s, "parse");
    press(s, "u 1");
    assert_query(s, "");
    assert_row(s, "lex", "5");
    while (stage_grow(s)) {
    }
    assert_hides(s, "[live]");
    assert_row(s, "save", "61");
    stage_close(s);
}

static void a_file_says_how_much_is_shown_and_how_much_is_read(void **state)
{
    struct stage *s = stage_parts((struct words){folded_parts, ARRAY_LEN(folded_parts)}, 0);

    (void)state;
    s->x->profile->bytes_read = 50;
    s->x->profile->bytes_in_all = 200;
    stage_resize(s, 80, 24);
    assert_shows(s, "[25% read]");
    s->x->percent_read = 60;
    stage_resize(s, 80, 24);
    assert_shows(s, "[25% shown, 60% read]");
    stage_close(s);
}

static void a_pause_a_prompt_and_a_picker_hold_the_screen(void **state)
{
    static const char *const holds[][2] = {{"p", "p"}, {"/", "Esc"}, {"I", "Esc"}};
    struct stage *s = stage_parts((struct words){folded_parts, ARRAY_LEN(folded_parts)}, 0);

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(holds); i++) {
        press(s, holds[i][0]);
        assert_false(stage_grow(s));
        assert_shows(s, i ? "[live]" : "[paused]");
        press(s, holds[i][1]);
        assert_true(stage_grow(s));
    }
    press(s, "p");
    assert_shows(s, "nothing to pause");
    stage_close(s);
}

static const char *const early_and_late[] = {
    "early 1 1.000000: 1 cycles: 10 a+0x0 (/app)\nlate 2 1.500000: 1 cycles: 10 b+0x0 (/app)\n"
    "late 2 1.600000: 1 cycles: 10 b+0x0 (/app)\n",
    "late 2 8.000000: 1 cycles: 10 c+0x0 (/app)\nlate 2 8.100000: 1 cycles: 10 c+0x0 (/app)\n",
    "late 2 8.200000: 1 cycles: 10 c+0x0 (/app)\n",
};

static void a_query_that_has_no_answer_any_more_says_so(void **state)
{
    struct stage *s =
        stage_parts((struct words){early_and_late, ARRAY_LEN(early_and_late)}, 2 * SECOND);

    (void)state;
    ask(s, "thread early");
    assert_false(stage_grow(s));
    assert_shows(s, "[held, last 2.00 s]");
    assert_shows(s, "the screen is held");
    press(s, "0");
    assert_true(stage_grow(s));
    assert_shows(s, "[live, last 2.00 s]");
    stage_close(s);
}

static void other_files_are_not_held_for_what_the_last_ones_lacked(void **state)
{
    struct stage *s =
        stage_parts((struct words){early_and_late, ARRAY_LEN(early_and_late)}, 2 * SECOND);
    profile_vec other = load_slowly(span_of(early_and_late[0]), strlen(early_and_late[0]), 0);
    struct error err;

    (void)state;
    ask(s, "thread early");
    assert_false(stage_grow(s));
    assert_true(explorer_adopt(s->x, s->x->origin, other.at[0], &err));
    other.at[0] = NULL;
    press(s, "j");
    assert_shows(s, "[live]");
    profiles_free(&other);
    stage_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_snapshot_of_every_format_equals_the_whole),
        cmocka_unit_test(a_window_keeps_the_latest_and_frees_the_rest),
        cmocka_unit_test(a_wait_counts_from_where_the_window_starts),
        cmocka_unit_test(the_cursor_the_open_nodes_and_undo_survive),
        cmocka_unit_test(a_file_says_how_much_is_shown_and_how_much_is_read),
        cmocka_unit_test(a_pause_a_prompt_and_a_picker_hold_the_screen),
        cmocka_unit_test(a_query_that_has_no_answer_any_more_says_so),
        cmocka_unit_test(other_files_are_not_held_for_what_the_last_ones_lacked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
