/* The lines of a `totk-prof 1` file: a keyword, then fields. */
#include "formats/totk/totk.h"

#include "base/limits.h"
#include "formats/readers.h"

enum { MS_TO_NS_DIGITS = 6 };

static const char signature[] = "totk-prof";

static bool take_count(struct span *rest, int64_t *count)
{
    int64_t number;

    if (!span_to_i64(span_word(rest), &number) || number < 0)
        return false;
    *count = number;
    return true;
}

static bool take_time(struct span *rest, int64_t *nanoseconds)
{
    int64_t time;

    if (!decimal_parse_scaled(span_word(rest), MS_TO_NS_DIGITS, &time) || time <= -LIMIT_TIME ||
        time >= LIMIT_TIME)
        return false;
    *nanoseconds = time;
    return true;
}

static enum outcome outcome_of(bool parsed)
{
    return parsed ? LINE_OK : LINE_BAD;
}

/* ---- Samples ---- */

static enum outcome add_to_list(struct totk *t, struct totk_list *list, uint32_t stack,
                                uint32_t thread, uint64_t count)
{
    if (count > (uint64_t)(INT64_MAX - list->sum)) {
        load_fail(t->ld, "the total weight overflows the limit of 64 bits");
        return LINE_FATAL;
    }
    /* There is no end marker, but the totals tell a last line that merely lacks its newline. */
    if (t->ld->in->unterminated && totk_falls_short(t, list, (int64_t)count))
        return LINE_CUT;
    vec_push(&list->lines, (struct totk_count){stack, thread, (int64_t)count});
    list->sum += (int64_t)count;
    return LINE_OK;
}

static enum outcome add_leaf(struct totk *t, struct totk_list *list, uint32_t thread,
                             struct span rest)
{
    uint64_t address, count;

    if (!span_take_hex(&rest, &address) || !span_to_u64(span_word(&rest), &count))
        return LINE_BAD;
    uint32_t stack = builder_stack(t->b, EMPTY_STACK, totk_location(t, address, false));
    return add_to_list(t, list, stack, thread, count);
}

static enum outcome on_rip(struct totk *t, struct span rest)
{
    return add_leaf(t, &t->leaves, NO_ID, rest);
}

static enum outcome on_trip(struct totk *t, struct span rest)
{
    int64_t tid;

    if (!take_count(&rest, &tid))
        return LINE_BAD;
    return add_leaf(t, &t->thread_leaves, builder_thread(t->b, NO_NUMBER, tid), rest);
}

static void scan_chain(struct totk_line *line, struct span text)
{
    line->chain = (struct totk_chain){.text = text, .key = hash_digest(text)};
}

static void scan_stack(struct totk_line *line, struct notes *notes)
{
    line->has_numbers = span_to_u64(span_word(&line->rest), &line->count);
    scan_chain(line, line->rest);
    totk_scan_addresses(line->rest, notes);
}

static enum outcome on_stack(struct totk *t, struct span rest)
{
    uint32_t stack;
    enum outcome outcome = t->line->has_numbers ? totk_stack_of(t, t->line, &stack) : LINE_BAD;

    (void)rest;
    return outcome == LINE_OK ? add_to_list(t, &t->chains, stack, NO_ID, t->line->count) : outcome;
}

static void scan_tstack(struct totk_line *line, struct notes *notes)
{
    (void)notes;
    line->has_numbers = take_count(&line->rest, &line->tid) && take_time(&line->rest, &line->time);
    scan_chain(line, line->rest);
}

static enum outcome on_tstack(struct totk *t, struct span rest)
{
    uint32_t stack;

    (void)rest;
    if (!t->line->has_numbers)
        return LINE_BAD;
    if (t->ld->in->unterminated && (int64_t)t->timed_count + 1 < t->chains.sum)
        return LINE_CUT;
    enum outcome outcome = totk_stack_of(t, t->line, &stack);
    if (outcome == LINE_OK) {
        uint32_t thread = builder_thread(t->b, NO_NUMBER, t->line->tid);

        builder_time(t->b, builder_sample(t->b, stack, thread, 0), t->line->time, 0);
        t->timed_count++;
    }
    return outcome;
}

static enum outcome on_tstall(struct totk *t, struct span rest)
{
    struct mark stall = {.kind = "sampler delay"};
    struct totk_line line = {0};

    if (!take_count(&rest, &line.tid) || !take_time(&rest, &stall.start) ||
        !take_time(&rest, &stall.duration))
        return LINE_BAD;
    scan_chain(&line, rest);
    enum outcome outcome = rest.len ? totk_stack_of(t, &line, &stall.stack) : LINE_OK;
    if (outcome == LINE_OK) {
        stall.thread = builder_thread(t->b, NO_NUMBER, line.tid);
        builder_mark(t->b, stall);
    }
    return outcome;
}

/* ---- The rest ---- */

static void name_thread(struct totk *t, int64_t tid, struct span name)
{
    uint32_t thread = builder_thread(t->b, NO_NUMBER, tid);

    builder_edit_thread(t->b, thread)->name = builder_text(t->b, name);
    builder_edit_thread(t->b, thread)->makes_frames |= span_is(name, "main");
}

static enum outcome on_tname(struct totk *t, struct span rest)
{
    int64_t tid;

    if (!take_count(&rest, &tid))
        return LINE_BAD;
    if (rest.len)
        name_thread(t, tid, span_trim(rest));
    return LINE_OK;
}

static enum outcome on_thread(struct totk *t, struct span rest)
{
    struct totk_thread thread;

    if (!take_count(&rest, &thread.tid) || !take_count(&rest, &thread.samples) ||
        !take_count(&rest, &thread.in_exe))
        return LINE_BAD;
    vec_push(&t->threads, thread);

    struct span name = span_word(&rest);
    if (name.len && !char_is_digit(name.at[0]))
        name_thread(t, thread.tid, name);
    return LINE_OK;
}

/* main 36 render 272 replay 0 */
static enum outcome on_roles(struct totk *t, struct span rest)
{
    int64_t tid;

    if (rest.len == 0)
        return LINE_BAD;
    for (struct span name = SPAN("main"); rest.len; name = span_word(&rest)) {
        if (!take_count(&rest, &tid))
            return LINE_BAD;
        if (tid)
            name_thread(t, tid, name);
    }
    return LINE_OK;
}

static enum outcome on_module(struct totk *t, struct span rest)
{
    struct totk_module module;

    if (!span_take_hex(&rest, &module.start) || !span_take_hex(&rest, &module.size) || !rest.len)
        return LINE_BAD;
    module.path = builder_text(t->b, span_trim(rest));
    vec_push(&t->modules, module);
    return LINE_OK;
}

static enum outcome on_frame(struct totk *t, struct span rest)
{
    struct span number = span_word(&rest), keyword = span_word(&rest), length = span_word(&rest);

    if (!span_is(keyword, "interval_ms") ||
        !take_time(&(struct span){length.at, length.len}, &t->frame_length))
        return LINE_BAD;
    t->is_dump = true;
    take_count(&(struct span){number.at, number.len}, &t->frame);
    builder_fact(t->b, "slow frame", "number %.*s, %.*s ms", SPAN_BRIEF(number),
                 SPAN_BRIEF(length));
    builder_mark(t->b, (struct mark){.kind = "slow frame",
                                     .thread = NO_ID,
                                     .start = TOTK_LEAD_IN,
                                     .duration = t->frame_length});
    return LINE_OK;
}

static enum outcome on_ring(struct totk *t, struct span rest)
{
    struct span text = span_trim(rest);
    int64_t from;

    if (!take_time(&rest, &from))
        return LINE_BAD;
    load_notice(t->ld, "the sampler's history starts at %.*s ms: nothing is known before that",
                SPAN_BRIEF(text));
    builder_mark(t->b, (struct mark){.kind = "no history", .thread = NO_ID, .duration = from});
    return LINE_OK;
}

static enum outcome on_platform(struct totk *t, struct span rest)
{
    t->is_console = true;
    builder_fact(t->b, "platform", "%.*s", SPAN_BRIEF(span_trim(rest)));
    return LINE_OK;
}

static enum outcome on_base(struct totk *t, struct span rest)
{
    t->has_base = span_take_hex(&rest, &t->base);
    return outcome_of(t->has_base);
}

static enum outcome on_text_start(struct totk *t, struct span rest)
{
    return outcome_of(span_take_hex(&rest, &t->text_start));
}

static enum outcome on_text_end(struct totk *t, struct span rest)
{
    return outcome_of(span_take_hex(&rest, &t->text_end));
}

static enum outcome on_period(struct totk *t, struct span rest)
{
    return outcome_of(take_count(&rest, &t->period_us));
}

static enum outcome on_samples(struct totk *t, struct span rest)
{
    return outcome_of(take_count(&rest, &t->samples));
}

static enum outcome on_dropped(struct totk *t, struct span rest)
{
    return outcome_of(take_count(&rest, &t->leaves.dropped));
}

static enum outcome on_stacks_dropped(struct totk *t, struct span rest)
{
    return outcome_of(take_count(&rest, &t->chains.dropped));
}

static enum outcome on_signature(struct totk *t, struct span rest)
{
    (void)rest;
    load_fail(t->ld, "a second profile starts here; give each as a file of its own to add them up");
    return LINE_FATAL;
}

static const struct record {
    const char *keyword, *fields;
    enum outcome (*parse)(struct totk *t, struct span rest);
    void (*scan)(struct totk_line *line, struct notes *notes); /* ahead of that; or NULL */
} records[] = {
    {"tstack", "THREAD MS ADDRESS...", on_tstack, scan_tstack},
    {"stack", "COUNT ADDRESS...", on_stack, scan_stack},
    {"rip", "ADDRESS COUNT", on_rip, NULL},
    {"trip", "THREAD ADDRESS COUNT", on_trip, NULL},
    {"tstall", "THREAD MS MS ADDRESS...", on_tstall, NULL},
    {"module", "START SIZE PATH", on_module, NULL},
    {"thread", "ID SAMPLES IN_EXE", on_thread, NULL},
    {"tname", "ID NAME", on_tname, NULL},
    {"main", "ID render ID replay ID", on_roles, NULL},
    {"frame", "NUMBER interval_ms MS", on_frame, NULL},
    {"base", "ADDRESS", on_base, NULL},
    {"platform", "NAME", on_platform, NULL},
    {"text_start", "ADDRESS", on_text_start, NULL},
    {"text_end", "ADDRESS", on_text_end, NULL},
    {"period_us", "NUMBER", on_period, NULL},
    {"samples", "COUNT", on_samples, NULL},
    {"dropped", "COUNT", on_dropped, NULL},
    {"stacks_dropped", "COUNT", on_stacks_dropped, NULL},
    {"ring_from_ms", "MS", on_ring, NULL},
    {signature, "", on_signature, NULL},
};

/* Writers add keywords without notice, so only what cannot be one is damage. */
static void skip_unknown(struct totk *t, struct span keyword, struct span rest)
{
    size_t letters = strspn(keyword.at, "abcdefghijklmnopqrstuvwxyz_0123456789");

    if (t->ld->in->unterminated && rest.len == 0)
        load_skip(t->ld, "the file is cut short in this line, which is skipped");
    else if (letters >= keyword.len && !char_is_digit(keyword.at[0]))
        t->unknown_lines++;
    else
        load_skip(t->ld, "skipped a line that starts with '%.*s', which is no keyword",
                  SPAN_BRIEF(keyword));
}

static void scan_line(struct span rest, struct notes *notes)
{
    struct totk_line *line = notes_add(notes, sizeof *line);

    line->keyword = span_word(&rest);
    line->rest = rest;
    for (size_t i = 0; i < ARRAY_LEN(records) && !line->record; i++)
        if (span_is(line->keyword, records[i].keyword))
            line->record = &records[i];
    if (line->record && line->record->scan)
        line->record->scan(line, notes);
}

static const struct scanner scanner = {.line = scan_line};

static bool read_line(struct totk *t, const struct totk_line *line)
{
    const struct record *record = line->record;
    const struct totk_line *later = input_later_note(t->ld->in);

    if (later)
        totk_expect_chain(t, later);
    if (!record) {
        if (line->keyword.len)
            skip_unknown(t, line->keyword, line->rest);
        return true;
    }
    t->line = line;

    enum outcome outcome = record->parse(t, line->rest);
    if (outcome == LINE_CUT || (outcome == LINE_BAD && t->ld->in->unterminated))
        load_skip(t->ld, "the file is cut short in this line, which is skipped");
    else if (outcome == LINE_BAD)
        load_skip(t->ld, "skipped a damaged line: expected '%s %s'", record->keyword,
                  record->fields);
    return outcome != LINE_FATAL;
}

static bool is_signature(struct span line, struct span *version)
{
    bool found = span_is(span_word(&line), signature);

    *version = span_word(&line);
    return found && version->len && char_is_digit(version->at[0]);
}

static bool read_lines(struct totk *t)
{
    struct span line, version;

    do /* a banner may come first */
        if (!input_line(t->ld->in, &line))
            return load_fail(t->ld, "no line says 'totk-prof 1'");
    while (!is_signature(line, &version));
    if (!span_is(version, "1"))
        return load_fail(t->ld, "this is totk-prof version %.*s, and only version 1 is known",
                         SPAN_BRIEF(version));
    for (const struct totk_line *next; (next = input_scan_line(t->ld->in, &scanner));)
        if (!read_line(t, next))
            return false;
    return true;
}

/* Only of a dump's ticks: the other lists come heaviest first, so a part of one is no sample. */
static bool totk_conclude(void *totk)
{
    struct totk t = *(const struct totk *)totk;

    t.chains.sum = 0;
    bool ok = t.timed_count && t.modules.len && totk_make_model(&t);
    vec_free(&t.mappings);
    return ok;
}

static bool totk_read(struct load *ld)
{
    struct totk t = {
        .ld = ld,
        .b = ld->builder,
        .samples = NO_NUMBER,
        .period_us = NO_NUMBER,
        .frame = NO_NUMBER,
        .first_location = builder_next_location(ld->builder),
    };

    ld->state = &t;
    bool ok = read_lines(&t);
    totk_chains_free(&t.known);
    ok = ok && totk_make_model(&t);
    vec_free(&t.modules);
    vec_free(&t.mappings);
    vec_free(&t.threads);
    vec_free(&t.leaves.lines);
    vec_free(&t.thread_leaves.lines);
    vec_free(&t.chains.lines);
    return ok;
}

static enum probe totk_probe(struct span head)
{
    struct span version;

    for (int lines = 0; head.len && lines < 100; lines++)
        if (is_signature(span_field(&head, '\n'), &version))
            return PROBE_SURE;
    return PROBE_NO;
}

const struct reader reader_totk = {
    .name = "totk",
    .summary = "totk-prof 1 run profiles and slow-frame dumps",
    .probe = totk_probe,
    .read = totk_read,
    .scanner = &scanner,
    .streams = true,
    .conclude = totk_conclude,
};
