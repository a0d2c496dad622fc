#include "symbols/early.h"

#include "base/pool.h"
#include "symbols/search/places.h"

struct early_file {
    struct errand errand;
    const struct symfile_kind *kind;
    uint64_t max_size;
    struct symfile *file; /* or NULL */
    char path[];
};

static void discard(struct early_file *early)
{
    if (early->file)
        early->file->close(early->file);
    early->file = NULL;
}

static void read_early(void *context)
{
    struct early_file *early = context;
    const struct symbol_options options = {.max_size = early->max_size, .is_early = true};
    struct warnings warnings = {0};
    struct error ignored;
    struct input *in = input_open(early->path, &early->errand.progress, &ignored);

    early->file = in ? symfile_open(early->kind, in, &options, &warnings, &ignored) : NULL;
    if (warnings.count)
        discard(early);
    warnings_free(&warnings);
    input_dismiss(in);
}

static struct early_file *find(const struct early_files *files, const struct symfile_kind *kind,
                               const char *path)
{
    for (size_t i = 0; files && i < files->list.len; i++)
        if (files->list.at[i]->kind == kind && strcmp(files->list.at[i]->path, path) == 0)
            return files->list.at[i];
    return NULL;
}

void early_start(const struct symbol_options *options, const struct symfile_kind *kind,
                 const char *path)
{
    enum { MOST_FILES = 16 }; /* each may hold a descriptor until the end */

    if (!options->early || options->early->list.len == MOST_FILES ||
        find(options->early, kind, path) || !file_is_regular(path))
        return;

    struct early_file *early = mem_alloc(1, sizeof *early + strlen(path) + 1);
    early->kind = kind;
    early->max_size = options->max_size;
    memcpy(early->path, path, strlen(path));
    vec_push(&options->early->list, early);
    errand_start(&early->errand, read_early, early);
}

struct symfile *early_take(const struct symbol_options *options, const struct symfile_kind *kind,
                           const char *path)
{
    struct early_file *early = find(options->early, kind, path);
    struct error ignored;

    if (!early || !errand_await(&early->errand, &options->places->progress, path, &ignored))
        return NULL;

    struct symfile *file = early->file;
    early->file = NULL;
    return file;
}

void early_free(struct early_files *files)
{
    for (size_t i = 0; i < files->list.len; i++) {
        struct early_file *early = files->list.at[i];

        errand_cancel(&early->errand);
        discard(early);
        free(early);
    }
    vec_free(&files->list);
}
