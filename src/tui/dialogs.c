/* What is typed at the last line: an option, or a file to write. */
#include <unistd.h>

#include "base/pattern.h"
#include "io/file.h"
#include "io/inputs_read.h"
#include "query/options.h"
#include "tui/commands.h"
#include "tui/files.h"
#include "write/write.h"

/* ---- Options ---- */

struct completer {
    struct span line, stem; /* the stem is the end of the line, which is being completed */
    struct arena *arena;
    text_vec *lines;
    bool is_pattern; /* so names are offered with their brackets and dots escaped */
};

static bool takes_pattern(const struct option_row *option)
{
    return option->type == OPTION_PATTERN || option->type == OPTION_PATTERNS;
}

static bool has_stem(const struct completer *c, struct span word)
{
    return span_equal(span_head(word, c->stem.len), c->stem);
}

static void offer(struct completer *c, const char *name, const char *after)
{
    struct span word = span_of(name);
    struct buf quoted = {0};

    if (c->is_pattern) {
        pattern_escape(&quoted, name);
        word = buf_span(&quoted);
    }
    if (has_stem(c, word) || has_stem(c, span_of(name)))
        vec_push(c->lines, arena_printf(c->arena, "%.*s%.*s%s", (int)(c->line.len - c->stem.len),
                                        c->line.at, (int)word.len, word.at, after));
    buf_free(&quoted);
}

static void offer_names(struct explorer *x, struct completer *c, enum grouping by)
{
    struct error ignored;
    const struct frame_names *names = catalog_names(x->answer->catalog, by, x->query.raw, &ignored);

    for (size_t i = FIRST_NAMED_ITEM; names && i < names->items.len; i++)
        offer(c, names->items.at[i].name, "");
}

/* Keys; and with `after`, once one is typed, its values. */
static void offer_labels(struct explorer *x, struct completer *c, const char *after)
{
    const char *typed = arena_copy(c->arena, c->stem);
    struct words keys = {0};
    struct error ignored;

    labels_keys(x->answer->catalog, &keys, &ignored);
    for (size_t i = 0; i < keys.len; i++) {
        const struct label_index *index =
            *after && label_has_key(typed, keys.at[i])
                ? labels_index(x->answer->catalog, keys.at[i], &ignored)
                : NULL;
        int prefix = index ? (int)(strchr(typed + strlen(keys.at[i]), '=') - typed) : 0;

        if (!index)
            offer(c, keys.at[i], after);
        for (size_t k = NO_VALUE + 1; index && k < index->values.len; k++)
            offer(c, arena_printf(c->arena, "%.*s=%s", prefix, typed, index->values.at[k]), "");
    }
}

static void offer_values(struct explorer *x, struct completer *c, const struct option_row *option)
{
    struct error ignored;

    c->is_pattern = takes_pattern(option);
    if (option->choices) {
        for (size_t i = 0; option->choices[i]; i++)
            offer(c, option->choices[i], "");
        for (size_t i = 0; option->choices == sort_names && i < x->query.columns.len; i++)
            offer(c, x->query.columns.at[i], "");
    } else if (option->offers == OFFER_KEYS || option->offers == OFFER_LABELS) {
        offer_labels(x, c, option->offers == OFFER_LABELS ? "=" : "");
    } else if (option->offers == OFFER_METRICS) {
        for (size_t i = 0; i < x->profile->metrics.len; i++)
            offer(c, x->profile->metrics.at[i].name, "");
    } else if (option->offers == OFFER_THREADS) {
        const struct answer *answer =
            engine_ask_threads(x->engine, &(struct query){.raw = x->query.raw}, &ignored);

        for (size_t i = 0; answer && i < answer->threads->list.len; i++)
            if (*answer->threads->list.at[i].name)
                offer(c, answer->threads->list.at[i].name, "");
        counted_drop(answer);
    } else if (option->offers == OFFER_CATEGORIES) {
        offer_names(x, c, BY_CATEGORY);
    } else if (option->offers != OFFER_NOTHING) {
        bool of_modules = span_strip_prefix(&c->stem, "@") || option->offers == OFFER_MODULES;

        span_strip_prefix(&c->stem, "^");
        offer_names(x, c, of_modules ? BY_MODULE : BY_FUNCTION);
    }
}

static void option_complete(struct explorer *x, const char *text, struct arena *arena,
                            text_vec *lines)
{
    struct completer c = {
        .line = span_of(text), .stem = span_of(text), .arena = arena, .lines = lines};
    struct span name;

    span_strip_prefix(&c.stem, "--");
    if (!span_split(c.stem, ' ', &name, &c.stem)) {
        span_strip_prefix(&c.stem, "no-");
        for (const struct option_row *option = query_options; option->name; option++)
            offer(&c, option->name, option->argument ? " " : "");
        for (const struct file_command *given = file_commands; given->name; given++)
            offer(&c, given->name, given->change >= CHANGE_NO_INLINE ? "" : " ");
    } else if (file_command_named(name)) {
        files_complete(text, c.stem.at, file_command_named(name)->change == CHANGE_SYMBOL_PATH,
                       arena, lines);
    } else if (option_named(query_options, name)) {
        offer_values(x, &c, option_named(query_options, name));
    }
}

static struct span unquoted(struct span value)
{
    bool is_quoted = value.len >= 2 && (value.at[0] == '\'' || value.at[0] == '"') &&
                     value.at[value.len - 1] == value.at[0];

    return is_quoted ? (struct span){value.at + 1, value.len - 2} : value;
}

/* Also in a view that does not show them, or the next one would refuse to open. */
static bool check_columns(struct explorer *x, const struct query *query, struct error *err)
{
    if (query->columns.len <= x->query.columns.len)
        return true;
    const struct answer *answer = engine_ask(x->engine, query, err);
    counted_drop(answer);
    return answer != NULL;
}

static void apply_option(struct explorer *x, const struct option_row *option, const char *value)
{
    struct query query = x->query;
    struct error err;

    if (option->names_subject && value) {
        query.symbol = query.module = query.category = NULL;
        query.view =
            view_table[query.view]->has_subject ? query.view : view_for_target(TARGET_FRAME);
    }
    if (value && takes_pattern(option))
        value = typed_pattern(x, value);
    bool ok = option_set(option, &query, value, &x->arena, &err);
    if (query.sort == x->query.sort && query_order(&query) == SORT_DEFAULT) /* its column is gone */
        query.sort = NULL;
    if (!ok || !query_check(&query, &err) || !check_columns(x, &query, &err)) {
        explorer_complain(x, "%s", err.text);
        if (takes_pattern(option))
            prompt_reopen(&x->prompt);
    } else if (option->field == offsetof(struct query, view)) {
        do_view(x, (int)query.view);
    } else {
        view_show_split(&query, &x->query);
        explorer_ask(x, query);
    }
}

static void option_accept(struct explorer *x, const char *text)
{
    struct span rest = span_trim(span_of(text));

    span_strip_prefix(&rest, "--");
    struct span name = span_head(rest, strcspn(rest.at, " ="));
    struct span value = unquoted(span_trim(span_from(rest, name.len + 1)));
    bool negated = span_strip_prefix(&name, "no-");
    const struct option_row *option = option_named(query_options, name);
    const struct action *action = action_named(span_is(name, "q") ? SPAN("quit") : name);

    if (action && !value.len && (!option || option->names_subject))
        action->run(x, action->argument);
    else if (file_command_named(name))
        files_change(x, file_command_named(name)->change, negated, arena_copy(&x->arena, value));
    else if (option && option->type == OPTION_SWITCH && !value.len)
        apply_option(x, option,
                     negated || option_values(option, &x->query, &x->arena).len ? "off" : "on");
    else if (option)
        apply_option(x, option, value.len && !negated ? arena_copy(&x->arena, value) : NULL);
    else if (name.len)
        explorer_complain(x, "'%.*s' is no option; Tab lists them", SPAN_BRIEF(name));
}

void do_prompt(struct explorer *x, int unused)
{
    static const struct dialog options = {
        .label = ":",
        .help = "as in: focus ^gfx::  or: open FILE   Alone it is taken back. Tab completes.",
        .history = HISTORY_COMMAND,
        .complete = option_complete,
        .accept = option_accept,
    };

    (void)unused;
    prompt_open(&x->prompt, &options, "");
}

/* ---- Writing ---- */

static void write_file(struct explorer *x)
{
    const char *report = explorer_view(x)->report;
    struct query query = x->query;
    struct write_job job = {
        .chains = ROWS_DEFAULT, .command = x->origin->command, .path = x->pending_path};
    struct error err;

    job.report = report_named(report);
    write_choose_by_extension(&job);
    query.labels = x->answer->query.labels; /* Time may have picked a frame by itself */
    bool ok = write_answer(x->engine, &query, &job, &err);
    if (!ok)
        explorer_complain(x, "%s", err.text);
    else if (job.export)
        explorer_say(x, "wrote the %s export to %s", job.export->name, job.path);
    else
        explorer_say(x, "wrote the %s report to %s, as %s", report, job.path, form_names[job.form]);
    if (ok && x->profile->is_partial)
        buf_puts(&x->message, ", of what had been read so far");
}

static void replace_accept(struct explorer *x, const char *answer)
{
    if (*answer == 'y' || *answer == 'Y')
        write_file(x);
    else
        explorer_say(x, "nothing was written");
}

static void write_accept(struct explorer *x, const char *text)
{
    static const struct dialog confirm = {
        .label = "That file exists. Replace it? (y/n) ",
        .history = HISTORY_FILE,
        .one_key = true,
        .accept = replace_accept,
    };
    struct span path = span_trim(span_of(text));

    if (path.len == 0 || span_is(path, "-")) {
        explorer_say(x, "nothing was written");
        return;
    }
    x->pending_path = file_expand_home(&x->arena, path);
    if (access(x->pending_path, F_OK) != 0 || inputs_read_have(x->pending_path))
        write_file(x); /* which refuses an input, so there is nothing to ask */
    else if (!file_is_regular(x->pending_path)) /* a pipe could block, and a tty is the screen */
        explorer_complain(x, "%s is no regular file", x->pending_path);
    else
        prompt_open(&x->prompt, &confirm, "");
}

void do_write(struct explorer *x, int unused)
{
    static const struct dialog file = {
        .label = "Write to: ",
        .help = "this view as .txt .md .tsv .csv .json; the profile as .svg .dot .pb.gz .folded",
        .history = HISTORY_FILE,
        .complete = files_complete_path,
        .accept = write_accept,
    };

    (void)unused;
    prompt_open(&x->prompt, &file, "");
}
