#include "tui/loop.h"

#include "base/clock.h"
#include "base/signals.h"
#include "tui/editor.h"
#include "tui/terminal.h"

/* Work shows itself, and listens for keys, only once it has taken a while. */
enum { PATIENCE_MS = 60, SHOW_AFTER_MS = 200, PROGRESS_EVERY_MS = 100, SILENCE_MS = 1000 };

struct loop {
    const struct theme *theme;
    struct terminal *terminal; /* NULL until there is something to show */
    struct error terminal_error;
    bool has_no_terminal;
    struct canvas canvas;
    struct explorer *explorer;
    struct progress progress;
    VEC(struct key) typed; /* ahead, while work was going on */
    size_t next_typed;
    const struct origin *loading; /* or NULL */
    bool is_unasked; /* nobody waits for the work, so it shows nothing and any key stops it */
    int64_t started, next_look, next_draw;
};

static bool need_terminal(struct loop *loop)
{
    if (!loop->terminal && !loop->has_no_terminal)
        loop->terminal = terminal_open(loop->theme, &loop->terminal_error);
    loop->has_no_terminal = !loop->terminal;
    return loop->terminal != NULL;
}

/* ---- While work is going on ---- */

static void start_work(struct loop *loop)
{
    loop->started = clock_ms();
    loop->next_look = loop->started + (loop->terminal ? PATIENCE_MS : SHOW_AFTER_MS);
    loop->next_draw = loop->started + SHOW_AFTER_MS;
}

/* On the last line of whatever the screen showed before. */
static void show_progress(struct loop *loop, const char *what, uint64_t done, uint64_t total)
{
    enum { BAR_WIDTH = 20 };

    if (!loop->explorer)
        terminal_prepare(loop->terminal, &loop->canvas);

    struct pen pen = area_line((struct area){&loop->canvas, loop->canvas.height - 1, 1}, 0);
    pen_repeat(&pen, " ", loop->canvas.width);
    pen.x = 1;
    pen_printf(&pen, ROLE_TITLE, "%s%s ",
               loop->loading ? "Loading " : "Working: ", span_basename(span_of(what)).at);
    if (total) {
        pen_bar(&pen, BAR_WIDTH, ROLE_KEY, (double)done / (double)total);
        pen_printf(&pen, ROLE_PLAIN, " %s", human_share((int64_t)done, (int64_t)total).text);
    } else if (loop->loading) {
        pen_text(&pen, human_weight(decimal_whole((int64_t)done), "bytes").text);
    }
    pen_styled(&pen, ROLE_KEY, "   Esc");
    pen_text(&pen, " cancels");
    loop->canvas.cursor_x = -1;
    terminal_show(loop->terminal, &loop->canvas);
}

/* Whether the keys that came meanwhile stop the work. The others wait their turn. */
static bool keys_stop_work(struct loop *loop)
{
    struct explorer *x = loop->explorer;

    for (struct key key; (key = terminal_read(loop->terminal)).code != KEYCODE_NONE;) {
        bool ends_search = x && x->may_interrupt && x->prompt.dialog;

        if ((key.code == KEYCODE_ESCAPE && !ends_search) || (key.code == 'q' && loop->loading))
            return true;
        if (key.code != KEYCODE_IGNORED)
            vec_push(&loop->typed, key);
    }
    if (!x || !x->may_interrupt || loop->next_typed == loop->typed.len)
        return false;
    return x->was_interrupted = explorer_yields_to(x, loop->typed.at[loop->next_typed]);
}

static bool key_is_waiting(struct loop *loop)
{
    struct key key =
        loop->typed.len ? (struct key){.code = KEYCODE_NONE} : terminal_read(loop->terminal);

    if (key.code != KEYCODE_NONE)
        vec_push(&loop->typed, key);
    return loop->typed.len;
}

/* In `sudo perf script | profnav`, the keyboard is sudo's until the first byte comes. */
static bool pipe_may_need_keys(const struct loop *loop, uint64_t done, uint64_t total)
{
    return !loop->terminal && loop->loading && loop->loading->has_pipe && !done && !total &&
           (clock_ms() < loop->started + SILENCE_MS || terminal_is_taken());
}

static bool on_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    struct loop *loop = context;
    int64_t now = clock_ms();

    if (signals_caught())
        return false;
    if (loop->is_unasked)
        return !key_is_waiting(loop);
    if (now < loop->next_look)
        return true;
    loop->next_look = now + PATIENCE_MS / 4;
    if (pipe_may_need_keys(loop, done, total))
        return true;
    if (!need_terminal(loop) || keys_stop_work(loop))
        return false;
    if (now >= loop->next_draw) {
        loop->next_draw = now + PROGRESS_EVERY_MS;
        show_progress(loop, what, done, total);
    }
    return true;
}

/* ---- The explorer's host ---- */

static struct profile *load(void *context, const struct origin *origin, struct error *err)
{
    struct loop *loop = context;

    loop->loading = origin;
    struct profile *profile = origin->load(origin, &loop->progress, err);
    loop->loading = NULL;
    if (loop->terminal) /* the other end of a pipe may have written to the screen */
        terminal_repaint(loop->terminal);
    return profile;
}

static void copy(void *context, const char *text)
{
    terminal_copy(((struct loop *)context)->terminal, text);
}

static void set_mouse(void *context, bool on)
{
    terminal_set_mouse(((struct loop *)context)->terminal, on);
}

static void repaint(void *context)
{
    terminal_repaint(((struct loop *)context)->terminal);
}

static bool edit(void *context, const char *const *words, struct error *err)
{
    struct terminal *terminal = ((struct loop *)context)->terminal;

    terminal_leave(terminal);
    bool ok = editor_run(words, err);
    terminal_return(terminal);
    return ok;
}

/* ---- Keys ---- */

static struct key next_key(struct loop *loop)
{
    if (loop->next_typed < loop->typed.len)
        return loop->typed.at[loop->next_typed++];
    loop->next_typed = loop->typed.len = 0;
    return terminal_read(loop->terminal);
}

static void draw(struct loop *loop)
{
    start_work(loop);
    explorer_settle(loop->explorer);
    terminal_prepare(loop->terminal, &loop->canvas);
    explorer_draw(loop->explorer, &loop->canvas);
}

/* After the first screen has been sent, so that it is not delayed. */
static void show_lead(struct loop *loop)
{
    terminal_show(loop->terminal, &loop->canvas);
    loop->is_unasked = true;
    bool has_lead = explorer_find_lead(loop->explorer);
    loop->is_unasked = false;
    if (has_lead)
        draw(loop);
}

/* Every key sees the layout that the one before left, but a batch of them is sent out once. */
static void take_keys(struct loop *loop)
{
    struct explorer *x = loop->explorer;

    draw(loop);
    if (loop->typed.len == 0)
        show_lead(loop);
    while (!x->quitting && !signals_caught()) {
        struct key key = next_key(loop);

        if (key.code == KEYCODE_NONE) {
            if (x->is_stale)
                draw(loop);
            terminal_show(loop->terminal, &loop->canvas);
            if (loop->typed.len == 0 && !terminal_wait(loop->terminal, &key))
                return;
        }
        if (key.code != KEYCODE_NONE) {
            start_work(loop);
            explorer_key(x, key);
            if (!x->is_stale && !x->quitting)
                draw(loop);
        }
    }
}

bool loop_run(const struct explorer_setup *setup, const struct theme *theme, struct error *err)
{
    struct loop loop = {.theme = theme, .progress = {on_progress, &loop}};
    struct host host = {.context = &loop,
                        .progress = loop.progress,
                        .load = load,
                        .copy = copy,
                        .set_mouse = set_mouse,
                        .repaint = repaint,
                        .edit = edit};

    start_work(&loop);
    struct profile *profile = load(&loop, setup->origin, err);
    if (profile)
        loop.explorer = explorer_new(setup, &host, profile, err);

    bool ok = loop.explorer && need_terminal(&loop);
    if (ok)
        take_keys(&loop);
    else if (loop.has_no_terminal)
        *err = loop.terminal_error;
    terminal_close(loop.terminal);
    explorer_free(loop.explorer);
    canvas_free(&loop.canvas);
    vec_free(&loop.typed);
    return ok;
}
