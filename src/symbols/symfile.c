#include "symbols/symfile.h"

#include "symbols/binary/binary.h"
#include "symbols/early.h"
#include "symbols/js/source_map.h"
#include "symbols/maps/kallsyms.h"
#include "symbols/maps/linkmap.h"
#include "symbols/maps/samply.h"

const struct symfile_kind *const symfile_kinds[] = {
    &symfile_elf,        &symfile_pe,
    &symfile_pdb,        &symfile_kallsyms,
    &symfile_lld_coff,   &symfile_lld_elf,
    &symfile_mold,       &symfile_msvc,
    &symfile_gnu_ld,     &symfile_apple_ld,
    &symfile_nm,         &symfile_samply,
    &symfile_source_map, NULL,
};

const struct symfile_kind *symfile_detect(struct span head, enum probe *certainty)
{
    const struct symfile_kind *best = NULL;

    *certainty = PROBE_NO;
    for (size_t i = 0; symfile_kinds[i] && *certainty < PROBE_SURE; i++) {
        enum probe answer = symfile_kinds[i]->probe(head);

        if (answer > *certainty) {
            *certainty = answer;
            best = symfile_kinds[i];
        }
    }
    return best;
}

struct symfile *symfile_open(const struct symfile_kind *kind, struct input *in,
                             const struct symbol_options *options, struct warnings *warnings,
                             struct error *err)
{
    struct symfile *file =
        in->rereadable && kind != &symfile_elf ? early_take(options, kind, in->name) : NULL;

    in->warnings = warnings;
    if (!file && (file = kind->open ? kind->open(in, options, warnings, err)
                                    : linkmap_read(in, warnings, kind->parse_map, err)))
        input_check_rest(in);
    if (in->state == INPUT_FAILED || (!file && in->state == INPUT_DAMAGED)) {
        if (file)
            file->close(file);
        file = NULL;
        *err = in->error;
    }
    if (!file) {
        error_locate(err, "%s", in->name);
        return NULL;
    }
    if (in->state == INPUT_DAMAGED)
        warnings_add(warnings, WARN_DAMAGE, in->name, 0, "%s; later symbols are missing",
                     in->error.text);
    file->path = in->name;
    return file;
}
