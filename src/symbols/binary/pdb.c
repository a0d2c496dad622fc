/* Opens a PDB, and tells which build it is of. */
#include "symbols/binary/pdb.h"

#include "base/bytes.h"
#include "base/counted.h"

enum { DBI_HEADER_SIZE = 64 };

/* Why a file that goes by the name of a PDB is not read, or NULL. */
static const char *refusal_of(struct span head)
{
    if (span_starts(head, "Microsoft C/C++ program database 2.00\r\n"))
        return "this is a PDB of version 2.0, which is not read; give the linker map instead";
    if (span_starts(head, "Microsoft MSFZ Container\r\n"))
        return "this is a compressed PDB (MSFZ), which is not read; give the plain one";
    if (span_equal(span_head(head, 8), SPAN("BSJB\1\0\1\0")))
        return "this is a portable PDB of .NET, which has no native addresses";
    if (span_equal(span_head(head, 8), SPAN("MSCF\0\0\0\0")))
        return "this is a cabinet, such as a symbol server's .pd_ file; unpack it with cabextract";
    return NULL;
}

enum probe pdb_probe(struct span head)
{
    return span_starts(head, MSF_MAGIC) || refusal_of(head) ? PROBE_SURE : PROBE_NO;
}

bool pdb_read_part(const struct pdb *pdb, enum dbi_part part, struct buf *out)
{
    static const uint8_t size_at[] = {24, 28, 32, 36, 40, 52, 48};
    struct span header = buf_span(&pdb->header);
    uint64_t offset = DBI_HEADER_SIZE;

    for (enum dbi_part before = 0; before < part; before++)
        offset += u32_at(header, size_at[before]);
    return msf_read(&pdb->msf, PDB_DBI_STREAM, offset, u32_at(header, size_at[part]), out);
}

struct pdb_code pdb_code_at(const struct pdb *pdb, uint32_t section, uint32_t offset)
{
    const struct segment *in =
        section - 1 < pdb->sections.len ? &pdb->sections.at[section - 1] : NULL;

    return in && in->is_code && offset < in->size
               ? (struct pdb_code){in->address + offset, in->size - offset}
               : (struct pdb_code){0};
}

/* ---- Whether it fits ---- */

bool pdb_is_of(const struct binary *pdb, const struct binary *program)
{
    return pdb->ids[1] && program->ids[1] && strcmp(pdb->ids[1], program->ids[1]) == 0;
}

/* A code id is the program's time stamp, which a PDB does not know, and then its size; or 0. */
static uint64_t size_in_code_id(const struct profile *p, uint32_t id)
{
    const struct mapping *mapping = &p->mappings.at[id];
    struct span digits = span_from(span_of(profile_text(p, mapping->build_id)), 8);
    uint64_t size;

    return !mapping->debug_id && digits.len <= 8 && span_to_hex(digits, &size) ? size : 0;
}

static const char *misfit(const struct symfile *file, const struct profile *p, uint32_t mapping)
{
    uint64_t size = size_in_code_id(p, mapping);

    if (!size)
        return binary_misfit(file, p, mapping);
    return size == ((const struct binary *)file)->image_size ? NULL : OTHER_IMAGE_SIZE;
}

static enum fit fit(const struct symfile *file, const struct profile *p, uint32_t mapping)
{
    if (!size_in_code_id(p, mapping))
        return binary_fit(file, p, mapping);
    return misfit(file, p, mapping) ? FIT_NO : FIT_UNKNOWN;
}

static void name_alone(struct symfile *file, const struct naming *job)
{
    pdb_attach(binary_of(file), binary_of(file), &job->builder->profile->warnings);
    binary_name(file, job);
}

/* ---- Opening ---- */

/* Tools that edit a PDB raise the age beside its GUID; the program knows the DBI stream's. */
static bool read_id(struct binary *binary, struct error *err)
{
    struct pdb *pdb = binary->pdb;
    struct buf guid = {0};

    if (msf_size(&pdb->msf, PDB_DBI_STREAM) == 0)
        return fail(err, "this PDB has no code in it, as a compiler's has only types; give the one "
                         "that the linker wrote");
    bool ok = msf_read(&pdb->msf, PDB_INFO_STREAM, 12, 16, &guid) &&
              msf_read(&pdb->msf, PDB_DBI_STREAM, 0, DBI_HEADER_SIZE, &pdb->header) &&
              u32_at(buf_span(&pdb->header), 0) == UINT32_MAX;
    binary->ids[1] =
        pe_debug_id(&binary->arena, buf_span(&guid), u32_at(buf_span(&pdb->header), 8));
    binary->machine = pe_machine(u16_at(buf_span(&pdb->header), 58));
    buf_free(&guid);
    return ok || fail(err, "the PDB's header is damaged");
}

static uint32_t optional_stream(struct span numbers, size_t which)
{
    return 2 * which < numbers.len ? u16_at(numbers, 2 * which) : PDB_NO_STREAM;
}

/* The image ends with its last section, rounded up to the alignment that all of them have. */
static void add_sections(struct binary *binary, struct span table)
{
    uint64_t starts = 0, end = 0;

    for (; table.len >= PE_SECTION_SIZE && binary->segments.len < PE_MOST_SECTIONS;
         table = span_from(table, PE_SECTION_SIZE)) {
        struct segment section = {.address = u32_at(table, 12),
                                  .size = u32_at(table, 8),
                                  .is_code = u32_at(table, 36) & PE_CODE_FLAGS};

        starts |= section.address;
        end = MAX(end, section.address + section.size);
        vec_push(&binary->segments, section);
        vec_push(&binary->pdb->sections, section);
    }
    uint64_t alignment = starts & -starts;
    binary->image_size = (end + alignment - 1) & -alignment;
}

static bool read_sections(struct binary *binary, struct error *err)
{
    enum { MOVED_CODE = 3, SECTION_HEADERS = 5 };
    const struct pdb *pdb = binary->pdb;
    struct buf bytes = {0};

    pdb_read_part(pdb, DBI_OPTIONAL_STREAMS, &bytes);
    uint32_t moves = optional_stream(buf_span(&bytes), MOVED_CODE);
    msf_read_all(&pdb->msf, optional_stream(buf_span(&bytes), SECTION_HEADERS), &bytes);
    add_sections(binary, buf_span(&bytes));
    buf_free(&bytes);
    if (msf_size(&pdb->msf, moves))
        return fail(err, "its program was rearranged after linking (OMAP), and such a PDB is not "
                         "read; the program itself gives its exports");
    return pdb->sections.len || fail(err, "the PDB's section table is damaged or missing");
}

static void release(void *object)
{
    struct pdb *pdb = object;

    msf_free(&pdb->msf);
    held_free(&pdb->held);
    buf_free(&pdb->header);
    vec_free(&pdb->sections);
    vec_free(&pdb->modules);
    idmap_free(&pdb->module_of);
}

bool pdb_read(struct binary *binary, struct error *err)
{
    struct span bytes = {binary->held.at, binary->held.size};

    if (refusal_of(bytes))
        return fail(err, "%s", refusal_of(bytes));
    binary->pdb = NEW_COUNTED(struct pdb, release);
    binary->pdb->held = binary->held;
    binary->held = (struct held_file){0};
    binary->is_pe = true;
    binary->file.fit = fit;
    binary->file.misfit = misfit;
    binary->file.name = name_alone;
    return msf_open(&binary->pdb->msf, bytes, err) && read_id(binary, err) &&
           read_sections(binary, err);
}
