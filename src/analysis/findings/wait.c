/* Where threads that have work to do wait long, and for whom. */
#include "analysis/findings/blame.h"

#include "base/sort.h"

static const double LEAST_SHARE = 0.05; /* of the time of the threads that wait */

/* The waits of one kind in one function. */
struct place {
    id_vec waits; /* by thread */
    int64_t length;
    int64_t threads, lifetime;
    /* Of its finding, if that names a function: the brief that also says what it waits for. */
    const char *fuller_brief;
    size_t finding;
};

static int64_t lifetime_of(const struct tracks *t, uint32_t thread)
{
    const struct profile *p = t->answer->profile;
    int64_t start = t->waits.at[t->first_wait[thread]].start;
    int64_t end = t->waits.at[t->first_wait[thread + 1] - 1].end;

    if (t->has_only_waits) { /* it may have been there all along */
        start = p->captures.at[p->threads.at[thread].capture].start;
        end = p->captures.at[p->threads.at[thread].capture].end;
    } else if (t->first_running[thread] < t->first_running[thread + 1]) {
        start = MIN(start, p->samples.start.at[t->running[t->first_running[thread]]]);
        end = MAX(end, p->samples.start.at[t->running[t->first_running[thread + 1] - 1]]);
    }
    return range_overlap(start, end, current_side(t->answer)->range);
}

static void add_wait(const struct tracks *t, struct place *place, uint32_t index, int64_t length)
{
    uint32_t thread = t->waits.at[index].thread;

    if (!place->waits.len || t->waits.at[vec_last(&place->waits)].thread != thread) {
        place->threads++;
        place->lifetime += lifetime_of(t, thread);
    }
    vec_push(&place->waits, index);
    place->length += length;
}

/*
 * Without a rule, a wait may be for work after all. It counts only if it comes back, as a thread
 * that is never given any waits once, and if another thread is at work meanwhile, where that shows.
 */
static bool is_telling(const struct tracks *t, const struct place *place, const struct blame *blame)
{
    enum { LEAST_REPEATS = 3 };
    const struct wait *first = &t->waits.at[place->waits.at[0]];

    return wait_kind_is_known(t, first) ||
           ((blame->on == ON_RUNNER || t->has_only_waits) &&
            bucket_has_own(t->answer, first->bucket) &&
            (int64_t)place->waits.len >= LEAST_REPEATS * place->threads);
}

static void add_longest(struct inquiry *q, struct finding *f, const struct place *place)
{
    enum { MOST_PARTS = 5 };
    struct tracks *t = q->tracks;
    struct keyed *order = NEW_ARRAY(struct keyed, place->waits.len);

    for (size_t i = 0; i < place->waits.len; i++) {
        const struct wait *wait = &t->waits.at[place->waits.at[i]];

        order[i] = (struct keyed){sort_falling(wait->end - wait->start), place->waits.at[i]};
    }
    sort_keyed(order, place->waits.len);
    f->part_count = MIN(place->waits.len, MOST_PARTS);
    f->parts = arena_alloc(q->arena, f->part_count * sizeof *f->parts);
    for (size_t i = 0; i < f->part_count; i++) {
        const struct wait *wait = &t->waits.at[order[i].id];
        struct blame blame = blame_waits(t, (struct ids){&order[i].id, 1}, (struct time_range){0});
        struct finding *part = &f->parts[i];

        *part = finding_of_time(q, t->answer, NO_ID, wait->end - wait->start, place->length);
        finding_set_blame(q, part, &blame, wait);
        finding_show_wait(q, part, &blame, wait);
        part->brief = say(q, "at %s, %s waits%s", human_duration(wait->start).text,
                          say_thread(q, t->answer, tracks_thread(t, wait->thread)),
                          say_blame(q, &blame, true));
        part->text =
            say(q, "For %s, %s.", human_duration(wait->end - wait->start).text, part->brief);
    }
    free(order);
}

/* In the metric, since that is what its screen adds up. */
static int64_t weigh(const struct tracks *t, const struct wait *wait)
{
    const uint32_t *kind_of = t->wait_kinds->of_bucket, *item_of = t->answer->tree->item_of;
    int64_t weight = 0;

    for (size_t i = 0; i < t->answer->profile->buckets.len; i++)
        if (item_of[i] == item_of[wait->bucket] && kind_of[i] == kind_of[wait->bucket])
            weight += selection_weight(current_side(t->answer), i, FOR_SELF);
    return weight;
}

static void judge(struct inquiry *q, struct place *place, int64_t elapsed)
{
    struct tracks *t = q->tracks;
    const struct wait *first = &t->waits.at[place->waits.at[0]];
    double share = (double)place->length / (double)MAX(place->lifetime, place->length);
    const struct selection_side *side = current_side(t->answer);

    if (MIN(share, (double)place->length / (double)elapsed) < LEAST_SHARE)
        return;
    struct blame blame =
        blame_waits(t, (struct ids){place->waits.at, place->waits.len}, side->range);
    if (!is_telling(t, place, &blame))
        return;

    struct finding f = finding_of(q, t->answer, NO_ID, weigh(t, first), 0);
    bool is_known = wait_kind_is_known(t, first), is_one = place->threads == 1;
    const char *who =
        is_one ? say(q, "%s waits", say_thread(q, t->answer, tracks_thread(t, first->thread)))
               : say(q, "%s threads wait", human_count(place->threads).text);
    finding_set_blame(q, &f, &blame, first);
    f.share = share;
    int64_t whole = side->self_sum - (t->has_only_waits ? 0 : side->blocked);
    f.stake = (double)f.weight.digits / (double)MAX(whole, 1);
    f.occurrences = (int64_t)place->waits.len;
    const char *what = is_known ? say(q, " for %s", wait_kind(t, first)) : "";
    const char *where =
        bucket_has_own(t->answer, first->bucket) ? say(q, " in %s", say_name(q, f.waits_in)) : "";
    const char *whom = say_blame_briefly(q, &blame, false);
    place->fuller_brief = *where ? say(q, "%s%s%s%s", who, what, where, whom) : NULL;
    place->finding = q->findings->list.len;
    f.brief = *where ? say(q, "%s%s%s", who, where, whom)
                     : say(q, "%s%s%s", who, what, say_blame(q, &blame, true));
    f.text = say(q, "%s%s%s%s: %s, %s%s of %s time.", who, what, where, say_blame(q, &blame, true),
                 finding_figure(&f).text, t->has_only_waits ? "at least " : "",
                 say_share(share).text, is_one ? "its" : "their");
    finding_show_function(&f, t->answer, f.waits_in);
    finding_show_label(q, &f, LABEL_WAIT, wait_kind(t, first));
    if (is_one)
        finding_show_thread(q, &f, tracks_thread(t, first->thread));
    add_longest(q, &f, place);
    inquiry_add(q, f);
}

/* A function that waits for two things would seem to be listed twice. */
static void tell_apart(struct inquiry *q, const struct place *places, size_t count)
{
    struct idmap first_with = {0};

    for (uint32_t i = 0; i < count; i++) {
        if (!places[i].fuller_brief)
            continue;
        struct finding *f = &q->findings->list.at[places[i].finding];
        uint32_t *first = idmap_slot(&first_with, hash_text(0, f->brief));

        if ((*first = MIN(*first, i)) == i)
            continue;
        f->brief = places[i].fuller_brief;
        q->findings->list.at[places[*first].finding].brief = places[*first].fuller_brief;
    }
    idmap_free(&first_with);
}

bool find_waits(struct inquiry *q)
{
    const struct capture *first = profile_first_capture(q->profile);
    const struct selection_side *side = current_side(q->running);

    find_deadlocks(q);
    if (!first->has_times && !q->query.exclude_blocked && side->blocked &&
        (first->is_dump || side->blocked == side->kept))
        return find_piles(q);
    if (!tracks_need(q))
        return false;
    if (!tracks_count_waits(q))
        return true;

    const struct tracks *t = q->tracks;
    VEC(struct place) places = {0};
    struct idmap known = {0};
    double all = 0, unplaced = 0;
    vec_reserve(&places, 1);
    for (uint32_t i = 0; i < t->waits.len; i++) {
        const struct wait *wait = &t->waits.at[i];
        int64_t length = wait_within(t, wait, current_side(t->answer)->range);

        if (!bucket_has_own(t->answer, wait->bucket) && wait_item(t, wait) != ITEM_NO_STACK)
            unplaced += (double)length;
        all += (double)length;
        if (!length || !wait_holds_up(t, wait) || !item_has_name(t->answer, wait_item(t, wait)))
            continue;
        uint32_t *id = idmap_slot(
            &known, idmap_pair(wait_item(t, wait), t->wait_kinds->of_bucket[wait->bucket]));
        if (*id == NO_ID) {
            *id = (uint32_t)places.len;
            vec_resize(&places, *id + 1);
        }
        add_wait(t, &places.at[*id], i, length);
    }
    for (size_t i = 0; i < places.len; i++) {
        judge(q, &places.at[i], inquiry_elapsed(q));
        vec_free(&places.at[i].waits);
    }
    tell_apart(q, places.at, places.len);
    if (unplaced > all / 4)
        inquiry_cannot(
            q,
            say(q, "%s of the waiting has no own function on its chain",
                say_share(unplaced / all).text),
            first->marks_cuts
                ? "Those are likely idle threads of a runtime."
                : "If those are no idle threads of a runtime, record whole chains: with DWARF "
                  "unwinding, or frame pointers in the libraries too.");
    idmap_free(&known);
    vec_free(&places);
    return true;
}
