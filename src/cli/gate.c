#include "cli/gate.h"

#include "analysis/findings/findings.h"
#include "view/shorten.h"

static void judge(const struct findings *findings, double limit, struct buf *reason)
{
    for (size_t i = 0; i < findings->list.len && !reason->len; i++)
        if (findings->list.at[i].growth > limit)
            buf_puts(reason, findings->list.at[i].text);
    if (!reason->len && findings->whole_growth > limit)
        buf_printf(reason,
                   "The whole grows by %.1f%%, beyond sampling noise; if the recording is only "
                   "longer, give --normalize.",
                   findings->whole_growth);
}

bool gate_check(struct engine *engine, const struct query *query, double limit, struct buf *reason,
                struct error *err)
{
    struct findings findings = {0};
    struct query unsearched = *query;

    if (!query_has_base(query) && !profile_has_base(engine_catalog(engine)->profile))
        return fail_usage(err, "--fail-above needs a base to compare with; give --base FILE");
    unsearched.match = NULL; /* a search changes no number */
    bool ok = findings_find(engine, &unsearched, "change", shorten_for_sentence, &findings, err);
    if (ok && findings.unjudged.len)
        ok = fail(err, "--fail-above cannot tell what grew: %s", findings.unjudged.at[0].reason);
    if (ok)
        judge(&findings, limit, reason);
    findings_free(&findings);
    return ok;
}
