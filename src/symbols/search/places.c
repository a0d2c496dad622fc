#include "symbols/search/places.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "io/file.h"
#include "symbols/binary/build_id.h"
#include "symbols/binary/identify.h"
#include "symbols/search/process.h"

static bool report_until_cancelled(void *context, const char *what, uint64_t done, uint64_t total)
{
    struct symbol_places *places = context;
    struct error ignored;

    if (!places->is_cancelled)
        places->is_cancelled =
            !progress_report(places->given_progress, what, done, total, &ignored);
    return !places->is_cancelled;
}

bool places_begin(struct symbol_places *places, const struct symbol_options *options,
                  const struct progress *progress, struct warnings *warnings, struct error *err)
{
    *places = (struct symbol_places){.options = options,
                                     .progress = {report_until_cancelled, places},
                                     .given_progress = progress};
    debuginfod_init(&places->debuginfod, options, &places->progress, warnings);
    if (options->sysroot && !file_is_folder(options->sysroot))
        return fail(err, "%s: --sysroot needs a folder", options->sysroot);
    for (size_t i = 0; i < options->search_path_count; i++) {
        const char *folder = options->search_path[i];
        DIR *dir = opendir(*folder ? folder : ".");

        if (!dir)
            return fail(err, "%s: %s", folder, strerror(errno));
        closedir(dir);
    }
    return true;
}

void places_end(struct symbol_places *places)
{
    file_tree_free(&places->tree);
    free(places->by_stem);
    vec_free(&places->new_pids);
    idmap_free(&places->seen_roots);
    vec_free(&places->roots);
    for (size_t i = 0; i < places->held.len; i++)
        close(places->held.at[i].fd);
    vec_free(&places->held);
    debuginfod_free(&places->debuginfod);
    arena_free(&places->arena);
}

/* ---- The search path ---- */

/* It ignores case, and tells most stems apart. */
static uint64_t key_of(struct span stem)
{
    uint32_t key = 0;

    for (size_t i = 0; i < stem.len; i++)
        key = key * 31 + ((uint8_t)stem.at[i] | 0x20);
    return key;
}

const struct file_tree *places_files(struct symbol_places *places)
{
    static const char *const of_debug_files[] = {".build-id", ".debug", ".dwz", ".libs", NULL};
    static const struct file_tree none;
    struct error cancelled;

    if (!places)
        return &none;

    struct file_tree *tree = &places->tree;
    if (places->by_stem)
        return tree;
    if (!file_tree_list(tree, places->options->search_path, places->options->search_path_count,
                        of_debug_files, &places->progress, &cancelled))
        tree->paths.len = tree->depths.len = 0;
    places->by_stem = NEW_ARRAY(struct keyed, tree->paths.len);
    for (uint32_t i = 0; i < tree->paths.len; i++)
        places->by_stem[i] = (struct keyed){key_of(file_stem(tree->paths.at[i])), i};
    sort_keyed(places->by_stem, tree->paths.len);
    return tree;
}

candidate_vec places_with_stem(struct symbol_places *places, const char *name)
{
    const struct file_tree *tree = places_files(places);
    struct span stem = file_stem(name);
    uint64_t key = key_of(stem);
    candidate_vec found = {0};
    size_t at = tree->paths.len ? sort_first_from(places->by_stem, tree->paths.len, key) : 0;

    for (; at < tree->paths.len && places->by_stem[at].key == key; at++) {
        uint32_t id = places->by_stem[at].id;

        if (span_equal_nocase(file_stem(tree->paths.at[id]), stem))
            vec_push(&found, (struct candidate){tree->paths.at[id], tree->depths.at[id]});
    }
    return found;
}

static bool files_are_of_one_build(const char *a, const char *b)
{
    struct elf_identity first = elf_identify_path(a), second = elf_identify_path(b);

    return build_id_is_known(first.build_id) ? build_id_equal(first.build_id, second.build_id)
                                             : file_has_same_bytes(a, b);
}

/* In the folders themselves there is no tie: their order is the user's. */
struct pick places_pick(const candidate_vec *candidates)
{
    const struct candidate *first = candidates->at;

    for (size_t i = 1; i < candidates->len; i++)
        if (!files_are_of_one_build(first->path, first[i].path))
            return (struct pick){.path = first->path,
                                 .rival = first[i].path,
                                 .is_tie = first->depth && first->depth == first[i].depth};
    return (struct pick){.path = candidates->len ? first->path : NULL};
}

/* ---- Containers ---- */

void places_add_process(struct symbol_places *places, int64_t pid)
{
    if (places && pid > 0 && pid <= INT32_MAX &&
        (!places->new_pids.len || vec_last(&places->new_pids) != pid))
        vec_push(&places->new_pids, (uint32_t)pid);
}

path_vec places_roots(struct symbol_places *places)
{
    if (!places)
        return (path_vec){0};
    for (size_t i = 0; i < places->new_pids.len; i++) {
        int32_t pid = (int32_t)places->new_pids.at[i];
        uint64_t identity = process_files_identity(pid);

        if (identity && idmap_add(&places->seen_roots, identity))
            vec_push(&places->roots, process_root(&places->arena, pid));
    }
    places->new_pids.len = 0;
    return places->roots;
}

/* ---- Living processes ---- */

static bool hold_if_it_fits(struct symbol_places *places, struct held_elf held)
{
    if ((held.fd = file_open_regular(held.path)) < 0)
        return false;
    if (*held.build_id && !build_id_equal(elf_identify(held.fd).build_id, held.build_id)) {
        close(held.fd);
        return false;
    }
    held.path = file_is_same(held.path, held.recorded) ? held.recorded : held.path;
    vec_push(&places->held, held);
    return true;
}

void places_hold(struct symbol_places *places, int32_t pid, const char *path, const char *build_id)
{
    enum { MOST_HELD = 400 }; /* of the 1,024 descriptors that most processes may have */

    if (!places || path[0] != '/' || places->held.len == MOST_HELD)
        return;

    struct held_elf held = {.recorded = arena_copy(&places->arena, span_of(path)),
                            .build_id = arena_copy(&places->arena, span_of(build_id))};
    const char *root = process_root(&places->arena, pid);
    const char *paths[] = {arena_printf(&places->arena, "%s%s", root, path),
                           file_beside(&places->arena, root, "exe"), held.recorded};
    for (size_t i = 0; i < (*build_id ? ARRAY_LEN(paths) : 1); i++) {
        held.path = paths[i];
        if (hold_if_it_fits(places, held))
            return;
    }
}

const struct held_elf *places_held(const struct symbol_places *places, const char *path,
                                   const char *build_id)
{
    for (size_t i = 0; places && i < places->held.len; i++) {
        const struct held_elf *held = &places->held.at[i];

        if (strcmp(held->recorded, path) == 0 && strcmp(held->build_id, build_id) == 0)
            return held;
    }
    return NULL;
}
