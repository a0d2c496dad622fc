#include "cli/args.h"

#include <getopt.h>

#include "base/limits.h"
#include "base/text.h"
#include "formats/readers.h"

const struct option_row *args_option_at(size_t index)
{
    size_t of_query = 0;

    while (query_options[of_query].name)
        of_query++;
    if (index < of_query)
        return &query_options[index];
    return program_options[index - of_query].name ? &program_options[index - of_query] : NULL;
}

const struct option_row *args_option_named(struct span name)
{
    const struct option_row *of_query = option_named(query_options, name);

    return of_query ? of_query : option_named(program_options, name);
}

void args_init(struct args *args)
{
    *args = (struct args){.job = {.top = ROWS_DEFAULT, .chains = ROWS_DEFAULT},
                          .record.frequency = 999,
                          .load = {.readers = readers, .symbols.max_size = LIMIT_HELD}};
}

void args_free(struct args *args)
{
    vec_free(&args->files);
    vec_free(&args->said);
    arena_free(&args->arena);
}

void args_add_file(struct args *args, const char *path)
{
    vec_push(&args->files, (struct load_file){.path = path});
    vec_push(&args->said, (struct said){.value = path});
}

/* A recording that is saved is opened again as its file. --run has to come after the question. */
static void spell_command(struct args *args)
{
    const char *save = args->record.save;
    struct buf line = {0}, end = {0};

    text_quote_shell(&line, args->program);
    for (size_t i = 0; i < args->said.len; i++) {
        const struct option_row *option = args->said.at[i].option;
        const char *value = args->said.at[i].value;

        if (option && save && strcmp(option->name, "save") == 0)
            option = NULL;
        else if (option && (option->records ? save || !args_record(args)
                                            : save && strcmp(option->name, "duration") == 0))
            continue;
        if (option)
            buf_printf(&line, " --%s", option->name);
        else if (value[0] == '-' && value[1])
            value = arena_printf(&args->arena, "./%s", value);
        if (value) {
            buf_putc(&line, ' ');
            text_quote_shell(&line, value);
        }
    }
    for (char *const *word = args->record.command; word && *word && !save; word++) {
        buf_puts(&end, end.len ? " " : " --run ");
        text_quote_shell(&end, *word);
    }
    args->job.command = (struct command_line){arena_copy(&args->arena, buf_span(&line)),
                                              arena_copy(&args->arena, buf_span(&end))};
    buf_free(&line);
    buf_free(&end);
}

bool args_apply(struct args *args, const struct option_row *option, const char *value,
                struct error *err)
{
    bool is_repeated = words_have(args->given, option->name);

    args->given = words_with(&args->arena, args->given, option->name);
    if (option->argument && !value)
        return fail_usage(err, "--%s needs %s", option->name, option->argument);
    if (option_named(query_options, span_of(option->name)))
        return option_set(option, &args->query, value, &args->arena, err);
    if (!option->argument && value && strcmp(value, "off") == 0) /* it only keeps a default away */
        return !is_repeated || fail_usage(err, "--%s is given twice, once as off", option->name);
    if (!option->argument && value && strcmp(value, "on") != 0)
        return fail_usage(err, "--%s takes no value but on or off", option->name);
    if (option->reopens)
        vec_push(&args->said, (struct said){option, option->argument ? value : NULL});
    return option_set(option, args, value, &args->arena, err);
}

/* ---- Parsing ---- */

/* What getopt_long returns for a file; and for the first option, when it is given by its name. */
enum { FOUND_FILE = 1, FOUND_OPTION = 256 };

struct syntax {
    struct buf letters;
    VEC(struct option) names;
};

static struct syntax syntax_of_options(void)
{
    struct syntax syntax = {0};
    const struct option_row *option;

    buf_puts(&syntax.letters, "-:"); /* files come in their turn, and the messages are ours */
    for (size_t i = 0; (option = args_option_at(i)); i++) {
        if (option->letter)
            buf_printf(&syntax.letters, option->argument ? "%c:" : "%c::", option->letter);
        vec_push(&syntax.names, (struct option){.name = option->name,
                                                .has_arg = option->argument ? required_argument
                                                                            : optional_argument,
                                                .val = FOUND_OPTION + (int)i});
    }
    vec_push(&syntax.names, (struct option){0});
    return syntax;
}

/* NULL for an abbreviation too, whose meaning would change as options are added. */
static const struct option_row *option_found(int code, struct span word)
{
    const struct option_row *option;

    span_strip_prefix(&word, "--");
    for (size_t i = 0; (option = args_option_at(i)); i++)
        if (code == FOUND_OPTION + (int)i ? span_is(span_field(&word, '='), option->name)
                                          : option->letter && code == option->letter)
            break;
    return option;
}

static bool parse_words(struct args *args, int argc, char *const *argv, const struct syntax *syntax,
                        struct error *err)
{
    for (int word = 1, code;
         (code = getopt_long(argc, argv, syntax->letters.at, syntax->names.at, NULL)) != -1;
         word = optind) {
        bool lacks_value = code == ':';

        if (code == FOUND_FILE) {
            args_add_file(args, optarg);
            continue;
        }
        const struct option_row *option =
            option_found(lacks_value ? optopt : code, span_of(argv[word]));
        if (!option)
            return fail_usage(err, "unknown option '%s'", argv[word]);
        if (!args_apply(args, option, lacks_value ? NULL : optarg, err))
            return false;
        if (strcmp(option->name, "run") == 0) {
            char **words = arena_alloc(&args->arena, (size_t)(argc - optind + 2) * sizeof *words);

            words[0] = optarg;
            memcpy(words + 1, argv + optind, (size_t)(argc - optind + 1) * sizeof *words);
            args->record.command = words + (strcmp(optarg, "--") == 0 && words[1]);
            return true;
        }
    }
    while (optind < argc) /* after "--" */
        args_add_file(args, argv[optind++]);
    return true;
}

static bool check_recording(const struct args *args, struct error *err)
{
    const struct record_options *record = &args->record;

    for (const struct option_row *option = program_options; option->name; option++)
        if (option->records && args_have(args, option->name) && !args_record(args))
            return fail_usage(err, "--%s needs --pid or --run", option->name);
    if (record->command && record->pid)
        return fail_usage(err, "--pid and --run do not go together");
    if (record->command && record->command[0][0] == '-')
        return fail_usage(err, "--run takes the rest of the line, so options come before it");
    if (args->load.follows && args_record(args))
        return fail_usage(err, "--follow is for a file; a recording is followed anyway");
    if (args->load.duration && !args->load.follows && !args_record(args))
        return fail_usage(err, "--duration needs --pid, --run or --follow");
    if (record->save && (!*record->save || strcmp(record->save, "-") == 0))
        return fail_usage(err, "--save needs the name of a file");
    return true;
}

static bool check_options(const struct args *args, struct error *err)
{
    const char *config = args->config_path;

    if (args->job.path && !*args->job.path)
        return fail_usage(err, "-o needs the name of a file");
    if (config && (!*config || strcmp(config, "-") == 0))
        return fail_usage(err, "--config needs the name of a file");
    if (args_have(args, "export") && (args_have(args, "report") || args_have(args, "format")))
        return fail_usage(err, "--export goes with neither --report nor --format");
    return check_recording(args, err) && query_check(&args->query, err);
}

bool args_parse(struct args *args, int argc, char *const *argv, struct error *err)
{
    struct syntax syntax = syntax_of_options();

    args->program = argc ? argv[0] : "profnav";
    args->record.argv = argv;
    bool ok = parse_words(args, argc, argv, &syntax, err) && check_options(args, err);
    buf_free(&syntax.letters);
    vec_free(&syntax.names);
    return ok;
}

void args_finish(struct args *args)
{
    if (args_have(args, "export"))
        args->job.export = &exports[args->export];
    else
        args->job.report = &reports[args->report];
    const struct words asked[] = {args->query.labels, args->query.base_labels, args->query.split};
    for (size_t i = 0; i < ARRAY_LEN(asked); i++)
        for (size_t k = 0; k < asked[i].len; k++)
            args->kept_labels = words_with(&args->arena, args->kept_labels, asked[i].at[k]);
    args->load.kept_labels = args->kept_labels.at;
    args->load.kept_label_count = args->kept_labels.len;
    spell_command(args);
    args->record.duration = args->load.duration;
    args->load.is_raw = args->query.raw;
    args->load.files = args->files.at;
    args->load.file_count = args->files.len;
    args->load.symbols.search_path = args->search_path.at;
    args->load.symbols.search_path_count = args->search_path.len;
}
