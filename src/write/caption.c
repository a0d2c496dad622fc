#include "write/caption.h"

#include "analysis/entry.h"
#include "base/text.h"
#include "query/options.h"

static void add_clause(struct buf *out, struct buf *clause)
{
    if (clause->len)
        buf_printf(out, ", %s", clause->at);
    buf_clear(clause);
}

void caption_title(struct buf *out, const struct answer *answer)
{
    struct buf clause = {0};

    describe_files(out, answer);
    buf_puts(out, ": ");
    describe_weight(out, answer);
    describe_blocked(&clause, answer);
    add_clause(out, &clause);
    describe_coverage(&clause, answer);
    add_clause(out, &clause);
    buf_free(&clause);
}

void caption_run(struct buf *out, const struct answer *answer)
{
    struct buf clause = {0};

    caption_title(out, answer);
    query_describe(&clause, &answer->query, answer_compares(answer), ", ");
    add_clause(out, &clause);
    buf_free(&clause);
}

void caption_weights(struct buf *out, const struct answer *answer,
                     const int64_t weights[SIDE_COUNT])
{
    for (int s = 0; s < answer->selection->side_count; s++)
        buf_printf(out, "%s%s (%s)", s == SIDE_BASE ? ", base " : "",
                   describe_amount(answer, weights[s]).text,
                   human_share(weights[s], describe_whole(answer, s)).text);
    if (answer_compares(answer))
        buf_printf(out, ", change %s", describe_change(answer, weight_change(weights)).text);
}

void caption_escape(struct buf *out, struct span text)
{
    while (text.len) {
        const char *start = text.at;
        uint32_t code = text_next(&text);

        (code == 0xfffe || code == 0xffff ? text_escape_ascii
                                          : text_escape)(out, span_between(start, text.at));
    }
}

void caption_cut(struct buf *out, struct span name, size_t most)
{
    size_t len = MIN(name.len, most);

    while (len && len < name.len && (name.at[len] & 0xc0) == 0x80) /* inside a character */
        len--;
    buf_add(out, span_head(name, len));
    buf_puts(out, len < name.len ? "…" : "");
}
