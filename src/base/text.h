/* Untrusted text on its way to a terminal or a file: decoding, escaping, measuring and quoting. */
#pragma once

#include "base/buf.h"

#define TEXT_INVALID UINT32_MAX

/* Takes one character off a span that is not empty. A bad byte is taken alone, as TEXT_INVALID. */
uint32_t text_next(struct span *rest);
/* Where the last character starts; 0 if there is none. */
size_t text_last(struct span text);
/* Writes a character as UTF-8, and returns its length. */
size_t text_encode(uint32_t code, char out[4]);
/* False for what a terminal might obey or reorder by: C0, DEL, C1, bidi controls, bad bytes. */
bool text_is_safe(uint32_t code);
bool text_is_all_safe(struct span text);
/* Appends the text with all that is not safe spelled out: \n, \x1b, \u202e. */
void text_escape(struct buf *out, struct span text);
/* The same, and spells out everything that is not ASCII as well. */
void text_escape_ascii(struct buf *out, struct span text);
/* The cells that a safe character or text takes. */
int text_char_width(uint32_t code);
int text_width(struct span text);

/* A quoted JSON string that is safe to print. Bad bytes become the text \xNN. */
void text_quote_json(struct buf *out, struct span text);
/* One word for a shell, quoted only if it must be. What is not safe is spelled out, in $'...'. */
void text_quote_shell(struct buf *out, const char *word);
