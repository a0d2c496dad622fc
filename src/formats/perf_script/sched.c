/*
 * A payload is printed in the kernel's words or, with libtraceevent's plugin, in shorter ones:
 *
 *     prev_comm=a prev_pid=7 prev_prio=120 prev_state=S ==> next_comm=...    a:7 [120] S ==> ...
 *     comm=a pid=7 prio=120 target_cpu=001                                   a:7 [120] CPU:001
 */
#include "formats/perf_script/sched.h"

enum role { ROLE_WAKES, ROLE_INTERRUPTS };

enum perf_switch script_switch(struct span rest)
{
    if (!span_is(span_word(&rest), "OUT"))
        return SWITCH_IN;
    return span_is(span_word(&rest), "preempt") ? SWITCH_PREEMPTED : SWITCH_OUT;
}

static bool is_priority(struct span word)
{
    return span_starts(word, "prio=") || span_starts(word, "prev_prio=") ||
           (word.len > 1 && word.at[0] == '[' && (char_is_digit(word.at[1]) || word.at[1] == '-'));
}

/* The number that ends "pid=7" or "a:7". */
static bool to_tid(struct span word, int32_t *tid)
{
    struct span name, digits;
    uint64_t number;

    if (!(span_split_last(word, '=', &name, &digits) && span_to_u64(digits, &number)) &&
        !(span_split_last(word, ':', &name, &digits) && span_to_u64(digits, &number)))
        return false;
    *tid = number <= INT32_MAX ? (int32_t)number : 0;
    return true;
}

struct perf_sched script_sched(enum perf_event_kind kind, const struct script_header *header)
{
    struct perf_sched sched = {0};
    struct span rest = header->rest;

    if (kind != EVENT_KIND_SWITCH && kind != EVENT_KIND_WAKING && kind != EVENT_KIND_WAKEUP)
        return sched;
    for (struct span previous = {0}, word; (word = span_word(&rest)).len; previous = word)
        if (is_priority(word) && to_tid(previous, &sched.tid))
            break;
    if (kind == EVENT_KIND_SWITCH) {
        struct span letters = span_word(&rest);

        span_strip_prefix(&letters, "prev_state=");
        sched.state = perf_state_of(letters);
    } else {
        sched.is_own_act = header->tid > 0;
    }
    return sched;
}

static bool is_interrupt(struct span symbol)
{
    static const char *const parts[] = {
        "do_softirq", "handle_softirqs", "handle_irq",
        "do_IRQ",     "sysvec_",         "smp_call_function_queue",
    };

    for (size_t i = 0; i < ARRAY_LEN(parts); i++)
        if (span_find(symbol, parts[i]))
            return true;
    return span_ends(symbol, "_interrupt");
}

void script_note_kernel(struct script_wakers *w, uint32_t location, struct span symbol)
{
    if (span_starts(symbol, "try_to_wake_up"))
        *idmap_slot(&w->roles, location) = ROLE_WAKES;
    else if (is_interrupt(symbol))
        *idmap_slot(&w->roles, location) = ROLE_INTERRUPTS;
}

bool script_is_own_wake(const struct script_wakers *w, const struct builder *b, uint32_t stack)
{
    bool has_caller = false;

    for (; stack != EMPTY_STACK; stack = builder_caller(b, stack)) {
        uint32_t role = idmap_get(&w->roles, builder_leaf(b, stack));

        if (role == ROLE_INTERRUPTS)
            return false;
        has_caller |= role == ROLE_WAKES && builder_caller(b, stack) != EMPTY_STACK;
    }
    return has_caller;
}
