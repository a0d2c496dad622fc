#include "cli/args.h"

#include <getopt.h>

#include "base/limits.h"
#include "base/text.h"
#include "formats/readers.h"

static bool add_base(void *owner, const char *value, struct error *err)
{
    struct args *args = owner;

    (void)err;
    vec_push(&args->files, (struct load_file){.path = value, .is_base = true});
    return true;
}

static bool add_map(void *owner, const char *value, struct error *err)
{
    struct args *args = owner;
    struct span module, path;

    if (!span_split(span_of(value), '=', &module, &path) || !module.len || !path.len)
        return fail_usage(err, "--map takes MODULE=FILE, as in gpudrv.dll=gpudrv.map; not '%s'",
                          value);
    vec_push(&args->files,
             (struct load_file){.path = path.at, .module = arena_copy(&args->arena, module)});
    return true;
}

static bool set_input_format(void *owner, const char *value, struct error *err)
{
    struct args *args = owner;
    struct buf known = {0};

    args->load.format = value;
    if (reader_named(readers, value))
        return true;
    for (size_t i = 0; readers[i]; i++)
        buf_printf(&known, "%s%s", i ? ", " : "", readers[i]->name);
    error_set(err, ERROR_USAGE, "--input-format takes one of %s; not '%s'", buf_text(&known),
              value);
    buf_free(&known);
    return false;
}

static bool set_max_size(void *owner, const char *value, struct error *err)
{
    struct args *args = owner;
    static const char units[] = {'K', 'M', 'G', 'T'};
    struct span number = span_of(value);
    uint64_t size;

    if (!span_strip_suffix(&number, "iB"))
        span_strip_suffix(&number, "B");
    const char *unit =
        number.len ? memchr(units, number.at[number.len - 1] & ~0x20, sizeof units) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (!span_to_u64(span_head(number, number.len - (unit != NULL)), &size) || size == 0 ||
        size > UINT64_MAX >> shift)
        return fail_usage(err, "--max-size takes a size such as 512M or 8G; not '%s'", value);
    args->load.symbols.max_size = size << shift;
    return true;
}

static bool set_fail_above(void *owner, const char *value, struct error *err)
{
    struct decimal points;

    if (decimal_parse(span_of(value), &points) != DECIMAL_OK || points.digits < 0)
        return fail_usage(err, "--fail-above takes a number of points, such as 0.5; not '%s'",
                          value);
    ((struct args *)owner)->fail_above =
        (double)points.digits / (double)decimal_power(points.scale);
    return true;
}

/* 0 for all that is no number from 1 to INT32_MAX. */
static int32_t positive(const char *text)
{
    uint64_t number;

    return span_to_u64(span_of(text), &number) && number <= INT32_MAX ? (int32_t)number : 0;
}

static bool set_jobs(void *owner, const char *value, struct error *err)
{
    struct args *args = owner;

    args->jobs = (unsigned)positive(value);
    return args->jobs ||
           fail_usage(err, "--jobs takes a number of threads, from 1; not '%s'", value);
}

static bool set_pid(void *owner, const char *value, struct error *err)
{
    struct args *args = owner;

    args->record.pid = positive(value);
    return args->record.pid ||
           fail_usage(err, "--pid takes the id of one process; not '%s'", value);
}

/* The parser has taken the rest of the line. */
static bool set_run(void *owner, const char *value, struct error *err)
{
    (void)owner;
    return *value || fail_usage(err, "--run needs a command");
}

static bool set_frequency(void *owner, const char *value, struct error *err)
{
    struct args *args = owner;

    args->record.frequency = (uint32_t)positive(value);
    return args->record.frequency ||
           fail_usage(err, "--frequency takes a number of samples a second; not '%s'", value);
}

static bool set_call_graph(void *owner, const char *value, struct error *err)
{
    enum { USUAL_COPY = 16384, LEAST_COPY = 8, MOST_COPY = 65528 };
    struct span size = span_of(value);
    uint64_t copy = span_is(size, "dwarf") ? USUAL_COPY : 0;

    if (!copy && !span_is(size, "fp") &&
        !(span_strip_prefix(&size, "dwarf,") && span_to_u64(size, &copy) && copy >= LEAST_COPY &&
          copy <= MOST_COPY))
        return fail_usage(err, "--call-graph takes fp, dwarf, or dwarf,BYTES up to %d; not '%s'",
                          MOST_COPY, value);
    ((struct args *)owner)->record.stack_copy = (uint32_t)(copy - copy % LEAST_COPY);
    return true;
}

#define OPTION_OWNER struct args

/* clang-format off */
const struct option_row program_options[] = {
    {.name = "pid", .argument = "PID", AS_CALL(set_pid), .reopens = true, .is_per_run = true,
     .records = true, .help = "Record this process, with its threads and children"},
    {.name = "run", .argument = "COMMAND", AS_CALL(set_run), .is_per_run = true, .records = true,
     .help = "Run and record this command, which is the rest of the line"},
    {.name = "waits", AS_SWITCH(record.waits), .reopens = true, .records = true,
     .help = "Record time off the CPU too"},
    {.name = "call-graph", .argument = "HOW", AS_CALL(set_call_graph), .reopens = true,
     .records = true, .help = "Find callers by frame pointers (fp), or by unwinding (dwarf)"},
    {.name = "frequency", .argument = "HZ", AS_CALL(set_frequency), .reopens = true,
     .records = true, .help = "Samples to take in a second of running (999)"},
    {.name = "save", .argument = "FILE", AS_PATH(record.save), .reopens = true, .is_per_run = true,
     .records = true, .help = "Keep the recording, as perf.data"},
    {.name = "follow", AS_SWITCH(load.follows), .reopens = true, .is_per_run = true,
     .help = "Go on reading a file that grows"},
    {.name = "duration", .argument = "T", AS_DURATION(load.duration), .reopens = true,
     .is_per_run = true, .help = "Record or follow for this long, as in 30s or 5m"},
    {.name = "window", .argument = "T", AS_DURATION(load.window), .reopens = true,
     .is_per_run = true, .help = "Keep only this much of the latest time"},
    {.name = "report", .argument = "VIEW", AS_CHOICE(report, report_names), .is_per_run = true,
     .help = "Print a report and exit"},
    {.name = "format", .argument = "FORM", AS_CHOICE(job.form, form_names),
     .help = "The form of the report"},
    {.name = "export", .argument = "KIND", AS_CHOICE(export, export_names), .is_per_run = true,
     .help = "Write the filtered profile and exit"},
    {.name = "output", .argument = "FILE", .letter = 'o', AS_PATH(job.path), .is_per_run = true,
     .help = "Where a report or export goes; written whole or not at all"},
    {.name = "top", .argument = "N", AS_LIMIT(job.top),
     .help = "Rows in a report (text: 40; other forms: all; 0: all)"},
    {.name = "chains", .argument = "N", AS_LIMIT(job.chains),
     .help = "Inclusive rows in the summary (30; 0: all)"},
    {.name = "fail-above", .argument = "POINTS", AS_CALL(set_fail_above), .is_per_run = true,
     .help = "With a base: status 3 if a share grew beyond noise by more than this"},
    {.name = "base", .argument = "FILE", AS_CALL(add_base), .reopens = true, .is_per_run = true,
     .help = "Compare with this capture. Repeat it for the capture's symbols"},
    {.name = "map", .argument = "MODULE=FILE", AS_CALL(add_map), .reopens = true,
     .is_per_run = true, .help = "Symbols for one module. Repeats"},
    {.name = "symbol-path", .argument = "DIR", AS_TEXTS(search_path), .reopens = true,
     .help = "A folder to search for symbols. Repeats"},
    {.name = "sysroot", .argument = "DIR", AS_PATH(load.symbols.sysroot), .reopens = true,
     .help = "A copy of the files of the machine that was recorded"},
    {.name = "debuginfod", AS_SWITCH(load.symbols.debuginfod), .reopens = true,
     .help = "Ask the servers of DEBUGINFOD_URLS for missing symbols"},
    {.name = "names", .argument = "FILE", AS_PATH(names_path), .reopens = true,
     .help = "Other names for functions: OLD,NEW lines, or a table from Ghidra or IDA"},
    {.name = "no-inline", AS_SWITCH(load.symbols.no_inline), .reopens = true,
     .help = "Take no source lines or inlined frames from DWARF"},
    {.name = "input-format", .argument = "NAME", AS_CALL(set_input_format), .reopens = true,
     .help = "Read captures as this format, whatever they look like"},
    {.name = "trace-args", AS_SWITCH(load.trace_args), .reopens = true,
     .help = "Tell trace slices apart by their arguments"},
    {.name = "gc-marker", .argument = "FILE", AS_PATH(load.gc_marker), .reopens = true,
     .help = "What V8's --gc-fake-mmap was set to, for a .ll log (__v8_gc__)"},
    {.name = "strict", AS_SWITCH(load.strict), .reopens = true,
     .help = "Make any warning about damaged input an error"},
    {.name = "max-size", .argument = "SIZE", AS_CALL(set_max_size), .reopens = true,
     .help = "The most to hold of a file that is read whole (2G)"},
    {.name = "jobs", .argument = "N", AS_CALL(set_jobs), .reopens = true,
     .help = "Threads to work with (as many as it has CPUs)"},
    {.name = "config", .argument = "FILE", AS_PATH(config_path), .reopens = true,
     .is_per_run = true, .help = "Read this configuration instead of your own"},
    {.name = "no-config", AS_SWITCH(no_config), .reopens = true, .is_per_run = true,
     .help = "Read neither your configuration nor any beside a capture"},
    {.name = "no-defaults", AS_SWITCH(no_defaults), .reopens = true, .is_per_run = true,
     .help = "Ignore the configuration's default options, but not the rest"},
    {.name = "help", .letter = 'h', AS_SWITCH(wants_help), .is_per_run = true,
     .help = "Print the options and exit"},
    {.name = "version", .letter = 'V', AS_SWITCH(wants_version), .is_per_run = true,
     .help = "Print the version and exit"},
    {.name = NULL},
};
/* clang-format on */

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
        if (option->apply == set_run) {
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
