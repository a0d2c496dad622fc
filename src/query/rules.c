#include "query/rules.h"

#include "base/embedded.h"
#include "query/selector.h"

static const char *const kind_names[] = {"running", "blocked",  "idle", "category", "startup",
                                         "skip",    "overhead", "wait", "own",      "library"};
static const char *const code_names[] = {"any", "kernel", "jit", "main", "bare"};

static int index_of(const char *const *names, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(names[i], word) == 0)
            return (int)i;
    return -1;
}

bool rules_know(const char *keyword)
{
    return strcmp(keyword, "for") == 0 || index_of(kind_names, ARRAY_LEN(kind_names), keyword) >= 0;
}

static const char **pattern_field(struct rule *rule, const char *test)
{
    bool of_samples = rule->kind <= RULE_CATEGORY;

    if (strcmp(test, rule->kind == RULE_STARTUP ? "through" : "from") == 0) {
        rule->takes_rest = true;
        return rule->kind == RULE_STARTUP || rule->kind == RULE_LIBRARY ? &rule->name : NULL;
    }
    if (strcmp(test, "name") == 0 || strcmp(test, "leaf") == 0)
        return &rule->name;
    if (strcmp(test, "module") == 0)
        return &rule->module;
    if (strcmp(test, "file") == 0)
        return &rule->file;
    if (of_samples && strcmp(test, "frame") == 0)
        return &rule->any_frame;
    if (of_samples && strcmp(test, "unless") == 0)
        return &rule->unless;
    return of_samples && strcmp(test, "thread") == 0 ? &rule->thread : NULL;
}

static bool add_condition(struct rules *rules, struct rule *rule, const char *test,
                          const char *value, struct error *err)
{
    if (strcmp(test, "code") == 0) {
        int code = index_of(code_names, ARRAY_LEN(code_names), value);

        rule->code = (enum code_kind)MAX(code, 0);
        return code >= 0 || fail(err, "code is bare, kernel, jit or main; not '%s'", value);
    }

    const char **field = pattern_field(rule, test);
    if (!field)
        return fail(err, "'%s' is no condition of a %s rule", test, kind_names[rule->kind]);
    if (*field)
        return fail(err, "'%s' is given twice", test);
    *field = field == &rule->module ? arena_printf(&rules->arena, "@%s", value) : value;
    if (rule->kind == RULE_CATEGORY && span_starts(span_of(*field), "@category:"))
        return fail(err, "a category cannot depend on a category");
    return rules->is_trusted || selector_check(*field, err);
}

static bool set_formats(struct rules *rules, const struct directive *line, struct error *err)
{
    rules->formats = (struct words){0};
    for (size_t i = 1; i < line->count; i++)
        if (strcmp(line->words[i], "all") != 0)
            rules->formats = words_with(&rules->arena, rules->formats, line->words[i]);
    return line->count > 1 || fail(err, "'for' needs the names of formats, or all");
}

bool rules_add(void *context, const struct directive *line, struct error *err)
{
    struct rules *rules = context;
    int kind = index_of(kind_names, ARRAY_LEN(kind_names), line->words[0]);
    size_t next = 1;

    if (strcmp(line->words[0], "for") == 0)
        return set_formats(rules, line, err);
    if (kind < 0)
        return fail(err, "'%s' is no directive", line->words[0]);

    struct rule rule = {.kind = (enum rule_kind)kind, .formats = rules->formats};
    bool gives_label = rule.kind == RULE_OVERHEAD || rule.kind == RULE_WAIT;
    if (rule.kind == RULE_CATEGORY || gives_label) {
        if (line->count < 2 || !*line->words[1])
            return fail(err, "%s %s needs a name", rule.kind == RULE_OVERHEAD ? "an" : "a",
                        line->words[0]);
        rule.category = line->words[next++];
    }
    if (next == line->count && rule.kind != RULE_CATEGORY)
        return fail(err, "'%s' needs a condition, such as: name PATTERN", line->words[0]);
    rule.is_off = gives_label && strcmp(line->words[next], "off") == 0;
    next += rule.is_off;
    for (; next + 1 < line->count; next += 2)
        if (!add_condition(rules, &rule, line->words[next], line->words[next + 1], err))
            return false;
    if (next < line->count)
        return fail(err, "'%s' needs a value; quote one that has blanks", line->words[next]);
    if (rule.unless && !rule.any_frame)
        return fail(err, "'unless' needs a frame condition to make an exception to");
    vec_push(&rules->list, rule);
    return true;
}

bool rules_add_defaults(struct rules *rules, struct error *err)
{
    rules->formats = (struct words){0};
    rules->is_trusted = true;

    bool ok = directives_parse("default.rules", embedded_default_rules, &rules->arena, rules_add,
                               rules, err) &&
              directives_parse("findings.rules", embedded_findings_rules, &rules->arena, rules_add,
                               rules, err);
    rules->is_trusted = false;
    return ok;
}

void rules_free(struct rules *rules)
{
    vec_free(&rules->list);
    given_names_free(&rules->names);
    arena_free(&rules->arena);
}
