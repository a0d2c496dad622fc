#include "io/protobuf.h"

enum { LONGEST_VARINT = 10, WIRE_BITS = 3, READ_AHEAD = 1024 };

static inline enum pb_state take_varint(struct span *rest, uint64_t *value)
{
    const uint8_t *bytes = (const uint8_t *)rest->at;
    size_t most = MIN(rest->len, LONGEST_VARINT);
    uint64_t sum = 0;

    if (most && bytes[0] < 0x80) { /* nearly every tag and length */
        *value = bytes[0];
        *rest = (struct span){rest->at + 1, rest->len - 1};
        return PB_OK;
    }
    for (size_t i = 0; i < most; i++) {
        sum |= (uint64_t)(bytes[i] & 0x7f) << 7 * i;
        if (bytes[i] < 0x80) {
            *value = sum;
            *rest = (struct span){rest->at + i + 1, rest->len - i - 1};
            return PB_OK;
        }
    }
    return most == LONGEST_VARINT ? PB_MALFORMED : PB_CUT;
}

static inline enum pb_state take_fixed(struct span *rest, size_t size, uint64_t *value)
{
    if (rest->len < size)
        return PB_CUT;
    *value = 0;
    for (size_t i = 0; i < size; i++)
        *value |= (uint64_t)(uint8_t)rest->at[i] << 8 * i;
    *rest = span_from(*rest, size);
    return PB_OK;
}

static inline enum pb_state take_bytes(struct span *rest, struct span *bytes)
{
    uint64_t len;
    enum pb_state state = take_varint(rest, &len);

    if (state != PB_OK)
        return state;
    *bytes = (struct span){rest->at, (size_t)MIN(len, (uint64_t)rest->len)};
    *rest = (struct span){rest->at + bytes->len, rest->len - bytes->len};
    return bytes->len == len ? PB_OK : PB_CUT;
}

static inline __attribute__((always_inline)) enum pb_state take_field(struct span *rest,
                                                                      struct pb_field *field)
{
    uint64_t tag;
    enum pb_state state = take_varint(rest, &tag);

    *field = (struct pb_field){.bytes = SPAN("")};
    if (state != PB_OK)
        return state;
    if (tag >> WIRE_BITS == 0 || tag > UINT32_MAX)
        return PB_MALFORMED;
    field->number = (uint32_t)(tag >> WIRE_BITS);
    field->wire = (enum pb_wire)(tag & ((1 << WIRE_BITS) - 1));
    switch (field->wire) {
    case PB_VARINT:
        return take_varint(rest, &field->value);
    case PB_BYTES:
        return take_bytes(rest, &field->bytes);
    case PB_FIXED64:
        return take_fixed(rest, 8, &field->value);
    case PB_FIXED32:
        return take_fixed(rest, 4, &field->value);
    }
    return PB_MALFORMED; /* groups too, which no profile uses */
}

bool pb_next(struct pb_scanner *scanner, struct pb_field *field)
{
    struct span rest = scanner->rest;

    if (rest.len == 0)
        return false;
    if (rest.len >
        READ_AHEAD) /* each length tells where the next is, so misses would not overlap */
        __builtin_prefetch(rest.at + READ_AHEAD);
    scanner->state = take_field(&rest, field);
    if (scanner->state == PB_OK)
        scanner->rest = rest;
    return scanner->state == PB_OK;
}

bool pb_repeated(const struct pb_field *field, enum pb_wire item, u64_vec *items)
{
    if (field->wire == item) {
        vec_push(items, field->value);
        return true;
    }
    for (struct span rest = field->bytes; rest.len;) {
        uint64_t value;

        if ((item == PB_VARINT ? take_varint(&rest, &value) : take_fixed(&rest, 8, &value)) !=
            PB_OK)
            return false;
        vec_push(items, value);
    }
    return field->wire == PB_BYTES;
}

bool pb_integers(struct span message, uint64_t *values, size_t count)
{
    struct pb_field field;

    for (size_t i = 0; i < count; i++)
        values[i] = 0;
    while (message.len) {
        if (take_field(&message, &field) != PB_OK)
            return false;
        if (field.number < count && field.wire == PB_VARINT)
            values[field.number] = field.value;
    }
    return true;
}

double pb_double(uint64_t bits)
{
    double value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

void pb_put_varint(struct buf *out, uint64_t value)
{
    char bytes[LONGEST_VARINT];
    size_t len = 0;

    for (; value >= 0x80; value >>= 7)
        bytes[len++] = (char)(value | 0x80);
    bytes[len++] = (char)value;
    buf_add(out, (struct span){bytes, len});
}

void pb_put_integer(struct buf *out, uint32_t number, uint64_t value)
{
    if (value == 0)
        return;
    pb_put_varint(out, number << WIRE_BITS | PB_VARINT);
    pb_put_varint(out, value);
}

void pb_put_bytes(struct buf *out, uint32_t number, struct span bytes)
{
    pb_put_varint(out, number << WIRE_BITS | PB_BYTES);
    pb_put_varint(out, bytes.len);
    buf_add(out, bytes);
}
