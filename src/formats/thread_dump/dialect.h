/*
 * How one tool spells a thread dump. A dialect only takes lines apart; thread_dump.c does the rest.
 */
#pragma once

#include "model/builder.h"

struct dump_header {
    int64_t id; /* NO_NUMBER for a stack that is no thread's */
    struct span name, state;
};

/* What a line below a header is. */
enum dump_line {
    DUMP_FOREIGN, /* such as a line of the program's log */
    DUMP_DETAIL,  /* of the thread, but no frame: a lock, a variable */
    DUMP_STATE,
    DUMP_FRAME,
    DUMP_MORE,    /* goes on with the frame above */
    DUMP_PARTIAL, /* foreign, or a frame that the end of the file has cut */
    DUMP_RESTART, /* the frames so far only carry those that follow */
    DUMP_END,
};

struct dump_frame {
    struct frame_text text;
    struct span module;
    uint64_t address;    /* or NO_OFFSET */
    struct buf *scratch; /* empty; for a name that is no piece of the line */
};

struct dialect {
    bool (*header)(struct span line, struct dump_header *header);
    /*
     * `above` is the end of the thread's latest frame, or empty. Narrows a state, a frame or more
     * of one to the part worth keeping: the less of it differs, the less there is to remember.
     */
    enum dump_line (*classify)(struct span *line, struct span above);
    /* From those parts, with newlines between them. False if they are no whole frame. */
    bool (*frame)(struct span text, struct dump_frame *frame);
    /* By the thread's state, which may be empty, and the text of its leaf. May be NULL. */
    bool (*is_blocked)(struct span state, struct span leaf);
    bool ends_at_gap; /* a foreign line below a blank one ends the thread */
};

extern const struct dialect dialect_java, dialect_go, dialect_gdb, dialect_eu_stack, dialect_py_spy;

static inline size_t dump_indent(struct span line)
{
    return line.len - span_trim_left(line).len;
}

/* Splits around the first occurrence of a text. Without one, returns false and sets nothing. */
static inline bool dump_split(struct span s, const char *text, struct span *before,
                              struct span *after)
{
    const char *found = span_find(s, text);

    if (found) {
        *before = span_between(s.at, found);
        *after = span_from(s, before->len + strlen(text));
    }
    return found != NULL;
}

/* What lies between the line's first quote and its last, since a name can hold more of them. */
static inline struct span dump_quoted(struct span line)
{
    struct span name = SPAN(""), other;

    if (span_split(line, '"', &other, &line))
        span_split_last(line, '"', &name, &other);
    return name;
}

/* Decimal, or hex with "0x". */
static inline bool dump_id(struct span text, int64_t *id)
{
    uint64_t hex;

    if (!span_starts(text, "0x") && !span_starts(text, "0X"))
        return span_to_i64(text, id) && *id >= 0;
    if (!span_to_hex(text, &hex) || hex > INT64_MAX)
        return false;
    *id = (int64_t)hex;
    return true;
}
