#include "engine/namesakes.h"

#include <inttypes.h>

#include "base/buf.h"
#include "base/sort.h"

struct definition {
    uint32_t function;
    uint8_t sides;
    bool is_symbol;
    uint32_t build;
    struct span file; /* or empty */
    struct span tail; /* as much of the file's path as it takes to tell it from the others */
    uint64_t start;   /* or 0 */
};

struct qualifier {
    const struct profile *profile;
    uint32_t *first_frame; /* for each function */
    const char **texts;
    struct arena *arena;
};

/* ---- Symbols ---- */

/* Without "dir/../", which the objects that include one header each spell in their own way. */
static struct span plain_path(struct arena *arena, const char *path)
{
    struct buf plain = {0};
    struct span before, last;

    for (struct span rest = span_of(path); rest.len;) {
        bool is_first = rest.at == path;
        struct span part = span_field(&rest, '/');

        if (span_is(part, "..") && span_split_last(buf_span(&plain), '/', &before, &last) &&
            !span_is(last, ".."))
            buf_cut(&plain, before.len);
        else if (is_first || !span_is(part, "."))
            buf_printf(&plain, "%s%.*s", is_first ? "" : "/", (int)part.len, part.at);
    }

    struct span kept = span_of(arena_copy(arena, buf_span(&plain)));
    while (span_strip_prefix(&kept, "./") || span_strip_prefix(&kept, "../"))
        continue;
    buf_free(&plain);
    return kept;
}

/* C++ has one definition of a name, though each object may make a local clone of it. */
static bool is_one_everywhere(const char *symbol)
{
    for (const char *c = symbol; (c = strchr(c, 'L')); c++)
        if (char_is_digit(c[1]))
            return false;
    return span_starts(span_of(symbol), "_Z") && !strstr(symbol, "_GLOBAL__N") &&
           strchr(symbol, '.');
}

/* What the symbols of a group have in common. */
struct survey {
    bool needs_files;     /* some are local, or one build has a name twice */
    bool needs_addresses; /* files do not tell those apart */
    bool has_builds, has_builds_on_a_side;
};

static struct survey survey_symbols(const struct qualifier *q, struct definition *group,
                                    size_t count)
{
    const struct profile *p = q->profile;
    struct survey survey = {0};
    struct idmap names = {0}, places = {0};
    uint32_t builds[SIDE_COUNT] = {0};
    bool has_twins = false, lacks_file = false;

    for (struct definition *d = group; d < group + count; d++) {
        const struct function *function = &p->functions.at[d->function];
        uint32_t file =
            function->file ? function->file : p->frames.at[q->first_frame[d->function]].file;
        uint64_t key = idmap_pair(d->build, function->name);

        survey.needs_files |= !d->is_symbol && file;
        if (d->is_symbol)
            d->file = plain_path(q->arena, profile_text(p, file));
        if (!d->build ||
            (!function->declared && is_one_everywhere(profile_text(p, function->name))))
            continue;
        survey.needs_files |= function->is_local;
        lacks_file |= !file;
        has_twins |= d->start && !idmap_add(&names, key);
        survey.needs_addresses |= d->start && !idmap_add(&places, hash_mix(key, file));
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (!(d->sides & 1 << side))
                continue;
            survey.has_builds_on_a_side |= builds[side] && builds[side] != d->build;
            builds[side] = d->build;
        }
    }
    survey.needs_files |= has_twins;
    survey.needs_addresses |= has_twins && lacks_file;
    survey.has_builds =
        survey.has_builds_on_a_side || (builds[0] && builds[1] && builds[0] != builds[1]);
    idmap_free(&names);
    idmap_free(&places);
    return survey;
}

/*
 * Symbols of several builds, or that tidying gave one name, are one function. Only what is local to
 * a file, or a name that one build has twice, can be two. Debug information may then tell their
 * places; if not, their addresses do, but those say nothing from one build to another.
 */
static void place_symbols(const struct qualifier *q, struct definition *group, size_t count)
{
    struct survey survey = survey_symbols(q, group, count);

    for (struct definition *d = group; d < group + count; d++) {
        uint64_t declared = q->profile->functions.at[d->function].declared;
        uint8_t flags = q->profile->frames.at[q->first_frame[d->function]].flags;

        if (!d->is_symbol)
            continue;
        d->file.len = survey.needs_files ? d->file.len : 0;
        d->is_symbol = !declared;
        if (declared)
            d->start = survey.has_builds_on_a_side ? 0 : declared;
        else if (!survey.needs_addresses || survey.has_builds ||
                 (span_starts(d->file, "/") && !(flags & FRAME_BARE_NAME)))
            d->start = 0;
    }
}

/* ---- Files ---- */

static struct span path_tail(struct span path, size_t parts)
{
    size_t start = path.len;

    for (; parts && start; parts--)
        for (start--; start && !strchr("/\\", path.at[start - 1]);)
            start--;
    return span_from(path, start);
}

/* Gives each a tail of so many parts, and tells whether those keep apart the files of each side and
 * build. */
static bool try_tails(struct definition *group, size_t count, size_t parts)
{
    struct idmap first = {0};
    bool are_apart = true;

    for (uint32_t i = 0; i < count && are_apart; i++) {
        group[i].tail = path_tail(group[i].file, parts);
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (!group[i].file.len || !(group[i].sides & 1 << side))
                continue;
            uint64_t version = idmap_pair(group[i].build, (uint32_t)side);
            uint32_t *other = idmap_slot(&first, hash_mix(hash_digest(group[i].tail).low, version));

            *other = MIN(*other, i);
            are_apart &= span_equal(group[*other].file, group[i].file);
        }
    }
    idmap_free(&first);
    return are_apart;
}

/* What only one side of a comparison can tell apart cannot be matched. */
static void forget_one_sided(struct definition *group, size_t count)
{
    int sides = 0, with_files = 0, with_starts = 0;

    for (size_t i = 0; i < count; i++) {
        sides |= group[i].sides;
        with_files |= group[i].file.len ? group[i].sides : 0;
        with_starts |= group[i].start ? group[i].sides : 0;
    }
    for (size_t i = 0; i < count; i++) {
        group[i].file.len = with_files == sides ? group[i].file.len : 0;
        group[i].start = with_starts == sides ? group[i].start : 0;
    }
}

static int compare_definitions(const void *first, const void *second)
{
    const struct definition *a = first, *b = second;

    if (a->tail.len != b->tail.len)
        return a->tail.len < b->tail.len ? -1 : 1;
    int by_tail = memcmp(a->tail.at, b->tail.at, a->tail.len);
    return by_tail ? by_tail : (a->start > b->start) - (a->start < b->start);
}

/* ---- Places within a file ---- */

/* Appends the distinct starts that a side has, from definitions in order of start. */
static void list_starts(const struct definition *in_file, size_t count, enum side side,
                        id_vec *list)
{
    for (uint32_t i = 0; i < count; i++)
        if (in_file[i].start && in_file[i].sides & 1 << side &&
            (!list->len || in_file[vec_last(list)].start != in_file[i].start))
            vec_push(list, i);
}

static size_t count_shared(const struct definition *in_file, const id_vec *a, const id_vec *b)
{
    size_t shared = 0;

    for (size_t i = 0, k = 0; i < a->len; i++) {
        while (k < b->len && in_file[b->at[k]].start < in_file[a->at[i]].start)
            k++;
        shared += k < b->len && in_file[b->at[k]].start == in_file[a->at[i]].start;
    }
    return shared;
}

/*
 * Tells whether starts keep these apart. If an edit has moved some between the sides, the base's
 * take the current ones' places in order; and if they cannot be paired so, they stay one function.
 */
static bool settle_starts(struct definition *in_file, size_t count)
{
    id_vec current = {0}, base = {0};

    list_starts(in_file, count, SIDE_CURRENT, &current);
    list_starts(in_file, count, SIDE_BASE, &base);

    bool differ = current.len > 1 || base.len > 1;
    if (differ && count_shared(in_file, &current, &base) < MIN(current.len, base.len)) {
        struct definition *before =
            memcpy(NEW_ARRAY(struct definition, count), in_file, count * sizeof *in_file);

        differ = current.len == base.len;
        for (size_t i = 0, rank = 0; differ && i < count; i++) {
            rank += rank + 1 < base.len && i == base.at[rank + 1];
            if (in_file[i].start && in_file[i].sides & 1 << SIDE_BASE) {
                in_file[i].start = before[current.at[rank]].start;
                in_file[i].file = before[current.at[rank]].file;
            }
        }
        free(before);
    }
    vec_free(&current);
    vec_free(&base);
    return differ;
}

/* As in a minified script. */
static bool share_a_line(const struct definition *in_file, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (in_file[i].start != in_file[i - 1].start &&
            in_file[i].start >> 32 == in_file[i - 1].start >> 32)
            return true;
    return false;
}

static void qualify_in_file(struct qualifier *q, struct definition *in_file, size_t count,
                            bool by_file)
{
    bool by_column = share_a_line(in_file, count), by_start = settle_starts(in_file, count);
    struct buf text = {0};

    for (size_t i = 0; (by_file || by_start) && i < count; i++) {
        const struct definition *d = &in_file[i];

        buf_clear(&text);
        buf_add(&text, by_file ? d->tail : span_basename(d->file));
        if (by_start && d->start && d->is_symbol)
            buf_printf(&text, "%s0x%" PRIx64, text.len ? " " : "", d->start);
        else if (by_start && d->start)
            buf_printf(&text, "%s%" PRIu64, text.len ? ":" : "line ", d->start >> 32);
        if (by_start && !d->is_symbol && by_column && (uint32_t)d->start)
            buf_printf(&text, ":%" PRIu32, (uint32_t)d->start);
        q->texts[d->function] = text.len ? arena_copy(q->arena, buf_span(&text)) : "no file";
    }
    buf_free(&text);
}

static void qualify_group(struct qualifier *q, struct definition *group, size_t count)
{
    size_t parts = 0;

    place_symbols(q, group, count);
    forget_one_sided(group, count);
    while (!try_tails(group, count, parts))
        parts += MAX(parts / 4, 1);
    qsort(group, count, sizeof *group, compare_definitions);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && span_equal(group[end].tail, group[first].tail))
            end++;
        qualify_in_file(q, group + first, end - first, parts > 0);
    }
}

const char **namesakes_qualify(const struct profile *p, const uint32_t *group_of,
                               struct arena *arena)
{
    struct qualifier q = {.profile = p,
                          .first_frame = mem_ids(p->functions.len),
                          .texts = NEW_ARRAY(const char *, p->functions.len),
                          .arena = arena};
    struct keyed *order = NEW_ARRAY(struct keyed, p->functions.len);
    VEC(struct definition) group = {0};
    size_t count = 0;

    for (uint32_t i = (uint32_t)p->frames.len; i--;)
        q.first_frame[p->frames.at[i].function] = i;
    for (uint32_t i = 0; i < p->functions.len; i++)
        if (p->functions.at[i].name && q.first_frame[i] != NO_ID)
            order[count++] = (struct keyed){group_of[i], i};
    sort_keyed(order, count);
    for (size_t i = 0; i < count; i++) {
        const struct function *function = &p->functions.at[order[i].id];

        vec_push(&group, (struct definition){.function = order[i].id,
                                             .sides = function->sides,
                                             .is_symbol = function->is_symbol,
                                             .build = function->build,
                                             .file = span_of(profile_text(p, function->file)),
                                             .start = function->start});
        if (i + 1 < count && order[i + 1].key == order[i].key)
            continue;
        if (group.len > 1)
            qualify_group(&q, group.at, group.len);
        group.len = 0;
    }
    vec_free(&group);
    free(order);
    free(q.first_frame);
    return q.texts;
}
