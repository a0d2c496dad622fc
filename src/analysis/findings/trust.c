/* What makes the other findings less sure: how much of it there is, and the remedy. */
#include <ctype.h>

#include "analysis/findings/blame.h"
#include "analysis/flat.h"
#include "analysis/misfit.h"
#include "base/pattern.h"
#include "query/options.h"

static const double LEAST_SHARE = 0.1, LEAST_LOST = 0.01, MOST_LOST = 0.5;

/* The remedy is sentences, or else a clause. */
static void add_doubt(struct inquiry *q, struct finding f, const char *brief, const char *remedy)
{
    f.brief = brief;
    f.is_doubt = true;
    f.text = say(q, isupper((unsigned char)*remedy) ? "%s. %s" : "%s: %s.", brief, remedy);
    inquiry_add(q, f);
}

/* About the user's own screen, where own code is their choice. */
static struct finding doubt_of(struct inquiry *q, double share, const char *evidence)
{
    struct finding f = finding_of(q, q->running, NO_ID, NO_NUMBER, 0);

    f.share = f.stake = share;
    f.is_recorded = true;
    f.evidence = evidence;
    f.query.own = q->query.own;
    return f;
}

/* Of a share that the profile lacks. Past a half, no other finding stands. */
static struct finding doubt_of_missing(struct inquiry *q, double share, const char *evidence)
{
    struct finding f = doubt_of(q, share, evidence);

    f.stake = share > MOST_LOST ? LEAVES_NOTHING : share;
    return f;
}

static void doubt_few(struct inquiry *q)
{
    const struct profile *p = q->profile;
    const struct selection_side *side = current_side(q->running);
    int64_t all = q->sample_count;

    if (!inquiry_has_few(q))
        return;
    for (size_t i = 0; i < p->samples.bucket.len && all < FEW_SAMPLES; i++) {
        uint32_t bucket = p->samples.bucket.at[i];

        if (side->uses[bucket] & FOR_SELF && q->running->selection->blocked[bucket])
            all += MAX(counter_count(&q->counter, i), 1);
    }

    if (all >= FEW_SAMPLES && q->has_frames) /* nothing is said to be hot */
        return;

    struct finding f = doubt_of(q, 0, "the samples were counted.");
    f.stake = all < FEW_SAMPLES && !profile_first_capture(p)->is_dump ? LEAVES_NOTHING : 1;
    f.weight.digits = side->self_sum;
    f.occurrences = q->sample_count;
    if (q->sample_count) /* twice the standard error of a half */
        f.evidence = say(q, "with so few, chance moves a share by up to %.0f points.",
                         100 / sqrt((double)MAX(q->sample_count, 4)));
    add_doubt(q, f,
              say(q, "There are too few %ssamples to tell what is hot: %s",
                  all > q->sample_count ? "running " : "", human_count(q->sample_count).text),
              query_filters(&q->query, STAGE_ALL) && side->kept != side->all
                  ? "Take a filter back, or record for longer."
              : profile_first_capture(p)->is_dump ? "That takes many dumps, or a profiler."
                                                  : "Record for longer, or more often.");
}

static void doubt_losses(struct inquiry *q)
{
    const struct profile *p = q->profile;
    double lost = 0, kept = 0;
    const struct capture *damaged = NULL;

    for (size_t i = 0; i < p->captures.len; i++) {
        const struct capture *capture = &p->captures.at[i];

        lost += answer_has_capture(q->running, i) ? (double)capture->lost : 0;
        if (answer_has_capture(q->running, i) && capture->is_damaged && !capture->lost)
            damaged = capture;
    }
    for (size_t i = 0; lost > 0 && i < p->samples.bucket.len; i++) {
        const struct bucket *bucket = &p->buckets.at[p->samples.bucket.at[i]];

        if (!(bucket->flags & (SAMPLE_CHAIN_ONLY | SAMPLE_WAIT | SAMPLE_CPU_WAIT)) &&
            answer_has_capture(q->running, p->threads.at[bucket->thread].capture))
            kept += (double)MAX(counter_count(&q->counter, i), 1);
    }
    if (lost > 0 && lost >= LEAST_LOST * (lost + kept)) {
        struct finding f = doubt_of_missing(q, lost / (lost + kept), "the recorder counted them.");

        add_doubt(q, f,
                  say(q, "%s samples were lost while recording, %s of all",
                      human_count(llround(fmin(lost, 1e18))).text, say_share(f.share).text),
                  *profile_advice(p, LACK_LOST_SAMPLES)
                      ? profile_advice(p, LACK_LOST_SAMPLES)
                      : "They are likely of the busiest moments; sample less often, or with a "
                        "larger buffer.");
    }
    if (damaged)
        add_doubt(
            q, doubt_of(q, 0, "the reader says so in a warning."),
            say(q, "%s is damaged or cut short", span_basename(span_of(damaged->path)).at),
            "What was in the lost part is in no finding; I or --report info has the warnings.");
}

static void doubt_short_tasks(struct inquiry *q)
{
    struct finding f =
        doubt_of_missing(q, profile_first_capture(q->profile)->missed_share,
                         "each can have run for as long as it lived, up to one period.");

    f.is_recorded = false;
    if (f.share > 0)
        add_doubt(q, f,
                  say(q, "Up to %s of the running time is in threads too short to be sampled",
                      say_share(f.share).text),
                  profile_advice(q->profile, LACK_SHORT_TASKS));
}

static void doubt_unsampled(struct inquiry *q, const struct answer *answer)
{
    uint32_t item = frame_names_find(answer->tree->names, NOT_SAMPLED, NO_MODULE);
    int64_t weight =
        item == NO_ID ? 0 : calltree_item_sum(answer->tree, item, current_side(answer)->total);
    struct finding f =
        doubt_of_missing(q, (double)weight / (double)MAX(describe_whole(answer, SIDE_CURRENT), 1),
                         "the switches tell that threads were on a CPU then.");

    if (f.share >= LEAST_SHARE)
        add_doubt(q, f, say(q, "%s of the time on a CPU has no sample", say_share(f.share).text),
                  "It is in the kernel, if that may not be sampled, or in threads shorter than a "
                  "period.");
}

static void doubt_truncated(struct inquiry *q, const struct answer *answer)
{
    const struct selection_side *side = current_side(answer);
    int64_t cut = 0;

    for (size_t i = 0; i < q->profile->buckets.len; i++)
        if (q->profile->buckets.at[i].flags & SAMPLE_TRUNCATED)
            cut += selection_weight(side, i, FOR_CHAIN);

    struct finding f =
        doubt_of(q, (double)cut / (double)MAX(side->chain_sum, 1), "the recorder marked them.");
    f.query.view = VIEW_TREE;
    if (f.share >= LEAST_SHARE)
        add_doubt(q, f,
                  say(q, "%s of %s has chains that are cut short, so callers get too little",
                      say_share(f.share).text, say_whole(q)),
                  profile_advice(q->profile, LACK_WHOLE_CHAINS));
}

/* A chain is cut if it starts in a function that others call, and not from start-up code. */
static void doubt_chains(struct inquiry *q, const struct answer *answer)
{
    const struct calltree *tree = answer->tree;
    const struct selection_side *side = current_side(answer);
    uint8_t *is_called = NEW_ARRAY(uint8_t, tree->names->items.len);
    int64_t cut = 0;

    for (uint32_t node = 1; node < tree->count; node++)
        is_called[tree->item[node]] |= tree->parent[node] != ROOT_NODE && !tree->recurs[node];
    for (uint32_t root = 1; root < tree->count; root = tree->end[root])
        if (is_called[tree->item[root]] && !tree->starts_thread[tree->item[root]] &&
            item_has_name(answer, tree->item[root]))
            cut += side->total[root];
    free(is_called);

    const struct capture *told = profile_first_capture(q->profile);
    double share = (double)cut / (double)MAX(side->chain_sum, 1);
    double unlisted = 1 - (double)side->chain_sum / (double)MAX(side->self_sum, 1);
    struct finding f = doubt_of(q, fmax(share, told->cut_share),
                                told->cut_share > share
                                    ? "they end before their thread's start."
                                    : "they start in a function that has callers on other chains.");
    f.is_recorded = false;
    f.query.view = VIEW_TREE;
    if (f.share >= LEAST_SHARE)
        add_doubt(q, f,
                  say(q, "%s of the chains look cut short, so callers get too little",
                      say_share(f.share).text),
                  told->cut_share > 0
                      ? told->advice[LACK_WHOLE_CHAINS]
                      : "Record deeper stacks, with frame pointers or DWARF unwinding.");
    if (unlisted >= LEAST_SHARE / 2)
        add_doubt(
            q,
            doubt_of(q, 1 - unlisted,
                     "the capture lists leaves and chains apart, and keeps the top of each."),
            say(q, "Chains cover %s of the running samples",
                human_share(side->chain_sum, side->self_sum).text),
            "Totals and own code leave out the rarest. A shorter recording keeps more of them.");
}

static void doubt_waits(struct inquiry *q)
{
    const struct tracks *t = q->tracks;
    double all = 0, bare = 0;

    for (const struct wait *wait = t->waits.at; wait < vec_end(&t->waits); wait++) {
        double length = (double)wait_within(t, wait, current_side(t->answer)->range);

        all += length;
        bare += wait_item(t, wait) == ITEM_NO_STACK ? length : 0;
    }
    if (bare > LEAST_SHARE * all && *profile_advice(q->profile, LACK_CHAINS_OF_WAITS)) {
        struct finding f =
            doubt_of(q, bare / all, "no sample was taken as those threads left the CPU.");

        f.query = t->answer->query;
        add_doubt(q, f,
                  say(q, "%s of the waiting has no chain, so it is in no finding",
                      say_share(f.share).text),
                  profile_advice(q->profile, LACK_CHAINS_OF_WAITS));
    }
}

/* What matches the rows that stand for a module's addresses. */
static const char *unnamed_rows(struct inquiry *q, uint32_t module)
{
    struct buf name = {0};

    pattern_escape(&name, profile_module_name(q->profile, module));
    const char *pattern = module == NO_MODULE
                              ? "^\\[\\S*\\]$|^0x|!\\+0x"
                              : say(q, "^\\[?%s(\\]$|!\\+0x|!sub_)", buf_text(&name));
    buf_free(&name);
    return pattern;
}

/* The mapping of a module that has most to say about its symbols. */
static const struct mapping *telling_mapping(const struct profile *p, uint32_t module)
{
    const struct mapping *found = &p->mappings.at[NO_MAPPING];

    for (const struct mapping *at = p->mappings.at; at < vec_end(&p->mappings); at++)
        if (at->module == module && (at->remedy || at->guessed) &&
            !p->captures.at[at->capture].is_base)
            found = at;
    return found;
}

static const char *remedy_for(const struct profile *p, uint32_t module)
{
    const struct mapping *mapping = telling_mapping(p, module);

    if (mapping->remedy)
        return profile_text(p, mapping->remedy);
    for (uint32_t i = 0; *profile_advice(p, LACK_JIT_NAMES) && i < p->frames.len; i++)
        if (p->frames.at[i].flags & FRAME_JIT && profile_frame_module(p, i) == module)
            return profile_advice(p, LACK_JIT_NAMES);
    return "Give its symbols with --map MODULE=FILE or --symbol-path DIR, or record where they "
           "are.";
}

static void doubt_symbols(struct inquiry *q, const struct answer *answer)
{
    const struct profile *p = q->profile;
    struct tally unnamed = tally_new(p->modules.len), named = tally_new(p->modules.len);

    for (uint32_t item = FIRST_NAMED_ITEM; item < answer->tree->names->items.len; item++)
        tally_add(item_has_symbol(answer, item) || answer_item(answer, item)->first ? &named
                                                                                    : &unnamed,
                  answer_item(answer, item)->module, flat_self(answer, item, SIDE_CURRENT));
    for (int has_names = 0; has_names < 2; has_names++) {
        struct leaders modules = tally_take(has_names ? &named : &unnamed);

        for (size_t i = 0; i < modules.len; i++) {
            const struct mapping *mapping = telling_mapping(p, modules.id[i]);
            const char *module = modules.id[i] == NO_MODULE ? "no known module"
                                                            : profile_module_name(p, modules.id[i]);
            double share = (double)modules.weight[i] / (double)describe_whole(answer, SIDE_CURRENT);
            struct finding f = doubt_of(q, share,
                                        has_names ? "no build id ties the two together."
                                                  : "those addresses have no name.");

            if (share < LEAST_SHARE || (has_names && !mapping->guessed))
                continue;
            if (has_names) {
                add_doubt(q, f,
                          say(q, "%s of %s is named by a guess, %s", say_share(share).text,
                              say_whole(q),
                              span_basename(span_of(profile_text(p, mapping->symbols))).at),
                          "If that is of another build, the names are wrong; give the right file.");
                continue;
            }
            f.query.match = unnamed_rows(q, modules.id[i]);
            add_doubt(q, f,
                      say(q, "%s of %s is in %s, without symbols", say_share(share).text,
                          say_whole(q), module),
                      remedy_for(p, modules.id[i]));
        }
    }
    tally_free(&unnamed);
    tally_free(&named);
}

/* Where the main program's names are wrong, so is every other finding, and they are taken back. */
static void doubt_fit(struct inquiry *q)
{
    const struct profile *p = q->profile;
    misfit_vec misfits = {0};

    misfits_find(p, &misfits);
    for (size_t i = 0; i < misfits.len; i++)
        if (p->modules.at[p->mappings.at[misfits.at[i].mapping].module].is_main)
            q->findings->list.len = 0;
    for (size_t i = 0; i < misfits.len; i++) {
        const struct misfit *at = &misfits.at[i];
        const struct mapping *mapping = &p->mappings.at[at->mapping];
        struct finding f = doubt_of(q, 0,
                                    say(q, "%s of %s %s.", human_count(at->odd).text,
                                        human_count(at->seen).text, at->what));

        f.is_recorded = false;
        f.stake = p->modules.at[mapping->module].is_main ? LEAVES_NOTHING : 1;
        add_doubt(q, f,
                  say(q, "%s does not fit %s in %s",
                      span_basename(span_of(profile_text(p, mapping->symbols))).at,
                      profile_module_name(p, mapping->module),
                      span_basename(span_of(p->captures.at[mapping->capture].path)).at),
                  "It is of another build, or leaves functions out, so names are wrong. Give the "
                  "symbols of the build that ran.");
    }
    vec_free(&misfits);
}

bool find_doubts(struct inquiry *q)
{
    struct query query = q->running->query;

    query.own = q->query.own;
    const struct answer *answer = engine_ask(q->engine, &query, q->err);
    if (!answer)
        return false;
    doubt_fit(q);
    doubt_few(q);
    doubt_losses(q);
    doubt_short_tasks(q);
    doubt_unsampled(q, answer);
    if (q->tracks)
        doubt_waits(q);
    if (profile_first_capture(q->profile)->marks_cuts)
        doubt_truncated(q, answer);
    else if (q->sample_count >= FEW_SAMPLES && answer->selection->has_chains)
        doubt_chains(q, answer);
    if (!inquiry_has_few(q) && current_side(answer)->self_sum > 0)
        doubt_symbols(q, answer);
    counted_drop(answer);
    return true;
}
