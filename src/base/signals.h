/* The signals that end or stop the program, turned into flags so that it can clean up first. */
#pragma once

#include <stdbool.h>

/* From now on INT, TERM, HUP and QUIT only set the flag, and interrupt system calls. */
void signals_catch(void);
/* The same, but the first INT or TERM only ends an input that has no end of its own. */
void signals_end_input(void);
bool signals_have_ended_input(void);
/* The signal that came, or 0. */
int signals_caught(void);
/* If one came, dies of it. */
void signals_obey(void);

/* From now on TSTP only sets a flag, and system calls other than poll carry on. */
void signals_catch_stop(void);
bool signals_want_stop(void);
/* Stops as TSTP would have, and returns once the program is continued. */
void signals_stop(void);
