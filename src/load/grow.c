/*
 * The last capture, while it is read. Every read of a file reports progress, also while it waits,
 * so that is where snapshots are made: a reader's loops need not know of them.
 */
#include "base/clock.h"
#include "base/human.h"
#include "load/loader.h"

enum { HEAD_PATIENCE_MS = 300, CATCH_UP_MS = 100 };
enum { FIRST_SNAPSHOT_MS = 100, SECOND_SNAPSHOT_MS = 300, SNAPSHOT_MS = 1000 };
/* Reading gets at least this many times as long as what interrupts it. */
enum { PER_CATCH_UP = 20, PER_SNAPSHOT = 10 };
enum { MILLISECOND = 1000000, SHORT_LOAD_MS = 400 };

/* ---- Opening ---- */

static bool is_told_by(const struct loader *l, const struct found *found, struct span head)
{
    enum { LINES_TO_GUESS = 3 };
    struct span cut, rest;
    size_t lines = 0;

    if (!memchr(head.at, '\0', head.len) && !span_split_last(head, '\n', &head, &cut))
        return false;
    for (rest = head; rest.len && lines < LINES_TO_GUESS; lines++)
        span_field(&rest, '\n');

    struct detected as = detect(l->request->readers, found->file.path, head);
    if (l->request->format && as.type == FILE_CAPTURE)
        return reader_named(l->request->readers, l->request->format)->streams;
    return as.reader && as.reader->streams &&
           (as.certainty > PROBE_MAYBE || lines == LINES_TO_GUESS);
}

struct span grow_head(struct loader *l, struct found *found)
{
    struct input *in = found->in;
    int64_t due = clock_ms() + HEAD_PATIENCE_MS;
    bool is_awaited = !in->rereadable && (l->request->watcher || found->file.recording);

    for (struct span head = input_window(in);
         is_awaited && head.len < PROBE_BYTES && in->state == INPUT_OPEN;
         head = input_peek(in, head.len + 1)) {
        int64_t left = due - clock_ms();

        if ((found->file.recording || left <= 0 || input_is_silent(in, (int)left)) &&
            is_told_by(l, found, head)) {
            in->head_size = head.len;
            break;
        }
    }
    found->head_size = input_head(in).len;
    return input_head(in);
}

static bool is_last_capture(const struct loader *l, const struct found *found)
{
    for (const struct found *later = found + 1; later < l->found.at + l->found.len; later++)
        if (later->as.reader && !later->is_read)
            return false;
    return found->as.reader && !found->file.is_base;
}

static bool is_followed(const struct loader *l, const struct found *found)
{
    return l->request->follows && is_last_capture(l, found) && found->as.reader->streams;
}

struct input *grow_open(struct loader *l, const struct found *found)
{
    int64_t duration = l->request->duration;

    if (!is_followed(l, found) || found->file.bytes.at)
        return find_open(l, &found->file);

    struct input *in = input_open_as(
        (struct file_request){.path = found->file.path,
                              .follow_until =
                                  duration ? clock_ms() + duration / MILLISECOND : INT64_MAX},
        l->progress, l->err);
    if (in)
        in->head_size = found->head_size;
    return in;
}

/* ---- Reading ---- */

static bool is_only_capture(const struct loader *l)
{
    size_t count = 0;

    for (size_t i = 0; i < l->found.len; i++)
        count += l->found.at[i].as.reader != NULL;
    return count == 1;
}

/* A part of a file, added to others or compared with them, would only mislead. */
void grow_begin(struct loader *l, struct load *ld)
{
    const struct load_request *request = l->request;
    int64_t now = clock_ms();

    if (!is_last_capture(l, ld->found) || !ld->found->as.reader->streams)
        return;
    ld->window = request->window;
    ld->is_followed = request->follows && ld->in->rereadable;
    ld->is_our_recording = ld->found->file.recording != NULL;
    ld->is_live = ld->is_followed || ld->is_our_recording ||
                  (!ld->in->rereadable && (request->watcher || request->window));
    l->growth = (struct growth){.ld = ld,
                                .is_shown = request->watcher && (ld->is_live || is_only_capture(l)),
                                .started = now,
                                .next_snapshot = now + FIRST_SNAPSHOT_MS};
}

static void tell_of_recording(const struct load *ld)
{
    const struct load_recording *recording = ld->found->file.recording;

    if (recording)
        recording->tell(recording->context, ld->warnings);
}

void grow_end(struct loader *l, struct load *ld)
{
    const struct reader *reader = ld->found->as.reader;

    l->growth.ld = NULL;
    ld->state = NULL;
    tell_of_recording(ld);
    if (!is_last_capture(l, ld->found))
        return;
    if (l->request->follows && !reader->streams)
        warnings_add(ld->warnings, WARN_NOTICE, ld->in->name, 0,
                     "not followed: a %s file can only be read whole", reader->name);
    if (l->request->window && !l->builder.profile->window)
        warnings_add(ld->warnings, WARN_NOTICE, ld->in->name, 0,
                     "all of it is kept: --window needs perf.data or perf script, with times");
}

/* One without samples is of use only in saying that nothing has happened. */
static bool conclude(struct loader *l, struct load *ld, uint64_t done, uint64_t total)
{
    const struct reader *reader = ld->found->as.reader;
    struct builder *b = &l->builder;

    tell_of_recording(ld);
    if ((reader->conclude && !reader->conclude(ld->state)) ||
        !(builder_has_samples(b) || ld->is_our_recording || b->profile->window))
        return false;
    b->profile->is_partial = true;
    b->profile->bytes_read = done;
    b->profile->bytes_in_all = total;
    builder_fact(b, "read so far", "%s", human_weight(decimal_whole((int64_t)done), "bytes").text);
    builder_capture(b)->has_chains = !builder_has_samples(b); /* none is known to lack them */
    builder_settle_capture(b);
    builder_end_capture(b);
    return b->profile->metrics.len && load_complete(l);
}

/* False if there was nothing to show. What goes wrong here is met again at the end. */
static bool show(struct loader *l, uint64_t done, uint64_t total)
{
    const struct watcher *watcher = l->request->watcher;
    struct builder_original original;
    struct error before = *l->err;
    struct profile *snapshot = NULL;

    l->growth.is_shown = load_read_symbols(l);
    if (l->growth.is_shown) {
        builder_set_aside(&l->builder, &original);
        snapshot =
            builder_take_back(&l->builder, &original, conclude(l, l->growth.ld, done, total));
    }
    if (snapshot)
        watcher->take(watcher->context, snapshot);
    *l->err = before;
    return snapshot != NULL;
}

static bool ends_soon(const struct growth *g, int64_t now, uint64_t done, uint64_t total)
{
    double spent = (double)(now - g->started);

    return total && done &&
           spent * (double)(total - MIN(done, total)) / (double)done < SHORT_LOAD_MS;
}

/* When to do again what has just been done, having started then. */
static int64_t next_turn(int64_t started, int64_t usual, int64_t per_cost)
{
    return started + MAX(usual, (clock_ms() - started) * per_cost);
}

static void grow(struct loader *l, uint64_t done, uint64_t total)
{
    struct growth *g = &l->growth;
    const struct reader *reader = g->ld->found->as.reader;
    int64_t now = clock_ms();

    if (reader->catch_up && now >= g->next_catch_up) {
        reader->catch_up(g->ld->state);
        g->next_catch_up = next_turn(now, CATCH_UP_MS, PER_CATCH_UP);
    }
    if (!g->is_shown || now < g->next_snapshot || done == g->shown_bytes ||
        ends_soon(g, now, done, total))
        return;

    /* The first of a live input has little in it, and its cost is that of the symbols. */
    bool is_opening = !total && g->shown_bytes == 0;
    bool is_shown = show(l, done, total);
    g->shown_bytes = is_shown ? done : g->shown_bytes;
    g->next_snapshot =
        is_opening && is_shown
            ? clock_ms() + SECOND_SNAPSHOT_MS
            : next_turn(now, is_shown ? SNAPSHOT_MS : FIRST_SNAPSHOT_MS, PER_SNAPSHOT);
}

bool grow_report(void *loader, const char *what, uint64_t done, uint64_t total)
{
    struct loader *l = loader;
    const struct load *ld = l->growth.ld;
    struct error cancelled;

    if (ld && what == ld->in->name && !l->growth.is_busy &&
        (ld->state || !ld->found->as.reader->conclude)) {
        l->growth.is_busy = true;
        grow(l, done, total);
        l->growth.is_busy = false;
    }
    return progress_report(l->outer_progress, what, done, total, &cancelled);
}
