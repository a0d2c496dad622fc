/* The findings, each with what it is told from and the command line that shows it. */
#include <math.h>

#include "analysis/opening.h"
#include "view/shorten.h"
#include "write/writers.h"

enum { NOTE_INDENT = 24, SHARE_DECIMALS = 6 };

static void put_finding(struct table *table, const struct finding *f, struct command_line program)
{
    struct buf command = {0}, text = {0};
    const struct profile *p = table->answer->profile;

    opening_print(&command, program, p, &f->query);
    buf_puts(&text, f->text);
    if (table->form == FORM_MARKDOWN)
        buf_printf(&text, " %s: %s", finding_certainty(f), f->evidence);
    table_text(table, f->kind);
    table_text(table, f->item ? f->item->bare_name : NULL);
    table_text(table, buf_text(&text));
    table_figure(table, f->weight, finding_figure(f).text);
    table_figure(table, (struct decimal){llround(f->share * 1e6), SHARE_DECIMALS}, "");
    table_text(table, f->is_recorded ? "recorded" : "inferred");
    table_number(table, f->tid);
    table_text(table, f->waits_in ? f->waits_in->bare_name : NULL);
    table_number(table, f->occurrences);
    table_text(table, buf_text(&command));
    table_text(table, f->item ? profile_module_name(p, f->item->module) : NULL);
    table_text(table, f->weight.digits == NO_NUMBER ? NULL : f->unit);
    table_text(table, f->evidence);
    if (table->form == FORM_TEXT) {
        table_note(table, "%*s%s: %s", NOTE_INDENT, "", finding_certainty(f), f->evidence);
        table_note(table, "%*s$ %s", NOTE_INDENT, "", buf_text(&command));
    }
    buf_free(&command);
    buf_free(&text);
}

static void put_findings(struct table *table, const struct findings *findings,
                         struct command_line program)
{
    table->has_sentences = true;
    table_column(table, "kind", "Kind", COLUMN_TEXT)->width = (int)strlen("slow-frame");
    table_column(table, "name", NULL, COLUMN_TEXT);
    table_column(table, "text", "Finding", COLUMN_NAME);
    table_column(table, "weight", "Weight", COLUMN_NUMBER);
    table_column(table, "share", NULL, COLUMN_NUMBER);
    table_column(table, "certainty", NULL, COLUMN_TEXT);
    table_column(table, "tid", NULL, COLUMN_NUMBER);
    table_column(table, "waits_in", NULL, COLUMN_TEXT);
    table_column(table, "occurrences", NULL, COLUMN_NUMBER);
    table_column(table, "command", NULL, COLUMN_TEXT);
    table_column(table, "module", NULL, COLUMN_TEXT);
    table_column(table, "unit", NULL, COLUMN_TEXT);
    table_column(table, "evidence", NULL, COLUMN_TEXT);
    table_begin(table);
    if (findings->list.len)
        table_headings(table);
    else
        table_note(table, "%s",
                   table->answer->query.match ? "No finding is about a function that matches."
                                              : NOTHING_FOUND);
    for (size_t i = 0; i < findings->list.len && table_wants_row(table); i++)
        put_finding(table, &findings->list.at[i], program);
    for (size_t i = 0; i < findings->unjudged.len; i++) {
        const struct unjudged *gap = &findings->unjudged.at[i];

        if (i == 0)
            table_note(table, "%s", "");
        table_note(table, "Not judged (%s): %s. %s", gap->kinds, gap->reason, gap->remedy);
    }
}

bool report_why(struct table *table, const struct query *query, const struct write_job *job)
{
    struct findings findings = {0};
    bool ok = table_ask(table, query) && findings_find(table->engine, query, NULL,
                                                       shorten_for_sentence, &findings, table->err);

    if (ok)
        put_findings(table, &findings, job->command);
    findings_free(&findings);
    return ok;
}
