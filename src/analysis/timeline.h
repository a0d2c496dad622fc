/* When the selected samples happened: on a grid of time, and along each thread. */
#pragma once

#include "analysis/entry.h"
#include "engine/engine.h"

/* The query's layout, with TIME_AUTO decided. */
enum time_layout time_layout_of(const struct query *query, const struct profile *profile);
/* Fails, saying how to record them, unless the capture has times. */
bool timeline_need_times(const struct answer *answer, struct error *err);
/* The time that the answer's captures cover; if that is none, with all the current captures'. */
void timeline_span(const struct answer *answer, int64_t *start, int64_t *end);
/* How many slow frames it keeps. */
size_t timeline_count_frames(const struct answer *answer);

/* The filter that keeps one: by its number, unless another run has that number too. Or NULL. */
const char *timeline_frame_label(const struct answer *answer, size_t capture, struct arena *arena);

struct frame_choice {
    const char *label; /* that was added, or NULL */
    const struct capture *capture;
    size_t count; /* that it was chosen from */
};

/*
 * Each slow frame has times of its own. If the query keeps several, and does not give each a lane,
 * this narrows it to the longest. It leaves a query that has no answer as it is.
 */
struct frame_choice timeline_choose_frame(struct engine *engine, struct query *query,
                                          bool has_lanes, struct arena *arena);
/* Sets, for each bucket, whether its chain holds one of the items. */
void timeline_mark_chains(const struct answer *answer, const uint8_t *items, uint8_t *buckets);
/* Which buckets' chains hold a match, as an array to free. NULL on failure. */
uint8_t *timeline_search(const struct answer *answer, const char *selector, struct error *err);
/* The first FACT_TIMES_IN_DOUBT, if times are shown or the query picks by them; else NULL. */
const struct fact *doubt_about_times(const struct profile *profile, const struct query *query,
                                     bool shows_times);

/*
 * Time cut into columns of `period` nanoseconds, each cut into `rows`. Cell n is in column
 * n / rows, and cell 0 starts at time 0. All in integers, so that no sample lands in the row below.
 */
struct time_grid {
    int64_t period, rows;
};

int64_t grid_cell_at(struct time_grid grid, int64_t time);
int64_t grid_cell_start(struct time_grid grid, int64_t cell);
/*
 * The current side's self weight in `count` cells from `first` on, as an array to free. With
 * `holding`, an array over buckets, only of those that it marks.
 */
int64_t *grid_weigh(const struct answer *answer, struct time_grid grid, int64_t first, size_t count,
                    const uint8_t *holding);
/* The hottest items of a range, for one thread group or NO_ID. Returns their self weight. */
int64_t timeline_hottest(const struct answer *answer, struct time_range range, uint32_t group,
                         entry_vec *rows);

/* How long a sample covers on its thread's lane. */
struct extents {
    /* By thread group: the usual time between its samples, for those without a duration. */
    int64_t *interval;
    int64_t longest;
};

/* From here on, the answer must have its thread groups. */
void extents_init(struct extents *extents, const struct answer *answer);
void extents_free(struct extents *extents);
/* Whether a sample is selected, and on a lane. */
bool timeline_shows(const struct answer *answer, size_t sample);

/* A stretch of one thread's time. */
struct stretch {
    enum stretch_kind { STRETCH_RUNNING, STRETCH_BLOCKED, STRETCH_GAP, STRETCH_MARK } kind;
    uint32_t group; /* NO_ID for a mark on all threads */
    int64_t start, end;
    const char *name;
};

typedef VEC(struct stretch) stretch_vec;

/* Each thread's spans, gaps and marks within the query's range: by thread, and then by time. */
bool timeline_build(const struct answer *answer, stretch_vec *stretches, struct error *err);
