/* The real terminal: the only module that knows curses. There is one at a time. */
#pragma once

#include "tui/keys.h"
#include "view/canvas.h"

struct terminal;

/* Whether another program has turned the echo off, as sudo and ssh do to ask for a password. */
bool terminal_is_taken(void);
/* Before there are other threads, since it changes the environment. */
void terminal_expect(void);
/* Takes over the controlling terminal, whatever standard input is. Borrows the theme. */
struct terminal *terminal_open(const struct theme *theme, struct error *err);
void terminal_close(struct terminal *terminal);
/* Gives it back as it was found, for another program; and takes it over again. */
void terminal_leave(struct terminal *terminal);
void terminal_return(struct terminal *terminal);

/* Makes the canvas blank, and of the terminal's size and abilities. */
void terminal_prepare(struct terminal *terminal, struct canvas *canvas);
/* Sends only what differs from the screen. */
void terminal_show(struct terminal *terminal, const struct canvas *canvas);
/* Has the next terminal_show send everything, in case something else wrote to the screen. */
void terminal_repaint(struct terminal *terminal);

/*
 * The next key that is already there, or KEYCODE_NONE. Obeys a Ctrl-Z first. A whole paste is one
 * key, whose text lasts as long as the terminal.
 */
struct key terminal_read(struct terminal *terminal);
/*
 * Sleeps until there is a key or a signal, `other` can be read, or the time is up; each of those
 * two may be -1. Sets `key` if one came; false if the line is gone.
 */
bool terminal_wait(struct terminal *terminal, int other, int milliseconds, struct key *key);

void terminal_set_mouse(struct terminal *terminal, bool on);
/* Asks the terminal to put text on the clipboard. Nothing tells whether it did. */
void terminal_copy(struct terminal *terminal, const char *text);
