/* jitdump: timed records of code that is loaded or moved, and of its lines and unwind data. */
#include "base/idmap.h"
#include "base/text.h"
#include "io/fields.h"
#include "symbols/jit/jitlog.h"

enum { MAGIC = 0x4A695444, HEADER_SIZE = 40, RECORD_HEADER = 16 };

enum record_type { RECORD_LOAD, RECORD_MOVE, RECORD_LINES, RECORD_CLOSE, RECORD_UNWIND };

/* V8 counts its line entries from the start of the ELF file that perf would make of the code. */
enum { V8_LINE_SHIFT = 0x40 };
#define V8_PADDING 0xdeadbeef

struct dump {
    struct jitlog *log;
    bool is_v8;
    struct idmap table_of_code; /* tables come before the code that they describe */
    VEC(struct fields) tables;
    size_t dropped_tables;
    struct span eh_frame; /* for the next load */
};

static enum probe probe_dump(struct span head)
{
    return span_starts(head, "DTiJ") || span_starts(head, "JiTD") ? PROBE_SURE : PROBE_NO;
}

/* False if the table makes no sense; node 20 writes garbage for some of the file names. */
static bool add_lines(struct jitlog *log, struct fields table, const struct jit_code *code,
                      uint64_t shift)
{
    struct jit_line entry = {0};

    for (uint64_t count = fields_u64(&table); count; count--) {
        uint64_t offset = fields_u64(&table) - shift - code->start;

        entry.line = fields_u32(&table);
        fields_u32(&table); /* discriminator, or column */
        struct span file = fields_string(&table);
        bool is_same = span_is(file, "\xff") || span_equal(file, entry.file);
        if (table.overran || offset > code->size || !(is_same || text_is_all_safe(file)))
            return false;
        entry.file = is_same ? entry.file : file;
        if (offset >= entry.offset) {
            entry.offset = (uint32_t)offset;
            vec_push(&log->lines, entry);
        }
    }
    return table.rest.len < sizeof(uint64_t) * 2; /* no more than padding may be left */
}

static void attach_lines(struct dump *d, struct jit_code *code)
{
    struct jitlog *log = d->log;
    uint32_t table = idmap_get(&d->table_of_code, code->start);

    if (table >= d->tables.len || !d->tables.at[table].rest.len)
        return;
    d->is_v8 |= span_starts(code->name, "JS:") || span_starts(code->name, "LazyCompile:");
    code->first_line = (uint32_t)log->lines.len;
    if (!add_lines(log, d->tables.at[table], code, d->is_v8 ? V8_LINE_SHIFT : 0)) {
        log->lines.len = code->first_line;
        d->dropped_tables++;
    }
    code->line_count = (uint32_t)log->lines.len - code->first_line;
    d->tables.at[table].rest.len = 0; /* later code at this address has its own */
}

static void read_load(struct dump *d, struct fields *body, uint64_t time)
{
    struct jit_code code = {.eh_frame = d->eh_frame};

    d->eh_frame = (struct span){0};
    fields_bytes(body, 16); /* pid, tid, vma */
    code.start = fields_u64(body);
    code.size = fields_u64(body);
    fields_u64(body); /* serial number */
    code.name = fields_string(body);
    code.bytes = fields_bytes(body, code.size).at;
    if (body->overran)
        return;
    attach_lines(d, &code);
    jitlog_create(d->log, code, time);
}

/* The data is an .eh_frame and then its index, which is not needed. */
static void read_unwind(struct dump *d, struct fields *body)
{
    uint64_t size = fields_u64(body), index_size = fields_u64(body);

    fields_u64(body); /* how much of it is mapped */
    d->eh_frame = fields_bytes(body, size - index_size);
    fields_bytes(body, index_size);
    if (body->overran) /* not the same as none, for which a frame pointer is tried */
        d->eh_frame = SPAN("?");
}

static void read_record(struct dump *d, uint32_t type, struct fields *body, uint64_t time)
{
    if (type == RECORD_LOAD) {
        read_load(d, body, time);
    } else if (type == RECORD_MOVE) {
        fields_bytes(body, 16); /* pid, tid, vma */
        uint64_t from = fields_u64(body), to = fields_u64(body);

        if (!body->overran)
            vec_push(
                &d->log->steps,
                (struct jit_step){.action = STEP_MOVE, .address = from, .to = to, .time = time});
    } else if (type == RECORD_LINES) {
        *idmap_slot(&d->table_of_code, fields_u64(body)) = (uint32_t)d->tables.len;
        vec_push(&d->tables, *body);
    } else if (type == RECORD_UNWIND) {
        read_unwind(d, body);
    }
}

static void read_header(struct dump *d, struct fields *f)
{
    enum { HAS_CPU_TIMES = 1 };

    d->log->is_swapped = f->swapped = fields_u32(f) != MAGIC;
    fields_u32(f); /* version */
    uint32_t size = fields_u32(f);
    fields_u32(f); /* machine */
    d->is_v8 = fields_u32(f) == V8_PADDING;
    d->log->pid = fields_u32(f);
    fields_u64(f); /* a time, which V8 takes from another clock */
    d->log->has_clock = !(fields_u64(f) & HAS_CPU_TIMES);
    fields_bytes(f, MAX(size, HEADER_SIZE) - HEADER_SIZE);
}

static void parse_dump(struct jitlog *log, struct span content, struct warnings *warnings)
{
    struct dump d = {.log = log};
    struct fields f = {.rest = content};
    size_t offset = 0;

    for (read_header(&d, &f); f.rest.len;) {
        offset = content.len - f.rest.len;
        uint32_t type = fields_u32(&f), size = fields_u32(&f);
        uint64_t time = fields_u64(&f);
        struct fields body = {.rest = fields_bytes(&f, (uint64_t)size - RECORD_HEADER),
                              .swapped = f.swapped};

        if (!f.overran)
            read_record(&d, type, &body, time);
        if (body.overran)
            warnings_add(warnings, WARN_DAMAGE, log->name, 0,
                         "byte %zu: a record is shorter than its fields", offset);
    }
    if (f.overran)
        warnings_add(warnings, WARN_DAMAGE, log->name, 0,
                     "byte %zu: the dump is cut short or damaged; later code has no names", offset);
    if (d.dropped_tables)
        warnings_add(warnings, WARN_NOTICE, log->name, 0,
                     "%zu of %zu tables of source lines are garbled, and are not used",
                     d.dropped_tables, d.tables.len);
    idmap_free(&d.table_of_code);
    vec_free(&d.tables);
}

const struct jitlog_format jitlog_dump = {
    .name = "jitdump", .summary = "jitdump", .probe = probe_dump, .parse = parse_dump};
