/* The files that this process has read, so that no output ever replaces one. */
#pragma once

#include <stdbool.h>

void inputs_read_add(const char *path);
/* Whether the path leads to one of them, by whatever name. */
bool inputs_read_have(const char *path);
