#include "tui/picker.h"

static struct pick *shown_row(const struct picker *picker, size_t index)
{
    return &picker->rows.at[picker->shown.at[index]];
}

static void picker_draw(struct overlay *overlay, struct area area)
{
    enum { AMOUNT_WIDTH = 14, SHARE_WIDTH = 9 };
    struct picker *picker = (struct picker *)overlay;
    struct pen pen = area_line(area, 0);
    size_t height = (size_t)MAX(area.height - 1, 1);

    picker->first_line = area.top + 1;
    picker->height = (int)height;
    picker->top = MIN(MAX(picker->top + height, picker->cursor + 1) - height, picker->cursor);
    pen.x = 4;
    if (!vec_last(&picker->rows).is_switch) {
        pen_right(&pen, AMOUNT_WIDTH, ROLE_HEADING, "Weight");
        pen_right(&pen, SHARE_WIDTH, ROLE_HEADING, "Running");
    }
    pen_printf(&pen, ROLE_HEADING, "  %s", picker->title);
    pen = area_line(area, 1);
    pen_styled(&pen, ROLE_DIM, picker->shown.len ? "" : " No name has that in it.");
    for (size_t i = picker->top; i < MIN(picker->shown.len, picker->top + height); i++) {
        const struct pick *row = shown_row(picker, i);
        struct pen line = pen = area_line(area, 1 + (int)(i - picker->top));

        pen_text(&pen, row->is_ticked ? " [x]" : " [ ]");
        if (!row->is_switch) {
            pen_right(&pen, AMOUNT_WIDTH, ROLE_PLAIN,
                      describe_amount(picker->answer, row->weight).text);
            pen_right(&pen, SHARE_WIDTH, ROLE_PLAIN,
                      !picker->answer->selection->sees_waits
                          ? "?"
                          : human_share(row->running, row->weight).text);
        }
        pen.x += 2;
        pen_clipped(&pen, row->name);
        pen_printf(&pen, ROLE_DIM, "  %s", row->note);
        if (i == picker->cursor)
            pen_restyle(line, STYLE(ROLE_SELECTED));
    }
}

static void list_matches(struct picker *picker)
{
    picker->shown.len = picker->cursor = 0;
    for (uint32_t i = 0; i < picker->rows.len; i++) {
        const struct pick *row = &picker->rows.at[i];

        if (picker->overlay.search.len
                ? overlay_finds(&picker->overlay, row->name) ||
                      (!row->is_switch && overlay_finds(&picker->overlay, row->note))
                : !row->is_minor || row->is_ticked)
            vec_push(&picker->shown, i);
    }
}

/* Letters such as a and k are keys here. If they were the start of a name, they are taken back. */
static void start_search(struct picker *picker, struct key key)
{
    picker->overlay.is_searching = true;
    for (const char *start = picker->letters; *start; start++) {
        buf_puts(&picker->overlay.search, start);
        overlay_search_key(&picker->overlay, key);
        list_matches(picker);
        if (picker->shown.len) {
            for (size_t i = 0; i < picker->rows.len; i++)
                picker->rows.at[i].is_ticked = picker->rows.at[i].was_ticked;
            picker->has_ticked = picker->had_ticked;
            return;
        }
        buf_clear(&picker->overlay.search);
    }
    overlay_search_key(&picker->overlay, key);
}

static void note_letter(struct picker *picker, char letter)
{
    size_t len = strlen(picker->letters) % (sizeof picker->letters - 1);

    for (size_t i = 0; len == 0 && i < picker->rows.len; i++)
        picker->rows.at[i].was_ticked = picker->rows.at[i].is_ticked;
    picker->had_ticked = len ? picker->had_ticked : picker->has_ticked;
    picker->letters[len] = letter;
    picker->letters[len + 1] = 0;
}

/* Any character that has no other use here starts a search. */
static bool search_takes(struct picker *picker, struct key key, int gesture)
{
    bool moves = gesture == GESTURE_UP || gesture == GESTURE_DOWN || gesture == GESTURE_FIRST ||
                 gesture == GESTURE_LAST || gesture == GESTURE_TOGGLE ||
                 gesture_pages((enum gesture)gesture, 1);
    bool starts = !picker->overlay.is_searching && key_is_text(key.code) && key.code != ' ' &&
                  key.code != '/';
    bool is_taken = true;

    if (starts && (moves || key.code == 'a' || key.code == 'q' || key.code == 't')) {
        note_letter(picker, (char)key.code);
        return false;
    }
    if (starts)
        start_search(picker, key);
    else
        is_taken = key.code != ' ' && overlay_search_key(&picker->overlay, key);
    picker->letters[0] = 0;
    if (is_taken)
        list_matches(picker);
    return is_taken;
}

static void move(struct picker *picker, int gesture)
{
    int64_t last = (int64_t)picker->shown.len - 1;
    int64_t step = gesture == GESTURE_UP      ? -1
                   : gesture == GESTURE_DOWN  ? 1
                   : gesture == GESTURE_FIRST ? -last
                   : gesture == GESTURE_LAST  ? last
                                             : gesture_pages((enum gesture)gesture, picker->height);

    picker->cursor = (size_t)MAX(MIN((int64_t)picker->cursor + step, last), 0);
}

static void tick_alternatives(struct picker *picker, const struct pick *row, bool is_ticked)
{
    for (size_t i = 0; !row->is_switch && i < picker->rows.len; i++)
        if (picker->rows.at[i].group == row->group && !picker->rows.at[i].is_switch)
            picker->rows.at[i].is_ticked = is_ticked;
}

static bool picker_key(struct overlay *overlay, struct explorer *x, struct key key, int gesture)
{
    struct picker *picker = (struct picker *)overlay;
    int line = key.y - picker->first_line;

    if (search_takes(picker, key, gesture) || picker->shown.len == 0)
        return true;
    if (key.code == KEYCODE_CLICK && line >= 0 && line < picker->height &&
        picker->top + (size_t)line < picker->shown.len) {
        picker->cursor = picker->top + (size_t)line;
        gesture = GESTURE_TOGGLE;
    }

    struct pick *row = shown_row(picker, picker->cursor);
    if (gesture == GESTURE_TOGGLE || key.code == 'a') {
        row->is_ticked = !row->is_ticked;
        picker->has_ticked = true;
        if (key.code == 'a')
            tick_alternatives(picker, row, row->is_ticked);
    } else if (key.code == KEYCODE_ENTER) {
        if (picker->picks_one && !picker->has_ticked) {
            tick_alternatives(picker, row, false);
            row->is_ticked = !row->is_ticked;
        }
        picker->apply(x, picker);
        return false;
    }
    move(picker, gesture);
    return key.code != KEYCODE_ESCAPE && key.code != 'q' && key.code != 't';
}

static void picker_free(struct overlay *overlay)
{
    struct picker *picker = (struct picker *)overlay;

    counted_drop(picker->answer);
    vec_free(&picker->rows);
    vec_free(&picker->shown);
    arena_free(&picker->arena);
    free(picker);
}

struct picker *picker_new(const struct answer *answer, const char *title, picker_applier *apply)
{
    struct picker *picker = NEW(struct picker);

    *picker = (struct picker){
        .overlay = {.hints = "Enter=apply toggle=tick a=all/none /=search Esc=cancel",
                    .search_hints = "Enter=apply Space=tick Esc=clear",
                    .draw = picker_draw,
                    .key = picker_key,
                    .free = picker_free},
        .answer = answer,
        .title = title,
        .apply = apply};
    return picker;
}

bool picker_open(struct explorer *x, struct picker *picker)
{
    if (picker->rows.len == 0) {
        picker_free(&picker->overlay);
        return false;
    }
    list_matches(picker);
    for (size_t i = 0; i < picker->rows.len; i++)
        picker->rows.at[i].was_given = picker->rows.at[i].is_ticked;
    for (size_t i = picker->shown.len; picker->picks_one && i--;)
        picker->cursor = shown_row(picker, i)->is_ticked ? i : picker->cursor;
    x->overlay = &picker->overlay;
    return true;
}
