/* The source listing: for each file, the function's sampled lines and those around them. */
#include "analysis/annotate/annotator.h"
#include "base/sort.h"
#include "io/file.h"

enum { CONTEXT = 4, LONGEST_BRIDGE = 30 }; /* lines around hot ones, and between two */

const struct srcfile *annotate_read_source(struct annotator *a, const char *path)
{
    struct words folders = a->answer->query.source_path;
    uint32_t *id = memo_slot(&a->source_ids, hash_digest(span_of(path)));

    if (*id == NO_ID) {
        *id = (uint32_t)a->sources.len;
        vec_push(&a->sources, NEW(struct srcfile));
        srcfile_read(vec_last(&a->sources), path, folders.at, folders.len);
    }
    return a->sources.at[*id];
}

/* What only the base has is not shown with text that may be the current side's. */
static const struct srcfile *source_of(struct annotator *a, const char *path, const struct hit *hit)
{
    static const struct srcfile withheld;
    const struct profile *p = a->profile;
    const struct srcfile *file = annotate_read_source(a, path);
    uint32_t binary = p->mappings.at[hit_location(a, hit)->mapping].binary;
    const char *witness = binary ? profile_text(p, binary) : profile_first_capture(p)->path;

    if (a->absent == 1 << SIDE_CURRENT && !annotate_own_source(a, path, hit))
        return &withheld;
    if (*path && file->starts.len == 0)
        annotate_note(a, "%s was not found; --source DIR finds moved sources", path);
    else if (*path && file_is_newer(file->path.at, witness))
        annotate_note(a, "%s is newer than the %s, so lines may be off", file->path.at,
                      binary ? "binary" : "capture");
    return file;
}

static void add_line(struct annotator *a, const struct srcfile *source, const char *path,
                     uint32_t line)
{
    size_t index = annotate_row(a, ROW_SOURCE, "");
    struct listing_row *row = &a->out->rows.at[index];

    row->file = *path ? path : NULL;
    row->line = line;
    row->text = line <= source->starts.len
                    ? arena_copy(&a->out->arena, srcfile_line(source, line))
                    : arena_printf(&a->out->arena, "%s%s%u", span_basename(span_of(path)).at,
                                   *path ? ":" : "line ", line);
}

bool annotate_source_row(struct annotator *a, const char *file, uint32_t line,
                         const struct hit *hit)
{
    const struct srcfile *source = source_of(a, file, hit);

    if (line > source->starts.len)
        return false;
    add_line(a, source, file, line);
    vec_last(&a->out->rows).is_subtotal = true;
    return true;
}

/* Lists the lines that follow `shown`, the last so far or 0, up to and including `line`. */
static void advance(struct annotator *a, const struct srcfile *source, const char *path,
                    uint32_t shown, uint32_t line)
{
    uint32_t count = (uint32_t)source->starts.len, next = shown + 1;

    if (shown == 0 || line - shown > LONGEST_BRIDGE) {
        for (; shown && next <= count && next - shown <= CONTEXT; next++)
            add_line(a, source, path, next);
        if (shown && shown < count)
            annotate_row(a, ROW_GAP, "...");
        next = line > CONTEXT ? line - CONTEXT : 1;
    }
    for (; next < line && next <= count; next++)
        add_line(a, source, path, next);
    add_line(a, source, path, line);
}

/* `order` is the hits in one file, by line. */
static void list_file(struct annotator *a, const struct keyed *order, size_t count)
{
    const char *path = profile_text(a->profile, (uint32_t)(order->key >> 32));
    const struct hit *guide = &a->hits.at[order->id];
    uint32_t shown = 0;

    for (size_t i = 0; i < count && guide->sides == 1 << SIDE_BASE; i++)
        guide = &a->hits.at[order[i].id];

    const struct srcfile *source = source_of(a, path, guide);
    if (*path || a->absent)
        annotate_row(a, ROW_HEADING, source->starts.len ? source->path.at : *path ? path : "lines");
    if (order[0].key == order[count - 1].key &&
        a->profile->frames.at[a->hits.at[order->id].frame].flags & FRAME_JIT)
        annotate_note(a, "all is on one line: the JIT may have logged only the first");
    for (size_t i = 0; i < count; i++) {
        struct hit *hit = &a->hits.at[order[i].id];
        uint32_t line = (uint32_t)order[i].key;

        if (!hit->is_wanted && line != shown && line > source->starts.len)
            continue;
        if (line != shown)
            advance(a, source, path, shown, line);
        shown = line;
        annotate_hit(a, hit, a->out->rows.len - 1);
        if (a->pairs_lines && hit->sides == 1 << SIDE_CURRENT &&
            idmap_get(&a->pair_ids[SIDE_CURRENT], hit->line) == NO_ID)
            vec_last(&a->out->rows).absent = 1 << SIDE_BASE;
    }
    for (uint32_t i = 1; i <= CONTEXT && (uint64_t)shown + i <= source->starts.len; i++)
        add_line(a, source, path, shown + i);
}

/* Lists the base's lines that have no partner, or else all others. */
static void list_files(struct annotator *a, bool is_apart)
{
    struct keyed *order = NEW_ARRAY(struct keyed, a->hits.len);
    size_t count = 0;

    a->absent = is_apart ? 1 << SIDE_CURRENT : a->pairs_lines && !a->pairs.len ? 1 << SIDE_BASE : 0;
    for (uint32_t i = 0; i < a->hits.len; i++) {
        const struct hit *hit = &a->hits.at[i];
        bool is_base = a->pairs_lines && hit->sides == 1 << SIDE_BASE;
        uint32_t pair = is_base ? idmap_get(&a->pair_ids[SIDE_BASE], hit->line) : NO_ID;

        if (!hit->is_listed && (uint32_t)hit->line && is_apart == (is_base && pair == NO_ID))
            order[count++] = (struct keyed){pair == NO_ID ? hit->line : a->pairs.at[pair], i};
    }
    sort_keyed(order, count);
    for (size_t first = 0, end; first < count; first = end) {
        bool is_wanted = false;

        for (end = first; end < count && order[end].key >> 32 == order[first].key >> 32; end++)
            is_wanted |= a->hits.at[order[end].id].is_wanted;
        if (is_wanted)
            list_file(a, order + first, end - first);
    }
    free(order);
    a->absent = 0;
}

void annotate_source(struct annotator *a)
{
    list_files(a, false);
    list_files(a, true);
}
