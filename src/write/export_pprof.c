/*
 * pprof's profile.proto. A sample is a chain of the call tree on one thread, with its labels and a
 * value for each metric; each item is a function and a location, and each module a mapping. As in
 * pprof's own -diff_base, the samples of a base are negative, and are labelled pprof::base.
 */
#include <inttypes.h>

#include "base/text.h"
#include "io/compress.h"
#include "io/pprof_schema.h"
#include "io/protobuf.h"
#include "write/caption.h"
#include "write/writers.h"

struct row {
    uint32_t node, thread, labels;
    bool is_blocked, is_base;
};

struct value_column {
    const struct metric *metric;
    i64_vec values; /* for each row */
    int scale;      /* at which they are written */
};

struct writer {
    const struct answer *answer;
    VEC(struct row) rows;
    struct memo row_ids;
    const struct label_index *captures; /* NULL if there is only one */
    VEC(struct value_column) columns;

    struct compressor *out;
    struct buf top, message, part; /* one inside the other */
    struct strtab strings;
    uint32_t *location_of, *mapping_of; /* the file's id for each item and module, or 0 */
    id_vec items, modules;              /* those that have one, in that order */
};

/* ---- Weighing ---- */

static uint32_t row_of(struct writer *w, size_t bucket, int side)
{
    const struct answer *answer = w->answer;
    struct row row = {.node = answer->tree->node_of[bucket],
                      .thread = answer->profile->buckets.at[bucket].thread,
                      .labels = answer->profile->buckets.at[bucket].labels,
                      .is_blocked = answer->selection->blocked[bucket],
                      .is_base = side == SIDE_BASE};
    const uint32_t key[] = {row.node, row.thread, row.labels, row.is_blocked * 2U + row.is_base};
    uint32_t *id = memo_slot(&w->row_ids, hash_record(key, sizeof key));

    if (*id == NO_ID) {
        *id = (uint32_t)w->rows.len;
        vec_push(&w->rows, row);
    }
    return *id;
}

/* A time with decimals is best written in nanoseconds, which every tool knows. */
static int scale_for(const struct metric *metric, int64_t largest)
{
    int64_t nanoseconds = human_unit_nanoseconds(metric->unit), scaled;

    for (int scale = metric->scale; metric->scale && scale <= DECIMAL_MAX_SCALE; scale++)
        if (decimal_power(scale) == nanoseconds &&
            decimal_at_scale((struct decimal){largest, metric->scale}, scale, &scaled))
            return scale;
    return metric->scale;
}

static void add_column(struct writer *w, const struct answer *answer)
{
    const struct selection *selection = answer->selection;
    enum bucket_use use = selection->has_chains ? FOR_CHAIN : FOR_SELF;
    struct value_column column = {.metric = selection->metric};

    for (int s = 0; s < selection->side_count; s++) {
        for (size_t i = 0; i < w->answer->profile->buckets.len; i++) {
            int64_t weight = selection_weight(&selection->sides[s], i, use);

            if (weight == 0)
                continue;
            uint32_t row = row_of(w, i, s);
            if (row >= column.values.len)
                vec_resize(&column.values, row + 1);
            column.values.at[row] += weight;
        }
    }
    for (size_t i = 0; i < column.values.len; i++)
        if (w->rows.at[i].is_base)
            column.values.at[i] = -answer_scale_base(answer, column.values.at[i], use);
    column.scale = scale_for(column.metric, column.metric->magnitude);
    for (size_t i = 0; i < column.values.len; i++)
        column.values.at[i] *= decimal_power(column.scale - column.metric->scale);
    vec_push(&w->columns, column);
}

static bool is_on_every_side(const struct profile *p, const struct metric *metric)
{
    for (size_t i = 0; i < p->captures.len; i++)
        if (!metric->on_side[p->captures.at[i].is_base])
            return false;
    return true;
}

/* The answers differ only in their metric, so they share the call tree. */
static bool weigh_all_metrics(struct writer *w, struct engine *engine, struct error *err)
{
    const struct profile *p = w->answer->profile;

    for (size_t i = 0; i < p->metrics.len; i++) {
        const struct metric *metric = &p->metrics.at[i];
        struct query query = w->answer->query;

        query.metric = metric->name;
        if (!is_on_every_side(p, metric))
            continue;
        const struct answer *answer = engine_ask_split(engine, &query, err);
        if (!answer)
            return false;
        if (answer->selection->metric == metric) /* and not another of its name */
            add_column(w, answer);
        counted_drop(answer);
    }
    return true;
}

/* ---- Encoding ---- */

static void put_string(struct writer *w, struct buf *message, uint32_t field, const char *text)
{
    pb_put_integer(message, field, strtab_add(&w->strings, span_of(text)));
}

static void nest(struct buf *outer, uint32_t field, struct buf *inner)
{
    pb_put_bytes(outer, field, buf_span(inner));
    buf_clear(inner);
}

static void end_message(struct writer *w, uint32_t field)
{
    enum { ENOUGH = 64 * 1024 };

    nest(&w->top, field, &w->message);
    if (w->top.len >= ENOUGH) {
        compress_add(w->out, buf_span(&w->top));
        buf_clear(&w->top);
    }
}

static void put_type(struct writer *w, const struct value_column *column)
{
    const struct metric *metric = column->metric;
    struct buf text = {0};

    if (column->scale == 0)
        buf_puts(&text, metric->unit);
    else if (decimal_power(column->scale) == human_unit_nanoseconds(metric->unit))
        buf_puts(&text, "nanoseconds");
    else
        buf_printf(&text, "%s/%" PRId64, metric->unit, decimal_power(column->scale));
    put_string(w, &w->message, TYPE_NAME, metric->name);
    put_string(w, &w->message, TYPE_UNIT, text.at);
    end_message(w, PPROF_SAMPLE_TYPE);
    if (column->scale) {
        buf_clear(&text);
        buf_printf(&text, PPROF_SCALE_PREFIX "%d %s" PPROF_SCALE_INFIX "%s", column->scale,
                   metric->unit, metric->name);
        put_string(w, &w->top, PPROF_COMMENT, text.at);
    }
    buf_free(&text);
}

static void put_header(struct writer *w)
{
    const struct answer *answer = w->answer;
    struct buf caption = {0}, safe = {0};
    int64_t start, end;

    for (size_t i = 0; i < w->columns.len; i++)
        put_type(w, &w->columns.at[i]);
    put_string(w, &w->top, PPROF_DEFAULT_TYPE, answer->selection->metric->name);
    caption_run(&caption, answer);
    text_escape(&safe, buf_span(&caption)); /* pprof prints comments as they are */
    put_string(w, &w->top, PPROF_COMMENT, safe.at);
    buf_free(&caption);
    buf_free(&safe);
    if (answer_times(answer, &start, &end)) {
        struct time_range span = range_clip((struct time_range){true, start, end},
                                            answer->selection->sides[SIDE_CURRENT].range);

        pb_put_integer(&w->top, PPROF_DURATION, (uint64_t)span.to - (uint64_t)span.from);
    }
}

static void put_label(struct writer *w, const char *key, const char *text)
{
    if (!*text)
        return;
    put_string(w, &w->part, LABEL_KEY, key);
    put_string(w, &w->part, LABEL_TEXT, text);
    nest(&w->message, SAMPLE_LABEL, &w->part);
}

/* As text, because pprof takes a numeric label for a size, and drops one that is 0. */
static void put_id_label(struct writer *w, const char *key, int64_t id)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, id);
    put_label(w, key, id == NO_NUMBER ? "" : digits);
}

/* Returns whether a label has this key. */
static bool put_label_set(struct writer *w, uint32_t set, const char *sought)
{
    const struct profile *p = w->answer->profile;
    bool found = false;

    for (; set != NO_LABELS; set = p->label_sets.nodes.at[set].parent) {
        const struct label *label = &p->labels.at[p->label_sets.nodes.at[set].key];
        const char *key = profile_text(p, p->label_keys.at[label->key].name);
        int64_t number;

        if (p->label_keys.at[label->key].is_left_out)
            continue;
        found |= strcmp(key, sought) == 0;
        if (label->is_number && span_to_i64(span_of(profile_text(p, label->value)), &number) &&
            (label->unit || strcmp(key, "bytes") == 0)) {
            put_string(w, &w->part, LABEL_KEY, key);
            pb_put_integer(&w->part, LABEL_NUMBER, (uint64_t)number);
            put_string(w, &w->part, LABEL_UNIT, profile_text(p, label->unit));
            nest(&w->message, SAMPLE_LABEL, &w->part);
        } else {
            put_label(w, key, profile_text(p, label->value));
        }
    }
    return found;
}

static uint32_t id_among(uint32_t *ids, id_vec *used, uint32_t thing)
{
    if (ids[thing] == 0) {
        vec_push(used, thing);
        ids[thing] = (uint32_t)used->len;
    }
    return ids[thing];
}

static void put_sample(struct writer *w, size_t index)
{
    const struct profile *p = w->answer->profile;
    const struct calltree *tree = w->answer->tree;
    const struct row *row = &w->rows.at[index];
    const struct thread *thread = &p->threads.at[row->thread];

    for (uint32_t node = row->node; node != ROOT_NODE; node = tree->parent[node])
        pb_put_varint(&w->part, id_among(w->location_of, &w->items, tree->item[node]));
    nest(&w->message, SAMPLE_LOCATIONS, &w->part);
    for (size_t i = 0; i < w->columns.len; i++) {
        const i64_vec *values = &w->columns.at[i].values;

        pb_put_varint(&w->part, index < values->len ? (uint64_t)values->at[index] : 0);
    }
    nest(&w->message, SAMPLE_VALUES, &w->part);
    put_id_label(w, "thread_id", thread->tid);
    put_label(w, "thread_name", profile_text(p, thread->name));
    put_id_label(w, "pid", thread->pid);
    put_label(w, "process_name", profile_text(p, thread->process));
    put_label_set(w, p->captures.at[thread->capture].labels, "");
    if (put_label_set(w, row->labels, LABEL_STATE))
        put_label(w, PPROF_BLOCKED_LABEL, row->is_blocked ? "true" : "false");
    else
        put_label(w, LABEL_STATE, row->is_blocked ? "blocked" : "");
    if (w->captures && w->captures->of_capture)
        put_label(w, LABEL_CAPTURE,
                  w->captures->values.at[w->captures->of_capture[thread->capture]]);
    put_label(w, PPROF_BASE_LABEL, row->is_base ? "true" : "");
    end_message(w, PPROF_SAMPLE);
}

static void put_start(struct writer *w, const char *name, const struct function *function)
{
    struct buf system_name = {0};
    uint64_t start = function->declared ? function->declared : function->start;
    uint32_t line = (uint32_t)(start >> 32), column = (uint32_t)start;

    if (!start)
        return;
    if (function->is_symbol && !function->declared) {
        buf_printf(&system_name, "%s" PPROF_ADDRESS_INFIX "%" PRIx64, name, function->start);
    } else {
        pb_put_integer(&w->message, FUNCTION_START_LINE, line);
        if (column)
            buf_printf(&system_name, "%s" PPROF_COLUMN_INFIX "%" PRIu32, name, column);
    }
    put_string(w, &w->message, FUNCTION_SYSTEM_NAME, buf_text(&system_name));
    buf_free(&system_name);
}

static void put_item(struct writer *w, uint32_t id, const struct item *item)
{
    const struct profile *p = w->answer->profile;
    enum grouping by = w->answer->query.by;
    bool is_code = item->frame != no_stack_frame(p) && by <= BY_LINE;
    const struct frame *frame = is_code ? &p->frames.at[item->frame] : &(struct frame){0};

    pb_put_integer(&w->message, FUNCTION_ID, id);
    put_string(w, &w->message, FUNCTION_NAME, item->bare_name);
    put_string(w, &w->message, FUNCTION_FILE,
               by == BY_FUNCTION ? item_file(p, item) : profile_text(p, frame->file));
    if (is_code && (p->functions.at[frame->function].name || item->first))
        put_start(w, item->bare_name, &p->functions.at[frame->function]);
    end_message(w, PPROF_FUNCTION);

    pb_put_integer(&w->message, LOCATION_ID, id);
    if (item->module != NO_MODULE)
        pb_put_integer(&w->message, LOCATION_MAPPING,
                       id_among(w->mapping_of, &w->modules, item->module));
    pb_put_integer(&w->part, LINE_FUNCTION, id);
    pb_put_integer(&w->part, LINE_NUMBER, by == BY_FUNCTION ? 0 : frame->line);
    nest(&w->message, LOCATION_LINE, &w->part);
    end_message(w, PPROF_LOCATION);
}

/* Locations have no addresses, so the ranges only keep pprof from joining the mappings. */
static void put_mappings(struct writer *w)
{
    enum { SPACING_BITS = 24, SIZE = 4096 };
    const struct profile *p = w->answer->profile;
    uint32_t *example = NEW_ARRAY(uint32_t, p->modules.len);
    bool whole_names = false;

    for (size_t i = 0; i < w->modules.len; i++)
        whole_names |= strpbrk(profile_module_name(p, w->modules.at[i]), "/\\") != NULL;
    if (whole_names)
        put_string(w, &w->top, PPROF_COMMENT, PPROF_WHOLE_NAMES);
    for (size_t i = p->mappings.len; --i > NO_MAPPING;)
        example[p->mappings.at[i].module] = (uint32_t)i;
    for (uint64_t id = 1; id <= w->modules.len; id++) {
        const struct mapping *mapping = &p->mappings.at[example[w->modules.at[id - 1]]];
        const char *name = profile_module_name(p, w->modules.at[id - 1]);
        const char *path = profile_text(p, mapping->path);

        pb_put_integer(&w->message, MAPPING_ID, id);
        pb_put_integer(&w->message, MAPPING_START, id << SPACING_BITS);
        pb_put_integer(&w->message, MAPPING_LIMIT, (id << SPACING_BITS) + SIZE);
        put_string(w, &w->message, MAPPING_PATH,
                   !whole_names && span_is(span_basename(span_of(path)), name) ? path : name);
        put_string(w, &w->message, MAPPING_BUILD_ID, profile_text(p, mapping->build_id));
        pb_put_integer(&w->message, MAPPING_HAS_FUNCTIONS, true);
        end_message(w, PPROF_MAPPING);
    }
    free(example);
}

/* The first mapping is taken for the main program, so without one it has no name. */
static void put_code(struct writer *w)
{
    const struct profile *p = w->answer->profile;
    uint32_t program = NO_MODULE;

    for (uint32_t i = 0; i < p->modules.len && program == NO_MODULE; i++)
        program = p->modules.at[i].is_main ? i : NO_MODULE;
    id_among(w->mapping_of, &w->modules, program);
    for (uint32_t i = 0; i < w->items.len; i++)
        put_item(w, i + 1, answer_item(w->answer, w->items.at[i]));
    put_mappings(w);
    for (uint32_t i = 0; i <= w->strings.texts.len; i++) {
        buf_puts(&w->message, strtab_text(&w->strings, i));
        end_message(w, PPROF_STRING);
    }
}

static bool put_profile(struct writer *w, FILE *out, struct error *err)
{
    bool ok = true;

    w->location_of = NEW_ARRAY(uint32_t, w->answer->tree->names->items.len);
    w->mapping_of = NEW_ARRAY(uint32_t, w->answer->profile->modules.len);
    w->out = compress_begin(out);
    put_header(w);
    for (size_t i = 0; ok && i < w->rows.len && !ferror(out); i++) {
        put_sample(w, i);
        ok = progress_step(w->answer->catalog->progress, "writing", i, w->rows.len, err);
    }
    put_code(w);
    compress_add(w->out, buf_span(&w->top));
    compress_end(w->out);
    return ok;
}

bool export_pprof(struct engine *engine, const struct answer *answer, FILE *out, struct error *err)
{
    struct writer w = {.answer = answer};
    bool has_several = answer->profile->captures.len > 1;
    bool ok = (!answer->profile->has_edges || answer_need_chains(answer, err)) &&
              (!has_several || (w.captures = labels_index(answer->catalog, LABEL_CAPTURE, err))) &&
              weigh_all_metrics(&w, engine, err) && put_profile(&w, out, err);

    for (size_t i = 0; i < w.columns.len; i++)
        vec_free(&w.columns.at[i].values);
    vec_free(&w.columns);
    vec_free(&w.rows);
    memo_free(&w.row_ids);
    buf_free(&w.top);
    buf_free(&w.message);
    buf_free(&w.part);
    strtab_free(&w.strings);
    free(w.location_of);
    free(w.mapping_of);
    vec_free(&w.items);
    vec_free(&w.modules);
    return ok;
}
