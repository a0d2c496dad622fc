/*
 * These tests overrule every probe that is less than sure, so no readable file may pass one.
 * Take care: folded stacks can start with any word, and pprof has no magic number.
 */
#include "load/unsupported.h"

#include "io/probe.h"
#include "io/protobuf.h"

struct unsupported {
    const char *what, *remedy;
    struct span magic;              /* how the file starts; may be empty */
    bool (*test)(struct span head); /* must hold as well; may be NULL */
};

/* ---- Binary files ---- */

static bool has_at(struct span head, size_t offset, struct span bytes)
{
    return span_equal(span_head(span_from(head, offset), bytes.len), bytes);
}

static bool is_binary(struct span head)
{
    return memchr(head.at, '\0', head.len) != NULL;
}

static bool is_bzip2(struct span head)
{
    return has_at(head, 4, SPAN("1AY&SY")) || has_at(head, 4, SPAN("\x17rE8P\x90"));
}

/* LZ4 stores the first bytes as they are, after the headers of the frame and of the block. */
static bool is_packed_memray(struct span head)
{
    return memmem(head.at, MIN(head.len, 32), "memray", sizeof "memray") != NULL;
}

static bool is_tar(struct span head)
{
    return has_at(head, 257, SPAN("ustar")) && is_binary(head);
}

static bool is_go_trace(struct span head)
{
    return span_find(span_head(head, 16), " trace") && is_binary(span_head(head, 16));
}

/* The first buffer's first event, after the 72 bytes of its header, is a system trace header. */
static bool is_etl(struct span head)
{
    return has_at(head, 0, SPAN("\0")) &&
           (has_at(head, 72, SPAN("\2\0\2\xc0")) || has_at(head, 72, SPAN("\2\0\1\xc0")));
}

/* A trace is a list of field 1, as pprof's sample types are; but only packets have these fields. */
static bool is_perfetto(struct span head)
{
    enum { PACKET = 1, TIMESTAMP = 8, TRUSTED_UID = 3, SEQUENCE_ID = 10, ENOUGH = 8 };
    struct pb_scanner packets = pb_scan(head);
    struct pb_field packet, field;
    size_t count = 0;
    bool is_stamped = false;

    for (; count < ENOUGH && pb_next(&packets, &packet); count++) {
        struct pb_scanner fields = pb_scan(packet.bytes);

        while (pb_next(&fields, &field))
            if (field.wire == PB_VARINT &&
                (field.number == TIMESTAMP || field.number == SEQUENCE_ID ||
                 field.number == TRUSTED_UID))
                is_stamped = true;
        if (packet.number != PACKET || packet.wire != PB_BYTES || fields.state != PB_OK)
            return false;
    }
    return is_stamped && count > (packets.rest.len ? 1U : 0U) && packets.state != PB_MALFORMED;
}

/* ---- Text ---- */

/* Whether one of the first lines begins with `start`. */
static bool has_line(struct span head, const char *start)
{
    enum { MOST_LINES = 60 };

    for (int i = 0; i < MOST_LINES && head.len; i++)
        if (span_starts(span_field(&head, '\n'), start))
            return true;
    return false;
}

static bool is_massif(struct span head)
{
    return has_line(head, "time_unit: ") && has_line(head, "snapshot=");
}

/* "v 10400 3", and then the program or its command line. */
static bool is_heaptrack(struct span head)
{
    struct span first = span_field(&head, '\n');
    uint64_t version;

    return span_is(span_word(&first), "v") && span_to_hex(span_word(&first), &version) &&
           (has_line(head, "X ") || has_line(head, "x ") || has_line(head, "I "));
}

static bool is_text_hprof(struct span head)
{
    return span_find(span_field(&head, '\n'), ", created ");
}

static size_t count_commas(struct span line)
{
    size_t count = 0;

    for (size_t i = 0; i < line.len; i++)
        count += line.at[i] == ',';
    return count;
}

/* A line of titles, which has no digit, and rows that have at least its commas. */
static bool is_csv(struct span head)
{
    enum { MOST_ROWS = 20 };
    struct span titles = span_field(&head, '\n');
    size_t commas = count_commas(titles), rows = 0;

    if (commas < 2 || strcspn(titles.at, "0123456789;{[") < titles.len)
        return false;
    for (; rows < MOST_ROWS && span_trim(head).len; rows++) {
        struct span row = span_field(&head, '\n');

        if (count_commas(row) < commas || span_find(row, ";"))
            return false;
    }
    return rows > 0;
}

static bool is_v8_log(struct span head)
{
    return has_line(head, "v8-version,") || has_line(head, "shared-library,") ||
           has_line(head, "code-creation,");
}

static bool is_heapz_or_threadz(struct span head)
{
    struct span first = span_trim(span_field(&head, '\n'));

    return (span_starts(first, "--- heapz ") || span_starts(first, "--- threadz ")) &&
           span_ends(first, "---");
}

static bool is_gprof_report(struct span head)
{
    return has_line(head, "Flat profile:") && has_line(head, "Each sample counts as");
}

static bool is_perf_report(struct span head)
{
    return has_line(head, "# Samples: ") &&
           (has_line(head, "# Overhead ") || has_line(head, "# Children "));
}

static bool is_prefixed_dump(struct span head)
{
    return (span_find(head, "java.lang.Thread.State: ") && span_find(head, " \tat ")) ||
           (span_find(head, " goroutine ") && span_find(head, " [running]:") &&
            !span_find(head, ";"));
}

static bool is_backtrace(struct span head)
{
    return has_line(head, "#0  ") && has_line(head, "#1  ") && !span_find(head, ";");
}

static bool is_jhsdb(struct span head)
{
    return has_line(head, "Attaching to ") && has_line(head, "Debugger attached successfully.");
}

/* ---- Markup and JSON ---- */

/* Whether the first element has this name. <!doctype html> counts as "html". */
static bool has_root(struct span head, const char *name)
{
    struct span rest = span_trim_left(head), skipped;

    while ((span_starts(rest, "<?") || span_starts(rest, "<!")) &&
           !span_equal_nocase(span_head(rest, 14), SPAN("<!doctype html")) &&
           span_split(rest, '>', &skipped, &rest))
        rest = span_trim_left(rest);
    if (span_starts(rest, "<!"))
        return strcmp(name, "html") == 0 && memchr(rest.at, '>', rest.len);
    return span_strip_prefix(&rest, "<") && rest.len > strlen(name) &&
           span_equal_nocase(span_head(rest, strlen(name)), span_of(name)) &&
           (char_is_space(rest.at[strlen(name)]) || rest.at[strlen(name)] == '>');
}

static bool is_svg(struct span head)
{
    return has_root(head, "svg");
}

static bool is_html(struct span head)
{
    return has_root(head, "html");
}

static bool is_object_with(struct span head, const char *key, const char *another)
{
    return span_starts(span_trim_left(head), "{") && span_find(head, key) &&
           span_find(head, another);
}

static bool is_raw_gecko(struct span head)
{
    return is_object_with(head, "\"meta\"", "\"startTime\"") &&
           (span_find(head, "\"schema\"") || span_find(head, "\"stackwalk\"")) &&
           !span_find(head, "\"preprocessedProfileVersion\"") &&
           !span_find(head, "\"stringArray\"") && !span_find(head, "\"traceEvents\"");
}

static bool is_heap_snapshot(struct span head)
{
    return is_object_with(head, "\"snapshot\"", "\"node_fields\"");
}

static bool is_dhat(struct span head)
{
    return is_object_with(head, "\"dhatFileVersion\"", "\"mode\"");
}

static bool is_marshalled_stackprof(struct span head)
{
    return span_find(span_head(head, 64), "interval");
}

#define MAGIC(literal) .magic = {literal, sizeof(literal) - 1}
#define GO_PPROF "convert it with: go tool pprof -proto PROGRAM FILE >out.pb.gz"
#define UNPACK "unpack it first"
#define NO_CHAINS "it has no whole call chains; record with perf record -g instead"
#define DRAWING "open the capture or the folded stacks that it was drawn from"
#define RECORD_JFR "record with JFR instead: jcmd PID JFR.start duration=30s filename=out.jfr"
#define MEMRAY "use memray summary FILE, or memray flamegraph FILE"
#define V8_CPU "record a CPU profile with node --cpu-prof"

static const struct unsupported unsupported_kinds[] = {
    {.what = "lzma data", .remedy = "pipe it through lzcat", MAGIC("\x5d\0\0")},
    {.what = "bzip2 data", .remedy = "pipe it through bzcat", MAGIC("BZh"), .test = is_bzip2},
    {.what = "a memray capture",
     .remedy = MEMRAY,
     MAGIC("\x04\x22\x4d\x18"),
     .test = is_packed_memray},
    {.what = "lz4 data", .remedy = "pipe it through lz4cat", MAGIC("\x04\x22\x4d\x18")},
    {.what = "lzip data", .remedy = "pipe it through lzip -dc", MAGIC("LZIP\1")},
    {.what = "lzop data", .remedy = "pipe it through lzop -dc", MAGIC("\x89LZO")},
    {.what = "Snappy data", .remedy = "pipe it through snzip -dc", MAGIC("\xff\6\0\0sNaPpY")},
    {.what = "data from compress", .remedy = "pipe it through zcat", MAGIC("\x1f\x9d")},
    {.what = "a zip archive", .remedy = UNPACK, MAGIC("PK\3\4")},
    {.what = "a 7z archive", .remedy = UNPACK, MAGIC("7z\xbc\xaf\x27\x1c")},
    {.what = "a RAR archive", .remedy = UNPACK, MAGIC("Rar!\x1a\7")},
    {.what = "a tar archive", .remedy = UNPACK, .test = is_tar},
    {.what = "a Git LFS pointer",
     .remedy = "fetch the file itself with git lfs pull",
     MAGIC("version https://git-lfs.")},
    {.what = "a PNG picture", .remedy = DRAWING, MAGIC("\x89PNG")},
    {.what = "a PDF document", .remedy = DRAWING, MAGIC("%PDF-")},
    {.what = "an SVG picture", .remedy = DRAWING, .test = is_svg},
    {.what = "an HTML page",
     .remedy = "open the capture that it shows, or download the raw file",
     .test = is_html},

    {.what = "a Java heap dump (HPROF)",
     .remedy = RECORD_JFR,
     MAGIC("JAVA PROFILE 1."),
     .test = is_binary},
    {.what = "a Java HPROF report",
     .remedy = RECORD_JFR,
     MAGIC("JAVA PROFILE 1."),
     .test = is_text_hprof},
    {.what = "a memray capture", .remedy = MEMRAY, MAGIC("memray\0")},
    {.what = "Austin's binary format (MOJO)",
     .remedy = "convert it with: mojo2austin FILE out.folded",
     MAGIC("MOJ"),
     .test = is_binary},
    {.what = "a .NET nettrace",
     .remedy = "convert it with: dotnet-trace convert --format speedscope FILE",
     MAGIC("Nettrace"),
     .test = is_binary},
    {.what = "a Windows event trace (ETL)",
     .remedy =
         "on Windows, convert it with: samply import --save-only --unstable-presymbolicate FILE",
     .test = is_etl},
    {.what = "a Go execution trace",
     .remedy = "take a profile of its waits with: go tool trace -pprof=sync FILE >out.pb.gz",
     MAGIC("go 1."),
     .test = is_go_trace},
    {.what = "gprof's gmon.out", .remedy = NO_CHAINS, MAGIC("gmon\1\0\0\0")},
    {.what = "gprof's gmon.out", .remedy = NO_CHAINS, MAGIC("gmon\0\0\0\1")},
    {.what = "a Perfetto protobuf trace",
     .remedy = "convert its slices with: traceconv json FILE out.json; "
               "or its samples with: traceconv profile --perf FILE",
     .test = is_perfetto},
    {.what = "a simpleperf report",
     .remedy = "convert its perf.data with: pprof_proto_generator.py -i perf.data -o out.pb",
     MAGIC("SIMPLEPERF"),
     .test = is_binary},

    {.what = "a massif heap profile", .remedy = "use ms_print", .test = is_massif},
    {.what = "a heaptrack recording",
     .remedy = "convert it with: heaptrack_print --flamegraph-cost-type peak -F out.folded FILE",
     .test = is_heaptrack},
    {.what = "the output of Valgrind's DHAT",
     .remedy = "open it in Valgrind's dh_view.html",
     .test = is_dhat},
    {.what = "a V8 tick log",
     .remedy = V8_CPU ", or read this with node --prof-process",
     .test = is_v8_log},
    {.what = "a heapz or threadz profile", .remedy = GO_PPROF, .test = is_heapz_or_threadz},
    {.what = "a thread dump with a log's prefix on each line",
     .remedy = "take that off, as journalctl -o cat does",
     .test = is_prefixed_dump},
    {.what = "a backtrace without its thread",
     .remedy = "in gdb, use: thread apply all bt",
     .test = is_backtrace},
    {.what = "the output of jhsdb", .remedy = "use jstack PID", .test = is_jhsdb},
    {.what = "a gprof report", .remedy = NO_CHAINS, .test = is_gprof_report},
    {.what = "the output of perf report",
     .remedy = "open its perf.data, or the output of perf script",
     .test = is_perf_report},
    {.what = "a V8 heap snapshot",
     .remedy = "open it in Chrome's DevTools, or record a heap profile with node --heap-prof",
     .test = is_heap_snapshot},
    {.what = "a stackprof profile in Ruby's Marshal form",
     .remedy = "convert it with: stackprof --json FILE >out.json",
     MAGIC("\4\10{"),
     .test = is_marshalled_stackprof},
    {.what = "a raw Gecko profile",
     .remedy = "load it in the Firefox Profiler, and save it from there",
     .test = is_raw_gecko},
    {.what = "a CSV table",
     .remedy = "open the capture that it was exported from, or rewrite its rows as folded stacks: "
               "main;parse;lex 42",
     .test = is_csv},
};

bool unsupported_refuse(struct span head, struct error *err)
{
    for (size_t i = 0; i < ARRAY_LEN(unsupported_kinds); i++) {
        const struct unsupported *kind = &unsupported_kinds[i];

        if (has_at(head, 0, kind->magic) && (!kind->test || kind->test(head))) {
            error_set(err, ERROR_INPUT, "this is %s, which is not read; %s", kind->what,
                      kind->remedy);
            return true;
        }
    }
    return false;
}

#define DEEP_IN_A_LOG "a dump far down a log needs --input-format thread-dump; "
#define NEXT_STEP                                                                                  \
    "if it is a capture, name its format with --input-format; "                                    \
    "man profnav-formats says how to record one"

void unsupported_refuse_unknown(struct span head, struct error *err)
{
    struct span text = span_trim(head);

    if (text.len == 0)
        error_set(err, ERROR_INPUT, "the file is empty");
    else if (is_binary(head))
        error_set(err, ERROR_INPUT, "this looks like binary data of no known kind; " NEXT_STEP);
    else
        error_set(err, ERROR_INPUT,
                  "this looks like %s of no known kind, starting '%.*s'; %s" NEXT_STEP,
                  text.at[0] == '{' || span_starts(text, "[{") ? "JSON" : "text",
                  (int)MIN(strcspn(text.at, "\r\n"), 30), text.at,
                  head.len < PROBE_BYTES ? "" : DEEP_IN_A_LOG);
}
