/* --help, made from the tables. */
#pragma once

#include <stdio.h>

void usage_brief(FILE *out);
void usage_full(FILE *out);
