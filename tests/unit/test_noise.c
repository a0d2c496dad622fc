/* Noise: counting the samples behind weights, judging rows, and how the views show it. */
#include "stage.h"

#include <math.h>

#include "analysis/counter.h"
#include "analysis/flat.h"
#include "analysis/outline.h"

#define TEXTS(array) ((struct words){array, ARRAY_LEN(array)})

/* ---- Counting ---- */

/* Of the default metric, or -1 if they cannot be counted. Frees the profile. */
static int64_t count_in(struct profile *p, struct time_range range)
{
    struct counter counter = counter_of(p, &p->metrics.at[p->default_metric]);
    int64_t *counts = counter_by_bucket(&counter, range), sum = 0;

    for (size_t i = 0; i < p->buckets.len; i++)
        sum += counts[i];
    free(counts);
    profile_free(p);
    return counter_can_count(&counter) ? sum : -1;
}

static int64_t count_of(const char *text)
{
    return count_in(must_load(text), (struct time_range){0});
}

static const char periods[] = "app 1 1.000000: 700 cycles:\n\t10 f+0x0 (/app)\n\n"
                              "app 1 2.000000: 90001 cycles:\n\t10 f+0x0 (/app)\n\n"
                              "app 1 3.000000: 33 cycles:\n\t20 g+0x0 (/app)\n\n";

static void a_sample_counts_once_whatever_its_period(void **state)
{
    (void)state;
    assert_int_equal(count_of(periods), 3);
}

static void a_range_counts_the_samples_that_start_in_it(void **state)
{
    static const int64_t second = 1000000000;
    const int64_t cases[][3] = {
        {second, 2 * second, 1}, {INT64_MIN, 2 * second, 2}, {second, INT64_MAX, 2}};

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct time_range range = {.is_set = true, .from = cases[i][0], .to = cases[i][1]};

        assert_int_equal(count_in(must_load(periods), range), cases[i][2]);
    }
}

static void folded_weights_are_counts_or_multiples_of_a_period(void **state)
{
    struct buf text = {0};

    (void)state;
    assert_int_equal(count_of("a;b 7\na;c 5\n"), 12);
    assert_int_equal(count_of("a;b 7.5\na;c 5\n"), -1);
    for (int i = 0; i < 30; i++)
        buf_printf(&text, "main;f%d %d\n", i, 10101010 * (1 + i % 3));
    assert_int_equal(count_of(buf_text(&text)), 60);
    buf_puts(&text, "main;odd 10101011\n");
    assert_int_equal(count_of(buf_text(&text)), -1);
    buf_free(&text);
}

static void the_slices_of_a_trace_cannot_be_counted(void **state)
{
    struct buf text = {0};

    (void)state;
    for (int i = 0; i < 40; i++)
        buf_printf(&text,
                   "%c{\"ph\":\"X\",\"name\":\"f%d\",\"pid\":1,\"tid\":1,\"ts\":%d,\"dur\":%d}",
                   i ? ',' : '[', i, 100 * i, 1 + i % 2);
    buf_putc(&text, ']');
    assert_int_equal(count_of(buf_text(&text)), -1);

    struct stage *s = stage_text(buf_text(&text), "base-range :2ms|range 2ms:");
    assert_shows(s, "noise unknown: the weights are not counts of samples");
    assert_int_equal(style_at(s, "f11").role, ROLE_PLAIN);
    stage_close(s);
    buf_free(&text);
}

/* ---- Judging ---- */

static uint32_t item_named(const struct answer *answer, const char *name)
{
    uint32_t item = 0;

    while (strcmp(answer_item(answer, item)->name, name) != 0)
        item++;
    return item;
}

static void add_random_chains(struct buf *out, uint64_t *seed)
{
    for (int line = 0; line < 200; line++) {
        for (uint32_t depth = 1 + random_below(seed, 6); depth; depth--)
            buf_printf(out, "f%u%c", random_below(seed, 5), depth > 1 ? ';' : ' ');
        buf_printf(out, "%u\n", 1 + random_below(seed, 9));
    }
}

static void assert_counts(struct verdict verdict, const int64_t weights[SIDE_COUNT])
{
    for (enum side s = 0; s < SIDE_COUNT; s++)
        assert_int_equal((int64_t)verdict.count[s], weights[s]);
}

static bool check_branch(void *context, const struct outline *outline, uint32_t id, bool *descend)
{
    outline_expand(context, id); /* which gives up its cursors */
    if (outline_branch(outline, id)->entry.id != ITEM_COUNTED_TWICE)
        assert_counts(outline_judge(outline, id), outline_branch(outline, id)->entry.total);
    *descend = true;
    return true;
}

static void check_counts(const struct answer *answer)
{
    struct noise *noise = noise_new(answer);
    struct entry *entries = flat_weights(answer);
    size_t count = answer->tree->names->items.len;
    uint32_t *rows = noise_tabulate(noise, answer->tree->item_of, count, FOR_SELF);
    struct subject subject = {0};
    struct error err;

    for (uint32_t item = 0; item < count; item++) {
        noise_add_row(noise, rows, item);
        assert_counts(noise_take(noise, FOR_SELF), entries[item].self);
        assert_counts(noise_of_item(noise, item, FOR_SELF), entries[item].self);
        assert_counts(noise_of_item(noise, item, FOR_CHAIN), entries[item].total);
    }
    assert_true(subject_of(answer, BY_FUNCTION, item_named(answer, "f1"), &subject, &err));
    for (enum outline_kind kind = 0; kind <= OUTLINE_CALLEES; kind++) {
        struct outline outline;

        outline_init(&outline, answer, kind, kind >= OUTLINE_CALLERS ? &subject : NULL,
                     OUTLINE_WHOLE);
        outline.noise = noise;
        outline_walk(&outline, false, check_branch, &outline);
        outline_free(&outline);
    }
    subject_free(&subject);
    free(rows);
    free(entries);
    noise_free(noise);
}

static void every_row_is_judged_on_the_samples_that_it_shows(void **state)
{
    static const char *const options[] = {"", "swap", "hide f2", "focus f3", "collapse-recursion"};
    struct buf runs[6] = {0};
    const char *texts[ARRAY_LEN(runs)];
    uint64_t seed = 1;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
        add_random_chains(&runs[i], &seed);
        texts[i] = buf_text(&runs[i]);
    }
    for (size_t i = 0; i < 2 * ARRAY_LEN(options); i++) {
        struct stage *s = stage_texts(TEXTS(texts), i % 2 ? 3 : 1, options[i / 2]);

        ask(s, "normalize=off");
        check_counts(s->x->answer);
        stage_close(s);
    }
    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        buf_free(&runs[i]);
}

static void runs_are_compared_by_their_spread(void **state)
{
    static const char *const runs[] = {"a 30000\nb 70000\n", "a 32000\nb 68000\n",
                                       "a 34000\nb 66000\n", "a 20000\nb 80000\n",
                                       "a 21000\nb 79000\n", "a 25000\nb 75000\n"};
    struct stage *s = stage_texts(TEXTS(runs), 3, "sort name");
    struct noise *noise = noise_new(s->x->answer);
    struct verdict verdict = noise_of_item(noise, item_named(s->x->answer, "a"), FOR_SELF);

    (void)state;
    assert_int_equal(noise_runs(noise, SIDE_BASE), 3);
    assert_true(fabs(verdict.freedom - 3.7230769) < 1e-6);
    assert_true(fabs(verdict.p - 0.01365613) < 1e-7); /* t is 5.2223 */
    assert_shows(s, "share +10.0pt, beyond noise (up to 6.1pt); runs 30.0-34.0%, were 20.0-25.0%");
    noise_free(noise);
    stage_close(s);
}

static void runs_are_not_pooled(void **state)
{
    static const char *const runs[] = {"a 3000\nb 7000\n", "a 5000\nb 5000\n", "a 2000\nb 8000\n",
                                       "a 4000\nb 6000\n"};
    struct stage *s = stage_texts(TEXTS(runs), 2, "");

    (void)state;
    assert_shows(s, "within noise");
    stage_close(s);
    s = stage_texts(TEXTS(runs), 3, "");
    press(s, "j");
    assert_shows(s, "beyond sampling noise");
    stage_close(s);
}

static void runs_that_agree_exactly_still_have_the_noise_of_counting(void **state)
{
    static const char *const runs[] = {"a 12\nb 88\n", "a 12\nb 88\n", "a 10\nb 90\n",
                                       "a 10\nb 90\n"};
    struct stage *s = stage_texts(TEXTS(runs), 2, "");

    (void)state;
    assert_shows(s, "within noise");
    stage_close(s);
}

static void very_many_captures_share_runs(void **state)
{
    const char *runs[132];

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(runs); i++)
        runs[i] = "a 3\nb 7\n";
    struct stage *s = stage_texts(TEXTS(runs), 130, "");
    struct noise *noise = noise_new(s->x->answer);
    assert_int_equal(noise_runs(noise, SIDE_CURRENT), 100);
    assert_counts(noise_of_item(noise, item_named(s->x->answer, "a"), FOR_SELF),
                  (int64_t[]){390, 6});
    noise_free(noise);
    stage_close(s);
}

static void leaving_out_what_grew_restores_the_other_shares(void **state)
{
    struct stage *s = stage_text("m;a 1000 1000\nm;b 1000 1000\nm;up;x 100 1000\n", "");
    const struct answer *answer = s->x->answer;

    (void)state;
    for (enum bucket_use use = FOR_SELF; use <= FOR_CHAIN; use++) {
        struct noise *noise = noise_new(answer);

        assert_int_equal(noise_of_item(noise, item_named(answer, "a"), FOR_SELF).is, NOISE_BEYOND);
        assert_int_equal(noise_of_whole(noise).is, NOISE_BEYOND);
        noise_leave_out(noise, item_named(answer, use == FOR_SELF ? "x" : "up"), use);
        assert_int_equal(noise_of_item(noise, item_named(answer, "a"), FOR_SELF).is, NOISE_WITHIN);
        assert_int_equal(noise_of_whole(noise).is, NOISE_WITHIN);
        noise_leave_out(noise, item_named(answer, "m"), FOR_CHAIN);
        assert_int_equal(noise_of_whole(noise).is, NOISE_UNTOLD);
        noise_free(noise);
    }
    stage_close(s);
}

/* ---- On screen ---- */

/* `moved` is called from two places, and its total stays as it was. */
static const char changes[] = "main;top 1000 3000\n"
                              "main;fell 3000 1000\n"
                              "main;rose 200 400\n"
                              "main;sank 400 200\n"
                              "main;calm 4000 4040\n"
                              "main;left;moved 2000 1000\n"
                              "main;right;moved 1000 1960\n";

/* The row with this text is dim, and has no colour for its change; or neither. */
static void assert_dim(struct stage *s, const char *text, bool is_dim)
{
    bool has_colour = false;

    for (int x = 0, y = place_of(s, text).y; x < s->canvas.width; x++) {
        enum role role = canvas_cell(&s->canvas, x, y)->style.role;

        has_colour |= role == ROLE_GROWTH || role == ROLE_SHRINKAGE;
    }
    assert_screen(s, has_colour == !is_dim);
    assert_screen(s, (style_at(s, text).role == ROLE_DIM) == is_dim);
}

static void flat_is_dim_by_the_measure_that_it_shows(void **state)
{
    struct stage *s = stage_text(changes, "");

    (void)state;
    assert_dim(s, "calm", true);
    assert_dim(s, "left", true);
    assert_dim(s, "rose", false);
    assert_shows(s, "self 3,000 → 1,000 (-2,000)");
    assert_shows(s, "share -17.2pt, beyond sampling noise (up to ");
    ask(s, "sort total");
    assert_dim(s, "left", false);
    press(s, "?");
    assert_shows(s, "(dim)");
    stage_close(s);
}

static void a_tree_judges_each_path(void **state)
{
    struct stage *s = stage_text(changes, "view tree");

    (void)state;
    press(s, "g E");
    assert_dim(s, "calm", true);
    assert_dim(s, "moved", false);
    press(s, "/calm Enter g");
    assert_int_equal(style_at(s, "4,040  ").role, ROLE_DIM);
    press(s, "Esc i g");
    assert_dim(s, "moved", true);
    press(s, "/left Enter Esc g");
    assert_dim(s, "moved", true);
    assert_dim(s, "left", false);
    stage_close(s);
}

static void calls_judges_callers_and_callees(void **state)
{
    struct stage *s = stage_text("m;f;calm 4000 4040\nm;f;rose 200 400\nm;f 900 880\nm;g 420 200\n",
                                 "view calls|symbol f");

    (void)state;
    assert_dim(s, "calm", true);
    assert_dim(s, "(self)", true);
    assert_dim(s, "rose", false);
    assert_shows(s, "beyond sampling noise");
    stage_close(s);
}

static void the_flame_graph_does_not_colour_noise(void **state)
{
    struct stage *s = stage_text("m;calm 100 110\nm;grew 40 130\nm;fell 160 60\n", "view flame");

    (void)state;
    assert_int_equal(style_at(s, "calm").fill, ROLE_NEUTRAL);
    assert_in_range(style_at(s, "grew").fill, ROLE_GREW, ROLE_GREW + CHANGE_LEVELS - 1);
    assert_shows(s, "weight +0.0%, within sampling noise (up to 21.0%)");
    press(s, "j j");
    assert_shows(s, "share +30.0pt, beyond sampling noise");
    s->canvas.colors = 0;
    press(s, "k");
    assert_int_equal(style_at(s, "calm").role, ROLE_DIM);
    assert_int_equal(style_at(s, "grew").role, ROLE_PLAIN);
    stage_close(s);
}

static void category_judges_groups_members_and_callers(void **state)
{
    struct stage *s = stage_files(COMPARISON, "view category|blocked exclude");

    (void)state;
    assert_dim(s, "runtime host", false);
    assert_dim(s, "outside: msvcrt.dll", true);
    press(s, "j Right");
    assert_dim(s, "rt_anim_blend", false);
    assert_dim(s, "lz_decode_block", true);
    press(s, "C");
    click_on(s, "outside: msvcrt.dll");
    press(s, "Right j");
    assert_shows(s, "noise unknown"); /* the chains that were not recorded */
    press(s, "j");
    assert_shows(s, "calls for");
    assert_shows(s, "within sampling noise (up to");
    stage_close(s);
}

static void add_samples(struct buf *out, const char *thread, int line, int count)
{
    while (count--)
        buf_printf(out, "%s 1.000000: 1 cycles:\n\t%x f+0x%x (/app)\n\n", thread, 0x100 + line,
                   line);
}

static void threads_and_lines_are_judged(void **state)
{
    struct buf sides[SIDE_COUNT] = {0};

    (void)state;
    for (int i = 0; i < SIDE_COUNT; i++) {
        add_samples(&sides[i], "first 1", 1, i ? 100 : 300);
        add_samples(&sides[i], "second 2", 2, i ? 290 : 100);
        add_samples(&sides[i], "calm 3", 3, i ? 210 : 200);
    }
    const char *texts[] = {buf_text(&sides[0]), buf_text(&sides[1])};
    struct stage *s = stage_texts(TEXTS(texts), 1, "view threads");
    assert_dim(s, "second", false);
    assert_dim(s, "calm", true);
    assert_shows(s, "share +33.3pt, beyond sampling noise");
    ask(s, "view annotate");
    assert_dim(s, "f+0x2", false);
    assert_dim(s, "f+0x3", true);
    assert_shows(s, "share +33.3pt, beyond sampling noise");
    stage_close(s);
    buf_free(&sides[0]);
    buf_free(&sides[1]);
}

static void a_row_that_waits_is_not_called_noise(void **state)
{
    struct stage *s =
        stage_text("m;work 1000 1010\nm;pthread_cond_wait 100 900\n", "mark-blocked wait");

    (void)state;
    ask(s, "blocked include");
    assert_selected(s, "pthread_cond_wait");
    assert_shows(s, "noise unknown: only running samples are judged");
    stage_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_counts_once_whatever_its_period),
        cmocka_unit_test(a_range_counts_the_samples_that_start_in_it),
        cmocka_unit_test(folded_weights_are_counts_or_multiples_of_a_period),
        cmocka_unit_test(the_slices_of_a_trace_cannot_be_counted),
        cmocka_unit_test(every_row_is_judged_on_the_samples_that_it_shows),
        cmocka_unit_test(runs_are_compared_by_their_spread),
        cmocka_unit_test(runs_are_not_pooled),
        cmocka_unit_test(runs_that_agree_exactly_still_have_the_noise_of_counting),
        cmocka_unit_test(very_many_captures_share_runs),
        cmocka_unit_test(leaving_out_what_grew_restores_the_other_shares),
        cmocka_unit_test(flat_is_dim_by_the_measure_that_it_shows),
        cmocka_unit_test(a_tree_judges_each_path),
        cmocka_unit_test(calls_judges_callers_and_callees),
        cmocka_unit_test(the_flame_graph_does_not_colour_noise),
        cmocka_unit_test(category_judges_groups_members_and_callers),
        cmocka_unit_test(threads_and_lines_are_judged),
        cmocka_unit_test(a_row_that_waits_is_not_called_noise),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
