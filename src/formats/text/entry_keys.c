#include "formats/text/entry_keys.h"

/* Further keys are only in `text`. */
enum { MOST_LABELS = 32 };

void entry_keys_add(struct entry_keys *keys, struct span name, struct span value)
{
    buf_separate(&keys->text, " ");
    buf_add(&keys->text, value);
    if (++keys->count > MOST_LABELS)
        return;
    buf_add(&keys->labels, name.len ? name : SPAN("key"));
    if (name.len == 0 && keys->count > 1)
        buf_printf(&keys->labels, "%zu", keys->count);
    buf_putc(&keys->labels, '\n');
    buf_add(&keys->labels, value);
    buf_putc(&keys->labels, '\n');
}

/* "007" is a name. */
static bool is_number(struct span text, int64_t *number)
{
    return span_to_i64(text, number) &&
           (text.len == 1 || !(span_starts(text, "0") || span_starts(text, "-0")));
}

uint32_t entry_keys_labels(const struct entry_keys *keys, struct builder *b)
{
    uint32_t set = NO_LABELS;

    for (struct span rest = buf_span(&keys->labels); rest.len;) {
        struct span name = span_field(&rest, '\n'), value = span_field(&rest, '\n');
        int64_t number;

        set = builder_with_label(b, set,
                                 is_number(value, &number)
                                     ? builder_number_label(b, name, number, SPAN(""))
                                     : builder_label(b, name, value));
    }
    return set;
}

void entry_keys_clear(struct entry_keys *keys)
{
    buf_clear(&keys->text);
    buf_clear(&keys->labels);
    keys->count = 0;
}

void entry_keys_free(struct entry_keys *keys)
{
    buf_free(&keys->text);
    buf_free(&keys->labels);
}
