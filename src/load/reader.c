#include "load/reader.h"

#include <inttypes.h>

#include "base/human.h"
#include "base/limits.h"

const struct reader *reader_named(const struct reader *const *table, const char *name)
{
    while (*table && strcmp((*table)->name, name) != 0)
        table++;
    return *table;
}

void load_skip(struct load *ld, const char *format, ...)
{
    va_list args;

    ld->skipped_lines++;
    va_start(args, format);
    warnings_vadd(ld->warnings, WARN_DAMAGE, ld->in->name, ld->in->line, format, args);
    va_end(args);
}

void load_damage(struct load *ld, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    warnings_vadd(ld->warnings, WARN_DAMAGE, ld->in->name, 0, format, args);
    va_end(args);
}

void load_notice(struct load *ld, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    warnings_vadd(ld->warnings, WARN_NOTICE, ld->in->name, 0, format, args);
    va_end(args);
}

bool load_fail(struct load *ld, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    error_vset(ld->err, ERROR_INPUT, format, args);
    va_end(args);
    if (ld->in->line)
        error_locate(ld->err, "%s:%" PRIu64, ld->in->name, ld->in->line);
    else
        error_locate(ld->err, "%s", ld->in->name);
    return false;
}

bool load_weigh(struct load *ld, uint32_t sample, uint32_t metric, struct decimal weight)
{
    return builder_weigh(ld->builder, sample, metric, weight) ||
           load_fail(ld, "the total weight overflows the limit of 64 bits");
}

bool load_check_depth(struct load *ld, size_t depth)
{
    return depth <= LIMIT_CHAIN ||
           load_fail(ld, "a chain is deeper than the limit of 1,000,000 frames");
}

uint32_t load_named_thread(struct load *ld, struct idmap *threads, struct span name)
{
    uint32_t text = builder_text(ld->builder, name);
    uint32_t *thread = idmap_slot(threads, text);

    if (*thread == NO_ID) {
        *thread = builder_add_thread(ld->builder, NO_NUMBER, NO_NUMBER);
        builder_edit_thread(ld->builder, *thread)->name = text;
    }
    return *thread;
}

void load_keep_window(struct load *ld)
{
    ld->builder->profile->window = ld->window;
    builder_fact(ld->builder, "window", "only the last %s; the other counts here are of all of it",
                 human_duration(ld->window).text);
}

bool load_is_first(const struct load *ld)
{
    return ld->builder->profile->captures.len == 1;
}

void load_set_frame_files(struct load *ld, const id_vec *paths)
{
    uint32_t *files = arena_alloc(&ld->builder->profile->arena, paths->len * sizeof *files);

    for (size_t i = 0; i < paths->len; i++)
        files[i] = paths->at[i];
    builder_capture(ld->builder)->frame_files = files;
    builder_capture(ld->builder)->frame_file_count = paths->len;
}
