/* Turns the tables of a Firefox Profiler file into the model. */
#include <ctype.h>
#include <inttypes.h>

#include "formats/firefox/firefox.h"
#include "formats/json/scripts.h"
#include "symbols/maps/samply.h"

enum { FLAGS_VERSION = 71, NEWEST_VERSION = 71, RESOURCE_IS_LIBRARY = 1 };

/* The bits of a frame's `flags`. */
enum { IS_INLINED = 1, HAS_ADDRESS = 2, HAS_CATEGORY = 4, HAS_NATIVE_SYMBOL = 8, HAS_LINE = 16 };

/* The model's stack for each row of a stackTable, and the category of its leaf. */
struct stacks {
    uint32_t *ids, *categories;
    size_t count;
};

struct modeller {
    struct firefox *f;
    struct builder *builder;
    const struct firefox_tables *own; /* of the thread at hand */
    struct scripts scripts;
    struct memo mappings, addresses;
    struct idmap programs; /* the texts that name a process */
    struct stacks shared;
    uint32_t root_category; /* of a root that has none */
    bool has_cpu_times;
};

/* ---- Cells. Every index is checked: a cell that is not there is null. ---- */

static int64_t cell_in(const i64_vec *column, int64_t row)
{
    return (uint64_t)row < column->len ? column->at[row] : NO_NUMBER;
}

static int64_t cell(const struct modeller *m, enum firefox_column column, int64_t row)
{
    const struct firefox_tables *tables = m->own->columns[column].len ? m->own : &m->f->shared;

    return cell_in(&tables->columns[column], row);
}

static bool has_flag(const struct modeller *m, int64_t frame, int flag)
{
    int64_t flags = cell(m, FRAME_FLAGS, frame);

    return flags > 0 && flags & flag;
}

/* Where frames have flags, a cell whose flag is clear holds a placeholder and not null. */
static int64_t frame_cell(const struct modeller *m, enum firefox_column column, int64_t frame,
                          int flag)
{
    bool has_flags = m->f->version >= FLAGS_VERSION || cell(m, FRAME_FLAGS, frame) >= 0;

    return !has_flags || has_flag(m, frame, flag) ? cell(m, column, frame) : NO_NUMBER;
}

static struct span string_at(const struct modeller *m, int64_t index)
{
    const id_vec *strings = m->own->strings.len ? &m->own->strings : &m->f->shared.strings;

    return text_of(&m->f->strings, (uint64_t)index < strings->len ? strings->at[index] : 0);
}

static const struct firefox_lib *lib_at(const struct modeller *m, int64_t index)
{
    const struct firefox_tables *tables = m->own->libs.len ? m->own : &m->f->shared;

    return (uint64_t)index < tables->libs.len ? &tables->libs.at[index] : NULL;
}

/* ---- Frames ---- */

static struct span file_of(const struct modeller *m, int64_t func)
{
    int64_t file = cell(m, FUNC_FILE, func);

    return string_at(m, file >= 0 ? file : cell(m, SOURCE_FILE, cell(m, FUNC_SOURCE, func)));
}

static bool is_in_library(const struct modeller *m, int64_t func)
{
    return cell(m, RESOURCE_TYPE, cell(m, FUNC_RESOURCE, func)) == RESOURCE_IS_LIBRARY;
}

/* What stands for the module of a function whose frame has no entry in `libs`. */
static struct span script_of(const struct modeller *m, int64_t func)
{
    struct span file = file_of(m, func);

    if (file.len && !is_in_library(m, func))
        return file;
    return string_at(m, cell(m, RESOURCE_NAME, cell(m, FUNC_RESOURCE, func)));
}

static void announce_scripts(struct modeller *m, const struct firefox_tables *tables)
{
    m->own = tables;
    for (int64_t func = 0; func < (int64_t)tables->columns[FUNC_NAME].len; func++)
        if (!lib_at(m, cell(m, RESOURCE_LIB, cell(m, FUNC_RESOURCE, func))))
            scripts_announce(&m->scripts, script_of(m, func));
}

static uint32_t lower_case_text(struct builder *b, struct span text)
{
    struct buf lower = {0};

    for (size_t i = 0; i < text.len; i++)
        buf_putc(&lower, (char)tolower((uint8_t)text.at[i]));
    uint32_t id = builder_text(b, buf_span(&lower));
    buf_free(&lower);
    return id;
}

/* On other systems these only repeat the name and the build id. An unknown id is all zeros. */
static void set_pdb(struct builder *b, uint32_t mapping, struct span name, struct span id)
{
    if (name.len < 4 || !span_equal_nocase(span_from(name, name.len - 4), SPAN(".pdb")))
        return;
    builder_edit_mapping(b, mapping)->debug_name = builder_text(b, name);
    if (id.len && strspn(id.at, "0") < id.len)
        builder_edit_mapping(b, mapping)->debug_id = lower_case_text(b, id);
}

static uint32_t mapping_of(struct modeller *m, const struct firefox_lib *lib)
{
    struct builder *b = m->builder;
    const struct strtab *strings = &m->f->strings;
    uint32_t *mapping = memo_slot(&m->mappings, hash_record(lib, sizeof *lib));

    if (*mapping == NO_ID) {
        struct span path = text_of(strings, lib->path ? lib->path : lib->name);
        struct span name = lib->name ? text_of(strings, lib->name) : span_basename(path);

        *mapping = builder_add_mapping(b, builder_module(b, name), path);
        builder_edit_mapping(b, *mapping)->build_id =
            lower_case_text(b, text_of(strings, lib->code_id));
        set_pdb(b, *mapping, text_of(strings, lib->debug_name), text_of(strings, lib->debug_id));
        if (lib->name && idmap_get(&m->programs, lib->name) != NO_ID)
            builder_set_main(b, *mapping);
    }
    return *mapping;
}

/* A place without a symbol, which a symbol file may yet name. Callers' are already moved back. */
static uint32_t address_of(struct modeller *m, uint32_t mapping, uint64_t offset,
                           const struct frame_text *frame)
{
    uint32_t category = builder_text(m->builder, frame->category);
    const uint64_t key[] = {offset, idmap_pair(mapping, category)};
    uint32_t *location = memo_slot(&m->addresses, hash_record(key, sizeof key));

    if (*location == NO_ID) {
        *location = builder_add_address(m->builder, mapping, offset, false);
        builder_edit_location(m->builder, *location)->category = category;
        builder_edit_location(m->builder, *location)->flags = frame->flags & FRAME_KERNEL;
    }
    return *location;
}

/* The address of a frame's own symbol, or 0. A JIT puts one function at many addresses. */
static uint64_t symbol_start(const struct modeller *m, int64_t row, const struct firefox_lib *lib)
{
    struct span name = text_of(&m->f->strings, lib->name);
    int64_t symbol = frame_cell(m, FRAME_NATIVE_SYMBOL, row, HAS_NATIVE_SYMBOL);
    int64_t address = cell(m, NATIVE_SYMBOL_ADDRESS, symbol);
    bool is_jit = span_find(name, "jit-") || span_find(name, "JIT") || span_ends(name, ".map");

    return address > 0 && !is_jit ? (uint64_t)address : 0;
}

static uint32_t location_of(struct modeller *m, int64_t row, uint32_t category)
{
    int64_t func = cell(m, FRAME_FUNC, row), line = frame_cell(m, FRAME_LINE, row, HAS_LINE);
    int64_t address = frame_cell(m, FRAME_ADDRESS, row, HAS_ADDRESS);
    int64_t own_lib = frame_cell(m, FRAME_LIB, row, HAS_ADDRESS);
    uint32_t first_line = position_of(cell(m, FUNC_LINE, func));
    bool is_inlined = cell(m, FRAME_INLINE_DEPTH, row) > 0 || has_flag(m, row, IS_INLINED);
    const struct firefox_lib *lib =
        lib_at(m, own_lib >= 0 ? own_lib : cell(m, RESOURCE_LIB, cell(m, FUNC_RESOURCE, func)));
    uint32_t mapping =
        lib ? mapping_of(m, lib) : scripts_mapping(&m->scripts, m->builder, script_of(m, func));
    struct frame_text frame = {
        .name = string_at(m, cell(m, FUNC_NAME, func)),
        .file = file_of(m, func),
        .line = line > 0 ? position_of(line) : first_line,
        .category = text_of(&m->f->strings, category),
        .flags = is_inlined ? FRAME_INLINED : 0,
    };
    uint64_t offset = lib && address >= 0 ? (uint64_t)address : NO_OFFSET, spelled;

    if (cell(m, FUNC_NAME, func) < 0)
        load_damage(m->f->ld, "a stack names a frame or function that the file lacks");
    if (span_is(frame.category, "Kernel"))
        frame.flags |= FRAME_KERNEL;
    if (span_starts(frame.name, "0x") && span_to_hex(frame.name, &spelled))
        return address_of(m, mapping, offset == NO_OFFSET ? spelled : offset, &frame);
    if (lib || is_in_library(m, func)) {
        frame.flags |= FRAME_SYMBOL;
        frame.start = lib && !is_inlined ? symbol_start(m, row, lib) : 0;
    } else if (first_line) {
        frame.start = source_start(first_line, position_of(cell(m, FUNC_COLUMN, func)));
    }
    return builder_frame(m->builder, mapping, offset, &frame);
}

/* ---- Stacks ---- */

static uint32_t parent_of(const struct modeller *m, int64_t row, size_t count)
{
    int64_t offset = cell(m, STACK_PREFIX_OFFSET, row), parent = cell(m, STACK_PREFIX, row);

    if (offset == 0 || (offset == NO_NUMBER && parent < 0))
        return NO_ID;
    uint64_t index = offset == NO_NUMBER ? (uint64_t)parent : (uint64_t)row - (uint64_t)offset;
    if (index < count)
        return (uint32_t)index;
    load_damage(m->f->ld, "a stack names a caller that the file lacks; it is taken for a root");
    return NO_ID;
}

/* A frame without a category takes its caller's, so a frame may be several locations. */
static void build_stack(struct modeller *m, struct stacks *stacks, uint32_t row, uint32_t parent,
                        struct idmap *locations)
{
    int64_t frame = cell(m, STACK_FRAME, row);
    int64_t own = frame_cell(m, FRAME_CATEGORY, frame, HAS_CATEGORY);
    uint32_t category = (uint64_t)own < m->f->categories.len ? m->f->categories.at[own]
                        : parent == NO_ID                    ? m->root_category
                                                             : stacks->categories[parent];
    uint32_t index = (uint32_t)MIN((uint64_t)frame, NO_ID);
    uint32_t *location = idmap_slot(locations, idmap_pair(index, category));

    if (*location == NO_ID)
        *location = location_of(m, frame, category);
    stacks->categories[row] = category;
    stacks->ids[row] =
        builder_stack(m->builder, parent == NO_ID ? EMPTY_STACK : stacks->ids[parent], *location);
}

static bool build_stacks(struct modeller *m, const struct firefox_tables *tables,
                         struct stacks *stacks)
{
    size_t count = tables->columns[STACK_FRAME].len;
    uint32_t *parents = NEW_ARRAY(uint32_t, count);
    struct idmap locations = {0};

    m->own = tables;
    *stacks = (struct stacks){.ids = NEW_ARRAY(uint32_t, count),
                              .categories = NEW_ARRAY(uint32_t, count),
                              .count = count};
    for (uint32_t i = 0; i < count; i++)
        parents[i] = parent_of(m, i, count);
    uint32_t *order = order_by_ancestry(m->f->ld, parents, count);
    bool ok = order != NULL;
    for (size_t i = 0; ok && i < count; i++)
        build_stack(m, stacks, order[i], parents[order[i]], &locations);
    idmap_free(&locations);
    free(order);
    free(parents);
    return ok;
}

static void free_stacks(struct stacks *stacks)
{
    free(stacks->ids);
    free(stacks->categories);
}

/* ---- Threads and samples ---- */

/* An id that was used again has a suffix: "726039.2". */
static int64_t id_of(const struct firefox *f, uint32_t text)
{
    struct span rest = text_of(&f->strings, text);
    int64_t id;

    return span_to_i64(span_field(&rest, '.'), &id) ? id : NO_NUMBER;
}

static uint32_t add_thread(struct modeller *m, const struct firefox_thread *from)
{
    struct builder *b = m->builder;
    uint32_t thread = builder_add_thread(b, id_of(m->f, from->pid), id_of(m->f, from->tid));

    builder_edit_thread(b, thread)->name = builder_text(b, text_of(&m->f->strings, from->name));
    builder_edit_thread(b, thread)->process =
        builder_text(b, text_of(&m->f->strings, from->process));
    return thread;
}

static uint32_t metric_of(struct modeller *m, const struct firefox_thread *thread)
{
    struct span type = text_of(&m->f->strings, thread->weight_type);

    if (span_is(type, "tracing-ms"))
        return builder_metric(m->builder, SPAN("time"), SPAN("milliseconds"), METRIC_AT_START);
    if (span_is(type, "bytes"))
        return builder_metric(m->builder, SPAN("bytes"), SPAN("bytes"), METRIC_AT_START);
    return builder_metric(m->builder, SPAN("samples"), SPAN("count"), METRIC_AT_START);
}

/* Converters that know no CPU times write 0 in every row, but do not merge rows. */
static bool is_blocked(const struct modeller *m, uint32_t category, int64_t cpu,
                       struct decimal weight)
{
    struct span name = text_of(&m->f->strings, category);

    return span_is(name, "Idle") || span_is(name, "Stalled") || span_is(name, "Blocked") ||
           (cpu == 0 && (m->has_cpu_times || (!weight.scale && weight.digits > 1)));
}

static bool add_samples(struct modeller *m, const struct firefox_thread *from,
                        const struct stacks *stacks)
{
    const i64_vec *columns = from->tables.columns;
    struct load *ld = m->f->ld;
    uint32_t thread = add_thread(m, from), metric = metric_of(m, from);
    size_t count = columns[SAMPLE_STACK].len;
    int64_t time = 0;

    if (from->weights.len && from->weights.len < count) {
        load_damage(ld, "%zu samples of a thread have no weight; they are skipped",
                    count - from->weights.len);
        count = from->weights.len;
    }
    for (uint32_t i = 0; i < count; i++) {
        int64_t row = columns[SAMPLE_STACK].at[i], at = cell_in(&columns[SAMPLE_TIME], i);
        struct decimal weight = from->weights.len ? from->weights.at[i] : decimal_whole(1);
        bool has_stack = (uint64_t)row < stacks->count;
        bool waits = is_blocked(m, has_stack ? stacks->categories[row] : 0,
                                cell_in(&columns[SAMPLE_CPU_DELTA], i), weight);
        uint32_t sample = builder_sample(m->builder, has_stack ? stacks->ids[row] : EMPTY_STACK,
                                         thread, waits ? SAMPLE_BLOCKED : 0);

        if (!has_stack && row >= 0)
            load_damage(ld, "a sample names a stack that the file lacks; it has no stack");
        time = at != NO_NUMBER ? at : time_after(time, cell_in(&columns[SAMPLE_TIME_DELTA], i));
        if (!m->f->has_no_clock && (columns[SAMPLE_TIME].len || columns[SAMPLE_TIME_DELTA].len))
            builder_time(m->builder, sample, time, 0);
        if (!load_weigh(ld, sample, metric, weight) ||
            !progress_step(ld->progress, "samples", i, count, ld->err))
            return false;
    }
    return true;
}

static bool build_thread(struct modeller *m, const struct firefox_thread *thread)
{
    struct stacks own;

    if (!thread->tables.columns[STACK_FRAME].len)
        return add_samples(m, thread, &m->shared);
    bool ok = build_stacks(m, &thread->tables, &own) && add_samples(m, thread, &own);
    free_stacks(&own);
    return ok;
}

/* ---- The capture ---- */

static void survey(struct modeller *m)
{
    idmap_add(&m->programs, m->f->product);
    for (size_t i = 0; i < m->f->categories.len; i++)
        if (span_is(text_of(&m->f->strings, m->f->categories.at[i]), "Other"))
            m->root_category = m->f->categories.at[i];
    announce_scripts(m, &m->f->shared);
    for (size_t i = 0; i < m->f->threads.len; i++) {
        const struct firefox_thread *thread = &m->f->threads.at[i];
        const i64_vec *cpu = &thread->tables.columns[SAMPLE_CPU_DELTA];

        idmap_add(&m->programs, thread->process);
        announce_scripts(m, &thread->tables);
        for (size_t k = 0; k < cpu->len && !m->has_cpu_times; k++)
            m->has_cpu_times = cpu->at[k] > 0;
    }
}

static void describe_capture(const struct firefox *f)
{
    struct builder *b = f->ld->builder;
    struct capture *capture = builder_capture(b);

    if (f->product)
        builder_fact(b, "product", "%s", strtab_text(&f->strings, f->product));
    if (f->system)
        builder_fact(b, "system", "%s", strtab_text(&f->strings, f->system));
    if (f->interval)
        builder_fact(b, "interval", "%s ms", strtab_text(&f->strings, f->interval));
    if (f->version)
        builder_fact(b, "format version", "%" PRId64, f->version);
    capture->advice[LACK_BLOCKED] =
        "samply and Firefox record each sample's CPU time, which tells when a thread waited.";
}

bool firefox_build(void *state)
{
    struct firefox *f = state;

    if (f->is_raw)
        return load_fail(f->ld, "this is a raw Gecko profile, which is not read; load it at "
                                "profiler.firefox.com and download it from there");
    if (f->version > NEWEST_VERSION)
        load_notice(f->ld,
                    "format version %" PRId64 " is newer than %d, the last that profnav knows; "
                    "names, modules and categories may be wrong",
                    f->version, NEWEST_VERSION);

    struct modeller m = {.f = f, .builder = f->ld->builder};
    uint32_t first_location = builder_next_location(m.builder);
    survey(&m);
    bool ok = build_stacks(&m, &f->shared, &m.shared);
    for (size_t i = 0; ok && i < f->threads.len; i++)
        ok = build_thread(&m, &f->threads.at[i]);
    describe_capture(f);
    if (ok && m.addresses.len && f->ld->in->rereadable)
        ok = samply_name_from_sidecar(m.builder, first_location, f->ld->progress, f->ld->err);
    free_stacks(&m.shared);
    scripts_free(&m.scripts);
    memo_free(&m.mappings);
    memo_free(&m.addresses);
    idmap_free(&m.programs);
    return ok;
}
