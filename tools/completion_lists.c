/* The options, as each shell's completion wants them. */
#include "cli/args.h"
#include "expand_template.h"
#include "formats/readers.h"

/* What follows an option. */
enum value { VALUE_NONE, VALUE_TEXT, VALUE_CHOICE, VALUE_FILE, VALUE_FOLDER };

struct completion {
    const char *name, *argument, *help;
    char letter; /* or 0 */
    enum value value;
    const char *choices; /* parted by spaces */
};

typedef void offer_printer(const struct completion *offer);

static enum value value_of(const struct option_row *option, bool has_choices)
{
    if (!option->argument)
        return VALUE_NONE;
    if (has_choices)
        return VALUE_CHOICE;
    if (span_ends(span_of(option->argument), "FILE"))
        return VALUE_FILE;
    return strcmp(option->argument, "DIR") == 0 ? VALUE_FOLDER : VALUE_TEXT;
}

static void offer_option(const struct option_row *option, offer_printer *print)
{
    struct buf choices = {0};

    for (size_t i = 0; option->choices && option->choices[i]; i++)
        buf_printf(&choices, "%s%s", i ? " " : "", option->choices[i]);
    for (size_t i = 0; strcmp(option->name, "input-format") == 0 && readers[i]; i++)
        buf_printf(&choices, "%s%s", i ? " " : "", readers[i]->name);
    print(&(struct completion){.name = option->name,
                               .argument = option->argument,
                               .help = option->help,
                               .letter = option->letter,
                               .value = value_of(option, choices.len > 0),
                               .choices = buf_text(&choices)});
    buf_free(&choices);
}

static void offer_all(offer_printer *print)
{
    for (size_t i = 0; args_option_at(i); i++)
        offer_option(args_option_at(i), print);
}

/* Prints text inside single quotes, with a backslash before each of the `special` characters. */
static void put_quoted(const char *text, const char *special)
{
    for (const char *c = text; *c; c++) {
        if (*c == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *c) ? "\\" : "", *c);
    }
}

static void print_bash(const struct completion *offer)
{
    static const char *const kinds[] = {"none", "text", "choice", "file", "folder"};

    printf("        [--%s]='%s %s'\n", offer->name, kinds[offer->value], offer->choices);
    if (offer->letter)
        printf("        [-%c]='%s %s'\n", offer->letter, kinds[offer->value], offer->choices);
}

static void print_zsh(const struct completion *offer)
{
    static const char *const completers[] = {"", " ", "", "_files", "_files -/"};
    bool has_value = offer->value != VALUE_NONE;

    if (offer->letter)
        printf("    '*'{-%c%s,--%s%s}'[", offer->letter, has_value ? "+" : "", offer->name,
               has_value ? "=" : "");
    else
        printf("    '*--%s%s[", offer->name, has_value ? "=" : "");
    put_quoted(offer->help, "[]\\");
    putchar(']');
    if (has_value) {
        putchar(':');
        put_quoted(offer->argument, ":\\");
        printf(":%s", completers[offer->value]);
    }
    if (offer->value == VALUE_CHOICE)
        printf("(%s)", offer->choices);
    puts("' \\");
}

static void print_fish(const struct completion *offer)
{
    static const char *const flags[] = {"", " -x", " -x", " -r -F",
                                        " -x -a '(__fish_complete_directories)'"};

    printf("complete -c profnav -l %s%s", offer->name, flags[offer->value]);
    if (offer->letter)
        printf(" -s %c", offer->letter);
    if (offer->value == VALUE_CHOICE)
        printf(" -a '%s'", offer->choices);
    fputs(" -d '", stdout);
    put_quoted(offer->help, "\\");
    puts("'");
}

void list_for_bash(void)
{
    offer_all(print_bash);
}

void list_for_zsh(void)
{
    offer_all(print_zsh);
}

void list_for_fish(void)
{
    offer_all(print_fish);
}
