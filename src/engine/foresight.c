#include "engine/foresight.h"

#include "base/counted.h"
#include "base/pool.h"

/* What the first few answers take beyond the tree, in bytes. */
enum { ROOM_FOR_NODE = 80, MOST_ROOM = 160 << 20 };

struct foresight {
    struct errand errand;
    struct catalog catalog;
    struct query query;
    const struct calltree *tree; /* or NULL */
};

static struct frame_names **names_in(struct catalog *catalog, const struct query *query)
{
    return &catalog->names[query->raw][query->by];
}

static void build(void *context)
{
    struct foresight *f = context;
    struct error ignored;

    f->tree = calltree_build(&f->catalog, &f->query, &ignored);
    if (!f->tree || !progress_report(f->catalog.progress, "", 0, 0, &ignored))
        return;
    frame_names_order(f->tree->names, f->catalog.profile);
    mem_warm(MIN(f->tree->count * (size_t)ROOM_FOR_NODE, MOST_ROOM));
}

struct foresight *foresight_start(const struct catalog *catalog, enum grouping by, bool raw)
{
    if (catalog->names[raw][by] || !catalog->names[raw][BY_FUNCTION] ||
        !catalog->classes.frame_tidy)
        return NULL;

    struct foresight *f = NEW(struct foresight);
    f->catalog = *catalog;
    f->catalog.progress = &f->errand.progress;
    f->query = (struct query){.by = by, .raw = raw};
    errand_start(&f->errand, build, f);
    return f;
}

bool foresight_is_of(const struct foresight *f, const struct query *query)
{
    return f && f->query.by == query->by && f->query.raw == query->raw;
}

bool foresight_await(struct foresight *f, const struct progress *progress, struct error *err)
{
    return errand_await(&f->errand, progress, "naming", err);
}

const struct calltree *foresight_take(struct foresight *f, struct catalog *catalog)
{
    const struct calltree *tree = NULL;

    if (!*names_in(catalog, &f->query)) {
        *names_in(catalog, &f->query) = *names_in(&f->catalog, &f->query);
        *names_in(&f->catalog, &f->query) = NULL;
        tree = counted_keep(f->tree);
    }
    foresight_free(f);
    return tree;
}

void foresight_free(struct foresight *f)
{
    if (!f)
        return;
    errand_cancel(&f->errand);
    counted_drop(f->tree);
    frame_names_free(*names_in(&f->catalog, &f->query));
    free(f);
}
