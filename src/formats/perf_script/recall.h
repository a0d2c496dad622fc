/*
 * Most records of `perf script` repeat an earlier chain, or all of one but its leaf. So the text
 * from a header to the next blank line is looked up whole, and only a new one is read line by
 * line. No byte is searched twice, so files without blank lines cost no more. A zeroed one is
 * empty.
 */
#pragma once

#include "formats/perf_script/line.h"
#include "load/reader.h"

struct script_recall {
    struct memo ids;
    VEC(struct known_chain) chains;
    uint64_t searched; /* the offset up to which blank lines have been looked for */
};

struct known_chain {
    uint32_t stack, lines;
};

/* The text of a chain that lies next in the input. */
struct paragraph {
    struct span text;
    struct digest key, callers_key;
};

/* A line that script_header takes, and the chain below it; that is empty if it was not in sight. */
struct record_note {
    struct note note;
    struct script_header header;
    struct paragraph paragraph;
};

extern const struct scanner recall_scanner;

/*
 * False if there is none. This may move the input's window, and takes nothing from it. `scanned` is
 * that of the header's note, or NULL; it saves work, and does not change the answer.
 */
bool recall_peek(struct script_recall *recall, struct input *in, const struct paragraph *scanned,
                 struct paragraph *paragraph);
/* Its first line, if that is a whole location and others follow; else empty. */
struct span recall_lone_leaf(const struct paragraph *paragraph);
/* NULL if the key is new. */
const struct known_chain *recall_find(const struct script_recall *recall, struct digest key);
void recall_keep(struct script_recall *recall, struct digest key, struct known_chain chain);
void recall_free(struct script_recall *recall);
