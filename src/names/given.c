#include "names/given.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/text.h"
#include "io/file.h"
#include "io/input.h"
#include "io/output.h"
#include "io/sheet.h"

enum { LARGEST_FILE = 256 << 20 };

/* Which column holds what. Without a header that tells, they are the first two. */
struct layout {
    size_t first, name, scope; /* the last may be SIZE_MAX */
    char separator;
};

bool name_holds_address(const char *name, uint64_t *address)
{
    enum { LEAST_DIGITS = 6 }; /* sha_256 is a name */
    struct span prefix, digits;

    return span_split_last(span_of(name), '_', &prefix, &digits) &&
           (digits.len >= LEAST_DIGITS || span_ends(prefix, "!sub")) &&
           strpbrk(digits.at, "0123456789") && span_to_hex(digits, address);
}

bool given_address(const char *first, uint64_t *address)
{
    struct span text = span_of(first), space;

    if (!span_strip_prefix(&text, "sub_") && !span_strip_prefix(&text, "FUN_"))
        span_split(text, ':', &space, &text); /* ram:00101040, .text:00001040 */
    return strpbrk(text.at, "0123456789") && span_to_hex(text, address);
}

/* ---- Reading ---- */

static size_t column_among(const struct sheet *sheet, const char *const *headings, size_t not_this)
{
    for (; *headings; headings++)
        for (size_t i = 0; i < sheet->cells.len; i++)
            if (i != not_this && span_equal_nocase(span_of(sheet->cells.at[i]), span_of(*headings)))
                return i;
    return SIZE_MAX;
}

/* Ghidra and IDA put the name first, and the address in a later column. */
static bool take_header(const struct sheet *sheet, struct layout *layout)
{
    static const char *const names[] = {"new", "new name", "name", "function name", "label", NULL};
    static const char *const firsts[] = {"old",      "old name", "name",    "function name",
                                         "location", "start",    "address", NULL};
    static const char *const scopes[] = {"namespace", NULL};
    size_t name = column_among(sheet, names, SIZE_MAX), first = column_among(sheet, firsts, name);

    if (first == SIZE_MAX || name == SIZE_MAX)
        return false;
    *layout = (struct layout){first, name, column_among(sheet, scopes, name), sheet->separator};
    return true;
}

/* What IDA copies of a selection has no header: name, segment, start, length. */
static bool is_from_ida(const struct sheet *sheet)
{
    uint64_t number;

    return sheet->cells.len > 3 && strlen(sheet->cells.at[2]) >= 8 &&
           strlen(sheet->cells.at[3]) == 8 && span_to_hex(span_of(sheet->cells.at[2]), &number) &&
           span_to_hex(span_of(sheet->cells.at[3]), &number);
}

static bool take_row(struct given_names *names, const struct sheet *sheet, struct layout layout,
                     struct error *err)
{
    const char *const *cells = sheet->cells.at;
    uint64_t address;

    if (sheet->cells.len <= MAX(layout.first, layout.name))
        return fail(err, "expected OLD,NEW; not '%.60s'", cells[0]);

    struct given_name row = {cells[layout.first], cells[layout.name]};
    const char *scope = layout.scope < sheet->cells.len ? cells[layout.scope] : "";
    if (*row.name && *scope && strcmp(scope, "Global") != 0)
        row.name = arena_printf(&names->arena, "%s::%s", scope, row.name);
    /* A disassembler lists every function, and calls those without a name by their address. */
    if (*row.first &&
        (!strchr(cells[layout.name], '_') || !given_address(cells[layout.name], &address)))
        vec_push(&names->rows, row);
    return true;
}

/* Not all that starts with #, as a private method of JavaScript does. */
static bool is_remark(const struct sheet *sheet)
{
    return !sheet->cells.len || span_starts(span_of(sheet->cells.at[0]), "# ") ||
           span_is(span_of(sheet->cells.at[0]), "sep=");
}

/* Steps past the header, and any title above it. Stays where it is if there is none. */
static void find_header(struct sheet *sheet, struct layout *layout)
{
    struct sheet ahead = sheet_open(sheet->rest, sheet->arena);
    struct error ignored;

    while (ahead.rest.len && sheet_row(&ahead, &ignored)) {
        if (take_header(&ahead, layout)) {
            sheet->rest = ahead.rest;
            sheet->next_line = ahead.next_line;
            break;
        }
        if (is_from_ida(&ahead))
            *layout = (struct layout){2, 0, SIZE_MAX, ahead.separator};
        if (!is_remark(&ahead) && ahead.cells.len > 1 && *ahead.cells.at[1])
            break;
    }
    vec_free(&ahead.cells);
}

static bool parse(struct given_names *names, struct span text, struct layout *layout,
                  struct error *err)
{
    struct sheet sheet = sheet_open(text, &names->arena);
    bool ok = true;

    if (memchr(text.at, '\0', text.len))
        return fail(err, "%s: this is not CSV or TSV; have the spreadsheet save it as one of those",
                    names->path);
    if (text.len)
        layout->separator = sheet.separator;
    find_header(&sheet, layout);
    while (ok && sheet.rest.len && (ok = sheet_row(&sheet, err)))
        ok = is_remark(&sheet) || take_row(names, &sheet, *layout, err);
    if (!ok)
        error_locate(err, "%s:%" PRIu64, names->path, sheet.line);
    vec_free(&sheet.cells);
    return ok;
}

/* Also appends the file's text to `copy`, unless that is NULL. */
static bool read_file(struct given_names *names, const char *path, struct layout *layout,
                      struct buf *copy, struct error *err)
{
    struct span text;

    names->path = arena_copy(&names->arena, span_of(path));
    names->is_missing = access(path, F_OK) != 0 && errno == ENOENT;
    if (names->is_missing)
        return true;

    struct input *in = input_open(path, NULL, err);
    bool ok = in && ((input_peek_all(in, LARGEST_FILE, &text) && in->state == INPUT_ENDED) ||
                     fail(err, "%s: %s", path, in->error.text));
    if (ok && copy) { /* the byte-order mark is what tells a spreadsheet that it is UTF-8 */
        buf_puts(copy, input_offset(in) || in->below ? "\xef\xbb\xbf" : "");
        buf_add(copy, text);
    }
    ok = ok && parse(names, text, layout, err);
    input_close(in);
    return ok;
}

bool given_names_read(struct given_names *names, const char *path, struct error *err)
{
    return read_file(names, path, &(struct layout){0, 1, SIZE_MAX, ','}, NULL, err);
}

void given_names_free(struct given_names *names)
{
    vec_free(&names->rows);
    arena_free(&names->arena);
}

/* ---- Adding ---- */

static void append_row(struct buf *text, struct layout layout, struct given_name row)
{
    const char *line_end = span_find(buf_span(text), "\r\n") ? "\r\n" : "\n";
    struct buf cell = {0};

    if (text->len && !span_ends(buf_span(text), "\n"))
        buf_puts(text, line_end);
    for (size_t i = 0; i <= MAX(layout.first, layout.name); i++) {
        if (i)
            buf_putc(text, layout.separator);
        buf_clear(&cell);
        text_escape(&cell, span_of(i == layout.first  ? row.first
                                   : i == layout.name ? row.name
                                                      : ""));
        sheet_quote(text, buf_text(&cell), layout.separator);
    }
    buf_puts(text, line_end);
    buf_free(&cell);
}

bool given_names_add(const char *path, struct given_name row, struct error *err)
{
    struct layout layout = {0, 1, SIZE_MAX, span_ends(span_of(path), ".tsv") ? '\t' : ','};
    struct given_names present = {0};
    struct buf text = {0};
    struct output out;

    if (strcmp(path, "-") == 0 || (access(path, F_OK) == 0 && !file_is_regular(path)))
        return fail(err, "%s is no regular file", path);

    bool ok = read_file(&present, path, &layout, &text, err) && output_revise(&out, path, err);
    if (ok) {
        append_row(&text, layout, row);
        fwrite(text.at, 1, text.len, out.stream);
        ok = output_close(&out, true, err);
    }
    given_names_free(&present);
    buf_free(&text);
    return ok;
}
