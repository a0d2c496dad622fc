#include "query/query.h"

#include "base/hash.h"

bool words_have(struct words list, const char *word)
{
    for (size_t i = 0; i < list.len; i++)
        if (strcmp(list.at[i], word) == 0)
            return true;
    return false;
}

struct words words_with(struct arena *arena, struct words list, const char *word)
{
    return words_have(list, word) ? list : words_append(arena, list, word);
}

struct words words_append(struct arena *arena, struct words list, const char *word)
{
    const char **words = arena_alloc(arena, (list.len + 1) * sizeof *words);
    for (size_t i = 0; i < list.len; i++)
        words[i] = list.at[i];
    words[list.len] = arena_copy(arena, span_of(word));
    return (struct words){words, list.len + 1};
}

struct words words_without(struct arena *arena, struct words list, const char *word)
{
    const char **words = arena_alloc(arena, list.len * sizeof *words);
    size_t len = 0;

    for (size_t i = 0; i < list.len; i++)
        if (strcmp(list.at[i], word) != 0)
            words[len++] = list.at[i];
    return (struct words){words, len};
}

uint64_t words_hash(uint64_t hash, struct words list)
{
    for (size_t i = 0; i < list.len; i++)
        hash = hash_text(hash, list.at[i]);
    return hash_mix(hash, list.len);
}

bool query_has_base(const struct query *query)
{
    return query->base_range.is_set || query->base_threads.len || query->base_labels.len;
}

bool query_compares(const struct query *query, bool has_base_files)
{
    return query_has_base(query) || (has_base_files && !query->is_alone);
}

void query_drop_base(struct query *query)
{
    query->base_range = (struct time_range){0};
    query->base_threads = query->base_labels = (struct words){0};
    query->swap = query->vanished = false;
}

bool label_has_key(const char *filter, const char *key)
{
    struct span rest = span_of(filter);

    return span_strip_prefix(&rest, key) && (span_starts(rest, "=") || span_starts(rest, "!="));
}

static struct words leave_out(struct arena *arena, struct words filters, const char *key,
                              bool spares_drops)
{
    const char **words = arena_alloc(arena, filters.len * sizeof *words);
    size_t len = 0;

    for (size_t i = 0; i < filters.len; i++)
        if (!label_has_key(filters.at[i], key) ||
            (spares_drops && filters.at[i][strlen(key)] == '!'))
            words[len++] = filters.at[i];
    return (struct words){words, len};
}

struct words labels_without(struct arena *arena, struct words filters, const char *key)
{
    return leave_out(arena, filters, key, false);
}

struct words labels_unpicked(struct arena *arena, struct words filters, const char *key)
{
    return leave_out(arena, filters, key, true);
}
