/*
 * Captures that are JSON. Keys come in any order, so what a file is may show only at its end: a
 * probe just claims the file, and one pass offers each value to every reader that has a `json`.
 */
#pragma once

#include "formats/json/common.h"

/* Where a value lies. Several formats have `shared` and `samples`, so those go piece by piece. */
enum json_place {
    JSON_AT_TOP,     /* a member of the document */
    JSON_IN_SHARED,  /* a member of its `shared` */
    JSON_IN_SAMPLES, /* an element of its `samples`; there is no key */
    JSON_BARE_ARRAY, /* the whole document, which is an array; there is no key */
};

struct json_document {
    struct load *ld;
    struct json json;
    VEC(struct json_candidate) candidates;
};

struct json_format {
    /*
     * Returns the state that the other functions get. A format whose values another one takes has
     * no `open`, `take` or `close`, and its state is the document.
     */
    void *(*open)(struct json_document *document);
    /* Takes the next value if it is the format's. If not, takes nothing and returns false. */
    bool (*take)(void *state, enum json_place place, struct span key);
    /* At the end: how sure it is that the document is in this format. */
    enum probe (*claim)(const void *state);
    /* Called for the surest format, or the one that was asked for. False after load_fail. */
    bool (*build)(void *state);
    void (*close)(void *state);
};

/* The `read` of a JSON format. */
bool json_document_read(struct load *ld);
/* For its `probe`: SURE if the head has a key of `sure`, which ends with NULL; else by `likely`. */
enum probe json_document_probe(struct span head, const char *const *sure, const char *likely);
/* The state of another format, for one whose captures may lie inside that one's. */
void *json_document_state(const struct json_document *document, const struct reader *reader);
