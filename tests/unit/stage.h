/* An explorer without a terminal: keys go in, and the screen comes out as text. */
#pragma once

#include "support.h"

#include "io/file.h"
#include "tui/explorer.h"

struct stage {
    struct explorer *x;
    struct canvas canvas; /* 80x24 with 256 colours, until a test changes it */
    struct buf screen, copied, scratch;
    VEC(struct load_file) files;
    profile_vec later; /* of a profile that grows; NULL for those that have been shown */
    struct rules rules;
    struct keymap keymap;
    /* The next so many looks at the keyboard find this key, as the key loop would. */
    struct key waiting;
    int waiting_for;
    bool mouse_on;
    int repaints;
};

/* Paths are from the root of the source tree, parted by spaces; "vs" starts those of the base. */
#define DEMO "data/chains.prof data/demo.map"
#define DUMP "tests/fixtures/totk/slow.prof.f149 data/demo.map"
#define COMPARISON                                                                                 \
    "tests/fixtures/totk/chains-after.prof tests/fixtures/totk/demo-after.map vs " DEMO

/* The options are as query_of takes them. The text of a capture is borrowed. */
struct stage *stage_text(const char *capture, const char *options);
/* Captures from memory, of which those from `first_base` on are the base. */
struct stage *stage_texts(struct words captures, size_t first_base, const char *options);
struct stage *stage_files(const char *paths, const char *options);
/* The same, but NULL if the files are refused. */
struct stage *stage_try_files(const char *paths, const char *options);
/* Takes over what load_slowly has given, and opens the first. */
struct stage *stage_growing(profile_vec profiles);
/* Offers the next, as the key loop would. False if there is none, or it is not taken. */
bool stage_grow(struct stage *s);
void stage_close(struct stage *s);
/* Draws again, at this size. */
void stage_resize(struct stage *s, int width, int height);

void stage_key(struct stage *s, struct key key);
/* Words, parted by spaces: each is the name of a key, or else text to type. */
void press(struct stage *s, const char *keys);
void type(struct stage *s, const char *text);
/* Types the line at the `:` prompt, and Enter. */
void ask(struct stage *s, const char *line);
/* On the first character of this text. */
void click_on(struct stage *s, const char *text);

/* These last until the next call. */
const char *line_at(struct stage *s, int y);
const char *line_with(struct stage *s, const char *text);
const char *query_text(struct stage *s);
/* Where the text first is. Fails the test if it is not on screen. */
struct key place_of(const struct stage *s, const char *text);
struct style style_at(const struct stage *s, const char *text);
const char *selected(const struct stage *s);

bool shows(const struct stage *s, const char *text);
void print_screen(const struct stage *s);

/* Macros, so that a failure gives the line of the test. */
#define assert_screen(s, condition) assert_true((condition) || (print_screen(s), false))
#define assert_shows(s, text) assert_screen(s, shows(s, text))
#define assert_hides(s, text) assert_screen(s, !shows(s, text))
#define assert_selected(s, name) assert_screen(s, strcmp(selected(s), name) == 0)
#define assert_row(s, text, part) assert_screen(s, strstr(line_with(s, text), part))
#define assert_query(s, options) assert_string_equal(query_text(s), options)
