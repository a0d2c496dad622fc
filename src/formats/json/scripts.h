/*
 * Source files as modules, which keeps apart equal names in different files. A module is named by
 * as much of the path's end as tells it from the capture's other files: "app.js", "lexer/util.js".
 * So every path is announced before any mapping is asked for. A zeroed set is empty.
 */
#pragma once

#include "model/builder.h"

struct scripts {
    struct memo paths;   /* to an index in `mappings` */
    struct memo endings; /* to the number of paths that end so */
    id_vec mappings;
};

void scripts_announce(struct scripts *scripts, struct span path);
/* "" is NO_MAPPING. */
uint32_t scripts_mapping(struct scripts *scripts, struct builder *b, struct span path);
void scripts_free(struct scripts *scripts);
