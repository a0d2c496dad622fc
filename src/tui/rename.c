/* Gives the selected function another name, which the file of names keeps. */
#include "io/file.h"
#include "io/inputs_read.h"
#include "tui/commands.h"
#include "tui/files.h"

static void keep_name(struct explorer *x, const char *path)
{
    struct given_name row = x->pending_name;
    struct error err;

    if (!given_names_add(path, row, &err)) {
        explorer_complain(x, "not named: %s", err.text);
        return;
    }
    explorer_anchor(x);
    files_take_names(x, words_append(&x->arena, (struct words){0}, path),
                     arena_printf(&x->arena, "%s %s in %s", row.first,
                                  *row.name ? "is named" : "has no other name", path));
}

static void file_accept(struct explorer *x, const char *text)
{
    const char *path = file_expand_home(&x->arena, span_trim(span_of(text)));

    if (!*path)
        explorer_say(x, "nothing was named");
    else if (inputs_read_have(path))
        explorer_complain(x, "not named: %s is an input, and is not written over", path);
    else if (file_is_regular(path) && !span_ends(span_of(path), ".csv") &&
             !span_ends(span_of(path), ".tsv"))
        explorer_complain(x, "not named: %s exists; if it is a file of names, give it with :names",
                          path);
    else
        keep_name(x, path);
}

static void name_accept(struct explorer *x, const char *text)
{
    static const struct dialog file = {
        .label = "Keep names in: ",
        .help = "a CSV file, new or not. Next time, --names FILE reads it.",
        .history = HISTORY_FILE,
        .complete = files_complete_path,
        .accept = file_accept,
    };
    const char *path = x->origin->rules->names.path;
    const char *name = x->pending_name.name = arena_copy(&x->arena, span_trim(span_of(text)));

    if (strcmp(name, x->pending_was) == 0)
        explorer_say(x, "nothing was named");
    else if (path)
        keep_name(x, arena_copy(&x->arena, span_of(path)));
    else
        prompt_open(&x->prompt, &file, "names.csv");
}

void do_rename(struct explorer *x, int unused)
{
    static const struct dialog name = {
        .label = "Name: ",
        .help = "another name for this function. Left empty, it has its first name again.",
        .history = HISTORY_NAME,
        .accept = name_accept,
    };
    struct target target = explorer_target(x);
    const struct frame_names *names = x->answer->catalog->names[false][BY_FUNCTION];
    bool is_function = target.kind == TARGET_FRAME && target.by <= BY_LINE &&
                       target.id < no_stack_frame(x->profile);
    const struct item *item =
        names && is_function ? &names->items.at[names->of_frame[target.id]] : NULL;

    (void)unused;
    if (x->query.raw) {
        explorer_complain(x, "raw names are as recorded; :no-raw shows those that you give");
    } else if (!item || item->merges) {
        explorer_complain(x, "only a function can be named; select one");
    } else {
        x->pending_name.first = arena_copy(&x->arena, span_of(item_first(item)->name));
        x->pending_was = arena_copy(&x->arena, span_of(item->first ? item->bare_name : ""));
        prompt_open(&x->prompt, &name, x->pending_was);
    }
}
