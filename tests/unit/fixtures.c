#include "fixtures.h"

#include <stdio.h>

#include "base/buf.h"
#include "formats/readers.h"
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

        if (span_starts(span_basename(span_of(file.path)), "capture"))
            vec_push(&set.beside, file);
        else
            vec_push(&set.files, file);
    }
    vec_free(&paths);
    return set;
}

struct profile *fixtures_load(const struct fixtures *set, struct span bytes,
                              struct load_request request, struct error *err)
{
    struct load_file *files = NEW_ARRAY(struct load_file, 1 + set->beside.len);

    files[0] = (struct load_file){.path = FIXTURE_NAME, .bytes = bytes};
    for (size_t i = 0; i < set->beside.len; i++)
        files[1 + i] =
            (struct load_file){.path = "/nowhere/capture", .bytes = set->beside.at[i].bytes};
    request.readers = readers;
    request.files = files;
    request.file_count = 1 + set->beside.len;

    struct profile *profile = load_profile(&request, NULL, err);
    free(files);
    return profile;
}

void fixtures_free(struct fixtures *set)
{
    vec_free(&set->files);
    vec_free(&set->beside);
    arena_free(&set->arena);
}

#define MIX_VEC(hash, vec)                                                                         \
    hash_mix(hash, (vec).len ? hash_record((vec).at, (vec).len * sizeof *(vec).at).low : 0)

uint64_t fixtures_fingerprint(const struct profile *p, const struct error *err)
{
    if (!p)
        return hash_text(0, err->text);

    uint64_t hash = MIX_VEC(MIX_VEC(p->warnings.count, p->stacks.nodes), p->samples.bucket);
    hash = MIX_VEC(hash, p->samples.start);
    for (size_t i = 0; i < p->samples.bucket.len; i++)
        for (const struct metric *at = p->metrics.at; at < vec_end(&p->metrics); at++)
            hash = hash_mix(hash_mix(hash, (uint64_t)sample_weight(at, i)),
                            (uint64_t)sample_duration(p, i));
    for (size_t i = 0; i < p->strings.texts.len; i++)
        hash = hash_text(hash, p->strings.texts.at[i]);
    for (size_t i = 0; i < p->warnings.lines.len; i++)
        hash = hash_text(hash, p->warnings.lines.at[i]);
    for (const struct bucket *at = p->buckets.at; at < vec_end(&p->buckets); at++)
        hash = hash_mix(hash_mix(hash, idmap_pair(at->stack, at->thread)),
                        idmap_pair(at->labels, at->flags));
    for (const struct frame *at = p->frames.at; at < vec_end(&p->frames); at++)
        hash = hash_mix(hash_mix(hash, idmap_pair(p->functions.at[at->function].name, at->line)),
                        p->locations.at[at->location].offset);
    for (const struct thread *at = p->threads.at; at < vec_end(&p->threads); at++)
        hash = hash_mix(hash_mix(hash, at->name), (uint64_t)at->tid);
    return hash;
}
