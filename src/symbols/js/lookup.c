/* What a source map says of the functions that V8 reports, and whether it is of their build. */
#include "symbols/js/source_map.h"

enum { KEYWORD = sizeof "function" - 1 };

/* The index of the first segment at or after this place. */
static size_t first_from(const struct source_map *map, uint32_t line, uint32_t column)
{
    return sort_first_from(map->segments.at, map->segments.len, source_start(line, column));
}

static bool is_on_line(const struct source_map *map, size_t segment, uint32_t line)
{
    return segment < map->segments.len && map->segments.at[segment].key >> 32 == line;
}

static const struct origin_in_source *origin_of(const struct source_map *map, size_t segment)
{
    return &map->origins.at[map->segments.at[segment].id];
}

/* Of the segment that starts exactly so many columns before the function; or NULL. */
static const struct origin_in_source *origin_before(const struct source_map *map,
                                                    const struct js_function *f, size_t distance)
{
    uint32_t column = f->column - (uint32_t)distance;
    size_t end = distance <= f->column ? first_from(map, f->line, column + 1) : 0;

    return end && map->segments.at[end - 1].key == source_start(f->line, column)
               ? origin_of(map, end - 1)
               : NULL;
}

/* Of its identifier in the script. 0 if it has none, as "<static_initializer>" and "get x". */
static size_t identifier_length(struct span name)
{
    struct span owner;
    size_t units = 0;

    if (span_find(name, " ") || span_find(name, "<") || span_find(name, "/"))
        return 0;
    span_split_last(name, '.', &owner, &name);
    for (size_t i = 0; i < name.len; i++)
        units += (size_t)((name.at[i] & 0xc0) != 0x80) + ((uint8_t)name.at[i] >= 0xf0);
    return units;
}

/* The identifier stands before the parameters, as in m(, m=( or m=function(. */
static uint32_t original_name(const struct source_map *map, const struct js_function *f)
{
    size_t length = identifier_length(f->name);
    const struct origin_in_source *declared = origin_before(map, f, length);
    const struct origin_in_source *arrow = origin_before(map, f, length + 1);
    const struct origin_in_source *assigned = origin_before(map, f, length + 1 + KEYWORD);

    if (!length)
        return 0;
    if (declared && declared->name)
        return declared->name;
    if (arrow && arrow->name)
        return arrow->name;
    /* So far before a method is some variable of the method above it. */
    return assigned && !declared ? assigned->name : 0;
}

struct origin_in_source source_map_function(const struct source_map *map,
                                            const struct js_function *function)
{
    size_t last = first_from(map, function->line, function->column + 1) - 1;
    bool is_top_level = !function->name.len && !function->line && !function->column;

    if (is_top_level || !is_on_line(map, last, function->line))
        return (struct origin_in_source){0};

    struct origin_in_source origin = *origin_of(map, last);
    origin.name = original_name(map, function);
    return origin;
}

uint32_t source_map_line(const struct source_map *map, uint32_t line, uint32_t source)
{
    uint32_t found = NO_ID;

    for (size_t i = first_from(map, line, 0); is_on_line(map, i, line); i++) {
        const struct origin_in_source *origin = origin_of(map, i);

        if (!origin->source)
            continue;
        if (origin->source != source || (found != NO_ID && found != origin->line))
            return NO_ID;
        found = origin->line;
    }
    return found;
}

/* Whether the segments before a function lie as they would before one of this name. */
static enum fit fit_of(const struct source_map *map, const struct js_function *f)
{
    size_t length = identifier_length(f->name), last = first_from(map, f->line, f->column) - 1;

    /* A map of whole lines tells nothing, nor does code that the bundler added. */
    if (!length || f->name.at[0] == '#' || !is_on_line(map, last, f->line) ||
        !origin_of(map, last)->source ||
        !(is_on_line(map, last - 1, f->line) || is_on_line(map, last + 1, f->line)))
        return FIT_UNKNOWN;

    uint64_t place = source_start(f->line, f->column), gap = place - map->segments.at[last].key;
    bool follows_keyword = !last || place - map->segments.at[last - 1].key >= length + KEYWORD;
    bool is_declared = gap == length && (length > 2 || follows_keyword);
    bool is_arrow = (follows_keyword || origin_before(map, f, 0)) &&
                    (gap == length + 1 || origin_before(map, f, length + strlen(" = ")));

    if (is_declared || is_arrow || gap == KEYWORD || gap == KEYWORD + 1)
        return FIT_SURE;
    return gap < KEYWORD ? FIT_NO : FIT_UNKNOWN;
}

/*
 * Nearly every function fits the right map, and by chance about a quarter fit a wrong one. An edit
 * moves all that follows it and nothing before, so it is the end of the script that decides.
 */
bool source_map_fits(const struct source_map *map, const struct js_function *functions,
                     size_t count)
{
    enum { MISFIT = 2, TOO_MUCH = 5 };
    size_t doubt = 0;

    for (size_t i = 0; i < count; i++) {
        enum fit fit = fit_of(map, &functions[i]);

        if (fit == FIT_NO)
            doubt += MISFIT;
        else if (fit == FIT_SURE && doubt)
            doubt--;
    }
    return doubt < TOO_MUCH;
}
