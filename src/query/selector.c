#include "query/selector.h"

#include "base/pattern.h"
#include "query/options.h"

static const char *grouping_name(enum grouping by)
{
    return by == BY_CATEGORY ? "category" : grouping_names[by];
}

const char *selector_parse(const char *selector, enum grouping *by)
{
    *by = BY_FUNCTION;
    if (*selector != '@')
        return selector;
    for (*by = BY_FUNCTION; *by <= BY_CATEGORY; ++*by) {
        struct span rest = span_of(selector + 1);

        if (span_strip_prefix(&rest, grouping_name(*by)) && span_strip_prefix(&rest, ":"))
            return rest.at;
    }
    *by = BY_MODULE;
    return selector + 1;
}

void selector_add_prefix(struct buf *out, enum grouping by)
{
    if (by == BY_MODULE)
        buf_putc(out, '@');
    else if (by != BY_FUNCTION && by != BY_OFFSET)
        buf_printf(out, "@%s:", grouping_name(by));
}

bool selector_check(const char *selector, struct error *err)
{
    enum grouping by;
    struct pattern *pattern = pattern_compile(selector_parse(selector, &by), err);
    bool compiles = pattern != NULL;

    pattern_free(pattern);
    return compiles;
}
