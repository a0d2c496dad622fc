/*
 * Seeded random keys, clicks and window sizes, in every view of every kind of capture. For a long
 * run, set RANDOM_KEYS to the number of keys for each view, and RANDOM_SEED to try others.
 */
#include "stage.h"

#include "base/text.h"
#include "query/options.h"

enum { USUAL_KEYS = 40 };

static const char *const patterns[] = {
    "a", "e", "^m", "main", ".", "@.", "@exe", "@category:.", "(a|b", "[a-f]", "0x", "zzz", "\\",
};
static const char *const ranges[] = {":", "0:0", ":100ms", "150ms:300ms", "1:", "-5:1ns", "1:9e5"};

struct player {
    struct stage *s;
    uint64_t random;
};

static uint32_t roll(struct player *p, size_t sides)
{
    return random_below(&p->random, (uint32_t)sides);
}

#define PICK(p, list) ((list)[roll(p, ARRAY_LEN(list))])

static uint64_t setting(const char *name, uint64_t usual)
{
    const char *text = getenv(name);
    uint64_t value;

    return text && span_to_u64(span_of(text), &value) ? value : usual;
}

/* ---- What must always hold ---- */

static void check_cells(const struct canvas *canvas)
{
    for (int i = 0; i < canvas->width * canvas->height; i++) {
        const struct cell *cell = &canvas->cells[i];
        bool follows_wide = i % canvas->width && text_char_width(cell[-1].code) == 2;

        if ((cell->code == 0) != follows_wide || (cell->code && !text_is_safe(cell->code)) ||
            (canvas->ascii && cell->code >= 0x80) || cell->style.role >= ROLE_COUNT ||
            cell->style.fill >= ROLE_COUNT)
            assert_int_equal(i, -1);
    }
    assert_true(canvas->cursor_x < canvas->width);
}

static void check(const struct stage *s)
{
    check_cells(&s->canvas);
    assert_false(s->x->is_stale);
    assert_true(query_equal(&s->x->query, &s->x->good));
}

/* ---- Moves ---- */

static void resize(struct player *p)
{
    static const int colors[] = {0, 8, 256};
    bool is_tiny = roll(p, 3) == 0;

    p->s->canvas.ascii = roll(p, 4) == 0;
    p->s->canvas.colors = PICK(p, colors);
    int width = 1 + (int)roll(p, is_tiny ? 12 : 170);
    stage_resize(p->s, width, 1 + (int)roll(p, roll(p, 3) == 0 ? 8 : 50));
}

/* Never `w`: the next random keys would name a file. */
static uint32_t bound_key(struct player *p)
{
    const struct binding *binding = &p->s->keymap.bindings.at[roll(p, p->s->keymap.bindings.len)];

    return binding->action == action_named(SPAN("write")) ? KEYCODE_ENTER : binding->key;
}

static void close_everything(struct stage *s)
{
    if (s->x->prompt.dialog || s->x->overlay)
        press(s, "Esc");
}

static const char *value_for(struct player *p, const struct option_row *option)
{
    static const char *const numbers[] = {"1", "7", "50", "1000"};
    size_t count = 0;

    while (option->choices && option->choices[count])
        count++;
    if (roll(p, 4) == 0 || option->type == OPTION_SWITCH)
        return "";
    return count                           ? option->choices[roll(p, count)]
           : option->type == OPTION_RANGE  ? PICK(p, ranges)
           : option->type == OPTION_NUMBER ? PICK(p, numbers)
                                           : PICK(p, patterns);
}

static void set_option(struct player *p)
{
    size_t count = 0;

    while (query_options[count].name)
        count++;
    const struct option_row *option = &query_options[roll(p, count)];
    close_everything(p->s);
    press(p->s, ":");
    buf_printf(&p->s->x->prompt.text, "%s %s", option->name, value_for(p, option));
    press(p->s, roll(p, 4) ? "Enter" : "End Tab Enter");
}

/* Makes the work that one key starts give way to another, or be cancelled. */
static void interrupt(struct player *p)
{
    struct stage *s = p->s;
    struct key first = {.code = bound_key(p)};

    s->waiting = (struct key){.code = roll(p, 3) ? bound_key(p) : KEYCODE_ESCAPE};
    s->waiting_for = 1;
    explorer_key(s->x, first);
    s->waiting_for = 0;
    stage_key(s, s->waiting);
}

static void point(struct player *p)
{
    static const uint32_t codes[] = {KEYCODE_CLICK, KEYCODE_CLICK, KEYCODE_WHEEL_UP,
                                     KEYCODE_WHEEL_DOWN};
    struct key key = {.code = PICK(p, codes)};

    key.x = (int)roll(p, (size_t)p->s->canvas.width + 1);
    key.y = (int)roll(p, (size_t)p->s->canvas.height + 1);
    for (uint32_t times = 1 + roll(p, 3); times--;)
        stage_key(p->s, key);
}

static void go_to_view(struct stage *s, enum view_id view)
{
    press(s, ":");
    buf_printf(&s->x->prompt.text, "view %s", view_names[view]);
    press(s, "Enter");
}

static void play_one(struct player *p, enum view_id view)
{
    static const char *const walks[] = {"j", "j j", "l", "j Enter", "Space l l", "z", "l j", "n"};
    struct stage *s = p->s;
    uint32_t kind = roll(p, 40);

    if (kind >= 20) {
        stage_key(s, (struct key){.code = bound_key(p)});
    } else if (kind >= 15) {
        press(s, PICK(p, walks));
    } else if (kind >= 12) {
        point(p);
    } else if (kind >= 10) {
        resize(p);
    } else if (kind >= 8) {
        set_option(p);
    } else if (kind >= 6) {
        interrupt(p);
    } else {
        close_everything(s);
        if (kind == 0) {
            press(s, "/");
            type(s, PICK(p, patterns));
            press(s, "Enter");
        }
        if (kind == 1)
            press(s, "0");
        if (kind > 1)
            go_to_view(s, view);
    }
}

static void play_on(struct stage *s, const char *name)
{
    struct player p = {s, hash_text(setting("RANDOM_SEED", 1), name)};

    for (int view = 0; view < VIEW_COUNT; view++) {
        close_everything(p.s);
        press(p.s, "0");
        go_to_view(p.s, (enum view_id)view);
        for (uint64_t left = setting("RANDOM_KEYS", USUAL_KEYS); left--;) {
            play_one(&p, (enum view_id)view);
            if (s->later.len && roll(&p, 4) == 0)
                stage_grow(s);
            check(p.s);
        }
    }
    stage_close(p.s);
}

/* ---- Captures ---- */

static void play(const char *paths)
{
    play_on(stage_files(paths, ""), paths);
}

/* Paths from the root of the source tree. */
static void list_folder(const char *folder, struct arena *arena, path_vec *paths)
{
    const char *root = getenv("SOURCE_ROOT");
    size_t first = paths->len;
    struct error err;

    root = root ? root : ".";
    assert_true(file_list(arena_printf(arena, "%s/%s", root, folder), arena, paths, &err));
    for (size_t i = first; i < paths->len; i++)
        paths->at[i] += strlen(root) + 1;
}

/* Files with no metric in common cannot be compared. */
static bool files_share_a_metric(const char *folder)
{
    return !span_ends(span_of(folder), "/bpftrace") && !span_ends(span_of(folder), "/folded") &&
           !span_ends(span_of(folder), "/legacy-pprof");
}

static void every_format_alone_and_against_another(void **state)
{
    struct arena arena = {0};
    path_vec folders = {0}, files = {0};

    (void)state;
    list_folder("tests/fixtures/formats", &arena, &folders);
    assert_true(folders.len > 0);
    for (size_t i = 0; i < folders.len; i++) {
        files.len = 0;
        list_folder(folders.at[i], &arena, &files);
        for (size_t k = 0; k < files.len; k++)
            play(files.at[k]);
        const char *base = files_share_a_metric(folders.at[i]) ? vec_last(&files) : files.at[0];
        play(arena_printf(&arena, "%s vs %s", files.at[0], base));
    }
    vec_free(&folders);
    vec_free(&files);
    arena_free(&arena);
}

static void every_case(void **state)
{
    struct arena arena = {0};
    path_vec files = {0};

    (void)state;
    list_folder("tests/fixtures/cases", &arena, &files);
    assert_true(files.len > 0);
    for (size_t i = 0; i < files.len; i++)
        if (span_ends(span_of(files.at[i]), ".in"))
            play(files.at[i]);
    vec_free(&files);
    arena_free(&arena);
}

static void totk_captures(void **state)
{
    (void)state;
    play(DEMO);
    play(DUMP);
    play(COMPARISON);
    play("data/dense.prof.f299 data/demo.map vs " DUMP);
    play("tests/fixtures/totk/plain.prof");
    play("tests/fixtures/totk/render.prof data/demo.map tests/fixtures/totk/gpudrv.map");
}

static void extreme_names_weights_and_times(void **state)
{
    static const char *const captures[] = {
        "\033[2J;日本語のとても長い名前;e\u0301\u0301 5\n\u0301;bad\xe6\x97;a<b<(c>::d( 3\n",
        "a;b 4000000000000000000\na;c -4000000000000000000\nd 1\n",
        "a;b 4000000000000000000 1\na;c 0 4000000000000000000\n",
        "a 0\n",
        "app 1 5.000000: 1 cycles:\n\t10 only+0x0 (/app)\n\n",
        ("app 1 0.000001: 1 cycles:\n\t10 a+0x0 (/app)\n\n"
         "app 2 900000000.5: 4000000000000000000 cycles:\n\t20 b+0x0 (/app)\n\n"),
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(captures); i++)
        play_on(stage_text(captures[i], ""), captures[i]);
}

/* Threads and functions come and go, and at times the window is empty. */
static void a_profile_that_grows(void **state)
{
    struct buf text = {0};

    (void)state;
    for (int i = 0; i < 240; i++)
        if (i % 24 < 14)
            buf_printf(&text,
                       "app %d %d.000000: 1 cycles:\n\t10 leaf%d+0x0 (/lib%d.so)\n"
                       "\t20 step%d+0x0 (/app)\n\t30 main+0x0 (/app)\n\n",
                       1 + i / 10, 1 + i, i / 3, i / 30, i % 3);
        else
            buf_printf(&text, "app 1 %d.000000: PERF_RECORD_COMM: app:1/1\n", 1 + i);
    for (int64_t window = 0; window <= 4000000000; window += 4000000000)
        play_on(stage_growing(load_slowly(buf_span(&text), 150, window)), "growing");
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extreme_names_weights_and_times),
        cmocka_unit_test(every_format_alone_and_against_another),
        cmocka_unit_test(every_case),
        cmocka_unit_test(totk_captures),
        cmocka_unit_test(a_profile_that_grows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
