#include "cli/usage.h"

#include "cli/args.h"
#include "formats/readers.h"

enum { HELP_COLUMN = 24, LINE_WIDTH = 79 };

static const char synopsis[] =
    "Usage: profnav [OPTION]... FILE...\n"
    "Explore sampling profiles. Give captures and their symbol files, in any order.\n";

/* With the synopsis, it fills a screen of 24 lines. */
static const char first_page[] =
    "On a terminal it opens the explorer, where ? lists the keys and 8 says why.\n"
    "Elsewhere it prints a summary. - reads standard input.\n"
    "\n"
    "  profnav perf.data                       Open a capture, whatever its format\n"
    "  profnav game.prof game.map              With its symbols\n"
    "  profnav --pid 4242                      Watch a process, live\n"
    "  profnav --run ./app ARG...              Run a command and watch it\n"
    "  profnav new.data --base old.data        See what changed\n"
    "  profnav FILE --report why               Print the findings; or flat, tree...\n"
    "  profnav FILE --export svg -o out.svg    Write a flame graph\n"
    "\n"
    "  --focus RE, --ignore RE                 Keep or drop chains with a function\n"
    "  --thread ID|RE, --range A:B             Keep some threads, or some seconds\n"
    "  --blocked exclude                       Leave out threads that wait\n"
    "  --own                                   Charge libraries to your own code\n"
    "  --by line                               Or by address, file, module, package\n"
    "  --symbol-path DIR                       Look for symbols there too\n"
    "  --format json                           Or tsv, csv, markdown, for a report\n"
    "\n"
    "All options and formats follow. man profnav has the rest.\n";

void usage_brief(FILE *out)
{
    fprintf(out, "%sTry 'profnav --help' for the options and formats.\n", synopsis);
}

static void print_entry(FILE *out, const char *term, struct span text)
{
    int column = fprintf(out, "  %s", term);

    for (struct span word; (word = span_word(&text)).len;) {
        if (column + 1 + (int)word.len > LINE_WIDTH)
            column = fprintf(out, "\n") - 1;
        column += fprintf(out, "%*s%.*s", MAX(HELP_COLUMN - column, 1), "", (int)word.len, word.at);
    }
    fputc('\n', out);
}

static void print_option(FILE *out, const struct option_row *option)
{
    struct buf term = {0}, text = {0};

    if (option->letter)
        buf_printf(&term, "-%c, ", option->letter);
    buf_printf(&term, "--%s %s", option->name, option->argument ? option->argument : "");
    buf_puts(&text, option->help);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        buf_printf(&text, "%s %s", i ? "," : ":", option->choices[i]);
    print_entry(out, buf_text(&term), buf_span(&text));
    buf_free(&term);
    buf_free(&text);
}

void usage_full(FILE *out)
{
    fprintf(out, "%s%s\nThe question (each is also a command at the explorer's : prompt):\n",
            synopsis, first_page);
    for (const struct option_row *option = query_options; option->name; option++)
        print_option(out, option);
    fputs("\nInput and output:\n", out);
    for (const struct option_row *option = program_options; option->name; option++)
        print_option(out, option);
    fputs("\nCaptures, recognised by content, plain or compressed:\n", out);
    for (size_t i = 0; readers[i]; i++)
        print_entry(out, readers[i]->name, span_of(readers[i]->summary));
    fputs("\nSymbol files:\n", out);
    for (size_t i = 0; symfile_kinds[i]; i++)
        print_entry(out, symfile_kinds[i]->name, span_of(symfile_kinds[i]->summary));
    fputs("\nPatterns are PCRE2, and ignore case unless they hold a capital. They match\n"
          "function names; @RE matches module names. Exit status: 0 done, 1 bad input or\n"
          "a question that the capture cannot answer, 2 bad usage, 3 above --fail-above.\n",
          out);
}
