#include "cli/args.h"

#include "base/limits.h"
#include "base/text.h"
#include "load/reader.h"

#define APPLY(name)                                                                                \
    static bool name(struct args *args, const struct option_info *info __attribute__((unused)),    \
                     const char *value __attribute__((unused)),                                    \
                     struct error *err __attribute__((unused)))

APPLY(set_report)
{
    int choice = option_choose(info, value, err);

    args->job.report = choice < 0 ? NULL : &reports[choice];
    return choice >= 0;
}

APPLY(set_export)
{
    int choice = option_choose(info, value, err);

    args->job.export = choice < 0 ? NULL : &exports[choice];
    return choice >= 0;
}

APPLY(set_form)
{
    int choice = option_choose(info, value, err);

    args->job.form = (enum form)MAX(choice, 0);
    args->form_given = true;
    return choice >= 0;
}

APPLY(set_output)
{
    args->job.path = value;
    return *value || fail_usage(err, "-o needs the name of a file");
}

static bool parse_rows(const struct option_info *info, const char *value, int64_t *rows,
                       struct error *err)
{
    return (span_to_i64(span_of(value), rows) && *rows >= 0) ||
           fail_usage(err, "--%s takes a number of rows, or 0 for all; not '%s'", info->name,
                      value);
}

APPLY(set_top)
{
    return parse_rows(info, value, &args->job.top, err);
}

APPLY(set_chains)
{
    return parse_rows(info, value, &args->job.chains, err);
}

APPLY(add_base)
{
    vec_push(&args->files, (struct load_file){.path = value, .is_base = true});
    return true;
}

APPLY(add_map)
{
    struct span module, path;

    if (!span_split(span_of(value), '=', &module, &path) || !module.len || !path.len)
        return fail_usage(err, "--map takes MODULE=FILE, as in gpudrv.dll=gpudrv.map; not '%s'",
                          value);
    vec_push(&args->files,
             (struct load_file){.path = path.at, .module = arena_copy(&args->arena, module)});
    return true;
}

APPLY(add_search_path)
{
    vec_push(&args->search_path, value);
    return true;
}

APPLY(set_sysroot)
{
    args->load.symbols.sysroot = value;
    return true;
}

APPLY(set_no_inline)
{
    return args->load.symbols.no_inline = true;
}

APPLY(set_input_format)
{
    struct buf known = {0};

    args->load.format = value;
    if (reader_named(value))
        return true;
    for (size_t i = 0; readers[i]; i++)
        buf_printf(&known, "%s%s", i ? ", " : "", readers[i]->name);
    error_set(err, ERROR_USAGE, "--input-format takes one of %s; not '%s'", buf_text(&known),
              value);
    buf_free(&known);
    return false;
}

APPLY(set_max_size)
{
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

APPLY(set_strict)
{
    return args->load.strict = true;
}

APPLY(set_trace_args)
{
    return args->load.trace_args = true;
}

APPLY(set_gc_marker)
{
    args->load.gc_marker = value;
    return true;
}

APPLY(set_config)
{
    args->config_path = value;
    return (*value && strcmp(value, "-") != 0) ||
           fail_usage(err, "--config needs the name of a file");
}

APPLY(set_no_config)
{
    return args->no_config = true;
}

APPLY(set_no_defaults)
{
    return args->no_defaults = true;
}

APPLY(set_help)
{
    return args->wants_help = true;
}

APPLY(set_version)
{
    return args->wants_version = true;
}

/* clang-format off */
const struct program_option program_options[] = {
    {{"report", "VIEW", "Print a report and exit", report_names}, 0, false, set_report},
    {{"format", "FORM", "The form of the report", form_names}, 0, false, set_form},
    {{"export", "KIND", "Write the filtered profile and exit", export_names}, 0, false, set_export},
    {{"output", "FILE", "Where a report or export goes; written whole or not at all", NULL},
     'o', false, set_output},
    {{"top", "N", "Rows in a report (text: 40; other forms: all; 0: all)", NULL},
     0, false, set_top},
    {{"chains", "N", "Inclusive rows in the summary (30; 0: all)", NULL}, 0, false, set_chains},
    {{"base", "FILE", "Compare with this capture. Repeat it for the capture's symbols", NULL},
     0, true, add_base},
    {{"map", "MODULE=FILE", "Symbols for one module. Repeats", NULL}, 0, true, add_map},
    {{"symbol-path", "DIR", "A folder to search for symbols. Repeats", NULL},
     0, true, add_search_path},
    {{"sysroot", "DIR", "A copy of the files of the machine that was recorded", NULL},
     0, true, set_sysroot},
    {{"no-inline", NULL, "Take no source lines or inlined frames from DWARF", NULL},
     0, true, set_no_inline},
    {{"input-format", "NAME", "Read captures as this format, whatever they look like", NULL},
     0, true, set_input_format},
    {{"trace-args", NULL, "Tell trace slices apart by their arguments", NULL},
     0, true, set_trace_args},
    {{"gc-marker", "FILE", "What V8's --gc-fake-mmap was set to, for a .ll log (__v8_gc__)", NULL},
     0, true, set_gc_marker},
    {{"strict", NULL, "Make any warning about damaged input an error", NULL}, 0, true, set_strict},
    {{"max-size", "SIZE", "The most to hold of a file that is read whole (2G)", NULL},
     0, true, set_max_size},
    {{"config", "FILE", "Read this configuration instead of your own", NULL}, 0, true, set_config},
    {{"no-config", NULL, "Read neither your configuration nor any beside a capture", NULL},
     0, true, set_no_config},
    {{"no-defaults", NULL, "Ignore the configuration's default options, but not the rest", NULL},
     0, true, set_no_defaults},
    {{"help", NULL, "Print the options and exit", NULL}, 'h', false, set_help},
    {{"version", NULL, "Print the version and exit", NULL}, 'V', false, set_version},
    {{NULL, NULL, NULL, NULL}, 0, false, NULL},
};
/* clang-format on */

void args_init(struct args *args)
{
    *args = (struct args){.job = {.top = ROWS_DEFAULT, .chains = ROWS_DEFAULT},
                          .load.symbols.max_size = LIMIT_HELD};
}

void args_free(struct args *args)
{
    vec_free(&args->files);
    vec_free(&args->search_path);
    buf_free(&args->command);
    arena_free(&args->arena);
}

static void add_to_command(struct args *args, const char *word)
{
    buf_separate(&args->command, " ");
    text_quote_shell(&args->command, word);
}

void args_add_file(struct args *args, const char *path)
{
    vec_push(&args->files, (struct load_file){.path = path});
    add_to_command(args,
                   path[0] == '-' && path[1] ? arena_printf(&args->arena, "./%s", path) : path);
}

static const struct program_option *find_program_option(struct span name, bool is_letter)
{
    for (const struct program_option *option = program_options; option->info.name; option++)
        if (is_letter ? name.at[0] == option->letter : span_is(name, option->info.name))
            return option;
    return NULL;
}

const struct option_info *args_option_named(struct span name)
{
    const struct query_option *of_query = query_option_named(name);
    const struct program_option *of_program = find_program_option(name, false);

    return of_query ? &of_query->info : of_program ? &of_program->info : NULL;
}

bool args_apply(struct args *args, const struct option_info *info, const char *value,
                struct error *err)
{
    const struct query_option *of_query = query_option_named(span_of(info->name));
    const struct program_option *of_program = find_program_option(span_of(info->name), false);
    bool is_repeated = words_have(args->given, info->name);

    args->given = words_with(&args->arena, args->given, info->name);
    if (info->argument && !value)
        return fail_usage(err, "--%s needs %s", info->name, info->argument);
    if (of_query)
        return query_set(&args->query, of_query, value, &args->arena, err);
    if (!info->argument && value && strcmp(value, "off") == 0) /* it only keeps a default away */
        return !is_repeated || fail_usage(err, "--%s is given twice, once as off", info->name);
    if (!info->argument && value && strcmp(value, "on") != 0)
        return fail_usage(err, "--%s takes no value but on or off", info->name);
    if (of_program->is_of_load) {
        buf_printf(&args->command, " --%s", info->name);
        if (info->argument)
            add_to_command(args, value);
    }
    return of_program->apply(args, info, value, err);
}

/* Takes the option at **next, and its value. */
static bool parse_option(struct args *args, char *const **next, struct error *err)
{
    const char *word = *(*next)++;
    bool is_letter = word[1] != '-';
    struct span name = span_of(word + (is_letter ? 1 : 2)), attached = {0};

    if (!is_letter)
        span_split(name, '=', &name, &attached);
    else if (name.len > 1)
        attached = span_from(name, 1);

    const struct program_option *by_letter = is_letter ? find_program_option(name, true) : NULL;
    const struct option_info *info = by_letter   ? &by_letter->info
                                     : is_letter ? NULL
                                                 : args_option_named(name);
    if (!info)
        return fail_usage(err, "unknown option '%s'", word);
    return args_apply(args, info, attached.at || !info->argument ? attached.at : *(*next)++, err);
}

bool args_parse(struct args *args, int argc, char *const *argv, struct error *err)
{
    bool only_files = false;

    add_to_command(args, argc ? argv[0] : "profnav");
    for (char *const *next = argv + 1; next < argv + argc;) {
        if (only_files || (*next)[0] != '-' || (*next)[1] == '\0') {
            args_add_file(args, *next++);
        } else if (strcmp(*next, "--") == 0) {
            only_files = true;
            next++;
        } else if (!parse_option(args, &next, err)) {
            return false;
        }
    }
    if (args->job.export && (args->job.report || args->form_given))
        return fail_usage(err, "--export goes with neither --report nor --format");
    return true;
}

void args_finish(struct args *args)
{
    args->load.files = args->files.at;
    args->load.file_count = args->files.len;
    args->load.symbols.search_path = args->search_path.at;
    args->load.symbols.search_path_count = args->search_path.len;
}
