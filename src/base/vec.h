/*
 * Growable arrays. A zeroed one is empty. Growing moves the elements, so hold indexes across a
 * push, not pointers. The macros evaluate `vec` more than once.
 */
#pragma once

#include "base/mem.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t len, cap;                                                                           \
    }

typedef VEC(uint32_t) id_vec;
typedef VEC(int64_t) i64_vec;

void *vec_grown(void *at, size_t *cap, size_t want, size_t size) __attribute__((returns_nonnull));
void *vec_resized(void *at, size_t *len, size_t *cap, size_t want, size_t size);

#define vec_reserve(vec, want)                                                                     \
    ((want) > (vec)->cap || !(vec)->at                                                             \
         ? (void)((vec)->at = vec_grown((vec)->at, &(vec)->cap, want, sizeof *(vec)->at))          \
         : (void)0)
/* The value must not read the vector's length. */
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->len + 1), (void)((vec)->at[(vec)->len++] = (__VA_ARGS__)))
/* Sets the length; new elements are zero. */
#define vec_resize(vec, want)                                                                      \
    ((void)((vec)->at = vec_resized((vec)->at, &(vec)->len, &(vec)->cap, want, sizeof *(vec)->at)))
/* After a struct has been copied, gives a vector in the copy elements of its own. */
#define vec_unshare(vec)                                                                           \
    ((vec)->at = mem_copy((vec)->at, (vec)->len, sizeof *(vec)->at),                               \
     (void)((vec)->cap = (vec)->len))
/* Past its last element. An empty one may have no address to add to. */
#define vec_end(vec) ((vec)->len ? (vec)->at + (vec)->len : (vec)->at)
#define vec_last(vec) ((vec)->at[(vec)->len - 1])
#define vec_free(vec) (free((vec)->at), (vec)->at = NULL, (void)((vec)->len = (vec)->cap = 0))

/* Some ids that are kept elsewhere. */
struct ids {
    const uint32_t *at;
    size_t len;
};
