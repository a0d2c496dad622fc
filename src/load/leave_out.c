/* A damaged capture is left out, with a warning, as long as others remain on its side. */
#include "io/file.h"
#include "load/loader.h"

bool leave_out_file(struct loader *l, const struct load_file *file)
{
    const char *name = file_display_name(file->path);
    struct span reason = span_of(l->err->text);

    if (l->err->kind == ERROR_CANCELLED)
        return false;
    if (!l->first_loss[side_of(file)].text[0])
        l->first_loss[side_of(file)] = *l->err;
    if (span_strip_prefix(&reason, name) && span_strip_prefix(&reason, ":"))
        reason = span_trim_left(reason);
    warnings_add(l->warnings, WARN_DAMAGE, name, 0, "left out: %s%s",
                 char_is_digit(reason.at[0]) ? "line " : "", reason.at);
    return true;
}

bool leave_out_capture(struct loader *l, struct found *found)
{
    builder_drop_capture(&l->builder);
    found->is_left_out = true;
    return leave_out_file(l, &found->file);
}

bool leave_out_check(struct loader *l)
{
    bool has_capture[SIDE_COUNT] = {false};

    for (size_t i = 0; i < l->found.len; i++)
        has_capture[side_of(&l->found.at[i].file)] |=
            l->found.at[i].as.reader && !l->found.at[i].is_left_out;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (l->first_loss[side].text[0] && !has_capture[side]) {
            *l->err = l->first_loss[side];
            return false;
        }
    }
    return true;
}

static size_t count_shared_metrics(const struct capture *a, const struct capture *b)
{
    size_t shared = 0;

    for (size_t i = 0; i < a->metric_count; i++)
        for (size_t k = 0; k < b->metric_count; k++)
            shared += a->metrics[i] == b->metrics[k];
    return shared;
}

/* Captures are added up only if they are of one kind, and have the same metrics. */
static bool check_summable(const struct capture *first, const struct capture *added,
                           struct error *err)
{
    size_t shared = count_shared_metrics(first, added);
    const char *advice = shared ? "Open one, or compare them with --base" : "Open one at a time";

    if (strcmp(first->kind, added->kind) != 0)
        return fail(err,
                    "%s (%s) and %s (%s) cannot be added up: they count different things, "
                    "or the same samples twice. %s",
                    first->path, first->kind, added->path, added->kind, advice);
    if (shared != first->metric_count || shared != added->metric_count)
        return fail(err, "%s and %s cannot be added up: they have different metrics. %s",
                    first->path, added->path, advice);
    return true;
}

bool leave_out_if_misfit(struct loader *l, struct found *found)
{
    const struct capture *added = builder_capture(&l->builder);
    const struct capture *first = l->builder.profile->captures.at;
    bool is_known_misfit = idmap_get(l->misfits, hash_text(0, added->path)) != NO_ID;

    while (first->is_base != added->is_base ||
           (!l->has_base && captures_are_run_and_frame(first, added)))
        first++;
    if (!is_known_misfit && check_summable(first, added, l->err)) {
        if (added->is_cumulative && added != first && added->run == first->run)
            warnings_add(l->warnings, WARN_NOTICE, added->path, 0,
                         "added to %s; if they are dumps of one process, what both hold counts "
                         "twice. Open one, step through them with >, or compare with --base",
                         first->path);
        builder_end_capture(&l->builder);
        return true;
    }
    if (is_known_misfit || added->is_damaged) {
        error_set(l->err, ERROR_INPUT, "%s: what remains of it cannot be added to the others",
                  added->path);
        return leave_out_capture(l, found);
    }
    if (first->is_damaged && !l->has_pipe) /* a pipe could not be read in another attempt */
        idmap_add(l->misfits, hash_text(0, first->path));
    return false;
}
