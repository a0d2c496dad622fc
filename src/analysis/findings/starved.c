/* Threads that are ready to run spend much of their time waiting for a CPU. */
#include "analysis/findings/blame.h"

static const double LEAST_SHARE = 0.25;  /* of the time that they are ready */
static const double LEAST_ELAPSED = 0.1; /* so that the wake-ups of an idle program do not count */

/* That its threads were seen on. */
static double count_cpus(const struct answer *answer)
{
    struct error ignored;
    const struct label_index *cpus = labels_index(answer->catalog, LABEL_CPU, &ignored);

    return cpus ? (double)cpus->values.len - 1 : 0;
}

static void judge(struct inquiry *q, const struct answer *answer)
{
    const struct profile *p = q->profile;
    const struct selection_side *side = current_side(answer);
    struct tally items = tally_new(answer->tree->names->items.len);
    struct tally threads = tally_new(p->threads.len);

    for (uint32_t i = 0; i < p->buckets.len; i++) {
        if (p->buckets.at[i].flags & SAMPLE_CPU_WAIT) {
            tally_add(&items, answer->tree->item_of[i], selection_weight(side, i, FOR_SELF));
            tally_add(&threads, p->buckets.at[i].thread, selection_weight(side, i, FOR_SELF));
        }
    }

    size_t count = threads.entered.len;
    uint32_t most = tally_winner(&threads);
    struct leaders in = tally_take(&items);
    int64_t running = side->self_sum - side->blocked;
    struct finding f =
        finding_of(q, answer, in.len && item_has_name(answer, in.id[0]) ? in.id[0] : NO_ID,
                   in.whole, in.whole + running);
    double elapsed = (double)inquiry_elapsed(q);
    double waiters = (double)in.whole / elapsed, runners = (double)running / elapsed;
    if (f.share >= LEAST_SHARE && waiters >= LEAST_ELAPSED) {
        const char *who =
            count == 1 ? say(q, "%s waits", say_thread(q, answer, tracks_thread(q->tracks, most)))
                       : say(q, "%zu threads wait", count);

        f.stake = (double)in.whole / (double)MAX(running, 1);
        f.tid = count == 1 ? tracks_thread(q->tracks, most)->tid : NO_NUMBER;
        f.is_recorded = true;
        f.brief = say(q, "%s for a CPU", who);
        f.text = say(q, "%s %s for a CPU and %s %s: %s of the time that %s ready to run is lost.",
                     who, finding_figure(&f).text, count == 1 ? "runs" : "run",
                     describe_amount(answer, running).text, say_share(f.share).text,
                     count == 1 ? "it is" : "they are");
        f.evidence = say(q,
                         "from each preemption or wake-up to the switch in. On average %.1f "
                         "threads are waiting, and %.1f running.",
                         waiters, runners);
        if (waiters + runners <= count_cpus(answer))
            f.text =
                say(q, "%s On average there are CPUs enough, so other programs may have had them.",
                    f.text);
        f.query.view = VIEW_THREADS;
        f.query.own = false; /* which would say that they wait in what they run */
        finding_show_label(q, &f, LABEL_STATE, CPU_WAIT);
        inquiry_add(q, f);
    }
    tally_free(&items);
    tally_free(&threads);
}

bool find_starvation(struct inquiry *q)
{
    if (!tracks_need(q))
        return false;
    if (!tracks_count_waits(q))
        return true;
    if (!q->profile->has_waits || q->tracks->has_only_waits ||
        !human_unit_nanoseconds(q->tracks->answer->selection->metric->unit))
        return inquiry_cannot(q, "waits for a CPU are not told from others",
                              "Record the scheduler's context switches.");
    judge(q, q->tracks->answer);
    return true;
}
