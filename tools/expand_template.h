/* The lists that `expand_template` makes from the program's tables. Each prints whole lines. */
#pragma once

#include <stdio.h>

/* For the manual, in roff. */
void list_query_options(void);
void list_program_options(void);
void list_keys(void);
void list_exports(void);
void list_formats(void);
void list_symbol_files(void);
/* Prints text so that roff shows it as it is. */
void put_roff(const char *text);

/* For the completions, each in its shell's language. */
void list_for_bash(void);
void list_for_zsh(void);
void list_for_fish(void);
