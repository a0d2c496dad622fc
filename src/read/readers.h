/* Every format's reader. */
#pragma once

#include "read/reader.h"

extern const struct reader reader_totk;
