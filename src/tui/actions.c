#include "tui/actions.h"

#include "tui/commands.h"

#define HEADING(text)                                                                              \
    {                                                                                              \
        NULL, NULL, text, NULL, 0, false                                                           \
    }
#define SWITCH(field) do_switch, offsetof(struct query, field), true

/* clang-format off */
const struct action actions[] = {
    HEADING("Views"),
    {"flat", "1", "Flat: self and total for each function", do_view, VIEW_FLAT, true},
    {"category", "2", "Category: shares of all and of running samples", do_view, VIEW_CATEGORY, true},
    {"thread-list", "3", "Threads: what each one ran or waited for", do_view, VIEW_THREADS, true},
    {"tree", "4", "Tree: the call tree, from the roots or the leaves", do_view, VIEW_TREE, true},
    {"calls", "5", "Calls: the selection's callers and callees", do_view, VIEW_CALLS},
    {"flame", "6", "Flame: a flame graph to walk and zoom", do_view, VIEW_FLAME, true},
    {"time", "7", "Time: a heat map, or a lane for each thread", do_view, VIEW_TIME, true},
    {"annotate", "a", "Annotate: the selection's source and instructions", do_view, VIEW_ANNOTATE},
    {"next-view", "Tab", "Next view", do_step_view, 1},
    {"previous-view", "Shift-Tab", "Previous view", do_step_view, -1},

    HEADING("Moving"),
    {"up", "Up k", "Up", do_gesture, GESTURE_UP},
    {"down", "Down j", "Down", do_gesture, GESTURE_DOWN},
    {"left", "Left h", "Left; close a node, or go to its parent", do_gesture, GESTURE_LEFT},
    {"right", "Right l", "Right; open a node", do_gesture, GESTURE_RIGHT},
    {"page-up", "PgUp Ctrl-B", "A page up; in Time, earlier", do_gesture, GESTURE_PAGE_UP},
    {"page-down", "PgDn Ctrl-F", "A page down; in Time, later", do_gesture, GESTURE_PAGE_DOWN},
    {"first", "Home g", "To the start", do_gesture, GESTURE_FIRST},
    {"last", "End G", "To the end", do_gesture, GESTURE_LAST},
    {"open", "Enter", "Drill in: to Calls, a thread, a zoom or a time range", do_drill},
    {"back", "Backspace", "Back to where you drilled in from", do_back, 0, true},
    {"toggle", "Space", "Open or close a node; in Time, start a range", do_gesture, GESTURE_TOGGLE},
    {"expand-hottest", "e", "Expand the hottest chain", do_gesture, GESTURE_EXPAND_HOTTEST},
    {"expand-all", "E", "Expand everything below", do_gesture, GESTURE_EXPAND_ALL},
    {"collapse-all", "C", "Collapse everything", do_gesture, GESTURE_COLLAPSE_ALL},
    {"next-hot", "]", "Next hot line; in Time, next hot cell or change", do_gesture, GESTURE_NEXT_HOT},
    {"previous-hot", "[", "Previous one", do_gesture, GESTURE_PREVIOUS_HOT},
    {"zoom-in", "z +", "In Time, zoom in", do_gesture, GESTURE_ZOOM_IN},
    {"zoom-out", "Z _", "In Time, zoom out", do_gesture, GESTURE_ZOOM_OUT},

    HEADING("Searching and filtering"),
    {"search", "/", "Search as you type; @RE matches modules", do_search},
    {"next-match", "n", "Next match", do_gesture, GESTURE_NEXT_MATCH},
    {"previous-match", "N", "Previous match", do_gesture, GESTURE_PREVIOUS_MATCH},
    {"cancel", "Esc", "Clear the search; stop what is taking long", do_cancel},
    {"focus", "f", "Keep only chains through the selection, or the matches", do_filter, FILTER_FOCUS},
    {"ignore", "x", "Drop those chains", do_filter, FILTER_IGNORE},
    {"hide", "H", "Take those frames out; their callers get their self", do_filter, FILTER_HIDE},
    {"threads", "t", "Pick threads", do_pick_threads},
    {"blocked", "b", "Count blocked samples, or not", do_blocked, 0, true},
    {"mark-blocked", "B", "Mark or unmark the selection as blocked", do_mark},
    {"undo", "u", "Undo", do_undo, false, true},
    {"redo", "U Ctrl-R", "Redo", do_undo, true, true},
    {"clear", "0", "Clear all filters", do_clear, 0, true},
    {"prompt", ":", "Any query option by its long name; Tab completes", do_prompt},

    HEADING("Changing what is shown"),
    {"invert", "i", "Bottom-up; heat map or lanes; source, code or both", do_invert, 0, true},
    {"recursion", "r", "Collapse recursion", SWITCH(collapse)},
    {"group-by", "v", "Group by function, address, line, file, module or package", do_group, 0, true},
    {"metric", "m", "Next metric", do_metric, 0, true},
    {"sort", "s", "Sort by the next column", do_sort},

    HEADING("Comparing"),
    {"set-base", "=", "Make the current range and threads the base; or stop comparing", do_base},
    {"normalize", "%", "Scale the base to the current total", do_compare, COMPARE_NORMALIZE},
    {"swap", "~", "Swap the sides", do_compare, COMPARE_SWAP},
    {"vanished", "-", "Show only what vanished", do_compare, COMPARE_VANISHED},

    HEADING("The rest"),
    {"copy-name", "y", "Copy the selection's name", do_copy_name},
    {"copy-command", "Y", "Copy the command line that opens this screen", do_copy_command},
    {"write", "w", "Write a report or export, chosen by the file's extension", do_write},
    {"reload", "R", "Read the files again, and keep the query", do_reload},
    {"mouse", "M", "Mouse on or off; off lets the terminal select text", do_mouse},
    {"repaint", "Ctrl-L", "Draw the screen again", do_repaint},
    {"info", "I", "About this capture, and its warnings", do_info},
    {"help", "? F1", "This list", do_help},
    {"quit", "q", "Quit", do_quit, 0, true},
    {NULL, NULL, NULL, NULL, 0, false},
};
/* clang-format on */

const struct action *action_named(struct span name)
{
    for (const struct action *action = actions; action->help; action++)
        if (action->name && span_is(name, action->name))
            return action;
    return NULL;
}

static void bind(struct keymap *keymap, uint32_t key, const struct action *action)
{
    for (size_t i = 0; i < keymap->bindings.len; i++) {
        if (keymap->bindings.at[i].key == key) {
            keymap->bindings.at[i].action = action;
            return;
        }
    }
    vec_push(&keymap->bindings, (struct binding){key, action});
}

void keymap_init(struct keymap *keymap)
{
    *keymap = (struct keymap){0};
    for (const struct action *action = actions; action->help; action++)
        for (struct span keys = span_of(action->name ? action->keys : ""); keys.len;)
            bind(keymap, key_parse(span_word(&keys)), action);
}

bool keymap_bind(void *context, const struct directive *line, struct error *err)
{
    if (line->count != 3)
        return fail(err, "'bind' needs a key and an action, as in: bind Ctrl-D page-down");

    uint32_t key = key_parse(span_of(line->words[1]));
    const struct action *action = action_named(span_of(line->words[2]));
    if (key == KEYCODE_NONE)
        return fail(err, "'%s' is no key; profnavrc(5) lists their names", line->words[1]);
    if (!action && strcmp(line->words[2], "none") != 0)
        return fail(err, "'%s' is no action; profnav(1) lists them", line->words[2]);
    bind(context, key, action);
    return true;
}

const struct action *keymap_action(const struct keymap *keymap, uint32_t key)
{
    for (size_t i = 0; i < keymap->bindings.len; i++)
        if (keymap->bindings.at[i].key == key)
            return keymap->bindings.at[i].action;
    return NULL;
}

void keymap_print_keys(struct buf *out, const struct keymap *keymap, const struct action *action,
                       size_t most)
{
    for (size_t i = 0, printed = 0; i < keymap->bindings.len && printed < most; i++) {
        if (action && keymap->bindings.at[i].action == action) {
            buf_puts(out, printed++ ? " " : "");
            key_print(out, keymap->bindings.at[i].key);
        }
    }
}

void keymap_free(struct keymap *keymap)
{
    vec_free(&keymap->bindings);
}
