/*
 * bpftrace's maps with stacks in their keys. Each map is a metric. Keys that are no stacks are
 * labels. Together they are the root of the chain, and name the sample's thread.
 *
 *     @reads[bash,
 *         vfs_read+5
 *         ksys_read+111
 *     ]: 12
 */
#include <ctype.h>

#include "formats/readers.h"
#include "formats/text/chain_text.h"
#include "formats/text/entry_keys.h"
#include "formats/text/frame_syntax.h"
#include "formats/text/text_probe.h"

/* Each metric is a column as long as the capture. */
enum { MOST_MAPS = 256 };

enum place { BETWEEN_ENTRIES, IN_KEY, IN_HISTOGRAM };

struct bpftrace {
    struct load *ld;
    struct builder *b;
    struct memo metrics, left_out;
    struct idmap threads;
    /* Of the entry being read: */
    enum place place;
    struct buf map;
    struct entry_keys keys;
    bool has_stack; /* if only an empty one */
    size_t open_records;
    struct chain_text chain;
    int64_t value;
    size_t histogram_rows;
};

/* ---- Frames ---- */

/* Nothing marks a kernel stack but the way into the kernel, at its root. */
static bool is_kernel_entry(struct span frame)
{
    static const char *const entries[] = {"entry_SYS",
                                          "do_syscall_",
                                          "ret_from_",
                                          "asm_exc_",
                                          "asm_sysvec_",
                                          "asm_common_",
                                          "el0_",
                                          "el0t_",
                                          "el1h_",
                                          "kthread+",
                                          "start_kernel+",
                                          "page_fault+",
                                          "secondary_start",
                                          "start_secondary",
                                          "common_startup_",
                                          "do_idle+",
                                          "system_call",
                                          "async_page_fault+",
                                          "0xffff",
                                          "ffff"};

    for (size_t i = 0; i < ARRAY_LEN(entries); i++)
        if (span_starts(frame, entries[i]))
            return true;
    return false;
}

/* Offsets are decimal. */
static void strip_offset(struct span *symbol)
{
    struct span name, digits;
    uint64_t offset;

    if (span_split_last(*symbol, '+', &name, &digits) && name.len && span_to_u64(digits, &offset))
        *symbol = name;
    else
        frame_syntax_strip_offset(symbol);
}

/* "spin+37@/src/spin.c:14" */
static void strip_position(struct frame_text *frame)
{
    struct span symbol, position;
    const char *path = span_find(frame->name, "@/");

    if (path) {
        symbol = span_between(frame->name.at, path);
        position = span_from(frame->name, symbol.len + 1);
    }
    if ((path || span_split_last(frame->name, '@', &symbol, &position)) &&
        frame_syntax_position(position, frame)) {
        frame->name = symbol;
        frame->flags |= FRAME_SYMBOL;
    }
}

/* The mode build_id prints a file's id, padded to 20 bytes, and an offset in that file. */
static bool split_build_id(struct span text, struct span *id, uint64_t *offset)
{
    enum { DIGITS = 40 };

    if (text.len <= DIGITS || text.at[DIGITS] != ' ' ||
        strspn(text.at, "0123456789abcdefABCDEF") != DIGITS ||
        !span_to_hex(span_from(text, DIGITS + 1), offset))
        return false;
    *id = span_head(text, DIGITS);
    return true;
}

static uint32_t mapping_of_build_id(struct builder *b, struct span id)
{
    struct buf lower = {0};

    for (size_t i = 0; i < id.len; i++)
        buf_putc(&lower, (char)tolower((uint8_t)id.at[i]));
    uint32_t mapping = builder_mapping(b, buf_span(&lower));
    builder_edit_mapping(b, mapping)->build_id = builder_text(b, buf_span(&lower));
    builder_edit_mapping(b, mapping)->offsets_in_file = true;
    buf_free(&lower);
    return mapping;
}

static uint32_t parse_frame(void *context, struct span text, uint8_t flags)
{
    struct builder *b = context;
    struct frame_text frame = {.flags = flags};
    struct span module = SPAN("");
    uint64_t address = NO_OFFSET;

    if (split_build_id(text, &module, &address))
        return builder_add_address(b, mapping_of_build_id(b, module), address,
                                   !(flags & PIECE_LEAF));
    if (frame_syntax_take_address(&text, &address)) /* in the modes perf and raw */
        frame_syntax_strip_module(&text, &module);
    if (span_strip_prefix(&text, "[inlined] "))
        frame.flags |= FRAME_INLINED;
    frame.name = text;
    frame.flags |= frame_syntax_module_flags(module);
    strip_position(&frame);
    strip_offset(&frame.name);
    if (frame_syntax_v8(&frame))
        frame.flags |= FRAME_JIT;
    if (span_starts(frame.name, "0x") && span_to_hex(frame.name, &address))
        frame.name.len = 0;

    uint32_t mapping = builder_mapping(b, module);
    if (span_is(frame.name, "main") && !frame_syntax_is_library(module))
        builder_set_main(b, mapping);
    return builder_frame(b, mapping, address, &frame);
}

/* ---- Entries ---- */

static const char name_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

/* "@name[" or "@name:", which it takes off the line but for the last character. */
static bool take_map_name(struct span *line, struct span *name)
{
    if (!span_starts(*line, "@"))
        return false;
    *name = span_head(*line, 1 + strspn(line->at + 1, name_letters));

    struct span rest = span_from(*line, name->len);
    if (!span_starts(rest, "[") && !span_starts(rest, ":"))
        return false;
    *line = rest;
    return true;
}

static uint32_t metric_of_map(struct bpftrace *t)
{
    struct span name = buf_span(&t->map);
    struct digest key = hash_digest(name);
    uint32_t metric = memo_get(&t->metrics, key);

    if (metric == NO_ID && t->metrics.len < MOST_MAPS) {
        metric = builder_metric(t->b, span_is(name, "@") ? SPAN("value") : name, SPAN("count"),
                                METRIC_AT_START);
        *memo_slot(&t->metrics, key) = metric;
    }
    return metric;
}

static void leave_out_map(struct bpftrace *t)
{
    uint32_t *told = memo_slot(&t->left_out, hash_digest(buf_span(&t->map)));

    if (*told == NO_ID)
        load_notice(t->ld, "left out the map %.*s, which has no stacks",
                    SPAN_BRIEF(buf_span(&t->map)));
    *told = 0;
}

static bool end_entry(struct bpftrace *t)
{
    uint32_t stack = EMPTY_STACK;

    t->place = BETWEEN_ENTRIES;
    if (!t->has_stack) {
        leave_out_map(t);
        return true;
    }
    uint32_t metric = metric_of_map(t);
    if (metric == NO_ID)
        return load_fail(t->ld, "more maps with stacks than the limit of %d", MOST_MAPS);
    if (t->keys.count && t->chain.pieces.len) {
        struct frame_text root = {.name = buf_span(&t->keys.text)};

        stack = builder_stack(t->b, stack, builder_frame(t->b, NO_MAPPING, NO_OFFSET, &root));
    }
    stack = chain_text_stack(&t->chain, t->b, stack, parse_frame, t->b);
    uint32_t thread = load_named_thread(t->ld, &t->threads, buf_span(&t->keys.text));
    uint32_t labels = entry_keys_labels(&t->keys, t->b);
    return load_weigh(t->ld, builder_labelled_sample(t->b, stack, thread, labels, 0), metric,
                      decimal_whole(t->value));
}

static bool abandon_entry(struct bpftrace *t, const char *why)
{
    load_skip(t->ld, "skipped an entry of %.*s: %s", SPAN_BRIEF(buf_span(&t->map)), why);
    t->place = BETWEEN_ENTRIES;
    return true;
}

static bool add_to_value(struct bpftrace *t, struct decimal number, enum decimal_syntax syntax)
{
    return (syntax == DECIMAL_OK && !__builtin_add_overflow(t->value, number.digits, &t->value)) ||
           load_fail(t->ld, "a value overflows the limit of 64 bits");
}

/* A number; the "count 3, average 2, total 6" of stats(); or nothing, above a histogram. */
static bool on_value(struct bpftrace *t, struct span text)
{
    struct decimal number = {0};

    if (!t->has_stack)
        return end_entry(t);
    if (text.len == 0) {
        t->place = IN_HISTOGRAM;
        return true;
    }
    if (span_strip_prefix(&text, "count ") || span_strip_prefix(&text, "{ .count = "))
        text = span_field(&text, ',');

    enum decimal_syntax syntax = decimal_parse(text, &number);
    if (syntax == DECIMAL_MALFORMED || number.scale)
        return abandon_entry(t, "its value is no whole number");
    return add_to_value(t, number, syntax) && end_entry(t);
}

/* Takes ".who =" off the front. */
static bool take_field_name(struct span *key, struct span *name)
{
    struct span rest = *key;

    if (!span_strip_prefix(&rest, "."))
        return false;
    struct span letters = span_head(rest, strspn(rest.at, name_letters));
    rest = span_from(rest, letters.len);
    if (!span_strip_prefix(&rest, " ="))
        return false;
    *name = letters;
    *key = span_trim_left(rest);
    return true;
}

/* A record, "{ .who = bash, .pid = 7 }", stands for its values. This bares one of them. */
static struct span bare_key(struct bpftrace *t, struct span key, struct span *name)
{
    if (t->open_records)
        take_field_name(&key, name);
    for (struct span rest = key; span_strip_prefix(&rest, "{ ") && take_field_name(&rest, name);) {
        t->open_records++;
        key = rest;
    }
    while (t->open_records && (span_is(key, "}") || span_ends(key, " }"))) {
        t->open_records--;
        key = span_trim_right(span_head(key, key.len - 1));
    }
    return key;
}

/* What stands between the stacks of a key. An empty stack prints as nothing. */
static bool on_keys(struct bpftrace *t, struct span text)
{
    const char *close = NULL;

    for (size_t i = 0; i + 1 < text.len; i++)
        if (text.at[i] == ']' && text.at[i + 1] == ':')
            close = text.at + i;
    struct span keys = close ? span_between(text.at, close) : text;
    chain_text_end_part(&t->chain);
    for (bool more = true; more;) {
        struct span key = keys, name = SPAN("");

        more = span_split(keys, ',', &key, &keys);
        key = bare_key(t, span_trim(key), &name);
        t->has_stack |= key.len == 0;
        if (key.len)
            entry_keys_add(&t->keys, span_is(name, "comm") ? SPAN(LABEL_PROCESS) : name, key);
    }
    return !close || on_value(t, span_trim(span_between(close + 2, text.at + text.len)));
}

static bool begin_entry(struct bpftrace *t, struct span name, struct span rest)
{
    buf_clear(&t->map);
    buf_add(&t->map, name);
    entry_keys_clear(&t->keys);
    chain_text_clear(&t->chain);
    t->place = IN_KEY;
    t->has_stack = false;
    t->open_records = 0;
    t->histogram_rows = 0;
    t->value = 0;
    return span_strip_prefix(&rest, "[") ? on_keys(t, rest) : end_entry(t);
}

/* "[8K, 16K)   560 |@@@@   |" */
static bool is_histogram_row(struct span line, struct span *count)
{
    struct span left, bar, range;

    return (span_starts(line, "[") || span_starts(line, "(")) &&
           span_split(line, '|', &left, &bar) &&
           span_split_last(span_trim(left), ' ', &range, count);
}

/* Ends whatever entry is open, since something else has come. */
static bool leave_entry(struct bpftrace *t)
{
    if (t->place == IN_HISTOGRAM && t->histogram_rows)
        return end_entry(t);
    return t->place == BETWEEN_ENTRIES || abandon_entry(t, "it is cut short, and has no value");
}

static bool ends_stack(struct span line)
{
    return span_starts(line, "]") || span_starts(line, ",") || span_starts(line, "}");
}

static bool on_frame(struct bpftrace *t, struct span line)
{
    struct chain_text *chain = &t->chain;
    struct span id;
    uint64_t offset;
    bool has_id = split_build_id(line, &id, &offset);

    if (!has_id && !chain->part_flags && is_kernel_entry(line))
        chain->part_flags = FRAME_KERNEL;
    if (!chain_text_add(chain, t->ld, line))
        return false;
    if (has_id && chain->pieces.len == chain->part_start + 1)
        vec_last(&chain->pieces).flags = PIECE_LEAF;
    return true;
}

static bool read_line(struct bpftrace *t, struct span line)
{
    struct span name, count;
    struct decimal number = {0};

    if (line.len == 0)
        return true;
    if (span_starts(line, "Lost ") && span_ends(line, " events")) {
        load_notice(t->ld, "bpftrace said while recording: %.*s", SPAN_BRIEF(line));
        return true;
    }
    if (take_map_name(&line, &name))
        return leave_entry(t) && begin_entry(t, name, line);
    if (t->place == IN_KEY && ends_stack(line))
        return on_keys(t, line);
    if (t->place == IN_KEY)
        return span_is(line, "[...]") || on_frame(t, line);
    if (t->place == IN_HISTOGRAM && is_histogram_row(line, &count)) {
        enum decimal_syntax syntax = decimal_parse(count, &number);

        t->histogram_rows++;
        return syntax == DECIMAL_MALFORMED || number.scale
                   ? abandon_entry(t, "a row of its histogram has no count")
                   : add_to_value(t, number, syntax);
    }
    if (span_starts(line, "]:") || span_starts(line, "}]:"))
        load_skip(t->ld, "skipped the end of an entry whose start is missing");
    else if (t->place == IN_HISTOGRAM && t->ld->in->unterminated && line.at[0] == '[')
        t->histogram_rows = 0;
    return leave_entry(t);
}

static bool bpftrace_read(struct load *ld)
{
    struct bpftrace t = {.ld = ld, .b = ld->builder};
    struct capture *capture = builder_capture(t.b);
    struct span line;
    bool ok = true;

    capture->advice[LACK_THREAD_IDS] = "Add a key, which names the thread: @[ustack, comm, tid].";
    capture->advice[LACK_TIMES] = "bpftrace sums its samples as it takes them.";
    capture->advice[LACK_BLOCKED] = "Trace sched:sched_switch to see where threads wait.";
    while (ok && input_line(ld->in, &line)) {
        line = span_trim_left(line);
        span_strip_prefix(&line, "^C");
        ok = read_line(&t, line);
    }
    ok = ok && leave_entry(&t);
    memo_free(&t.metrics);
    memo_free(&t.left_out);
    idmap_free(&t.threads);
    buf_free(&t.map);
    entry_keys_free(&t.keys);
    chain_text_free(&t.chain);
    return ok;
}

static enum probe bpftrace_probe(struct span head)
{
    bool is_open = false, is_whole = head.len < PROBE_BYTES;

    if (probe_is_binary(head))
        return PROBE_NO;
    while (head.len) {
        struct span line = span_trim(span_field(&head, '\n')), name;

        span_strip_prefix(&line, "^C");
        bool starts = take_map_name(&line, &name) && line.at[0] == '[';
        if (starts)
            is_open = span_is(line, "[") || span_ends(line, ",") || span_ends(line, " =");
        if ((starts || (is_open && ends_stack(line))) && span_find(line, "]:"))
            return PROBE_LIKELY;
    }
    return is_open && !is_whole ? PROBE_MAYBE : PROBE_NO;
}

const struct reader reader_bpftrace = {
    .name = "bpftrace",
    .summary = "bpftrace maps of kstack and ustack",
    .probe = bpftrace_probe,
    .read = bpftrace_read,
    .streams = true,
};
