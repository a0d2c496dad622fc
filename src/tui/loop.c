#include "tui/loop.h"

#include <poll.h>

#include "base/clock.h"
#include "base/signals.h"
#include "tui/editor.h"
#include "tui/intake.h"
#include "tui/terminal.h"

/* Work shows itself, and listens for keys, only once it has taken a while. */
enum {
    PATIENCE_MS = 30,
    LOOK_EVERY_MS = 12,
    OPEN_AFTER_MS = 200,
    PROGRESS_EVERY_MS = 100,
    SILENCE_MS = 1000
};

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

    struct intake intake;
    struct feed *next_feed; /* of the profile that `load` has returned last; or NULL */
    struct error misfit;    /* why the opening query has no answer so far; or empty */
    bool has_had_key;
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
    loop->next_look = loop->next_draw =
        loop->started + (loop->terminal ? PATIENCE_MS : OPEN_AFTER_MS);
}

static void show_misfit(struct loop *loop)
{
    struct buf text = {0};

    buf_printf(&text, "Waiting for more, since so far %s", loop->misfit.text);
    area_paragraph((struct area){&loop->canvas, 0, loop->canvas.height - 1}, 1, 3,
                   STYLE(ROLE_PLAIN), buf_text(&text));
    buf_free(&text);
}

/* On the last line of whatever the screen showed before. */
static void show_progress(struct loop *loop, const char *what, uint64_t done, uint64_t total)
{
    enum { BAR_WIDTH = 20 };

    if (!loop->explorer) {
        terminal_prepare(loop->terminal, &loop->canvas);
        if (loop->misfit.text[0])
            show_misfit(loop);
    }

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
    loop->next_look = now + LOOK_EVERY_MS;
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

/* The next profile of `next_feed`, which is ended unless more will come. */
static struct profile *await(struct loop *loop, const struct origin *origin, struct error *err)
{
    struct feed_news news;

    loop->loading = origin;
    do {
        poll(&(struct pollfd){.fd = feed_bell(loop->next_feed), .events = POLLIN}, 1,
             LOOK_EVERY_MS);
        feed_take(loop->next_feed, &news);
        *err = news.error;
    } while (!news.profile && !news.has_ended &&
             progress_report(&loop->progress, news.what, news.done, news.total, err));
    loop->loading = NULL;
    if (!news.profile || news.has_ended) {
        feed_free(loop->next_feed);
        loop->next_feed = NULL;
    }
    /* The other end of a pipe may have written to the screen. */
    if (loop->terminal && !loop->misfit.text[0])
        terminal_repaint(loop->terminal);
    return news.profile;
}

/* What is on the screen stays there until other files have proved whole, unless they never end. */
static struct profile *load(void *context, const struct origin *origin, struct error *err)
{
    struct loop *loop = context;

    mem_keep_freed(false);
    mem_give_back();
    loop->next_feed = feed_start(origin, !loop->explorer || origin->follows, err);
    return loop->next_feed ? await(loop, origin, err) : NULL;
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
    mem_keep_freed(!loop->intake.feed);
    start_work(loop);
    explorer_settle(loop->explorer);
    terminal_prepare(loop->terminal, &loop->canvas);
    explorer_draw(loop->explorer, &loop->canvas);
}

/* After the first screen has been sent, so that it is not delayed. */
static void show_lead(struct loop *loop)
{
    terminal_show(loop->terminal, &loop->canvas);
    if (loop->explorer->profile->is_partial)
        return;
    loop->is_unasked = true;
    bool has_lead = explorer_find_lead(loop->explorer);
    loop->is_unasked = false;
    if (has_lead)
        draw(loop);
}

static void grow(struct loop *loop)
{
    struct explorer *x = loop->explorer;
    int percent_before = x->percent_read;
    bool has_ended = intake_listen(&loop->intake, x), is_due = intake_delay(&loop->intake, x) == 0;

    if ((has_ended || is_due) && x->origin->has_pipe && !x->origin->is_recording)
        terminal_repaint(loop->terminal); /* as in `await` */
    loop->is_unasked = true;
    bool has_grown = is_due && intake_offer(&loop->intake, x);
    loop->is_unasked = false;
    if (has_ended || is_due || x->percent_read != percent_before)
        draw(loop);
    if (has_grown && !loop->has_had_key)
        show_lead(loop);
}

static void take_key(struct loop *loop, struct key key)
{
    struct explorer *x = loop->explorer;
    const struct profile *before = x->profile;
    bool was_paused = x->is_paused;

    start_work(loop);
    explorer_key(x, key);
    if (x->profile != before)
        intake_switch(&loop->intake, loop->next_feed);
    else
        feed_free(loop->next_feed);
    loop->next_feed = NULL;
    if (!x->is_stale && !x->quitting)
        draw(loop);
    loop->has_had_key |= key.code != KEYCODE_IGNORED;
    intake_hold(&loop->intake, was_paused && !x->is_paused);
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
            if (loop->typed.len == 0)
                grow(loop);
            if (loop->typed.len)
                continue;
            terminal_show(loop->terminal, &loop->canvas);
            explorer_foresee(x);
            if (!terminal_wait(loop->terminal, feed_bell(loop->intake.feed),
                               intake_patience(&loop->intake, x), &key))
                return;
        }
        if (key.code != KEYCODE_NONE)
            take_key(loop, key);
    }
}

/* A thread or a function that the query names may be yet to come. */
static void open_explorer(struct loop *loop, const struct explorer_setup *setup,
                          const struct host *host, struct error *err)
{
    struct profile *profile = load(loop, setup->origin, err);

    while (profile && !(loop->explorer = explorer_new(setup, host, profile, err)) &&
           loop->next_feed && err->kind == ERROR_INPUT) {
        loop->misfit = *err;
        profile = await(loop, setup->origin, err);
    }
    intake_switch(&loop->intake, loop->next_feed);
    loop->next_feed = NULL;
    loop->misfit.text[0] = '\0';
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

    terminal_expect();
    if (setup->origin->is_recording) /* there may be a command to end */
        signals_catch();
    start_work(&loop);
    open_explorer(&loop, setup, &host, err);

    bool ok = loop.explorer && need_terminal(&loop);
    if (ok)
        take_keys(&loop);
    if (loop.has_no_terminal || loop.intake.failure.text[0]) {
        *err = loop.has_no_terminal ? loop.terminal_error : loop.intake.failure;
        ok = false;
    }
    terminal_close(loop.terminal);
    intake_switch(&loop.intake, NULL);
    explorer_free(loop.explorer);
    canvas_free(&loop.canvas);
    vec_free(&loop.typed);
    return ok;
}
