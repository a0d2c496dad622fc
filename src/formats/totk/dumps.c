/* What ties a run to its dumps is their names: game.prof has game.prof.f149 and so on. */
#include <sys/stat.h>

#include "formats/totk/totk.h"

static struct span without_compression(struct span path)
{
    if (!span_strip_suffix(&path, ".gz"))
        span_strip_suffix(&path, ".zst");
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

static void find_beside(struct load *ld, struct span run)
{
    VEC(struct keyed) dumps = {0}; /* texts, by frame */
    id_vec paths = {0};

    load_files_starting(ld, run, &paths);
    for (size_t i = 0; i < paths.len; i++) {
        const char *path = builder_text_of(ld->builder, paths.at[i]);
        struct span owner;
        uint64_t number;

        if (split_dump(span_of(path), &owner, &number) && span_equal(owner, run) &&
            file_is_regular(path))
            vec_push(&dumps, (struct keyed){number, paths.at[i]});
    }
    sort_keyed(dumps.at, dumps.len);
    paths.len = 0;
    for (size_t i = 0; i < dumps.len; i++)
        if (i == 0 || dumps.at[i].key != dumps.at[i - 1].key) /* not its compressed copy too */
            vec_push(&paths, dumps.at[i].id);
    load_set_frame_files(ld, &paths);
    vec_free(&paths);
    vec_free(&dumps);
}

void totk_find_dumps(struct load *ld)
{
    const char *path = ld->in->path;
    struct stat status;

    if (!path || !ld->in->rereadable || lstat(path, &status) != 0)
        return;

    char *target = S_ISLNK(status.st_mode) ? realpath(path, NULL) : NULL;
    find_beside(ld, without_compression(span_of(target ? target : path)));
    free(target);
}
