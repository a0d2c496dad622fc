#include "formats/folded/root.h"

/* P6360;T6360, or lately P6360;T0:6360. */
static bool read_austin_ids(struct span stack, struct folded_owner *owner)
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

/*
 * The quote that closes a command line, or NULL. Quotes and semicolons in it are not escaped, so
 * this is the first at the end of a frame that leaves the others paired, or else the first.
 */
static const char *closing_quote(struct span text)
{
    const char *first = NULL;
    bool is_paired = true;

    for (size_t i = 0; i < text.len; i++) {
        if (text.at[i] != '"')
            continue;
        if (i + 1 == text.len || text.at[i + 1] == ';') {
            first = first ? first : text.at + i;
            if (is_paired)
                return text.at + i;
            if (span_starts(span_from(text, i + 1), ";process "))
                break;
        }
        is_paired = !is_paired;
    }
    return first;
}

/* process 600:"python a.py" */
static bool take_process(struct span *stack, struct folded_owner *owner)
{
    struct span rest = *stack;
    int64_t pid;

    if (!span_strip_prefix(&rest, "process ") || !span_to_i64(span_field(&rest, ':'), &pid) ||
        !span_strip_prefix(&rest, "\""))
        return false;
    const char *close = closing_quote(rest);
    if (!close)
        return false;
    owner->pid = pid;
    /* Without a thread's id, only a name tells the samples of two processes apart. */
    owner->name = span_between(stack->at, rest.at - strlen(":\""));
    owner->process = span_between(rest.at, close);
    *stack = span_from(rest, owner->process.len + strlen("\";"));
    return true;
}

/* thread (14774): MainThread, or thread (0x7F3A) */
static void take_thread(struct span *stack, struct folded_owner *owner)
{
    struct span rest = *stack, id, name;
    uint64_t tid;

    if (!span_strip_prefix(&rest, "thread (") ||
        !span_split(span_field(&rest, ';'), ')', &id, &name) ||
        !(span_starts(id, "0x") ? span_to_hex(id, &tid) : span_to_u64(id, &tid)) ||
        tid > INT64_MAX || (name.len && !span_strip_prefix(&name, ":")))
        return;
    owner->tid = (int64_t)tid;
    owner->name = span_trim(name);
    *stack = rest;
}

/* async-profiler's [main tid=4021], or [tid=4021] */
static void read_java_thread(struct span stack, struct folded_owner *owner)
{
    struct span name, id;

    if (!span_starts(stack, "["))
        return;

    struct span frame = span_field(&stack, ';'), root = span_from(frame, 1);
    if (span_strip_suffix(&root, "]") && span_split_last(root, '=', &name, &id) &&
        span_strip_suffix(&name, "tid") && (name.len == 0 || span_strip_suffix(&name, " ")) &&
        span_to_i64(id, &owner->tid)) {
        owner->name = name;
        owner->root = frame;
    }
}

struct folded_owner folded_take_owner(struct span *stack)
{
    struct folded_owner owner = {.pid = NO_NUMBER, .tid = NO_NUMBER};
    struct span rest = *stack;

    owner.is_austin = read_austin_ids(*stack, &owner);
    read_java_thread(*stack, &owner);
    if (span_strip_prefix(&rest, "swapper") && rest.len && strchr(";/-", rest.at[0]))
        owner.name = SPAN("swapper");     /* the rule for idle samples asks for it */
    while (take_process(stack, &owner)) { /* its ancestors come first */
    }
    take_thread(stack, &owner);
    return owner;
}
