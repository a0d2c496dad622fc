/*
 * Netflix's nflxprofile: a protobuf of nodes, and of arrays with an item for each sample. What a
 * node means is said last, so the file is held whole, and a node is read when it is first used.
 */
#include <inttypes.h>
#include <math.h>

#include "base/human.h"
#include "base/limits.h"
#include "formats/readers.h"
#include "io/protobuf.h"
#include "names/v8name.h"

enum profile_field {
    START_TIME = 1,
    END_TIME,
    SAMPLES,
    TIME_DELTAS,
    NODES,
    TITLE,
    DESCRIPTION,
    PARAMS,
    SAMPLE_CPUS,
    SAMPLE_PIDS,
    SAMPLE_TIDS,
    SAMPLE_VALUES,
    IDLE_COUNT,
};

enum { ENTRY_KEY = 1, ENTRY_VALUE };
enum { NODE_NAME = 1, NODE_CHILDREN = 3, NODE_LIBTYPE, NODE_PARENT, NODE_PID, NODE_TID, NODE_CPU };
enum { NODE_STACK = 10, NODE_FILE };
enum { CALL_NAME = 1, CALL_LIBTYPE, CALL_FILE };
enum { FILE_NAME = 1, FILE_LINE, FILE_COLUMN };

/* The three ways from a node to its stack. */
enum shape { BY_CHILDREN, BY_PARENT, BY_STACK };

enum { ROOT_ID = 0 };

struct node {
    struct span message;
    uint64_t id, parent;
    int64_t pid, tid, cpu;
    uint32_t stack, depth; /* NO_ID until it is known */
    uint32_t process;      /* text */
    uint32_t labels;       /* a label set with that name */
    bool is_pending;       /* its stack waits for its parent's */
};

struct nflx {
    struct load *ld;
    struct builder *b;
    struct span file;
    bool is_cut, has_long_text;
    double start, end;
    u64_vec samples, deltas, cpus, pids, tids, values;
    VEC(struct node) nodes;
    struct idmap node_of_id, label_of_cpu;
    bool says_stack, says_parent, has_stacks, has_parents;
    enum shape shape;
    id_vec pending;
    struct memo calls[2]; /* by whether they come from V8 */
};

static enum probe nflx_probe(struct span head)
{
    struct pb_scanner scanner = pb_scan(head);
    struct pb_field field;
    uint32_t count = 0;

    while (pb_next(&scanner, &field)) {
        if (++count <= END_TIME && (field.number != count || field.wire != PB_FIXED64))
            return PROBE_NO;
        if (field.number == NODES && field.wire == PB_BYTES)
            return PROBE_SURE;
    }
    if (count < END_TIME || scanner.state == PB_MALFORMED)
        return PROBE_NO;
    return field.number <= IDLE_COUNT ? PROBE_LIKELY : PROBE_NO;
}

/* The last field of a message with this number; one that is empty and 0 if there is none. */
static struct pb_field field_in(struct span message, uint32_t number)
{
    struct pb_scanner scanner = pb_scan(message);
    struct pb_field field, found = {.bytes = SPAN("")};

    while (pb_next(&scanner, &field))
        if (field.number == number)
            found = field;
    return found;
}

/* ---- Indexing ---- */

static bool index_node(struct nflx *n, struct span entry)
{
    struct node node = {.message = field_in(entry, ENTRY_VALUE).bytes,
                        .pid = NO_NUMBER,
                        .tid = NO_NUMBER,
                        .cpu = NO_NUMBER,
                        .stack = NO_ID};
    struct pb_scanner scanner = pb_scan(node.message);
    struct pb_field field;
    uint64_t key[ENTRY_KEY + 1];

    while (pb_next(&scanner, &field)) {
        n->has_long_text |= field.bytes.len > LIMIT_TEXT;
        n->has_stacks |= field.number == NODE_STACK;
        n->has_parents |= field.number == NODE_PARENT;
        if (field.number == NODE_PARENT)
            node.parent = field.value;
        else if (field.number == NODE_PID)
            node.pid = (uint32_t)field.value;
        else if (field.number == NODE_TID)
            node.tid = (uint32_t)field.value;
        else if (field.number == NODE_CPU)
            node.cpu = (uint32_t)field.value;
    }
    if (scanner.state != PB_OK || !pb_integers(entry, key, ARRAY_LEN(key)))
        return false;
    node.id = key[ENTRY_KEY];
    *idmap_slot(&n->node_of_id, node.id) = (uint32_t)n->nodes.len;
    vec_push(&n->nodes, node);
    return true;
}

static void read_param(struct nflx *n, struct span entry)
{
    struct span key = field_in(entry, ENTRY_KEY).bytes;
    bool is_true = span_is(field_in(entry, ENTRY_VALUE).bytes, "true");

    n->says_stack |= is_true && span_is(key, "has_node_stack");
    n->says_parent |= is_true && span_is(key, "has_parent");
}

static void note_text(struct nflx *n, const char *name, struct span text)
{
    if (text.len)
        builder_fact(n->b, name, "%.*s", (int)MIN(text.len, 1000), text.at);
}

static bool index_field(struct nflx *n, const struct pb_field *field)
{
    switch (field->number) {
    case START_TIME:
        n->start = pb_double(field->value);
        return field->wire == PB_FIXED64;
    case END_TIME:
        n->end = pb_double(field->value);
        return field->wire == PB_FIXED64;
    case SAMPLES:
        return pb_repeated(field, PB_VARINT, &n->samples);
    case TIME_DELTAS:
        return pb_repeated(field, PB_FIXED64, &n->deltas);
    case SAMPLE_CPUS:
        return pb_repeated(field, PB_VARINT, &n->cpus);
    case SAMPLE_PIDS:
        return pb_repeated(field, PB_VARINT, &n->pids);
    case SAMPLE_TIDS:
        return pb_repeated(field, PB_VARINT, &n->tids);
    case SAMPLE_VALUES:
        return pb_repeated(field, PB_VARINT, &n->values);
    case NODES:
        return field->wire == PB_BYTES && index_node(n, field->bytes);
    case PARAMS:
        read_param(n, field->bytes);
        return true;
    case TITLE:
    case DESCRIPTION:
        note_text(n, field->number == TITLE ? "title" : "description", field->bytes);
        return true;
    case IDLE_COUNT:
        builder_fact(n->b, "idle samples left out", "%s", human_count((uint32_t)field->value).text);
        return true;
    default:
        return true;
    }
}

static void index_file(struct nflx *n)
{
    struct pb_scanner scanner = pb_scan(n->file);
    struct pb_field field;
    size_t offset = 0;

    for (; pb_next(&scanner, &field); offset = n->file.len - scanner.rest.len)
        if (!index_field(n, &field))
            load_damage(n->ld, "byte %zu: field %u is damaged", offset, field.number);
    n->is_cut = scanner.state != PB_OK;
    if (n->is_cut)
        load_damage(n->ld, "byte %zu: %s; what follows is lost", offset,
                    scanner.state == PB_CUT ? "the file is cut short"
                                            : "this is no protobuf field");
}

/* Without a flag, only children should be there; but a file that is cut has lost its flags. */
static enum shape shape_of(struct nflx *n)
{
    if (n->says_stack || n->says_parent)
        return n->says_stack ? BY_STACK : BY_PARENT;

    uint32_t root = idmap_get(&n->node_of_id, ROOT_ID);
    if (root != NO_ID && field_in(n->nodes.at[root].message, NODE_CHILDREN).number && !n->is_cut)
        return BY_CHILDREN;
    return n->has_stacks ? BY_STACK : n->has_parents ? BY_PARENT : BY_CHILDREN;
}

static void adopt_children(struct nflx *n)
{
    u64_vec children = {0};

    for (size_t i = 0; i < n->nodes.len; i++)
        n->nodes.at[i].parent = ROOT_ID;
    for (size_t i = 0; i < n->nodes.len; i++) {
        struct pb_scanner scanner = pb_scan(n->nodes.at[i].message);
        struct pb_field field;

        children.len = 0;
        while (pb_next(&scanner, &field))
            if (field.number == NODE_CHILDREN && !pb_repeated(&field, PB_VARINT, &children))
                load_damage(n->ld, "node %" PRIu64 " has a damaged list of children",
                            n->nodes.at[i].id);
        for (size_t k = 0; k < children.len; k++) {
            uint32_t child = idmap_get(&n->node_of_id, children.at[k]);

            if (child != NO_ID)
                n->nodes.at[child].parent = n->nodes.at[i].id;
        }
    }
    vec_free(&children);
}

/* ---- Frames and stacks ---- */

/* The V8 converter has its own use for the types, and perf's calls "[unknown]" the kernel. */
static void apply_libtype(struct frame_text *frame, struct span libtype, bool from_v8)
{
    if (span_is(libtype, "jit"))
        frame->flags = FRAME_JIT;
    else if (span_is(libtype, "inlined"))
        frame->flags = FRAME_JIT | FRAME_INLINED;
    else if (span_is(libtype, "kernel") && from_v8)
        frame->category = SPAN("built-in");
    else if (span_is(libtype, "user") && from_v8)
        frame->category = SPAN("node_modules");
    else if (span_is(libtype, "kernel") && frame->name.len)
        frame->flags = FRAME_KERNEL;
}

static uint32_t location_of(struct nflx *n, struct span name, struct span libtype, struct span file,
                            bool from_v8)
{
    struct frame_text frame = {.name = name, .file = field_in(file, FILE_NAME).bytes};
    uint64_t line = field_in(file, FILE_LINE).value;
    struct v8_name v8;

    if (frame.file.len && line < INT32_MAX)
        frame.line = (uint32_t)line + from_v8; /* V8 counts from 0 */
    if (frame.line && from_v8)                 /* other writers may give the line being run */
        frame.start = source_start(frame.line, (uint32_t)field_in(file, FILE_COLUMN).value + 1);
    if (span_is(name, "[unknown]"))
        frame.name.len = 0;
    else if (name.len == 0 && (from_v8 || frame.file.len))
        frame.name = SPAN("(anonymous)");
    else if (!frame.file.len && v8_name_split(name, &v8))
        frame = (struct frame_text){.name = v8.marked,
                                    .file = v8.script,
                                    .line = v8.line,
                                    .start = source_start(v8.line, v8.column)};
    apply_libtype(&frame, libtype, from_v8);
    return builder_frame(n->b, NO_MAPPING, NO_OFFSET, &frame);
}

static uint32_t own_location(struct nflx *n, struct span node)
{
    return location_of(n, field_in(node, NODE_NAME).bytes, field_in(node, NODE_LIBTYPE).bytes,
                       field_in(node, NODE_FILE).bytes, false);
}

static uint32_t call_location(struct nflx *n, struct span call, bool from_v8)
{
    uint32_t *location = memo_slot(&n->calls[from_v8], hash_digest(call));

    if (*location == NO_ID)
        *location =
            location_of(n, field_in(call, CALL_NAME).bytes, field_in(call, CALL_LIBTYPE).bytes,
                        field_in(call, CALL_FILE).bytes, from_v8);
    return *location;
}

static void read_whole_stack(struct nflx *n, struct node *node)
{
    struct pb_scanner scanner = pb_scan(node->message);
    struct pb_field field;
    struct span process = field_in(node->message, NODE_NAME).bytes;
    bool from_v8 = false;

    node->process = builder_text(n->b, process);
    if (!span_is(process, "(root)")) /* which the V8 converter may write there */
        node->labels =
            builder_with_label(n->b, NO_LABELS, builder_label(n->b, SPAN(LABEL_PROCESS), process));
    node->stack = builder_stack(n->b, EMPTY_STACK, own_location(n, node->message));
    node->depth = 1;
    while (node->depth <= LIMIT_CHAIN && pb_next(&scanner, &field)) {
        if (field.number != NODE_STACK)
            continue;
        if (node->depth++ == 1)
            from_v8 = span_is(field_in(field.bytes, CALL_NAME).bytes, "(root)");
        node->stack = builder_stack(n->b, node->stack, call_location(n, field.bytes, from_v8));
    }
}

/* NULL for the root, and for a node that is missing. */
static struct node *find_node(struct nflx *n, uint64_t id)
{
    uint32_t row = id == ROOT_ID ? NO_ID : idmap_get(&n->node_of_id, id);

    if (row == NO_ID && id != ROOT_ID && !n->is_cut)
        load_damage(n->ld, "node %" PRIu64 " is used but not defined", id);
    return row == NO_ID ? NULL : &n->nodes.at[row];
}

/* Climbs to a node whose stack is known, and gives those on the way theirs. */
static void follow_parents(struct nflx *n, struct node *node)
{
    for (; node && node->stack == NO_ID && !node->is_pending; node = find_node(n, node->parent)) {
        node->is_pending = true;
        vec_push(&n->pending, (uint32_t)(node - n->nodes.at));
    }
    if (node && node->stack == NO_ID) {
        load_damage(n->ld, "node %" PRIu64 " is its own ancestor; its chain is cut there",
                    node->id);
        node = NULL;
    }
    while (n->pending.len) {
        struct node *child = &n->nodes.at[n->pending.at[--n->pending.len]];

        child->stack =
            builder_stack(n->b, node ? node->stack : EMPTY_STACK, own_location(n, child->message));
        child->depth = node ? node->depth + 1 : 1;
        node = child;
    }
}

/* ---- Samples ---- */

/* A double holds a time since 1970 only to a fraction of a microsecond, which is noise. */
static int64_t nanoseconds_of(long double seconds)
{
    const long double farthest = LIMIT_TIME / 1e9L;

    seconds = fmaxl(fminl(seconds, farthest), -farthest);
    return fabsl(seconds) > 1e6L ? llroundl(seconds * 1e6L) * 1000 : llroundl(seconds * 1e9L);
}

/* An array that has not one item for each sample cannot be matched with them. */
static void check_length(struct nflx *n, u64_vec *array, const char *name)
{
    if (array->len && array->len != n->samples.len) {
        load_damage(n->ld, "%s has %zu items for %zu samples, and is not used", name, array->len,
                    n->samples.len);
        array->len = 0;
    }
}

static void check_arrays(struct nflx *n)
{
    bool is_finite = isfinite(n->start);

    check_length(n, &n->deltas, "time_deltas");
    check_length(n, &n->cpus, "samples_cpu");
    check_length(n, &n->pids, "samples_pid");
    check_length(n, &n->tids, "samples_tid");
    check_length(n, &n->values, "samples_value");
    for (size_t i = 0; i < n->deltas.len; i++)
        is_finite &= isfinite(pb_double(n->deltas.at[i])) != 0;
    if (!is_finite) {
        load_damage(n->ld, "a time is not a finite number, so times are not used");
        n->deltas.len = 0;
    }
}

static uint32_t thread_of(struct nflx *n, size_t index, const struct node *node)
{
    int64_t pid = n->pids.len ? (uint32_t)n->pids.at[index] : node->pid;
    int64_t tid = n->tids.len ? (uint32_t)n->tids.at[index] : node->tid;
    uint32_t thread = builder_thread(n->b, pid, tid == NO_NUMBER ? pid : tid);

    if (node->process && (pid != NO_NUMBER || tid != NO_NUMBER))
        builder_edit_thread(n->b, thread)->name = node->process;
    return thread;
}

static uint32_t labels_of(struct nflx *n, size_t index, const struct node *node)
{
    int64_t cpu = n->cpus.len ? (uint32_t)n->cpus.at[index] : node->cpu;

    if (cpu == NO_NUMBER)
        return node->labels;

    uint32_t label = idmap_get(&n->label_of_cpu, (uint64_t)cpu);
    if (label == NO_ID) {
        label = builder_number_label(n->b, SPAN(LABEL_CPU), cpu, SPAN(""));
        if (label != NO_ID)
            *idmap_slot(&n->label_of_cpu, (uint64_t)cpu) = label;
    }
    return builder_with_label(n->b, node->labels, label);
}

/* NO_ID, with the load failed, if its chain is too deep. */
static uint32_t add_sample(struct nflx *n, size_t index)
{
    struct node absent = {
        .pid = NO_NUMBER, .tid = NO_NUMBER, .cpu = NO_NUMBER, .stack = EMPTY_STACK};
    struct node *node = find_node(n, n->samples.at[index]);

    if (!node)
        node = &absent;
    else if (node->stack == NO_ID && n->shape == BY_STACK)
        read_whole_stack(n, node);
    else if (node->stack == NO_ID)
        follow_parents(n, node);
    if (!load_check_depth(n->ld, node->depth))
        return NO_ID;
    return builder_labelled_sample(n->b, node->stack, thread_of(n, index, node),
                                   labels_of(n, index, node), 0);
}

static bool add_samples(struct nflx *n)
{
    uint32_t count = builder_metric(n->b, SPAN("samples"), SPAN("count"), METRIC_AT_START);
    uint32_t value =
        n->values.len ? builder_metric(n->b, SPAN("value"), SPAN("count"), METRIC_AT_START) : NO_ID;
    long double elapsed = 0;

    for (size_t i = 0; i < n->samples.len; i++) {
        uint32_t sample = add_sample(n, i);

        if (sample == NO_ID || !load_weigh(n->ld, sample, count, decimal_whole(1)) ||
            !progress_step(n->ld->progress, "samples", i, n->samples.len, n->ld->err))
            return false;
        if (n->values.len && n->values.at[i] > INT64_MAX)
            return load_fail(n->ld, "a sample's value overflows the limit of 64 bits");
        if (n->values.len &&
            !load_weigh(n->ld, sample, value, decimal_whole((int64_t)n->values.at[i])))
            return false;
        if (n->deltas.len) {
            elapsed += pb_double(n->deltas.at[i]);
            builder_time(n->b, sample, nanoseconds_of(n->start + elapsed), 0);
        }
    }
    return true;
}

static void describe_capture(const struct nflx *n, struct capture *capture)
{
    if (n->deltas.len) {
        capture->start = nanoseconds_of(n->start);
        capture->end = isfinite(n->end) ? nanoseconds_of(n->end) : NO_TIME;
    }
    capture->advice[LACK_TIMES] = "Its writer must fill in time_deltas.";
    capture->advice[LACK_THREAD_IDS] = "Its writer must fill in samples_tid.";
    capture->advice[LACK_BLOCKED] =
        "Writers of this format leave idle samples out; open the recording that it was made from.";
}

static bool nflx_read(struct load *ld)
{
    struct nflx n = {.ld = ld, .b = ld->builder};

    if (!input_peek_all(ld->in, ld->request->symbols.max_size, &n.file))
        return false;
    index_file(&n);
    check_arrays(&n);
    n.shape = shape_of(&n);
    if (n.shape == BY_CHILDREN)
        adopt_children(&n);
    describe_capture(&n, builder_capture(n.b));

    bool ok = n.has_long_text
                  ? load_fail(ld, "a string is longer than the limit of %d MiB", LIMIT_TEXT >> 20)
                  : add_samples(&n);
    vec_free(&n.samples);
    vec_free(&n.deltas);
    vec_free(&n.cpus);
    vec_free(&n.pids);
    vec_free(&n.tids);
    vec_free(&n.values);
    vec_free(&n.nodes);
    vec_free(&n.pending);
    idmap_free(&n.node_of_id);
    idmap_free(&n.label_of_cpu);
    memo_free(&n.calls[false]);
    memo_free(&n.calls[true]);
    return ok;
}

const struct reader reader_nflxprofile = {
    .name = "nflxprofile",
    .summary = "Netflix's protobuf profile, as FlameScope reads it",
    .probe = nflx_probe,
    .read = nflx_read,
};
