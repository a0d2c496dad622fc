/* Records, values and constant pools. */
#include "formats/jfr/chunk.h"

#include "base/text.h"

enum { MOST_NESTED = 16 }; /* a damaged class can contain itself, or be its own name */

enum string_tag { TAG_NULL, TAG_EMPTY, TAG_KEY, TAG_UTF8, TAG_UTF16, TAG_LATIN1 };

static struct fields fields_from(const struct jfr_chunk *c, uint64_t offset)
{
    return (struct fields){.rest = span_from(c->bytes, MIN(offset, c->bytes.len))};
}

static uint32_t offset_of(const struct jfr_chunk *c, const struct fields *f)
{
    return (uint32_t)(f->rest.at - c->bytes.at);
}

bool jfr_record_at(const struct jfr_chunk *c, uint64_t offset, struct jfr_record *record)
{
    struct fields whole = fields_from(c, offset), head = whole;

    record->size = jfr_varint(&head);
    record->body = (struct fields){.rest = fields_bytes(&whole, record->size)};
    jfr_varint(&record->body); /* the size counts itself */
    record->type_id = jfr_varint(&record->body);
    return !record->body.overran;
}

/* ---- Values ---- */

static void take_characters(struct fields *f, enum string_tag tag, struct buf *out)
{
    for (uint64_t count = jfr_varint(f); count && !f->overran; count--) {
        uint32_t code = tag == TAG_LATIN1 ? fields_u8(f) : (uint16_t)jfr_varint(f);
        char bytes[4];

        if (code >> 10 == 0xd800 >> 10 && count > 1) {
            struct fields after = *f;
            uint32_t low = (uint16_t)jfr_varint(&after);

            if (low >> 10 == 0xdc00 >> 10) {
                code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
                *f = after;
                count--;
            }
        }
        if (out)
            buf_add(out, (struct span){bytes, text_encode(code, bytes)});
    }
}

bool jfr_take_string(struct fields *f, struct buf *out, uint64_t *key)
{
    uint8_t tag = fields_u8(f);

    if (tag == TAG_KEY) {
        *key = jfr_varint(f);
    } else if (tag == TAG_UTF8) {
        struct span text = fields_bytes(f, jfr_varint(f));

        if (out)
            buf_add(out, text);
    } else if (tag == TAG_UTF16 || tag == TAG_LATIN1) {
        take_characters(f, tag, out);
    }
    f->overran |= tag > TAG_LATIN1;
    return tag == TAG_KEY;
}

/* NOLINTBEGIN(misc-no-recursion): it goes MOST_NESTED deep, whatever the input */

static void take_fields(const struct jfr_chunk *c, struct fields *f, const struct jfr_type *type,
                        struct jfr_object *object, int depth);

/* Takes one value of a field's type, and gives what a jfr_value holds of it. */
static inline int64_t take_one(const struct jfr_chunk *c, struct fields *f,
                               const struct jfr_field *field, int depth)
{
    const struct jfr_type *type = &c->types.at[field->type];
    uint32_t offset = offset_of(c, f);
    uint64_t key;

    switch (field->is_key ? JFR_LONG : type->encoding) {
    case JFR_LONG:
        return (int64_t)jfr_varint(f);
    case JFR_INT:
        return (int32_t)jfr_varint(f);
    case JFR_BYTE:
        return fields_u8(f);
    case JFR_FLOAT:
    case JFR_DOUBLE:
        fields_bytes(f, type->encoding == JFR_FLOAT ? 4 : 8);
        return 0;
    case JFR_STRING:
        jfr_take_string(f, NULL, &key);
        break;
    case JFR_FIELDS:
        /* Every value takes a byte, so that the work is bounded by the chunk's size. */
        f->overran |= depth == MOST_NESTED || type->fields.len == 0;
        take_fields(c, f, type, NULL, depth + 1);
        break;
    }
    return offset;
}

static void take_fields(const struct jfr_chunk *c, struct fields *f, const struct jfr_type *type,
                        struct jfr_object *object, int depth)
{
    for (size_t i = 0; i < type->fields.len && !f->overran; i++) {
        const struct jfr_field *field = &type->fields.at[i];
        int64_t number = field->is_array ? offset_of(c, f) : take_one(c, f, field, depth);

        for (uint64_t count = field->is_array ? jfr_varint(f) : 0; count && !f->overran; count--)
            take_one(c, f, field, depth);
        if (object)
            object->of[field->slot] = (struct jfr_value){field, number};
    }
}

/* NOLINTEND(misc-no-recursion) */

void jfr_take_object(const struct jfr_chunk *c, struct fields *f, uint32_t type,
                     struct jfr_object *object)
{
    *object = (struct jfr_object){0};
    take_fields(c, f, &c->types.at[type], object, 0);
}

/* ---- Constants ---- */

static void take_pool(struct jfr_chunk *c, struct fields *f)
{
    struct jfr_field constant = {.type = idmap_get(&c->type_of_id, jfr_varint(f))};

    for (uint64_t count = jfr_varint(f); count && !f->overran; count--) {
        uint64_t key = jfr_varint(f);

        if (constant.type == NO_ID) {
            f->overran = true;
            return;
        }
        /* Of a key that is defined twice the earlier counts, as in the JDK's reader. */
        *idmap_slot(&c->types.at[constant.type].pool, key) = offset_of(c, f);
        if (c->types.at[constant.type].encoding || c->types.at[constant.type].fields.len)
            take_one(c, f, &constant, 0);
    }
}

bool jfr_read_pools(struct jfr_chunk *c, uint64_t offset)
{
    struct jfr_record record;
    struct fields *f = &record.body;

    for (int64_t back = -1; back; offset += (uint64_t)back) {
        if (!jfr_record_at(c, offset, &record) || record.type_id != JFR_CHECKPOINT)
            return false;
        jfr_varint(f); /* start */
        jfr_varint(f); /* duration */
        back = (int64_t)jfr_varint(f);
        fields_u8(f); /* flags */
        for (uint64_t count = jfr_varint(f); count && !f->overran; count--)
            take_pool(c, f);
        if (f->overran || back > 0)
            return false;
    }
    return true;
}

/* Where the string or object is. Null, as any key that the pool lacks, is past the chunk's end. */
static struct fields locate(const struct jfr_chunk *c, const struct jfr_field *field,
                            int64_t number)
{
    uint64_t place = (uint64_t)number;

    return fields_from(c, field->is_key ? idmap_get(&c->types.at[field->type].pool, place) : place);
}

void jfr_open(const struct jfr_chunk *c, struct jfr_value value, struct jfr_object *object)
{
    struct fields f = value.field ? locate(c, value.field, value.number) : (struct fields){0};

    if (f.rest.len)
        jfr_take_object(c, &f, value.field->type, object);
    else
        *object = (struct jfr_object){0};
}

uint64_t jfr_open_array(const struct jfr_chunk *c, struct jfr_value array, struct fields *f)
{
    *f = fields_from(c, (uint64_t)array.number);
    return array.field && array.field->is_array ? jfr_varint(f) : 0;
}

void jfr_take_element(const struct jfr_chunk *c, struct fields *f, struct jfr_value array,
                      struct jfr_object *object)
{
    if (array.field->is_key)
        jfr_open(c, (struct jfr_value){array.field, (int64_t)jfr_varint(f)}, object);
    else
        jfr_take_object(c, f, array.field->type, object);
}

bool jfr_text(const struct jfr_chunk *c, struct jfr_value value, struct buf *out)
{
    struct jfr_field pooled = {.is_key = true};
    struct jfr_object object;
    uint64_t key;

    buf_clear(out);
    for (int hops = 0; value.field && hops < MOST_NESTED; hops++) {
        if (c->types.at[value.field->type].encoding != JFR_STRING) {
            jfr_open(c, value, &object);
            value = object.of[JFR_NAME];
            continue;
        }
        struct fields f = locate(c, value.field, value.number);
        if (!f.rest.len || *f.rest.at == TAG_NULL)
            return false;
        if (!jfr_take_string(&f, out, &key))
            return true;
        pooled.type = value.field->type;
        value = (struct jfr_value){&pooled, (int64_t)key};
    }
    return false;
}
