#include "formats/perf_data/machine.h"

#include "formats/text/frame_syntax.h"
#include "symbols/binary/binary.h"
#include "symbols/early.h"
#include "symbols/maps/kallsyms.h"
#include "symbols/search/places.h"

/* What the upper bits of `misc` mean depends on the record. */
enum {
    MMAP_IS_DATA = 0x2000,
    MMAP_HAS_BUILD_ID = 0x4000,
    COMM_IS_EXEC = 0x2000,
    FORK_IS_MADE_UP = 0x2000,
};

void perf_machine_init(struct perf_machine *m, struct perf_recording *recording)
{
    *m = (struct perf_machine){.recording = recording, .builder = recording->ld->builder};
    perf_machine_touch(m, &m->kernel);
}

void perf_machine_free(struct perf_machine *m)
{
    vec_free(&m->images);
    vec_free(&m->processes);
    vec_free(&m->tasks);
    memo_free(&m->image_ids);
    memo_free(&m->mapping_ids);
    idmap_free(&m->process_of_pid);
    idmap_free(&m->task_of_tid);
    range_pool_free(&m->pool);
    arena_free(&m->arena);
}

static struct span text_of(const struct perf_machine *m, uint32_t text)
{
    return span_of(builder_text_of(m->builder, text));
}

/* ---- Tasks ---- */

static struct perf_process *add_process(struct perf_machine *m, int32_t pid)
{
    struct perf_process *process = arena_alloc(&m->arena, sizeof *process);

    *process =
        (struct perf_process){.index = (uint32_t)m->processes.len, .pid = pid, .program = NO_ID};
    perf_machine_touch(m, process);
    *idmap_slot(&m->process_of_pid, (uint32_t)pid) = process->index;
    vec_push(&m->processes, process);
    places_add_process(m->recording->ld->request->symbols.places, pid);
    return process;
}

static struct perf_process *process_of(struct perf_machine *m, int32_t pid)
{
    uint32_t index = idmap_get(&m->process_of_pid, (uint32_t)pid);

    return index == NO_ID ? add_process(m, pid) : m->processes.at[index];
}

static struct perf_task *add_task(struct perf_machine *m, struct perf_process *process, int32_t tid)
{
    struct perf_task *task = arena_alloc(&m->arena, sizeof *task);

    *task = (struct perf_task){
        .index = (uint32_t)m->tasks.len, .tid = tid, .thread = NO_ID, .process = process};
    if (tid == 0)
        task->name = builder_text(m->builder, SPAN("swapper"));
    *idmap_slot(&m->task_of_tid, (uint32_t)tid) = task->index;
    vec_push(&m->tasks, task);
    return task;
}

struct perf_task *perf_machine_task(struct perf_machine *m, int32_t pid, int32_t tid)
{
    uint32_t index = idmap_get(&m->task_of_tid, (uint32_t)tid);

    /* A task that is nearly gone has lost its pid. */
    if (index != NO_ID && (m->tasks.at[index]->process->pid == pid || (pid == -1 && tid != -1)))
        return m->tasks.at[index];
    return add_task(m, process_of(m, pid), tid);
}

static void apply_comm(struct perf_machine *m, uint16_t misc, struct fields *body)
{
    int32_t pid = fields_s32(body), tid = fields_s32(body);
    struct span name = fields_string(body);

    if (body->overran)
        return;
    struct perf_task *task = perf_machine_task(m, pid, tid);
    task->name = builder_text(m->builder, name);
    if (misc & COMM_IS_EXEC) {
        task->process = add_process(m, pid);
        task->collections = 0;
        task->has_exited = false;
    }
    if (pid == tid)
        task->process->name = task->name;
}

static void apply_fork_or_exit(struct perf_machine *m, const struct perf_record *record,
                               struct fields *body)
{
    int32_t pid = fields_s32(body), parent_pid = fields_s32(body);
    int32_t tid = fields_s32(body), parent_tid = fields_s32(body);

    if (body->overran)
        return;
    if (record->type == RECORD_EXIT) {
        perf_machine_task(m, pid, tid)->has_exited = true; /* samples may yet follow */
        return;
    }

    const struct perf_task *parent = perf_machine_task(m, parent_pid, parent_tid);
    struct perf_process *process = parent->process;
    if (pid != parent_pid) {
        process = add_process(m, pid);
        process->name = parent->name;
    }
    if (pid != parent_pid && !(record->misc & FORK_IS_MADE_UP)) {
        process->space = ranges_copy(&m->pool, &parent->process->space);
        process->forker = parent;
        process->forked_at = record->origin.time;
        process->program = parent->process->program;
        process->program_base = parent->process->program_base;
        process->vdso = parent->process->vdso;
    }

    struct perf_task *task = add_task(m, process, tid);
    task->name = parent->name;
    task->started = record->origin.time;
}

/* ---- Mappings ---- */

struct mmap {
    int32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t build_id;
    struct span path;
    bool is_code;
};

static uint32_t *slot_of(struct memo *memo, enum image_kind kind, uint32_t path, uint32_t build_id)
{
    const uint32_t key[] = {kind, path, build_id};

    return memo_slot(memo, hash_record(key, sizeof key));
}

static uint32_t image_of(struct perf_machine *m, enum image_kind kind, struct span path,
                         uint32_t build_id)
{
    struct perf_image image = {.kind = kind,
                               .path = builder_text(m->builder, path),
                               .build_id = build_id,
                               .mapping = NO_ID};
    uint32_t *id = slot_of(&m->image_ids, kind, image.path, build_id);

    if (*id == NO_ID) {
        *id = (uint32_t)m->images.len;
        vec_push(&m->images, image);
    }
    return *id;
}

static struct span file_name(struct span path)
{
    span_strip_suffix(&path, " (deleted)");
    return span_basename(path).len ? span_basename(path) : path;
}

static bool is_anonymous(struct span path)
{
    static const char *const prefixes[] = {
        "//anon", "[anon", "[heap]", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:",
    };

    for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
        if (span_starts(path, prefixes[i]))
            return true;
    return path.len == 0;
}

static bool is_marker(const struct perf_machine *m, struct span name)
{
    const char *marker = m->recording->ld->request->gc_marker;

    if (!marker)
        marker = m->recording->gc_marker ? m->recording->gc_marker : "__v8_gc__";
    return span_equal(name, span_basename(span_of(marker)));
}

/* The first code that is no library; old kernels do not flag exec, but the name gives it away. */
static bool is_program(const struct perf_machine *m, const struct perf_process *process,
                       struct span name)
{
    enum { LONGEST_COMM = 15 };

    if (span_starts(name, "[") || frame_syntax_is_library(name))
        return false;
    return process->program == NO_ID ||
           span_equal(span_head(name, LONGEST_COMM), text_of(m, process->name));
}

static void hold(struct perf_machine *m, struct perf_image *image, int32_t pid)
{
    if (!image->is_held)
        places_hold(m->recording->ld->request->symbols.places, pid, text_of(m, image->path).at,
                    text_of(m, image->build_id).at);
    image->is_held = true;
}

static void map_in_process(struct perf_machine *m, const struct mmap *map)
{
    struct perf_task *task = perf_machine_task(m, map->pid, map->tid);
    struct perf_process *process = task->process;
    struct span name = file_name(map->path);
    struct range range = range_of(map->start, map->size, map->start, NO_ID);

    if (is_marker(m, name)) {
        task->collections++;
        perf_machine_touch(m, process);
        return;
    }
    if (span_starts(name, "jit-") && span_ends(name, ".dump")) {
        process->jitdump = builder_text(m->builder, map->path);
        perf_machine_touch(m, process);
        return;
    }
    if (span_is(name, "[vdso]"))
        process->vdso = map->start;
    if (!is_anonymous(map->path)) {
        range.id = image_of(m, IMAGE_FILE, map->path, map->build_id);
        if (map->is_code && m->recording->ld->is_our_recording)
            hold(m, &m->images.at[range.id], map->pid);
        range.offset = map->offset;
        if (map->is_code && range.id != process->program && is_program(m, process, name)) {
            process->program = range.id;
            process->program_base = map->start - map->offset;
        }
    } else if (map->is_code) {
        range.id = image_of(m, IMAGE_GENERATED, SPAN(PERF_JIT_MODULE), 0);
    } else {
        range.id = image_of(m, IMAGE_DATA, span_starts(name, "[") ? name : SPAN("[anon]"), 0);
    }
    if (ranges_cover(&m->pool, &process->space, range) || range.id == process->program)
        perf_machine_touch(m, process);
}

static void map_in_kernel(struct perf_machine *m, const struct mmap *map)
{
    struct range range = range_of(map->start, map->size, map->start, NO_ID);
    struct span symbol = map->path;

    perf_machine_touch(m, &m->kernel);
    if (span_strip_prefix(&symbol, PERF_KERNEL) ||
        span_strip_prefix(&symbol, "[kernel.kallsyms.")) {
        span_strip_suffix(&symbol, "]");
        range.id = image_of(m, IMAGE_KERNEL, SPAN(PERF_KERNEL), map->build_id);
        if (!map->size) /* hidden from the user who recorded */
            range.end = UINT64_MAX;
        m->kernel_text = range;
        if (map->offset)
            m->kernel_anchor = (struct anchor){builder_text(m->builder, symbol), map->offset};
        return;
    }
    if (span_starts(map->path, "__entry_") && m->kernel_text.end) {
        range.id = m->kernel_text.id; /* a copy of the kernel's entry code, for each CPU */
        range.offset = map->offset;
    } else {
        range.id = image_of(m, IMAGE_MODULE, map->path, map->build_id);
    }
    ranges_cover(&m->pool, &m->kernel.space, range);
}

static void apply_mmap(struct perf_machine *m, const struct perf_record *record,
                       struct fields *body)
{
    enum perf_mode mode = perf_mode_of(record->misc);
    struct mmap map = {.pid = fields_s32(body), .is_code = !(record->misc & MMAP_IS_DATA)};

    map.tid = fields_s32(body);
    map.start = fields_u64(body);
    map.size = fields_u64(body);
    map.offset = fields_u64(body);
    if (record->type == RECORD_MMAP2) {
        uint8_t length = fields_u8(body);
        struct span id = span_from(fields_bytes(body, 23), 3);

        if (record->misc & MMAP_HAS_BUILD_ID)
            map.build_id = perf_build_id(m->recording, span_head(id, length));
        fields_bytes(body, 8); /* protection, flags */
    }
    map.path = fields_string(body);
    if (body->overran || mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
        return;
    if (mode == MODE_KERNEL || (mode == MODE_UNKNOWN && map.pid == -1))
        map_in_kernel(m, &map);
    else
        map_in_process(m, &map);
}

static void apply_ksymbol(struct perf_machine *m, struct fields *body)
{
    enum { IS_REMOVED = 1 };
    uint64_t start = fields_u64(body);
    struct range range = range_of(start, fields_u32(body), 0, NO_ID);

    fields_u16(body); /* kind */
    uint16_t flags = fields_u16(body);
    struct span name = fields_string(body);
    if (body->overran)
        return;
    perf_machine_touch(m, &m->kernel);
    if (flags & IS_REMOVED) {
        ranges_evict(&m->pool, &m->kernel.space, range);
    } else {
        range.id = image_of(m, IMAGE_BPF, name, 0);
        ranges_cover(&m->pool, &m->kernel.space, range);
    }
}

void perf_machine_apply(struct perf_machine *m, const struct perf_record *record,
                        struct fields *body)
{
    if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2)
        apply_mmap(m, record, body);
    else if (record->type == RECORD_COMM)
        apply_comm(m, record->misc, body);
    else if (record->type == RECORD_FORK || record->type == RECORD_EXIT)
        apply_fork_or_exit(m, record, body);
    else if (record->type == RECORD_KSYMBOL)
        apply_ksymbol(m, body);
}

const struct range *perf_machine_in_kernel(const struct perf_machine *m, uint64_t address)
{
    const struct range *module = ranges_find(&m->kernel.space, address);

    if (module || address < m->kernel_text.start || address >= m->kernel_text.end)
        return module;
    return &m->kernel_text;
}

bool perf_machine_is_generated(const struct perf_machine *m, const struct perf_process *process,
                               uint64_t address)
{
    const struct range *range = ranges_find(&process->space, address);

    return range && m->images.at[range->id].kind == IMAGE_GENERATED;
}

/* ---- The model ---- */

/* "/lib/modules/6.1/snd-pcm.ko.xz" is "[snd_pcm]", as kallsyms spells it. */
static struct span kernel_module_name(struct arena *arena, struct span path)
{
    struct span name = span_basename(path);
    const char *extension = span_find(name, ".ko");

    if (!extension)
        return path;
    name = span_between(name.at, extension);
    char *text = arena_alloc(arena, name.len + 2);
    for (size_t i = 0; i < name.len; i++)
        text[i + 1] = (char)(name.at[i] == '-' ? '_' : name.at[i]);
    text[0] = '[';
    text[name.len + 1] = ']';
    return (struct span){text, name.len + 2};
}

/* Where its symbols most likely are. */
static void read_early(const struct perf_machine *m, const struct perf_image *image)
{
    enum { WORTH_IT = 4 << 20 };
    const struct symbol_options *options = &m->recording->ld->request->symbols;
    const char *path = text_of(m, image->path).at;

    if (options->sysroot || perf_is_from_elsewhere(m->recording))
        return;
    if (image->kind == IMAGE_KERNEL && m->kernel_anchor.offset)
        early_start(options, &symfile_kallsyms, "/proc/kallsyms");
    else if (image->kind == IMAGE_FILE && file_is_regular(path) && file_size(path) > WORTH_IT)
        early_start(options, &symfile_elf, path);
}

static uint32_t add_mapping(struct perf_machine *m, const struct perf_image *image,
                            uint32_t build_id)
{
    struct builder *b = m->builder;
    struct span path = image->kind == IMAGE_BPF ? SPAN("[bpf]") : text_of(m, image->path);

    if (image->kind == IMAGE_MODULE)
        path = kernel_module_name(&m->arena, path);

    uint32_t id = builder_add_mapping(b, builder_module(b, file_name(path)), path);
    struct mapping *mapping = builder_edit_mapping(b, id);
    mapping->build_id = build_id;
    mapping->offsets_in_file = image->kind == IMAGE_FILE;
    if (image->kind == IMAGE_KERNEL && m->kernel_anchor.name)
        mapping->first = m->kernel_anchor;
    read_early(m, image);
    return id;
}

static uint32_t build_id_of(const struct perf_machine *m, const struct perf_image *image)
{
    uint32_t listed = idmap_get(&m->recording->build_ids, image->path);

    return image->build_id || listed == NO_ID ? image->build_id : listed;
}

struct wanted_elf perf_machine_wanted(const struct perf_machine *m, uint32_t id)
{
    const struct perf_image *image = &m->images.at[id];

    return (struct wanted_elf){.path = text_of(m, image->path).at,
                               .build_id = text_of(m, build_id_of(m, image)).at,
                               .is_from_elsewhere = perf_is_from_elsewhere(m->recording),
                               .may_fetch = true};
}

uint32_t perf_machine_mapping(struct perf_machine *m, uint32_t id)
{
    struct perf_image *image = &m->images.at[id];

    if (image->mapping == NO_ID) {
        uint32_t build_id = build_id_of(m, image);
        uint32_t *mapping = slot_of(&m->mapping_ids, image->kind, image->path, build_id);

        if (*mapping == NO_ID)
            *mapping = add_mapping(m, image, build_id);
        image->mapping = *mapping;
    }
    return image->mapping;
}

static int64_t number_of(int32_t id)
{
    return id == -1 ? NO_NUMBER : id;
}

uint32_t perf_machine_thread(void *machine, uint32_t index)
{
    struct perf_machine *m = machine;
    struct perf_task *task = m->tasks.at[index];

    if (task->thread == NO_ID) {
        task->thread =
            builder_add_thread(m->builder, number_of(task->process->pid), number_of(task->tid));

        struct thread *thread = builder_edit_thread(m->builder, task->thread);
        thread->name = task->name ? task->name : task->process->name;
        thread->process = task->process->name;
    }
    return task->thread;
}

/* The rows of a snapshot are gone after it, and so must not be remembered. */
void perf_machine_finish(struct perf_machine *m, bool is_snapshot)
{
    uint32_t busiest = 0;

    for (uint32_t i = 0; i < m->images.len; i++)
        if (m->images.at[i].samples > m->images.at[busiest].samples)
            busiest = i;
    if (m->images.len && m->images.at[busiest].samples &&
        !(is_snapshot && m->images.at[busiest].mapping == NO_ID))
        builder_set_main(m->builder, perf_machine_mapping(m, busiest));
    for (size_t i = 0; i < m->tasks.len; i++)
        m->tasks.at[i]->thread = NO_ID;
}
