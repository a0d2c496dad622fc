#include "base/warnings.h"

#include <inttypes.h>

#include "base/buf.h"

enum { KEPT_OF_A_KIND = 3 };

static struct warning_kind *kind_of(struct warnings *list, const char *format)
{
    for (size_t i = 0; i < list->kinds.len; i++)
        if (list->kinds.at[i].format == format)
            return &list->kinds.at[i];
    vec_push(&list->kinds, (struct warning_kind){.format = format});
    return &vec_last(&list->kinds);
}

void warnings_vadd(struct warnings *list, enum severity severity, const char *file, uint64_t line,
                   const char *format, va_list args)
{
    struct warning_kind *kind = kind_of(list, format);
    struct buf text = {0};

    list->count++;
    list->damage_count += severity == WARN_DAMAGE;
    if (++kind->count > KEPT_OF_A_KIND)
        return;
    buf_puts(&text, file);
    if (line)
        buf_printf(&text, ":%" PRIu64, line);
    buf_puts(&text, ": ");
    buf_vprintf(&text, format, args);
    kind->last = (uint32_t)list->lines.len;
    vec_push(&list->lines, arena_copy(&list->arena, buf_span(&text)));
    if (severity == WARN_DAMAGE && !list->first_damage)
        list->first_damage = vec_last(&list->lines);
    buf_free(&text);
}

void warnings_add(struct warnings *list, enum severity severity, const char *file, uint64_t line,
                  const char *format, ...)
{
    va_list args;

    va_start(args, format);
    warnings_vadd(list, severity, file, line, format, args);
    va_end(args);
}

void warnings_settle(struct warnings *list)
{
    for (size_t i = 0; i < list->kinds.len; i++) {
        const struct warning_kind *kind = &list->kinds.at[i];
        const char **line = &list->lines.at[kind->last];

        if (kind->count > KEPT_OF_A_KIND)
            *line =
                arena_printf(&list->arena, "%s (and %" PRIu64 " more like it, %" PRIu64 " in all)",
                             *line, kind->count - KEPT_OF_A_KIND, kind->count);
    }
    list->kinds.len = 0;
}

void warnings_append(struct warnings *list, const struct warnings *more)
{
    for (size_t i = 0; i < more->lines.len; i++)
        vec_push(&list->lines, arena_copy(&list->arena, span_of(more->lines.at[i])));
    if (more->first_damage && !list->first_damage)
        list->first_damage = arena_copy(&list->arena, span_of(more->first_damage));
    list->count += more->count;
    list->damage_count += more->damage_count;
}

void warnings_free(struct warnings *list)
{
    vec_free(&list->lines);
    vec_free(&list->kinds);
    arena_free(&list->arena);
    *list = (struct warnings){0};
}
