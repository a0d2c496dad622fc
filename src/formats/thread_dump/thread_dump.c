/*
 * Thread dumps, one or many, perhaps amid a log. Each thread of each dump is a sample. Any header
 * starts a thread and chooses the dialect for the lines below it, so banners are not needed.
 */
#include <inttypes.h>

#include "formats/readers.h"
#include "formats/text/chain_text.h"
#include "formats/text/frame_syntax.h"
#include "formats/text/text_probe.h"
#include "formats/thread_dump/dialect.h"

static const struct dialect *const dialects[] = {&dialect_java, &dialect_go, &dialect_gdb,
                                                 &dialect_eu_stack, &dialect_py_spy};

struct dump {
    struct load *ld;
    struct builder *b;
    uint32_t metric;
    struct buf deadlocked; /* the names in the report being read */
    bool in_deadlock;
    struct memo told;
    /* Of the thread being read: */
    const struct dialect *dialect; /* NULL between threads */
    int64_t id;
    struct buf name, state, scratch;
    struct chain_text chain;
    bool is_blocked, after_blank;
};

static const struct dialect *dialect_of(struct span line, struct dump_header *header)
{
    for (size_t i = 0; i < ARRAY_LEN(dialects); i++) {
        *header = (struct dump_header){0};
        if (dialects[i]->header(line, header))
            return dialects[i];
    }
    return NULL;
}

/* ---- Threads ---- */

static bool parse_frame(struct dump *d, struct span text, struct dump_frame *frame)
{
    buf_clear(&d->scratch);
    *frame = (struct dump_frame){.address = NO_OFFSET, .scratch = &d->scratch};
    return d->dialect->frame(text, frame);
}

static uint32_t locate_frame(void *context, struct span text, uint8_t flags)
{
    struct dump *d = context;
    struct dump_frame frame;

    (void)flags;
    parse_frame(d, text, &frame);
    uint32_t mapping = builder_mapping(d->b, frame.module);
    if (span_is(frame.text.name, "main") && !frame_syntax_is_library(frame.module))
        builder_set_main(d->b, mapping);
    /* Nothing says where a module was loaded, so an address is no offset in it. */
    bool is_bare = !frame.text.name.len && !frame.module.len;
    return builder_frame(d->b, mapping, is_bare ? frame.address : NO_OFFSET, &frame.text);
}

static struct span waits_for(struct span state)
{
    if (span_is(state, "BLOCKED") || span_starts(state, "sync.Mutex.") ||
        span_starts(state, "sync.RWMutex."))
        return SPAN(WAIT_FOR_LOCK);
    return span_starts(state, "chan ") || span_starts(state, "select") ? SPAN("a channel")
                                                                       : SPAN("");
}

static bool add_sample(struct dump *d)
{
    uint32_t thread = builder_thread(d->b, NO_NUMBER, d->id);
    uint32_t state = builder_label(d->b, SPAN(LABEL_STATE), buf_span(&d->state));
    uint32_t wait = builder_label(d->b, SPAN(LABEL_WAIT), waits_for(buf_span(&d->state)));
    uint32_t labels = builder_with_label(d->b, builder_with_label(d->b, NO_LABELS, state), wait);
    uint32_t stack = chain_text_stack(&d->chain, d->b, EMPTY_STACK, locate_frame, d);

    if (d->name.len)
        builder_edit_thread(d->b, thread)->name = builder_text(d->b, buf_span(&d->name));
    return load_weigh(
        d->ld,
        builder_labelled_sample(d->b, stack, thread, labels, d->is_blocked ? SAMPLE_BLOCKED : 0),
        d->metric, decimal_whole(1));
}

static bool end_thread(struct dump *d)
{
    bool ok = !d->chain.pieces.len || add_sample(d);

    d->dialect = NULL;
    return ok;
}

static void begin_thread(struct dump *d, const struct dialect *dialect, struct dump_header header)
{
    d->dialect = header.id == NO_NUMBER ? NULL : dialect;
    d->id = header.id;
    buf_clear(&d->name);
    buf_add(&d->name, header.name);
    buf_clear(&d->state);
    buf_add(&d->state, header.state);
}

/* Without its outer frames, a stack would seem to start where the file stops. */
static void drop_cut_thread(struct dump *d)
{
    load_skip(d->ld, "left out thread %" PRId64 ": the file ends inside its stack", d->id);
    chain_text_clear(&d->chain);
    d->dialect = NULL;
}

static bool on_thread_line(struct dump *d, struct span line)
{
    enum { MOST_ABOVE = 4096 }; /* or a long frame would be searched again for every line */
    struct span above = chain_text_last(&d->chain);

    switch (d->dialect->classify(&line, span_from(above, above.len - MIN(above.len, MOST_ABOVE)))) {
    case DUMP_STATE:
        buf_clear(&d->state);
        buf_add(&d->state, line);
        return true;
    case DUMP_FRAME:
        if (!d->chain.pieces.len)
            d->is_blocked =
                d->dialect->is_blocked && d->dialect->is_blocked(buf_span(&d->state), line);
        return chain_text_add(&d->chain, d->ld, line);
    case DUMP_MORE:
        return chain_text_extend(&d->chain, d->ld, line);
    case DUMP_PARTIAL:
        if (d->ld->in->unterminated)
            drop_cut_thread(d);
        return true;
    case DUMP_RESTART:
        chain_text_clear(&d->chain);
        return true;
    case DUMP_FOREIGN:
        return !(d->dialect->ends_at_gap && d->after_blank) || end_thread(d);
    case DUMP_END:
        return end_thread(d);
    case DUMP_DETAIL:
        break;
    }
    return true;
}

/* ---- What a dump says beside its threads ---- */

/* A loop of dumps repeats it. */
static void tell_once(struct dump *d, const char *fact, const char *what, struct span text)
{
    enum { MOST_BYTES = 300 };
    uint32_t *told = memo_slot(&d->told, hash_digest(text));

    if (*told != NO_ID)
        return;
    *told = 0;
    buf_clear(&d->scratch);
    buf_printf(&d->scratch, "%s%.*s%s", what, (int)MIN(text.len, MOST_BYTES), text.at,
               text.len > MOST_BYTES ? "..." : "");
    load_notice(d->ld, "%s", buf_text(&d->scratch));
    if (fact)
        builder_fact(d->b, fact, "%s", buf_text(&d->scratch));
}

static void end_deadlock(struct dump *d)
{
    if (d->in_deadlock)
        tell_once(d, FACT_DEADLOCK, "the JVM found a deadlock", buf_span(&d->deadlocked));
    d->in_deadlock = false;
    buf_clear(&d->deadlocked);
}

static void on_remark(struct dump *d, struct span line)
{
    if (span_is(line, "Found one Java-level deadlock:")) {
        end_deadlock(d);
        d->in_deadlock = true;
    } else if (span_starts(line, "Java stack information for ")) {
        end_deadlock(d);
    } else if (d->in_deadlock && span_starts(line, "\"") && span_strip_suffix(&line, ":")) {
        buf_puts(&d->deadlocked, d->deadlocked.len ? ", " : " of ");
        buf_add(&d->deadlocked, line);
    } else if (span_is(line, "fatal error: all goroutines are asleep - deadlock!")) {
        tell_once(d, FACT_DEADLOCK, "Go found a deadlock: ", SPAN("all goroutines are asleep"));
    } else if (span_ends(line, "goroutine running on other thread; stack unavailable")) {
        tell_once(d, NULL, "left out running goroutines: ", SPAN("Go printed no stack for them"));
    }
}

/* ---- The file ---- */

static bool read_line(struct dump *d, struct span line)
{
    struct dump_header header;
    const struct dialect *dialect = dialect_of(line, &header);

    if (dialect) {
        bool ok = end_thread(d);

        end_deadlock(d);
        begin_thread(d, dialect, header);
        return ok;
    }
    on_remark(d, line);
    return !d->dialect || on_thread_line(d, line);
}

static bool thread_dump_read(struct load *ld)
{
    struct dump d = {.ld = ld, .b = ld->builder};
    struct capture *capture = builder_capture(d.b);
    struct dump_frame last;
    struct span line;
    bool ok = true;

    capture->is_dump = true;
    capture->advice[LACK_TIMES] = "A thread dump is one moment. --split capture compares moments "
                                  "that are in separate files.";
    d.metric = builder_metric(d.b, SPAN("samples"), SPAN("count"), METRIC_AT_START);
    while (ok && input_line(ld->in, &line)) {
        ok = !line.len || read_line(&d, line);
        d.after_blank = !line.len;
    }
    if (ok && d.chain.pieces.len && !parse_frame(&d, chain_text_last(&d.chain), &last))
        drop_cut_thread(&d);
    ok = ok && end_thread(&d);
    end_deadlock(&d);
    chain_text_free(&d.chain);
    memo_free(&d.told);
    buf_free(&d.deadlocked);
    buf_free(&d.name);
    buf_free(&d.state);
    buf_free(&d.scratch);
    return ok;
}

/* A header, and soon below it a frame of its dialect. A panic amid folded stacks does not count. */
static enum probe thread_dump_probe(struct span head)
{
    enum { MOST_LINES_BETWEEN = 8 };
    const struct dialect *open = NULL;
    size_t between = 0;
    struct span whole = head;

    if (probe_is_binary(head))
        return PROBE_NO;
    while (head.len) {
        struct span line = span_trim_right(span_field(&head, '\n'));
        struct dump_header header;
        const struct dialect *dialect = dialect_of(line, &header);

        if (dialect) {
            open = dialect;
            between = 0;
        } else if (open && line.len && between++ <= MOST_LINES_BETWEEN &&
                   open->classify(&line, SPAN("")) == DUMP_FRAME) {
            return reader_folded.probe(whole) == PROBE_NO ? PROBE_SURE : PROBE_NO;
        }
    }
    return PROBE_NO;
}

const struct reader reader_thread_dump = {
    .name = "thread-dump",
    .summary = "thread dumps of Java, Go, gdb, eu-stack and py-spy",
    .probe = thread_dump_probe,
    .read = thread_dump_read,
    .streams = true,
};
