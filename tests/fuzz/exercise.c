#include "query/options.h"
#include "target.h"
#include "tui/explorer.h"
#include "write/write.h"

/* Options as at the prompt, parted by "|". */
static const char *const queries[] = {
    "",
    "raw|by address|time-layout lanes",
    "by line|invert|time-layout heat|sort name",
    "by package|collapse-recursion|blocked exclude",
    "by module|sort total|module .",
    "by file|hide a|category .",
    "focus [a-m]|ignore z|match e",
    "range 0.001:|base-range :0.001|normalize",
    "thread .|base-thread a|swap|vanished",
    "metric samples|mark-blocked e|heat-rows 7",
};

void promise(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", what);
    abort();
}

static struct query parse_query(struct arena *arena, const char *options)
{
    struct query query = {.symbol = strstr(options, " .") ? NULL : "."};
    struct error err;

    for (struct span rest = span_of(options); rest.len;) {
        struct span value = span_field(&rest, '|');
        const struct option_row *option = option_named(query_options, span_word(&value));
        const char *text = value.len ? arena_copy(arena, span_trim(value)) : NULL;

        promise(option && option_set(option, &query, text, arena, &err), "the query is valid");
    }
    return query;
}

static void write_reports(FILE *out, struct engine *engine, const struct query *query,
                          enum form form)
{
    enum { MOST_ROWS = 200 };

    for (size_t i = 0; report_names[i]; i++) {
        struct error err = {0};
        struct write_job job = {.report = &reports[i],
                                .form = form,
                                .top = MOST_ROWS,
                                .chains = MOST_ROWS,
                                .command = {"profnav", ""}};
        struct table table = {.out = out,
                              .form = form,
                              .engine = engine,
                              .view = report_names[i],
                              .limit = MOST_ROWS,
                              .err = &err};
        bool ok = reports[i].write(&table, query, &job);

        promise((table_end(&table) && ok) || *err.text, "a report that fails says why");
    }
}

static void write_exports(FILE *out, struct engine *engine, const struct query *query)
{
    struct error err;

    for (size_t i = 0; export_names[i]; i++)
        write_export(engine, query, &exports[i], out, &err);
}

static void write_all(struct engine *engine, const struct query *query, enum form form)
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);

    write_reports(out, engine, query, form);
    fflush(out);
    for (size_t i = 0; i < len; i++)
        promise((uint8_t)text[i] >= ' ' || char_is_space(text[i]), "no control code is written");
    write_exports(out, engine, query);
    fclose(out);
    free(text);
}

static void draw_all(struct explorer *x, struct query query)
{
    struct canvas canvas = {.colors = 256};

    for (query.view = 0; query.view < VIEW_COUNT; query.view++) {
        if (!explorer_show(x, query))
            continue;
        canvas_reset(&canvas, 140, 24); /* with the preview */
        explorer_draw(x, &canvas);
    }
    canvas_free(&canvas);
}

void exercise(struct profile *profile, const struct rules *rules, uint64_t choice, bool all)
{
    enum { FORMS = FORM_JSON + 1, DRAW = FORMS, WAYS };
    struct keymap keymap;
    struct origin *origin = NEW_COUNTED(struct origin, NULL);
    struct explorer_setup setup = {.origin = origin, .keymap = &keymap};
    struct error err;

    *origin = (struct origin){.command = {"profnav", ""}, .rules = rules};
    keymap_init(&keymap);
    struct explorer *x = explorer_new(&setup, &(struct host){0}, profile, &err);
    for (size_t i = 0; x && i < ARRAY_LEN(queries); i++) {
        size_t way = (choice / ARRAY_LEN(queries) + i) % WAYS;

        if (!all && i != choice % ARRAY_LEN(queries))
            continue;
        struct query query = parse_query(&x->arena, queries[i]);
        if (all || way != DRAW)
            write_all(x->engine, &query, (enum form)(way % FORMS));
        if (all || way == DRAW)
            draw_all(x, query);
    }
    explorer_free(x);
    counted_drop(origin);
    keymap_free(&keymap);
}
