/*
 * HotSpot's dump, from jstack, jcmd Thread.print or SIGQUIT.
 *
 *     "lock-2" #14 daemon prio=5 tid=0x00007f35641194a0 nid=0x17e0 waiting for monitor entry
 *        java.lang.Thread.State: BLOCKED (on object monitor)
 *             at com.example.Shop.pay(Shop.java:11)
 *             - waiting to lock <0x0000000690800cc0> (a java.lang.Object)
 */
#include "formats/text/frame_syntax.h"
#include "formats/thread_dump/dialect.h"

static bool java_header(struct span line, struct dump_header *header)
{
    struct span before, rest;

    if (!span_starts(line, "\""))
        return false;
    header->name = dump_quoted(line);
    line = span_from(line, header->name.len + 2);
    if (dump_split(line, " nid=", &before, &rest))
        return dump_id(span_word(&rest), &header->id);
    /* The carrier of a virtual thread has its id only in the brackets of "#23 [28044]". */
    return dump_split(line, " tid=0x", &before, &rest) && span_split(before, '[', &before, &rest) &&
           dump_id(span_field(&rest, ']'), &header->id);
}

static enum dump_line java_classify(struct span *line, struct span above)
{
    bool is_indented = dump_indent(*line) > 0;
    struct span text = span_trim_left(*line);

    (void)above;
    if (span_strip_prefix(&text, "java.lang.Thread.State:")) {
        *line = span_word(&text);
        return DUMP_STATE;
    }
    if (span_strip_prefix(&text, "at ")) {
        *line = text;
        return span_ends(text, ")") && span_find(text, "(") ? DUMP_FRAME : DUMP_PARTIAL;
    }
    if (span_starts(text, "Mounted virtual thread"))
        return DUMP_RESTART;
    /* The report of a deadlock repeats stacks, under headers without an id. */
    if (span_starts(text, "\"") && span_ends(text, "\":"))
        return DUMP_END;
    return is_indented || span_starts(text, "- ") ? DUMP_DETAIL : DUMP_FOREIGN;
}

/* Shop$$Lambda$1/0x00007f34e4000a08.run has another number and address in every run. */
static struct span stable_name(struct span name, struct buf *scratch)
{
    struct span type, method, address, outer, serial;

    if (!span_split_last(name, '.', &type, &method) ||
        !span_split_last(type, '/', &type, &address) || !address.len ||
        !char_is_digit(address.at[0]))
        return name;
    if (span_split_last(type, '$', &outer, &serial) && span_ends(outer, "$$Lambda"))
        type = outer;
    buf_add(scratch, type);
    buf_putc(scratch, '.');
    buf_add(scratch, method);
    return buf_span(scratch);
}

static bool java_frame(struct span text, struct dump_frame *frame)
{
    struct span name = span_field(&text, '(');
    struct span place = span_basename(span_head(text, text.len - 1));

    frame->text.name = stable_name(name, frame->scratch);
    if (!span_is(place, "Native Method") && !span_starts(place, "Unknown Source") &&
        !frame_syntax_position(place, &frame->text))
        frame->text.file = place;
    return true;
}

/*
 * A thread that waits in native code says RUNNABLE. Rules could not tell these methods from a
 * queue's poll or a lambda's accept, which may have no file either.
 */
static bool java_is_blocked(struct span state, struct span leaf)
{
    static const char *const waits[] = {".accept(",
                                        ".accept0(",
                                        ".socketAccept(",
                                        ".socketRead0(",
                                        ".poll(",
                                        ".poll0(",
                                        ".kevent0(",
                                        ".waitForProcessExit0(",
                                        ".epollWait(",
                                        ".wait(",
                                        ".waitForReferencePendingList("};

    for (size_t i = 0; span_ends(leaf, "Native Method)") && i < ARRAY_LEN(waits); i++)
        if (span_find(leaf, waits[i]))
            return true;
    return state.len && !span_is(state, "RUNNABLE");
}

const struct dialect dialect_java = {
    .header = java_header,
    .classify = java_classify,
    .frame = java_frame,
    .is_blocked = java_is_blocked,
    .ends_at_gap = true,
};
