#include "cli/batch.h"

#include <unistd.h>

#include "analysis/opening.h"
#include "analysis/timeline.h"
#include "analysis/waits.h"
#include "base/clock.h"
#include "base/human.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/gate.h"

enum { FIRST_DELAY_MS = 1000, DELAY_MS = 200, METER_WIDTH = 60 };

/* A line of progress on standard error, for a load that someone is waiting for. */
struct meter {
    bool enabled, shown;
    int64_t next;
};

void batch_say(const char *text)
{
    struct buf line = {0};

    text_escape(&line, span_of(text));
    fprintf(stderr, "profnav: %s\n", buf_text(&line));
    buf_free(&line);
}

static bool on_progress(void *context, const char *what, uint64_t done, uint64_t total)
{
    struct meter *meter = context;

    if (meter->enabled && clock_ms() >= meter->next) {
        struct buf line = {0};

        text_escape_ascii(&line, span_basename(span_of(what)));
        buf_cut(&line, METER_WIDTH / 2);
        buf_printf(&line, ": %s",
                   total ? human_share((int64_t)done, (int64_t)total).text
                         : human_weight(decimal_whole((int64_t)done), "bytes").text);
        fprintf(stderr, "\r%-*s", METER_WIDTH, buf_text(&line));
        buf_free(&line);
        *meter = (struct meter){true, true, clock_ms() + DELAY_MS};
    }
    return !signals_caught();
}

/* Fits the query to a report of times, and warns of what they cannot tell. */
static void prepare_times(struct profile *profile, struct engine *engine,
                          const struct report *report, struct query *query, struct arena *arena)
{
    bool has_lanes = report == report_named("timeline");
    bool shows_times = has_lanes || report == report_named("heatmap");
    const struct fact *doubt = doubt_about_times(profile, query, shows_times);
    struct frame_choice choice = {0};

    if (doubt)
        warnings_add(&profile->warnings, WARN_NOTICE, profile->captures.at[doubt->capture].path, 0,
                     "%s", doubt->value);
    if (shows_times)
        choice = timeline_choose_frame(engine, query, has_lanes, arena);
    if (choice.label)
        warnings_add(&profile->warnings, WARN_NOTICE, choice.capture->path, 0,
                     "only this, the longest of %zu slow frames, is shown, as each has its own "
                     "times; --label %s picks it",
                     choice.count, choice.label);
}

static void warn_about_waits(struct profile *profile, struct engine *engine,
                             const struct query *query)
{
    struct error ignored; /* the report meets it again */
    const struct answer *answer =
        waits_are_asked_for(query) ? engine_ask(engine, query, &ignored) : NULL;

    if (answer && waits_elsewhere(answer))
        warnings_add(&profile->warnings, WARN_NOTICE, profile_first_capture(profile)->path, 0, "%s",
                     waits_elsewhere(answer));
    counted_drop(answer);
}

static void warn_about_names(struct profile *profile, struct catalog *catalog)
{
    const struct given_names *given = &catalog->rules->names;
    struct error ignored;

    if (given->rows.len && catalog_names(catalog, BY_FUNCTION, false, &ignored) &&
        !catalog_count_given(catalog))
        warnings_add(&profile->warnings, WARN_NOTICE, given->path, 0,
                     "it names no function of this capture");
}

bool batch_run(const struct args *args, const struct rules *rules, struct error *err)
{
    struct meter meter = {isatty(STDERR_FILENO), false, clock_ms() + FIRST_DELAY_MS};
    struct progress progress = {on_progress, &meter};

    if (args_record(args) || args->load.follows)
        signals_end_input();
    if (args->load.symbols.debuginfod) /* there may be half a download to remove */
        signals_catch();
    if (meter.enabled && (args->record.pid || args->load.follows) && !args->load.duration)
        batch_say("Ctrl-C ends the input, and the report follows");
    meter.enabled &= !args->record.command; /* whose output goes there */

    struct profile *profile = load_profile(&args->load, &progress, err);
    if (meter.shown)
        fprintf(stderr, "\r%*s\r", METER_WIDTH, "");
    meter.enabled = false;
    if (!profile)
        return false;

    struct engine *engine = engine_new(profile, rules, &progress);
    struct query query = args->query;
    struct arena arena = {0};
    opening_normalize(profile, args->given, &query);
    prepare_times(profile, engine, args->job.report, &query, &arena);
    warn_about_waits(profile, engine, &query);
    warn_about_names(profile, engine_catalog(engine));
    for (size_t i = 0; i < profile->warnings.lines.len; i++)
        batch_say(profile->warnings.lines.at[i]);

    if (args->job.path) /* there will be a temporary file to remove */
        signals_catch();
    struct buf growth = {0};
    bool ok = (!args_have(args, "fail-above") ||
               gate_check(engine, &query, args->fail_above, &growth, err)) &&
              write_answer(engine, &query, &args->job, err);
    if (ok && growth.len) {
        error_set(err, ERROR_GREW, "above --fail-above %g: %s", args->fail_above,
                  buf_text(&growth));
        ok = false;
    }
    buf_free(&growth);
    engine_free(engine);
    arena_free(&arena);
    profile_free(profile);
    return ok;
}
