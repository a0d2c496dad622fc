/*
 * Builds a profile, one capture after another. It is all that readers see of the model.
 * Functions that return a struct lend a row to fill in, until the next row of that table is added.
 */
#pragma once

#include "base/decimal.h"
#include "base/error.h"
#include "model/profile.h"

struct first_bucket {
    uint32_t bucket;
    uint32_t owner; /* its thread, labels and flags */
};

enum { MOST_PENDING = 32 };

/* Readers use the functions below, and none of these fields. */
struct builder {
    struct profile *profile;
    struct idmap modules, functions, buckets, label_keys, labels, labelled_threads,
        labelled_by_thread;
    id_vec kept_keys;                       /* texts */
    VEC(struct first_bucket) first_buckets; /* by stack */
    /* Of the capture being read: */
    struct memo mappings, named_frames, threads;
    /* The latest samples wait here for their buckets, which are being fetched from memory. */
    struct pending_sample {
        struct bucket bucket;
        uint32_t owner;
    } pending[MOST_PENDING];
    size_t pending_count;
    size_t first_sample, first_bucket, first_mark, first_metric, first_location;
    size_t first_stack, unpruned_stacks;
    uint32_t earlier_default_metric;
    bool had_waits;
    int64_t origin;
    id_vec metrics;
    i64_vec unit_factors; /* by metric: from the unit that the reader uses to the profile's */
};

void builder_init(struct builder *b);
/* Frees the builder, and its profile unless builder_finish has handed that over. */
void builder_free(struct builder *b);
/* Leaves unnamed what nothing has named, puts the tables in order, and gives up the profile. */
struct profile *builder_finish(struct builder *b);

/* ---- A profile that grows ---- */

struct builder_original {
    struct builder builder;
    struct profile profile;
};

/*
 * Puts the builder and its profile aside, and leaves copies at their addresses. What is done next
 * is done to those, until builder_take_back. That returns the copy, finished; or NULL if unwanted.
 */
void builder_set_aside(struct builder *b, struct builder_original *original);
struct profile *builder_take_back(struct builder *b, const struct builder_original *original,
                                  bool is_wanted);
/* Whether so many stacks have been added since they were last pruned that it is worth it again. */
bool builder_needs_pruning(const struct builder *b);
/* Drops all stacks of a capture without samples but those that these point to, which it updates. */
void builder_prune_stacks(struct builder *b, uint32_t *const *used, size_t count);

/* ---- Captures ---- */

void builder_begin_capture(struct builder *b, const char *path, const char *format, bool is_base);
/* Moves the capture's times to count from its origin, and settles what it has and lacks. */
void builder_settle_capture(struct builder *b);
/* One of these ends each capture: keeps it once it is settled, or takes it back at any time. */
void builder_end_capture(struct builder *b);
void builder_drop_capture(struct builder *b);
/*
 * After the last, and before addresses are named: a run given with its slow frames is their base.
 */
void builder_make_run_base(struct builder *b);

static inline bool builder_has_samples(const struct builder *b)
{
    return b->profile->samples.bucket.len > b->first_sample;
}

/*
 * A reader may set what a capture is and lacks, its times and its frames. Its path, side, metrics,
 * `has_chains` and `has_times` are the builder's.
 */
static inline struct capture *builder_capture(struct builder *b)
{
    return &vec_last(&b->profile->captures);
}

/* The time to show as 0. By default, the whole second at or before the capture's start. */
static inline void builder_origin(struct builder *b, int64_t origin)
{
    b->origin = origin;
}

void builder_fact(struct builder *b, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
void builder_mark(struct builder *b, struct mark mark);

/* ---- Code ---- */

static inline uint32_t builder_text(struct builder *b, struct span text)
{
    return strtab_add(&b->profile->strings, text);
}

static inline const char *builder_text_of(const struct builder *b, uint32_t text)
{
    return profile_text(b->profile, text);
}

uint32_t builder_module(struct builder *b, struct span name);
/* The same, but from the second capture on, a known name that differs only in case will do. */
uint32_t builder_module_nocase(struct builder *b, struct span name);

static inline const char *builder_module_name(const struct builder *b, uint32_t module)
{
    return profile_module_name(b->profile, module);
}

/* Always a new mapping. */
uint32_t builder_add_mapping(struct builder *b, uint32_t module, struct span path);
/* This capture's one mapping for a path. Its module is the path's last part; "" is NO_MAPPING. */
uint32_t builder_mapping(struct builder *b, struct span path);

static inline struct mapping *builder_edit_mapping(struct builder *b, uint32_t mapping)
{
    return &b->profile->mappings.at[mapping];
}

/* Says that the mapping's module is the program that was profiled. */
void builder_set_main(struct builder *b, uint32_t mapping);
/* Keeps a copy of the generated code that the mapping stands for. */
void builder_set_code(struct builder *b, uint32_t mapping, struct span code);

/* Always a new location, without frames. Symbols name it after reading, or it stays an offset. */
uint32_t builder_add_address(struct builder *b, uint32_t mapping, uint64_t offset, bool is_return);

/* Locations are numbered in the order of their adding. This is the number of the next. */
static inline uint32_t builder_next_location(const struct builder *b)
{
    return (uint32_t)b->profile->locations.len;
}

static inline const struct location *builder_location(const struct builder *b, uint32_t location)
{
    return &b->profile->locations.at[location];
}

static inline struct location *builder_edit_location(struct builder *b, uint32_t location)
{
    return &b->profile->locations.at[location];
}

/* What debug information or a symbol table says of a function in machine code. */
struct declaration {
    struct span file, short_name;
    uint64_t start; /* a source_start, or 0 */
    bool is_local;
};

/*
 * A frame as a file or a symbol table spells it. Leave out what is unknown.
 *
 * Functions of one name are told apart by `file`, and then by `start`: the source_start of the
 * definition, never the line being run. With FRAME_SYMBOL `file` is only where the line is, and
 * `start` is the symbol's address, if that is known and never changes.
 */
struct frame_text {
    struct span name, file, category;
    struct span line_file; /* where the line is, if that may not be in the function's own file */
    uint32_t line;
    uint8_t flags;
    uint64_t start;
    const struct declaration *declaration; /* with FRAME_SYMBOL; may be NULL */
};

typedef VEC(struct frame_text) frame_text_vec;

/* Gives an address its frames, outermost first. */
void builder_name_location(struct builder *b, uint32_t location, const struct frame_text *frames,
                           size_t count);

/* A frame_text for a file with a string table: `name` and `file` are texts. */
struct frame_ids {
    uint32_t name, file, line;
    uint8_t flags;
    uint64_t start;
    uint32_t line_file, plain_name; /* as in a frame_text and a function; or 0 */
    bool is_inner;
};

/* Names a location a frame at a time: at most UINT16_MAX, and none of another in between. */
void builder_append_frame(struct builder *b, uint32_t location, const struct frame_ids *ids);
/*
 * The location of a frame that the file has named; equal frames give the same one. `offset` may be
 * NO_OFFSET. A frame without a name, or one spelled MODULE!+0xOFFSET, is an address with no symbol.
 */
uint32_t builder_frame(struct builder *b, uint32_t mapping, uint64_t offset,
                       const struct frame_text *frame);
/* Whether the text is MODULE!+0xOFFSET, which a reader must not take apart. */
bool builder_is_address(struct span text);

/* The stack in which `caller` calls `location`. Roots are called by EMPTY_STACK. */
static inline uint32_t builder_stack(struct builder *b, uint32_t caller, uint32_t location)
{
    return trie_child(&b->profile->stacks, caller, location);
}

/* Always a new one, for a reader that knows that it has not asked for it before, and will not. */
static inline uint32_t builder_add_stack(struct builder *b, uint32_t caller, uint32_t location)
{
    vec_push(&b->profile->stacks.nodes, (struct trie_node){caller, location});
    return (uint32_t)b->profile->stacks.nodes.len - 1;
}

/* The two that builder_stack was given, for any stack but the empty one. */
static inline uint32_t builder_caller(const struct builder *b, uint32_t stack)
{
    return b->profile->stacks.nodes.at[stack].parent;
}

static inline uint32_t builder_leaf(const struct builder *b, uint32_t stack)
{
    return b->profile->stacks.nodes.at[stack].key;
}

/* ---- Labels ---- */

/*
 * A label, or NO_ID for an empty key or value. A key with more than LIMIT_LABEL_VALUES is left out,
 * with a warning, since each value can multiply the buckets; from then on it gives NO_ID at once.
 */
uint32_t builder_label(struct builder *b, struct span key, struct span value);
uint32_t builder_number_label(struct builder *b, struct span key, int64_t value, struct span unit);
/* Its value is the thread's name, or else its id. */
uint32_t builder_thread_label(struct builder *b, struct span key, uint32_t thread);
/* The set with one more label, which may be NO_ID. Sets start from NO_LABELS. */
uint32_t builder_with_label(struct builder *b, uint32_t set, uint32_t label);
/* Says that a key is never to be left out. */
void builder_keep_label(struct builder *b, struct span key);

/* ---- Threads, metrics and samples ---- */

/* This capture's thread with these ids, either of which may be NO_NUMBER. */
uint32_t builder_thread(struct builder *b, int64_t pid, int64_t tid);
/* Always a new thread. */
uint32_t builder_add_thread(struct builder *b, int64_t pid, int64_t tid);

static inline struct thread *builder_edit_thread(struct builder *b, uint32_t thread)
{
    return &b->profile->threads.at[thread];
}

enum metric_kind { METRIC_AT_START, METRIC_SPREAD };

/*
 * Finds or adds a metric. The first is the default, unless builder_default_metric says otherwise.
 * Units that are shown as people read them: nanoseconds to seconds, and bytes. Counts are "count".
 * Times of one name in different units are one metric, in the finest of them.
 */
uint32_t builder_metric(struct builder *b, struct span name, struct span unit,
                        enum metric_kind kind);
void builder_default_metric(struct builder *b, uint32_t metric);

/* A reader may set `is_grouped` and `is_no_time`. */
static inline struct metric *builder_edit_metric(struct builder *b, uint32_t metric)
{
    return &b->profile->metrics.at[metric];
}

static inline const char *builder_metric_name(const struct builder *b, uint32_t metric)
{
    return b->profile->metrics.at[metric].name;
}

/* How many metrics this capture has. */
static inline size_t builder_metric_count(const struct builder *b)
{
    return b->metrics.len;
}

/* Samples are numbered in the order of their adding. This is the number of the next. */
static inline uint32_t builder_next_sample(const struct builder *b)
{
    return (uint32_t)b->profile->samples.bucket.len;
}

uint32_t builder_sample_thread(const struct builder *b, uint32_t sample);

/* Of a sample that has been given a time. */
static inline int64_t builder_sample_start(const struct builder *b, uint32_t sample)
{
    return b->profile->samples.start.at[sample];
}

/* Adds a sample with no time and no weight, and returns its index. `flags` are sample_flags. */
uint32_t builder_labelled_sample(struct builder *b, uint32_t stack, uint32_t thread,
                                 uint32_t labels, uint8_t flags);

static inline uint32_t builder_sample(struct builder *b, uint32_t stack, uint32_t thread,
                                      uint8_t flags)
{
    return builder_labelled_sample(b, stack, thread, NO_LABELS, flags);
}

/* After the last sample: says that the capture was recorded without call chains. */
void builder_leaves_only(struct builder *b);
/* Both in nanoseconds, on any clock. They are clamped to LIMIT_TIME. */
void builder_time(struct builder *b, uint32_t sample, int64_t start, int64_t duration);
/* Adds to a sample's weight. False when the metric's total does not fit in 64 bits. */
bool builder_weigh(struct builder *b, uint32_t sample, uint32_t metric, struct decimal weight);
/* Takes back all weights that this capture has in a metric. */
void builder_unweigh(struct builder *b, uint32_t metric);
