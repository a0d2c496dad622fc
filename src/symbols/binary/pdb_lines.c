/* Source lines from a PDB. Inlined code counts for the line that calls it. */
#include "base/bytes.h"
#include "symbols/binary/pdb.h"

enum { SUBSECTION_LINES = 0xf2, SUBSECTION_FILES = 0xf4 };

/* What is known of one address. */
struct place {
    uint32_t module; /* whose lines are still to give it one, or NO_ID */
    uint32_t offset; /* of the entry that holds it, in its piece of code */
    uint32_t line;
    const char *file; /* NULL without an entry */
};

struct lines {
    struct debuginfo base;
    const struct binary *binary;
    struct buf names;  /* the stream that holds the paths of all modules */
    struct buf bytes;  /* of the module being read */
    struct span files; /* its list of them */
    /* Of the batch: */
    const struct keyed *addresses;
    size_t count;
    struct place *places;
};

/* A piece of code that has lines, and the addresses of the batch that lie in it. */
struct piece {
    uint64_t start;
    size_t first, end;
};

static void note_damage(struct lines *l, const char *fault)
{
    l->base.damage = l->base.damage ? l->base.damage : fault;
}

/* ---- Paths ---- */

/* What follows a u32 count and that many items. */
static struct span after_list(struct span bytes, size_t item_size)
{
    return span_from(bytes, 4 + item_size * u32_at(bytes, 0));
}

/* The information stream ends in a hash table of streams by name, whose entries can be walked. */
static uint32_t named_stream(struct span info, const char *name)
{
    struct span list = span_from(info, 28), table = after_list(list, 1);
    struct span texts = span_head(span_from(list, 4), u32_at(list, 0));
    struct span entries = after_list(after_list(span_from(table, 8), 4), 4);

    entries = span_head(entries, 8 * (size_t)u32_at(table, 0));
    for (; entries.len; entries = span_from(entries, 8))
        if (span_equal(span_head(span_from(texts, u32_at(entries, 0)), strlen(name) + 1),
                       (struct span){name, strlen(name) + 1}))
            return u32_at(entries, 4);
    return NO_ID;
}

static void read_names(struct lines *l)
{
    const uint32_t magic = 0xeffeeffe;
    const struct msf *msf = &l->binary->pdb->msf;

    msf_read_all(msf, PDB_INFO_STREAM, &l->bytes);
    msf_read_all(msf, named_stream(buf_span(&l->bytes), "/names"), &l->names);
    if (u32_at(buf_span(&l->names), 0) != magic)
        buf_clear(&l->names);
}

/* `file` is an offset in the module's list. "" if that leads nowhere. */
static const char *path_of(struct lines *l, size_t file)
{
    struct span texts =
        span_head(span_from(buf_span(&l->names), 12), u32_at(buf_span(&l->names), 8));

    if (file + 4 <= l->files.len && u32_at(l->files, file) < texts.len)
        return texts.at + u32_at(l->files, file);
    note_damage(l, "the name of a source file is missing");
    return "";
}

/* ---- One module ---- */

/* Gives each entry to the first address at or after it, unless that has a nearer one. */
static void read_block(struct lines *l, const struct piece *piece, const char *file,
                       struct span entries)
{
    enum { LINE_BITS = 0xffffff, HIDDEN = 0xfeefee, STEPPED_INTO = 0xf00f00 };

    for (; entries.len; entries = span_from(entries, 8)) {
        uint32_t offset = u32_at(entries, 0), line = u32_at(entries, 4) & LINE_BITS;
        size_t i = piece->first + sort_first_from(l->addresses + piece->first,
                                                  piece->end - piece->first, piece->start + offset);

        if (i < piece->end && offset >= l->places[i].offset)
            l->places[i] = (struct place){.offset = offset,
                                          .line = line == HIDDEN || line == STEPPED_INTO ? 0 : line,
                                          .file = file};
    }
}

static bool read_blocks(struct lines *l, const struct piece *piece, struct span blocks)
{
    enum { HEADER_SIZE = 12 };

    for (size_t size; blocks.len; blocks = span_from(blocks, size)) {
        size_t entries_size = 8 * (size_t)u32_at(blocks, 4);

        size = u32_at(blocks, 8);
        if (size < HEADER_SIZE + entries_size || size > blocks.len)
            return false;
        read_block(l, piece, path_of(l, u32_at(blocks, 0)),
                   span_head(span_from(blocks, HEADER_SIZE), entries_size));
    }
    return true;
}

static void read_piece(struct lines *l, uint32_t module, struct span contents)
{
    struct pdb_code code = pdb_code_at(l->binary->pdb, u16_at(contents, 4), u32_at(contents, 0));
    struct piece piece = {.start = l->binary->image_base + code.start};
    struct place last = {0};

    piece.first = sort_first_from(l->addresses, l->count, piece.start);
    piece.end =
        sort_first_from(l->addresses, l->count, piece.start + MIN(u32_at(contents, 8), code.room));
    while (piece.first < piece.end && l->places[piece.first].module != module)
        piece.first++;
    if (piece.first == piece.end)
        return;

    bool is_whole = read_blocks(l, &piece, span_from(contents, 12));
    if (!is_whole)
        note_damage(l, "a table of lines is damaged");
    for (size_t i = piece.first; i < piece.end; i++) {
        last = is_whole && l->places[i].file ? l->places[i] : last;
        last.module = NO_ID;
        l->places[i] = last;
    }
}

/* Takes subsections off the front, up to and with the next of a kind. */
static bool next_subsection(struct lines *l, struct span *rest, uint32_t kind,
                            struct span *contents)
{
    while (rest->len) {
        size_t size = u32_at(*rest, 4);
        bool is_wanted = u32_at(*rest, 0) == kind;

        if (8 + size > rest->len) {
            note_damage(l, "a module's lines are cut short");
            return false;
        }
        *contents = span_head(span_from(*rest, 8), size);
        *rest = span_from(*rest, 8 + ((size + 3) & ~(size_t)3));
        if (is_wanted)
            return true;
    }
    return false;
}

static void read_module(struct lines *l, uint32_t id)
{
    const struct pdb *pdb = l->binary->pdb;
    const struct pdb_module *module = &pdb->modules.at[id];
    struct span rest, contents;

    if (!msf_read(&pdb->msf, module->stream, module->lines_at, module->lines_size, &l->bytes))
        note_damage(l, "a module's lines are missing");
    rest = buf_span(&l->bytes);
    l->files = next_subsection(l, &rest, SUBSECTION_FILES, &contents) ? contents : SPAN("");
    for (rest = buf_span(&l->bytes); next_subsection(l, &rest, SUBSECTION_LINES, &contents);)
        read_piece(l, id, contents);
}

/* ---- A batch ---- */

static void prepare(struct debuginfo *base, const struct keyed *addresses, size_t count)
{
    struct lines *l = (struct lines *)base;
    const struct binary *binary = l->binary;
    bool *is_wanted = NEW_ARRAY(bool, binary->pdb->modules.len);

    free(l->places);
    l->places = NEW_ARRAY(struct place, count);
    l->addresses = addresses;
    l->count = count;
    for (size_t i = 0; i < count; i++) {
        const struct routine *routine = binary_routine(binary, addresses[i].key);

        l->places[i].module =
            routine ? idmap_get(&binary->pdb->module_of, routine->start - binary->image_base)
                    : NO_ID;
        if (l->places[i].module != NO_ID)
            is_wanted[l->places[i].module] = true;
    }
    for (uint32_t module = 0; module < binary->pdb->modules.len; module++)
        if (is_wanted[module])
            read_module(l, module);
    free(is_wanted);
}

static void find_frames(struct debuginfo *base, size_t index, frame_text_vec *frames)
{
    const struct place *place = &((struct lines *)base)->places[index];

    frames->len = 0;
    if (place->line && *place->file)
        vec_push(frames, (struct frame_text){.name = SPAN(""),
                                             .file = span_of(place->file),
                                             .line = place->line,
                                             .flags = FRAME_SYMBOL | FRAME_BARE_NAME});
}

static void close_lines(struct debuginfo *base)
{
    struct lines *l = (struct lines *)base;

    buf_free(&l->names);
    buf_free(&l->bytes);
    free(l->places);
    free(l);
}

struct debuginfo *pdb_lines_open(struct binary *binary)
{
    struct lines *l = NEW(struct lines);

    l->base = (struct debuginfo){
        .kind = "line tables", .prepare = prepare, .frames = find_frames, .close = close_lines};
    l->binary = binary;
    read_names(l);
    return &l->base;
}
