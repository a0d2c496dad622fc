/*
 * One request to one debuginfod server. libdebuginfod brings some thirty libraries, may print, and
 * cannot be stopped while it waits; so it is loaded only here, in a child process.
 */
#pragma once

#include "base/error.h"

enum fetched_kind { FETCH_EXECUTABLE, FETCH_DEBUGINFO };

struct fetch_request {
    const char *server; /* as in DEBUGINFOD_URLS */
    enum fetched_kind kind;
    const char *build_id;
    const char *folder; /* the file lands in FOLDER/BUILD_ID/ */
    int64_t patience;   /* milliseconds to wait while next to nothing comes */
    uint64_t max_size;
    const struct progress *progress;
    const char *what;
};

enum fetch_result { FETCH_DONE, FETCH_NOT_THERE, FETCH_FAILED /* `err` says why */ };

/* Why this build can ask no server, or NULL. */
const char *fetch_lack(void);
enum fetch_result fetch_file(const struct fetch_request *request, struct error *err);
