/*
 * Folded stacks: "main;parse;lex 42".
 *
 * "a;b 3 5" has a base and a current count only if every line has two; else its leaf is "b 3".
 * So such lines wait, all but their leaves resolved, until a line with one count or the end.
 */
#include "base/limits.h"
#include "read/folded_frame.h"
#include "read/readers.h"
#include "read/text_probe.h"

/* Whose samples they are, where the roots tell. */
struct owner {
    int64_t pid, tid;
    bool is_idle_task;
};

struct waiting_line {
    struct span leaf; /* with the first count */
    struct decimal count;
    uint32_t caller;
    struct owner owner;
};

struct frame_key {
    struct span text;
    struct digest key;
};

/* A caller on the last line: its stack, and the length of the text up to and with its separator. */
struct step {
    size_t text_len;
    uint32_t stack;
};

struct folded {
    struct load *ld;
    struct builder *b;
    uint32_t metric;
    enum folded_dialect dialect;
    bool has_lines, has_single_count;
    size_t banner_lines;
    struct memo locations, threads;
    VEC(struct frame_key) frames;
    struct buf last_text;
    VEC(struct step) last_steps;
    VEC(struct waiting_line) waiting;
    struct arena leaves;
};

/* ---- Lines ---- */

/* Takes a final number, and the blanks before it, off the text. */
static enum decimal_syntax strip_count(struct span *text, struct decimal *count)
{
    size_t start = text->len;

    while (start && !char_is_space(text->at[start - 1]))
        start--;
    if (start == 0)
        return DECIMAL_MALFORMED;
    enum decimal_syntax syntax = decimal_parse(span_from(*text, start), count);
    if (syntax != DECIMAL_MALFORMED)
        *text = span_trim_right(span_head(*text, start));
    return syntax;
}

/* Luau's "120 a.lua,leaf,3;a.lua,,1" */
static bool strip_leading_count(struct span *line, struct decimal *count)
{
    struct span rest = *line, frames, number;
    uint64_t unused;

    if (decimal_parse(span_word(&rest), count) != DECIMAL_OK ||
        !span_split_last(rest, ',', &frames, &number) || !span_find(frames, ",") ||
        (number.len && !span_to_u64(number, &unused)))
        return false;
    *line = span_trim_left(rest);
    return true;
}

static bool is_comment(struct span line)
{
    line = span_trim_left(line);
    return line.len == 0 || line.at[0] == '#';
}

/* Austin's roots: P6360;T6360, or lately P6360;T0:6360. */
static bool take_austin_ids(struct span stack, struct owner *owner)
{
    struct span interpreter;
    int64_t pid;

    if (!span_strip_prefix(&stack, "P") || !span_to_i64(span_field(&stack, ';'), &pid) ||
        !span_strip_prefix(&stack, "T"))
        return false;
    struct span thread = span_field(&stack, ';');
    span_split(thread, ':', &interpreter, &thread);
    if (span_to_i64(thread, &owner->tid))
        owner->pid = pid;
    return true;
}

static struct owner find_owner(struct folded *f, struct span stack)
{
    struct owner owner = {NO_NUMBER, NO_NUMBER, false};

    if (take_austin_ids(stack, &owner))
        f->dialect = FOLDED_AUSTIN;
    else if (span_strip_prefix(&stack, "swapper"))
        owner.is_idle_task = stack.len && strchr(";/-", stack.at[0]);
    return owner;
}

/* ---- Stacks and samples ---- */

/* Hashing all the frames first lets their lookups overlap. */
static bool split_frames(struct folded *f, struct span text)
{
    const char *at = text.at, *end = at + text.len;

    for (f->frames.len = 0; at < end && f->frames.len <= LIMIT_CHAIN;) {
        const char *separator = memchr(at, ';', (size_t)(end - at));
        struct frame_key frame = {.text = span_between(at, separator ? separator : end)};

        at = separator ? separator + 1 : end;
        if (frame.text.len == 0)
            continue;
        frame.key = hash_digest(frame.text);
        memo_prefetch(&f->locations, frame.key);
        vec_push(&f->frames, frame);
    }
    return load_check_depth(f->ld, f->frames.len);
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
static bool call_callers(struct folded *f, struct span text, uint32_t *caller, struct span *leaf)
{
    size_t shared = span_common_prefix(text, buf_span(&f->last_text));

    while (shared && (shared == text.len || text.at[shared] == ';')) /* a leaf must be left */
        shared--;
    while (f->last_steps.len && vec_last(&f->last_steps).text_len > shared)
        f->last_steps.len--;

    struct step step = f->last_steps.len ? vec_last(&f->last_steps) : (struct step){0, EMPTY_STACK};
    buf_cut(&f->last_text, step.text_len);
    buf_add(&f->last_text, span_from(text, step.text_len));
    if (!split_frames(f, span_from(text, step.text_len)) ||
        !load_check_depth(f->ld, f->last_steps.len + f->frames.len))
        return false;
    for (size_t i = 0; i + 1 < f->frames.len; i++) {
        const struct frame_key *frame = &f->frames.at[i];

        step = (struct step){(size_t)(frame->text.at - text.at) + frame->text.len + 1,
                             call_frame(f, step.stack, frame)};
        vec_push(&f->last_steps, step);
    }
    *caller = step.stack;
    *leaf = f->frames.len ? vec_last(&f->frames).text : SPAN("");
    return true;
}

static uint32_t call_leaf(struct folded *f, uint32_t caller, struct span leaf)
{
    if (leaf.len == 0 || (caller == EMPTY_STACK && span_is(leaf, "(no stack)")))
        return caller;
    return call_frame(f, caller, &(struct frame_key){leaf, hash_digest(leaf)});
}

static bool add_sample(struct folded *f, uint32_t stack, struct owner owner, enum side side,
                       struct decimal count)
{
    const int64_t key[] = {owner.pid, owner.tid, owner.is_idle_task, side};
    uint32_t *id =
        memo_slot(&f->threads, hash_digest((struct span){(const char *)key, sizeof key}));

    if (*id == NO_ID) {
        *id = builder_add_thread(f->b, owner.pid, owner.tid);
        builder_edit_thread(f->b, *id)->is_base |= side == SIDE_BASE;
        if (owner.is_idle_task) /* the rule for idle samples asks for it */
            builder_edit_thread(f->b, *id)->name = builder_text(f->b, SPAN("swapper"));
    }
    return load_weigh(f->ld, builder_sample(f->b, stack, *id, 0), f->metric, count);
}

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

        if (as_pairs && strip_count(&line->leaf, &base) != DECIMAL_OK)
            return too_large(f);
        uint32_t stack = call_leaf(f, line->caller, line->leaf);
        if (!add_sample(f, stack, line->owner, SIDE_CURRENT, line->count) ||
            (keeps_base && !add_sample(f, stack, line->owner, SIDE_BASE, base)))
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

static bool on_stack(struct folded *f, struct span text, struct decimal count)
{
    enum { LINES_TO_TELL = 3 };
    struct owner owner = find_owner(f, text);
    struct span shorter = text;
    bool may_be_pair =
        !f->has_single_count && strip_count(&shorter, &(struct decimal){0}) != DECIMAL_MALFORMED;

    if (!may_be_pair && f->ld->in->unterminated && f->waiting.len >= LINES_TO_TELL)
        return cut_short(f);
    struct span leaf;
    uint32_t caller;
    if (!call_callers(f, text, &caller, &leaf))
        return false;
    if (may_be_pair) {
        leaf.at = memcpy(arena_alloc(&f->leaves, leaf.len), leaf.at, leaf.len);
        vec_push(&f->waiting, (struct waiting_line){leaf, count, caller, owner});
        return true;
    }
    f->has_single_count = true;
    uint32_t stack = call_leaf(f, caller, leaf);
    return settle_waiting(f, false) && add_sample(f, stack, owner, SIDE_CURRENT, count);
}

static bool on_luau_stack(struct folded *f, struct span text, struct decimal count)
{
    uint32_t stack = EMPTY_STACK;

    f->dialect = FOLDED_LUAU;
    if (!split_frames(f, text))
        return false;
    for (size_t i = f->frames.len; i--;)
        stack = call_frame(f, stack, &f->frames.at[i]);
    return add_sample(f, stack, (struct owner){NO_NUMBER, NO_NUMBER, false}, SIDE_CURRENT, count);
}

static bool read_line(struct folded *f, struct span line)
{
    struct decimal count;
    bool is_first = !f->has_lines;

    if (is_comment(line))
        return true;
    f->has_lines = true;
    if (f->dialect != FOLDED_LUAU) {
        enum decimal_syntax syntax = strip_count(&line, &count);

        if (syntax != DECIMAL_MALFORMED)
            return syntax == DECIMAL_OK ? on_stack(f, line, count) : too_large(f);
    }
    if ((is_first || f->dialect == FOLDED_LUAU) && strip_leading_count(&line, &count))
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

static bool folded_read(struct load *ld)
{
    struct folded f = {.ld = ld, .b = ld->builder};
    struct capture *capture = builder_capture(f.b);
    struct span line;
    bool ok = true;

    capture->advice[LACK_TIMES] = capture->advice[LACK_THREAD_IDS] =
        "Folding leaves them out; open the capture that it was made from.";
    f.metric = builder_metric(f.b, SPAN("value"), SPAN("count"), METRIC_AT_START);
    while (ok && input_line(ld->in, &line))
        ok = read_line(&f, line);
    ok = ok && settle_waiting(&f, true);
    if (f.banner_lines)
        builder_fact(f.b, "banner", "lines above the stacks, passed over: %zu", f.banner_lines);
    memo_free(&f.locations);
    memo_free(&f.threads);
    vec_free(&f.frames);
    buf_free(&f.last_text);
    vec_free(&f.last_steps);
    vec_free(&f.waiting);
    arena_free(&f.leaves);
    return ok;
}

/* ---- Recognising the file ---- */

/* In prose and source code a space follows a semicolon, or nothing does. */
static bool has_separator(struct span stack)
{
    struct span before, after;

    return span_split(stack, ';', &before, &after) && before.len && after.len &&
           !char_is_space(after.at[0]);
}

/* Whether a stack of one frame looks like a function, and not like words or a row of numbers. */
static bool is_lone_function(struct span stack)
{
    struct decimal number;

    strip_count(&stack, &number);
    return !span_ends(stack, ":") && !span_ends(stack, "=") &&
           decimal_parse(span_trim(stack), &number) == DECIMAL_MALFORMED &&
           (!span_find(stack, " ") || span_find(stack, "(") || span_find(stack, "::") ||
            span_find(stack, ":*"));
}

static bool is_markup(struct span text)
{
    return span_starts(text, "{\"") || span_starts(text, "[{") || span_starts(text, "<?") ||
           span_starts(text, "<!") || span_starts(text, "<svg");
}

static enum probe folded_probe(struct span head)
{
    enum { BANNER_LINES = 5 };
    size_t chains = 0, lone = 0, wordy = 0, others = 0, banner = 0;
    bool is_whole = head.len < PROBE_BYTES;

    if (probe_is_binary(head) || is_markup(span_trim_left(head)))
        return PROBE_NO;
    while (head.len) {
        struct span line = span_trim_right(span_field(&head, '\n'));
        struct decimal count;

        if (is_comment(line))
            continue;
        if (strip_leading_count(&line, &count))
            chains++;
        else if (!is_whole && !head.len) /* its count is out of sight */
            chains += line.len > PROBE_BYTES / 2 && has_separator(line);
        else if (strip_count(&line, &count) == DECIMAL_MALFORMED)
            *(chains + lone == 0 && banner < BANNER_LINES ? &banner : &others) += 1;
        else
            *(has_separator(line) ? &chains : is_lone_function(line) ? &lone : &wordy) += 1;
    }
    if (chains)
        return chains + lone + wordy >= others ? PROBE_MAYBE : PROBE_NO;
    return lone > 2 * (others + banner + wordy) ? PROBE_MAYBE : PROBE_NO;
}

const struct reader reader_folded = {
    .name = "folded",
    .summary = "one stack to a line: main;parse;lex 42",
    .probe = folded_probe,
    .read = folded_read,
};
