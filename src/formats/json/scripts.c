#include "formats/json/scripts.h"

enum { MOST_PARTS = 6 };

/* The next longer ending of the path: one more folder. */
static struct span lengthen(struct span path, struct span ending)
{
    size_t start = path.len - MIN(ending.len + 2, path.len);

    while (start && path.at[start - 1] != '/' && path.at[start - 1] != '\\')
        start--;
    return span_from(path, start);
}

static struct span shortest_ending(struct span path)
{
    struct span name = span_basename(path);

    if (span_starts(path, "node:"))
        return path;
    if (!name.len || span_starts(name, "index.") || span_starts(name, "__init__."))
        return lengthen(path, name);
    return name;
}

void scripts_announce(struct scripts *scripts, struct span path)
{
    uint32_t *known = memo_slot(&scripts->paths, hash_digest(path));

    if (*known != NO_ID)
        return;
    *known = (uint32_t)scripts->mappings.len;
    vec_push(&scripts->mappings, path.len ? NO_ID : NO_MAPPING);

    struct span ending = shortest_ending(path);
    for (int parts = 0; parts < MOST_PARTS; parts++) {
        uint32_t *count = memo_slot(&scripts->endings, hash_digest(ending));

        *count = *count == NO_ID ? 1 : *count + 1;
        if (ending.len == path.len)
            break;
        ending = lengthen(path, ending);
    }
}

static struct span module_name(const struct scripts *scripts, struct span path)
{
    struct span ending = shortest_ending(path);

    for (int parts = 0; parts < MOST_PARTS; parts++, ending = lengthen(path, ending))
        if (memo_get(&scripts->endings, hash_digest(ending)) == 1)
            return ending;
    return path;
}

uint32_t scripts_mapping(struct scripts *scripts, struct builder *b, struct span path)
{
    scripts_announce(scripts, path);
    uint32_t *mapping = &scripts->mappings.at[memo_get(&scripts->paths, hash_digest(path))];
    if (*mapping == NO_ID)
        *mapping = builder_add_mapping(b, builder_module(b, module_name(scripts, path)), path);
    return *mapping;
}

void scripts_free(struct scripts *scripts)
{
    memo_free(&scripts->paths);
    memo_free(&scripts->endings);
    vec_free(&scripts->mappings);
}
