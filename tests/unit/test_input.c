/* Streams: lines, compression and UTF-16, whole, cut and damaged, in chunks of any size. */
#include "support.h"

#include "io/input.h"
#include "rows.h"

#ifdef HAVE_ZLIB
#define ZLIB_CONST
#include <zlib.h>
#endif
#ifdef HAVE_LZMA
#include <lzma.h>
#endif
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

/* Returns how the stream ended. */
static enum input_state drain(struct span bytes, size_t chunk, struct buf *out, struct error *err)
{
    struct input *in = input_of_bytes("file", bytes, chunk, err);

    assert_non_null(in);
    buf_clear(out);
    for (struct span part; (part = input_peek(in, 1)).len; input_take(in, part.len))
        buf_add(out, part);

    enum input_state state = in->state;
    *err = in->error;
    input_close(in);
    return state;
}

/* `damage` is part of the message, or NULL for a stream that must end well. */
static void assert_gives(struct span bytes, struct span expected, const char *damage)
{
    struct buf got = {0};
    struct error err;

    for (size_t chunk = 0; chunk <= 5; chunk++) {
        assert_int_equal(drain(bytes, chunk, &got, &err), damage ? INPUT_DAMAGED : INPUT_ENDED);
        assert_true(span_equal(buf_span(&got), expected));
        if (damage)
            assert_contains(err.text, damage);
    }
    buf_free(&got);
}

static void assert_lines(struct span bytes, const char *expected)
{
    for (size_t chunk = 0; chunk <= 3; chunk++) {
        struct error err;
        struct input *in = input_of_bytes("file", bytes, chunk, &err);
        struct buf got = {0};

        for (struct span line; input_line(in, &line);)
            buf_printf(&got, "%d%s%.*s|", (int)in->line, in->unterminated ? "?" : ":",
                       SPAN_BRIEF(line));
        assert_string_equal(buf_text(&got), expected);
        buf_free(&got);
        input_close(in);
    }
}

static void lines_lose_their_ends(void **state)
{
    (void)state;
    assert_lines(SPAN(""), "");
    assert_lines(SPAN("a \t\r\n\n b\nc"), "1:a|2:|3: b|4?c|");
    assert_lines(SPAN("a\rb\r"), "1:a|2:b|");
    assert_lines(SPAN("a\rb\n"), "1:a\rb|");
    assert_lines(SPAN("\xef\xbb\xbf\xef\xbb\xbfz\n"), "1:z|");
}

static void the_window_grows_skips_and_stays_padded(void **state)
{
    enum { SIZE = 1 << 20, SKIPPED = 300001 };
    static const char zeros[INPUT_PADDING];
    char *bytes = NEW_ARRAY(char, SIZE);
    struct error err;
    struct span rest;

    (void)state;
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (char)(1 + i % 251);
    struct input *in = input_of_bytes("file", (struct span){bytes, SIZE}, 4099, &err);
    assert_true(input_skip(in, SKIPPED));
    assert_int_equal(input_offset(in), SKIPPED);
    assert_true(input_peek_all(in, SIZE - SKIPPED, &rest));
    assert_true(span_equal(rest, span_between(bytes + SKIPPED, bytes + SIZE)));
    assert_memory_equal(in->end, zeros, INPUT_PADDING);
    assert_false(input_peek_all(in, SIZE - SKIPPED - 1, &rest));
    assert_contains(in->error.text, "limit of 748574 bytes");
    assert_false(input_skip(in, 1));
    input_close(in);
    free(bytes);
}

static void utf16_is_known_by_its_mark(void **state)
{
    (void)state;
    assert_gives(SPAN("\xff\xfez\0\xe9\0\xac\x20"), SPAN("zé€"), NULL);
    assert_gives(SPAN("\xfe\xff\0z\0\xe9\x20\xac"), SPAN("zé€"), NULL);
    assert_gives(SPAN("m\0a\0i\0n\0;\0f\0 \0x\0"), SPAN("m\0a\0i\0n\0;\0f\0 \0x\0"), NULL);
    assert_gives(SPAN("\xff\xfez\0y"), SPAN("z"), "cut short");
}

static void surrogates_pair_up_or_are_replaced(void **state)
{
    (void)state;
    assert_gives(SPAN("\xff\xfe\x3d\xd8\x25\xdd"), SPAN("\U0001F525"), NULL);
    assert_gives(SPAN("\xfe\xff\xdb\xff\xdf\xff"), SPAN("\U0010FFFF"), NULL);
    assert_gives(SPAN("\xff\xfe\x3d\xd8z\0"), SPAN("\uFFFDz"), NULL);
    assert_gives(SPAN("\xff\xfe\x25\xdd\x3d\xd8"), SPAN("\uFFFD\uFFFD"), NULL);
    assert_gives(SPAN("\xff\xfe\x3d\xd8\x3d\xd8\x25\xdd"), SPAN("\uFFFD\U0001F525"), NULL);
}

/* ---- Compression ---- */

enum { PACKED_ROOM = 4096 };

struct packer {
    const char *name;
    /* Appends one member or frame, with a checksum. */
    void (*pack)(struct buf *out, struct span plain);
    struct span filler; /* what may stand between members */
};

#ifdef HAVE_ZLIB
static void pack_gzip(struct buf *out, struct span plain)
{
    char packed[PACKED_ROOM];
    z_stream stream = {.next_in = (const Bytef *)plain.at,
                       .avail_in = (uInt)plain.len,
                       .next_out = (Bytef *)packed,
                       .avail_out = sizeof packed};

    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    buf_add(out, (struct span){packed, stream.total_out});
    deflateEnd(&stream);
}
#endif

#ifdef HAVE_ZSTD
static void pack_zstd(struct buf *out, struct span plain)
{
    char packed[PACKED_ROOM];
    ZSTD_CCtx *context = ZSTD_createCCtx();

    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, packed, sizeof packed, plain.at, plain.len);
    assert_false(ZSTD_isError(size));
    buf_add(out, (struct span){packed, size});
    ZSTD_freeCCtx(context);
}
#endif

#ifdef HAVE_LZMA
static void pack_xz(struct buf *out, struct span plain)
{
    uint8_t packed[PACKED_ROOM];
    size_t size = 0;

    assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (const uint8_t *)plain.at,
                                             plain.len, packed, &size, sizeof packed),
                     LZMA_OK);
    buf_add(out, (struct span){(const char *)packed, size});
}
#endif

static const struct packer packers[] = {
#ifdef HAVE_LZMA
    {"xz", pack_xz, {"\0\0\0\0", 4}},
#endif
#ifdef HAVE_ZLIB
    {"gzip", pack_gzip, {"\0\0\0", 3}},
#endif
#ifdef HAVE_ZSTD
    {"zstd", pack_zstd, {"\x5e\x2a\x4d\x18\2\0\0\0hi", 10}},
#endif
    {NULL},
};

#define FIRST "main;parse;lex 3\nmain;parse 14\n"
#define SECOND "main;emit 159\nmain;emit;write 26\n"

static void members_are_joined(void **state)
{
    const struct packer *packer = *state;
    struct buf packed = {0};

    packer->pack(&packed, SPAN(FIRST));
    packer->pack(&packed, SPAN(""));
    buf_add(&packed, packer->filler);
    packer->pack(&packed, SPAN(SECOND));
    buf_add(&packed, packer->filler);
    assert_gives(buf_span(&packed), SPAN(FIRST SECOND), NULL);
    buf_puts(&packed, "and then some text");
    assert_gives(buf_span(&packed), SPAN(FIRST SECOND), "damaged");
    buf_free(&packed);
}

static void layers_are_undone_in_turn(void **state)
{
    const struct packer *packer = *state;
    struct buf once = {0}, twice = {0};

    packer->pack(&once, SPAN("\xff\xfez\0\r\0y\0\r\0"));
    packers[0].pack(&twice, buf_span(&once));
    assert_gives(buf_span(&twice), SPAN("z\ny\n"), NULL);
    buf_free(&once);
    buf_free(&twice);
}

static void a_cut_keeps_what_came_before(void **state)
{
    const struct packer *packer = *state;
    struct buf packed = {0}, got = {0};
    struct error err;

    packer->pack(&packed, SPAN(FIRST));
    size_t boundary = packed.len;
    packer->pack(&packed, SPAN(SECOND));
    for (size_t length = 4; length < packed.len; length++) {
        enum input_state end = drain(span_head(buf_span(&packed), length), 0, &got, &err);

        assert_int_equal(end, length == boundary ? INPUT_ENDED : INPUT_DAMAGED);
        assert_true(span_starts(SPAN(FIRST SECOND), buf_text(&got)));
        assert_true(length < boundary || got.len >= strlen(FIRST));
        if (length != boundary)
            assert_contains(err.text, "cut short");
    }
    buf_free(&packed);
    buf_free(&got);
}

static void a_line_that_a_cut_ends_is_not_given(void **state)
{
    const struct packer *packer = *state;
    struct buf packed = {0};

    packer->pack(&packed, SPAN("a 12\nb 3"));
    size_t boundary = packed.len;
    packer->pack(&packed, SPAN("4\n"));
    assert_lines(span_head(buf_span(&packed), boundary + 5), "1:a 12|");
    buf_free(&packed);
}

static void no_damaged_byte_changes_the_text_unnoticed(void **state)
{
    const struct packer *packer = *state;
    struct buf packed = {0}, got = {0};
    struct error err;

    packer->pack(&packed, SPAN(FIRST SECOND));
    for (size_t i = 4; i < packed.len; i++) {
        packed.at[i] ^= 0x11;
        if (drain(buf_span(&packed), 0, &got, &err) == INPUT_DAMAGED)
            assert_contains(err.text, packer->name);
        else
            assert_string_equal(buf_text(&got), FIRST SECOND);
        packed.at[i] ^= 0x11;
    }
    buf_free(&packed);
    buf_free(&got);
}

int main(void)
{
    struct test_list tests = {0};

    TEST_ONE(&tests, lines_lose_their_ends);
    TEST_ONE(&tests, the_window_grows_skips_and_stays_padded);
    TEST_ONE(&tests, utf16_is_known_by_its_mark);
    TEST_ONE(&tests, surrogates_pair_up_or_are_replaced);
    for (const struct packer *packer = packers; packer->name; packer++) {
        TEST_ROW(&tests, members_are_joined, packer);
        TEST_ROW(&tests, layers_are_undone_in_turn, packer);
        TEST_ROW(&tests, a_cut_keeps_what_came_before, packer);
        TEST_ROW(&tests, a_line_that_a_cut_ends_is_not_given, packer);
        TEST_ROW(&tests, no_damaged_byte_changes_the_text_unnoticed, packer);
    }
    return test_list_run(&tests);
}
