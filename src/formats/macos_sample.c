/*
 * The call graph that macOS's sample prints. A count's column gives its depth, and what its
 * callees leave of it is its self.
 *
 *     825 Thread_5002: Main Thread   DispatchQueue_1: com.apple.main-thread  (serial)
 *     + 825 start  (in dyld) + 1  [0x7fff737cf3d5]
 *     +   800 bake  (in bakery) + 41  [0x10384b549]  bakery.c:12
 *     +   ! 790 knead  (in bakery) + 12,40,...  [0x100003f0c,0x100003f28,...]
 *     +   25 ???  (in UIKit)  load address 0x185289000 + 0x3c18  [0x18528cc18]
 */
#include "formats/readers.h"
#include "formats/text/frame_syntax.h"

#define HEADING "Analysis of sampling "
#define GRAPH "Call graph:"
#define FIRST_TABLE "Total number in stack"

enum { INDENT = 2 };

/* A line whose callees may still follow. The first is a thread's. */
struct node {
    size_t column;
    int64_t self;
    uint32_t stack;
};

struct sample {
    struct load *ld;
    struct builder *b;
    uint32_t metric, process;
    int64_t pid;
    struct idmap queue_threads;
    enum { OUTSIDE_GRAPH, IN_GRAPH, AFTER_BLANK } place;
    VEC(struct node) path;
    uint32_t thread, labels; /* of the tree in hand */
};

/* Takes what precedes the mark, and the mark; or else all that is left. */
static struct span take_until(struct span *rest, const char *mark)
{
    const char *at = span_find(*rest, mark);
    struct span taken = at ? span_between(rest->at, at) : *rest;

    *rest = span_from(*rest, taken.len + strlen(mark));
    return taken;
}

static void read_heading(struct sample *s, struct span line)
{
    if (span_strip_prefix(&line, HEADING)) {
        s->process = builder_text(s->b, take_until(&line, " (pid "));
        if (!span_to_i64(take_until(&line, ") every "), &s->pid))
            s->pid = NO_NUMBER;
        builder_fact(s->b, "period", "%.*s", SPAN_BRIEF(line));
    } else if (span_strip_prefix(&line, "Path:")) {
        builder_set_main(s->b, builder_mapping(s->b, span_basename(span_trim(line))));
    } else if (span_strip_prefix(&line, "Date/Time:")) {
        builder_fact(s->b, "recorded", "%.*s", SPAN_BRIEF(span_trim(line)));
    } else if (span_is(line, GRAPH)) {
        s->place = IN_GRAPH;
    }
}

/* "ID: NAME   DispatchQueue_1: QUEUE  (serial)". A queue that moved about has no ID. */
static void read_thread(struct sample *s, struct span line)
{
    struct span name = take_until(&line, "   DispatchQueue_"), id = span_field(&name, ':');
    int64_t tid;

    span_field(&line, ':');
    struct span queue = span_trim(take_until(&line, "  ("));
    s->labels = builder_with_label(s->b, NO_LABELS, builder_label(s->b, SPAN("queue"), queue));
    name = span_trim(name);
    s->thread = span_to_i64(id, &tid) ? builder_thread(s->b, s->pid, tid)
                                      : load_named_thread(s->ld, &s->queue_threads,
                                                          name.len    ? name
                                                          : queue.len ? queue
                                                                      : id);

    struct thread *thread = builder_edit_thread(s->b, s->thread);
    if (name.len || !thread->name)
        thread->name = builder_text(s->b, name.len ? name : queue);
    thread->pid = s->pid;
    thread->process = s->process;
}

/* The first of "0x3c18,0x3c20,...". */
static uint64_t first_number(struct span list)
{
    uint64_t number;

    list = span_field(&list, ',');
    return span_to_hex(span_word(&list), &number) ? number : NO_OFFSET;
}

static uint32_t read_frame(struct sample *s, struct span line)
{
    struct span label = take_until(&line, "  [0x"), addresses = span_field(&line, ']');
    struct frame_text frame = {.name = take_until(&label, "  (in "), .flags = FRAME_SYMBOL};
    struct span module = {0}, offsets = {0};
    uint64_t offset = NO_OFFSET;

    span_split_last(label, ')', &module, &offsets);
    frame_syntax_position(span_trim(line), &frame);
    if (span_is(frame.name, "???")) {
        frame = (struct frame_text){.flags = span_is(module, "<unknown binary>") ? FRAME_JIT : 0};
        take_until(&offsets, " + ");
        offset = first_number(offsets.len ? offsets : addresses);
    }
    return builder_frame(s->b, builder_mapping(s->b, module), offset, &frame);
}

/* Ends the nodes at this column and beyond. */
static bool close_nodes(struct sample *s, size_t column)
{
    while (s->path.len && vec_last(&s->path).column >= column) {
        struct node node = s->path.at[--s->path.len];

        if (node.self &&
            !load_weigh(s->ld, builder_labelled_sample(s->b, node.stack, s->thread, s->labels, 0),
                        s->metric, decimal_whole(node.self)))
            return false;
    }
    return true;
}

static void add_callee(struct sample *s, struct node node, struct span label)
{
    struct node *caller = &vec_last(&s->path);

    if (node.column != caller->column + INDENT)
        load_skip(s->ld, "a level is missing above this line, so its caller is in doubt");
    if (node.self > caller->self)
        load_skip(s->ld, "callees have more samples than their caller; the excess is left out");
    node.self = MIN(node.self, caller->self);
    caller->self -= node.self;
    if (caller->stack != EMPTY_STACK) { /* a name's location has no offset that this could move */
        struct location *call = builder_edit_location(s->b, builder_leaf(s->b, caller->stack));

        call->is_return = call->offset != NO_OFFSET && call->offset > 0;
    }
    node.stack = builder_stack(s->b, caller->stack, read_frame(s, label));
    vec_push(&s->path, node);
}

/* Takes the marks and the count, and leaves the label. */
static bool take_node(struct span *line, struct node *node)
{
    while (node->column < line->len && strchr(" +!:|", line->at[node->column]))
        node->column++;
    *line = span_from(*line, node->column);

    bool has_count = span_to_i64(span_word(line), &node->self) && node->self >= 0;
    *line = span_trim_left(*line);
    return has_count && line->len;
}

static bool read_graph_line(struct sample *s, struct span line)
{
    struct node node = {.stack = EMPTY_STACK};
    struct span label = line;

    if (!take_node(&label, &node)) {
        if (line.len && s->place == IN_GRAPH && !span_starts(line, FIRST_TABLE)) {
            load_skip(s->ld, "expected a count, and a thread or a frame");
            return true;
        }
        s->place = line.len ? OUTSIDE_GRAPH : AFTER_BLANK;
        return line.len == 0 || close_nodes(s, 0);
    }
    s->place = IN_GRAPH;
    if (s->ld->in->unterminated && !span_find(label, "]")) /* its name or id may be cut */
        return true;

    bool is_thread = !span_find(label, "  (in ") && span_strip_prefix(&label, "Thread_");
    if (!close_nodes(s, is_thread ? 0 : node.column))
        return false;
    if (is_thread) {
        read_thread(s, label);
        vec_push(&s->path, node);
    } else if (s->path.len) {
        add_callee(s, node, label);
    } else {
        load_skip(s->ld, "this frame is in no thread");
    }
    return load_check_depth(s->ld, s->path.len);
}

static bool sample_read(struct load *ld)
{
    struct sample s = {.ld = ld, .b = ld->builder, .pid = NO_NUMBER};
    struct capture *capture = builder_capture(s.b);
    struct span line;
    bool ok = true;

    capture->advice[LACK_TIMES] = "sample keeps only sums; record with samply.";
    capture->advice[LACK_BLOCKED] = "No sample ends in a known wait; B marks a function as one.";
    s.metric = builder_metric(s.b, SPAN("samples"), SPAN("count"), METRIC_AT_START);
    while (ok && input_line(ld->in, &line)) {
        if (s.place != OUTSIDE_GRAPH)
            ok = read_graph_line(&s, line);
        if (s.place == OUTSIDE_GRAPH)
            read_heading(&s, span_trim_left(line));
    }
    if (ok && s.place == IN_GRAPH)
        load_damage(ld, "the file ends inside the call graph; the samples of any frames that are "
                        "lost count for their callers, and later threads are missing");
    ok = ok && close_nodes(&s, 0);
    vec_free(&s.path);
    idmap_free(&s.queue_threads);
    return ok;
}

/* What people paste often starts at the graph. */
static enum probe sample_probe(struct span head)
{
    enum { MOST_LINES = 200 };

    for (int i = 0; i < MOST_LINES && head.len; i++) {
        struct node node = {0};

        if (span_is(span_trim(span_field(&head, '\n')), GRAPH)) {
            head = span_trim_left(head);
            return take_node(&head, &node) && span_starts(head, "Thread_") ? PROBE_SURE : PROBE_NO;
        }
    }
    return PROBE_NO;
}

const struct reader reader_macos_sample = {
    .name = "macos-sample",
    .summary = "the call graph of macOS's sample and Activity Monitor",
    .probe = sample_probe,
    .read = sample_read,
};
