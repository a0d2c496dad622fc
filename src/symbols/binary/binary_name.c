/* Ties a binary to a mapping, and names the mapping's addresses. */
#include "base/sort.h"
#include "symbols/binary/binary.h"
#include "symbols/binary/build_id.h"

static bool find_landmark(const struct binary *binary, const char *name, uint64_t *address)
{
    for (size_t i = 0; i < binary->landmarks.len; i++) {
        if (strcmp(binary->landmarks.at[i].name, name) == 0) {
            *address = binary->landmarks.at[i].address;
            return true;
        }
    }
    return false;
}

/* The address of the mapping's offset 0, where offsets do not count from the file's start. */
static bool find_base(const struct binary *binary, const struct profile *p,
                      const struct mapping *mapping, uint64_t *base)
{
    *base = mapping->offsets_are_addresses ? 0 : binary->image_base;
    if (!mapping->first.name)
        return true;
    if (!find_landmark(binary, profile_text(p, mapping->first.name), base))
        return false;
    *base -= mapping->first.offset;
    return true;
}

/* Windows maps a whole image as one, so only perf (of Wine) sees offsets in a PE file. */
static bool counts_in_file(const struct binary *binary, const struct profile *p,
                           const struct mapping *mapping)
{
    return mapping->offsets_in_file &&
           (!binary->is_pe ||
            span_starts(span_of(p->captures.at[mapping->capture].format), "perf"));
}

bool binary_address(const struct binary *binary, const struct profile *p,
                    const struct mapping *mapping, uint64_t offset, uint64_t *address)
{
    if (!counts_in_file(binary, p, mapping)) {
        bool found = find_base(binary, p, mapping, address);

        *address += offset;
        return found;
    }
    for (size_t i = 0; binary->has_code && i < binary->segments.len; i++) {
        const struct segment *segment = &binary->segments.at[i];

        if (segment->is_code && offset - segment->offset < segment->size) {
            *address = offset - segment->offset + segment->address;
            return true;
        }
    }
    return false;
}

/* ---- Whether it fits ---- */

static bool has_id(const struct binary *binary, const char *id)
{
    return (binary->ids[0] && build_id_equal(binary->ids[0], id)) ||
           (binary->ids[1] && strcmp(binary->ids[1], id) == 0);
}

const char *binary_misfit(const struct symfile *file, const struct profile *p, uint32_t id)
{
    const struct binary *binary = (const struct binary *)file;
    const struct mapping *mapping = &p->mappings.at[id];
    const char *build_id = profile_text(p, mapping->build_id);
    uint64_t base, last;

    if (mapping->code)
        return "that is generated code";
    if (mapping->debug_id && binary->ids[1])
        return strcmp(profile_text(p, mapping->debug_id), binary->ids[1]) ? OTHER_DEBUG_ID : NULL;
    if (build_id_is_known(build_id))
        return has_id(binary, build_id) ? NULL : "its build id differs";
    if (!find_base(binary, p, mapping, &base))
        return "it lacks the symbol that marks the start of the code";
    if (find_landmark(binary, profile_text(p, mapping->last.name), &last) &&
        last - base != mapping->last.offset)
        return "its code has another length, so it is of another build";
    if (binary->is_pe && mapping->size && !mapping->offsets_in_file &&
        mapping->size != binary->image_size)
        return OTHER_IMAGE_SIZE;
    return NULL;
}

enum fit binary_fit(const struct symfile *file, const struct profile *p, uint32_t mapping)
{
    if (binary_misfit(file, p, mapping))
        return FIT_NO;
    if (p->mappings.at[mapping].debug_id && ((const struct binary *)file)->ids[1])
        return FIT_SURE;
    return build_id_is_known(profile_text(p, p->mappings.at[mapping].build_id)) ? FIT_SURE
                                                                                : FIT_UNKNOWN;
}

/* ---- Naming ---- */

static bool is_code(const struct binary *binary, uint64_t address)
{
    for (size_t i = 0; i < binary->segments.len; i++)
        if (binary->segments.at[i].is_code &&
            address - binary->segments.at[i].address < binary->segments.at[i].size)
            return true;
    return false;
}

/* Fills `order` with the locations that lie in code, by address, and returns how many do. */
static size_t place_locations(const struct binary *binary, const struct naming *job,
                              struct keyed *order)
{
    const struct profile *p = job->builder->profile;
    const struct mapping *mapping = &p->mappings.at[job->mapping];
    size_t count = 0;

    for (size_t i = 0; i < job->count; i++) { /* a return address may be the next symbol's first */
        const struct location *location = &p->locations.at[job->locations[i]];
        uint64_t offset = location->offset - location->is_return, address = job->file_base + offset;

        if (((job->has_file_base && !binary->has_code) ||
             binary_address(binary, p, mapping, offset, &address)) &&
            is_code(binary, address))
            order[count++] = (struct keyed){address, job->locations[i]};
    }
    sort_keyed(order, count);
    return count;
}

static void name_location(const struct binary *binary, const struct naming *job, struct keyed place,
                          frame_text_vec *frames)
{
    const struct routine *routine = binary_routine(binary, place.key);
    struct location *location = builder_edit_location(job->builder, place.id);
    struct declaration local = {.is_local = true};

    if (frames->len == 0)
        vec_push(frames, (struct frame_text){.flags = FRAME_SYMBOL});

    struct frame_text *outermost = frames->at;
    if (routine && (routine->name || routine->is_sized)) {
        uint64_t into = place.key + location->is_return - routine_entry(routine);

        if (routine->name)
            outermost->name = routine_name(routine);
        outermost->start = routine_address(binary, routine);
        location->into_symbol = (uint32_t)MIN(into, NO_ID);
    }
    if (routine && routine->file && !outermost->declaration) {
        local.file = span_of(routine->file);
        outermost->declaration = &local;
    }
    if (outermost->name.len || outermost->start)
        builder_name_location(job->builder, place.id, frames->at, frames->len);
}

static void name_placed(struct binary *binary, const struct naming *job, const struct keyed *order,
                        size_t count)
{
    struct debuginfo *info = job->options->no_inline || !count ? NULL : binary_debuginfo(binary);
    struct warnings *warnings = &job->builder->profile->warnings;
    const char *path = binary->debug_path ? binary->debug_path : binary->file.path;
    struct error cancelled;
    frame_text_vec frames = {0};

    if (info)
        info->prepare(info, order, count);
    for (size_t i = 0; i < count; i++) {
        if (i % 256 == 255 &&
            !progress_report(job->progress, binary->file.path, i, count, &cancelled))
            break;
        frames.len = 0;
        if (info)
            info->frames(info, i, &frames);
        name_location(binary, job, order[i], &frames);
    }
    if (info && info->lack)
        warnings_add(warnings, WARN_NOTICE, path, 0, "some inlined frames are missing: %s",
                     info->lack);
    if (info && info->damage)
        warnings_add(warnings, WARN_DAMAGE, path, 0,
                     "its %s cannot all be read (%s): some lines and inlined frames are missing",
                     info->kind, info->damage);
    vec_free(&frames);
}

/*
 * Nothing runs in the padding after a function, and hardly a call returns to the first byte of one.
 * Wider gaps prove nothing: they hold the static functions of code without debug information.
 */
static void warn_if_pdb_is_stale(const struct binary *binary, const struct naming *job,
                                 const struct keyed *order, size_t count)
{
    enum { ALIGNMENT = 16 };
    struct profile *p = job->builder->profile;
    size_t odd = 0;

    for (size_t i = 0; i < count; i++) {
        bool is_return = p->locations.at[order[i].id].is_return;
        uint64_t address = order[i].key + is_return;
        const struct routine *at = binary_routine(binary, address);
        const struct routine *before = binary_routine(binary, address - address % ALIGNMENT);

        odd += at ? is_return && at->start == address
                  : before && before->is_sized && !binary_routine(binary, order[i].key);
    }
    if (odd > count / 50 + 1 || job->count - count > job->count / 20 + 1)
        warnings_add(&p->warnings, WARN_DAMAGE,
                     binary->debug_path ? binary->debug_path : binary->file.path, 0,
                     "the PDB does not fit %s: many sampled addresses lie outside its functions. "
                     "Names may be wrong; use the PDB of that build",
                     profile_module_name(p, p->mappings.at[job->mapping].module));
}

void binary_name(struct symfile *file, const struct naming *job)
{
    struct binary *binary = binary_of(file);
    struct profile *p = job->builder->profile;
    const struct mapping *mapping = &p->mappings.at[job->mapping];
    const char *module = profile_module_name(p, mapping->module);
    struct keyed *order = NEW_ARRAY(struct keyed, job->count);
    size_t count = place_locations(binary, job, order);
    bool is_in_doubt = !job->is_rest && binary_fit(file, p, job->mapping) != FIT_SURE;

    if (!binary->has_code && counts_in_file(binary, p, mapping) && !job->has_file_base) {
        warnings_add(&p->warnings, WARN_NOTICE, file->path, 0,
                     "not used: a debug file cannot place the addresses of %s without the binary "
                     "itself; give both",
                     module);
    } else if (is_in_doubt && job->count - count > count / 3 + 1) {
        warnings_add(&p->warnings, WARN_NOTICE, file->path, 0,
                     "not used for %s: many sampled addresses lie outside its code", module);
    } else {
        name_placed(binary, job, order, count);
        if (is_in_doubt && binary->pdb)
            warn_if_pdb_is_stale(binary, job, order, count);
    }
    free(order);
}
