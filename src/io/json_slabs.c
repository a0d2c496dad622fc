#include "io/json_slabs.h"

#include <inttypes.h>

#include "base/decimal.h"
#include "base/vec.h"
#include "io/fields.h"
#include "io/source.h"

enum slab_type { I8, U8, I16, U16, I32, U32, F32, F64, I64, U64, SLAB_JSON };

enum {
    MAGIC_BYTES = 8,
    ENTRY_BYTES = 12,
    IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
    STEP = 64 * 1024, /* bytes of text to make at a time */
    MOST_GROWTH = 64, /* slabs that each use the next one twice would double it without end */
};

struct slab {
    struct span bytes;
    uint32_t type;
    bool is_open;
    struct fields unread; /* while it is open */
};

struct unpacker {
    struct source source;
    struct span file;
    const struct progress *progress;
    VEC(struct slab) slabs;
    id_vec open;   /* each was named by the one before it */
    uint64_t used; /* bytes of the slabs that have been opened */
    struct buf text;
    struct span ready; /* what is not yet handed out, of `text` or of a slab */
};

bool json_slabs_recognise(struct span head)
{
    return span_starts(head, "\xdc\xdfJSLB");
}

/* ---- The table of slabs ---- */

static bool open_slab(struct unpacker *u, uint64_t index, struct error *err)
{
    if (index >= u->slabs.len)
        return fail(err, "slab %" PRIu64 " is used, but the container has only %zu", index,
                    u->slabs.len);

    struct slab *slab = &u->slabs.at[index];
    if (slab->is_open)
        return fail(err, "slab %" PRIu64 " leads back to itself", index);
    if (slab->type > SLAB_JSON)
        return fail(err, "slab %" PRIu64 " has the unknown type %" PRIu32, index, slab->type);
    u->used += slab->bytes.len;
    if (u->used / MOST_GROWTH > u->file.len)
        return fail(err, "slabs are used again beyond the limit of %d times the file's size",
                    MOST_GROWTH);
    slab->is_open = true;
    slab->unread = (struct fields){.rest = slab->bytes, .swapped = IS_BIG_ENDIAN};
    vec_push(&u->open, (uint32_t)index);
    return true;
}

static void close_slab(struct unpacker *u)
{
    u->slabs.at[vec_last(&u->open)].is_open = false;
    u->open.len--;
}

/* Writers put the root last, so a container that is cut has nothing worth keeping. */
static bool open_root(struct unpacker *u, struct error *err)
{
    struct fields header = {.rest = u->file, .swapped = IS_BIG_ENDIAN};

    fields_bytes(&header, MAGIC_BYTES);
    uint32_t version = fields_u32(&header), count = fields_u32(&header), root = fields_u32(&header);
    if (!header.overran && version != 1)
        return fail(err, "this JsonSlabs container has version %" PRIu32 ", and only 1 is read",
                    version);
    if (header.overran || count > header.rest.len / ENTRY_BYTES)
        return fail(err, "the container is cut short at byte %zu, in its table of slabs",
                    u->file.len);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t type = fields_u32(&header);
        uint64_t offset = fields_u32(&header), length = fields_u32(&header);

        if (offset + length > u->file.len)
            return fail(err, "the container is cut short at byte %zu, before slab %" PRIu32 " ends",
                        u->file.len, i);
        vec_push(&u->slabs, (struct slab){.bytes = {u->file.at + offset, length}, .type = type});
    }
    if (root < count && u->slabs.at[root].type != SLAB_JSON)
        return fail(err, "the container's root, slab %" PRIu32 ", is not JSON", root);
    return open_slab(u, root, err);
}

/* ---- Slabs of numbers ---- */

/* With as many decimals as a double can be trusted for. False for what no decimal can hold. */
static bool decimal_of(double value, struct decimal *number)
{
    double size = value < 0 ? -value : value;
    int scale = DECIMAL_MAX_SCALE;

    if (!(size < 0x1p63))
        return false;
    while (scale && size * (double)decimal_power(scale) > 0x1p52)
        scale--;
    int64_t digits = (int64_t)(size > 0x1p52 ? size : size * (double)decimal_power(scale) + 0.5);
    for (; scale && digits % 10 == 0; scale--)
        digits /= 10;
    *number = (struct decimal){.digits = value < 0 ? -digits : digits, .scale = scale};
    return true;
}

static bool take_number(struct fields *f, enum slab_type type, struct decimal *number)
{
    union {
        uint32_t u32;
        uint64_t u64;
        float f32;
        double f64;
    } bits;

    *number = (struct decimal){0};
    if (type == I8 || type == U8) {
        number->digits = fields_u8(f);
        number->digits -= type == I8 && number->digits > INT8_MAX ? UINT8_MAX + 1 : 0;
    } else if (type == I16 || type == U16) {
        number->digits = type == I16 ? (int16_t)fields_u16(f) : fields_u16(f);
    } else if (type == I32 || type == U32) {
        number->digits = type == I32 ? (int64_t)fields_s32(f) : fields_u32(f);
    } else if (type == F32) {
        bits.u32 = fields_u32(f);
        return decimal_of(bits.f32, number);
    } else {
        bits.u64 = fields_u64(f);
        number->digits = (int64_t)bits.u64;
        return type == F64 ? decimal_of(bits.f64, number) : type == I64 || bits.u64 <= INT64_MAX;
    }
    return true;
}

/* As 125e-2. There are millions, and decimal_print would take most of the time. */
static void put_number(struct buf *out, struct decimal number)
{
    char text[32], *end = text + sizeof text, *at = end;
    uint64_t size = number.digits < 0 ? -(uint64_t)number.digits : (uint64_t)number.digits;

    *--at = ',';
    if (number.scale) {
        *--at = (char)('0' + number.scale);
        *--at = '-';
        *--at = 'e';
    }
    do
        *--at = (char)('0' + size % 10);
    while (size /= 10);
    if (number.digits < 0)
        *--at = '-';
    buf_add(out, span_between(at, end));
}

/* The scanner takes a comma before a closing bracket. */
static bool unpack_numbers(struct unpacker *u, struct slab *slab, struct error *err)
{
    struct decimal number;

    buf_clear(&u->text);
    if (slab->unread.rest.len == slab->bytes.len)
        buf_putc(&u->text, '[');
    while (slab->unread.rest.len && u->text.len < STEP) {
        if (take_number(&slab->unread, slab->type, &number))
            put_number(&u->text, number);
        else
            buf_puts(&u->text, "null,");
    }
    if (slab->unread.overran)
        return fail(err, "slab %" PRIu32 " ends inside a number", vec_last(&u->open));
    if (!slab->unread.rest.len) {
        buf_putc(&u->text, ']');
        close_slab(u);
    }
    u->ready = buf_span(&u->text);
    return true;
}

/* ---- Slabs of JSON ---- */

static bool take_token(struct span *text, const char *token)
{
    *text = span_trim_left(*text);
    return span_strip_prefix(text, token);
}

/* No string can hold one, since its quotes would be escaped there. */
static bool take_reference(struct span *text, uint64_t *index)
{
    struct span rest = *text;
    size_t digits = 0;

    if (!span_strip_prefix(&rest, "{") || !take_token(&rest, "\"$s\"") || !take_token(&rest, ":"))
        return false;
    rest = span_trim_left(rest);
    while (digits < rest.len && char_is_digit(rest.at[digits]))
        digits++;
    if (!span_to_u64(span_head(rest, digits), index))
        return false;
    rest = span_from(rest, digits);
    if (!take_token(&rest, "}"))
        return false;
    *text = rest;
    return true;
}

/* Follows a reference, or hands out the text up to where the next may start. */
static bool unpack_json(struct unpacker *u, struct slab *slab, struct error *err)
{
    struct span *rest = &slab->unread.rest;
    uint64_t index;

    if (take_reference(rest, &index))
        return open_slab(u, index, err);
    if (!rest->len) {
        close_slab(u);
        return true;
    }
    const char *brace = memchr(rest->at + 1, '{', rest->len - 1);
    u->ready = fields_bytes(&slab->unread, brace ? (size_t)(brace - rest->at) : rest->len);
    return true;
}

/* ---- The stream ---- */

static ssize_t unpacker_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct unpacker *u = (struct unpacker *)source;
    bool ok = u->slabs.len || open_root(u, err);
    size_t filled = 0;

    while (ok && filled < room && (u->ready.len || u->open.len)) {
        if (u->ready.len) {
            size_t count = MIN(u->ready.len, room - filled);

            memcpy(to + filled, u->ready.at, count);
            filled += count;
            u->ready = span_from(u->ready, count);
        } else {
            struct slab *slab = &u->slabs.at[vec_last(&u->open)];

            ok = slab->type == SLAB_JSON ? unpack_json(u, slab, err) : unpack_numbers(u, slab, err);
        }
    }
    ok = ok && progress_report(u->progress, "slabs", MIN(u->used, u->file.len), u->file.len, err);
    return ok ? (ssize_t)filled : SOURCE_FAILED;
}

static void unpacker_close(struct source *source)
{
    struct unpacker *u = (struct unpacker *)source;

    vec_free(&u->slabs);
    vec_free(&u->open);
    buf_free(&u->text);
    free(u);
}

struct input *json_slabs_open(const char *name, struct span file, const struct progress *progress)
{
    struct unpacker *u = NEW(struct unpacker);

    *u = (struct unpacker){
        .source = {.read = unpacker_read, .close = unpacker_close},
        .file = file,
        .progress = progress,
    };
    return input_over(name, &u->source, NULL);
}
