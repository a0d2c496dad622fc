#include "names/clone.h"

#include "base/mem.h"

static const struct suffix {
    const char *text;
    bool needs_number;
} suffixes[] = {
    {".part", true}, {".cold", false},       {".constprop", true},   {".isra", true},
    {".llvm", true}, {".specialized", true}, {".localalias", false},
};

/* Takes the last one off the name, or returns NULL. */
static const struct suffix *strip_suffix(struct span *name)
{
    struct span rest = *name;
    const char *opening = span_strip_suffix(&rest, "]")   ? " [clone "
                          : span_strip_suffix(&rest, ")") ? " ("
                                                          : "";
    size_t whole = rest.len;

    while (rest.len && char_is_digit(rest.at[rest.len - 1]))
        rest.len--;

    bool has_number = rest.len < whole;
    if (has_number && !span_strip_suffix(&rest, "."))
        return NULL;
    for (const struct suffix *suffix = suffixes; suffix < suffixes + ARRAY_LEN(suffixes);
         suffix++) {
        struct span stem = rest;

        if ((has_number || !suffix->needs_number) && span_strip_suffix(&stem, suffix->text) &&
            span_strip_suffix(&stem, opening) && stem.len) {
            *name = stem;
            return suffix;
        }
    }
    return NULL;
}

/* f.lto_priv.1, f.__uniq.123, and clang's f.1. */
static struct span without_tag(struct span name)
{
    struct span stem, number;

    if (!span_split_last(name, '.', &stem, &number) || !number.len || !char_is_digit(*number.at))
        return name;
    if (!span_strip_suffix(&stem, ".lto_priv"))
        span_strip_suffix(&stem, ".__uniq");
    while (strip_suffix(&stem))
        continue;
    return stem.len && !memchr(stem.at, '.', stem.len) ? stem : name;
}

struct clone clone_of(struct span name)
{
    struct clone clone = {.stem = name};

    for (const struct suffix *suffix; (suffix = strip_suffix(&clone.stem));)
        clone.is_part |= suffix == suffixes;
    clone.untagged = without_tag(clone.stem);
    clone.is_doubtful = span_is(span_from(name, clone.stem.len), ".cold") &&
                        !span_starts(name, "_Z") && !span_starts(name, "_R");
    return clone;
}
