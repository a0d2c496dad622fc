/* How objects, files and functions are spelled. */
#include "formats/callgrind/callgrind.h"

/* Each list of callers repeats all the lines of a function, so only --raw pays for them. */
static struct span without_callers(struct callgrind_names *names, struct span name)
{
    struct span suffix = callgrind_suffix(name), mark = callgrind_mark(suffix);

    names->lost_callers |= mark.len < suffix.len;
    return span_head(name, name.len - suffix.len + mark.len);
}

uint32_t callgrind_name(struct callgrind_names *names, struct load *ld, enum name_kind kind,
                        struct span value)
{
    struct span digits, name = value;
    uint64_t number;
    bool has_number = span_strip_prefix(&value, "(") && span_split(value, ')', &digits, &value) &&
                      span_to_u64(digits, &number) && number <= UINT32_MAX;

    name = has_number ? span_trim_left(value) : name;
    uint32_t known = has_number ? idmap_get(&names->texts, idmap_pair(kind, (uint32_t)number)) : 0;
    if (!name.len && known != NO_ID)
        return known;
    if (!name.len) /* no damage for sure: the definition of an empty name looks the same */
        warnings_add(ld->warnings, WARN_NOTICE, ld->in->name, ld->in->line,
                     "a number stands for no name");

    if (kind == NAME_FUNCTION && names->has_suffixes && !ld->request->is_raw)
        name = without_callers(names, name);

    bool is_unknown = span_is(name, "???") ||
                      (kind == NAME_FILE && (span_is(name, "~") || span_is(name, "php:internal")));
    uint32_t text = is_unknown ? 0 : builder_text(ld->builder, name);
    if (has_number)
        *idmap_slot(&names->texts, idmap_pair(kind, (uint32_t)number)) = text;
    return text;
}

struct span callgrind_suffix(struct span name)
{
    struct span stem, last;
    uint64_t level;
    int depth = 0;

    for (size_t i = 1; i < name.len + 1; i++) {
        char c = name.at[i - 1];

        if (c == '\'' && depth == 0 && i > 1)
            return span_from(name, i - 1);
        depth += (c == '<' || c == '(') - (depth && (c == '>' || c == ')'));
        if (c == 'r' && span_ends(span_head(name, i), "operator"))
            while (i < name.len && char_is_in(name.at[i], "<=->"))
                i++;
    }
    return span_split_last(name, '\'', &stem, &last) && stem.len && span_to_u64(last, &level)
               ? span_from(name, stem.len)
               : SPAN("");
}

struct span callgrind_mark(struct span suffix)
{
    struct span rest = span_from(suffix, 1), digits = span_field(&rest, '\'');
    uint64_t level;

    return span_head(suffix, span_to_u64(digits, &level) ? digits.len + 1 : 0);
}
