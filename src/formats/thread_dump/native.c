/*
 * The stacks of machine code, from gdb and eu-stack. Neither states what a thread is doing, so the
 * rules say which are blocked.
 *
 *     Thread 2 (Thread 0x7f22c4a006c0 (LWP 26805) "worker"):
 *     #0  0x000055a64bb96314 in knead (n=1000) at bakery.cc:9
 *
 *     TID 26805:
 *     #0  0x000055a64bb96314 knead - /usr/bin/bakery
 *         bakery.cc:9:53
 */
#include "formats/text/frame_syntax.h"
#include "formats/thread_dump/dialect.h"

/* A second #0 is not this thread's: gdb prints one on opening the next core file. */
static enum dump_line classify_numbered(struct span *line, struct span above)
{
    struct span rest = *line;
    uint64_t number;

    if (!span_strip_prefix(&rest, "#"))
        return DUMP_FOREIGN;
    if (!span_to_u64(span_word(&rest), &number) || !rest.len)
        return DUMP_PARTIAL;
    *line = span_trim_left(rest);
    return number == 0 && above.len ? DUMP_END : DUMP_FRAME;
}

static bool take_address(struct span *text, struct dump_frame *frame)
{
    return span_starts(*text, "0x") && frame_syntax_take_address(text, &frame->address);
}

/* ---- gdb ---- */

static bool gdb_header(struct span line, struct dump_header *header)
{
    struct span number, rest, other;

    if (!span_strip_prefix(&line, "Thread ") || !span_strip_suffix(&line, "):") ||
        !dump_split(line, " (", &number, &line))
        return false;
    header->name = dump_quoted(line);
    line = span_field(&line, '"');
    /* A remote target says "Thread PID.LWP", and some systems give no id of their own. */
    if (dump_split(line, "LWP ", &other, &rest) || dump_split(line, "process ", &other, &rest) ||
        span_split(line, '.', &other, &rest))
        number = span_trim(span_field(&rest, ')'));
    return dump_id(span_word(&number), &header->id);
}

/* What follows the arguments, which can hold anything. On a terminal it may be on the next line. */
static bool gdb_place(struct span text, struct dump_frame *frame)
{
    struct span rest;

    for (struct span left = text; span_split_last(left, ')', &left, &rest);) {
        rest = span_trim_left(span_from(text, left.len + 1));
        if (span_strip_prefix(&rest, "at "))
            return frame_syntax_position(span_trim_left(rest), &frame->text);
        if (span_strip_prefix(&rest, "from ")) {
            frame->module = span_trim_left(rest);
            return true;
        }
        if (!rest.len)
            break;
    }
    return false;
}

static enum dump_line gdb_classify(struct span *line, struct span above)
{
    struct span text = span_trim_left(*line);
    struct dump_frame whole = {0};

    /* Variables are indented too, but come below a whole frame. */
    if (dump_indent(*line) && above.len && !gdb_place(above, &whole) &&
        (!span_ends(above, ")") || span_starts(text, "(") || span_starts(text, "at ") ||
         span_starts(text, "from ")))
        return DUMP_MORE;
    return span_starts(*line, "[Inferior ") ? DUMP_END : classify_numbered(line, above);
}

/* Up to the first " (" outside a list of types. The brackets of operator<< open none. */
static struct span gdb_name(struct span text)
{
    struct span line = span_field(&text, '\n'), rest = line;

    for (size_t depth = 0; rest.len; rest = span_from(rest, 1)) {
        if (span_strip_prefix(&rest, "operator"))
            rest = span_from(rest, strspn(rest.at, "<=>-"));
        if (!rest.len || (!depth && span_starts(rest, " (") && !span_starts(rest, " (anonymous ")))
            break;
        depth += rest.at[0] == '<' || rest.at[0] == '(';
        depth -= depth && (rest.at[0] == '>' || rest.at[0] == ')');
    }
    return span_head(line, line.len - rest.len);
}

static bool gdb_frame(struct span text, struct dump_frame *frame)
{
    if (take_address(&text, frame) && span_strip_prefix(&text, "in"))
        text = span_trim_left(text);
    frame->text.name = gdb_name(text);

    bool has_place = gdb_place(span_from(text, frame->text.name.len), frame);
    if (span_is(frame->text.name, "??"))
        frame->text.name.len = 0;
    return has_place || span_ends(text, ")") || span_starts(text, "<");
}

const struct dialect dialect_gdb = {
    .header = gdb_header,
    .classify = gdb_classify,
    .frame = gdb_frame,
};

/* ---- eu-stack ---- */

static bool eu_stack_header(struct span line, struct dump_header *header)
{
    return span_strip_prefix(&line, "TID ") && span_strip_suffix(&line, ":") &&
           dump_id(line, &header->id);
}

static enum dump_line eu_stack_classify(struct span *line, struct span above)
{
    struct frame_text place = {0};

    if (dump_indent(*line) && above.len && !span_find(above, "\n") &&
        frame_syntax_position(*line, &place))
        return DUMP_MORE;
    return classify_numbered(line, above);
}

static bool eu_stack_frame(struct span text, struct dump_frame *frame)
{
    struct span name = span_field(&text, '\n');

    if (!take_address(&name, frame))
        return false;
    /* -a shows that a return address was moved back into its call. */
    if (span_strip_prefix(&name, "- 1 ") || span_strip_suffix(&name, "- 1"))
        name = span_trim_left(name);
    if (span_strip_prefix(&name, "- ")) {
        frame->module = name;
        name.len = 0;
    }
    dump_split(name, " - ", &name, &frame->module);
    frame->text.name = span_ends(name, "@plt") ? name : span_field(&name, '@');
    /* Without -i, the line may be that of an inlined function. */
    frame->text.flags = FRAME_SYMBOL;
    frame_syntax_position(span_trim_left(text), &frame->text);
    return true;
}

const struct dialect dialect_eu_stack = {
    .header = eu_stack_header,
    .classify = eu_stack_classify,
    .frame = eu_stack_frame,
};
