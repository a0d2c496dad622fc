/* The annotate report: one function, or the hottest few. No listing is ever cut. */
#include <inttypes.h>

#include "analysis/annotate/annotate.h"
#include "analysis/describe.h"
#include "analysis/flat.h"
#include "write/writers.h"

enum { USUAL_FUNCTIONS = 10, ADDRESS_WIDTH = 8 };

/* The text form has one label, which sets source apart from code. No listing begins with code. */
static void spell_row(struct buf *out, const struct listing_row *row)
{
    struct listing_row brief = *row;

    if (row->inlined_name && row->inlined_name == row[-1].inlined_name)
        brief.inlined_name = "as above";
    if (row->kind == ROW_SOURCE)
        buf_printf(out, "%5" PRIu32 "| ", row->line);
    else if (row->address != NO_OFFSET)
        buf_printf(out, "     %*" PRIx64 ":  ", ADDRESS_WIDTH, row->address);
    else if (row->kind == ROW_HEADING)
        buf_puts(out, "-- ");
    else if (row->kind == ROW_CALLEE)
        buf_printf(out, "%*s", ADDRESS_WIDTH + 10, "-> ");
    listing_row_spell(out, &brief);
}

static void put_weights(struct table *table, const struct annotation *annotation,
                        const struct listing_row *row, const int64_t weights[SIDE_COUNT])
{
    const struct selection *selection = table->answer->selection;
    bool is_blank = form_is_human(table->form) && !weighs(weights);

    for (int s = 0; s < selection->side_count; s++) {
        if (is_blank)
            table_text(table, " ");
        else
            table_weight(table, row->absent & 1 << s ? NO_NUMBER : weights[s],
                         llabs(annotation->total[s]));
    }
    if (answer_compares(table->answer) && is_blank)
        table_text(table, " ");
    else if (answer_compares(table->answer))
        table_change(table, row->absent ? NO_NUMBER : weight_change(weights));
}

static void put_row(struct table *table, const struct annotation *annotation,
                    const struct listing_row *row)
{
    static const char *const kinds[] = {
        [ROW_HEADING] = "heading", [ROW_GAP] = "gap",         [ROW_SOURCE] = "source",
        [ROW_CODE] = "code",       [ROW_ADDRESS] = "address", [ROW_CALLEE] = "callee"};
    static const int64_t none[SIDE_COUNT];
    struct buf text = {0};

    if (row->address != NO_OFFSET)
        buf_printf(&text, "0x%" PRIx64, row->address);
    table_text(table, buf_text(&text));
    table_number(table, row->line ? row->line : NO_NUMBER);
    buf_clear(&text);
    if (form_is_human(table->form))
        spell_row(&text, row);
    else
        listing_row_spell(&text, row);
    table_text(table, text.len ? buf_text(&text) : " "); /* an empty line is no unknown one */
    /* For a program, each sample's self is on one row. */
    put_weights(table, annotation, row,
                row->is_subtotal && !form_is_human(table->form) ? none : row->self);
    table_text(table, kinds[row->kind]);
    table_text(table, row->file);
    table_text(table, annotation->name);
    table_text(table, annotation->module);
    if (form_is_human(table->form) || table->answer->selection->has_totals)
        put_weights(table, annotation, row, row->total);
    else
        measure_cells(table, NULL);
    buf_free(&text);
}

static void put_function(struct table *table, const struct annotation *annotation)
{
    const struct answer *answer = table->answer;
    int64_t self = annotation->self[SIDE_CURRENT], total = annotation->total[SIDE_CURRENT];
    int64_t whole = describe_whole(answer, SIDE_CURRENT);

    if (table->rows)
        table_note(table, "%s", "");
    table_note(table, "%s%s%s: self %s (%s), total %s (%s); the shares below are of that total",
               annotation->name, *annotation->module ? " in " : "", annotation->module,
               describe_amount(answer, self).text, human_share(self, whole).text,
               describe_amount(answer, total).text, human_share(total, whole).text);
    if (!answer->selection->has_totals)
        table_note(
            table,
            "(no chains were recorded, so totals hold what is inlined, but not what is called)");
    for (size_t i = 0; i < annotation->notes.len; i++)
        table_note(table, "(%s)", annotation->notes.at[i]);
    table_headings(table);
    for (size_t i = 0; i < annotation->rows.len && table_wants_row(table); i++)
        if (annotation->rows.at[i].kind != ROW_CALLEE || form_is_human(table->form))
            put_row(table, annotation, &annotation->rows.at[i]);
}

static bool put_functions(struct table *table, const entry_vec *functions)
{
    struct annotator *annotator = annotator_new(table->answer);
    struct annotation annotation = {0};
    bool ok = true;

    table_column(table, "address", NULL, COLUMN_TEXT);
    table_column(table, "line", NULL, COLUMN_NUMBER);
    table_column(table, "text", "", COLUMN_NAME);
    measure_columns(table, MEASURE_SELF);
    table_column(table, "kind", NULL, COLUMN_TEXT);
    table_column(table, "file", NULL, COLUMN_TEXT);
    table_column(table, "name", NULL, COLUMN_TEXT);
    table_column(table, "module", NULL, COLUMN_TEXT);
    measure_columns(table, MEASURE_TOTAL);
    table->limit = SIZE_MAX;
    table_begin(table);
    for (size_t i = 0; ok && !table->cancelled && i < functions->len; i++) {
        ok = annotate(annotator, functions->at[i].id, &annotation, table->err);
        if (ok)
            put_function(table, &annotation);
    }
    annotation_free(&annotation);
    annotator_free(annotator);
    return ok;
}

/* Keeps the first `most` that have self weight and lie in the subject, if that is a group. */
static void keep_hottest(entry_vec *functions, const struct subject *subject, size_t most)
{
    size_t kept = 0;

    for (size_t i = 0; i < functions->len && kept < most; i++) {
        const struct entry *entry = &functions->at[i];

        if ((entry->self[SIDE_CURRENT] || entry->self[SIDE_BASE]) &&
            (!subject->is_group || subject->items[entry->id]))
            functions->at[kept++] = *entry;
    }
    functions->len = kept;
}

bool report_annotate(struct table *table, const struct query *query, const struct write_job *job)
{
    struct subject subject = {0};
    entry_vec functions = {0};
    bool ok = (table->answer = annotate_ask(table->engine, query, &subject, table->err)) != NULL;

    if (ok && query->symbol && !subject.is_group) {
        vec_push(&functions, subject.entry);
    } else if (ok) {
        flat_rows(table->answer, entry_order(table->answer, SORT_SELF), &functions);
        ok = flat_search(table->answer, table->answer->tree->names, &functions, table->err);
        keep_hottest(&functions, &subject,
                     job->top == ROWS_DEFAULT ? USUAL_FUNCTIONS
                     : job->top               ? (size_t)job->top
                                              : SIZE_MAX);
    }
    ok = ok && put_functions(table, &functions);
    vec_free(&functions);
    subject_free(&subject);
    return ok;
}
