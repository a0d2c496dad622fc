/* Finding the JSON in a file, for probes and for the scanner. */
#include "io/json.h"

static bool opens_document(struct span text)
{
    bool is_object = span_starts(text, "{");

    if (!is_object && !span_starts(text, "["))
        return false;
    text = span_trim_left(span_from(text, 1));
    return span_starts(text, is_object ? "\"" : "{");
}

struct span json_below_banner(struct span head)
{
    for (head = span_trim_left(head); head.len; head = span_trim_left(head)) {
        if (opens_document(head))
            break;
        struct span line = span_field(&head, '\n');
        if (memchr(line.at, '\0', line.len))
            return span_head(head, 0);
    }
    return head;
}

bool json_mentions(struct span head, const char *key)
{
    const char *start = head.at, *found;

    while ((found = span_find(head, key))) {
        head = span_from(head, (size_t)(found - head.at) + strlen(key));
        if (found > start && found[-1] == '"' && span_starts(head, "\"") &&
            span_starts(span_trim_left(span_from(head, 1)), ":"))
            return true;
    }
    return false;
}

void json_init(struct json *j, struct input *in)
{
    struct span head = input_peek(in, 2);

    *j = (struct json){.in = in};
    in->line = 1;
    if (opens_document(head))
        return;
    head = input_head(in);
    struct span document = json_below_banner(head);
    for (; document.len && in->next < document.at; input_take(in, 1))
        in->line += *in->next == '\n';
}
