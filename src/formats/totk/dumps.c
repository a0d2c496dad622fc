/* What ties a run to its dumps is their names: game.prof has game.prof.f149 and so on. */
#include <sys/stat.h>

#include "formats/totk/totk.h"
#include "io/file.h"

static struct span without_compression(struct span path)
{
    if (!span_strip_suffix(&path, ".gz") && !span_strip_suffix(&path, ".zst"))
        span_strip_suffix(&path, ".xz");
    return path;
}

static bool split_dump(struct span path, struct span *run, uint64_t *number)
{
    struct span frame;

    return span_split_last(without_compression(path), '.', run, &frame) &&
           span_strip_prefix(&frame, "f") && span_to_u64(frame, number);
}

uint32_t totk_run_of(struct load *ld)
{
    char *real = realpath(ld->in->name, NULL);
    struct span path = span_of(real ? real : ""), run;
    uint64_t number;

    if (!split_dump(path, &run, &number))
        run = without_compression(path);

    uint32_t text = builder_text(ld->builder, run);
    free(real);
    return text;
}

/* A folder that cannot be listed has no dumps. */
static void find_beside(struct load *ld, const char *path)
{
    struct span run = without_compression(span_of(path));
    struct arena arena = {0};
    struct error ignored;
    path_vec paths = {0};
    VEC(struct keyed) dumps = {0}; /* places in `paths`, by frame */
    id_vec files = {0};

    file_list(file_beside(&arena, path, ""), &arena, &paths, &ignored);
    for (uint32_t i = 0; i < paths.len; i++) {
        struct span owner;
        uint64_t number;

        if (split_dump(span_of(paths.at[i]), &owner, &number) && span_equal(owner, run) &&
            file_is_regular(paths.at[i]))
            vec_push(&dumps, (struct keyed){number, i});
    }
    sort_keyed(dumps.at, dumps.len);
    for (size_t i = 0; i < dumps.len; i++)
        if (i == 0 || dumps.at[i].key != dumps.at[i - 1].key) /* not its compressed copy too */
            vec_push(&files, builder_text(ld->builder, span_of(paths.at[dumps.at[i].id])));
    load_set_frame_files(ld, &files);
    vec_free(&files);
    vec_free(&dumps);
    vec_free(&paths);
    arena_free(&arena);
}

/* They are offered only for a run on its own, so many runs need not each list their folder. */
void totk_find_dumps(struct load *ld)
{
    const char *path = ld->in->path;
    struct stat status;

    if (!load_is_first(ld) || !path || !ld->in->rereadable || lstat(path, &status) != 0)
        return;

    char *target = S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;
    find_beside(ld, target ? target : path);
    free(target);
}
