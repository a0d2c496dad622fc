#include "symbols/maps/samply.h"

#include "io/file.h"
#include "io/json.h"
#include "symbols/maps/symtab.h"

/* Names and files are indexes in `string_table`, which may come last; or -1. */
struct inlined {
    int64_t function, file, line;
};

struct entry {
    int64_t rva, size, symbol;
    size_t first_frame, end_frame; /* innermost first */
    int64_t first_address;         /* of those known to lie in it */
};

struct known {
    int64_t address, entry;
};

struct library {
    const char *debug_name, *code_id;
    VEC(struct entry) entries;
    VEC(struct known) known;
};

struct samply {
    struct symfile file;
    VEC(const char *) strings;
    VEC(struct library) libraries;
    VEC(struct inlined) frames;
    struct arena arena;
};

/* ---- Reading ---- */

static const char *take_string(struct samply *s, struct json *j)
{
    struct span text;

    return json_text(j, &text) ? arena_copy(&s->arena, text) : "";
}

static void read_frame(struct samply *s, struct json *j)
{
    struct inlined frame = {.function = -1, .file = -1};
    struct span key;

    while (json_member(j, &key)) {
        if (span_is(key, "function"))
            json_integer(j, &frame.function);
        else if (span_is(key, "file"))
            json_integer(j, &frame.file);
        else if (span_is(key, "line"))
            json_integer(j, &frame.line);
        else
            json_skip(j);
    }
    vec_push(&s->frames, frame);
}

static void read_entry(struct samply *s, struct json *j, struct library *library)
{
    struct entry entry = {
        .rva = -1, .symbol = -1, .first_frame = s->frames.len, .first_address = -1};
    struct span key;
    bool is_object = json_object(j);

    while (is_object && json_member(j, &key)) {
        if (span_is(key, "rva"))
            json_integer(j, &entry.rva);
        else if (span_is(key, "size"))
            json_integer(j, &entry.size);
        else if (span_is(key, "symbol"))
            json_integer(j, &entry.symbol);
        else if (!span_is(key, "frames"))
            json_skip(j);
        else if (json_array(j))
            while (json_element(j))
                if (json_object(j))
                    read_frame(s, j);
    }
    entry.end_frame = s->frames.len;
    if (!j->state)
        vec_push(&library->entries, entry);
}

static void read_known(struct json *j, struct library *library)
{
    int64_t pair[] = {-1, -1};
    bool is_array = json_array(j);

    for (size_t count = 0; is_array && json_element(j); count++) {
        if (count < ARRAY_LEN(pair))
            json_integer(j, &pair[count]);
        else
            json_skip(j);
    }
    vec_push(&library->known, (struct known){pair[0], pair[1]});
}

static void read_library(struct samply *s, struct json *j)
{
    struct library library = {.debug_name = "", .code_id = ""};
    struct span key;

    while (json_member(j, &key)) {
        if (span_is(key, "debug_name")) {
            library.debug_name = take_string(s, j);
        } else if (span_is(key, "code_id")) {
            library.code_id = take_string(s, j);
        } else if (span_is(key, "symbol_table")) {
            if (json_array(j))
                while (json_element(j))
                    read_entry(s, j, &library);
        } else if (span_is(key, "known_addresses")) {
            if (json_array(j))
                while (json_element(j))
                    read_known(j, &library);
        } else {
            json_skip(j);
        }
    }
    vec_push(&s->libraries, library);
}

static void read_strings(struct samply *s, struct json *j)
{
    if (json_array(j))
        while (json_element(j))
            vec_push(&s->strings, take_string(s, j));
}

static void read_members(struct samply *s, struct json *j)
{
    struct span key;

    while (json_member(j, &key)) {
        if (span_is(key, "string_table"))
            read_strings(s, j);
        else if (!span_is(key, "data"))
            json_skip(j);
        else if (json_array(j))
            while (json_element(j))
                if (json_object(j))
                    read_library(s, j);
    }
}

/* ---- Naming ---- */

static struct span without_extension(struct span name)
{
    struct span extension;

    span_split_last(name, '.', &name, &extension);
    return name;
}

/* By code id where both have one. Else by name: "app.pdb" is the debug name of "app.exe". */
static const struct library *library_for(const struct samply *s, const struct profile *p,
                                         uint32_t mapping)
{
    struct span id = span_of(profile_text(p, p->mappings.at[mapping].build_id));
    struct span module = span_of(profile_module_name(p, p->mappings.at[mapping].module));

    for (size_t i = 0; i < s->libraries.len; i++) {
        const struct library *library = &s->libraries.at[i];
        struct span name = span_of(library->debug_name);
        bool is_pdb = span_strip_suffix(&name, ".pdb");

        if (id.len && *library->code_id
                ? span_equal_nocase(id, span_of(library->code_id))
                : name.len && span_equal_nocase(name, is_pdb ? without_extension(module) : module))
            return library;
    }
    return NULL;
}

static enum fit samply_fit(const struct symfile *file, const struct profile *p, uint32_t mapping)
{
    return library_for((const struct samply *)file, p, mapping) ? FIT_SURE : FIT_NO;
}

static struct span string_at(const struct samply *s, int64_t index)
{
    return span_of((uint64_t)index < s->strings.len ? s->strings.at[index] : "");
}

/* One library's entries by address. */
struct lookup {
    struct idmap exact; /* known addresses, to an entry */
    struct symtab ranges;
    bool frames_hold_for_all;
};

/*
 * samply may write one entry for a symbol, with the inlined frames of the first address that it
 * met there. They are true of an entry's other addresses only if some symbol has several entries.
 */
static void index_library(const struct samply *s, const struct library *library,
                          struct lookup *lookup)
{
    struct idmap starts = {0};

    for (size_t i = 0; i < library->entries.len; i++) {
        const struct entry *entry = &library->entries.at[i];

        lookup->frames_hold_for_all |= !idmap_add(&starts, (uint64_t)entry->rva);
        if (entry->rva < 0 || entry->size <= 0 || !string_at(s, entry->symbol).len)
            continue;
        symtab_add(&lookup->ranges, (uint64_t)entry->rva, string_at(s, entry->symbol), RANK_SYMBOL);
        symtab_add_gap(&lookup->ranges, (uint64_t)entry->rva + (uint64_t)entry->size);
    }
    symtab_seal(&lookup->ranges);
    for (size_t i = library->known.len; i--;) {
        struct known known = library->known.at[i];

        if ((uint64_t)known.entry < library->entries.len) {
            *idmap_slot(&lookup->exact, (uint64_t)known.address) = (uint32_t)known.entry;
            library->entries.at[known.entry].first_address = known.address;
        }
    }
    idmap_free(&starts);
}

static void name_by_entry(const struct samply *s, const struct entry *entry, bool with_frames,
                          struct builder *b, uint32_t location)
{
    size_t count = MIN(entry->end_frame - entry->first_frame, with_frames ? UINT16_MAX : 1);
    struct frame_text *frames = NEW_ARRAY(struct frame_text, MAX(count, 1));

    for (size_t i = 0; i < count; i++) {
        const struct inlined *frame = &s->frames.at[entry->end_frame - 1 - i];
        bool has_line = with_frames && frame->line > 0 && frame->line <= INT32_MAX;

        frames[i] = (struct frame_text){.name = string_at(s, frame->function),
                                        .file = string_at(s, frame->file),
                                        .line = has_line ? (uint32_t)frame->line : 0,
                                        .flags = FRAME_SYMBOL | (i ? FRAME_INLINED : 0)};
    }
    frames[0].name = string_at(s, entry->symbol);
    frames[0].flags = FRAME_SYMBOL;
    frames[0].start = (uint64_t)entry->rva;
    builder_name_location(b, location, frames, MAX(count, 1));
    free(frames);
}

static void name_location(const struct samply *s, const struct library *library,
                          const struct lookup *lookup, struct builder *b, uint32_t location)
{
    uint64_t offset = builder_edit_location(b, location)->offset, start;
    uint32_t known = idmap_get(&lookup->exact, offset);
    const struct symbol *symbol = symtab_find(&lookup->ranges, offset);

    if (known != NO_ID) {
        const struct entry *entry = &library->entries.at[known];

        name_by_entry(s, entry,
                      lookup->frames_hold_for_all || (uint64_t)entry->first_address == offset, b,
                      location);
        start = (uint64_t)entry->rva;
    } else if (symbol) {
        struct frame_text frame = {.name = span_of(symtab_name(&lookup->ranges, symbol)),
                                   .flags = FRAME_SYMBOL,
                                   .start = symbol->address};

        builder_name_location(b, location, &frame, 1);
        start = symbol->address;
    } else {
        return;
    }
    builder_edit_location(b, location)->into_symbol = (uint32_t)MIN(offset - start, NO_ID);
}

static void samply_name(struct symfile *file, const struct naming *job)
{
    const struct samply *s = (const struct samply *)file;
    const struct library *library = library_for(s, job->builder->profile, job->mapping);
    struct lookup lookup = {0};

    if (!library)
        return;
    index_library(s, library, &lookup);
    for (size_t i = 0; i < job->count; i++)
        name_location(s, library, &lookup, job->builder, job->locations[i]);
    idmap_free(&lookup.exact);
    symtab_free(&lookup.ranges);
}

/* ---- The kind of file ---- */

static void samply_close(struct symfile *file)
{
    struct samply *s = (struct samply *)file;

    for (size_t i = 0; i < s->libraries.len; i++) {
        vec_free(&s->libraries.at[i].entries);
        vec_free(&s->libraries.at[i].known);
    }
    vec_free(&s->libraries);
    vec_free(&s->strings);
    vec_free(&s->frames);
    arena_free(&s->arena);
    free(s);
}

static struct symfile *samply_open(struct input *in, const struct symbol_options *options,
                                   struct warnings *warnings, struct error *err)
{
    struct samply *s = NEW(struct samply);
    struct error why = {.text = "it holds no symbols"};
    struct json j;

    (void)options;
    s->file = (struct symfile){.fit = samply_fit, .name = samply_name, .close = samply_close};
    json_init(&j, in);
    if (json_object(&j))
        read_members(s, &j);
    if (j.state)
        json_explain(&j, &why);
    json_free(&j);
    if (!s->libraries.len || !s->strings.len) {
        *err = why;
        samply_close(&s->file);
        return NULL;
    }
    if (j.state)
        warnings_add(warnings, WARN_DAMAGE, in->name, in->line, "%s; later symbols are missing",
                     why.text);
    return &s->file;
}

static enum probe samply_probe(struct span head)
{
    struct span text = json_below_banner(head);

    return text.len && (json_mentions(text, "string_table") || json_mentions(text, "symbol_table"))
               ? PROBE_SURE
               : PROBE_NO;
}

const struct symfile_kind symfile_samply = {
    .name = "samply",
    .summary = "samply symbol file",
    .probe = samply_probe,
    .open = samply_open,
};

/* ---- Beside the capture ---- */

/* samply replaces the last extension: "a.json.gz" has "a.json.syms.json". NULL if there is none. */
static const char *find_sidecar(struct arena *arena, const char *capture)
{
    struct span name = span_basename(span_of(capture));

    for (int dropped = 0; dropped <= 2; dropped++, name = without_extension(name)) {
        const char *path = file_beside(
            arena, capture, arena_printf(arena, "%.*s.syms.json", (int)name.len, name.at));

        if (file_is_regular(path))
            return path;
    }
    return NULL;
}

static void name_capture(struct symfile *file, struct builder *b, uint32_t first_location)
{
    struct profile *p = b->profile;
    id_vec *unnamed = NEW_ARRAY(id_vec, p->mappings.len);
    bool is_used = false;

    for (uint32_t i = first_location; i < p->locations.len; i++)
        if (p->locations.at[i].frame_count == 0 && p->locations.at[i].offset != NO_OFFSET)
            vec_push(&unnamed[p->locations.at[i].mapping], i);
    for (uint32_t i = 0; i < p->mappings.len; i++) {
        if (unnamed[i].len && samply_fit(file, p, i) == FIT_SURE) {
            samply_name(file, &(struct naming){.builder = b,
                                               .mapping = i,
                                               .locations = unnamed[i].at,
                                               .count = unnamed[i].len});
            builder_edit_mapping(b, i)->symbols = builder_text(b, span_of(file->path));
            builder_edit_mapping(b, i)->proven = true;
            is_used = true;
        }
        vec_free(&unnamed[i]);
    }
    free(unnamed);
    if (!is_used)
        warnings_add(&p->warnings, WARN_NOTICE, file->path, 0,
                     "not used: it fits no module of the capture beside it");
}

bool samply_name_from_sidecar(struct builder *b, uint32_t first_location,
                              const struct progress *progress, struct error *err)
{
    struct warnings *warnings = &b->profile->warnings;
    const char *capture = builder_capture(b)->path;
    struct arena arena = {0};
    const char *path = find_sidecar(&arena, capture);
    struct input *in = path ? input_open(path, progress, err) : NULL;
    struct symfile *file =
        in ? symfile_open(&symfile_samply, in, &(struct symbol_options){0}, warnings, err) : NULL;
    bool ok = !path || file || err->kind != ERROR_CANCELLED;

    if (file) {
        name_capture(file, b, first_location);
        samply_close(file);
    } else if (path) {
        warnings_add(warnings, WARN_NOTICE, capture, 0, "no symbols from %s", err->text);
    }
    input_close(in);
    arena_free(&arena);
    return ok;
}
