/* Commands that reach outside: the clipboard, the terminal, and the way out. */
#include "analysis/opening.h"
#include "base/text.h"
#include "tui/commands.h"

/* Escaped, since it may be pasted into a shell. Shown, since nothing confirms that it was taken. */
static void copy(struct explorer *x, const char *text)
{
    struct buf escaped = {0};

    text_escape(&escaped, span_of(text));
    x->host.copy(x->host.context, buf_text(&escaped));
    explorer_say(x, "copied: %s", buf_text(&escaped));
    buf_free(&escaped);
}

void do_copy_name(struct explorer *x, int unused)
{
    struct target target = explorer_target(x);
    struct buf name = {0};

    (void)unused;
    if (target.kind == TARGET_THREAD && target.id != NO_ID)
        thread_group_title(&name, &x->answer->threads->list.at[target.id]);
    else if (target.kind != TARGET_NONE)
        buf_puts(&name, target.name);
    if (name.len)
        copy(x, buf_text(&name));
    else
        explorer_say(x, "nothing with a name is selected");
    buf_free(&name);
}

void do_copy_command(struct explorer *x, int unused)
{
    struct buf line = {0};

    (void)unused;
    opening_print(&line, x->origin->command, x->profile, &x->query);
    copy(x, buf_text(&line));
    buf_free(&line);
}

void do_mouse(struct explorer *x, int unused)
{
    (void)unused;
    x->mouse_off = !x->mouse_off;
    x->host.set_mouse(x->host.context, !x->mouse_off);
    explorer_say(x, x->mouse_off ? "mouse off: the terminal selects text again" : "mouse on");
}

void do_repaint(struct explorer *x, int unused)
{
    (void)unused;
    x->host.repaint(x->host.context);
}

void do_quit(struct explorer *x, int unused)
{
    (void)unused;
    x->quitting = true;
}
