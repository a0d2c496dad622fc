/* What search.c shares with the files for each kind. */
#pragma once

#include "symbols/search/places.h"
#include "symbols/search/search.h"

typedef bool kind_filter(const struct symfile_kind *kind);

/* What is known of the file at a path. A new entry has its kind, and is not yet opened. */
struct kept_file *look_at(struct symbol_search *s, const char *path);
/* The file, unless it is NULL or of another build. */
struct symfile *if_it_fits(struct symbol_search *s, struct symfile *file, uint32_t mapping);
/* The file at a path, if it is of a wanted kind; and the same, if it also fits. */
struct symfile *open_if(struct symbol_search *s, const char *path, kind_filter *wanted,
                        uint32_t mapping);
struct symfile *try_file(struct symbol_search *s, const char *path, kind_filter *wanted,
                         uint32_t mapping);
/* How well a file would fit. It says nothing, whatever is wrong with the file. */
enum fit trial_fit(struct symbol_search *s, const char *path, uint32_t mapping);
/* The one that fits best, and of those the nearest. Frees the list. */
struct symfile *try_best(struct symbol_search *s, candidate_vec files, kind_filter *wanted,
                         uint32_t mapping);

void warn_unreadable(struct symbol_search *s, uint32_t mapping, const struct error *err);
void warn_misfit(struct symbol_search *s, uint32_t mapping, const char *path, const char *reason);
/* If the pick has one. */
void warn_of_rival(struct symbol_search *s, uint32_t mapping, struct pick pick);

struct binary *search_elf(struct symbol_search *s, uint32_t mapping, bool has_names,
                          bool is_only_near);
bool is_this_release(const char *release);
