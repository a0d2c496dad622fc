#include "tui/actions.h"

#include "tui/commands.h"

#define FIELD(name) offsetof(struct query, name)

/* clang-format off */
const struct action actions[] = {
    {.help = "Views"},
    {.name = "next-view", .keys = "Tab", .run = do_step_view, .argument = 1, .help = "Next view"},
    {.name = "previous-view", .keys = "Shift-Tab", .run = do_step_view, .argument = -1,
     .help = "Previous view"},
    {.name = "flat", .keys = "1", .run = do_view, .argument = VIEW_FLAT,
     .interrupts = true, .help = "Flat: self and total for each function"},
    {.name = "category", .keys = "2", .run = do_view, .argument = VIEW_CATEGORY,
     .interrupts = true, .help = "Category: shares of all and of running samples"},
    {.name = "thread-list", .keys = "3", .run = do_view, .argument = VIEW_THREADS,
     .interrupts = true, .help = "Threads: what each one ran or waited for"},
    {.name = "tree", .keys = "4", .run = do_view, .argument = VIEW_TREE,
     .interrupts = true, .help = "Tree: the call tree, from the roots or the leaves"},
    {.name = "calls", .keys = "5", .run = do_view, .argument = VIEW_CALLS,
     .help = "Calls: the selection's callers and callees"},
    {.name = "flame", .keys = "6", .run = do_view, .argument = VIEW_FLAME,
     .interrupts = true, .help = "Flame: a flame graph to walk and zoom"},
    {.name = "time", .keys = "7", .run = do_view, .argument = VIEW_TIME,
     .interrupts = true, .help = "Time: a heat map, or a lane for each thread"},
    {.name = "why", .keys = "8", .run = do_view, .argument = VIEW_WHY,
     .interrupts = true, .help = "Why: the cause of a slow frame, a wait or a change"},
    {.name = "annotate", .keys = "a", .run = do_view, .argument = VIEW_ANNOTATE,
     .help = "Annotate: the selection's source and instructions"},

    {.help = "Moving"},
    {.name = "up", .keys = "Up k", .run = do_gesture, .argument = GESTURE_UP, .help = "Up"},
    {.name = "down", .keys = "Down j", .run = do_gesture, .argument = GESTURE_DOWN, .help = "Down"},
    {.name = "left", .keys = "Left h", .run = do_gesture, .argument = GESTURE_LEFT,
     .help = "Left; close a node, or go to its parent"},
    {.name = "right", .keys = "Right l", .run = do_gesture, .argument = GESTURE_RIGHT,
     .help = "Right; open a node"},
    {.name = "page-up", .keys = "PgUp Ctrl-B", .run = do_gesture, .argument = GESTURE_PAGE_UP,
     .help = "A page up; in Time, earlier"},
    {.name = "page-down", .keys = "PgDn Ctrl-F", .run = do_gesture, .argument = GESTURE_PAGE_DOWN,
     .help = "A page down; in Time, later"},
    {.name = "half-page-up", .keys = "Ctrl-U", .run = do_gesture, .argument = GESTURE_HALF_UP,
     .help = "Half a page up"},
    {.name = "half-page-down", .keys = "Ctrl-D", .run = do_gesture, .argument = GESTURE_HALF_DOWN,
     .help = "Half a page down"},
    {.name = "first", .keys = "Home g", .run = do_gesture, .argument = GESTURE_FIRST,
     .help = "To the start"},
    {.name = "last", .keys = "End G", .run = do_gesture, .argument = GESTURE_LAST,
     .help = "To the end"},
    {.name = "open", .keys = "Enter", .run = do_drill,
     .help = "Drill in: to Calls, a thread, a zoom or a time range"},
    {.name = "back", .keys = "Backspace", .run = do_back,
     .interrupts = true, .help = "Back to where you drilled in from"},
    {.name = "toggle", .keys = "Space", .run = do_gesture, .argument = GESTURE_TOGGLE,
     .help = "Open or close a node; in Time, start a range"},
    {.name = "expand-hottest", .keys = "e", .run = do_gesture, .argument = GESTURE_EXPAND_HOTTEST,
     .help = "Expand the hottest chain"},
    {.name = "expand-each", .keys = "*", .run = do_gesture, .argument = GESTURE_EXPAND_EACH,
     .help = "Expand each row's hottest chain; in Category, each library"},
    {.name = "expand-all", .keys = "E", .run = do_gesture, .argument = GESTURE_EXPAND_ALL,
     .help = "Expand everything below"},
    {.name = "collapse-all", .keys = "C", .run = do_gesture, .argument = GESTURE_COLLAPSE_ALL,
     .help = "Collapse everything"},
    {.name = "next-hot", .keys = "]", .run = do_gesture, .argument = GESTURE_NEXT_HOT,
     .help = "Next hot line; in Time, next hot cell or change"},
    {.name = "previous-hot", .keys = "[", .run = do_gesture, .argument = GESTURE_PREVIOUS_HOT,
     .help = "Previous one"},
    {.name = "zoom-in", .keys = "z +", .run = do_gesture, .argument = GESTURE_ZOOM_IN,
     .help = "In Time, zoom in"},
    {.name = "zoom-out", .keys = "Z _", .run = do_gesture, .argument = GESTURE_ZOOM_OUT,
     .help = "In Time, zoom out"},

    {.help = "Searching and filtering"},
    {.name = "search", .keys = "/", .run = do_search,
     .help = "Search as you type; @RE matches modules"},
    {.name = "next-match", .keys = "n", .run = do_gesture, .argument = GESTURE_NEXT_MATCH,
     .help = "Next match"},
    {.name = "previous-match", .keys = "N", .run = do_gesture, .argument = GESTURE_PREVIOUS_MATCH,
     .help = "Previous match"},
    {.name = "cancel", .keys = "Esc", .run = do_cancel,
     .help = "Clear the search; stop what is taking long"},
    {.name = "focus", .keys = "f", .run = do_filter, .argument = FILTER_FOCUS,
     .help = "Keep only chains through the selection, or the matches"},
    {.name = "ignore", .keys = "x", .run = do_filter, .argument = FILTER_IGNORE,
     .help = "Drop those chains"},
    {.name = "hide", .keys = "H", .run = do_filter, .argument = FILTER_HIDE,
     .help = "Take those frames out; their callers get their self"},
    {.name = "threads", .keys = "t", .run = do_pick_threads, .help = "Pick threads"},
    {.name = "labels", .keys = "L", .run = do_pick_labels,
     .help = "Pick a label: split by it, or tick values to keep"},
    {.name = "next-value", .keys = ">", .run = do_step_label, .argument = 1,
     .help = "Next value of the label in use; else next slow frame, or file"},
    {.name = "previous-value", .keys = "<", .run = do_step_label, .argument = -1,
     .help = "Previous one"},
    {.name = "frames", .keys = "F", .run = do_frames,
     .help = "Open the slow frames beside a run; list those that are open"},
    {.name = "blocked", .keys = "b", .run = do_blocked,
     .interrupts = true, .help = "Count blocked samples, or not"},
    {.name = "mark-blocked", .keys = "B", .run = do_mark,
     .help = "Mark or unmark the selection as blocked"},
    {.name = "modules", .keys = "W", .run = do_pick_modules,
     .help = "Pick the modules that count as blocked"},
    {.name = "undo", .keys = "u", .run = do_undo, .argument = false,
     .interrupts = true, .help = "Undo"},
    {.name = "redo", .keys = "U Ctrl-R", .run = do_undo, .argument = true,
     .interrupts = true, .help = "Redo"},
    {.name = "clear", .keys = "0", .run = do_clear,
     .interrupts = true, .help = "Clear all filters"},
    {.name = "prompt", .keys = ":", .run = do_prompt,
     .help = "Any query option, or open, base, map, symbol-path, names, inline"},

    {.help = "Changing what is shown"},
    {.name = "invert", .keys = "i", .run = do_invert,
     .interrupts = true, .help = "Bottom-up; heat map or lanes; source, code or both"},
    {.name = "recursion", .keys = "r", .run = do_switch, .argument = FIELD(collapse),
     .interrupts = true, .help = "Collapse recursion"},
    {.name = "own", .keys = "o", .run = do_own,
     .interrupts = true, .help = "Own code only: libraries count for their callers"},
    {.name = "switch-callers", .keys = "d", .run = do_callers,
     .help = "Callers: the program's innermost frames, or the direct ones"},
    {.name = "group-by", .keys = "v", .run = do_group,
     .interrupts = true, .help = "Group by function, address, line, file, module or package"},
    {.name = "metric", .keys = "m", .run = do_metric, .interrupts = true, .help = "Next metric"},
    {.name = "columns", .keys = "c", .run = do_pick_columns,
     .help = "Pick columns: other metrics, and ratios"},
    {.name = "sort", .keys = "s", .run = do_sort, .help = "Sort by the next column"},
    {.name = "preview", .keys = "P", .run = do_preview, .help = "Preview on or off, from 140 columns"},

    {.help = "Comparing"},
    {.name = "set-base", .keys = "=", .run = do_base,
     .help = "Make the range, threads and labels the base; or stop comparing"},
    {.name = "normalize", .keys = "%", .run = do_compare, .argument = FIELD(normalize),
     .help = "Scale the base to the current total"},
    {.name = "swap", .keys = "~", .run = do_compare, .argument = FIELD(swap),
     .help = "Swap the sides"},
    {.name = "vanished", .keys = "-", .run = do_compare, .argument = FIELD(vanished),
     .help = "Show only what vanished"},

    {.help = "While it is recorded or read"},
    {.name = "pause", .keys = "p", .run = do_pause,
     .help = "Pause the screen, or let it go on; nothing is missed"},
    {.name = "output", .keys = "!", .run = do_output,
     .help = "What the command of --run has printed"},

    {.help = "The rest"},
    {.name = "rename", .keys = "A", .run = do_rename,
     .help = "Give the selection another name, kept in the --names file"},
    {.name = "copy-name", .keys = "y", .run = do_copy_name, .help = "Copy the selection's name"},
    {.name = "copy-command", .keys = "Y", .run = do_copy_command,
     .help = "Copy the command line that opens this screen"},
    {.name = "write", .keys = "w", .run = do_write,
     .help = "Write a report or export, chosen by the file's extension"},
    {.name = "edit", .keys = "O", .run = do_edit,
     .help = "Open the selection's source line in $VISUAL or $EDITOR"},
    {.name = "reload", .keys = "R", .run = do_reload,
     .help = "Read the files again, and keep the query"},
    {.name = "fetch-symbols", .keys = "D", .run = do_debuginfod,
     .help = "Ask the servers of DEBUGINFOD_URLS for missing symbols"},
    {.name = "mouse", .keys = "M", .run = do_mouse,
     .help = "Mouse on or off; off lets the terminal select text"},
    {.name = "repaint", .keys = "Ctrl-L", .run = do_repaint, .help = "Draw the screen again"},
    {.name = "info", .keys = "I", .run = do_info, .help = "About this capture, and its warnings"},
    {.name = "help", .keys = "? F1", .run = do_help, .help = "This list"},
    {.name = "quit", .keys = "q", .run = do_quit, .interrupts = true, .help = "Quit"},
    {.help = NULL},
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

uint32_t keymap_key(const struct keymap *keymap, const struct action *action)
{
    for (size_t i = 0; i < keymap->bindings.len; i++)
        if (keymap->bindings.at[i].action == action)
            return keymap->bindings.at[i].key;
    return KEYCODE_NONE;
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
