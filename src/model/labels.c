/* The builder's labels. */
#include <inttypes.h>
#include <stdio.h>

#include "base/human.h"
#include "base/limits.h"
#include "model/builder.h"

static uint32_t key_named(struct builder *b, struct span name)
{
    uint32_t text = builder_text(b, name), *id = idmap_slot(&b->label_keys, text);

    if (*id == NO_ID) {
        *id = (uint32_t)b->profile->label_keys.len;
        vec_push(&b->profile->label_keys, (struct label_key){.name = text});
    }
    return *id;
}

void builder_keep_label(struct builder *b, struct span key)
{
    vec_push(&b->kept_keys, builder_text(b, key));
}

static void leave_out(struct builder *b, struct label_key *key)
{
    for (size_t i = 0; i < b->kept_keys.len; i++)
        if (b->kept_keys.at[i] == key->name)
            return;
    key->is_left_out = true;
    warnings_add(&b->profile->warnings, WARN_NOTICE, builder_capture(b)->path, 0,
                 "the label '%.*s' is left out, as it has over %s values; it is kept if --label or "
                 "--split names it on the command line",
                 SPAN_BRIEF(span_of(builder_text_of(b, key->name))),
                 human_count(LIMIT_LABEL_VALUES).text);
}

uint32_t builder_label(struct builder *b, struct span key_name, struct span value)
{
    struct profile *p = b->profile;

    if (key_name.len == 0 || value.len == 0)
        return NO_ID;
    struct label label = {.key = key_named(b, key_name), .thread = NO_ID};
    struct label_key *key = &p->label_keys.at[label.key];
    if (key->is_left_out)
        return NO_ID;

    label.value = builder_text(b, value);
    uint32_t *id = idmap_slot(&b->labels, idmap_pair(label.key, label.value));
    if (*id == NO_ID) {
        *id = (uint32_t)p->labels.len;
        vec_push(&p->labels, label);
        if (key->value_count++ == LIMIT_LABEL_VALUES)
            leave_out(b, key);
    }
    return *id;
}

uint32_t builder_number_label(struct builder *b, struct span key, int64_t value, struct span unit)
{
    char digits[24];

    snprintf(digits, sizeof digits, "%" PRId64, value);
    uint32_t id = builder_label(b, key, span_of(digits));
    if (id != NO_ID) {
        b->profile->labels.at[id].unit = builder_text(b, unit);
        b->profile->labels.at[id].is_number = true;
    }
    return id;
}

uint32_t builder_thread_label(struct builder *b, struct span key, uint32_t thread)
{
    struct profile *p = b->profile;
    const struct thread *named = &p->threads.at[thread];
    char tid[24];

    snprintf(tid, sizeof tid, "%" PRId64, named->tid);
    uint32_t plain =
        builder_label(b, key, span_of(named->name ? builder_text_of(b, named->name) : tid));
    if (plain == NO_ID)
        return NO_ID;

    uint32_t *id = idmap_slot(&b->labelled_by_thread, idmap_pair(plain, thread));
    if (*id == NO_ID) {
        struct label label = p->labels.at[plain];

        label.thread = thread;
        *id = (uint32_t)p->labels.len;
        vec_push(&p->labels, label);
    }
    return *id;
}

uint32_t builder_with_label(struct builder *b, uint32_t set, uint32_t label)
{
    struct profile *p = b->profile;

    if (label == NO_ID || p->label_keys.at[p->labels.at[label].key].is_left_out)
        return set;
    return trie_child(&p->label_sets, set, label);
}
