/* Running without the explorer: load, write one report or export, and say what went wrong. */
#pragma once

#include "cli/args.h"

bool batch_run(const struct args *args, const struct rules *rules, struct error *err);
/* Prints "profnav: text" on standard error, with the text escaped. */
void batch_say(const char *text);
