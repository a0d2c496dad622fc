/*
 * The protobuf wire format, over bytes in memory. A scanner never reads past its span. It stops at
 * the start of the first field that is not whole, and says whether that is cut or makes no sense.
 */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

enum pb_wire { PB_VARINT = 0, PB_FIXED64 = 1, PB_BYTES = 2, PB_FIXED32 = 5 };

enum pb_state { PB_OK, PB_CUT, PB_MALFORMED };

struct pb_scanner {
    struct span rest;
    enum pb_state state;
};

struct pb_field {
    uint32_t number;
    enum pb_wire wire;
    uint64_t value;    /* 0 for PB_BYTES */
    struct span bytes; /* empty unless PB_BYTES */
};

typedef VEC(uint64_t) u64_vec;

static inline struct pb_scanner pb_scan(struct span message)
{
    return (struct pb_scanner){message, PB_OK};
}

/* False at the end, or where `state` says so. After PB_CUT, `field` has what there was of it. */
bool pb_next(struct pb_scanner *scanner, struct pb_field *field);

/*
 * Appends the items of one occurrence of a repeated field, packed or not; `item` is PB_VARINT or
 * PB_FIXED64. False if it holds anything else, or its last item is not whole.
 */
bool pb_repeated(const struct pb_field *field, enum pb_wire item, u64_vec *items);
/*
 * For a message of integers: sets values[n] to field n, or to 0 if it is absent, for n below
 * `count`. Other fields are passed over. False if the message is damaged.
 */
bool pb_integers(struct span message, uint64_t *values, size_t count);
/* The double that a PB_FIXED64 value stands for. */
double pb_double(uint64_t bits);

void pb_put_varint(struct buf *out, uint64_t value);
/* A 0 is left out, as readers assume it. */
void pb_put_integer(struct buf *out, uint32_t number, uint64_t value);
/* A string, a message or a packed list. */
void pb_put_bytes(struct buf *out, uint32_t number, struct span bytes);
