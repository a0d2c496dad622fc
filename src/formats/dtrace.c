/*
 * DTrace's stack aggregations: frames, leaf first, then a value. Keys that are no stacks are
 * labels, and together name the sample's thread.
 *
 *       bash                         a key
 *                   unix`copyin+0x8  the kernel's part
 *
 *                   bash`main+0x90   the process's part
 *                    12              the value
 *
 * A number may be a key too, so it is held until the next line shows which it is.
 */
#include "formats/readers.h"
#include "formats/text/chain_text.h"
#include "formats/text/entry_keys.h"
#include "formats/text/frame_syntax.h"

enum { FRAME_INDENT = 8 }; /* keys have less, and frames usually 14 */

struct held_number {
    enum { HELD_NONE, HELD_LINE, HELD_HISTOGRAM } kind;
    int64_t value;
    struct buf line;
    size_t key_len; /* of the keys that share its line */
    size_t width;
};

struct dtrace {
    struct load *ld;
    struct builder *b;
    uint32_t metric;
    struct chain_text chain;
    size_t frame_indent;
    struct entry_keys keys;
    struct held_number held;
    bool in_table; /* of an aggregation without stacks */
    struct idmap threads;
    frame_text_vec frames;
};

/* ---- Lines ---- */

static bool is_integer(struct span text)
{
    span_strip_prefix(&text, "-");
    return text.len && strspn(text.at, "0123456789") >= text.len;
}

static bool is_banner(struct span line)
{
    return span_is(span_word(&line), "CPU") && span_is(span_word(&line), "ID") &&
           span_is(span_word(&line), "FUNCTION:NAME");
}

/* "  0  64091   :tick-60s" */
static bool is_probe_line(struct span line)
{
    struct span cpu = span_word(&line), id = span_word(&line);

    return is_integer(cpu) && is_integer(id) && span_find(span_word(&line), ":");
}

static bool is_bare_address(struct span text, uint64_t *address)
{
    return (span_starts(text, "0x") || span_starts(text, "0X")) && span_to_hex(text, address);
}

/* "12", or "bash      12" where keys follow the stack. */
static bool split_value(struct span text, struct span *keys, struct span *value)
{
    *keys = span_head(text, 0);
    *value = text;
    if (span_split_last(text, ' ', keys, value) && !span_ends(*keys, " "))
        return false;
    *keys = span_trim(*keys);
    return is_integer(*value);
}

static size_t indent_of(struct span line)
{
    return span_starts(line, "\t") ? FRAME_INDENT : line.len - span_trim_left(line).len;
}

/* ---- Frames ---- */

/* Every kernel stack passes through the kernel proper, whichever drivers it is in. */
static bool is_kernel_proper(struct span frame)
{
    static const char *const modules[] = {"unix`",    "genunix`",     "kernel`", "kernel.",
                                          "vmlinux`", "mach_kernel`", "netbsd`", "nt`"};

    for (size_t i = 0; i < ARRAY_LEN(modules); i++)
        if (span_starts(frame, modules[i]))
            return true;
    return false;
}

static uint32_t parse_frame(void *context, struct span text, uint8_t flags)
{
    struct dtrace *d = context;
    struct frame_text frame = {.name = text, .flags = flags};
    struct span module = SPAN("");
    uint64_t offset = NO_OFFSET;

    span_split(text, '`', &module, &frame.name);
    frame_syntax_strip_offset(&frame.name);
    if (is_bare_address(frame.name, &offset))
        frame.name.len = 0;
    d->frames.len = 0;
    if (module.len || flags || !frame.name.len) {
        vec_push(&d->frames, frame);
    } else { /* a runtime's ustack helper wrote it */
        frame.flags = FRAME_JIT;
        frame_syntax_add_generated(&d->frames, frame);
    }

    uint32_t mapping = builder_mapping(d->b, module);
    if (!flags && span_is(frame.name, "main") && !frame_syntax_is_library(module) &&
        !span_ends(module, ".dylib"))
        builder_set_main(d->b, mapping);
    return d->frames.len == 1 ? builder_frame(d->b, mapping, offset, d->frames.at)
                              : frame_syntax_location(d->b, mapping, offset, &d->frames);
}

/* ---- Entries ---- */

/* Keys are padded to columns, so a single blank is part of one. */
static void add_keys(struct dtrace *d, struct span text)
{
    for (struct span key = span_word(&text); key.len; key = span_word(&text)) {
        while (text.len > 1 && text.at[0] == ' ' && !char_is_space(text.at[1]))
            key.len += 1 + span_word(&text).len;
        entry_keys_add(&d->keys, SPAN(""), key);
    }
}

static void forget_entry(struct dtrace *d)
{
    chain_text_clear(&d->chain);
    entry_keys_clear(&d->keys);
    d->held.kind = HELD_NONE;
}

/* Takes the number that is held, if any, for the entry's value. */
static bool end_entry(struct dtrace *d)
{
    if (d->held.kind == HELD_NONE)
        return true;
    if (d->held.kind == HELD_LINE)
        add_keys(d, span_head(buf_span(&d->held.line), d->held.key_len));
    chain_text_end_part(&d->chain);

    uint32_t thread = load_named_thread(d->ld, &d->threads, buf_span(&d->keys.text));
    uint32_t stack = chain_text_stack(&d->chain, d->b, EMPTY_STACK, parse_frame, d);
    uint32_t labels = entry_keys_labels(&d->keys, d->b);
    forget_entry(d);
    return load_weigh(d->ld, builder_labelled_sample(d->b, stack, thread, labels, 0), d->metric,
                      decimal_whole(d->held.value));
}

static void take_held_as_keys(struct dtrace *d)
{
    if (d->held.kind == HELD_LINE)
        add_keys(d, buf_span(&d->held.line));
    d->held.kind = HELD_NONE;
}

/*
 * Above an empty stack, a line that ends in a number may hold a key or a value. DTrace pads a
 * 32-bit key, alone or after a string, to a width of its own.
 */
static bool holds_process_id(const struct dtrace *d)
{
    enum { STRING_COLUMNS = 52, ID_COLUMNS = 9 };

    return d->held.kind == HELD_LINE && d->chain.pieces.len == 0 && d->keys.count == 0 &&
           d->held.width == ID_COLUMNS + (d->held.key_len ? STRING_COLUMNS : 0);
}

static bool on_frame(struct dtrace *d, struct span text)
{
    if (d->held.kind == HELD_LINE && d->chain.pieces.len == 0)
        take_held_as_keys(d);
    if (!end_entry(d))
        return false;
    if (!d->chain.part_flags && is_kernel_proper(text))
        d->chain.part_flags = FRAME_KERNEL;
    return chain_text_add(&d->chain, d->ld, text);
}

static bool too_large(struct dtrace *d)
{
    return load_fail(d->ld, "a value overflows the limit of 64 bits");
}

static bool on_number(struct dtrace *d, struct span line, struct span keys, struct span digits)
{
    struct held_number *held = &d->held;
    int64_t value;

    if (keys.len && !d->chain.pieces.len && (d->in_table || (held->kind && held->key_len))) {
        if (!d->in_table)
            load_notice(d->ld, "left out an aggregation that has no stacks");
        d->in_table = true;
        forget_entry(d);
        return true;
    }
    if (!span_to_i64(digits, &value))
        return too_large(d);
    /* Values rise, and are aligned on the right. */
    if (d->ld->in->unterminated && line.len < held->width && value < held->value)
        return true;
    if (held->kind == HELD_HISTOGRAM && !end_entry(d))
        return false;
    take_held_as_keys(d);
    buf_clear(&held->line);
    buf_add(&held->line, span_trim_left(line));
    held->kind = HELD_LINE;
    held->value = value;
    held->key_len = keys.len;
    held->width = line.len;
    return true;
}

/* quantize() prints "  1024 |@@@@     12" rows in place of the value. */
static bool on_histogram_row(struct dtrace *d, struct span text)
{
    struct span bar, digits;
    int64_t count;

    if (!span_split_last(text, ' ', &bar, &digits) || !is_integer(digits)) {
        load_skip(d->ld, "skipped a row of a histogram: expected a count at its end");
        return true;
    }
    return (span_to_i64(digits, &count) &&
            !__builtin_add_overflow(d->held.value, count, &d->held.value)) ||
           too_large(d);
}

static void on_message(struct dtrace *d, struct span text)
{
    if (span_find(text, " drop") || span_find(text, "error"))
        load_notice(d->ld, "samples were lost while recording: %.*s", SPAN_BRIEF(text));
}

static void abandon_entry(struct dtrace *d)
{
    if (d->chain.pieces.len)
        load_skip(d->ld, "skipped a stack that is cut short: no value follows it");
    forget_entry(d);
}

static bool read_line(struct dtrace *d, struct span line)
{
    struct span text = span_trim_left(line), keys, digits;
    size_t indent = indent_of(line);
    uint64_t address;

    if (text.len == 0) {
        chain_text_end_part(&d->chain);
        d->in_table = false;
        if (holds_process_id(d))
            take_held_as_keys(d);
        return d->held.kind == HELD_HISTOGRAM || end_entry(d); /* more rows may follow */
    }
    if (span_starts(text, "dtrace:")) {
        on_message(d, text);
        return true;
    }
    if (memchr(text.at, '`', text.len) || is_bare_address(text, &address)) {
        d->frame_indent = indent;
        return on_frame(d, text);
    }
    if (d->held.kind == HELD_HISTOGRAM && span_find(text, "|"))
        return on_histogram_row(d, text);
    if (span_starts(text, "value ") && span_find(text, "- Distribution -")) {
        if (d->held.kind == HELD_HISTOGRAM && !end_entry(d))
            return false;
        take_held_as_keys(d);
        d->held = (struct held_number){.kind = HELD_HISTOGRAM, .line = d->held.line};
        return true;
    }
    if (is_banner(text) || is_probe_line(text)) {
        if (!end_entry(d))
            return false;
        abandon_entry(d);
        return true;
    }
    if (split_value(text, &keys, &digits) && (indent || !keys.len))
        return on_number(d, line, keys, digits);
    if (indent >= FRAME_INDENT || (indent && indent == d->frame_indent))
        return on_frame(d, text);
    if (!end_entry(d))
        return false;
    if (indent)
        add_keys(d, text);
    else if (d->chain.pieces.len) /* between entries, a script may print what it likes */
        load_skip(d->ld, "skipped a line that is no frame: '%.*s'", SPAN_BRIEF(text));
    return true;
}

static bool dtrace_read(struct load *ld)
{
    struct dtrace d = {.ld = ld, .b = ld->builder};
    struct capture *capture = builder_capture(d.b);
    struct span line;
    bool ok = true;

    capture->advice[LACK_THREAD_IDS] = "Add a key, which names the thread: @[tid, ustack()].";
    capture->advice[LACK_TIMES] = "DTrace sums its samples as it takes them.";
    capture->advice[LACK_BLOCKED] = "Aggregate on sched:::off-cpu to see where threads wait.";
    d.metric = builder_metric(d.b, SPAN("value"), SPAN("count"), METRIC_AT_START);
    while (ok && input_line(ld->in, &line))
        ok = read_line(&d, line);
    if ((ok = ok && end_entry(&d)))
        abandon_entry(&d);
    chain_text_free(&d.chain);
    entry_keys_free(&d.keys);
    buf_free(&d.held.line);
    idmap_free(&d.threads);
    vec_free(&d.frames);
    return ok;
}

/* Unlike `quoted` prose, a frame has one backquote, with no blank beside it. */
static bool is_plainly_frame(struct span text)
{
    struct span module, function;
    uint64_t address;

    return is_bare_address(text, &address) ||
           (span_split(text, '`', &module, &function) && module.len && function.len &&
            !span_ends(module, " ") && !span_starts(function, " ") && !span_find(function, "`"));
}

static enum probe dtrace_probe(struct span head)
{
    enum { MOST_OTHER_LINES = 100, FRAMES_TO_TELL = 100 };
    size_t frames = 0, others = 0;
    bool has_banner = false;

    while (head.len && others < MOST_OTHER_LINES + frames && frames < FRAMES_TO_TELL) {
        struct span line = span_trim_right(span_field(&head, '\n')), keys, digits;
        struct span text = span_trim_left(line);

        if (is_banner(text))
            has_banner = true;
        else if (indent_of(line) && is_plainly_frame(text))
            frames++;
        else if ((frames || has_banner) && indent_of(line) &&
                 (split_value(text, &keys, &digits) || span_find(text, "- Distribution -")))
            return has_banner ? PROBE_SURE : PROBE_LIKELY;
        else
            others += text.len > 0;
    }
    return has_banner || frames == FRAMES_TO_TELL ? PROBE_LIKELY : PROBE_NO;
}

const struct reader reader_dtrace = {
    .name = "dtrace",
    .summary = "DTrace aggregations of stack() and ustack()",
    .probe = dtrace_probe,
    .read = dtrace_read,
    .streams = true,
};
