#include "analysis/describe.h"

static struct span first_path(const struct profile *p, bool is_base)
{
    for (size_t i = 0; i < p->captures.len; i++)
        if (p->captures.at[i].is_base == is_base)
            return span_of(p->captures.at[i].path);
    return SPAN("");
}

/* A file keeps its folder where the other side has one of the same name. */
static void describe_side(struct buf *out, const struct profile *p, bool is_base,
                          const char *prefix)
{
    struct span path = first_path(p, is_base), name = span_basename(path);
    size_t count = 0;

    for (size_t i = 0; i < p->captures.len; i++)
        count += p->captures.at[i].is_base == is_base;
    if (name.len < path.len && span_equal(name, span_basename(first_path(p, !is_base))))
        name = span_basename(span_head(path, path.len - name.len - 1));
    if (count)
        buf_printf(out, "%s%s", prefix, name.at);
    if (count > 1)
        buf_printf(out, " and %zu more", count - 1);
}

void describe_files(struct buf *out, const struct answer *answer)
{
    const struct profile *p = answer->profile;
    bool swapped =
        answer->selection->sides[SIDE_CURRENT].of_base_captures && first_path(p, true).len;

    describe_side(out, p, swapped, "");
    if (!answer->query.is_alone)
        describe_side(out, p, !swapped, " vs ");
    if (profile_has_base(p))
        return;
    for (size_t i = 0; i < p->mappings.len; i++) {
        const struct mapping *mapping = &p->mappings.at[i];

        if (mapping->symbols && mapping->symbols != mapping->path &&
            p->modules.at[mapping->module].is_main) {
            buf_printf(out, " + %s%s", span_basename(span_of(profile_text(p, mapping->symbols))).at,
                       mapping->guessed ? " (guessed)" : "");
            return;
        }
    }
}

void describe_weight(struct buf *out, const struct answer *answer)
{
    const struct selection *selection = answer->selection;
    const struct selection_side *side = &selection->sides[SIDE_CURRENT];

    buf_puts(out, describe_amount(answer, side->self_sum).text);
    if (answer_compares(answer))
        buf_printf(
            out, " vs %s",
            describe_amount(
                answer, answer_scale_base(answer, selection->sides[SIDE_BASE].self_sum, FOR_SELF))
                .text);
    if (answer->query.exclude_blocked && side->blocked)
        buf_puts(out, " running");
    if (!answer_compares(answer) && side->self_sum != side->all)
        buf_printf(out, " of %s", describe_amount(answer, side->all).text);
    buf_printf(out, " %s", selection->metric->name);
}

static struct human blocked_share(const struct selection_side *side)
{
    return side->blocked || side->sees_waits ? human_share(side->blocked, side->kept)
                                             : (struct human){"?"};
}

void describe_blocked(struct buf *out, const struct answer *answer)
{
    const struct selection_side *current = &answer->selection->sides[SIDE_CURRENT],
                                *base = &answer->selection->sides[SIDE_BASE];

    if (!current->blocked && !base->blocked) {
        if (!answer->selection->sees_waits && metric_is_time(answer->selection->metric))
            buf_puts(out, "blocked ?");
        return;
    }
    buf_printf(out, "blocked %s", blocked_share(current).text);
    if (answer_compares(answer))
        buf_printf(out, " vs %s", blocked_share(base).text);
    if (answer->query.exclude_blocked)
        buf_puts(out, " hidden");
}

void describe_coverage(struct buf *out, const struct answer *answer)
{
    const struct selection *selection = answer->selection;
    const struct selection_side *side = &selection->sides[SIDE_CURRENT];

    if (!selection->has_chains)
        buf_puts(out, "no chains");
    else if (selection->self_from_chains)
        buf_puts(out, "self from chains");
    else if (side->chain_sum != side->self_sum)
        buf_printf(out, "chains cover %s", human_share(side->chain_sum, side->self_sum).text);
    if (side->self_whole != side->self_sum) {
        buf_separate(out, "; ");
        buf_printf(out, "shares are of %s, signs ignored",
                   describe_amount(answer, side->self_whole).text);
    }
}

struct human describe_extra(const struct answer *answer, int index, const int64_t *sums)
{
    enum { LONGEST = 9 };
    const struct extras *extras = answer->extras;
    const struct extra *column = &extras->columns[index];
    const struct metric *over = extras->weights[column->over]->metric;
    double ratio;

    if (column->under < 0 && sums && extras_tell(extras, index)) {
        struct human exact =
            human_weight((struct decimal){sums[column->over], over->scale}, over->unit);

        return strlen(exact.text) <= LONGEST
                   ? exact
                   : human_real((double)sums[column->over] / (double)decimal_power(over->scale),
                                over->unit);
    }
    if (column->under < 0 || !extras_ratio(extras, index, sums, &ratio))
        return (struct human){"-"};
    return human_real(
        ratio, human_names_unit(extras->weights[column->under]->metric->unit) ? "" : over->unit);
}

int64_t describe_whole(const struct answer *answer, int side)
{
    const struct selection *selection = answer->selection;
    const struct selection_side *of =
        &selection->sides[answer->query.normalize ? SIDE_CURRENT : side];

    return MAX(of->self_whole, of->chain_whole);
}
