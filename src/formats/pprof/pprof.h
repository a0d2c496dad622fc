/*
 * The reading of one pprof profile. Its tables come in any order, so the file is held whole and
 * gone through twice: pprof.c indexes the tables, code.c turns their locations into the
 * model's, and samples.c then reads the samples, while chains.c finds their stacks.
 */
#pragma once

#include "base/pattern.h"
#include "io/pprof_schema.h"
#include "io/protobuf.h"
#include "load/reader.h"

/* Messages by their ids, which are any 64-bit numbers. */
struct pprof_table {
    VEC(struct span) rows;
    id_vec by_small_id; /* the row plus one, or 0. Writers mostly count their ids from 1 */
    struct idmap by_large_id;
};

struct pprof_mapping {
    uint32_t mapping; /* the model's */
    uint8_t flags;    /* of its frames */
    uint64_t start, file_offset;
};

struct pprof_code {
    /* One for each row of the tables: */
    struct pprof_mapping *mappings;
    struct pprof_function *functions;

    struct pprof_place *places;   /* one for each id of a location */
    VEC(struct pprof_line) lines; /* of the location in hand */
    bool modules_in_functions;    /* a function's system name is its module */
    struct pattern *drop, *keep;  /* or NULL */
};

struct pprof {
    struct load *ld;
    struct builder *b;
    struct span file; /* up to any damage */
    bool is_cut;      /* so that what is missing needs no more warnings */

    uint64_t header[PPROF_FIELDS]; /* the profile's fields that are single integers */
    struct span period_type;
    u64_vec comments;
    VEC(struct span) types, strings;
    uint32_t *texts; /* for each string, the model's text or NO_ID */
    struct pprof_table mappings, locations, functions;
    struct pprof_code code;
};

/* Where a part of the file starts, for messages. */
static inline size_t pprof_offset(const struct pprof *p, struct span part)
{
    return (size_t)(part.at - p->file.at);
}

/* A string, and the model's text for it. One that the file lacks is empty, and warned of. */
struct span pprof_string(struct pprof *p, uint64_t index);
uint32_t pprof_text(struct pprof *p, uint64_t index);

/* The row, or NO_ID. */
static inline uint32_t pprof_row(const struct pprof_table *table, uint64_t id)
{
    return id < table->by_small_id.len ? table->by_small_id.at[id] - 1
                                       : idmap_get(&table->by_large_id, id);
}

/* Once the tables are indexed. */
void pprof_code_init(struct pprof *p);
void pprof_code_free(struct pprof_code *code);
/*
 * The stack of location ids that are given leaf first. NO_ID, after load_fail, if it is too deep.
 * With `is_quiet` it touches nothing but the stacks, and is NO_ID wherever there is more to do.
 */
uint32_t pprof_stack(struct pprof *p, const u64_vec *ids, bool is_quiet);

/* Adds the metrics, and then every sample. */
bool pprof_read_samples(struct pprof *p);
