/*
 * The output of py-spy dump.
 *
 *     Thread 15807 (idle): "waiter"
 *         wait (threading.py:327)
 */
#include "formats/text/frame_syntax.h"
#include "formats/thread_dump/dialect.h"

static bool py_spy_header(struct span line, struct dump_header *header)
{
    struct span id, rest;

    if (!span_strip_prefix(&line, "Thread ") || !dump_split(line, " (", &id, &rest) ||
        !span_split(rest, ')', &header->state, &rest))
        return false;
    header->name = dump_quoted(rest);
    return dump_id(id, &header->id) && (!rest.len || span_starts(rest, ": \"")) &&
           (span_is(header->state, "idle") || span_starts(header->state, "active"));
}

/* A native frame has a library and no line. So has a Python frame that has not begun to run. */
static bool py_spy_frame(struct span text, struct dump_frame *frame)
{
    struct span place;

    if (!frame_syntax_strip_module(&text, &place) || !text.len)
        return false;
    frame->text.name = text;
    if (frame_syntax_position(place, &frame->text))
        return true;
    if (span_ends(place, ".py") || span_starts(place, "<")) {
        frame->text.file = place;
        return true;
    }
    frame->module = place;
    if (span_starts(text, "0x") && span_to_hex(text, &frame->address))
        frame->text.name.len = 0;
    return !span_find(place, " ");
}

static enum dump_line py_spy_classify(struct span *line, struct span above)
{
    enum { FRAME_INDENT = 4 }; /* variables are further in, and can look like frames */
    struct dump_frame frame = {0};

    (void)above;
    if (dump_indent(*line) != FRAME_INDENT)
        return DUMP_FOREIGN;
    *line = span_trim_left(*line);
    return py_spy_frame(*line, &frame) ? DUMP_FRAME : DUMP_PARTIAL;
}

static bool py_spy_is_blocked(struct span state, struct span leaf)
{
    (void)leaf;
    return span_is(state, "idle");
}

const struct dialect dialect_py_spy = {
    .header = py_spy_header,
    .classify = py_spy_classify,
    .frame = py_spy_frame,
    .is_blocked = py_spy_is_blocked,
};
