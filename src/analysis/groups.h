/*
 * Self weight split into nested groups: categories with their functions inside, or, by package,
 * packages inside packages. A library's category also holds its callers, which add up to it too.
 */
#pragma once

#include "analysis/entry.h"

struct group {
    /* `self` is the weight of all in the group. The id is one of `names`, or of the answer. */
    struct entry entry;
    uint32_t parent; /* NO_ID at the top */
    uint32_t end;    /* groups lie depth first, so its descendants reach up to here */
    uint32_t serial; /* what the buckets know it by */
    int depth;
    bool is_member; /* a function in a category, rather than a group of them */
    /* A member that calls the module which its category stands for, in chains that end there: */
    bool is_caller;
    uint32_t chain;       /* its node on the commonest of them, or ROOT_NODE */
    int64_t chain_weight; /* that came by that one */
};

struct groups {
    VEC(struct group) rows;
    struct frame_names *names;
    bool of_packages; /* `names` are then its own: every level of every package */
    /* In a comparison, the serial of each bucket's innermost group, and of its caller's; or 0. */
    uint32_t *of_bucket, *caller_of_bucket;
};

/* Without `members`, only the categories themselves. */
bool groups_build(const struct answer *answer, bool members, struct groups *groups,
                  struct error *err);
void groups_free(struct groups *groups);

static inline int64_t group_running(const struct group *group)
{
    return group->entry.self[SIDE_CURRENT] - group->entry.blocked;
}

static inline const char *group_name(const struct answer *answer, const struct groups *groups,
                                     const struct group *group)
{
    return (group->is_member ? answer->tree->names : groups->names)->items.at[group->entry.id].name;
}
