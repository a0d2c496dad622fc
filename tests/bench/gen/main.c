/*
 * genprofile FORMAT SAMPLES OUT [SEED]
 *
 * Writes one run of an imaginary program in any of several formats, and prints the true answer.
 * The same arguments always give the same bytes.
 */
#include <errno.h>
#include <string.h>

#include "answer.h"
#include "base/buf.h"
#include "formats.h"

enum { MAX_SAMPLES = 100000000, OUTPUT_BUFFER_SIZE = 1 << 20 };

typedef void run_writer(FILE *out, const struct run *run);

static const struct format {
    const char *name;
    run_writer *write;
    bool has_map; /* in OUT.map */
} formats[] = {
    {"totk", write_totk, true},
    {"totk-timed", write_totk_timed, true},
    {"perf-script", write_perf_script, false},
    {"folded", write_folded, false},
    {"cpuprofile", write_cpuprofile, false},
    {"trace-event", write_trace_event, false},
    {"pprof", write_pprof, false},
};

static const struct format *format_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return &formats[i];
    return NULL;
}

static void print_usage(void)
{
    fputs("usage: genprofile FORMAT SAMPLES OUT [SEED]\nformats:", stderr);
    for (size_t i = 0; i < ARRAY_LEN(formats); i++)
        fprintf(stderr, " %s", formats[i].name);
    fputs("\n", stderr);
}

static bool parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *number)
{
    char *end;

    errno = 0;
    *number = strtoull(text, &end, 10);
    if (*text >= '0' && *text <= '9' && !*end && !errno && *number >= min && *number <= max)
        return true;
    fprintf(stderr, "genprofile: %s: expected a number from %" PRIu64 " to %" PRIu64 "\n", text,
            min, max);
    return false;
}

static bool write_file(const char *path, const char *suffix, run_writer *write,
                       const struct run *run)
{
    char *buffer = NEW_ARRAY(char, OUTPUT_BUFFER_SIZE);
    struct buf name = {0};

    buf_printf(&name, "%s%s", path, suffix);

    FILE *out = fopen(buf_text(&name), "wb");
    bool ok = out != NULL;
    if (out) {
        setvbuf(out, buffer, _IOFBF, OUTPUT_BUFFER_SIZE);
        write(out, run);
        ok = !ferror(out);
        ok = fclose(out) == 0 && ok;
    }
    if (!ok)
        fprintf(stderr, "genprofile: %s: %s\n", buf_text(&name), strerror(errno));
    buf_free(&name);
    free(buffer);
    return ok;
}

static bool generate(const struct format *format, uint32_t samples, const char *path, uint64_t seed)
{
    struct random random = {random_mix(seed)};
    struct program *program = program_new(&random);
    struct run run = run_program(program, &random, samples);
    bool ok = write_file(path, "", format->write, &run) &&
              (!format->has_map || write_file(path, ".map", write_linker_map, &run));

    if (ok)
        print_answer(&run, format->has_map);
    run_free(&run);
    program_free(program);
    return ok;
}

int main(int argc, char **argv)
{
    const struct format *format = argc == 4 || argc == 5 ? format_named(argv[1]) : NULL;
    uint64_t samples, seed = 1;

    if (!format) {
        print_usage();
        return 2;
    }
    if (!parse_number(argv[2], 1, MAX_SAMPLES, &samples) ||
        (argc == 5 && !parse_number(argv[4], 0, UINT64_MAX, &seed)))
        return 1;
    return generate(format, (uint32_t)samples, argv[3], seed) ? 0 : 1;
}
