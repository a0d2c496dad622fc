/* The options that are no part of the question: what to load or record, and what to write. */
#include "cli/args.h"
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
    {.name = "jobs", .argument = "N", AS_CALL(set_jobs),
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
