#include "fixtures.h"

#include <stdio.h>

#include "base/buf.h"
#include "io/file.h"

static struct span read_whole(struct arena *arena, const char *path)
{
    FILE *file = fopen(path, "rb");
    struct buf content = {0};
    char block[4096];

    if (!file) {
        perror(path);
        abort();
    }
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        buf_add(&content, (struct span){block, got});
    fclose(file);

    struct span bytes = {arena_copy(arena, buf_span(&content)), content.len};
    buf_free(&content);
    return bytes;
}

struct fixtures fixtures_read(const char *group, const char *name)
{
    const char *root = getenv("SOURCE_ROOT");
    struct fixtures set = {0};
    const char *folder = arena_printf(&set.arena, "%s/tests/%s/%s", root ? root : ".", group, name);
    path_vec paths = {0};
    struct error missing;

    file_list(folder, &set.arena, &paths, &missing);
    for (size_t i = 0; i < paths.len; i++) {
        struct fixture file = {paths.at[i], read_whole(&set.arena, paths.at[i])};

        if (span_ends(span_of(file.path), "/capture"))
            set.capture = file;
        else
            vec_push(&set.files, file);
    }
    vec_free(&paths);
    return set;
}

void fixtures_free(struct fixtures *set)
{
    vec_free(&set->files);
    arena_free(&set->arena);
}
