#include "view/preview.h"

#include <inttypes.h>

#include "analysis/annotate/annotate.h"
#include "analysis/neighbours.h"
#include "analysis/threads.h"
#include "analysis/timeline.h"
#include "view/detail.h"
#include "view/shorten.h"

enum { MARGIN = 2, LABEL_WIDTH = 10, SHARE_WIDTH = 6, TITLE_LINES = 2, SECTIONS = 4 };

struct preview {
    const struct answer *answer; /* the view's, with its thread groups */
    struct annotator *annotator;
    uint8_t *holding; /* by bucket: it belongs to the target */
};

/* The drawing of one target. */
struct sheet {
    struct preview *preview;
    const struct answer *answer;
    struct area area;
    int line;
    size_t most; /* lines in a section */
};

void preview_free(struct preview *preview)
{
    if (!preview)
        return;
    if (preview->annotator)
        annotator_free(preview->annotator);
    counted_drop(preview->answer);
    free(preview->holding);
    free(preview);
}

/* ---- Sections ---- */

/* The next line; with a label, the first of a section. */
static struct pen next_line(struct sheet *s, const char *label)
{
    s->line += *label && s->most > 2;

    struct pen pen = area_line(s->area, s->line++);
    pen.x = MARGIN;
    pen.end--;
    pen_styled(&pen, ROLE_HEADING, label);
    pen.x = MARGIN + LABEL_WIDTH;
    return pen;
}

static struct pen next_share(struct sheet *s, const char *label, int64_t part, int64_t whole)
{
    struct pen pen = next_line(s, label);

    pen_right(&pen, SHARE_WIDTH, ROLE_PLAIN, human_share(part, whole).text);
    pen.x += 2;
    return pen;
}

static void draw_items(struct sheet *s, const char *label, struct leaders leaders)
{
    const char *names[MOST_LEADERS];
    size_t count = MIN(leaders.len, s->most);
    uint64_t sum = 0;

    for (size_t i = 0; i < count; i++)
        names[i] = answer_item(s->answer, leaders.id[i])->name;
    for (size_t i = 0; i < count; i++) {
        struct pen pen = next_share(s, i ? "" : label, leaders.weight[i], leaders.whole);

        pen.style = STYLE(item_is_placeholder(leaders.id[i]) ? ROLE_DIM : ROLE_PLAIN);
        pen_name_among(&pen, names[i], (struct words){names, count});
        sum += (uint64_t)leaders.weight[i];
    }
    if (leaders.whole > 0 && sum > (uint64_t)leaders.whole && s->most > 2) {
        struct pen pen = next_line(s, "");

        pen_styled(&pen, ROLE_DIM, "(recursion counts twice)");
    }
}

static void draw_hot_lines(struct sheet *s, const struct entry *function)
{
    int64_t self = function->self[SIDE_CURRENT];
    struct annotation annotation = {0};

    if (!s->preview->annotator)
        s->preview->annotator = annotator_new(s->answer);
    annotate_briefly(s->preview->annotator, function->id, self / 1000, &annotation);

    struct tally rows = tally_new(annotation.rows.len);
    for (uint32_t i = 0; i < annotation.rows.len; i++)
        tally_add(&rows, i, annotation.rows.at[i].self[SIDE_CURRENT]);

    struct leaders leaders = tally_take(&rows);
    for (size_t i = 0; i < MIN(leaders.len, s->most); i++) {
        const struct listing_row *row = &annotation.rows.at[leaders.id[i]];

        if (leaders.len == 1 && !row->line && row->address == NO_OFFSET)
            break;
        struct pen pen = next_share(s, i ? "" : "Hot at", leaders.weight[i], self);
        const char *file = row->file && *row->file ? span_basename(span_of(row->file)).at : "line";
        if (row->line &&
            !span_starts(span_of(row->text), file)) /* it does if the source is missing */
            pen_printf(&pen, ROLE_DIM, "%s:%" PRIu32 "  ", file, row->line);
        if (row->line)
            pen_clipped(&pen, span_trim_left(span_of(row->text)).at);
        else
            pen_name(&pen, row->text);
    }
    tally_free(&rows);
    annotation_free(&annotation);
}

static void draw_threads(struct sheet *s)
{
    const struct thread_groups *groups = s->answer->threads;
    const struct selection *selection = s->answer->selection;
    const struct selection_side side = selection->sides[SIDE_CURRENT];
    const uint32_t *of_bucket = groups->of_bucket;
    const uint8_t *holding = s->preview->holding;
    enum bucket_use use = selection->has_chains ? FOR_CHAIN : FOR_SELF;
    struct tally tally = tally_new(groups->list.len);
    struct buf title = {0};

    for (size_t i = 0, count = groups->list.len > 1 ? s->answer->profile->buckets.len : 0;
         i < count; i++)
        if (holding[i] && of_bucket[i] != NO_ID)
            tally_add(&tally, of_bucket[i], selection_weight(&side, i, use));

    struct leaders leaders = tally_take(&tally);
    for (size_t i = 0; i < MIN(leaders.len, s->most); i++) {
        const struct thread_group *group = &groups->list.at[leaders.id[i]];
        struct pen pen = next_share(s,
                                    i                    ? ""
                                    : group->labels.len  ? "Labels"
                                    : group->is_by_entry ? "Starts in"
                                                         : "Threads",
                                    leaders.weight[i], leaders.whole);

        buf_clear(&title);
        thread_group_title(&title, group);
        pen_clipped(&pen, buf_text(&title));
    }
    buf_free(&title);
    tally_free(&tally);
}

static void draw_when(struct sheet *s)
{
    enum { LEVELS = 8 };
    static const char *const levels[LEVELS][2] = {{"▁", "_"}, {"▂", "."}, {"▃", "-"}, {"▄", ":"},
                                                  {"▅", "="}, {"▆", "+"}, {"▇", "*"}, {"█", "#"}};
    int64_t start, end, most = 1;

    if (!answer_times(s->answer, &start, &end) || end <= start ||
        timeline_count_frames(s->answer) > 1)
        return;
    timeline_span(s->answer, &start, &end);
    struct pen pen = next_line(s, "When");
    struct human length = human_duration(end - start);
    struct pen after = pen_take_right(&pen, (int)strlen(length.text) + 1);
    struct time_grid grid = {end - start, MAX(pen_room(&pen) - 1, 1)};
    size_t count = (size_t)grid.rows + 1; /* the start need not be that of a cell */
    int64_t *weights =
        grid_weigh(s->answer, grid, grid_cell_at(grid, start), count, s->preview->holding);

    for (size_t i = 0; i < count; i++)
        most = MAX(most, weights[i]);
    for (size_t i = 0; i < count; i++) {
        double level = (double)weights[i] / (double)most * (LEVELS - 0.5);

        pen_text(&pen, weights[i] > 0 ? levels[(size_t)level][pen.canvas->ascii] : " ");
    }
    pen_printf(&after, ROLE_DIM, " %s", length.text);
    free(weights);
}

/* ---- Targets ---- */

static void draw_title(struct sheet *s, const char *name, const char *where)
{
    struct pen pen = next_line(s, "");

    pen.x = MARGIN;
    pen.style = STYLE(ROLE_TITLE);
    pen_name(&pen, name);
    pen = next_line(s, "");
    pen.x = MARGIN;
    pen.style = STYLE(ROLE_DIM);
    pen_clipped(&pen, where);
}

static void draw_item(struct sheet *s, uint32_t item)
{
    const struct answer *answer = s->answer;
    struct subject subject = {0};
    struct buf where = {0};
    struct error ignored;

    if (item == NO_ID || !subject_of(answer, answer->query.by, item, &subject, &ignored))
        return;
    timeline_mark_chains(answer, subject.items, s->preview->holding);
    detail_place(&where, answer, subject.entry.id);
    buf_separate(&where, "   ");
    buf_puts(&where, "over all its chains");
    draw_title(s, subject.name, buf_text(&where));
    buf_free(&where);
    if (answer->selection->has_totals) {
        draw_items(s, "Called by", neighbours_above(answer, &subject));
        draw_items(s, "Calls", neighbours_below(answer, &subject));
    }
    if (subject.by == BY_FUNCTION)
        draw_hot_lines(s, &subject.entry);
    draw_threads(s);
    draw_when(s);
    subject_free(&subject);
}

/* Of the samples that end in it. Its callers are in its rows. */
static void draw_category(struct sheet *s, const char *name)
{
    const struct answer answer = *s->answer;
    const struct selection_side side = answer.selection->sides[SIDE_CURRENT];
    uint32_t category = frame_names_find(answer.catalog->categories, name, NO_MODULE);
    uint8_t *restrict holding = s->preview->holding;
    struct tally items = tally_new(answer.tree->names->items.len);

    for (size_t i = 0, count = answer.profile->buckets.len; i < count; i++) {
        holding[i] = answer_bucket_category(&answer, i) == category;
        tally_add(&items, answer.tree->item_of[i],
                  holding[i] * selection_weight(&side, i, FOR_SELF));
    }
    draw_title(s, name, "");
    draw_items(s, "Hot in", tally_take(&items));
    tally_free(&items);
    draw_threads(s);
    draw_when(s);
}

static void draw_activity(struct sheet *s, bool by_entry)
{
    struct activity activity = activity_new(s->answer);
    id_vec held = {0};

    s->most = MIN(2 * s->most, MOST_LEADERS);
    for (uint32_t i = 0; i < s->answer->profile->buckets.len; i++)
        if (s->preview->holding[i])
            vec_push(&held, i);
    threads_tally(s->answer, (struct ids){held.at, held.len}, by_entry, &activity);
    draw_items(s, s->answer->selection->sees_waits ? "Runs" : "Mostly in",
               tally_take(&activity.runs));
    draw_items(s, "Waits in", tally_take(&activity.waits));
    activity_free(&activity);
    vec_free(&held);
    draw_when(s);
}

static void draw_thread(struct sheet *s, const struct target *target)
{
    const struct thread_groups *groups = s->answer->threads;
    const struct thread_group *first = &groups->list.at[target->groups.at[0]];
    struct buf title = {0};

    memset(s->preview->holding, 0, s->answer->profile->buckets.len);
    for (const uint32_t *id = target->groups.at; id < vec_end(&target->groups); id++) {
        struct ids buckets = thread_group_buckets(groups, *id);

        for (size_t i = 0; i < buckets.len; i++)
            s->preview->holding[buckets.at[i]] = true;
    }
    if (target->id != NO_ID)
        thread_group_title(&title, first);
    draw_title(s, title.len ? title.at : target->name, first->process);
    buf_free(&title);
    draw_activity(s, first->is_by_entry);
}

static void draw_label(struct sheet *s, const struct target *target)
{
    struct error ignored;
    const struct label_filter *filter = label_filter_build(
        s->answer->catalog, target->labels, (struct words){0}, SIDE_CURRENT, &ignored);

    if (!filter)
        return;
    memcpy(s->preview->holding, filter->of_bucket, s->answer->profile->buckets.len);
    counted_drop(filter);
    draw_title(s, target->name, "");
    draw_activity(s, false);
}

/* A new selection drops the preview; of the rest of a query, only this matters. */
static uint64_t key_of(const struct query *query)
{
    return words_hash(words_hash(0, query->source_path), query->split);
}

/* False if cancelled. */
static bool prepare(struct view *view)
{
    struct error ignored;

    if (view->preview && key_of(&view->preview->answer->query) == key_of(&view->query))
        return true;
    const struct answer *answer = engine_ask_threads(view->engine, &view->answer->query, &ignored);
    if (!answer)
        return false;
    preview_free(view->preview);
    view->preview = NEW(struct preview);
    *view->preview = (struct preview){.answer = answer,
                                      .holding = NEW_ARRAY(uint8_t, answer->profile->buckets.len)};
    return true;
}

void preview_draw(struct view *view, struct area area)
{
    struct target target = view->ops->target(view);
    int share = (area.height - TITLE_LINES - 1) / SECTIONS;

    for (int i = 0; i < area.height; i++) {
        struct pen edge = area_line(area, i);

        pen_styled(&edge, ROLE_DIM, canvas_glyph(area.canvas, "│", "|"));
    }
    if (!target.kind || !prepare(view))
        return;

    struct sheet s = {.preview = view->preview,
                      .answer = view->preview->answer,
                      .area = area,
                      .most = (size_t)MIN(MAX(share - (share > 2) - (share > 3), 1), MOST_LEADERS)};
    if (target.kind == TARGET_THREAD)
        draw_thread(&s, &target);
    else if (target.kind == TARGET_LABEL)
        draw_label(&s, &target);
    else if (target.by == BY_CATEGORY)
        draw_category(&s, target.name);
    else
        draw_item(&s, target_item(s.answer, &target));
}
