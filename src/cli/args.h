/* The command line. Options that are part of the question are in query/options.h. */
#pragma once

#include "load/load.h"
#include "query/options.h"
#include "record/recorder.h"
#include "write/write.h"

/* A part of the command line that says what to load. */
struct said {
    const struct option_row *option; /* NULL for a file */
    const char *value;               /* NULL for a switch */
};

struct args {
    struct query query;
    VEC(struct load_file) files;
    struct words search_path, kept_labels;
    struct load_request load;
    struct record_options record;
    struct write_job job;
    unsigned report, export; /* in their tables; the first report is the default */
    unsigned jobs;           /* or 0 */
    double fail_above;
    bool wants_help, wants_version;
    struct words given; /* the names of the options applied so far */
    const char *config_path, *names_path;
    bool no_config, no_defaults;
    const char *program;
    VEC(struct said) said;
    struct arena arena;
};

extern const struct option_row program_options[];
/* The query's options and then these, as one table. NULL just past its end, or for no such name. */
const struct option_row *args_option_at(size_t index);
const struct option_row *args_option_named(struct span name);

static inline bool args_have(const struct args *args, const char *option)
{
    return words_have(args->given, option);
}

static inline bool args_record(const struct args *args)
{
    return args->record.command || args->record.pid;
}

void args_init(struct args *args);
/* Borrows `argv`. */
bool args_parse(struct args *args, int argc, char *const *argv, struct error *err);
/* Borrows `value`, which may be NULL. */
bool args_apply(struct args *args, const struct option_row *option, const char *value,
                struct error *err);
void args_add_file(struct args *args, const char *path);
/* Points the load request and the job at what has been collected. */
void args_finish(struct args *args);
void args_free(struct args *args);
