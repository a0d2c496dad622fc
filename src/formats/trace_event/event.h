/* The syntax of one trace event. Its texts stay in the struct trace until the next is read. */
#pragma once

#include "formats/trace_event/trace.h"

struct event {
    char phase;
    struct trace_id pid, tid;
    int64_t ts, dur, tts, tdur;
    bool has_data; /* args.data, which went to the open part of a V8 profile */
    bool is_whole; /* all but its arguments was read */
};

static const struct trace_id no_id = {NO_NUMBER, 0};

static inline bool same_id(struct trace_id a, struct trace_id b)
{
    return a.number == b.number && a.text == b.text;
}

static inline bool event_is_slice(const struct event *event)
{
    return event->phase == 'X' || event->phase == 'B' || event->phase == 'E';
}

/* Most events are slices that refer to nothing but their title. */
struct slice_note {
    struct note note;
    struct event event;
    struct digest title_key;
};

extern const struct scanner trace_scanner;

/* False if the next value is no object. */
bool trace_read_event(struct trace *t, struct event *event);
struct trace_id trace_take_id(struct trace *t);
uint32_t trace_intern_argument(struct trace *t, enum argument argument);
struct trace_place trace_place_in_arguments(struct trace *t);

/* A title is gathered part by part, and then found or added. */
void trace_begin_title(struct trace *t);
void trace_take_title_part(struct trace *t, enum title_part part);
uint32_t trace_intern_part(struct trace *t, enum title_part part);
uint32_t trace_end_title(struct trace *t, struct trace_place place);

static inline bool title_is(const struct trace *t, enum title_part part, const char *text)
{
    return span_is(buf_span(&t->title[part]), text);
}

void trace_free(struct trace *trace);
