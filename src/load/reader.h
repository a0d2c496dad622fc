/*
 * What a format's reader is, and what it works with. A reader turns bytes into builder calls.
 * It never prints or exits; it skips and counts what is damaged, and keeps what is whole.
 */
#pragma once

#include "io/input.h"
#include "io/probe.h"
#include "load/load.h"
#include "model/builder.h"
#include "symbols/jit/jitlog.h"
#include "symbols/symbolize.h"

/* The reading of one capture. */
struct load {
    struct input *in;
    struct builder *builder;
    const struct load_request *request;
    const struct progress *progress;
    struct error *err;
    struct warnings *warnings; /* for those about other files than `in` */
    /* The logs of generated code and the source maps that were given with the capture. */
    struct jitlog *const *jitlogs;
    size_t jitlog_count;
    const struct given_symbols *source_maps;
    size_t source_map_count;
    uint64_t skipped_lines;
    /* Likewise the symbol files, which name addresses later, but may be needed to unwind now. */
    const struct load_file *symbol_files;
    size_t symbol_file_count;
    /* More may be written to `in`, and to the files that it names, while it is read and shown. */
    bool is_live;
    bool is_followed, is_our_recording;
    int64_t window; /* as requested, or 0. A reader that keeps to it calls load_keep_window */
    void *state;    /* the reader's, for `catch_up` and `conclude`; or NULL while they must wait */
    struct loader *loader; /* or NULL */
    struct found *found;   /* the file of `in` */
};

struct reader {
    const char *name; /* for --input-format, the `format` of reports, and the rules in data/ */
    const char *summary;
    enum probe (*probe)(struct span head);
    /* False after load_fail. A stream that fails or is cut is reported by the caller. */
    bool (*read)(struct load *ld);
    /* A folder is one capture, read from its file of this name, if that is in the format. */
    const char *folder_head;        /* or NULL */
    const struct scanner *scanner;  /* or NULL; see io/notes.h. Its context is the request */
    const struct json_format *json; /* or NULL; see formats/json/document.h */

    /*
     * Whether what it has read so far makes a profile. The two functions may be NULL. They are
     * called from within any read of `in`, so its state must be fit for them there.
     */
    bool streams;
    /* Forgets what has left the window, and looks again at other files that grow. */
    void (*catch_up)(void *state);
    /* Does what the end of `in` would, to a copy of the builder, and leaves `state` as it was. */
    bool (*conclude)(void *state);
};

/* The reader of this name in a table that ends with NULL; or NULL. */
const struct reader *reader_named(const struct reader *const *table, const char *name);

/* Damage at the current line, or in the file as a whole; and what is only worth knowing. */
void load_skip(struct load *ld, const char *format, ...) PRINTF_LIKE(2, 3);
void load_damage(struct load *ld, const char *format, ...) PRINTF_LIKE(2, 3);
void load_notice(struct load *ld, const char *format, ...) PRINTF_LIKE(2, 3);
/* Sets the error, with the file and current line in front, and returns false. */
bool load_fail(struct load *ld, const char *format, ...) PRINTF_LIKE(2, 3);

/* builder_weigh, failing the load on overflow. */
bool load_weigh(struct load *ld, uint32_t sample, uint32_t metric, struct decimal weight);
/* Fails the load if a chain of this many frames is past the limit. */
bool load_check_depth(struct load *ld, size_t depth);
/* The thread that has this name and no ids. `threads` starts zeroed, and remembers them. */
uint32_t load_named_thread(struct load *ld, struct idmap *threads, struct span name);
/*
 * At the end of `in`: if the next capture is of this format, and `continues` says so of its start,
 * makes that a part of this one, and `in` its stream.
 */
bool load_continue(struct load *ld, bool (*continues)(void *context, struct span head),
                   void *context);
/* Says that the capture has only the samples of the window. */
void load_keep_window(struct load *ld);
/* Whether no capture was read before this one. */
bool load_is_first(const struct load *ld);
/* Gives the capture a copy of these texts as its `frame_files`. */
void load_set_frame_files(struct load *ld, const id_vec *paths);
