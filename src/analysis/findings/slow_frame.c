/* What held up the main thread in each slow frame, with one finding for each cause. */
#include "analysis/findings/blame.h"

#include "analysis/opening.h"
#include "analysis/timeline.h"
#include "base/sort.h"

/* The main thread's time in one frame. */
struct spent {
    uint32_t thread;
    struct time_range window;
    id_vec nodes; /* of its running samples */
    int64_t running;
    id_vec waits; /* in the function that it waits in most */
    const struct wait *longest;
    struct leaders waited; /* functions; that one leads */
};

struct slow_frame {
    struct finding finding;
    struct blame blame;
    bool is_busy, is_spread;
    const char *label, *title, *main;
    uint64_t cause;
};

static struct time_range window_of(const struct inquiry *q, uint32_t capture)
{
    const struct profile *p = q->profile;
    struct time_range window = {true, p->captures.at[capture].start, p->captures.at[capture].end};

    for (size_t i = 0; i < p->marks.len; i++) {
        const struct mark *mark = &p->marks.at[i];

        if (mark->capture == capture && mark->thread == NO_ID &&
            mark->duration == p->captures.at[capture].frame_length)
            window = (struct time_range){true, mark->start, mark->start + mark->duration};
    }
    return range_clip(window, q->query.range);
}

static void find_running(const struct tracks *t, struct spent *s)
{
    const struct profile *p = t->answer->profile;

    for (uint32_t i = t->first_running[s->thread]; i < t->first_running[s->thread + 1]; i++) {
        uint32_t sample = t->running[i], bucket = p->samples.bucket.at[sample];
        int64_t start = p->samples.start.at[sample];
        int64_t length = range_overlap(start, start + sample_duration(p, sample), s->window);

        if (length > 0 && selection_counts(current_side(t->answer), bucket, FOR_SELF)) {
            vec_push(&s->nodes, t->answer->tree->node_of[bucket]);
            s->running += length;
        }
    }
}

static void find_waiting(const struct tracks *t, struct spent *s, struct tally *items)
{
    uint32_t first = t->first_wait[s->thread], end = t->first_wait[s->thread + 1];

    for (uint32_t i = first; i < end; i++)
        tally_add(items, wait_item(t, &t->waits.at[i]), wait_within(t, &t->waits.at[i], s->window));

    s->waited = tally_take(items);
    uint32_t item = s->waited.len ? s->waited.id[0] : NO_ID;
    for (uint32_t i = first; i < end; i++) {
        const struct wait *wait = &t->waits.at[i];
        int64_t length = wait_item(t, wait) == item ? wait_within(t, wait, s->window) : 0;

        if (length)
            vec_push(&s->waits, i);
        if (length && (!s->longest || length > wait_within(t, s->longest, s->window)))
            s->longest = wait;
    }
}

/* What else takes a quarter of the frame. */
static void add_second_cause(struct inquiry *q, const struct spent *s, struct slow_frame *frame,
                             struct principal busy)
{
    struct finding *f = &frame->finding;
    size_t next = !frame->is_busy;
    int64_t waiting = next < s->waited.len ? s->waited.weight[next] : 0;
    int64_t running =
        frame->is_busy || busy.is_caller ? 0 : (int64_t)((double)s->running * busy.share);

    if (MAX(waiting, running) > f->weight.digits / 4)
        f->text = say(q, "%s; it also %s %s in %s", f->text, waiting > running ? "waits" : "runs",
                      human_duration(MAX(waiting, running)).text,
                      say_name(q, answer_item(q->tracks->answer,
                                              waiting > running ? s->waited.id[next] : busy.item)));
}

/* Some running is part of every frame, so a wait need not be longer than all of it. */
static void explain(struct inquiry *q, struct spent *s, struct slow_frame *frame)
{
    struct tracks *t = q->tracks;
    struct finding *f = &frame->finding;
    int64_t waiting = s->waited.weight[0];
    struct principal busy =
        s->nodes.len ? principal_of(t->answer->tree, &s->nodes) : (struct principal){0};

    frame->is_busy =
        !s->longest ||
        (double)waiting < (double)s->running * (busy.is_caller ? 0.5 : MAX(busy.share, 0.5));
    if (frame->is_busy) {
        int64_t length = (int64_t)((double)s->running * busy.share);

        frame->is_spread = busy.is_caller;
        f->item = answer_item(t->answer, busy.item);
        f->tid = tracks_thread(t, s->thread)->tid;
        f->is_recorded = true;
        f->text = say(q, "%s is busy for %s %s %s", frame->main, human_duration(length).text,
                      busy.is_caller ? "in many functions below" : "in", say_name(q, f->item));
        f->evidence = say(q, "%s runs for %s of the frame, and %s of those samples are there.",
                          frame->main, human_duration(s->running).text, say_share(busy.share).text);
        f->brief = say(q, "busy for %s", human_duration(length).text);
        finding_set_callers(q, f, t->answer, busy.node);
        finding_show_lanes(f, s->window.from, s->window.to);
        finding_show_thread(q, f, tracks_thread(t, s->thread));
    } else {
        frame->blame = blame_waits(t, (struct ids){s->waits.at, s->waits.len}, s->window);
        finding_set_blame(q, f, &frame->blame, s->longest);
        finding_show_wait(q, f, &frame->blame, s->longest);
        f->brief = say(q, "waits %s%s", human_duration(waiting).text,
                       say_blame_briefly(q, &frame->blame, true));
        f->text = say(q, "%s waits %s in %s%s", frame->main, human_duration(waiting).text,
                      say_name(q, f->waits_in), say_blame(q, &frame->blame, true));
    }
    add_second_cause(q, s, frame, busy);
    frame->cause = hash_mix(hash_mix((uintptr_t)f->item, (uintptr_t)f->waits_in),
                            frame->is_busy ? frame->is_spread : frame->blame.on);
}

/* False if too little of the thread is seen in the frame. */
static bool judge(struct inquiry *q, uint32_t thread, struct tally *items, struct slow_frame *frame)
{
    const struct tracks *t = q->tracks;
    uint32_t capture = q->profile->threads.at[thread].capture;
    int64_t length = q->profile->captures.at[capture].frame_length;
    struct spent s = {.thread = thread, .window = window_of(q, capture)};

    find_running(t, &s);
    find_waiting(t, &s, items);
    /* What little a filter leaves is not why the frame is slow. */
    bool is_seen = s.running + s.waited.whole > (s.window.to - s.window.from) / 4;
    if (is_seen) {
        struct finding *f = &frame->finding;

        *frame = (struct slow_frame){.finding = finding_of_time(q, t->answer, NO_ID, length, 0),
                                     .label = timeline_frame_label(t->answer, capture, q->arena),
                                     .main = say(q, "%s", tracks_thread(t, thread)->name)};
        explain(q, &s, frame);

        bool is_numbered = label_has_key(frame->label, LABEL_FRAME);
        const char *key = is_numbered ? LABEL_FRAME : LABEL_CAPTURE;
        const char *value = frame->label + strlen(key) + 1;
        if (opening_count_frames(q->profile) > 1)
            finding_show_label(q, f, key, value);
        frame->title = say(q, "%s%s", is_numbered ? "frame " : "", value);
        f->brief = say(q, "%s: %s", frame->title, f->brief);
        f->text = say(q, "%s%s takes %s: %s.", is_numbered ? "Frame " : "", value,
                      human_duration(length).text, f->text);
        f->occurrences = 1;
    }
    vec_free(&s.nodes);
    vec_free(&s.waits);
    return is_seen;
}

/* ---- Frames with one cause ---- */

static const char *say_cause(struct inquiry *q, const struct slow_frame *frame, const char *blame)
{
    const struct finding *f = &frame->finding;

    if (frame->is_busy)
        return say(q, "%s is busy %s %s", frame->main,
                   frame->is_spread ? "in many functions below" : "in", say_name(q, f->item));
    return say(q, "%s waits in %s%s", frame->main, say_name(q, f->waits_in), blame);
}

static void show_frames(struct inquiry *q, struct finding *f, const struct slow_frame *frames,
                        size_t count)
{
    const char **labels = arena_alloc(q->arena, (q->query.labels.len + count) * sizeof *labels);
    struct words others = labels_without(
        q->arena, labels_without(q->arena, q->query.labels, LABEL_FRAME), LABEL_CAPTURE);

    f->query = inquiry_alone(q, false);
    opening_list_frames(&f->query, q->arena);
    f->query.focus = (struct words){0};
    finding_show_chains(q, f); /* or the list would name what is hot beside it */
    for (size_t i = 0; i < others.len + count; i++)
        labels[i] = i < others.len ? others.at[i] : frames[i - others.len].label;
    f->query.labels = (struct words){labels, others.len + count};
}

/* The frames come longest first. */
static struct finding group(struct inquiry *q, const struct slow_frame *frames, size_t count,
                            size_t of_count, int64_t of_length)
{
    struct finding f = frames[0].finding;
    bool is_one_thread = true;

    if (count > 1) {
        f.parts = arena_alloc(q->arena, count * sizeof *f.parts);
        f.part_count = count;
        f.weight.digits = 0;
    }
    for (size_t i = 0; i < f.part_count; i++) {
        f.parts[i] = frames[i].finding;
        f.weight.digits += f.parts[i].weight.digits;
        is_one_thread &= f.parts[i].tid == f.tid;
    }
    f.share = f.stake = (double)f.weight.digits / (double)of_length;
    f.occurrences = (int64_t)count;
    const char *cause = say_cause(q, frames, say_blame_briefly(q, &frames->blame, false));
    f.brief =
        count > 1 ? say(q, "%zu frames: %s", count, cause) : say(q, "%s: %s", frames->title, cause);
    if (count > 1) {
        f.text = say(q, "In %zu of %zu slow frames, which take %s, %s.", count, of_count,
                     human_duration(f.weight.digits).text,
                     say_cause(q, frames, say_blame(q, &frames->blame, is_one_thread)));
        f.evidence = say(q, "in the longest, %s", f.evidence);
        f.tid = is_one_thread ? f.tid : NO_NUMBER;
        show_frames(q, &f, frames, count);
    }
    return f;
}

/* The run's samples, without the filters, which are about the frames. NULL if it is not there. */
static const struct answer *ask_run(struct inquiry *q, bool running_only)
{
    const struct profile *p = q->profile;
    struct query query = {.swap = true, .raw = q->query.raw, .exclude_blocked = running_only};
    struct error ignored;

    for (size_t i = 0; i < p->captures.len; i++)
        if (p->captures.at[i].is_base &&
            !captures_are_run_and_frame(&p->captures.at[i], profile_first_capture(p)))
            return NULL;
    return profile_has_base(p) ? engine_ask(q->engine, &query, &ignored) : NULL;
}

static void compare_with_run(struct inquiry *q, struct finding *f, const struct answer *run)
{
    if (!run || !current_side(run)->chain_sum)
        return;
    uint32_t item = (uint32_t)(f->item - run->tree->names->items.at);
    struct human share = human_share(calltree_item_sum(run->tree, item, current_side(run)->total),
                                     describe_whole(run, SIDE_CURRENT));

    f->text = say(q, "%s In the whole run, %s has %s of %s samples.", f->text, say_name(q, f->item),
                  share.text, run->query.exclude_blocked ? "the running" : "all");
    f->brief = say(q, "%s; run %s", f->brief, share.text);
}

static void add_causes(struct inquiry *q, struct slow_frame *frames, size_t count)
{
    struct keyed *order = NEW_ARRAY(struct keyed, count);
    struct idmap first_of = {0};
    const struct answer *of_run[2] = {NULL}; /* all its samples, and the running ones */
    int64_t length = 0;

    for (uint32_t i = 0; i < count; i++) {
        order[i] = (struct keyed){sort_falling(frames[i].finding.weight.digits), i};
        length += frames[i].finding.weight.digits;
    }
    sort_keyed(order, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *first = idmap_slot(&first_of, frames[order[i].id].cause);

        order[i].key = *first = MIN(*first, i);
    }
    sort_keyed(order, count);
    sort_apply(frames, sizeof *frames, order, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && order[end].key == order[first].key)
            end++;
        struct finding f = group(q, &frames[first], end - first, count, length);
        bool runs = frames[first].is_busy || frames[first].blame.on == ON_RUNNER;
        if (!of_run[runs])
            of_run[runs] = ask_run(q, runs);
        compare_with_run(q, &f, of_run[runs]);
        inquiry_add(q, f);
    }
    counted_drop(of_run[false]);
    counted_drop(of_run[true]);
    idmap_free(&first_of);
    free(order);
}

bool find_slow_frames(struct inquiry *q)
{
    const struct profile *p = q->profile;
    size_t kept = timeline_count_frames(q->running), count = 0;

    if (kept == 0 && profile_first_capture(p)->frames_kind)
        return inquiry_cannot(q, "no slow frame is open",
                              opening_frames_beside(p)
                                  ? "Some lie beside this run: press F, or give them too."
                                  : profile_advice(p, LACK_TIMES));
    for (size_t i = 0; i < p->threads.len; i++)
        q->has_frames |= kept && p->threads.at[i].makes_frames;
    if (!q->has_frames)
        return !kept || inquiry_cannot(q, "the dump does not name its main thread", "");
    if (!tracks_need(q))
        return false;
    if (!q->tracks)
        return true;

    struct slow_frame *frames = NEW_ARRAY(struct slow_frame, p->threads.len);
    struct tally items = tally_new(q->tracks->answer->tree->names->items.len);
    for (uint32_t i = 0; i < p->threads.len; i++)
        if (p->threads.at[i].makes_frames && p->samples.duration.len &&
            p->captures.at[p->threads.at[i].capture].frame_length &&
            answer_has_capture(q->running, p->threads.at[i].capture))
            count += judge(q, i, &items, &frames[count]);
    add_causes(q, frames, count);
    q->has_frames = count > 0;
    if (count < kept)
        inquiry_cannot(
            q, say(q, "little of the main thread is seen in %zu of %zu frames", kept - count, kept),
            "A filter may have dropped its samples.");
    tally_free(&items);
    free(frames);
    return true;
}
