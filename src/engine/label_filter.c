#include "engine/label_filter.h"

#include "base/counted.h"
#include "base/human.h"
#include "base/pattern.h"

/* ---- Values ---- */

/* Or NO_ID. A capture also answers to its path as it was given. */
static uint32_t exact_value(const struct profile *p, const struct label_index *index,
                            const char *wanted)
{
    for (uint32_t i = 0; i < index->values.len; i++)
        if (strcmp(index->values.at[i], wanted) == 0)
            return i;
    for (size_t i = 0; strcmp(index->key, LABEL_CAPTURE) == 0 && i < p->captures.len; i++)
        if (index->of_capture && strcmp(p->captures.at[i].path, wanted) == 0)
            return index->of_capture[i];
    return NO_ID;
}

/* N, A..B, A.. or ..B. As a pattern, 1 would find 10 and 11 too. */
static bool parse_numbers(struct span text, int64_t *from, int64_t *to)
{
    const char *dots = span_find(text, "..");
    struct span low = dots ? span_between(text.at, dots) : text;
    struct span high = dots ? span_from(text, low.len + 2) : text;

    *from = INT64_MIN;
    *to = INT64_MAX;
    return (low.len || high.len) && (!low.len || span_to_i64(low, from)) &&
           (!high.len || span_to_i64(high, to));
}

static enum match mark_values(const struct profile *p, const struct label_index *index,
                              const char *wanted, uint8_t *marks, struct error *err)
{
    int64_t from, to, number;
    bool by_number =
        parse_numbers(span_of(wanted), &from, &to) && (index->is_numeric || from != to);
    struct decimal decimal; /* 1.1 would find 1.10 */
    bool is_decimal = decimal_parse(span_of(wanted), &decimal) == DECIMAL_OK && decimal.scale;
    uint32_t exact = exact_value(p, index, wanted);
    enum match found = MATCH_NO;

    if (exact != NO_ID) {
        marks[exact] = true;
        return MATCH_YES;
    }
    if (is_decimal)
        return MATCH_NO;
    struct pattern *pattern = by_number ? NULL : pattern_compile(wanted, err);
    if (!by_number && !pattern)
        return MATCH_FAILED;
    for (size_t i = NO_VALUE + 1; found != MATCH_FAILED && i < index->values.len; i++) {
        const char *value = index->values.at[i];
        enum match match = !by_number ? pattern_match(pattern, value, err)
                           : span_to_i64(span_of(value), &number) && number >= from && number <= to
                               ? MATCH_YES
                               : MATCH_NO;

        marks[i] |= match == MATCH_YES;
        found = MAX(found, match);
    }
    pattern_free(pattern);
    return found;
}

static void explain_no_value(const struct label_index *index, const char *wanted, struct error *err)
{
    enum { ENOUGH = 200 };
    struct buf known = {0};
    size_t i = NO_VALUE + 1;

    for (; i < index->values.len && known.len < ENOUGH; i++)
        buf_printf(&known, "%s%.*s", known.len ? ", " : "",
                   SPAN_BRIEF(span_of(index->values.at[i])));
    if (i < index->values.len)
        buf_printf(&known, " and %s more", human_count((int64_t)(index->values.len - i)).text);
    if (*wanted)
        error_set(err, ERROR_INPUT, "no value of the label '%s' is or matches '%s'; it has %s",
                  index->key, wanted, known.len ? known.at : "none");
    else
        error_set(err, ERROR_USAGE, "a label needs a value, as in %s=VALUE; it has %s", index->key,
                  known.len ? known.at : "none");
    buf_free(&known);
}

uint8_t *label_values_kept(const struct profile *profile, const struct label_index *index,
                           struct words filters, struct error *err)
{
    size_t count = index->values.len;
    uint8_t *kept = NEW_ARRAY(uint8_t, 2 * count), *dropped = kept + count;
    enum match match = MATCH_YES;
    bool keeps_all = true;

    for (size_t i = 0; match == MATCH_YES && i < filters.len; i++) {
        if (!label_has_key(filters.at[i], index->key) && strcmp(filters.at[i], index->key) != 0)
            continue;
        struct span wanted = span_of(filters.at[i] + strlen(index->key));
        bool drops = span_strip_prefix(&wanted, "!");

        span_strip_prefix(&wanted, "=");
        keeps_all &= drops;
        match = wanted.len ? mark_values(profile, index, wanted.at, drops ? dropped : kept, err)
                           : MATCH_NO;
        if (match == MATCH_NO)
            explain_no_value(index, wanted.at, err);
    }
    for (size_t i = 0; i < count; i++)
        kept[i] = (kept[i] || keeps_all) && !dropped[i];
    if (match == MATCH_YES)
        return kept;
    free(kept);
    return NULL;
}

/* ---- Buckets ---- */

/* One file of a comparison is picked to be compared with all of the other side. */
static bool picks_other_side(const struct profile *p, const struct label_index *index,
                             const uint8_t *kept, enum side side)
{
    bool is_kept[SIDE_COUNT] = {false};

    for (size_t i = 0; index->of_capture && i < p->captures.len; i++)
        is_kept[p->captures.at[i].is_base] |= kept[index->of_capture[i]];
    return is_kept[!side] && !is_kept[side];
}

static void keep_values(const struct profile *p, const struct label_index *index,
                        const uint8_t *kept, uint8_t *buckets, uint8_t *captures)
{
    const uint32_t *value = index->of_bucket;

    for (size_t i = 0, count = p->buckets.len; i < count; i++)
        buckets[i] &= kept[value[i]];
    for (size_t i = 0; index->lacks_chains && i < p->buckets.len; i++) /* they might be anyone's */
        buckets[i] &= value[i] != NO_VALUE || !(p->buckets.at[i].flags & SAMPLE_CHAIN_ONLY);
    for (size_t i = 0; index->of_capture && i < p->captures.len; i++)
        captures[i] &= kept[index->of_capture[i]];
}

const struct label_filter *label_filter_build(struct catalog *catalog, struct words filters,
                                              struct words instead, enum side side,
                                              struct error *err)
{
    const struct profile *p = catalog->profile;
    size_t size = p->buckets.len + p->captures.len;
    struct label_filter *filter = counted_alloc(sizeof *filter + size, NULL);
    uint8_t *captures = (uint8_t *)memset(filter->of_bucket, 1, size) + p->buckets.len;
    struct idmap done = {0};
    bool ok = true;

    filter->of_capture = captures;
    for (size_t i = 0; ok && i < instead.len + filters.len; i++) {
        bool is_own = i < instead.len;
        const struct label_index *index =
            labels_index_of(catalog, is_own ? instead.at[i] : filters.at[i - instead.len], err);

        if (index && idmap_get(&done, (uintptr_t)index) != NO_ID)
            continue;
        uint8_t *kept = index ? label_values_kept(p, index, is_own ? instead : filters, err) : NULL;
        ok = kept != NULL;
        if (ok && (is_own || !picks_other_side(p, index, kept, side))) {
            keep_values(p, index, kept, filter->of_bucket, captures);
            filter->lacks_chains |= index->lacks_chains;
            ok = index->on_side[side] || !index->on_side[!side] || (index->of_capture && !is_own) ||
                 fail(err, "the %s has no label '%s' to compare",
                      side == SIDE_BASE ? "base" : "current side", index->key);
        }
        *idmap_slot(&done, (uintptr_t)index) = 0;
        free(kept);
    }
    idmap_free(&done);
    if (ok)
        return filter;
    counted_drop(filter);
    return NULL;
}
