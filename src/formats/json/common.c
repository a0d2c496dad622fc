#include "formats/json/common.h"

#include "names/position.h"

void take_numbers(struct json *j, int scale, i64_vec *numbers)
{
    if (!json_array(j))
        return;
    while (json_element(j)) {
        int64_t number = take_number(j, scale);

        if (!j->state)
            vec_push(numbers, number);
    }
}

/* As position_strip, but a converter may have left -1 for a line or column that it did not know. */
static bool strip_position(struct span *place, uint32_t *line)
{
    bool has_unknown = false;

    while (span_strip_suffix(place, ":-1"))
        has_unknown = true;
    return position_strip(place, line) || has_unknown;
}

void frame_split_place(struct frame_text *frame)
{
    struct span place = frame->name, name, file;
    uint32_t line = 0;

    if (!span_strip_suffix(&place, ")") || !strip_position(&place, &line))
        return;

    size_t open = place.len;
    for (size_t depth = 1; depth && open--;) /* a path may hold "(x86)" */
        depth = depth + (place.at[open] == ')') - (place.at[open] == '(');
    if (open > place.len)
        return;
    name = span_trim_right(span_head(place, open));
    file = span_from(place, open + 1);
    /* "Resize (w:640)" and "Connect (10.0.0.1:80)" name no file. */
    struct span stem, extension;
    bool is_file = span_split_last(file, '.', &stem, &extension) && extension.len &&
                   !char_is_digit(extension.at[0]);
    if (name.len && (is_file || span_starts(file, "<") || span_find(file, "/"))) {
        frame->name = name;
        frame->file = frame->file.len ? frame->file : file;
        frame->line = position_of(line);
    }
}

/* ---- Ancestry ---- */

uint32_t *order_by_ancestry(struct load *ld, uint32_t *parents, size_t count)
{
    enum { UNSEEN = 0, ON_PATH = INT32_MAX };
    uint32_t *order = NEW_ARRAY(uint32_t, count), *depths = NEW_ARRAY(uint32_t, count);
    uint32_t deepest = 0;
    size_t placed = 0;
    id_vec path = {0};

    for (uint32_t first = 0; first < count; first++) {
        uint32_t row = first;

        for (; row != NO_ID && depths[row] == UNSEEN; row = parents[row]) {
            depths[row] = ON_PATH;
            vec_push(&path, row);
        }
        if (path.len && row != NO_ID && depths[row] == ON_PATH) {
            load_damage(ld, "a frame is among its own callers; it is taken for a root");
            row = parents[vec_last(&path)] = NO_ID;
        }
        for (uint32_t depth = row == NO_ID ? 0 : depths[row]; path.len; path.len--) {
            order[placed++] = vec_last(&path);
            depths[vec_last(&path)] = ++depth;
            deepest = MAX(deepest, depth);
        }
    }
    vec_free(&path);
    free(depths);
    if (load_check_depth(ld, deepest))
        return order;
    free(order);
    return NULL;
}
