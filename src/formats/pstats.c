/*
 * Python's cProfile and profile: one dictionary in the encoding of `marshal`.
 *
 *     {function: (primitive calls, calls, self, total, {caller: (calls, primitive, self, total)})}
 *
 * A function is (file, line, name). Any value may instead refer to an earlier one, so the file is
 * held whole, and such a value is read again where it stands.
 */
#include <math.h>

#include "base/bytes.h"
#include "formats/readers.h"

enum { IS_KEPT = 0x80 }; /* in a type: later values may refer to this one */

struct kept {
    size_t at;   /* after its type */
    uint32_t id; /* of a text or a function's stack, once it has been read as one; else NO_ID */
    char type;
};

struct call {
    uint32_t caller;
    int64_t count;
    struct decimal total;
};

struct pstats {
    struct load *ld;
    struct builder *b;
    struct span file;
    size_t at, furthest, foreseen;
    const char *problem; /* after the first, every value reads as nothing */
    size_t problem_at;
    VEC(struct kept) kept, interned;
    struct idmap functions;
    VEC(struct call) calls;
    size_t call_count;
    uint32_t thread, time, count;
    uint32_t no_file, thread_start; /* texts */
};

/* A value that has been begun. */
struct value {
    char type;
    uint32_t kept; /* or NO_ID */
    size_t after;  /* the reference that led to it, or 0 */
};

static const char cut_short[] = "it is cut short";

/* ---- marshal ---- */

static void stop(struct pstats *s, const char *problem)
{
    s->problem_at = s->problem ? s->problem_at : s->at;
    s->problem = s->problem ? s->problem : problem;
}

static struct span take(struct pstats *s, size_t count)
{
    if (count > s->file.len - s->at)
        stop(s, cut_short);
    if (s->problem)
        return SPAN("");
    s->at += count;
    return (struct span){s->file.at + s->at - count, count};
}

static uint64_t take_number(struct pstats *s, size_t size)
{
    return number_at(take(s, size), 0, size);
}

static struct value begin(struct pstats *s)
{
    uint8_t type = (uint8_t)take_number(s, 1);
    struct value value = {(char)(type & ~IS_KEPT), NO_ID, 0};
    struct kept here = {s->at, NO_ID, value.type};

    if (here.at > s->furthest && type & IS_KEPT) {
        value.kept = (uint32_t)s->kept.len;
        vec_push(&s->kept, here);
    }
    if (here.at > s->furthest && value.type == 't')
        vec_push(&s->interned, here);
    s->furthest = MAX(s->furthest, s->at);
    if (type != 'r' && type != 'R')
        return value;

    uint32_t index = (uint32_t)take_number(s, 4);
    if (index >= (type == 'r' ? s->kept.len : s->interned.len))
        stop(s, "a value refers to one that is not there");
    if (s->problem)
        return (struct value){.kept = NO_ID};
    here = (type == 'r' ? s->kept.at : s->interned.at)[index];
    value = (struct value){here.type, type == 'r' ? index : NO_ID, s->at};
    s->at = here.at;
    return value;
}

/* References lead anywhere, so what looks like one is fetched before it is reached. */
static void foresee(struct pstats *s)
{
    enum { AHEAD = 512 };
    const char *until = s->file.at + MIN(s->furthest + AHEAD, s->file.len);
    const char *at = s->file.at + s->foreseen;

    for (; (at = memchr(at, 'r', (size_t)(until - at))) && until - at > 4; at++) {
        uint64_t index = number_at(span_between(at, until), 1, 4);

        if (index < s->kept.len)
            __builtin_prefetch(&s->kept.at[index]);
    }
    s->foreseen = (size_t)((at ? at : until) - s->file.at);
}

static void end(struct pstats *s, struct value value)
{
    s->at = value.after ? value.after : s->at;
}

static uint32_t known_id(const struct pstats *s, struct value value)
{
    return value.kept != NO_ID ? s->kept.at[value.kept].id : NO_ID;
}

static uint32_t end_as(struct pstats *s, struct value value, uint32_t id)
{
    if (value.kept != NO_ID)
        s->kept.at[value.kept].id = id;
    end(s, value);
    return id;
}

static bool is_tuple(struct value value)
{
    return value.type == ')' || value.type == '(';
}

static void expect_tuple(struct pstats *s, struct value value, uint64_t length)
{
    if (!is_tuple(value) || take_number(s, value.type == ')' ? 1 : 4) != length)
        stop(s, "a value is not the tuple that belongs there");
}

/* Takes the end of a dictionary, if that is next. */
static bool has_next_key(struct pstats *s)
{
    bool ends = s->at < s->file.len && s->file.at[s->at] == '0';

    s->at += ends;
    return !ends && !s->problem;
}

static uint32_t read_text(struct pstats *s)
{
    struct value value = begin(s);

    if (value.type == 'c')
        stop(s, "python -m profile has put a code object in it; record with python -m cProfile");
    if (!char_is_in(value.type, "zZaAuts"))
        stop(s, "a value is not the string that belongs there");
    if (s->problem)
        return 0;
    if (known_id(s, value) != NO_ID)
        return end_as(s, value, known_id(s, value));

    size_t length = take_number(s, value.type == 'z' || value.type == 'Z' ? 1 : 4);
    return end_as(s, value, builder_text(s->b, take(s, length)));
}

/* In digits of 15 bits, the lowest first. */
static double read_long(struct pstats *s)
{
    enum { MOST_DIGITS = 5 };
    int32_t count = (int32_t)take_number(s, 4);
    double number = 0;

    if (llabs(count) > MOST_DIGITS)
        return INFINITY;
    for (int i = 0; i < abs(count); i++)
        number += ldexp((double)take_number(s, 2), 15 * i);
    return count < 0 ? -number : number;
}

static double number_of(struct pstats *s, struct value value)
{
    double number = NAN;
    struct decimal parsed;

    if (value.type == 'g') {
        uint64_t bits = take_number(s, sizeof bits);

        memcpy(&number, &bits, sizeof number);
    } else if (value.type == 'i' || value.type == 'I') {
        number =
            value.type == 'i' ? (int32_t)take_number(s, 4) : (double)(int64_t)take_number(s, 8);
    } else if (value.type == 'l') {
        number = read_long(s);
    } else if (value.type == 'f' &&
               decimal_parse(take(s, take_number(s, 1)), &parsed) == DECIMAL_OK) {
        number = (double)parsed.digits / (double)decimal_power(parsed.scale);
    }
    if (!(fabs(number) < 1e15))
        stop(s, "a value is not the number that belongs there");
    end(s, value);
    return s->problem ? 0 : number;
}

static int64_t read_count(struct pstats *s)
{
    return (int64_t)number_of(s, begin(s));
}

static struct decimal read_seconds(struct pstats *s)
{
    double seconds = number_of(s, begin(s));

    return fabs(seconds) < 1e9 ? (struct decimal){llround(seconds * 1e9), 9}
                               : decimal_whole(llround(seconds));
}

/* ---- The profile ---- */

/* The stack that has it as its only frame. */
static uint32_t stack_of(struct pstats *s, struct frame_ids ids)
{
    ids.file = ids.file == s->no_file ? 0 : ids.file;
    ids.start = source_start(ids.line, 0);

    uint32_t *stack = idmap_slot(&s->functions, hash_mix(idmap_pair(ids.file, ids.name), ids.line));
    if (*stack == NO_ID) {
        uint32_t location = builder_add_address(s->b, NO_MAPPING, NO_OFFSET, false);

        builder_append_frame(s->b, location, &ids);
        if (ids.name == s->thread_start)
            load_notice(s->ld, "it has several threads, whose calls and times cProfile mixes up; "
                               "py-spy keeps them apart");
        *stack = builder_add_stack(s->b, EMPTY_STACK, location);
    }
    return *stack;
}

static uint32_t read_function(struct pstats *s)
{
    struct value value = begin(s);
    struct frame_ids ids = {0};

    if (is_tuple(value) && known_id(s, value) != NO_ID)
        return end_as(s, value, known_id(s, value));
    expect_tuple(s, value, 3);
    ids.file = read_text(s);
    ids.line = (uint32_t)read_count(s);
    ids.name = read_text(s);
    return s->problem ? NO_ID : end_as(s, value, stack_of(s, ids));
}

/* The profile module only counts a caller's calls, which cost no more than all of them do. */
static void read_call(struct pstats *s, struct decimal all)
{
    struct call call = {.caller = read_function(s), .total = all};
    struct value figures = begin(s);

    if (is_tuple(figures)) {
        expect_tuple(s, figures, 4);
        call.count = read_count(s);
        read_count(s);
        read_seconds(s);
        call.total = read_seconds(s);
        end(s, figures);
    } else {
        call.count = (int64_t)number_of(s, figures);
        builder_capture(s->b)->edges_are_bounds |= !s->problem;
    }
    if (++s->call_count > s->file.len)
        stop(s, "references repeat more calls than a file of this size can hold");
    vec_push(&s->calls, call);
}

static bool add_sample(struct pstats *s, uint32_t stack, uint8_t flags, struct decimal time,
                       int64_t calls)
{
    uint32_t sample = builder_sample(s->b, stack, s->thread, flags);

    return load_weigh(s->ld, sample, s->time, time) &&
           load_weigh(s->ld, sample, s->count, decimal_whole(calls));
}

/* Adds nothing of one that is not whole. */
static bool read_entry(struct pstats *s)
{
    uint32_t stack = read_function(s);
    struct value figures = begin(s);

    foresee(s);
    expect_tuple(s, figures, 5);
    read_count(s);

    int64_t calls = read_count(s);
    struct decimal self = read_seconds(s), total = read_seconds(s);
    struct value callers = begin(s);
    if (callers.type != '{')
        stop(s, "a value is not the dictionary that belongs there");
    for (s->calls.len = 0; has_next_key(s);)
        read_call(s, total);
    end(s, callers);
    end(s, figures);
    if (s->problem)
        return true;

    bool ok = true;
    for (size_t i = 0; ok && i < s->calls.len; i++) {
        struct call call = s->calls.at[i];

        ok = add_sample(s, builder_add_stack(s->b, call.caller, builder_leaf(s->b, stack)),
                        SAMPLE_EDGE, call.total, call.count);
    }
    return ok && add_sample(s, stack, SAMPLE_LEAF_ONLY, self, calls) &&
           add_sample(s, stack, SAMPLE_EDGE, total, 0);
}

static bool pstats_read(struct load *ld)
{
    struct pstats s = {.ld = ld, .b = ld->builder};
    struct capture *capture = builder_capture(s.b);
    bool ok = input_peek_all(ld->in, ld->request->symbols.max_size, &s.file);

    capture->has_edges = capture->states_totals = true;
    capture->advice[LACK_CHAINS] = "For chains, record with py-spy record --format raw.";
    capture->advice[LACK_TIMES] = "For those, record with py-spy record --format chrometrace.";
    s.time = builder_metric(s.b, SPAN("time"), SPAN("seconds"), METRIC_AT_START);
    s.count = builder_metric(s.b, SPAN(METRIC_CALLS), SPAN(METRIC_CALLS), METRIC_AT_START);
    s.thread = builder_thread(s.b, NO_NUMBER, NO_NUMBER);
    s.no_file = builder_text(s.b, SPAN("~"));
    s.thread_start = builder_text(s.b, SPAN("_bootstrap_inner"));
    if (ok && begin(&s).type != '{')
        stop(&s, "it does not start with a dictionary");
    for (size_t i = 0; ok && has_next_key(&s); i++)
        ok = read_entry(&s) &&
             (i % 4096 || progress_report(ld->progress, "reading", s.at, s.file.len, ld->err));
    if (ok && s.at < s.file.len)
        stop(&s, "more follows its end, as if two files had been joined");
    if (ok && s.problem && (!builder_has_samples(s.b) || strstr(s.problem, "code object")))
        ok = load_fail(ld, "byte %zu: %s", s.problem_at, s.problem);
    if (ok && s.problem)
        load_damage(ld, "byte %zu: %s; the functions before that are kept", s.problem_at,
                    s.problem);
    vec_free(&s.kept);
    vec_free(&s.interned);
    vec_free(&s.calls);
    idmap_free(&s.functions);
    return ok;
}

/* A dictionary whose first key is a tuple of three that starts with a string; or an empty one. */
static enum probe pstats_probe(struct span head)
{
    struct pstats s = {.file = head};
    bool is_dictionary = begin(&s).type == '{', is_empty = head.len == 2 && head.at[1] == '0';

    expect_tuple(&s, begin(&s), 3);

    bool fits = char_is_in(begin(&s).type, "zZaAutsc") && !s.problem;
    vec_free(&s.kept);
    vec_free(&s.interned);
    return is_dictionary && (fits || is_empty) ? PROBE_SURE : PROBE_NO;
}

const struct reader reader_pstats = {
    .name = "pstats",
    .summary = "Python's cProfile and profile",
    .probe = pstats_probe,
    .read = pstats_read,
};
