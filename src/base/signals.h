/* The signals that end the program, turned into a flag so that it can clean up first. */
#pragma once

/* From now on INT, TERM, HUP and QUIT only set the flag, and interrupt system calls. */
void signals_catch(void);
/* The signal that came, or 0. */
int signals_caught(void);
void signals_forget(void);
/* If one came, dies of it. */
void signals_obey(void);
