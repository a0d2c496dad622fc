/*
 * One chunk of a JFR file. It describes its own classes, whose ids and fields differ between
 * writers and versions, so values are decoded by that description and fields are found by name.
 * Constants stay in the chunk's bytes until they are asked for.
 */
#pragma once

#include "base/buf.h"
#include "base/strtab.h"
#include "io/fields.h"

enum { JFR_METADATA = 0, JFR_CHECKPOINT = 1 }; /* the types of records that are no events */

/* The fields that matter, in whichever class. metadata.c has their names. */
enum jfr_slot {
    JFR_IGNORED,
    JFR_NAME,
    JFR_VALUE,
    JFR_TYPE,
    JFR_METHOD,
    JFR_LINE,
    JFR_FRAMES,
    JFR_TRUNCATED,
    JFR_OS_NAME,
    JFR_OS_ID,
    JFR_JAVA_ID,
    JFR_START,
    JFR_DURATION,
    JFR_STACK,
    JFR_THREAD,
    JFR_HOLDER,
    JFR_STATE,
    JFR_CLASS,
    JFR_AMOUNT,
    JFR_SIZE,
    JFR_SLOTS
};

enum jfr_encoding {
    JFR_FIELDS,
    JFR_STRING,
    JFR_BYTE,
    JFR_INT,
    JFR_LONG,
    JFR_FLOAT,
    JFR_DOUBLE,
};

struct jfr_field {
    uint32_t type; /* in the chunk's `types` */
    enum jfr_slot slot;
    bool is_key, is_array;
};

struct jfr_type {
    const char *name; /* NULL if fields name it and nothing defines it */
    enum jfr_encoding encoding;
    VEC(struct jfr_field) fields;
    struct idmap pool; /* from a constant's key to its offset */
};

/* Zeroed, but for `bytes`, which are borrowed and fewer than NO_ID. */
struct jfr_chunk {
    struct span bytes;
    VEC(struct jfr_type) types;
    struct idmap type_of_id;
    struct strtab strings; /* of the metadata */
};

struct jfr_value {
    const struct jfr_field *field; /* NULL if the class has no such field */
    int64_t number;                /* or a key; or the offset of a string, object or array */
};

struct jfr_object {
    struct jfr_value of[JFR_SLOTS];
};

/* Seven bits a byte, as in LEB128, but a ninth byte gives all its eight and is the last. */
static inline uint64_t jfr_varint(struct fields *f)
{
    uint64_t value = 0;

    for (size_t i = 0; i < f->rest.len; i++) {
        uint64_t byte = (uint8_t)f->rest.at[i];

        if (byte < 0x80 || i == 8) {
            f->rest = span_from(f->rest, i + 1);
            return value | byte << 7 * i;
        }
        value |= (byte & 0x7f) << 7 * i;
    }
    f->overran = true;
    return 0;
}

/* ---- metadata.c ---- */

/* Learns the classes from the record at this offset. False if it is damaged. */
bool jfr_read_metadata(struct jfr_chunk *c, uint64_t offset);
/* Its place in `types`, or NO_ID. */
uint32_t jfr_type_named(const struct jfr_chunk *c, const char *name);
void jfr_chunk_free(struct jfr_chunk *c);

/* ---- chunk.c. Damage sets `overran`, after which nothing more is read. ---- */

struct jfr_record {
    uint64_t type_id, size;
    struct fields body;
};

/* False if no whole record starts at this offset. */
bool jfr_record_at(const struct jfr_chunk *c, uint64_t offset, struct jfr_record *record);
/* Notes where each constant is, from the last checkpoint back. False if one is damaged. */
bool jfr_read_pools(struct jfr_chunk *c, uint64_t offset);

/*
 * Takes a string, and appends it unless `out` is NULL. True if it is a `key` in the pool instead.
 */
bool jfr_take_string(struct fields *f, struct buf *out, uint64_t *key);
void jfr_take_object(const struct jfr_chunk *c, struct fields *f, uint32_t type,
                     struct jfr_object *object);
/* The object that a value is, or is the key of. Null is an object without fields. */
void jfr_open(const struct jfr_chunk *c, struct jfr_value value, struct jfr_object *object);
/* How many elements an array has. `f` is set to the first, for jfr_take_element. */
uint64_t jfr_open_array(const struct jfr_chunk *c, struct jfr_value array, struct fields *f);
void jfr_take_element(const struct jfr_chunk *c, struct fields *f, struct jfr_value array,
                      struct jfr_object *object);
/* Puts in `out` a string, or the name of a class, symbol, state or the like. False for null. */
bool jfr_text(const struct jfr_chunk *c, struct jfr_value value, struct buf *out);
