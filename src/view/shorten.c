/*
 * A short name is a pattern, in which an ellipsis stands for any text. Another name that could be
 * shortened to the same pattern is a rival, and what the rival lacks is a clue, which is kept
 * before other pieces. Two names without rivals cannot look the same, whatever room each has, so
 * the others never have to be shortened to be compared.
 */
#include "view/shorten.h"

#include <ctype.h>

#include "base/sort.h"
#include "base/text.h"
#include "view/name_pieces.h"

enum {
    LEAST_OWN = 6,         /* letters of its own name that a function keeps before all else */
    LEAST_STUB = 4,        /* cells in which a part of an essential word is worth showing */
    LEAST_FILLER = 8,      /* and a part of any other */
    LEAST_ROOM_AMONG = 12, /* in less, there is no room for a clue or a number */
    MOST_CLUES = 4,
    CLUE_REACH = 6, /* letters on each side of a difference */
    LONGEST_PIECE = 1024,
};

struct draft {
    const struct canvas *canvas;
    struct span name, own_word;
    piece_vec pieces;
    struct keyed *order; /* the pieces by rank */
    struct span clues[MOST_CLUES];
    size_t clue_count;
    bool *kept;         /* for each byte, and true just outside the name */
    int room;           /* the cells that are left */
    struct buf pattern; /* what is kept, with a NUL for each ellipsis */
};

static bool *kept_at(const struct draft *d, const char *at)
{
    return d->kept + 1 + (at - d->name.at);
}

static bool is_kept(const struct draft *d, struct span part)
{
    return !memchr(kept_at(d, part.at), false, part.len);
}

/* The cells that keeping it takes: its own, and an ellipsis more or less. */
static int cost_of(const struct draft *d, struct span part)
{
    const bool *kept = kept_at(d, part.at);
    int cells = 0;

    for (size_t start = 0, end = 0; start < part.len; start = ++end) {
        while (end < part.len && !kept[end])
            end++;
        if (end > start)
            cells += canvas_measure(d->canvas, (struct span){part.at + start, end - start}) + 1 -
                     (kept + start)[-1] - kept[end];
    }
    return cells;
}

static bool keep(struct draft *d, struct span part)
{
    int cells = part.len > LONGEST_PIECE ? d->room + 1 : cost_of(d, part);

    if (cells > d->room)
        return false;
    d->room -= cells;
    memset(kept_at(d, part.at), true, part.len);
    return true;
}

/* f_71000754c8 and demo.exe!+0x1dc4 differ from their neighbours only at the end. */
static bool ends_in_address(struct span word)
{
    enum { LEAST_DIGITS = 6 };
    size_t digits = 0, decimals = 0;

    for (; digits < word.len && isxdigit((uint8_t)word.at[word.len - 1 - digits]); digits++)
        decimals += char_is_digit(word.at[word.len - 1 - digits]);
    return (digits >= LEAST_DIGITS && decimals > 1) ||
           (digits && span_ends(span_head(word, word.len - digits), "0x"));
}

/* Keeps up to `most` characters from the start of a word, or from the end of an address. */
static void keep_stub(struct draft *d, struct span word, int most)
{
    bool backwards = ends_in_address(word);

    for (; word.len && most > 0; most--) {
        struct span letter = span_from(word, word.len - 1);

        if (backwards && isascii(*letter.at)) {
            word.len--;
        } else {
            letter.at = word.at;
            text_next(&word);
            letter = span_between(letter.at, word.at);
        }
        if (!keep(d, letter))
            break;
    }
}

/* Keeps it if it makes sense and fits; a bracket only with its partner. */
static void keep_piece(struct draft *d, const struct piece *p, int least_stub)
{
    struct span closing = d->pieces.at[p->partner].text;

    if (p->kind == PIECE_CLOSE || (p->needs && !is_kept(d, d->pieces.at[p->needs].text)) ||
        (p->partner && cost_of(d, p->text) + cost_of(d, closing) > d->room))
        return;
    if (keep(d, p->text))
        keep(d, closing);
    else if (p->kind == PIECE_WORD && (d->room >= least_stub || p->text.at == d->own_word.at))
        keep_stub(d, p->text, LONGEST_PIECE);
}

static void write_pattern(struct draft *d)
{
    const bool *kept = kept_at(d, d->name.at);

    buf_clear(&d->pattern);
    for (size_t start = 0, len; start < d->name.len; start += len) {
        const bool *end = memchr(kept + start, !kept[start], d->name.len - start);

        len = end ? (size_t)(end - kept) - start : d->name.len - start;
        if (kept[start] || (len == 1 && d->name.at[start] >= ' ' && d->name.at[start] <= '~'))
            buf_add(&d->pattern, (struct span){d->name.at + start, len});
        else
            buf_putc(&d->pattern, '\0');
    }
}

/* Keeps the start of its own name, the clues, whole pieces by rank, and then parts of words. */
static void fill(struct draft *d, int room)
{
    memset(kept_at(d, d->name.at), false, d->name.len);
    d->room = room - 1;
    keep_stub(d, d->own_word, MAX(room / 3, LEAST_OWN));
    for (size_t i = 0; i < d->clue_count; i++)
        keep(d, d->clues[i]);
    for (size_t i = 0; i < d->pieces.len && d->order[i].key < RANK_RETURN_TYPE; i++)
        keep_piece(d, &d->pieces.at[d->order[i].id],
                   d->order[i].key <= RANK_ESSENTIAL ? LEAST_STUB : room);
    for (size_t i = 0; i < d->pieces.len && d->room > 0; i++)
        keep_piece(d, &d->pieces.at[d->order[i].id], LEAST_FILLER);
    write_pattern(d);
}

static bool matches(const struct buf *pattern, const char *name)
{
    const char *run = pattern->at, *end = run + pattern->len;
    size_t len = strlen(run);

    if (len && strncmp(name, run, len) != 0)
        return false;
    for (name += len; run + len < end; name += len) {
        run += len + 1;
        len = strlen(run);
        if (run + len == end)
            return span_ends(span_of(name), run);
        if (!(name = strstr(name, run)))
            return false;
    }
    return !*name;
}

/* Whether the pattern has the letters that `other` is sure to keep of its own name. */
static bool has_own_word_of(const struct buf *pattern, const char *other)
{
    piece_vec pieces = name_pieces(other);
    struct span word = name_own_word(pieces);
    size_t len = 0;

    while (len < MIN(word.len, LEAST_OWN) && word.at[len] >= ' ' && word.at[len] <= '~')
        len++;
    vec_free(&pieces);
    return ends_in_address(word) || memmem(pattern->at, pattern->len, word.at, len);
}

static const char *find_rival(const struct draft *d, struct words others)
{
    for (size_t i = 0; i < others.len; i++)
        if (matches(&d->pattern, others.at[i]) && strcmp(others.at[i], d->name.at) != 0 &&
            has_own_word_of(&d->pattern, others.at[i]))
            return others.at[i];
    return NULL;
}

static bool continues_word(const char *at)
{
    return (islower((uint8_t)*at) || char_is_digit(*at)) && isalnum((uint8_t)at[-1]);
}

static bool continues_character(const char *at)
{
    return (*at & 0xc0) == 0x80;
}

/* The letters around a difference, up to an underscore or a capital. */
static struct span around(struct span name, const char *at)
{
    const char *start = at, *end = at + (*at != '\0');

    if (*at == '_')
        end += *end != '\0';
    else if (at > name.at && !isalnum((uint8_t)*at))
        start--;
    while (start > name.at &&
           ((at - start < CLUE_REACH && continues_word(start)) || continues_character(start)))
        start--;
    while ((end - at < CLUE_REACH && continues_word(end)) || continues_character(end))
        end++;
    return span_between(start, end);
}

/* How much of the start of `word` occurs in `text`. */
static size_t longest_start_in(struct span text, struct span word)
{
    size_t len = 0;

    for (const char *at; len < word.len && (at = memmem(text.at, text.len, word.at, len + 1));) {
        text = span_between(at, text.at + text.len);
        len = span_common_prefix(word, text);
    }
    return len;
}

/* The most telling word that the rival lacks, or a part of it; or else their first difference. */
static struct span find_clue(const struct draft *d, struct span rival, int room)
{
    size_t same = span_common_prefix(d->name, rival);

    for (size_t i = 0; i < d->pieces.len; i++) {
        const struct piece *p = &d->pieces.at[d->order[i].id];
        size_t start = (size_t)(p->text.at - d->name.at);
        struct span word = p->text;

        if (start + word.len < same || is_kept(d, word) || word.len > LONGEST_PIECE ||
            (p->kind != PIECE_WORD && *word.at != '#'))
            continue;

        bool is_own = word.at == d->own_word.at;
        word.len += is_own && word.at[word.len]; /* the rival's may only be longer */
        size_t found = longest_start_in(span_from(rival, MIN(same, start)), word);
        if (found < word.len)
            return !is_own && (int)word.len <= room / 3 ? word : around(d->name, word.at + found);
    }
    return around(d->name, d->name.at + same);
}

/* Fills the room so that no rival is left, if clues can do that. */
static bool tell_apart(struct draft *d, struct words others, int room)
{
    fill(d, room);
    for (const char *rival; (rival = find_rival(d, others));) {
        struct span clue = find_clue(d, span_of(rival), room);

        if (d->clue_count == MOST_CLUES || is_kept(d, clue))
            return false;
        d->clues[d->clue_count++] = clue;
        fill(d, room);
        if (!is_kept(d, clue))
            return false;
    }
    return true;
}

/* Its place, from 1, among the different names that the pattern matches. */
static size_t place_among(const struct draft *d, struct words others)
{
    struct keyed *before = NEW_ARRAY(struct keyed, others.len);
    size_t count = 0, place = 1;

    for (uint32_t id = 0; id < others.len; id++)
        if (strcmp(others.at[id], d->name.at) < 0 && matches(&d->pattern, others.at[id]))
            before[count++].id = id;
    sort_texts(before, count, others.at);
    for (size_t i = 0; i < count; i++)
        place += i == 0 || strcmp(others.at[before[i - 1].id], others.at[before[i].id]) != 0;
    free(before);
    return place;
}

/* Fills the room but for a number, which it writes. */
static void fill_numbered(struct draft *d, struct words others, int room, struct buf *number)
{
    int reserved = (int)strlen(" (2)");

    do {
        fill(d, room - reserved);
        buf_clear(number);
        buf_printf(number, " (%zu)", place_among(d, others));
    } while ((int)number->len > reserved++);
}

static struct draft draft_new(const struct canvas *canvas, const char *name)
{
    struct draft d = {.canvas = canvas, .name = span_of(name), .pieces = name_pieces(name)};

    d.own_word = name_own_word(d.pieces);
    d.order = NEW_ARRAY(struct keyed, d.pieces.len);
    for (uint32_t id = 0; id < d.pieces.len; id++)
        d.order[id] = (struct keyed){d.pieces.at[id].rank, id};
    sort_keyed(d.order, d.pieces.len);
    d.kept = NEW_ARRAY(bool, d.name.len + 2);
    d.kept[0] = d.kept[d.name.len + 1] = true;
    return d;
}

static void draft_free(struct draft *d)
{
    buf_free(&d->pattern);
    vec_free(&d->pieces);
    free(d->order);
    free(d->kept);
}

void pen_name_among(struct pen *pen, const char *name, struct words others)
{
    int room = pen_room(pen);

    if (room == 0 || pen_measure(pen, name) <= room) {
        pen_text(pen, name);
        return;
    }

    struct draft d = draft_new(pen->canvas, name);
    struct buf number = {0};
    if (room < LEAST_ROOM_AMONG)
        fill(&d, room);
    else if (!tell_apart(&d, others, room) && place_among(&d, others) > 1)
        fill_numbered(&d, others, room, &number);
    for (size_t i = 0; i <= d.pattern.len; i += strlen(d.pattern.at + i) + 1) {
        pen_text(pen, i ? canvas_glyph(pen->canvas, "…", "~") : "");
        pen_text(pen, d.pattern.at + i);
    }
    pen_text(pen, buf_text(&number));
    buf_free(&number);
    draft_free(&d);
}

void pen_name(struct pen *pen, const char *name)
{
    pen_name_among(pen, name, (struct words){0});
}

void shorten_to(struct buf *out, const char *name, int width)
{
    struct canvas canvas = {0};

    canvas_reset(&canvas, width, 1);
    struct pen pen = area_line((struct area){&canvas, 0, 1}, 0);
    pen_name(&pen, name);
    canvas_text(out, &canvas);
    buf_cut(out, out->len - 1); /* its newline */
    canvas_free(&canvas);
}

void shorten_for_sentence(struct buf *out, const char *name)
{
    enum { WIDEST = 48 };

    shorten_to(out, name, WIDEST);
}
