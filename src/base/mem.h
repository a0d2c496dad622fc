/* Checked allocation. Running out of memory restores the terminal, says so and exits with 1. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/* Rows of every table are named by 32-bit ids; this one names no row. */
#define NO_ID UINT32_MAX

#define NEW(type) ((type *)mem_alloc(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)mem_alloc(count, sizeof(type)))

/* Has the allocator reuse freed tables rather than map fresh pages for each. Call it first. */
void mem_prepare(void);
/*
 * While it is on, even the largest tables stay for reuse once they are freed: on fresh pages a
 * query takes half as long again. Tables that grow then have to be copied, so it is off during a
 * load.
 */
void mem_keep_freed(bool keeps);
/*
 * With that on, has the system map this much for tables yet to come. In a virtual machine, a page's
 * first use can cost more than the work that is done on it.
 */
void mem_warm(size_t bytes);
/* Returns to the system what has been freed. */
void mem_give_back(void);
_Noreturn void mem_exhausted(void);
/* Zeroed, and never NULL, even for a count of 0. */
void *mem_alloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *mem_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_copy(const void *block, size_t count, size_t size) __attribute__((returns_nonnull));
/* `count` ids, each NO_ID. */
uint32_t *mem_ids(size_t count) __attribute__((malloc, returns_nonnull));
