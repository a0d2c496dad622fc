/*
 * Folded stacks: "main;parse;lex 42".
 *
 * "a;b 3 5" has a base and a current count only if every line has two; else its leaf is "b 3".
 * So such lines wait, all but their leaves resolved, until a line with one count or the end.
 */
#include "base/limits.h"
#include "formats/folded/commands.h"
#include "formats/folded/frame.h"
#include "formats/folded/line.h"
#include "formats/folded/root.h"
#include "formats/readers.h"

/* No other producer says what its counts are. In the full mode they are "time,idle,memory". */
static const struct austin_mode {
    const char *comment, *unit;
    bool is_full;
} austin_modes[] = {
    {.comment = "# mode: wall", .unit = "microseconds"},
    {.comment = "# mode: cpu", .unit = "microseconds"},
    {.comment = "# mode: memory", .unit = "bytes"},
    {.comment = "# mode: full", .unit = "microseconds", .is_full = true},
};

struct waiting_line {
    struct span leaf; /* with the first count */
    struct decimal count;
    uint32_t caller;
    uint32_t thread; /* NO_ID if `leaf` is the whole line, whose last root has the first count */
};

struct frame_key {
    struct span text;
    struct digest key;
};

/* A line, and the frames of what precedes its last count and follows its owner. */
struct scanned_line {
    struct note note;
    struct span text, stack;
    size_t count;
    struct frame_key frames[];
};

/* A caller on the last line. */
struct step {
    struct digest key;
    uint32_t stack;
};

struct folded {
    struct load *ld;
    struct builder *b;
    uint32_t metric; /* NO_ID until the first sample, when the header is known */
    enum folded_dialect dialect;
    const struct austin_mode *mode;
    bool has_lines, has_single_count;
    size_t banner_lines;
    struct memo locations, threads;
    struct idmap base_threads; /* by current thread */
    struct folded_commands commands;
    const struct scanned_line *line; /* in hand */
    struct notes other_frames;       /* where its stack proves to be another part of it */
    VEC(struct step) last_steps;
    VEC(struct waiting_line) waiting;
    struct arena leaves;
};

/* ---- Stacks ---- */

static void scan_frames(struct span line, struct span stack, struct notes *notes)
{
    struct scanned_line *scanned = notes_add(notes, sizeof *scanned);

    scanned->text = line;
    scanned->stack = stack;
    while (stack.len && scanned->count <= LIMIT_CHAIN) {
        struct span frame = span_field(&stack, ';');

        if (frame.len == 0)
            continue;
        scanned = notes_extend(notes, sizeof *scanned->frames);
        scanned->frames[scanned->count++] = (struct frame_key){frame, hash_digest(frame)};
    }
}

static void scan_line(struct span line, struct notes *notes)
{
    struct span stack = line;

    if (folded_strip_count(&stack, &(struct decimal){0}) != DECIMAL_OK)
        stack.len = 0;
    folded_take_owner(&stack);
    scan_frames(line, stack, notes);
}

static const struct scanner scanner = {.line = scan_line};

/* Of a part of the line in hand. NULL if there are too many. */
static const struct scanned_line *frames_of(struct folded *f, struct span stack)
{
    const struct scanned_line *line = f->line;

    if (line->stack.at != stack.at || line->stack.len != stack.len) {
        f->other_frames.words.len = 0;
        scan_frames(line->text, stack, &f->other_frames);
        line = notes_extend(&f->other_frames, 0);
    }
    return load_check_depth(f->ld, line->count) ? line : NULL;
}

static uint32_t call_frame(struct folded *f, uint32_t caller, const struct frame_key *frame)
{
    uint32_t location = memo_get(&f->locations, frame->key);

    if (location == NO_ID) {
        location = folded_location(f->b, frame->text, f->dialect);
        *memo_slot(&f->locations, frame->key) = location;
    }
    return builder_stack(f->b, caller, location);
}

/* Neighbouring lines start alike, so only the frames that the last line lacked are looked up. */
static bool call_callers(struct folded *f, struct span text, uint32_t *caller,
                         struct frame_key *leaf)
{
    const struct scanned_line *line = frames_of(f, text);
    size_t shared = 0;

    if (!line)
        return false;
    while (shared + 1 < line->count && shared < f->last_steps.len &&
           digest_equal(f->last_steps.at[shared].key, line->frames[shared].key))
        shared++;
    for (size_t i = shared; i < line->count; i++)
        memo_prefetch(&f->locations, line->frames[i].key);
    f->last_steps.len = shared;
    *caller = shared ? vec_last(&f->last_steps).stack : EMPTY_STACK;
    for (size_t i = shared; i + 1 < line->count; i++) {
        *caller = call_frame(f, *caller, &line->frames[i]);
        vec_push(&f->last_steps, (struct step){line->frames[i].key, *caller});
    }
    *leaf = line->count ? line->frames[line->count - 1] : (struct frame_key){.text = SPAN("")};
    return true;
}

static uint32_t call_leaf(struct folded *f, uint32_t caller, struct frame_key leaf)
{
    if (leaf.text.len == 0 || (caller == EMPTY_STACK && span_is(leaf.text, "(no stack)")))
        return caller;
    return call_frame(f, caller, &leaf);
}

/* ---- Threads and samples ---- */

static uint32_t take_thread(struct folded *f, struct span *stack)
{
    struct folded_owner owner = folded_take_owner(stack);
    uint32_t name = owner.name.len ? builder_text(f->b, owner.name) : 0;
    bool has_ids = owner.pid != NO_NUMBER || owner.tid != NO_NUMBER;
    uint32_t root = has_ids ? 0 : folded_commands_root(&f->commands, f->b, *stack);
    const int64_t key[] = {owner.pid, owner.tid, root ? root : owner.tid == NO_NUMBER ? name : 0};
    uint32_t *id = memo_slot(&f->threads, hash_record(key, sizeof key));

    if (owner.is_austin)
        f->dialect = FOLDED_AUSTIN;
    if (*id == NO_ID) {
        *id = builder_add_thread(f->b, owner.pid, owner.tid);
        builder_edit_thread(f->b, *id)->process = builder_text(f->b, owner.process);
        builder_edit_thread(f->b, *id)->root = builder_text(f->b, owner.root);
        if (root)
            folded_commands_add(&f->commands, *id, root);
    }
    if (name) /* py-spy may learn it late */
        builder_edit_thread(f->b, *id)->name = name;
    return *id;
}

static uint32_t base_thread(struct folded *f, uint32_t current)
{
    uint32_t *id = idmap_slot(&f->base_threads, current);

    if (*id == NO_ID) {
        *id = builder_add_thread(f->b, NO_NUMBER, NO_NUMBER);

        struct thread *base = builder_edit_thread(f->b, *id);
        *base = *builder_edit_thread(f->b, current);
        base->is_base = true;
    }
    return *id;
}

static uint32_t value_metric(struct folded *f)
{
    const char *unit = f->mode && f->dialect == FOLDED_AUSTIN ? f->mode->unit : "count";

    if (f->metric == NO_ID)
        f->metric = builder_metric(f->b, SPAN("value"), span_of(unit), METRIC_AT_START);
    return f->metric;
}

static bool add_sample(struct folded *f, uint32_t stack, uint32_t thread, struct decimal count)
{
    uint32_t metric = value_metric(f);

    return load_weigh(f->ld, builder_sample(f->b, stack, thread, 0), metric, count);
}

/* ---- Lines ---- */

static bool too_large(struct folded *f)
{
    return load_fail(f->ld, "a count overflows the limit of 64 bits");
}

static bool settle_waiting(struct folded *f, bool as_pairs)
{
    /* A comparison that is itself a base stands for its current counts. */
    bool keeps_base = as_pairs && !builder_capture(f->b)->is_base;

    for (size_t i = 0; i < f->waiting.len; i++) {
        struct waiting_line *line = &f->waiting.at[i];
        struct decimal base = {0};

        if (as_pairs && folded_strip_count(&line->leaf, &base) != DECIMAL_OK)
            return too_large(f);
        uint32_t thread = line->thread == NO_ID ? take_thread(f, &line->leaf) : line->thread;
        uint32_t stack =
            call_leaf(f, line->caller, (struct frame_key){line->leaf, hash_digest(line->leaf)});
        if (!add_sample(f, stack, thread, line->count) ||
            (keeps_base && !add_sample(f, stack, base_thread(f, thread), base)))
            return false;
    }
    if (keeps_base && f->waiting.len) {
        builder_capture(f->b)->kind = "folded comparison";
        builder_fact(f->b, "counts", "two to a line: the base, then the current value");
    }
    f->waiting.len = 0;
    return true;
}

static bool cut_short(struct folded *f)
{
    load_skip(f->ld, "the file is cut short in this line, which is skipped");
    return true;
}

static bool is_all_roots(struct span stack)
{
    folded_take_owner(&stack);
    return stack.len == 0;
}

static bool on_stack(struct folded *f, struct span text, struct decimal count)
{
    enum { LINES_TO_TELL = 3 };
    struct span shorter = text;
    struct frame_key leaf = {.text = text};
    bool may_be_pair = !f->has_single_count &&
                       folded_strip_count(&shorter, &(struct decimal){0}) != DECIMAL_MALFORMED;
    uint32_t caller = EMPTY_STACK, thread = NO_ID;

    if (!may_be_pair && f->ld->in->unterminated && f->waiting.len >= LINES_TO_TELL)
        return cut_short(f);
    if (!may_be_pair || !is_all_roots(shorter)) {
        thread = take_thread(f, &text);
        if (!call_callers(f, text, &caller, &leaf))
            return false;
    }
    if (may_be_pair) {
        leaf.text.at = arena_copy(&f->leaves, leaf.text);
        vec_push(&f->waiting,
                 (struct waiting_line){
                     .leaf = leaf.text, .count = count, .caller = caller, .thread = thread});
        return true;
    }
    f->has_single_count = true;
    uint32_t stack = call_leaf(f, caller, leaf);
    return settle_waiting(f, false) && add_sample(f, stack, thread, count);
}

static bool on_full_austin_line(struct folded *f, struct span line)
{
    struct span text, counts;
    struct frame_key leaf;
    struct decimal time, idle, memory;
    uint32_t caller;

    if (!span_split_last(line, ' ', &text, &counts) ||
        decimal_parse(span_field(&counts, ','), &time) != DECIMAL_OK ||
        decimal_parse(span_field(&counts, ','), &idle) != DECIMAL_OK ||
        decimal_parse(counts, &memory) != DECIMAL_OK) {
        load_skip(f->ld, "skipped a line: expected time,idle,memory after the last space");
        return true;
    }
    uint32_t thread = take_thread(f, &text), value = value_metric(f);
    uint32_t bytes = builder_metric(f->b, SPAN("memory"), SPAN("bytes"), METRIC_AT_START);
    if (!call_callers(f, text, &caller, &leaf))
        return false;
    uint32_t sample =
        builder_sample(f->b, call_leaf(f, caller, leaf), thread, idle.digits ? SAMPLE_BLOCKED : 0);
    return load_weigh(f->ld, sample, value, time) && load_weigh(f->ld, sample, bytes, memory);
}

static bool on_luau_stack(struct folded *f, struct span text, struct decimal count)
{
    const struct scanned_line *line = frames_of(f, text);
    uint32_t stack = EMPTY_STACK;

    f->dialect = FOLDED_LUAU;
    if (!line)
        return false;
    for (size_t i = line->count; i--;)
        stack = call_frame(f, stack, &line->frames[i]);
    return add_sample(f, stack, take_thread(f, &SPAN("")), count);
}

static bool on_comment(struct folded *f, struct span line)
{
    if (span_starts(line, "# austin: "))
        f->dialect = FOLDED_AUSTIN;
    for (size_t i = 0; i < ARRAY_LEN(austin_modes); i++) {
        if (!span_is(line, austin_modes[i].comment))
            continue;
        if (f->dialect == FOLDED_AUSTIN && f->mode && f->mode != &austin_modes[i])
            return load_fail(f->ld, "a recording in another mode starts here, and its values "
                                    "cannot be added to those above; split the file");
        f->mode = &austin_modes[i];
    }
    return true;
}

static bool read_line(struct folded *f, struct span line)
{
    struct decimal count;
    bool is_first = !f->has_lines;

    if (folded_is_comment(line))
        return on_comment(f, span_trim(line));
    if (f->dialect == FOLDED_AUSTIN && f->mode && f->mode->is_full)
        return on_full_austin_line(f, line);
    f->has_lines = true;
    if (f->dialect != FOLDED_LUAU) {
        enum decimal_syntax syntax = folded_strip_count(&line, &count);

        if (syntax != DECIMAL_MALFORMED)
            return syntax == DECIMAL_OK ? on_stack(f, line, count) : too_large(f);
    }
    if ((is_first || f->dialect == FOLDED_LUAU) && folded_strip_leading_count(&line, &count))
        return on_luau_stack(f, line, count);
    f->has_lines = !is_first;
    if (f->ld->in->unterminated)
        return cut_short(f);
    if (is_first && !span_find(line, ";"))
        f->banner_lines++;
    else
        load_skip(f->ld, "skipped a line: expected a count after the last space");
    return true;
}

static bool folded_conclude(void *folded)
{
    struct folded *f = folded;

    folded_commands_settle(&f->commands, f->b);
    return true;
}

static bool folded_read(struct load *ld)
{
    struct folded f = {.ld = ld, .b = ld->builder, .metric = NO_ID};
    struct capture *capture = builder_capture(f.b);
    bool ok = true;

    capture->advice[LACK_TIMES] = capture->advice[LACK_THREAD_IDS] =
        "Folding leaves them out; open the capture that it was made from.";
    ld->state = &f;
    while (ok && (f.line = input_scan_line(ld->in, &scanner)))
        ok = read_line(&f, f.line->text);
    folded_commands_settle(&f.commands, f.b);
    ok = ok && settle_waiting(&f, true);
    value_metric(&f); /* a file without samples has it too */
    if (f.banner_lines)
        builder_fact(f.b, "banner", "lines above the stacks, passed over: %zu", f.banner_lines);
    memo_free(&f.locations);
    memo_free(&f.threads);
    idmap_free(&f.base_threads);
    folded_commands_free(&f.commands);
    vec_free(&f.other_frames.words);
    vec_free(&f.last_steps);
    vec_free(&f.waiting);
    arena_free(&f.leaves);
    return ok;
}

const struct reader reader_folded = {
    .name = "folded",
    .summary = "one stack to a line: main;parse;lex 42",
    .probe = folded_probe,
    .read = folded_read,
    .scanner = &scanner,
    .streams = true,
    .conclude = folded_conclude,
};
