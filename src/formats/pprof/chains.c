#include "formats/pprof/chains.h"

enum { BATCH = 8192 };

/* Its location ids if it has them packed in one field, as is usual; else empty. */
static struct span packed_ids(struct span sample)
{
    struct pb_scanner scanner = pb_scan(sample);
    struct pb_field field;
    struct span packed = SPAN("");
    size_t count = 0;

    while (pb_next(&scanner, &field))
        if (field.number == SAMPLE_LOCATIONS)
            packed = count++ ? SPAN("") : field.bytes;
    return packed;
}

static bool read_ids(struct span sample, u64_vec *ids)
{
    struct pb_scanner scanner = pb_scan(sample);
    struct pb_field field;

    for (ids->len = 0; pb_next(&scanner, &field);)
        if (field.number == SAMPLE_LOCATIONS && !pb_repeated(&field, PB_VARINT, ids))
            return false;
    return scanner.state == PB_OK;
}

static void find_batch(void *context)
{
    struct pprof_chains *c = context;
    struct span last = SPAN(""); /* a chain often repeats at once with other labels */
    struct pb_field field;
    uint32_t stack = NO_ID;

    for (c->coming.len = 0; c->coming.len < BATCH && pb_next(&c->scanner, &field);) {
        if (field.number != PPROF_SAMPLE)
            continue;
        struct span packed = packed_ids(field.bytes);

        if (!packed.len || !span_equal(packed, last))
            stack = read_ids(field.bytes, &c->ids) ? pprof_stack(c->p, &c->ids, true) : NO_ID;
        last = packed;
        vec_push(&c->coming, stack);
    }
}

void pprof_chains_start(struct pprof_chains *c, struct pprof *p)
{
    *c = (struct pprof_chains){.p = p, .scanner = pb_scan(p->file)};
    task_start(&c->task, find_batch, c);
}

bool pprof_chains_next(struct pprof_chains *c, struct span sample, uint32_t *stack)
{
    if (c->taken == c->found.len) {
        id_vec used = c->found;

        task_finish(&c->task);
        c->found = c->coming;
        c->coming = used;
        c->taken = 0;
        task_start(&c->task, find_batch, c);
    }
    *stack = c->found.at[c->taken++];
    if (*stack != NO_ID)
        return true;
    task_finish(&c->task);
    return !read_ids(sample, &c->ids) || (*stack = pprof_stack(c->p, &c->ids, false)) != NO_ID;
}

void pprof_chains_stop(struct pprof_chains *c)
{
    task_finish(&c->task); /* so that a load that fails leaves the same stacks every time */
    vec_free(&c->found);
    vec_free(&c->coming);
    vec_free(&c->ids);
}
