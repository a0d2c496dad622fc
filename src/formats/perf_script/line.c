/*
 * A command may hold spaces, digits and colons, so a header is read outwards from its time or
 * event. Where bare numbers could be several things, the widths that perf pads them to decide.
 */
#include "formats/perf_script/line.h"

#include "base/limits.h"
#include "formats/text/frame_syntax.h"

enum {
    COMMAND_BYTES = 15,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16,
    MICROSECOND_DIGITS = 6,
    NANOSECOND_DIGITS = 9,
};

/* A word and its width: that of the blanks before it too, less the one that parts two fields. */
struct word {
    struct span text;
    size_t width;
};

static struct word next_word(struct span *rest)
{
    const char *start = rest->at;
    struct span text = span_word(rest);

    return (struct word){text, text.len ? (size_t)(text.at - start) + text.len - 1 : 0};
}

/* Sets `before` to what is left. */
static struct word last_word(struct span text, struct span *before)
{
    size_t start = text.len;

    while (start && !char_is_space(text.at[start - 1]))
        start--;
    *before = span_trim_right(span_head(text, start));
    return (struct word){span_from(text, start), text.len - before->len - (before->len > 0)};
}

static struct span text_before(struct span line, struct span word)
{
    return span_trim_right(span_between(line.at, word.at));
}

static bool to_count(struct span word, int64_t *count)
{
    return !span_starts(word, "-") && span_to_i64(word, count);
}

static bool is_address(struct word word)
{
    uint64_t address;

    return word.width >= ADDRESS_WIDTH && span_to_hex(word.text, &address);
}

static bool to_cpu(struct span word, uint32_t *cpu)
{
    int64_t number;

    if (!span_strip_prefix(&word, "[") || !span_strip_suffix(&word, "]") ||
        !span_to_i64(word, &number))
        return false;
    *cpu = number >= 0 && number < NO_ID ? (uint32_t)number : NO_ID;
    return true;
}

static bool to_ids(struct span word, int64_t *pid, int64_t *tid)
{
    struct span first;
    int64_t process = NO_NUMBER, thread;

    if ((span_split(word, '/', &first, &word) && !span_to_i64(first, &process)) ||
        !span_to_i64(word, &thread))
        return false;
    *pid = process;
    *tid = thread;
    return true;
}

static bool is_id_or_cpu(struct span word)
{
    int64_t pid, tid;
    uint32_t cpu;

    return to_ids(word, &pid, &tid) || to_cpu(word, &cpu);
}

/* The letters of `-F +misc`, and the date and clock of `-F +tod`. */
static bool is_mode_or_date(struct span word)
{
    return word.len && ((word.len <= 3 && strspn(word.at, "KUHGgMESp") >= word.len) ||
                        (word.len >= 8 && (word.at[4] == '-' || word.at[2] == ':') &&
                         strspn(word.at, "0123456789-:.") >= word.len));
}

/* COMM ID [CPU] MISC TOD */
static void parse_identity(struct span text, struct script_header *header)
{
    struct span before;
    struct span word = last_word(text, &before).text;

    while (is_mode_or_date(word))
        word = last_word(before, &before).text;
    if (to_cpu(word, &header->cpu)) {
        text = before;
        word = last_word(text, &before).text;
    }
    if (to_ids(word, &header->pid, &header->tid))
        text = before;
    header->command = span_trim(text);
}

/* Without a time between them, "pool 3 4103" and "java 4103 250000" have the same shape. */
static void parse_identity_and_period(struct span text, struct script_header *header)
{
    struct span before, command;
    struct word last = last_word(text, &before);
    struct span previous = last_word(before, &command).text;
    bool follows_id = is_id_or_cpu(previous) && command.len && previous.len > 3;

    if ((follows_id || last.width >= PERIOD_WIDTH) && to_count(last.text, &header->period))
        text = before;
    parse_identity(text, header);
}

/* Whether the text ends in what can only be a module. */
static bool ends_in_path(struct span text)
{
    struct span module;

    return frame_syntax_strip_module(&text, &module) &&
           (span_starts(module, "/") || span_starts(module, "[") || span_is(module, "inlined"));
}

/* "4K", "2M" or "N/A". */
static bool is_page_size(struct span word)
{
    int64_t count;

    return span_is(word, "N/A") || (word.len > 1 && strchr("BKMG", word.at[word.len - 1]) &&
                                    to_count(span_head(word, word.len - 1), &count));
}

/* Drops data_page_size and code_page_size. */
static struct span without_page_sizes(struct span text)
{
    struct span before;

    for (int i = 0; i < 2 && is_page_size(last_word(text, &before).text); i++)
        text = before;
    return text;
}

/* Unlike a sampled address, phys_addr has no blank before its columns, and never fills them. */
static bool ends_in_physical_address(struct span text, struct span *before)
{
    struct span word = last_word(text, before).text;
    uint64_t address;

    return text.len - before->len == ADDRESS_WIDTH && word.len < ADDRESS_WIDTH - 1 &&
           span_to_hex(word, &address);
}

static struct span without_memory_fields(struct span text)
{
    struct span before;

    text = without_page_sizes(text);
    return ends_in_physical_address(text, &before) && before.len ? before : text;
}

static struct span without_trailing_fields(struct span text)
{
    static const char *const fields[] = {" => ", " ilen: ", " insn: ", " ABI:", " IPC: ", ") 0x"};

    for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
        const char *field = span_find(text, fields[i]);

        if (field)
            text = span_trim_right(span_between(text.at, field + 1));
    }
    return without_memory_fields(text);
}

/* The sampled address comes last, after a tracepoint's payload or the address of the data. */
static struct span find_frame(struct span rest)
{
    struct span frame = {0};
    uint64_t address;

    if (rest.len == 0)
        return frame;
    rest = without_trailing_fields(rest);
    bool has_path = ends_in_path(rest), may_be_payload = !has_path;
    for (bool first = true; rest.len && (first || !may_be_payload); first = false) {
        struct span from = span_trim_left(rest);
        struct word word = next_word(&rest);

        if (is_address(word) || (first && has_path && span_to_hex(word.text, &address))) {
            frame = from;
            may_be_payload = false;
        } else if (span_is(word.text, "|OP")) { /* data_src, so the address was not the code's */
            frame.len = 0;
        }
    }
    return frame;
}

static bool is_event(struct span word)
{
    return word.len > 1 && word.at[word.len - 1] == ':';
}

/* PERIOD EVENT: REST */
static void parse_after_time(struct span rest, struct script_header *header)
{
    struct span after = rest;
    struct word word = next_word(&after);

    if (!is_address(word) && to_count(word.text, &header->period)) {
        rest = after;
        word = next_word(&after);
    }
    if (span_starts(word.text, "PERF_RECORD_") || is_event(word.text)) {
        header->event = word.text;
        span_strip_suffix(&header->event, ":");
        rest = after;
    }
    header->rest = rest;
    header->frame = find_frame(rest);
}

static bool to_time(struct span line, struct span word, int64_t *time)
{
    struct span seconds, fraction, unused;
    int64_t whole, part;

    if (!char_is_digit(word.at[0]) ||
        !span_split(span_head(word, word.len - 1), '.', &seconds, &fraction) ||
        !to_count(seconds, &whole) || !to_count(fraction, &part) ||
        fraction.len > NANOSECOND_DIGITS)
        return false;
    /* perf record --off-cpu gives its sums a time near 2^64 ns, only to sort them last. */
    if (whole >= LIMIT_TIME / 1000000000)
        return whole > INT64_MAX / 1000000000 && (uint64_t)whole <= UINT64_MAX / 1000000000;
    if (fraction.len < MICROSECOND_DIGITS) {
        if (!is_id_or_cpu(last_word(text_before(line, word), &unused).text))
            return false;
        /* simpleperf, which parts fields by tabs, has left out the microseconds' leading zeros. */
        if (span_find(line, "\t"))
            fraction.len = MICROSECOND_DIGITS;
    }
    *time = whole * 1000000000 + part * decimal_power(NANOSECOND_DIGITS - (int)fraction.len);
    return true;
}

static struct script_header blank_header(void)
{
    return (struct script_header){
        .pid = NO_NUMBER, .tid = NO_NUMBER, .period = NO_NUMBER, .cpu = NO_ID, .time = NO_TIME};
}

static bool parse_untimed(struct span line, struct span event, struct script_header *header)
{
    struct span first = line;
    uint64_t address;

    parse_identity_and_period(text_before(line, event), header);
    header->event = span_head(event, event.len - 1);
    header->frame = find_frame(span_between(event.at + event.len, line.at + line.len));
    /* This is a frame: "401000 Script: a.js:1 (/tmp/perf-7.map)". */
    return header->frame.len || !span_take_hex(&first, &address) || !ends_in_path(line);
}

bool script_header(struct span line, struct script_header *header)
{
    enum { MOST_WORDS = 24 };
    struct span rest = line, event = {0};
    const char *start = span_trim_left(line).at;

    *header = blank_header();
    for (int i = 0; i < MOST_WORDS && rest.len; i++) {
        struct span word = span_word(&rest), unused;

        if (!is_event(word))
            continue;
        if (to_time(line, word, &header->time)) {
            header->has_time_field = true;
            parse_identity(text_before(line, word), header);
            parse_after_time(rest, header);
            return true;
        }
        /* What seemed the event may have been part of the command. */
        if (!event.len || (event.at + event.len - start <= COMMAND_BYTES &&
                           is_id_or_cpu(last_word(text_before(line, word), &unused).text)))
            event = word;
    }
    return event.len && parse_untimed(line, event, header);
}

bool script_bare_header(struct span line, struct script_header *header)
{
    struct span rest = line = without_trailing_fields(line);

    *header = blank_header();
    for (bool first = true; rest.len && !header->frame.len; first = false) {
        struct span from = span_trim_left(rest);
        struct word word = next_word(&rest);

        word.width += first && word.text.len > 5; /* a command as short as "cc1" is as wide */
        if (is_address(word))
            header->frame = from;
    }
    parse_identity_and_period(header->frame.len ? text_before(line, header->frame) : line, header);

    struct span later = find_frame(rest); /* if there is one, that was the address of the data */
    if (later.len)
        header->frame = later;
    return header->command.len <= COMMAND_BYTES;
}

bool script_frame(struct span line, struct script_frame *frame)
{
    *frame = (struct script_frame){0};
    if (!span_take_hex(&line, &frame->address))
        return false;
    frame->symbol = span_trim(line);
    if (frame_syntax_strip_module(&frame->symbol, &frame->module))
        frame_syntax_strip_offset(&frame->module); /* -F +dsoff */
    frame->into_symbol = frame_syntax_strip_offset(&frame->symbol);
    if (span_is(frame->symbol, "[unknown]"))
        frame->symbol.len = 0;
    return true;
}

bool script_source(struct span line, struct frame_text *frame)
{
    const char *remark = span_find(line, " (discriminator ");
    struct span module, address;
    uint64_t value;

    line = span_trim(remark ? span_between(line.at, remark) : without_memory_fields(line));
    span_strip_suffix(&line, " (inlined)");
    if (span_starts(line, "??:") || span_is(line, ":0"))
        return true;
    return frame_syntax_position(line, frame) ||
           (span_strip_suffix(&line, "]") && span_split_last(line, '[', &module, &address) &&
            span_to_hex(address, &value));
}

bool script_is_extra(struct span line)
{
    line = span_trim_left(line);
    return span_starts(line, "|") || span_starts(line, "insn: ") || span_starts(line, "ilen: ") ||
           span_starts(line, "ABI:") || span_starts(line, "IPC: ") ||
           span_starts(line, "PERF_RECORD_") || (span_starts(line, "0x") && span_find(line, "/0x"));
}

bool script_is_chain_end(struct span line)
{
    struct span rest = without_trailing_fields(line), before;

    return span_starts(line, " ") &&
           (rest.len == 0 || (ends_in_physical_address(rest, &before) && before.len == 0));
}

bool script_has_module(struct span frame)
{
    struct span module;

    return frame_syntax_strip_module(&frame, &module);
}

bool script_starts_with_address(struct span line)
{
    uint64_t address;

    return span_take_hex(&line, &address);
}

bool script_is_tabbed_frame(struct span line)
{
    return span_starts(line, "\t") && script_starts_with_address(line);
}

bool script_is_broken_frame(struct span line)
{
    return !script_has_module(line) && (span_find(line, " (/") || span_find(line, " (["));
}
