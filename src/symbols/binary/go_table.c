#include "symbols/binary/binary.h"

#ifdef HAVE_ELFUTILS

#include "io/fields.h"
#include "symbols/binary/elf_sections.h"
#include "symbols/binary/go_table.h"

/* The low byte of the magic number, named for the first release of Go that wrote it. */
enum layout { GO_1_2 = 0xfb, GO_1_16 = 0xfa, GO_1_18 = 0xf0, GO_1_20 = 0xf1 };

enum { HEADER_WORDS_AT = 8 };

struct go_table {
    uint64_t address;
    uint8_t layout, quantum, word;
    uint8_t entry_size; /* of the two fields in each row of `functions` */
    uint64_t count;
    uint64_t text; /* the address that entries count from */
    struct fields names, units, files, values, functions;
};

struct go_function {
    uint64_t start, end;
    const char *name;
    uint32_t file_runs, line_runs; /* offsets in `values` */
    uint32_t unit;
};

/* ---- Finding the table ---- */

/* Cut to what the file has. Empty if there is no such section. */
static struct span section_bytes(const struct binary *binary, Elf *elf, const char *name,
                                 uint64_t *address)
{
    struct span file = {binary->held.at, binary->held.size};
    GElf_Shdr header;

    if (!elf_section_named(elf, name, &header))
        return (struct span){0};
    *address = header.sh_addr;
    return span_head(span_from(file, header.sh_offset), header.sh_size);
}

static struct fields take_part(struct fields *header, struct span table, size_t word)
{
    return (struct fields){.rest = span_from(table, fields_word(header, word)),
                           .swapped = header->swapped};
}

/* False if the bytes start with no table. Of an unknown layout, only that is to be trusted. */
static bool read_header(struct go_table *t, struct span bytes)
{
    enum { MAGIC = 0xffffff };
    struct fields f = {.rest = bytes};

    f.swapped = fields_u32(&(struct fields){.rest = bytes}) >> 8 != MAGIC;
    uint32_t magic = fields_u32(&f);
    if (magic >> 8 != MAGIC || fields_u16(&f) != 0)
        return false;
    t->layout = (uint8_t)magic;
    t->quantum = fields_u8(&f);
    t->word = fields_u8(&f);
    t->entry_size = t->layout == GO_1_16 ? t->word : 4;
    t->count = fields_word(&f, t->word);
    fields_word(&f, t->word); /* the count of files */
    t->text = t->layout == GO_1_16 ? 0 : fields_word(&f, t->word);
    t->names = take_part(&f, bytes, t->word);
    t->units = take_part(&f, bytes, t->word);
    t->files = take_part(&f, bytes, t->word);
    t->values = take_part(&f, bytes, t->word);
    t->functions = take_part(&f, bytes, t->word);
    return (t->quantum == 1 || t->quantum == 2 || t->quantum == 4) &&
           (t->word == 4 || t->word == 8) && !f.overran;
}

static bool is_known(const struct go_table *t)
{
    return t->layout == GO_1_16 || t->layout == GO_1_18 || t->layout == GO_1_20;
}

/* Before Go 1.26, an external linker puts a relocatable table among other data. */
static bool find_unnamed(struct go_table *t, const struct binary *binary, Elf *elf)
{
    enum { ALIGNMENT = 4 };
    GElf_Shdr header;

    if (!elf_section_named(elf, ".go.buildinfo", &header))
        return false;
    for (struct span rest = section_bytes(binary, elf, ".data.rel.ro", &t->address); rest.len;
         rest = span_from(rest, ALIGNMENT), t->address += ALIGNMENT)
        if (read_header(t, rest) && is_known(t) && t->functions.rest.len)
            return true;
    return false;
}

/* What the pointer at an address will hold. lld leaves that to its relocation, and writes 0. */
static uint64_t relocated(Elf *elf, uint64_t address, uint64_t written)
{
    GElf_Shdr header;
    GElf_Rela entry;
    Elf_Data *entries = elf_getdata(elf_section_named(elf, ".rela.dyn", &header), NULL);

    for (int i = 0; !written && i < INT32_MAX && gelf_getrela(entries, i, &entry); i++)
        if (entry.r_offset == address)
            return (uint64_t)entry.r_addend;
    return written;
}

/* 0 if it cannot be told. The start of .text is no answer: an external linker puts C code first. */
static uint64_t find_text(const struct go_table *t, const struct binary *binary, Elf *elf)
{
    const size_t in_header = HEADER_WORDS_AT + 2 * (size_t)t->word,
                 in_module = 22 * (size_t)t->word;
    uint64_t text = relocated(elf, t->address + in_header, t->text), address = 0;
    struct fields module = {.rest = section_bytes(binary, elf, ".go.module", &address),
                            .swapped = t->functions.swapped};

    if (text || !module.rest.len) /* from Go 1.26 only the module's data has it */
        return text;
    fields_bytes(&module, in_module);
    return relocated(elf, address + in_module, fields_word(&module, t->word));
}

/* ---- Functions ---- */

static struct fields row_at(const struct go_table *t, uint64_t index)
{
    return fields_at(&t->functions, index * 2 * t->entry_size);
}

/* The row after the last has the end of the code. */
static uint64_t start_of(const struct go_table *t, uint64_t index)
{
    struct fields row = row_at(t, index);

    return t->text + fields_word(&row, t->entry_size);
}

/* A record repeats its row's entry, which exposes damage to either. Empty if they differ. */
static struct fields record_of(const struct go_table *t, uint64_t index)
{
    struct fields row = row_at(t, index);
    uint64_t entry = fields_word(&row, t->entry_size);
    struct fields record = fields_at(&t->functions, fields_word(&row, t->entry_size));

    if (fields_word(&record, t->entry_size) != entry)
        record.rest.len = 0;
    return record;
}

/* Empty unless a whole text starts there. */
static struct span text_at(const struct fields *texts, uint32_t offset)
{
    struct fields f = fields_at(texts, offset);
    struct span text = fields_string(&f);

    return f.overran || (offset && text.at[-1]) ? SPAN("") : text;
}

static bool read_function(const struct go_table *t, uint64_t index, struct go_function *function)
{
    struct fields record = record_of(t, index);

    function->start = start_of(t, index);
    function->end = start_of(t, index + 1);
    function->name = text_at(&t->names, fields_u32(&record)).at;
    fields_bytes(&record, 12); /* arguments, deferred calls, stack sizes */
    function->file_runs = fields_u32(&record);
    function->line_runs = fields_u32(&record);
    fields_u32(&record); /* the count of further tables */
    function->unit = fields_u32(&record);
    return !record.overran && function->name[0] && function->start <= function->end &&
           (index + 1 == t->count || record_of(t, index + 1).rest.len);
}

/* False if any is damaged. */
static bool add_routines(const struct go_table *t, struct binary *binary)
{
    struct go_function function;
    bool is_whole = true;

    for (uint64_t i = 0; i < t->count; i++) {
        if (!read_function(t, i, &function))
            is_whole = false;
        else if (function.start < function.end)
            vec_push(&binary->routines, (struct routine){.start = function.start,
                                                         .end = function.end,
                                                         .name = function.name,
                                                         .rank = RANK_GLOBAL,
                                                         .is_sized = true});
    }
    return is_whole;
}

/* ---- Lines ---- */

/* A place in a function's list of runs: each changes a value, which then holds for some code. */
struct runs {
    struct fields rest;
    uint32_t value;
    uint64_t end; /* of the code that has it */
    bool has_begun;
};

struct go_lines {
    struct debuginfo base;
    const struct go_table *table;
    const struct keyed *addresses;
    struct go_function function; /* of the last address; the runs go on from there */
    struct runs file, line;
};

static struct runs runs_at(const struct go_table *t, uint32_t offset, uint64_t start)
{
    return (struct runs){.rest = fields_at(&t->values, offset ? offset : SIZE_MAX /* none */),
                         .value = UINT32_MAX,
                         .end = start};
}

/* False past the last run, as in the padding after a function. */
static bool seek(struct runs *runs, uint64_t address, uint8_t quantum)
{
    while (runs->end <= address && runs->rest.rest.len) {
        uint32_t zigzag = (uint32_t)fields_varint(&runs->rest);

        if (zigzag == 0 && runs->has_begun) {
            runs->rest.rest.len = 0;
        } else {
            runs->value += zigzag >> 1 ^ (0 - (zigzag & 1));
            runs->end += fields_varint(&runs->rest) * quantum;
            runs->has_begun = true;
        }
    }
    return address < runs->end;
}

/* False if no sound function holds the address. */
static bool enter_function(struct go_lines *lines, uint64_t address)
{
    const struct go_table *t = lines->table;
    struct go_function function;
    uint64_t index = 0;

    for (uint64_t count = t->count; count > 1; count -= count / 2)
        index += start_of(t, index + count / 2) <= address ? count / 2 : 0;
    if (!read_function(t, index, &function)) {
        lines->base.damage = "a function's record makes no sense";
        return false;
    }
    lines->function = function;
    lines->file = runs_at(t, function.file_runs, function.start);
    lines->line = runs_at(t, function.line_runs, function.start);
    return function.start <= address && address < function.end;
}

static void find_frames(struct debuginfo *base, size_t index, frame_text_vec *frames)
{
    struct go_lines *lines = (struct go_lines *)base;
    const struct go_table *t = lines->table;
    uint64_t address = lines->addresses[index].key;
    bool is_inside = lines->function.start <= address && address < lines->function.end;

    frames->len = 0;
    if (!(is_inside || enter_function(lines, address)) ||
        !seek(&lines->file, address, t->quantum) || !seek(&lines->line, address, t->quantum))
        return;

    struct fields unit =
        fields_at(&t->units, ((uint64_t)lines->function.unit + lines->file.value) * 4);
    struct span file = text_at(&t->files, fields_u32(&unit));
    if (unit.overran || !file.len || lines->line.value > INT32_MAX)
        base->damage = "a line or its file makes no sense";
    else
        vec_push(frames, (struct frame_text){.name = SPAN(""),
                                             .file = file,
                                             .line = lines->line.value,
                                             .flags = FRAME_SYMBOL});
}

static void prepare(struct debuginfo *base, const struct keyed *addresses, size_t count)
{
    struct go_lines *lines = (struct go_lines *)base;

    (void)count;
    lines->addresses = addresses;
    lines->function = (struct go_function){0};
}

static void close_lines(struct debuginfo *base)
{
    free(base);
}

static struct debuginfo *open_lines(struct binary *binary)
{
    struct go_lines *lines = NEW(struct go_lines);

    lines->base = (struct debuginfo){.kind = "Go function table",
                                     .prepare = prepare,
                                     .frames = find_frames,
                                     .close = close_lines};
    lines->table = binary->go_table;
    return &lines->base;
}

/* ---- The whole ---- */

/*
 * For an external linker, Go splits the code of ARM and POWER into sections of up to 28 MiB. The
 * linker may put stubs between those, of which the table's offsets know nothing.
 */
static void keep_first_section(struct go_table *t, const struct binary *binary, Elf *elf,
                               struct warnings *warnings)
{
    enum { SURELY_FIRST = 27 << 20 };
    uint64_t count = t->count;
    GElf_Shdr code;

    if ((binary->machine != MACHINE_ARM && binary->machine != MACHINE_PPC64 &&
         binary->machine != MACHINE_PPC64LE) ||
        (elf_section_named(elf, ".text", &code) && code.sh_addr == t->text))
        return;
    while (t->count && start_of(t, t->count) - t->text > SURELY_FIRST)
        t->count--;
    if (t->count < count)
        warnings_add(warnings, WARN_NOTICE, binary->file.path, 0,
                     "its Go function table is not used past 27 MiB of code, which the linker may "
                     "have moved");
}

/* False unless the rows are all there, and span code. */
static bool place_table(struct go_table *t, const struct binary *binary, Elf *elf,
                        struct warnings *warnings)
{
    if (t->count == 0 || t->count >= t->functions.rest.len / 2 / t->entry_size)
        return false;
    if (t->layout != GO_1_16) {
        t->text = find_text(t, binary, elf);
        if (!t->text)
            return false;
        keep_first_section(t, binary, elf, warnings);
    }
    uint64_t start = start_of(t, 0), end = start_of(t, t->count);
    return start < end && binary_code(binary, start).len >= end - start;
}

void go_table_add(struct binary *binary, Elf *elf, struct warnings *warnings)
{
    const char *path = binary->file.path;
    struct go_table t = {0};

    if (binary->has_all_symbols && binary->open_info)
        return;
    struct span named = section_bytes(binary, elf, ".gopclntab", &t.address);
    if (!named.at)
        named = section_bytes(binary, elf, ".data.rel.ro.gopclntab", &t.address);
    if (!named.at && !find_unnamed(&t, binary, elf))
        return;

    bool has_header = !named.at || read_header(&t, named);
    if (has_header && !is_known(&t)) {
        warnings_add(warnings, WARN_NOTICE, path, 0, "its Go function table is not used: %s",
                     t.layout == GO_1_2 ? "it is too old, from before Go 1.16"
                                        : "its layout is unknown, and may be of a newer Go");
        return;
    }
    bool is_placed = has_header && place_table(&t, binary, elf, warnings);
    if (is_placed && !binary->open_info) {
        binary->go_table = memcpy(arena_alloc(&binary->arena, sizeof t), &t, sizeof t);
        binary->open_info = open_lines;
    }
    if (is_placed && (binary->has_all_symbols || add_routines(&t, binary)))
        binary->has_all_symbols = true;
    else
        warnings_add(
            warnings, WARN_DAMAGE, path, 0, "its Go function table is damaged or cut short; %s",
            is_placed ? "the functions that make no sense are left out" : "it is not used");
}

#endif
