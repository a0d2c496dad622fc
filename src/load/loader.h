/*
 * One attempt at a load, between the files that make it: find.c lists and recognises the files,
 * load.c reads them, grow.c shows the last while it is read, and leave_out.c says which captures
 * the profile can do without.
 */
#pragma once

#include "load/detect.h"
#include "symbols/symbolize.h"

/* A file that has been recognised. */
struct found {
    struct load_file file;
    struct detected as;
    bool is_guess;    /* nothing in the file says that it is in the reader's format */
    bool is_left_out; /* or it was read as a part of the capture before it */
    bool is_read;
    size_t head_size; /* that it was recognised by */
    bool is_regular;  /* so it can be opened again, and no read of it waits unless it is followed */
    struct input *in; /* kept open if it cannot be opened again, or is being read ahead */
};

/* Times are by clock_ms. */
struct growth {
    struct load *ld; /* of the capture that grows, while it is being read; else NULL */
    bool is_shown, is_busy;
    int64_t started, next_catch_up, next_snapshot;
    uint64_t shown_bytes;
};

struct loader {
    const struct load_request *request;
    const struct progress *progress; /* which is grow_report, and then `outer_progress` */
    const struct progress *outer_progress;
    struct growth growth;
    int64_t follow_until; /* 0 until grow_deadline is called */
    struct error *err;
    struct builder builder;
    struct warnings *warnings; /* the profile's */
    struct arena arena;

    VEC(struct found) found, glanced;
    VEC(struct load_file) symbol_files[SIDE_COUNT];
    struct idmap seen; /* files and folders, by identity and side */
    bool has_pipe, has_base, has_recording;

    VEC(struct given_symbols) symbols;
    VEC(struct jitlog *) jitlogs[SIDE_COUNT];
    VEC(struct given_symbols) source_maps[SIDE_COUNT];

    struct error first_loss[SIDE_COUNT]; /* why a capture was left out; or empty */
    /* Damaged captures, by path, that whole ones could not be added to in an earlier attempt. */
    struct idmap *misfits;
};

static inline enum side side_of(const struct load_file *file)
{
    return file->is_base ? SIDE_BASE : SIDE_CURRENT;
}

/* Then the base and the symbols are read first, wherever they were given. */
static inline bool grow_is_endless(const struct loader *l)
{
    return l->request->follows || l->has_recording;
}

/* Each function that returns false or NULL has set `err`. */

/* Fills `found` from the request, and checks that each side has a capture. */
bool find_files(struct loader *l);
struct input *find_open(struct loader *l, const struct load_file *file);

bool load_read_symbols(struct loader *l);
/* What is left to do, once the captures have ended, before the builder is finished. */
bool load_complete(struct loader *l);

/* The start of a stream, without waiting for more of a slow one than it takes to tell its kind. */
struct span grow_head(struct loader *l, struct found *found);
/* When following ends. Its duration counts from the first call: from waiting, or from opening. */
int64_t grow_deadline(struct loader *l);
/* Opens a capture, to be followed if that was asked for and it is the one. */
struct input *grow_open(struct loader *l, const struct found *found);
bool grow_is_followed(const struct loader *l, const struct found *found);
/* Before and after its reader runs. */
void grow_begin(struct loader *l, struct load *ld);
void grow_end(struct loader *l, struct load *ld);
/* The `report` of a progress whose context is the loader. It makes the snapshots. */
bool grow_report(void *loader, const char *what, uint64_t done, uint64_t total);

/* Warns that the file is left out, for the reason in `err`. False if that is a cancellation. */
bool leave_out_file(struct loader *l, const struct load_file *file);
/* The same, and takes back the capture that is being built. */
bool leave_out_capture(struct loader *l, struct found *found);
/* Ends a settled capture. If it cannot be added to the others, leaves it out or fails. */
bool leave_out_if_misfit(struct loader *l, struct found *found);
/* False if all the captures of a side were left out. */
bool leave_out_check(struct loader *l);

/* Ends each chain above its outermost `drop_frames` symbol. No chain goes whole. */
void drop_frames(struct profile *p);
