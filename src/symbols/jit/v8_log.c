/* V8's low-level log (--ll-prof), and the text log that names the code in an old snapshot. */
#include "io/fields.h"
#include "symbols/jit/jitlog.h"

/* Records are C structs as they lay in memory, with garbage in their padding. */
struct layout {
    size_t pointer;
    bool swapped;
};

/* A pointer size of 0 goes with either. Several exist in both byte orders, so both are tried. */
static const struct architecture {
    const char *name;
    size_t pointer;
} architectures[] = {
    {"x64", 8},  {"arm64", 8}, {"ppc64", 8},  {"s390x", 8},   {"riscv64", 8}, {"loong64", 8},
    {"ia32", 4}, {"x87", 4},   {"x32", 4},    {"arm", 4},     {"mips", 4},    {"riscv32", 4},
    {"ppc", 0},  {"s390", 0},  {"mips64", 8}, {"unknown", 0},
};

static const struct architecture *take_architecture(struct span *content)
{
    struct fields f = {.rest = span_head(*content, 16)};
    struct span name = fields_string(&f);

    for (size_t i = 0; !f.overran && i < ARRAY_LEN(architectures); i++) {
        if (span_is(name, architectures[i].name)) {
            *content = span_from(*content, name.len + 1);
            return &architectures[i];
        }
    }
    return NULL;
}

static enum probe probe_log(struct span head)
{
    return take_architecture(&head) ? PROBE_SURE : PROBE_NO;
}

static uint32_t take_padded_int(struct fields *f, size_t pointer)
{
    uint32_t value = fields_u32(f);

    fields_bytes(f, pointer - sizeof value);
    return value;
}

enum outcome { RECORD_WHOLE, RECORD_CUT, RECORD_BAD };

static enum outcome take_code(struct fields *f, size_t pointer, struct jit_code *code)
{
    uint32_t name_size = take_padded_int(f, pointer);

    code->start = fields_word(f, pointer);
    code->size = take_padded_int(f, pointer);
    if (name_size > INT32_MAX || code->size > INT32_MAX)
        return RECORD_BAD;
    code->name = fields_bytes(f, name_size);
    code->bytes = fields_bytes(f, code->size).at;
    return f->overran ? RECORD_CUT : RECORD_WHOLE;
}

static enum outcome take_record(struct fields *f, size_t pointer, struct jit_step *step,
                                struct jit_code *code)
{
    switch (fields_u8(f)) {
    case 'C':
        step->action = STEP_CREATE;
        return take_code(f, pointer, code);
    case 'M':
        *step = (struct jit_step){.action = STEP_MOVE, .address = fields_word(f, pointer)};
        step->to = fields_word(f, pointer);
        break;
    case 'D':
        *step = (struct jit_step){.action = STEP_DELETE, .address = fields_word(f, pointer)};
        break;
    case 'P':
        *step = (struct jit_step){.action = STEP_SNAPSHOT, .address = fields_word(f, pointer)};
        step->id = take_padded_int(f, pointer);
        break;
    case 'G':
        *step = (struct jit_step){.action = STEP_COLLECT};
        break;
    default:
        return RECORD_BAD;
    }
    return f->overran ? RECORD_CUT : RECORD_WHOLE;
}

/* Takes whole records off the front, and adds them to `log` unless that is NULL. */
static enum outcome take_records(struct span *rest, struct layout layout, struct jitlog *log)
{
    for (struct fields f = {.rest = *rest, .swapped = layout.swapped}; f.rest.len; *rest = f.rest) {
        struct jit_step step = {0};
        struct jit_code code = {0};
        enum outcome outcome = take_record(&f, layout.pointer, &step, &code);

        if (outcome != RECORD_WHOLE)
            return outcome;
        if (log && step.action == STEP_CREATE)
            jitlog_create(log, code, 0);
        else if (log)
            vec_push(&log->steps, step);
    }
    return RECORD_WHOLE;
}

/* The layout in which most of the file makes sense. */
static struct layout choose_layout(struct span records, size_t pointer)
{
    static const struct layout layouts[] = {{8, false}, {4, false}, {8, true}, {4, true}};
    struct layout best = layouts[0];
    size_t least_left = SIZE_MAX;

    for (size_t i = 0; i < ARRAY_LEN(layouts) && least_left; i++) {
        struct span rest = records;

        if (pointer && pointer != layouts[i].pointer)
            continue;
        take_records(&rest, layouts[i], NULL);
        if (rest.len < least_left) {
            least_left = rest.len;
            best = layouts[i];
        }
    }
    return best;
}

static void parse_log(struct jitlog *log, struct span content, struct warnings *warnings)
{
    struct span rest = content;
    const struct architecture *architecture = take_architecture(&rest);

    if (!architecture)
        return;
    log->architecture = architecture->name;
    enum outcome outcome = take_records(&rest, choose_layout(rest, architecture->pointer), log);
    if (outcome != RECORD_WHOLE)
        warnings_add(warnings, WARN_DAMAGE, log->name, 0, "byte %zu: %s; later code has no names",
                     content.len - rest.len,
                     outcome == RECORD_CUT ? "the log is cut short, inside a record"
                                           : "no record can start like this");
}

const struct jitlog_format jitlog_v8 = {
    .name = "v8-log", .summary = "V8 code log", .probe = probe_log, .parse = parse_log};

/* ---- snapshot-code-name,POSITION,"NAME", among other lines ---- */

static enum probe probe_snapshot(struct span head)
{
    return span_starts(head, "snapshot-code-name,") || span_find(head, "\nsnapshot-code-name,")
               ? PROBE_LIKELY
               : PROBE_NO;
}

static void parse_snapshot(struct jitlog *log, struct span content, struct warnings *warnings)
{
    for (uint64_t number = 1; content.len; number++) {
        struct span line = span_trim(span_field(&content, '\n'));
        struct jit_code code = {0};

        if (!span_strip_prefix(&line, "snapshot-code-name,"))
            continue;
        bool has_position = span_to_u64(span_field(&line, ','), &code.start);
        if (has_position && (!span_strip_prefix(&line, "\"") || span_strip_suffix(&line, "\""))) {
            code.name = line;
            vec_push(&log->codes, code);
        } else {
            warnings_add(warnings, WARN_DAMAGE, log->name, number,
                         "expected a position and a name in quotes");
        }
    }
}

const struct jitlog_format jitlog_snapshot = {.name = "v8-snapshot",
                                              .summary = "V8 snapshot log",
                                              .probe = probe_snapshot,
                                              .parse = parse_snapshot};
