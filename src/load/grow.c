/*
 * The last capture, while it is read. Every read of a file reports progress, also while it waits,
 * so that is where snapshots are made: a reader's loops need not know of them.
 */
#include "base/clock.h"
#include "base/human.h"
#include "load/loader.h"
#include "symbols/search/search.h"

/* In tenths of the watcher's pace. */
enum { HEAD_PATIENCE = 3, CATCH_UP = 1, FIRST_SNAPSHOT = 1, SECOND_SNAPSHOT = 3, SHORT_LOAD = 4 };
enum { SNAPSHOT = 10, LONG_PAUSE = 50 };
enum { USUAL_PACE = 1000, MILLISECOND = 1000000 };

static int64_t ms_of(const struct loader *l, int tenths)
{
    return (l->request->watcher ? l->request->watcher->pace : USUAL_PACE) * tenths / 10;
}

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
    int64_t due = clock_ms() + ms_of(l, HEAD_PATIENCE);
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
    for (const struct found *later = found + 1; later < vec_end(&l->found); later++)
        if (later->as.reader && !later->is_read && !(later->file.is_base && grow_is_endless(l)))
            return false;
    return found->as.reader && !found->file.is_base;
}

bool grow_is_followed(const struct loader *l, const struct found *found)
{
    return l->request->follows && is_last_capture(l, found) && found->as.reader->streams;
}

int64_t grow_deadline(struct loader *l)
{
    int64_t duration = l->request->duration;

    if (!l->follow_until)
        l->follow_until = duration ? clock_ms() + duration / MILLISECOND : INT64_MAX;
    return l->follow_until;
}

struct input *grow_open(struct loader *l, const struct found *found)
{
    if (!grow_is_followed(l, found) || found->file.bytes.at)
        return find_open(l, &found->file);

    struct input *in = input_open_as(
        (struct file_request){.path = found->file.path, .follow_until = grow_deadline(l)},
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
                                .next_snapshot = now + ms_of(l, FIRST_SNAPSHOT)};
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

static bool ends_soon(const struct loader *l, uint64_t done, uint64_t total)
{
    double spent = (double)(clock_ms() - l->growth.started),
           left = (double)(total - MIN(done, total));

    return total && spent * left / (double)done < (double)ms_of(l, SHORT_LOAD);
}

/* A snapshot copies the tables, so a late one of a large file would nearly double the memory. */
static bool is_too_dear(const struct loader *l, uint64_t done, uint64_t total)
{
    enum { MANY_SAMPLES = 1 << 20 };

    return total && done > total / 4 && l->builder.profile->samples.bucket.len > MANY_SAMPLES;
}

/*
 * When to do again what has just cost this much processor time. It is to take a fiftieth of the
 * time; or, where that would mean a long pause, up to a tenth.
 */
static int64_t next_turn(const struct loader *l, int64_t cost, int usual)
{
    int64_t pause = MAX(MIN(50 * cost, ms_of(l, LONG_PAUSE)), 10 * cost);

    return ms_of(l, usual) ? clock_ms() + MAX(ms_of(l, usual), pause) - cost : 0;
}

static void grow(struct loader *l, uint64_t done, uint64_t total)
{
    struct growth *g = &l->growth;
    const struct reader *reader = g->ld->found->as.reader;

    if (reader->catch_up && clock_ms() >= g->next_catch_up) {
        int64_t since = clock_cpu_ms();

        reader->catch_up(g->ld->state);
        g->next_catch_up = next_turn(l, clock_cpu_ms() - since, CATCH_UP);
    }
    if (!g->is_shown || clock_ms() < g->next_snapshot || done == g->shown_bytes ||
        ends_soon(l, done, total) || is_too_dear(l, done, total))
        return;

    const struct symbol_shelf *shelf = l->request->symbols.shelf;
    size_t shelved = shelf->files.len;
    int64_t since = clock_cpu_ms();
    bool is_first = !total && !g->shown_bytes; /* of a live input, which has little in it yet */
    bool is_shown = show(l, done, total);
    bool has_read_symbols = shelf->files.len > shelved; /* which the next will not have to */
    g->next_snapshot = next_turn(l, has_read_symbols ? 0 : clock_cpu_ms() - since,
                                 !is_shown  ? FIRST_SNAPSHOT
                                 : is_first ? SECOND_SNAPSHOT
                                            : SNAPSHOT);
    g->shown_bytes = is_shown ? done : g->shown_bytes;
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
