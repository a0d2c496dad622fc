/*
 * The default output of bcc's profile and offcputime, and on the right of its stackcount.
 *
 *         vfs_read+0x4f [kernel]              submit_bio
 *         --                                    --
 *         read+0x1a [libc.so.6]               fsync
 *         -                oven (4100)          oven [4100]
 *             3                                 15
 */
#include "formats/readers.h"
#include "formats/text/chain_text.h"
#include "formats/text/frame_syntax.h"
#include "formats/text/text_probe.h"

static const struct tool {
    const char *banner, *metric, *unit;
    bool is_off_cpu; /* and then its ids are those of threads, not of processes */
} tools[] = {
    {.banner = "Sampling at ", .metric = "samples", .unit = "count"},
    {.banner = "Tracing off-CPU time (us)",
     .metric = "time",
     .unit = "microseconds",
     .is_off_cpu = true},
    {.banner = " functions for \"", .metric = "events", .unit = "count"},
};

struct bcc {
    struct load *ld;
    struct builder *b;
    const struct tool *tool; /* NULL without a banner */
    /* Of the record being read: */
    struct chain_text chain;
    uint32_t thread, labels; /* NO_ID and NO_LABELS above its command */
};

/* ---- Lines ---- */

static const struct tool *tool_of_banner(struct span line)
{
    if (!span_starts(line, "Sampling at ") && !span_starts(line, "Tracing "))
        return NULL;
    for (size_t i = 0; i < ARRAY_LEN(tools); i++)
        if (span_find(line, tools[i].banner))
            return &tools[i];
    return NULL;
}

/* Takes off the indent, if there is one, and the echo of the key that ended the recording. */
static bool take_indent(struct span *line)
{
    span_strip_prefix(line, "^C");
    size_t len = line->len;
    *line = span_trim_left(*line);
    return line->len && line->len < len;
}

static bool is_value(struct span text)
{
    return strspn(text.at, "0123456789") >= text.len;
}

/* Under Python 3, some versions print b'name'. */
static struct span unquoted(struct span text)
{
    struct span inner = text;

    return span_strip_prefix(&inner, "b'") && span_strip_suffix(&inner, "'") ? inner : text;
}

/* "-   COMMAND (ID)", or stackcount's "COMMAND [ID]". */
static bool split_command(struct span text, struct span *command, int64_t *id)
{
    bool has_dash = span_strip_prefix(&text, "- ");
    struct span digits;

    return span_strip_suffix(&text, has_dash ? ")" : "]") &&
           span_split_last(text, has_dash ? '(' : '[', command, &digits) &&
           span_to_i64(digits, id) && (!command->len || span_ends(*command, " "));
}

/* "[#N ][ADDRESS ]NAME[+0xOFFSET]", and then " [MODULE]" or libbpf's " (MODULE+0xOFFSET)". */
static uint32_t parse_frame(void *context, struct span text, uint8_t flags)
{
    struct builder *b = context;
    struct span module = SPAN(""), name, last;
    uint64_t address = NO_OFFSET;
    uint32_t offset;

    if (span_starts(text, "#"))
        span_word(&text);
    text = span_trim_left(text);
    if (frame_syntax_take_address(&text, &address) && address >> 48 == 0xffff)
        flags |= FRAME_KERNEL;
    name = text = unquoted(text);
    if (frame_syntax_strip_module(&name, &last) &&
        (offset = frame_syntax_strip_offset(&last)) != NO_ID) {
        text = name;
        module = last;
        address = offset;
    } else if (span_split_last(text, ' ', &name, &last) && span_strip_prefix(&last, "[") &&
               span_strip_suffix(&last, "]") && last.len) {
        text = name;
        module = last;
        address = NO_OFFSET;
    }
    frame_syntax_strip_offset(&text);
    if (span_is(text, "[unknown]"))
        text.len = 0;

    struct frame_text frame = {.name = text, .flags = flags | frame_syntax_module_flags(module)};
    uint32_t mapping = builder_mapping(b, module);
    if (span_is(text, "main") && !frame_syntax_is_library(module))
        builder_set_main(b, mapping);
    return builder_frame(b, mapping, text.len ? NO_OFFSET : address, &frame);
}

/* ---- Records ---- */

static void forget_record(struct bcc *t)
{
    chain_text_clear(&t->chain);
    t->thread = NO_ID;
    t->labels = NO_LABELS;
}

static void abandon_record(struct bcc *t)
{
    if (t->chain.pieces.len || t->thread != NO_ID)
        load_skip(t->ld, "skipped a record that is cut short, and has no value");
    forget_record(t);
}

/* The threads of a process share its id, so the label tells those with other names apart. */
static void on_command(struct bcc *t, struct span command, int64_t id)
{
    t->thread = builder_thread(t->b, t->tool && !t->tool->is_off_cpu ? id : NO_NUMBER, id);
    builder_edit_thread(t->b, t->thread)->name = builder_text(t->b, command);
    t->labels =
        builder_with_label(t->b, NO_LABELS, builder_label(t->b, SPAN(LABEL_THREAD), command));
}

static bool on_value(struct bcc *t, struct span digits)
{
    const struct tool *tool = t->tool ? t->tool : &tools[0];
    int64_t value;

    if (!span_to_i64(digits, &value))
        return load_fail(t->ld, "a value overflows the limit of 64 bits");
    uint32_t metric =
        builder_metric(t->b, span_of(tool->metric), span_of(tool->unit), METRIC_AT_START);
    uint32_t stack = chain_text_stack(&t->chain, t->b, EMPTY_STACK, parse_frame, t->b);
    uint32_t thread = t->thread == NO_ID ? builder_thread(t->b, NO_NUMBER, NO_NUMBER) : t->thread;
    uint32_t sample = builder_labelled_sample(t->b, stack, thread, t->labels,
                                              tool->is_off_cpu ? SAMPLE_BLOCKED : 0);
    forget_record(t);
    return load_weigh(t->ld, sample, metric, decimal_whole(value));
}

/* The kernel's frames come first, so whatever marks the kernel marks all above it too. */
static bool on_frame(struct bcc *t, struct span text)
{
    bool is_divider = span_is(text, "--");

    if (!is_divider && !chain_text_add(&t->chain, t->ld, text))
        return false;
    if (is_divider || span_ends(text, " [kernel]") || span_is(text, "[Missed Kernel Stack]")) {
        t->chain.part_flags = FRAME_KERNEL;
        chain_text_end_part(&t->chain);
    }
    return true;
}

static bool read_line(struct bcc *t, struct span line)
{
    struct span command;
    int64_t id;

    if (!take_indent(&line)) {
        if (span_starts(line, "WARNING: "))
            load_notice(t->ld, "bcc said while recording: %.*s", (int)MIN(line.len, 200), line.at);
        if (!tool_of_banner(line))
            return true;
        if (t->tool) /* else those were the compiler's warnings */
            abandon_record(t);
        forget_record(t);
        t->tool = tool_of_banner(line);
        return true;
    }
    if (is_value(line))
        return on_value(t, line);
    if (t->thread != NO_ID)
        abandon_record(t);
    if (!split_command(line, &command, &id))
        return on_frame(t, line);
    on_command(t, unquoted(span_trim(command)), id);
    return true;
}

static bool bcc_read(struct load *ld)
{
    struct bcc t = {.ld = ld, .b = ld->builder, .thread = NO_ID};
    struct capture *capture = builder_capture(t.b);
    struct span line;
    bool ok = true;

    capture->advice[LACK_THREAD_IDS] = "stackcount -P adds the process.";
    capture->advice[LACK_TIMES] = "bcc's tools sum their samples as they take them.";
    capture->advice[LACK_BLOCKED] = "Record with offcputime to see where threads wait.";
    while (ok && input_line(ld->in, &line))
        ok = read_line(&t, line);
    if (ok)
        abandon_record(&t);
    chain_text_free(&t.chain);
    return ok;
}

/* A value, below a banner or right below the line with a dash. */
static enum probe bcc_probe(struct span head)
{
    bool has_banner = false, after_dash = false;

    if (probe_is_binary(head))
        return PROBE_NO;
    while (head.len) {
        struct span line = span_trim_right(span_field(&head, '\n')), command;
        int64_t id;

        if (!take_indent(&line))
            has_banner |= tool_of_banner(line) && span_ends(line, ".");
        else if (is_value(line) && (has_banner || after_dash))
            return PROBE_SURE;
        else
            after_dash = span_starts(line, "- ") && split_command(line, &command, &id);
    }
    return has_banner ? PROBE_MAYBE : PROBE_NO;
}

const struct reader reader_bcc = {
    .name = "bcc",
    .summary = "the output of bcc's profile, offcputime and stackcount",
    .probe = bcc_probe,
    .read = bcc_read,
    .streams = true,
};
