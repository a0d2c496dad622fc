#include "write/table.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text.h"
#include "io/sheet.h"
#include "query/options.h"
#include "write/caption.h"
#include "write/markdown.h"

enum { SHARE_WIDTH = 6, NUMBER_WIDTH = 10, TEXT_WIDTH = 16 };

static void flush(struct table *t)
{
    fwrite(buf_text(&t->line), 1, t->line.len, t->out);
    buf_clear(&t->line);
}

bool table_ask(struct table *t, const struct query *query)
{
    return (t->answer = engine_ask(t->engine, query, t->err)) != NULL;
}

struct column *table_column(struct table *t, const char *field, const char *heading,
                            enum column_type type)
{
    assert(t->column_count < TABLE_MOST_COLUMNS);
    t->columns[t->column_count] = (struct column){.field = field, .heading = heading, .type = type};
    return &t->columns[t->column_count++];
}

/* ---- The forms for people ---- */

static int amount_width(const struct table *t)
{
    const struct metric *metric = t->answer->selection->metric;

    if (human_names_unit(metric->unit))
        return (int)strlen("-1.00 KiB");
    int64_t whole_units = metric->magnitude / decimal_power(metric->scale);
    return (int)strlen(human_count(whole_units).text) + (metric->scale ? 4 : 0);
}

static int width_of(const struct table *t, const struct column *column)
{
    const int widths[] = {
        [COLUMN_NUMBER] = NUMBER_WIDTH,
        [COLUMN_WEIGHT] = SHARE_WIDTH + 1 + amount_width(t),
        [COLUMN_SHARE] = SHARE_WIDTH,
        [COLUMN_EXTRA] = NUMBER_WIDTH,
        [COLUMN_CHANGE] = 1 + amount_width(t),
        [COLUMN_TEXT] = TEXT_WIDTH,
        [COLUMN_NAME] = 0,
    };

    return MAX(column->width ? column->width : widths[column->type],
               text_width(span_of(column->heading)));
}

static struct shown_columns shown_columns(const struct table *t)
{
    struct shown_columns shown = {0};

    for (enum column_type pass = COLUMN_CHANGE; pass <= COLUMN_NAME; pass++)
        for (size_t i = 0; i < t->column_count; i++)
            if (t->columns[i].heading && MAX(t->columns[i].type, COLUMN_CHANGE) == pass)
                shown.at[shown.len++] = i;
    return shown;
}

static void add_text_row(struct table *t, const struct shown_columns *shown, bool headings)
{
    for (size_t i = 0; i < shown->len; i++) {
        const struct column *column = &t->columns[shown->at[i]];
        const char *cell = headings ? column->heading : buf_text(&t->cells[shown->at[i]]);
        int padding = MAX(width_of(t, column) - text_width(span_of(cell)), 0);

        if (column->type < COLUMN_TEXT)
            buf_printf(&t->line, "%*s%s  ", padding, "", cell);
        else if (column->type == COLUMN_TEXT)
            buf_printf(&t->line, "%s%*s  ", cell, padding, "");
        else
            buf_printf(&t->line, "%*s%s", headings ? 0 : t->indent, "", cell);
    }
    buf_cut(&t->line, span_trim_right(buf_span(&t->line)).len);
    buf_putc(&t->line, '\n');
}

static void put_human_row(struct table *t, bool headings)
{
    struct shown_columns shown = shown_columns(t);

    if (t->form == FORM_MARKDOWN)
        (headings ? markdown_headings : markdown_row)(t, &shown);
    else
        add_text_row(t, &shown, headings);
    flush(t);
}

void table_headings(struct table *t)
{
    if (form_is_human(t->form))
        put_human_row(t, true);
}

void table_note(struct table *t, const char *format, ...)
{
    struct buf text = {0}, escaped = {0};
    va_list args;

    if (!form_is_human(t->form))
        return;
    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    text_escape(&escaped, buf_span(&text));
    if (t->form == FORM_MARKDOWN)
        markdown_note(t, buf_span(&escaped));
    else
        buf_printf(&t->line, "%s\n", buf_text(&escaped));
    flush(t);
    buf_free(&text);
    buf_free(&escaped);
}

static void begin_human(struct table *t)
{
    struct buf title = {0}, filters = {0};

    caption_title(&title, t->answer);
    table_note(t, "%s", buf_text(&title));
    query_describe(&filters, &t->answer->query, answer_compares(t->answer), "; ");
    if (filters.len)
        table_note(t, "%s", buf_text(&filters));
    table_note(t, "%s", "");
    buf_free(&title);
    buf_free(&filters);
}

/* ---- The forms for programs ---- */

static void add_json_member(struct buf *out, const char *name, const char *value)
{
    buf_printf(out, "\"%s\": ", name);
    text_quote_json(out, span_of(value));
    buf_puts(out, ", ");
}

static void begin_json(struct table *t)
{
    const struct answer *answer = t->answer;
    const struct selection *selection = answer->selection;
    const struct warnings *warnings = &answer->profile->warnings;
    struct buf *out = &t->line;

    buf_putc(out, '{');
    add_json_member(out, "view", t->view);
    add_json_member(out, "format", profile_first_capture(answer->profile)->format);
    add_json_member(out, "metric", selection->metric->name);
    add_json_member(out, "unit", selection->metric->unit);
    buf_puts(out, "\"total\": ");
    decimal_print(out, answer_decimal(answer, selection->sides[SIDE_CURRENT].self_sum));
    buf_puts(out, ", \"chain_total\": ");
    if (selection->has_chains)
        decimal_print(out, answer_decimal(answer, selection->sides[SIDE_CURRENT].chain_sum));
    else
        buf_puts(out, "null");
    if (answer_compares(answer)) {
        int64_t base = selection->sides[SIDE_BASE].self_sum;

        buf_puts(out, ", \"base_total\": ");
        decimal_print(out, answer_decimal(answer, answer_scale_base(answer, base, FOR_SELF)));
    }
    buf_puts(out, ",\n \"warnings\": [");
    for (size_t i = 0; i < warnings->lines.len; i++) {
        buf_puts(out, i ? ", " : "");
        text_quote_json(out, span_of(warnings->lines.at[i]));
    }
    buf_puts(out, "],\n \"rows\": [");
    flush(t);
}

static void put_data_row(struct table *t, bool headings)
{
    const char *separator = t->form == FORM_TSV ? "\t" : t->form == FORM_CSV ? "," : ", ";
    bool first = true;
    int extras = 0;

    if (t->form == FORM_JSON)
        buf_puts(&t->line, t->rows ? ",\n  {" : "\n  {");
    for (size_t i = 0; i < t->column_count; i++) {
        if (!t->columns[i].field)
            continue;
        buf_puts(&t->line, first ? "" : separator);
        first = false;
        if (t->form == FORM_JSON && t->columns[i].type == COLUMN_EXTRA)
            buf_printf(&t->line, "%s%s: ", extras++ ? "" : "\"columns\": {", t->columns[i].field);
        else if (t->form == FORM_JSON)
            buf_printf(&t->line, "\"%s\": ", t->columns[i].field);
        buf_puts(&t->line, headings ? t->columns[i].field : buf_text(&t->cells[i]));
    }
    buf_puts(&t->line, t->form != FORM_JSON ? "\n" : extras ? "}}" : "}");
    flush(t);
}

void table_begin(struct table *t)
{
    if (form_is_human(t->form))
        begin_human(t);
    else if (t->form == FORM_JSON)
        begin_json(t);
    else
        put_data_row(t, true);
}

/* ---- Cells ---- */

bool table_wants_row(struct table *t)
{
    if (!t->cancelled && t->rows % 1024 == 1023)
        t->cancelled =
            !progress_report(t->answer->catalog->progress, "writing", t->rows, 0, t->err);
    t->left_out += t->rows >= t->limit;
    return !t->cancelled && t->rows < t->limit;
}

static struct buf *start_cell(struct table *t)
{
    buf_clear(&t->cells[t->next_cell]);
    return &t->cells[t->next_cell];
}

static void end_cell(struct table *t, bool is_known)
{
    bool is_text = t->columns[t->next_cell].type >= COLUMN_TEXT;

    if (!is_known)
        buf_puts(start_cell(t), t->form == FORM_JSON                 ? "null"
                                : form_is_human(t->form) && !is_text ? "-"
                                                                     : "");
    if (++t->next_cell < t->column_count)
        return;
    (form_is_human(t->form) ? put_human_row : put_data_row)(t, false);
    t->next_cell = 0;
    t->rows++;
}

static void quote(struct table *t, struct buf *out, struct span text)
{
    if (t->form == FORM_JSON) {
        text_quote_json(out, text);
    } else if (form_is_human(t->form)) {
        text_escape(out, text);
    } else {
        text_escape(&t->line, text);
        sheet_quote(out, buf_text(&t->line), t->form == FORM_TSV ? '\t' : ',');
        buf_clear(&t->line);
    }
}

void table_text(struct table *t, const char *text)
{
    quote(t, start_cell(t), span_of(text ? text : ""));
    end_cell(t, text && *text);
}

void table_number(struct table *t, int64_t number)
{
    buf_printf(start_cell(t), "%" PRId64, number);
    end_cell(t, number != NO_NUMBER);
}

void table_flag(struct table *t, bool flag, bool is_known)
{
    buf_puts(start_cell(t), flag ? "true" : "false");
    end_cell(t, is_known);
}

void table_time(struct table *t, int64_t nanoseconds)
{
    decimal_print(start_cell(t), (struct decimal){nanoseconds, 9});
    end_cell(t, nanoseconds != NO_TIME);
}

void table_weight(struct table *t, int64_t weight, int64_t whole)
{
    struct buf *cell = start_cell(t);

    if (!form_is_human(t->form))
        decimal_print(cell, answer_decimal(t->answer, weight));
    else if (t->columns[t->next_cell].type == COLUMN_SHARE)
        buf_puts(cell, human_share(weight, whole).text);
    else
        buf_printf(cell, "%s %*s", human_share(weight, whole).text, amount_width(t),
                   describe_amount(t->answer, weight).text);
    end_cell(t, weight != NO_NUMBER);
}

void table_figure(struct table *t, struct decimal value, const char *for_people)
{
    if (form_is_human(t->form))
        buf_puts(start_cell(t), for_people);
    else
        decimal_print(start_cell(t), value);
    end_cell(t, form_is_human(t->form) || value.digits != NO_NUMBER);
}

void table_change(struct table *t, int64_t change)
{
    if (form_is_human(t->form))
        buf_puts(start_cell(t), describe_change(t->answer, change).text);
    else
        decimal_print(start_cell(t), answer_decimal(t->answer, change));
    end_cell(t, change != NO_NUMBER);
}

void table_extra_columns(struct table *t)
{
    for (int i = 0; t->answer->extras && i < t->answer->extras->column_count; i++) {
        quote(t, start_cell(t), span_of(t->answer->extras->columns[i].name));

        const char *name = arena_copy(&t->arena, buf_span(&t->cells[t->next_cell]));
        table_column(t, name, name, COLUMN_EXTRA);
    }
}

void table_extra_cells(struct table *t, const int64_t *sums)
{
    const struct extras *extras = t->answer->extras;

    for (int i = 0; extras && i < extras->column_count; i++) {
        const struct extra *column = &extras->columns[i];
        struct buf *cell = start_cell(t);
        double ratio = 0;
        bool is_known = sums && extras_tell(extras, i) &&
                        (column->under < 0 || extras_ratio(extras, i, sums, &ratio));

        if (form_is_human(t->form))
            buf_puts(cell, describe_extra(t->answer, i, sums).text);
        else if (is_known && column->under < 0)
            decimal_print(cell, (struct decimal){sums[column->over],
                                                 extras->weights[column->over]->metric->scale});
        else
            buf_printf(cell, "%.10g", ratio);
        end_cell(t, is_known);
    }
}

bool table_end(struct table *t)
{
    if (t->column_count && t->form == FORM_JSON)
        fputs(t->rows ? "\n ]}\n" : "]}\n", t->out);
    if (t->left_out && !t->cancelled)
        table_note(t, "(more rows follow; --top 0 prints all)");
    if (t->in_pipe_table) /* or what is appended to the report would become a row */
        table_note(t, "%s", "");
    for (size_t i = 0; i < t->column_count; i++)
        buf_free(&t->cells[i]);
    buf_free(&t->line);
    arena_free(&t->arena);
    counted_drop(t->answer);
    return !t->cancelled;
}
