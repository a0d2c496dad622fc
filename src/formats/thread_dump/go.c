/*
 * Go's traceback, from goroutine?debug=2, a panic or SIGQUIT.
 *
 *     goroutine 7 [sleep, 3 minutes]:
 *     main.(*Oven[...]).Take({0x75e7c0?, 0xc00156c000}, 0x0?)
 *             /src/bakery.go:21 +0x1e
 *     created by main.main in goroutine 1
 */
#include "formats/text/frame_syntax.h"
#include "formats/thread_dump/dialect.h"

static bool go_header(struct span line, struct dump_header *header)
{
    struct span other, state;

    if (!span_strip_prefix(&line, "goroutine ") || !span_ends(line, ":") ||
        !dump_id(span_word(&line), &header->id) || !span_split(line, '[', &other, &state) ||
        !span_split(state, ']', &state, &other))
        return false;
    dump_split(state, " labels:{", &state, &other);
    header->state = span_field(&state, ',');
    if (header->id == 0) /* the scheduler's own stack */
        header->id = NO_NUMBER;
    return true;
}

/* Unlike the words of a log, a name has blanks only within a type. */
static bool is_function(struct span name)
{
    struct span first = span_field(&name, ' ');

    return (span_is(first, "panic") || span_find(first, ".")) &&
           (!name.len || span_starts(name, "{") || span_find(first, "["));
}

static enum dump_line go_classify(struct span *line, struct span above)
{
    struct span text = span_trim_left(*line), name, rest;
    struct frame_text place = {0};

    if (span_starts(text, "created by ") || span_starts(text, "[originating from ") ||
        span_is(text, "runtime stack:"))
        return DUMP_END;
    if (span_ends(text, " frames elided..."))
        return DUMP_DETAIL;
    if (span_split_last(text, '(', &name, &rest) && is_function(name) && span_ends(rest, ")") &&
        strspn(rest.at, "0123456789abcdefABCDEFx{}?,._ ") == rest.len - 1) {
        *line = name;
        return DUMP_FRAME;
    }
    dump_split(text, " fp=0x", &text, &rest);
    dump_split(text, " +0x", &text, &rest);
    if (above.len && !span_find(above, "\n") && frame_syntax_position(text, &place) &&
        (dump_indent(*line) || !span_find(text, " "))) {
        *line = text;
        return DUMP_MORE;
    }
    if (dump_indent(*line))
        return DUMP_DETAIL;
    name = span_field(&text, '(');
    return is_function(name) && !span_ends(name, ".") ? DUMP_PARTIAL : DUMP_FOREIGN;
}

static bool go_frame(struct span text, struct dump_frame *frame)
{
    frame->text.name = span_field(&text, '\n');
    return frame_syntax_position(text, &frame->text);
}

/* The collector adds " (scan)" to the state of a goroutine whose stack it is reading. */
static bool go_is_blocked(struct span state, struct span leaf)
{
    (void)leaf;
    span_strip_suffix(&state, " (scan)");
    return !span_is(state, "running") && !span_is(state, "runnable") &&
           !span_is(state, "preempted") && !span_is(state, "copystack");
}

const struct dialect dialect_go = {
    .header = go_header,
    .classify = go_classify,
    .frame = go_frame,
    .is_blocked = go_is_blocked,
    .ends_at_gap = true,
};
