/* The manual's lists. */
#include "cli/args.h"
#include "expand_template.h"
#include "formats/readers.h"
#include "tui/actions.h"

void put_roff(const char *text)
{
    /* Left alone, these would be typeset as marks that cannot be pasted into a shell. */
    static const char *const escapes[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
    };

    for (const char *c = text; *c; c++) {
        if ((uint8_t)*c < ARRAY_LEN(escapes) && escapes[(uint8_t)*c])
            fputs(escapes[(uint8_t)*c], stdout);
        else
            putchar(*c);
    }
}

static void put_styled(const char *before, char font, const char *text)
{
    printf("%s\\f%c", before, font);
    put_roff(text);
    fputs("\\fR", stdout);
}

static void put_entry(const char *term, const char *text)
{
    put_styled(".TP 14\n", 'B', term);
    put_styled("\n", 'R', text);
    putchar('\n');
}

static void put_option(const struct option_row *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    put_styled("\\fB\\-\\-", 'B', option->name);
    if (option->argument)
        put_styled(" ", 'I', option->argument);
    put_styled("\n", 'R', option->help);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        put_styled(i ? ", " : ": ", 'B', option->choices[i]);
    puts(".");
}

void list_query_options(void)
{
    for (const struct option_row *option = query_options; option->name; option++)
        put_option(option);
}

void list_program_options(void)
{
    for (const struct option_row *option = program_options; option->name; option++)
        put_option(option);
}

void list_keys(void)
{
    for (const struct action *action = actions; action->help; action++) {
        if (action->name) {
            put_entry(action->keys, action->help);
            put_styled("(", 'I', action->name);
            puts(")");
        } else {
            printf(".SS %s\n", action->help);
        }
    }
}

void list_exports(void)
{
    for (size_t i = 0; export_names[i]; i++)
        put_entry(exports[i].name, exports[i].extensions);
}

void list_formats(void)
{
    for (size_t i = 0; readers[i]; i++)
        put_entry(readers[i]->name, readers[i]->summary);
}

void list_symbol_files(void)
{
    for (size_t i = 0; symfile_kinds[i]; i++)
        put_entry(symfile_kinds[i]->name, symfile_kinds[i]->summary);
}
