/* The names that a user gives to functions, and the file that keeps them. A zeroed set is empty. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct given_name {
    const char *first; /* the function's name without it, or its address */
    const char *name;  /* or "" for none */
};

struct given_names {
    const char *path;            /* or NULL */
    bool is_missing;             /* there is no such file yet */
    VEC(struct given_name) rows; /* of several for one function, the last counts */
    struct arena arena;
};

/* Errors name the file and the line. */
bool given_names_read(struct given_names *names, const char *path, struct error *err);
void given_names_free(struct given_names *names);
/* Adds a row to the file as it is now, in its own layout. It is replaced whole or not at all. */
bool given_names_add(const char *path, struct given_name row, struct error *err);

/* The address in a name that was made from one: f_71000c2d8, FUN_00101040, app!sub_1040. */
bool name_holds_address(const char *name, uint64_t *address);
/* The address that a row's first cell is: bare, or as a disassembler names a function by it. */
bool given_address(const char *first, uint64_t *address);
