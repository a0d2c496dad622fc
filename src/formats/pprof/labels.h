/* The labels of pprof's samples. Some say whose a sample is, and the rest become the model's. */
#pragma once

#include "base/sort.h"
#include "formats/pprof/pprof.h"

struct pprof_thread {
    int64_t pid, tid;
    uint32_t name, process; /* text */
};

/* A label as the file has it. All but the number are indexes of strings. */
struct pprof_label {
    uint64_t field[LABEL_FIELDS];
};

struct pprof_labels {
    struct pprof *p;
    VEC(struct pprof_key) keys;
    uint32_t *key_of_string; /* its place in `keys` plus one, or 0 */
    struct idmap key_of_text;
    struct memo made;       /* the model's labels, by the file's that they were made of */
    struct idmap processes; /* the same, by the text of a process's name */
    struct memo threads[SIDE_COUNT];

    /* The sample in hand: */
    struct pprof_owner {
        struct pprof_thread thread;
        bool is_base;
        bool state_waits;
        bool says_blocked, says_running; /* whatever its state */
    } sample;
    VEC(struct pprof_label) own; /* those for the model */
    VEC(struct keyed) order;     /* their places in `own`, by key */
};

void pprof_labels_init(struct pprof_labels *l, struct pprof *p);
void pprof_labels_free(struct pprof_labels *l);

/* Starts a sample. */
static inline void pprof_labels_clear(struct pprof_labels *l)
{
    l->sample = (struct pprof_owner){.thread = {.pid = NO_NUMBER, .tid = NO_NUMBER}};
    l->own.len = l->order.len = 0;
}

/* Takes one of its labels. False if that is damaged. */
bool pprof_labels_read(struct pprof_labels *l, struct span message);
/* Ends it. `waits` is whether the profile is one of waits. */
struct bucket pprof_labels_bucket(struct pprof_labels *l, uint32_t stack, bool waits);
