/* The search, as it is typed. */
#include "base/pattern.h"
#include "query/options.h"
#include "query/selector.h"
#include "tui/commands.h"
#include "view/list.h"

/*
 * Evidently: it occurs in a name, and as a pattern it is wrong, misses that name, or is all of it.
 */
const char *typed_pattern(struct explorer *x, const char *text)
{
    const struct frame_names *names = x->answer->tree->names;
    struct error ignored;
    bool is_literal = false;

    if (!strpbrk(text, "[()*+?{$^"))
        return text;
    struct pattern *pattern = pattern_compile(text, &ignored);
    for (size_t i = FIRST_NAMED_ITEM; !is_literal && i < names->items.len; i++) {
        const char *name = names->items.at[i].name;

        is_literal = strcasestr(name, text) &&
                     (!pattern || strlen(name) == strlen(text) || strstr(text, "()") ||
                      pattern_match(pattern, name, &ignored) == MATCH_NO);
    }
    pattern_free(pattern);
    if (!is_literal)
        return text;

    struct buf escaped = {0};
    pattern_escape(&escaped, text);
    text = arena_copy(&x->arena, buf_span(&escaped));
    buf_free(&escaped);
    return text;
}

/* A group or class that is still being typed is closed, so that every key narrows the list. */
static const char *close_brackets(struct explorer *x, const char *text)
{
    size_t len = strlen(text), groups = 0;
    bool in_class = false;

    for (size_t i = 0; i < len; i++) {
        if (text[i] == '\\' && i + 1 == len)
            len--; /* it escapes nothing yet */
        else if (text[i] == '\\')
            i++;
        else if (in_class || text[i] == '[')
            in_class = text[i] != ']';
        else if (text[i] == '(' || (text[i] == ')' && groups))
            groups = text[i] == '(' ? groups + 1 : groups - 1;
    }
    return arena_printf(&x->arena, "%.*s%s%.*s", (int)len, text, in_class ? "]" : "",
                        (int)MIN(groups, 8), "))))))))");
}

static void search_changed(struct explorer *x, const char *text)
{
    struct query query = x->query;
    struct error err, ignored;

    query.match = *text ? typed_pattern(x, arena_copy(&x->arena, span_of(text))) : NULL;
    if (query.match && !selector_check(query.match, &err)) {
        query.match = close_brackets(x, text);
        if (!*query.match || !selector_check(query.match, &ignored)) {
            explorer_complain(x, "%s", err.text);
            return;
        }
    }
    explorer_show(x, query);
}

/* What the search has found stays selected once it is cleared. */
static void keep_selection(struct explorer *x)
{
    struct view *view = explorer_view(x);

    if (view->ops->list && !view->notice.len)
        list_select((struct list *)view, ((struct list *)view)->cursor);
    explorer_anchor(x);
}

static void search_accept(struct explorer *x, const char *text)
{
    struct query query = x->query;
    struct error err;

    query.match = *text ? typed_pattern(x, text) : NULL;
    if (*text && !selector_check(query.match, &err)) {
        explorer_complain(x, "%s", err.text);
        prompt_reopen(&x->prompt);
        return;
    }
    if (!query_equal(&query, &x->query))
        explorer_show(x, query);
    if (x->query.match && !x->is_stale)
        keep_selection(x);
    explorer_remember(x, x->before_search);
}

static void search_abandon(struct explorer *x)
{
    explorer_return(x, &x->before_search);
}

void do_search(struct explorer *x, int unused)
{
    static const struct dialog search = {
        .label = "/",
        .history = HISTORY_SEARCH,
        .changed = search_changed,
        .accept = search_accept,
        .abandon = search_abandon,
    };

    (void)unused;
    x->before_search = explorer_step(x);
    prompt_open(&x->prompt, &search, "");
}
