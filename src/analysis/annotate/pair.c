/*
 * What the two sides of a comparison have in common. Code compares within one build. Lines compare
 * where there is evidence that they are the same, and then the base's take the current numbers.
 */
#include <sys/stat.h>

#include "analysis/annotate/annotator.h"
#include "symbols/binary/build_id.h"

/* ---- Builds ---- */

static void index_builds(struct annotator *a)
{
    const struct profile *p = a->profile;
    struct idmap firsts = {0};

    a->builds = NEW_ARRAY(struct build, p->mappings.len);
    for (uint32_t i = NO_MAPPING + 1; i < p->mappings.len; i++) {
        const struct mapping *m = &p->mappings.at[i];
        const char *id = profile_text(p, m->build_id);
        uint64_t keys[] = {m->binary, build_id_is_known(id) ? hash_digest(build_id_unpadded(id)).low
                                      : m->symbols && !m->binary ? idmap_pair(m->symbols, m->module)
                                                                 : 0};
        uint32_t first = i;

        if (!m->code && !keys[0] && !keys[1])
            continue;
        for (size_t k = 0; !m->code && k < ARRAY_LEN(keys); k++)
            first = MIN(first, idmap_get(&firsts, keys[k]));
        for (size_t k = 0; !m->code && k < ARRAY_LEN(keys); k++)
            if (keys[k])
                *idmap_slot(&firsts, keys[k]) = first;
        a->builds[i].first = first;
        a->builds[first].sides |= 1 << p->captures.at[m->capture].is_base;
    }
    idmap_free(&firsts);
}

struct build annotate_build_of(struct annotator *a, uint32_t mapping)
{
    if (!a->builds)
        index_builds(a);
    uint32_t first = a->builds[mapping].first;
    return (struct build){first, a->has_base ? a->builds[first].sides : BOTH_SIDES};
}

int annotate_frame_sides(const struct annotator *a, uint32_t id)
{
    const struct profile *p = a->profile;
    const struct frame *frame = &p->frames.at[id];
    uint32_t mapping = p->locations.at[frame->location].mapping;

    if (!a->has_base)
        return BOTH_SIDES;
    return mapping == NO_MAPPING ? p->functions.at[frame->function].sides
                                 : 1 << p->captures.at[p->mappings.at[mapping].capture].is_base;
}

bool annotate_sides_differ(struct annotator *a)
{
    for (size_t i = 0; i < a->hits.len; i++)
        if (a->hits.at[i].is_wanted && a->hits.at[i].sides != BOTH_SIDES &&
            annotate_build_of(a, hit_location(a, &a->hits.at[i])->mapping).sides != BOTH_SIDES)
            return true;
    return false;
}

/* ---- Pairs of lines ---- */

/* False if either line has another partner. */
static bool pair(struct annotator *a, uint64_t current, uint64_t base)
{
    uint32_t known = idmap_get(&a->pair_ids[SIDE_CURRENT], current);

    if (known != NO_ID || idmap_get(&a->pair_ids[SIDE_BASE], base) != NO_ID)
        return known == idmap_get(&a->pair_ids[SIDE_BASE], base);
    *idmap_slot(&a->pair_ids[SIDE_CURRENT], current) = (uint32_t)a->pairs.len;
    *idmap_slot(&a->pair_ids[SIDE_BASE], base) = (uint32_t)a->pairs.len;
    vec_push(&a->pairs, current);
    return true;
}

void annotate_unpair(struct annotator *a)
{
    for (int s = 0; s < SIDE_COUNT; s++) {
        idmap_free(&a->pair_ids[s]);
        a->pair_ids[s] = (struct idmap){0};
    }
    a->pairs.len = 0;
}

static bool is_on(const struct hit *hit, int side)
{
    return hit->sides == 1 << side && (uint32_t)hit->line;
}

/* ---- By code: the same instructions are of the same lines, wherever those have moved ---- */

static uint64_t traced_line(const struct annotator *a, struct keyed traced)
{
    const struct listing_row *row = &a->out->rows.at[traced.id];

    for (size_t i = 0; row->file && i < a->hits.len; i++) {
        uint32_t file = (uint32_t)(a->hits.at[i].line >> 32);

        if (strcmp(profile_text(a->profile, file), row->file) == 0)
            return idmap_pair(file, row->line);
    }
    return 0;
}

static bool pair_by_code(struct annotator *a)
{
    const trace_vec *current = &a->traces[SIDE_CURRENT], *base = &a->traces[SIDE_BASE];
    const struct listing_row *rows = a->out->rows.at;
    bool is_same = current->len == base->len;

    for (int s = 0; is_same && s < SIDE_COUNT; s++)
        sort_keyed(a->traces[s].at, a->traces[s].len);
    for (size_t i = 0; is_same && i < current->len; i++) {
        uint64_t now = traced_line(a, current->at[i]), before = traced_line(a, base->at[i]);

        is_same = rows[current->at[i].id].shape == rows[base->at[i].id].shape &&
                  (!(uint32_t)now || !(uint32_t)before || pair(a, now, before));
    }
    if (!is_same)
        annotate_unpair(a);
    return a->pairs.len > 0;
}

/* ---- By text ---- */

static bool is_newer(const char *path, const char *than, bool if_unknown)
{
    struct stat one, other;

    if (stat(path, &one) != 0 || stat(than, &other) != 0 || !S_ISREG(other.st_mode))
        return if_unknown;
    return one.st_mtim.tv_sec != other.st_mtim.tv_sec ? one.st_mtim.tv_sec > other.st_mtim.tv_sec
                                                      : one.st_mtim.tv_nsec > other.st_mtim.tv_nsec;
}

const struct srcfile *annotate_own_source(struct annotator *a, const char *path,
                                          const struct hit *hit)
{
    const struct profile *p = a->profile;
    const struct srcfile *file = annotate_read_source(a, path);
    uint32_t binary = p->mappings.at[hit_location(a, hit)->mapping].binary;

    if (file->starts.len == 0 || is_newer(file->path.at, profile_text(p, binary), false))
        return NULL;
    for (size_t i = 0; i < p->captures.len; i++)
        if (hit->sides & 1 << p->captures.at[i].is_base &&
            is_newer(file->path.at, p->captures.at[i].path, !binary))
            return NULL;
    return file;
}

struct version {
    const struct srcfile *source;
    uint32_t file;
    struct idmap lines; /* by their text; 0 for one that occurs twice */
};

static uint64_t text_key(const struct version *v, uint32_t line)
{
    return hash_digest(span_trim(srcfile_line(v->source, line))).low;
}

/* Pairs lines in one direction, for as long as they are equal and free. */
static void pair_run(struct annotator *a, const struct version v[SIDE_COUNT], uint32_t now,
                     uint32_t before, int step)
{
    for (size_t count = a->pairs.len;
         now - 1 < v[SIDE_CURRENT].source->starts.len &&
         before - 1 < v[SIDE_BASE].source->starts.len &&
         text_key(&v[SIDE_CURRENT], now) == text_key(&v[SIDE_BASE], before) &&
         pair(a, idmap_pair(v[SIDE_CURRENT].file, now), idmap_pair(v[SIDE_BASE].file, before)) &&
         a->pairs.len > count++;
         now += (uint32_t)step)
        before += (uint32_t)step;
}

/* Heckel's way: from the start, and from each line that both have just once. */
static void align(struct annotator *a, struct version v[SIDE_COUNT])
{
    for (int s = 0; s < SIDE_COUNT; s++) {
        for (uint32_t line = 1; line <= v[s].source->starts.len; line++) {
            uint32_t *only = idmap_slot(&v[s].lines, text_key(&v[s], line));

            *only = *only == NO_ID ? line : 0;
        }
    }
    pair_run(a, v, 1, 1, 1);
    for (uint32_t now = 1; now <= v[SIDE_CURRENT].source->starts.len; now++) {
        uint64_t key = text_key(&v[SIDE_CURRENT], now);
        uint32_t before = idmap_get(&v[SIDE_BASE].lines, key);

        if (idmap_get(&v[SIDE_CURRENT].lines, key) && before && before != NO_ID) {
            pair_run(a, v, now, before, 1);
            pair_run(a, v, now - 1, before - 1, -1);
        }
    }
    for (int s = 0; s < SIDE_COUNT; s++)
        idmap_free(&v[s].lines);
}

/* A hit in each of a side's files, as a map by the last part of the path. */
static struct idmap files_of(const struct annotator *a, int side)
{
    struct idmap files = {0};

    for (uint32_t i = 0; i < a->hits.len; i++)
        if (is_on(&a->hits.at[i], side))
            *idmap_slot(&files, hit_file_key(a, &a->hits.at[i])) = i;
    return files;
}

/* One file that is found for two paths can be the source of only one of them. */
static bool pair_by_text(struct annotator *a)
{
    struct idmap files[] = {files_of(a, SIDE_CURRENT), files_of(a, SIDE_BASE)};

    for (uint32_t i = 0; i < a->hits.len; i++) {
        uint64_t key = hit_file_key(a, &a->hits.at[i]);
        struct version v[SIDE_COUNT] = {0};

        if (idmap_get(&files[SIDE_CURRENT], key) != i || idmap_get(&files[SIDE_BASE], key) == NO_ID)
            continue;
        for (int s = 0; s < SIDE_COUNT; s++) {
            const struct hit *hit = &a->hits.at[idmap_get(&files[s], key)];

            v[s].file = (uint32_t)(hit->line >> 32);
            v[s].source = annotate_own_source(a, profile_text(a->profile, v[s].file), hit);
        }
        if (v[SIDE_CURRENT].source && v[SIDE_BASE].source &&
            (v[SIDE_CURRENT].file == v[SIDE_BASE].file ||
             strcmp(v[SIDE_CURRENT].source->path.at, v[SIDE_BASE].source->path.at) != 0))
            align(a, v);
    }
    for (int s = 0; s < SIDE_COUNT; s++)
        idmap_free(&files[s]);
    return a->pairs.len > 0;
}

/* ---- By samples, where there is no code to go by ---- */

struct sampled {
    struct idmap lines; /* hits, by file and line */
    uint64_t heat;
    uint32_t lowest;
};

/* If `is_strict`, nothing is paired unless each side has samples on the other's hot lines. */
static bool try_shift(struct annotator *a, const struct sampled sides[SIDE_COUNT], uint32_t shift,
                      bool is_strict)
{
    enum { HOT = 100 }; /* one part in so many */
    bool fits = true;

    for (size_t i = 0; fits && i < a->hits.len; i++) {
        const struct hit *hit = &a->hits.at[i];
        int side = hit->sides == 1 << SIDE_BASE;
        uint32_t line = (uint32_t)hit->line + (side == SIDE_BASE ? shift : -shift);
        uint32_t other = idmap_get(&sides[!side].lines, hash_mix(hit_file_key(a, hit), line));
        uint64_t partner =
            other != NO_ID ? a->hits.at[other].line : idmap_pair((uint32_t)(hit->line >> 32), line);

        if (is_on(hit, side))
            fits = (!is_strict || other != NO_ID || hit->heat <= sides[side].heat / HOT) &&
                   (line - 1 >= INT32_MAX || (side == SIDE_BASE ? pair(a, partner, hit->line)
                                                                : pair(a, hit->line, partner)));
    }
    if (!fits)
        annotate_unpair(a);
    return fits;
}

/* Returns what that rests on. */
static const char *pair_by_samples(struct annotator *a)
{
    struct sampled sides[SIDE_COUNT] = {{.lowest = NO_ID}, {.lowest = NO_ID}};

    for (uint32_t i = 0; i < a->hits.len; i++) {
        const struct hit *hit = &a->hits.at[i];
        int s = hit->sides == 1 << SIDE_BASE;

        if (!is_on(hit, s))
            continue;
        *idmap_slot(&sides[s].lines, hash_mix(hit_file_key(a, hit), (uint32_t)hit->line)) = i;
        sides[s].heat += hit->heat;
        sides[s].lowest = MIN(sides[s].lowest, (uint32_t)hit->line);
    }

    uint32_t shift = sides[SIDE_CURRENT].lowest - sides[SIDE_BASE].lowest;
    bool has_moved = !try_shift(a, sides, 0, true) && sides[SIDE_CURRENT].lines.len > 1 &&
                     try_shift(a, sides, shift, true);
    if (!a->pairs.len)
        try_shift(a, sides, 0, false);
    for (int s = 0; s < SIDE_COUNT; s++)
        idmap_free(&sides[s].lines);
    return has_moved
               ? "lines are paired as if the function had moved, since the samples lie alike"
               : "lines are paired by number; if the source was edited, their changes are false";
}

/* ---- The whole ---- */

const char *annotate_pair_lines(struct annotator *a)
{
    int with_lines = 0;

    for (size_t i = 0; i < a->hits.len; i++)
        with_lines |= (uint32_t)a->hits.at[i].line ? a->hits.at[i].sides : 0;
    if (a->sides_with_hits != BOTH_SIDES || !with_lines)
        return NULL;
    a->pairs_lines = with_lines != BOTH_SIDES || annotate_sides_differ(a);
    if (!a->pairs_lines || pair_by_code(a) || pair_by_text(a))
        return NULL;
    if (with_lines != BOTH_SIDES)
        return "lines cannot be paired: only one side has them";
    const char *guess =
        !a->traces[SIDE_CURRENT].len || !a->traces[SIDE_BASE].len ? pair_by_samples(a) : NULL;
    return a->pairs.len ? guess : "lines cannot be paired without the source that each side ran";
}
