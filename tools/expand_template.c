/*
 * Usage: expand_template DATADIR <TEMPLATE >OUTPUT
 *
 * Makes a manual page or a completion script from its template. A line that is only @LIST@ becomes
 * that list; @VERSION@ and @DATADIR@ are replaced wherever they stand.
 */
#include "expand_template.h"

#include <ctype.h>

#include "io/input.h"

static const struct {
    const char *marker;
    void (*print)(void);
} lists[] = {
    {"@QUERY_OPTIONS@", list_query_options},
    {"@PROGRAM_OPTIONS@", list_program_options},
    {"@KEYS@", list_keys},
    {"@EXPORTS@", list_exports},
    {"@FORMATS@", list_formats},
    {"@SYMBOL_FILES@", list_symbol_files},
    {"@BASH@", list_for_bash},
    {"@ZSH@", list_for_zsh},
    {"@FISH@", list_for_fish},
};

/* Lets a line break after each slash, and within a name that no line would hold. */
static void put_path(const char *path)
{
    enum { LONGEST_UNBROKEN = 40 };
    size_t unbroken = 0;

    for (const char *c = path; *c; c++) {
        put_roff((char[]){*c, '\0'});
        if ((*c == '/' && c > path) || (++unbroken >= LONGEST_UNBROKEN && isascii(*c))) {
            fputs("\\:", stdout);
            unbroken = 0;
        }
    }
}

static void expand_line(struct span line, const char *datadir)
{
    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        if (span_is(line, lists[i].marker)) {
            lists[i].print();
            return;
        }
    }
    while (line.len) {
        if (span_strip_prefix(&line, "@VERSION@")) {
            put_roff(PACKAGE_VERSION);
        } else if (span_strip_prefix(&line, "@DATADIR@")) {
            put_path(datadir);
        } else {
            putchar(line.at[0]);
            line = span_from(line, 1);
        }
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    struct error err;
    struct input *in = argc == 2 ? input_open("-", NULL, &err) : NULL;

    if (!in) {
        fputs("usage: expand_template DATADIR <TEMPLATE >OUTPUT\n", stderr);
        return EXIT_FAILURE;
    }
    for (struct span line; input_line(in, &line);)
        expand_line(line, argv[1]);

    bool ok = in->state == INPUT_ENDED && fflush(stdout) == 0 && !ferror(stdout);
    if (!ok)
        perror("expand_template");
    input_close(in);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
