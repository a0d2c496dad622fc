#include "tui/prompt.h"

#include "base/text.h"
#include "tui/explorer.h"

enum { MOST_OFFERED = 32 };

static void set_text(struct prompt *prompt, struct span text)
{
    buf_clear(&prompt->text);
    buf_add(&prompt->text, text);
    prompt->cursor = text.len;
}

void prompt_open(struct prompt *prompt, const struct dialog *dialog, const char *text)
{
    prompt->dialog = dialog;
    prompt->recalled = 0;
    set_text(prompt, span_of(text));
}

void prompt_reopen(struct prompt *prompt)
{
    prompt->dialog = prompt->closed;
}

void prompt_free(struct prompt *prompt)
{
    buf_free(&prompt->text);
    for (int i = 0; i < HISTORY_COUNT; i++)
        vec_free(&prompt->history[i]);
}

/* ---- Editing ---- */

static size_t character_before(const struct prompt *prompt, size_t at)
{
    return text_last(span_head(buf_span(&prompt->text), at));
}

static size_t character_after(const struct prompt *prompt, size_t at)
{
    while (at < prompt->text.len && (prompt->text.at[++at] & 0xc0) == 0x80)
        continue;
    return at;
}

static size_t word_before(const struct prompt *prompt, size_t at)
{
    at = span_trim_right(span_head(buf_span(&prompt->text), at)).len;
    while (at && prompt->text.at[at - 1] != ' ')
        at--;
    return at;
}

static void replace(struct prompt *prompt, size_t from, size_t to, struct span text)
{
    struct buf edited = {0};

    buf_add(&edited, span_head(buf_span(&prompt->text), from));
    buf_add(&edited, text);
    buf_add(&edited, span_from(buf_span(&prompt->text), to));
    buf_free(&prompt->text);
    prompt->text = edited;
    prompt->cursor = from + text.len;
}

static void recall(struct prompt *prompt, bool older)
{
    const text_vec *history = &prompt->history[prompt->dialog->history];

    if (older ? prompt->recalled == history->len : prompt->recalled == 0)
        return;
    prompt->recalled = older ? prompt->recalled + 1 : prompt->recalled - 1;
    set_text(prompt, span_of(prompt->recalled ? history->at[history->len - prompt->recalled] : ""));
}

static void edit(struct prompt *prompt, uint32_t code)
{
    size_t at = prompt->cursor, end = prompt->text.len;
    char bytes[4];

    if (code == KEYCODE_LEFT || code == KEYCODE_CONTROL('b'))
        prompt->cursor = character_before(prompt, at);
    else if (code == KEYCODE_RIGHT || code == KEYCODE_CONTROL('f'))
        prompt->cursor = character_after(prompt, at);
    else if (code == KEYCODE_HOME || code == KEYCODE_CONTROL('a'))
        prompt->cursor = 0;
    else if (code == KEYCODE_END || code == KEYCODE_CONTROL('e'))
        prompt->cursor = end;
    else if (code == KEYCODE_UP || code == KEYCODE_DOWN)
        recall(prompt, code == KEYCODE_UP);
    else if (code == KEYCODE_BACKSPACE)
        replace(prompt, character_before(prompt, at), at, SPAN(""));
    else if (code == KEYCODE_DELETE || code == KEYCODE_CONTROL('d'))
        replace(prompt, at, character_after(prompt, at), SPAN(""));
    else if (code == KEYCODE_CONTROL('u') || code == KEYCODE_CONTROL('w'))
        replace(prompt, code == KEYCODE_CONTROL('u') ? 0 : word_before(prompt, at), at, SPAN(""));
    else if (code == KEYCODE_CONTROL('k'))
        replace(prompt, at, end, SPAN(""));
    else if (key_is_text(code))
        replace(prompt, at, at, (struct span){bytes, text_encode(code, bytes)});
}

/* Without the line ends that come along when a line is copied. */
static void paste(struct prompt *prompt, struct span text)
{
    struct buf escaped = {0};

    while (span_strip_suffix(&text, "\r") || span_strip_suffix(&text, "\n"))
        continue;
    text_escape(&escaped, text);
    replace(prompt, prompt->cursor, prompt->cursor, buf_span(&escaped));
    buf_free(&escaped);
}

static struct span shared_start(const text_vec *lines)
{
    struct span shared = span_of(lines->at[0]);

    for (size_t i = 1; i < lines->len; i++) {
        size_t len = 0;

        while (len < shared.len && lines->at[i][len] == shared.at[len])
            len++;
        shared.len = len;
    }
    while (shared.len && (shared.at[shared.len] & 0xc0) == 0x80)
        shared.len--;
    return shared;
}

/* Each line once, from byte `skipped` on. */
static void list_completions(struct buf *out, const text_vec *lines, size_t skipped)
{
    const char *listed[MOST_OFFERED];
    size_t count = 0, next = 0;

    for (; next < lines->len && count < MOST_OFFERED; next++) {
        size_t same = 0;

        while (same < count && strcmp(listed[same], lines->at[next]) != 0)
            same++;
        if (same == count)
            listed[count++] = lines->at[next];
    }
    for (size_t i = 0; count > 1 && i < count; i++) {
        buf_separate(out, "  ");
        buf_add(out, span_trim(span_from(span_of(listed[i]), skipped)));
    }
    if (next < lines->len)
        buf_printf(out, "  and %zu more", lines->len - next);
}

/* Extends the text as far as all its completions agree, and lists them. */
static void complete(struct explorer *x)
{
    struct prompt *prompt = &x->prompt;
    size_t word = strcspn(buf_text(&prompt->text), " ");
    struct arena arena = {0};
    text_vec lines = {0};

    prompt->dialog->complete(x, buf_text(&prompt->text), &arena, &lines);
    struct span shared = lines.len ? shared_start(&lines) : SPAN("");
    const char *slash = memrchr(shared.at, '/', shared.len);
    list_completions(&x->message, &lines,
                     slash                     ? (size_t)(slash + 1 - shared.at)
                     : word < prompt->text.len ? word + 1
                                               : 0);
    if (lines.len == 0)
        explorer_say(x, "nothing completes this");
    else if (shared.len > prompt->text.len)
        set_text(prompt, shared);
    vec_free(&lines);
    arena_free(&arena);
}

static void close_prompt(struct explorer *x, bool accepted)
{
    struct prompt *prompt = &x->prompt;
    const struct dialog *dialog = prompt->dialog;
    text_vec *history = &prompt->history[dialog->history];
    const char *text = arena_copy(&x->arena, buf_span(&prompt->text));

    prompt->closed = dialog;
    prompt->dialog = NULL;
    if (accepted && *text && !dialog->one_key &&
        (history->len == 0 || strcmp(vec_last(history), text) != 0))
        vec_push(history, text);
    if (accepted && dialog->accept)
        dialog->accept(x, text);
    else if (!accepted && dialog->abandon)
        dialog->abandon(x);
}

void prompt_key(struct explorer *x, struct key key)
{
    struct prompt *prompt = &x->prompt;
    const struct dialog *dialog = prompt->dialog;
    uint64_t before = hash_text(0, buf_text(&prompt->text));

    if (key.code == KEYCODE_ESCAPE || (key.code == KEYCODE_BACKSPACE && prompt->text.len == 0)) {
        close_prompt(x, false);
        return;
    }
    if (key.code == KEYCODE_TAB && dialog->complete)
        complete(x);
    else if (key.code == KEYCODE_PASTE)
        paste(prompt, key.text);
    else
        edit(prompt, key.code);
    if (key.code == KEYCODE_ENTER || dialog->one_key)
        close_prompt(x, true);
    else if (dialog->changed && hash_text(0, buf_text(&prompt->text)) != before)
        dialog->changed(x, buf_text(&prompt->text));
}

/* A text that is too long scrolls, so that the cursor stays in view. */
void prompt_draw(const struct prompt *prompt, struct pen pen)
{
    struct span text = buf_span(&prompt->text);
    size_t start = prompt->cursor;

    pen.x = 1;
    pen_styled(&pen, ROLE_KEY, prompt->dialog->label);
    for (int room = pen_room(&pen); start > 0;) {
        size_t before = character_before(prompt, start);

        room -= canvas_measure(pen.canvas, span_between(text.at + before, text.at + start));
        if (room <= 0)
            break;
        start = before;
    }
    pen_span(&pen, span_between(text.at + start, text.at + prompt->cursor));
    pen.canvas->cursor_x = MIN(pen.x, pen.canvas->width - 1);
    pen_span(&pen, span_from(text, prompt->cursor));
}
