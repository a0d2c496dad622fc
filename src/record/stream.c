#include "record/stream.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "symbols/binary/identify.h"
#include "symbols/maps/kallsyms.h"

enum { ATTR = 64, TRACING_DATA = 66, FINISHED_ROUND = 68, EVENT_UPDATE = 78, FEATURE = 80 };
enum { HOST = 3, RELEASE, WRITER, ARCHITECTURE, COMMAND_LINE = 11, CLOCK_DATA = 29 };
enum { HAS_BUILD_ID = 1 << 14 };

/* ---- Fields ---- */

static void put_bytes(struct buf *out, const void *bytes, size_t size)
{
    buf_add(out, (struct span){bytes, size});
}

static void put_u32(struct buf *out, uint32_t value)
{
    put_bytes(out, &value, sizeof value);
}

static void put_u64(struct buf *out, uint64_t value)
{
    put_bytes(out, &value, sizeof value);
}

static void align(struct buf *out)
{
    while (out->len % sizeof(uint64_t))
        buf_putc(out, '\0');
}

static void put_name(struct buf *out, struct span name)
{
    buf_add(out, name);
    buf_putc(out, '\0');
    align(out);
}

/* Returns where it starts, for end_record. */
static size_t begin_record(struct buf *out, uint32_t type, uint16_t misc)
{
    put_bytes(out, &(struct perf_event_header){.type = type, .misc = misc},
              sizeof(struct perf_event_header));
    return out->len - sizeof(struct perf_event_header);
}

static void end_record(struct buf *out, size_t start)
{
    align(out);
    ((struct perf_event_header *)(void *)(out->at + start))->size = (uint16_t)(out->len - start);
}

/* As the kernel would. What has the time 0 comes before all else. */
static void end_task_record(struct buf *out, size_t start, struct proc_task task, uint64_t time)
{
    struct record_trailer trailer = {
        .pid = task.pid, .tid = task.tid, .time = time, .cpu = UINT32_MAX, .id = 1 + EVENT_TICKS};

    put_bytes(out, &trailer, sizeof trailer);
    end_record(out, start);
}

static uint64_t time_of(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* ---- Mappings ---- */

struct mapped {
    uint64_t start, end, offset;
    struct span path;
    const char *build_id; /* in hex; or "" */
    bool is_data;
};

static void put_mapping(struct buf *out, struct proc_task task, uint16_t mode,
                        const struct mapped *map)
{
    enum { LONGEST_ID = 20, ID_AT = 4 };
    uint8_t id[ID_AT + LONGEST_ID] = {(uint8_t)MIN(strlen(map->build_id) / 2, LONGEST_ID)};
    size_t start = begin_record(out, PERF_RECORD_MMAP2,
                                mode | (id[0] ? HAS_BUILD_ID : 0) |
                                    (map->is_data ? PERF_RECORD_MISC_MMAP_DATA : 0));
    uint64_t byte;

    for (size_t i = 0; i < id[0] && span_to_hex((struct span){map->build_id + 2 * i, 2}, &byte);
         i++)
        id[ID_AT + i] = (uint8_t)byte;
    put_bytes(out, &task, sizeof task);
    put_u64(out, map->start);
    put_u64(out, map->end - map->start);
    put_u64(out, map->offset);
    put_bytes(out, id, sizeof id);
    put_u32(out, map->is_data ? PROT_READ : PROT_READ | PROT_EXEC);
    put_u32(out, MAP_PRIVATE);
    put_name(out, map->path.len ? map->path : SPAN("//anon"));
    end_task_record(out, start, task, 0);
}

/* Its modules lie above it, and its list of symbols names them too. */
static void put_kernel(struct buf *out)
{
    uint64_t text = proc_kernel_text();
    struct buf build_id = {0};

    kallsyms_running_build_id(&build_id);
    put_mapping(out, (struct proc_task){-1, 0}, PERF_RECORD_MISC_KERNEL,
                &(struct mapped){.start = text ? text : 1ULL << 63,
                                 .end = UINT64_MAX,
                                 .offset = text,
                                 .path = SPAN("[kernel.kallsyms]_stext"),
                                 .build_id = buf_text(&build_id)});
    buf_free(&build_id);
}

/* Of a file that has been replaced, only the program itself can still be reached. */
static struct elf_identity identify(struct proc_task task, struct span path)
{
    struct buf place = {0};
    char program[4096];

    buf_printf(&place, "/proc/%" PRId32 "/exe", task.tid);
    ssize_t length = readlink(buf_text(&place), program, sizeof program);
    if (!span_equal(path, (struct span){program, (size_t)MAX(length, 0)})) {
        buf_clear(&place);
        buf_printf(&place, "/proc/%" PRId32 "/root%.*s", task.tid, (int)path.len, path.at);
    }

    struct elf_identity file = elf_identify_path(buf_text(&place));
    buf_free(&place);
    return file;
}

/* "START-END r-xp OFFSET DEVICE INODE PATH". False if the task has ended. */
static bool put_mappings(struct buf *out, struct proc_task task, bool with_data)
{
    struct buf text = {0};

    for (struct span rest = proc_read(&text, "/proc/%" PRId32 "/maps", task.tid); rest.len;) {
        struct span line = span_field(&rest, '\n');
        struct mapped map = {0};

        span_to_hex(span_field(&line, '-'), &map.start);
        span_take_hex(&line, &map.end);
        map.is_data = !span_find(span_word(&line), "x");
        span_take_hex(&line, &map.offset);
        span_word(&line);
        span_word(&line);
        map.path = span_trim_left(line);

        bool is_file = span_starts(map.path, "/");
        if (map.is_data && !(with_data && is_file))
            continue;
        struct elf_identity file = is_file ? identify(task, map.path) : (struct elf_identity){0};
        map.build_id = file.build_id;
        put_mapping(out, task, PERF_RECORD_MISC_USER, &map);
    }

    bool has_any = text.len > 0;
    buf_free(&text);
    return has_any;
}

static void put_switch(struct buf *out, struct proc_task task, bool is_out, uint64_t time)
{
    size_t start = begin_record(out, PERF_RECORD_SWITCH, is_out ? PERF_RECORD_MISC_SWITCH_OUT : 0);

    end_task_record(out, start, task, time);
}

void stream_launch(struct buf *out, const struct events *events, struct proc_task task)
{
    if (events->of[EVENT_TICKS].attr.context_switch)
        put_switch(out, task, false, time_of(CLOCK_MONOTONIC));
}

void stream_describe(struct buf *out, const struct events *events, const task_vec *tasks)
{
    const struct perf_event_attr *attr = &events->of[EVENT_TICKS].attr;
    int32_t mapped = 0;

    for (const struct proc_task *task = tasks->at; task < vec_end(tasks); task++) {
        uint64_t now = time_of(CLOCK_MONOTONIC);
        struct task_status status = proc_status(task->tid);

        if (!status.state)
            continue;
        size_t start = begin_record(out, PERF_RECORD_COMM, 0);
        put_bytes(out, task, sizeof *task);
        put_name(out, span_of(status.name));
        end_task_record(out, start, *task, 0);
        if (task->pid != mapped && put_mappings(out, *task, attr->mmap_data))
            mapped = task->pid;
        if (attr->context_switch && char_is_in(status.state, "RSDTt"))
            put_switch(out, *task, status.state != 'R', now);
    }
}

/* ---- The header ---- */

static void put_event(struct buf *out, const struct event *event, uint64_t id)
{
    enum { UPDATE_NAME = 2 };
    size_t start = begin_record(out, ATTR, 0);

    put_bytes(out, &event->attr, sizeof event->attr);
    put_u64(out, id);
    end_record(out, start);
    start = begin_record(out, EVENT_UPDATE, 0);
    put_u64(out, UPDATE_NAME);
    put_u64(out, id);
    put_name(out, span_of(event->name));
    end_record(out, start);
}

static size_t begin_feature(struct buf *out, uint64_t feature)
{
    size_t start = begin_record(out, FEATURE, 0);

    put_u64(out, feature);
    return start;
}

static void put_string(struct buf *out, const char *text)
{
    put_u32(out, (uint32_t)strlen(text) + 1);
    put_bytes(out, text, strlen(text) + 1);
}

static void put_features(struct buf *out, char *const *argv)
{
    enum { LONGEST_LINE = 32 << 10 };
    struct utsname system = {0};
    uint32_t count = 0;

    uname(&system);
    const char *const texts[] = {[HOST] = system.nodename,
                                 [RELEASE] = system.release,
                                 [WRITER] = PACKAGE_STRING,
                                 [ARCHITECTURE] = system.machine};
    for (size_t feature = HOST; feature <= ARCHITECTURE; feature++) {
        size_t start = begin_feature(out, feature);

        put_string(out, texts[feature]);
        end_record(out, start);
    }

    size_t start = begin_feature(out, COMMAND_LINE), length = 0;
    while (argv[count] && (length += strlen(argv[count]) + sizeof count + 1) < LONGEST_LINE)
        count++;
    put_u32(out, count);
    for (size_t i = 0; i < count; i++)
        put_string(out, argv[i]);
    end_record(out, start);

    start = begin_feature(out, CLOCK_DATA);
    put_u32(out, 1); /* its version */
    put_u32(out, CLOCK_MONOTONIC);
    put_u64(out, time_of(CLOCK_REALTIME));
    put_u64(out, time_of(CLOCK_MONOTONIC));
    end_record(out, start);
}

static void put_file(struct buf *out, struct span content)
{
    put_u64(out, content.len);
    buf_add(out, content);
}

/* The layouts of the tracepoints. They follow their record, whose size leaves them out. */
static void put_tracing(struct buf *out, const struct events *events)
{
    static const char magic[] = "\027\010\104tracing0.6";
    static const char *const headers[] = {"header_page", "header_event"};
    struct buf data = {0}, text = {0};

    put_bytes(&data, magic, sizeof magic);
    buf_putc(&data, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    buf_putc(&data, sizeof(long));
    put_u32(&data, (uint32_t)sysconf(_SC_PAGESIZE));
    for (size_t i = 0; i < ARRAY_LEN(headers); i++) {
        put_bytes(&data, headers[i], strlen(headers[i]) + 1);
        put_file(&data, proc_read(&text, "%s/%s", events->tracing, headers[i]));
    }
    put_u32(&data, 0); /* events of ftrace */
    put_u32(&data, 1); /* other systems */
    put_bytes(&data, "sched", sizeof "sched");
    put_u32(&data, (uint32_t)events->count - EVENT_LEAVING);
    for (size_t i = EVENT_LEAVING; i < events->count; i++)
        put_file(&data, proc_read(&text, "%s/sched/%s/format", events->tracing,
                                  strchr(events->of[i].name, ':') + 1));
    put_u32(&data, 0); /* symbols */
    put_u32(&data, 0); /* formats of printk */
    put_u64(&data, 0); /* names of commands */
    align(&data);

    size_t start = begin_record(out, TRACING_DATA, 0);
    put_u32(out, (uint32_t)data.len);
    end_record(out, start);
    buf_add(out, buf_span(&data));
    buf_free(&data);
    buf_free(&text);
}

void stream_begin(struct buf *out, const struct events *events, char *const *argv)
{
    put_u64(out, 0x32454c4946524550); /* "PERFILE2", in this machine's order */
    put_u64(out, 2 * sizeof(uint64_t));
    for (size_t i = 0; i < events->count; i++)
        put_event(out, &events->of[i], 1 + i);
    put_features(out, argv);
    if (events->tracing)
        put_tracing(out, events);
    if (events->has_kernel)
        put_kernel(out);
}

/* ---- Rounds ---- */

void stream_pulse(struct buf *out)
{
    size_t start = begin_record(out, PERF_RECORD_LOST_SAMPLES, 0);

    put_u64(out, 0);
    end_task_record(out, start, (struct proc_task){-1, -1}, time_of(CLOCK_MONOTONIC));
}

void stream_lost(struct buf *out, uint64_t count)
{
    size_t start = begin_record(out, PERF_RECORD_LOST, 0);

    put_u64(out, 1 + EVENT_TICKS);
    put_u64(out, count);
    end_task_record(out, start, (struct proc_task){-1, -1}, time_of(CLOCK_MONOTONIC));
}

void stream_end_round(struct buf *out)
{
    end_record(out, begin_record(out, FINISHED_ROUND, 0));
}
