#include "stage.h"

#include <locale.h>

#include "base/limits.h"
#include "base/text.h"
#include "formats/readers.h"
#include "query/options.h"

/* ---- The host ---- */

static bool on_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    struct stage *s = context;

    (void)what;
    (void)done;
    (void)total;
    if (s->waiting_for == 0)
        return true;
    s->waiting_for--;
    if (s->waiting.code == KEYCODE_ESCAPE)
        return false;
    s->x->was_interrupted = s->x->may_interrupt && explorer_yields_to(s->x, s->waiting);
    return !s->x->was_interrupted;
}

static struct profile *load(void *context, const struct origin *origin, struct error *err)
{
    const struct stage *s = context;
    (void)origin;
    struct load_request request = {.readers = readers,
                                   .files = s->files.at,
                                   .file_count = s->files.len,
                                   .symbols.max_size = LIMIT_HELD};

    return load_profile(&request, NULL, err);
}

static const struct origin *change(const struct origin *origin, enum origin_change what,
                                   struct words values, struct error *err)
{
    (void)origin;
    (void)what;
    (void)values;
    error_set(err, ERROR_INPUT, "a stage has only its own files");
    return NULL;
}

static void copy(void *context, const char *text)
{
    struct stage *s = context;

    buf_clear(&s->copied);
    buf_puts(&s->copied, text);
}

static void set_mouse(void *context, bool on)
{
    ((struct stage *)context)->mouse_on = on;
}

static void repaint(void *context)
{
    ((struct stage *)context)->repaints++;
}

static bool edit(void *context, const char *const *words, struct error *err)
{
    (void)context;
    return fail(err, "a stage cannot run %s", words[0]);
}

/* ---- Life ---- */

static struct stage *start(struct stage *s, const char *options)
{
    struct origin *origin = NEW_COUNTED(struct origin, NULL);
    struct explorer_setup setup = {
        .query = query_of(&s->rules.arena, options), .origin = origin, .keymap = &s->keymap};
    struct host host = {s, {on_progress, s}, load, copy, set_mouse, repaint, edit};
    struct error err;

    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    assert_true(rules_add_defaults(&s->rules, &err));
    keymap_init(&s->keymap);

    *origin = (struct origin){
        .command = {"profnav", ""}, .rules = &s->rules, .change = change, .has_pipe = s->later.len};

    struct profile *profile = s->later.len ? s->later.at[0] : load(s, origin, &err);
    if (s->later.len)
        s->later.at[0] = NULL;
    s->x = profile ? explorer_new(&setup, &host, profile, &err) : NULL;
    counted_drop(origin);
    if (!s->x) {
        print_message("%s\n", err.text);
        stage_close(s);
        return NULL;
    }
    s->mouse_on = true;
    s->canvas.colors = 256;
    stage_resize(s, 80, 24);
    return s;
}

struct stage *stage_texts(struct words captures, size_t first_base, const char *options)
{
    struct stage *s = NEW(struct stage);

    for (size_t i = 0; i < captures.len; i++)
        vec_push(&s->files, (struct load_file){
                                .path = i ? arena_printf(&s->rules.arena, "test%zu", i) : "test",
                                .bytes = span_of(captures.at[i]),
                                .is_base = i >= first_base});
    s = start(s, options);
    assert_non_null(s);
    return s;
}

struct stage *stage_growing(profile_vec profiles)
{
    struct stage *s = NEW(struct stage);

    s->later = profiles;
    s = start(s, "");
    assert_non_null(s);
    return s;
}

bool stage_grow(struct stage *s)
{
    struct profile **next = s->later.at, **end = next + s->later.len;

    while (next < end && !*next)
        next++;
    if (next == end || !explorer_may_grow(s->x))
        return false;

    bool is_taken = explorer_grow(s->x, *next);
    profile_free(is_taken ? NULL : *next);
    *next = NULL;
    stage_resize(s, s->canvas.width, s->canvas.height);
    return is_taken;
}

struct stage *stage_text(const char *capture, const char *options)
{
    return stage_texts((struct words){&capture, 1}, 1, options);
}

struct stage *stage_try_files(const char *paths, const char *options)
{
    const char *root = getenv("SOURCE_ROOT");
    struct stage *s = NEW(struct stage);
    bool is_base = false;

    for (struct span rest = span_of(paths); rest.len;) {
        struct span word = span_word(&rest);
        const char *path =
            arena_printf(&s->rules.arena, "%s/%.*s", root ? root : ".", (int)word.len, word.at);

        if (span_is(word, "vs"))
            is_base = true;
        else
            vec_push(&s->files, (struct load_file){.path = path, .is_base = is_base});
    }
    return start(s, options);
}

struct stage *stage_files(const char *paths, const char *options)
{
    struct stage *s = stage_try_files(paths, options);

    assert_non_null(s);
    return s;
}

void stage_close(struct stage *s)
{
    explorer_free(s->x);
    canvas_free(&s->canvas);
    buf_free(&s->screen);
    buf_free(&s->copied);
    buf_free(&s->scratch);
    vec_free(&s->files);
    profiles_free(&s->later);
    rules_free(&s->rules);
    keymap_free(&s->keymap);
    free(s);
}

void stage_resize(struct stage *s, int width, int height)
{
    explorer_settle(s->x);
    canvas_reset(&s->canvas, width, height);
    explorer_draw(s->x, &s->canvas);
    buf_clear(&s->screen);
    canvas_text(&s->screen, &s->canvas);
}

/* ---- Keys ---- */

void stage_key(struct stage *s, struct key key)
{
    explorer_key(s->x, key);
    stage_resize(s, s->canvas.width, s->canvas.height);
}

static void type_span(struct stage *s, struct span text)
{
    while (text.len)
        stage_key(s, (struct key){.code = text_next(&text)});
}

void type(struct stage *s, const char *text)
{
    type_span(s, span_of(text));
}

void press(struct stage *s, const char *keys)
{
    for (struct span rest = span_of(keys); rest.len;) {
        struct span word = span_word(&rest);

        if (key_parse(word) != KEYCODE_NONE)
            stage_key(s, (struct key){.code = key_parse(word)});
        else
            type_span(s, word);
    }
}

void ask(struct stage *s, const char *line)
{
    press(s, ":");
    type(s, line);
    press(s, "Enter");
}

void click_on(struct stage *s, const char *text)
{
    stage_key(s, place_of(s, text));
}

/* ---- The screen ---- */

bool shows(const struct stage *s, const char *text)
{
    return strstr(buf_text(&s->screen), text) != NULL;
}

void print_screen(const struct stage *s)
{
    for (struct span rest = buf_span(&s->screen); rest.len;) {
        struct span line = span_field(&rest, '\n');

        print_error("# |%.*s\n", (int)line.len, line.at);
    }
}

struct key place_of(const struct stage *s, const char *text)
{
    struct key place = {.code = KEYCODE_CLICK};

    for (struct span rest = buf_span(&s->screen); rest.len; place.y++) {
        struct span line = span_field(&rest, '\n');
        const char *found = span_find(line, text);

        if (found) {
            place.x = text_width(span_between(line.at, found));
            return place;
        }
    }
    print_screen(s);
    assert_string_equal(text, "on screen");
    return (struct key){0};
}

struct style style_at(const struct stage *s, const char *text)
{
    struct key place = place_of(s, text);

    return s->canvas.cells[place.y * s->canvas.width + place.x].style;
}

const char *line_at(struct stage *s, int y)
{
    struct span rest = buf_span(&s->screen);

    while (y--)
        span_field(&rest, '\n');
    buf_clear(&s->scratch);
    buf_add(&s->scratch, span_field(&rest, '\n'));
    return buf_text(&s->scratch);
}

const char *line_with(struct stage *s, const char *text)
{
    return line_at(s, place_of(s, text).y);
}

const char *query_text(struct stage *s)
{
    buf_clear(&s->scratch);
    query_print(&s->scratch, &s->x->query);
    return buf_text(&s->scratch) + (s->scratch.len > 0);
}

const char *selected(const struct stage *s)
{
    struct target target = explorer_target(s->x);

    return target.kind ? target.name : "";
}
