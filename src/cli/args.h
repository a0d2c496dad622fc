/* The command line. Options that are part of the question are in query/options.h. */
#pragma once

#include "load/load.h"
#include "query/options.h"
#include "write/write.h"

struct args {
    struct query query;
    VEC(struct load_file) files;
    VEC(const char *) search_path;
    struct load_request load;
    struct write_job job;
    bool form_given, wants_help, wants_version;
    struct words given; /* the names of the options applied so far */
    const char *config_path;
    bool no_config, no_defaults;
    struct buf command; /* the program and all that says what to load, quoted for a shell */
    struct arena arena;
};

struct program_option {
    struct option_info info;
    char letter;     /* or 0 */
    bool is_of_load; /* it belongs in a command line that opens the same screen */
    bool (*apply)(struct args *args, const struct option_info *info, const char *value,
                  struct error *err);
};

/* Ends with a row whose name is NULL. */
extern const struct program_option program_options[];

void args_init(struct args *args);
/* Borrows `argv`. */
bool args_parse(struct args *args, int argc, char *const *argv, struct error *err);
/* An option of either table, or NULL; and what giving it does. Borrows `value`, which may be NULL.
 */
const struct option_info *args_option_named(struct span name);
bool args_apply(struct args *args, const struct option_info *info, const char *value,
                struct error *err);
void args_add_file(struct args *args, const char *path);
/* Points the load request and the job at what has been collected. */
void args_finish(struct args *args);
void args_free(struct args *args);
