#include "formats/perf_script/probe.h"

#include "formats/text/text_probe.h"

enum script_layout script_layout(const struct script_header *header)
{
    if (header->has_time_field)
        return LAYOUT_TIMED;
    return header->tid != NO_NUMBER || header->period != NO_NUMBER ? LAYOUT_IDENTIFIED
                                                                   : LAYOUT_EVENT;
}

static bool is_chain_frame(struct span line)
{
    struct script_frame frame;

    return script_frame(line, &frame) &&
           (frame.module.len || (line.len > 16 && line.at[0] == '\t' && line.at[16] != ' '));
}

static struct span next_content(struct span *rest)
{
    struct span line = {0};

    while (rest->len && (line.len == 0 || line.at[0] == '#' || script_is_extra(line)))
        line = span_trim_right(span_field(rest, '\n'));
    return line;
}

/* Text with neither time nor event is taken for perf's by its frames alone. */
static bool is_bare_record(struct span line, struct span next)
{
    struct script_header header;

    if (script_is_tabbed_frame(line))
        return is_chain_frame(line);
    if (!script_bare_header(line, &header))
        return false;
    if (header.frame.len == 0)
        return script_is_tabbed_frame(next) && is_chain_frame(next);
    return header.frame.at[0] != '0' &&
           (script_has_module(header.frame) || header.frame.at > line.at);
}

static enum probe certainty_of(const struct script_header *header, struct span next)
{
    struct script_header second;
    bool has_frame = script_has_module(header->frame) || is_chain_frame(next);

    if (header->has_time_field && (has_frame || header->frame.len))
        return PROBE_SURE;
    if (has_frame)
        return PROBE_LIKELY;
    bool is_named = header->tid != NO_NUMBER && header->event.len && header->command.len;
    if (is_named && header->has_time_field)
        return PROBE_LIKELY;
    bool repeats = script_header(next, &second) && span_equal(header->event, second.event);
    return repeats && (header->frame.len || (is_named && span_ends(next, ":"))) ? PROBE_MAYBE
                                                                                : PROBE_NO;
}

struct script_opening script_opening(struct span head)
{
    enum { MOST_LINES = 100 };
    struct span line = next_content(&head);
    struct script_opening bare = {.certainty = PROBE_NO, .layout = LAYOUT_IDENTIFIED};
    struct script_header header;

    for (int i = 0; i < MOST_LINES && line.len; i++) {
        struct span next = next_content(&head);

        if (!script_is_tabbed_frame(line) && script_header(line, &header) &&
            certainty_of(&header, next))
            return (struct script_opening){.certainty = certainty_of(&header, next),
                                           .layout = script_layout(&header),
                                           .start = line.at};
        /* Only frames that name their module are believed below a banner. */
        if (!bare.certainty && (i == 0 || script_has_module(next)) && is_bare_record(line, next))
            bare = (struct script_opening){
                .certainty = PROBE_MAYBE, .layout = LAYOUT_BARE, .start = line.at};
        line = next;
    }
    return bare;
}

enum probe script_probe(struct span head)
{
    return probe_is_binary(head) ? PROBE_NO : script_opening(head).certainty;
}
