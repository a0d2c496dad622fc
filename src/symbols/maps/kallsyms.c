#include "symbols/maps/kallsyms.h"

#include "symbols/binary/build_id.h"
#include "symbols/maps/symtab.h"

struct kallsyms {
    struct symfile file;
    struct symtab symbols; /* a module's are named "name\t[module]" */
    struct memo modules;   /* by module_key */
    uint64_t text, stext;  /* the addresses of the anchors, or 0 */
};

struct row {
    uint64_t address;
    size_t digits;
    char type;
    struct span name, module;
};

static bool parse_row(struct span line, struct row *row)
{
    struct span address = span_word(&line), type = span_word(&line);

    row->digits = address.len;
    row->type = *(type.len == 1 ? type.at : "");
    row->name = span_word(&line);
    row->module = span_word(&line);
    return span_to_hex(address, &row->address) && row->type && row->name.len &&
           (row->module.len == 0 || span_ends(row->module, "]"));
}

static bool is_code(const struct row *row)
{
    return strchr("tTwW", row->type) && !span_is(row->name, "_etext") &&
           !span_is(row->name, "_einittext");
}

/* It looks like nm's listing. Only a kernel has code in the upper half, or all of it at 0. */
static enum probe probe_kallsyms(struct span head)
{
    enum { ENOUGH_ZEROS = 3 };
    size_t zeros = 0, others = 0;
    bool has_anchor = false, any_address = false;
    struct row row;

    while (head.len && others < 20) {
        struct span line = span_trim(span_field(&head, '\n'));

        if (!parse_row(line, &row)) {
            others += line.len > 0;
            continue;
        }
        has_anchor |= span_is(row.name, "_stext") || span_is(row.name, "_text");
        any_address |= row.address != 0;
        zeros += is_code(&row);
        if (is_code(&row) &&
            (row.address >> 63 || (row.digits == 8 && has_anchor && row.address >> 31)))
            return PROBE_SURE;
    }
    return has_anchor && !any_address && zeros >= ENOUGH_ZEROS ? PROBE_SURE : PROBE_NO;
}

/* ---- Naming ---- */

bool kallsyms_is_kernel(const struct profile *p, uint32_t mapping)
{
    return strcmp(profile_module_name(p, p->mappings.at[mapping].module), "[kernel.kallsyms]") == 0;
}

uint32_t kallsyms_kernel_of(const struct profile *p, uint32_t capture)
{
    for (uint32_t i = NO_MAPPING + 1; i < p->mappings.len; i++)
        if (p->mappings.at[i].capture == capture && kallsyms_is_kernel(p, i))
            return i;
    return NO_ID;
}

/* How far the kernel lay from where this file has it: each boot moves it. */
static bool find_shift(const struct kallsyms *k, const struct profile *p, uint32_t capture,
                       uint64_t *shift)
{
    uint32_t id = kallsyms_kernel_of(p, capture);
    struct anchor anchor = id == NO_ID ? (struct anchor){0} : p->mappings.at[id].first;
    uint64_t own = strcmp(profile_text(p, anchor.name), "_stext") == 0 ? k->stext : k->text;

    *shift = anchor.offset ? anchor.offset - own : 0;
    return !anchor.offset || (own && *shift % 4096 == 0);
}

/* The file of snd_hda_intel is snd-hda-intel.ko. */
static struct digest module_key(struct span name)
{
    char plain[128];

    name = span_head(name, sizeof plain);
    for (size_t i = 0; i < name.len; i++)
        plain[i] = *(name.at[i] == '-' ? "_" : name.at + i);
    return hash_digest((struct span){plain, name.len});
}

static uint32_t module_id(const struct kallsyms *k, struct span name)
{
    return memo_get(&k->modules, module_key(name));
}

static const char *kallsyms_misfit(const struct symfile *file, const struct profile *p, uint32_t id)
{
    const struct kallsyms *k = (const struct kallsyms *)file;
    const struct mapping *mapping = &p->mappings.at[id];
    uint64_t shift;

    if (!kallsyms_is_kernel(p, id) &&
        module_id(k, span_of(profile_module_name(p, mapping->module))) == NO_ID)
        return "it lists a kernel's symbols, and none of that module";
    if (!find_shift(k, p, mapping->capture, &shift))
        return "it is of another kernel";
    return shift && !kallsyms_is_kernel(p, id) ? "it is of another boot, and modules move" : NULL;
}

static enum fit kallsyms_fit(const struct symfile *file, const struct profile *p, uint32_t mapping)
{
    return kallsyms_misfit(file, p, mapping) ? FIT_NO : FIT_SURE;
}

static void kallsyms_name(struct symfile *file, const struct naming *job)
{
    enum { LONGEST_FUNCTION = 256 << 10 }; /* nothing marks the end of a module */
    const struct kallsyms *k = (struct kallsyms *)file;
    const struct profile *p = job->builder->profile;
    const struct mapping *mapping = &p->mappings.at[job->mapping];
    bool is_kernel = kallsyms_is_kernel(p, job->mapping);
    uint32_t own = module_id(k, span_of(profile_module_name(p, mapping->module)));
    uint64_t shift;

    find_shift(k, p, mapping->capture, &shift);
    for (size_t i = 0; i < job->count; i++) {
        struct location *location = builder_edit_location(job->builder, job->locations[i]);
        uint64_t address = location->offset - shift;
        const struct symbol *symbol = symtab_find(&k->symbols, address - location->is_return);

        if (!symbol || address - symbol->address > LONGEST_FUNCTION)
            continue;
        struct span module = span_of(symtab_name(&k->symbols, symbol));
        struct frame_text frame = {.name = span_field(&module, '\t'),
                                   .flags = FRAME_KERNEL | FRAME_SYMBOL,
                                   .start = symbol->address};
        if (is_kernel ? module.len && shift : module_id(k, module) != own)
            continue;
        location->into_symbol = (uint32_t)(address - symbol->address);
        builder_name_location(job->builder, job->locations[i], &frame, 1);
    }
}

/* ---- Reading ---- */

static void kallsyms_close(struct symfile *file)
{
    symtab_free(&((struct kallsyms *)file)->symbols);
    memo_free(&((struct kallsyms *)file)->modules);
    free(file);
}

static void add_row(struct kallsyms *k, const struct row *row, struct buf *name)
{
    struct symtab *table = &k->symbols;

    if (span_is(row->name, "_text"))
        k->text = row->address;
    if (span_is(row->name, "_stext"))
        k->stext = row->address;
    if (!is_code(row)) {
        symtab_add_gap(table, row->address);
        return;
    }
    if (table->symbols.len && vec_last(&table->symbols).address == row->address)
        table->symbols.len--; /* of aliases, perf too takes the last */
    if (row->module.len) {
        uint32_t *id = memo_slot(&k->modules, module_key(row->module));

        if (*id == NO_ID)
            *id = (uint32_t)k->file.symbol_count;
    }
    buf_clear(name);
    buf_add(name, row->name);
    buf_putc(name, '\t');
    buf_add(name, row->module);
    symtab_add(table, row->address, buf_span(name), RANK_SYMBOL);
    k->file.symbol_count++;
}

static struct symfile *kallsyms_open(struct input *in, const struct symbol_options *options,
                                     struct warnings *warnings, struct error *err)
{
    struct kallsyms *k = NEW(struct kallsyms);
    struct buf name = {0};
    struct span line;
    struct row row;

    (void)options;
    k->file = (struct symfile){.fit = kallsyms_fit,
                               .misfit = kallsyms_misfit,
                               .name = kallsyms_name,
                               .close = kallsyms_close};
    while (input_line(in, &line)) {
        bool is_row = parse_row(line, &row);

        if (is_row && row.address)
            add_row(k, &row, &name);
        else if (!is_row && line.len && k->symbols.symbols.len)
            warnings_add(warnings, WARN_DAMAGE, in->name, in->line,
                         "skipped a line of kallsyms: expected an address, a type and a name");
    }
    buf_free(&name);
    if (k->file.symbol_count == 0) {
        error_set(err, ERROR_INPUT,
                  "the kernel has hidden its addresses; copy /proc/kallsyms "
                  "as root, or set kernel.kptr_restrict to 0");
        kallsyms_close(&k->file);
        return NULL;
    }
    if (in->state == INPUT_DAMAGED || in->unterminated) /* later symbols may be missing */
        symtab_add_gap(&k->symbols, vec_last(&k->symbols.symbols).address + 1);
    symtab_seal(&k->symbols);
    return &k->file;
}

void kallsyms_running_build_id(struct buf *out)
{
    enum { MOST_BYTES = 4096, TYPE_BUILD_ID = 3 };
    struct error ignored;
    struct input *in = input_open("/sys/kernel/notes", NULL, &ignored);
    struct span rest = in ? input_peek(in, MOST_BYTES) : (struct span){0};
    struct {
        uint32_t name_size, size, type;
    } note;

    while (rest.len >= sizeof note && out->len == 0) {
        memcpy(&note, rest.at, sizeof note);
        struct span name = span_from(rest, sizeof note);
        struct span content = span_from(name, (note.name_size + (size_t)3) & ~(size_t)3);

        if (note.type == TYPE_BUILD_ID && span_starts(name, "GNU"))
            build_id_print(out, content.at, MIN(content.len, note.size));
        rest = span_from(content, (note.size + (size_t)3) & ~(size_t)3);
    }
    input_close(in);
}

const struct symfile_kind symfile_kallsyms = {
    .name = "kallsyms",
    .summary = "copy of /proc/kallsyms, or a kernel's System.map",
    .probe = probe_kallsyms,
    .open = kallsyms_open,
};
