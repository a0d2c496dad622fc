/* profile.proto, uncompressed, with one Sample for each stack and thread. */
#include "base/buf.h"
#include "formats.h"

enum { NANOSECONDS_PER_SAMPLE = 1000000 };

/* Field numbers. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME };

/* Places in the string table. */
enum {
    STRING_SAMPLES = 1,
    STRING_COUNT,
    STRING_CPU,
    STRING_NANOSECONDS,
    STRING_THREAD,
    STRING_THREADS,
    STRING_MODULES = STRING_THREADS + THREADS,
    STRING_FUNCTIONS = STRING_MODULES + MODULES,
};

struct encoder {
    FILE *out;
    const struct run *run;
    struct buf top, item, part; /* the messages being built, from the outside in */
    uint32_t location_ids[FRAMES], location_count;
    uint32_t function_ids[FUNCTIONS], function_count;
};

/* ---- The wire format ---- */

static void add_varint(struct buf *message, uint64_t value)
{
    for (; value > 127; value >>= 7)
        buf_putc(message, (char)(value | 128));
    buf_putc(message, (char)value);
}

static void add_int(struct buf *message, unsigned field, uint64_t value)
{
    add_varint(message, field << 3);
    add_varint(message, value);
}

static void add_bytes(struct buf *message, unsigned field, struct span bytes)
{
    add_varint(message, field << 3 | 2);
    add_varint(message, bytes.len);
    buf_add(message, bytes);
}

/* Moves the part into the item. */
static void end_part(struct encoder *e, unsigned field)
{
    add_bytes(&e->item, field, buf_span(&e->part));
    buf_clear(&e->part);
}

/* Moves the item into the profile, and writes what there is of that. */
static void end_item(struct encoder *e, unsigned field)
{
    add_bytes(&e->top, field, buf_span(&e->item));
    fwrite(e->top.at, 1, e->top.len, e->out);
    buf_clear(&e->item);
    buf_clear(&e->top);
}

/* ---- The profile ---- */

static void put_type(struct encoder *e, unsigned field, uint32_t name, uint32_t unit)
{
    add_int(&e->item, TYPE_NAME, name);
    add_int(&e->item, TYPE_UNIT, unit);
    end_item(e, field);
}

static void put_header(struct encoder *e)
{
    uint64_t ticks = (e->run->sample_count - 1) / THREADS + 1;

    put_type(e, PROFILE_SAMPLE_TYPE, STRING_SAMPLES, STRING_COUNT);
    put_type(e, PROFILE_SAMPLE_TYPE, STRING_CPU, STRING_NANOSECONDS);
    put_type(e, PROFILE_PERIOD_TYPE, STRING_CPU, STRING_NANOSECONDS);
    add_int(&e->top, PROFILE_PERIOD, NANOSECONDS_PER_SAMPLE);
    add_int(&e->top, PROFILE_DURATION, ticks * NANOSECONDS_PER_SAMPLE);
}

static void put_sample(struct encoder *e, uint32_t stack, uint32_t thread, uint64_t count)
{
    uint32_t frames[MAX_DEPTH], depth = run_unwind(e->run, stack, frames);

    for (uint32_t d = 0; d < depth; d++) {
        if (!e->location_ids[frames[d]])
            e->location_ids[frames[d]] = ++e->location_count;
        add_varint(&e->part, e->location_ids[frames[d]]);
    }
    end_part(e, SAMPLE_LOCATIONS);
    add_varint(&e->part, count);
    add_varint(&e->part, count * NANOSECONDS_PER_SAMPLE);
    end_part(e, SAMPLE_VALUES);
    add_int(&e->part, LABEL_KEY, STRING_THREAD);
    add_int(&e->part, LABEL_TEXT, STRING_THREADS + thread);
    end_part(e, SAMPLE_LABEL);
    end_item(e, PROFILE_SAMPLE);
}

static int compare_keys(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

static void put_samples(struct encoder *e)
{
    uint32_t count = e->run->sample_count;
    uint64_t *keys = NEW_ARRAY(uint64_t, count);

    for (uint32_t i = 0; i < count; i++)
        keys[i] = (uint64_t)e->run->samples[i] * THREADS + i % THREADS;
    qsort(keys, count, sizeof *keys, compare_keys);
    for (uint32_t i = 0, end = 0; i < count; i = end) {
        while (end < count && keys[end] == keys[i])
            end++;
        put_sample(e, (uint32_t)(keys[i] / THREADS), (uint32_t)(keys[i] % THREADS), end - i);
    }
    free(keys);
}

static void put_mapping(struct encoder *e, uint32_t module)
{
    add_int(&e->item, MAPPING_ID, module + 1);
    add_int(&e->item, MAPPING_START, module_base(module));
    add_int(&e->item, MAPPING_LIMIT, module_base(module) + e->run->program->module_size[module]);
    add_int(&e->item, MAPPING_FILE, STRING_MODULES + module);
    add_int(&e->item, MAPPING_HAS_FUNCTIONS, true);
    end_item(e, PROFILE_MAPPING);
}

/* Writes the function the first time that its id is asked for. */
static uint32_t function_id(struct encoder *e, uint32_t function)
{
    if (!e->function_ids[function]) {
        add_int(&e->item, FUNCTION_NAME, STRING_FUNCTIONS + e->function_count);
        e->function_ids[function] = ++e->function_count;
        add_int(&e->item, FUNCTION_ID, e->function_ids[function]);
        end_item(e, PROFILE_FUNCTION);
    }
    return e->function_ids[function];
}

static void put_location(struct encoder *e, uint32_t frame)
{
    uint32_t function = function_id(e, frame / SITES);

    add_int(&e->item, LOCATION_ID, e->location_ids[frame]);
    add_int(&e->item, LOCATION_MAPPING, frame_function(e->run->program, frame)->module + 1);
    add_int(&e->item, LOCATION_ADDRESS, frame_address(e->run->program, frame));
    add_int(&e->part, LINE_FUNCTION, function);
    add_int(&e->part, LINE_NUMBER, 10 + frame % SITES);
    end_part(e, LOCATION_LINE);
    end_item(e, PROFILE_LOCATION);
}

static void put_string(struct encoder *e, const char *text)
{
    buf_puts(&e->item, text);
    end_item(e, PROFILE_STRING);
}

/* Functions got their ids in ascending order, so their names follow in that order too. */
static void put_strings(struct encoder *e)
{
    static const char *const fixed[STRING_THREADS] = {"",    "samples",     "count",
                                                      "cpu", "nanoseconds", "thread"};

    for (size_t s = 0; s < ARRAY_LEN(fixed); s++)
        put_string(e, fixed[s]);
    for (uint32_t t = 0; t < THREADS; t++)
        put_string(e, thread_name(t).text);
    for (uint32_t m = 0; m < MODULES; m++)
        put_string(e, module_path(m).text);
    for (uint32_t f = 0; f < FUNCTIONS; f++)
        if (e->function_ids[f])
            put_string(e, e->run->program->functions[f].name);
}

void write_pprof(FILE *out, const struct run *run)
{
    struct encoder *e = NEW(struct encoder);

    e->out = out;
    e->run = run;
    put_header(e);
    put_samples(e);
    for (uint32_t m = 0; m < MODULES; m++)
        put_mapping(e, m);
    for (uint32_t frame = 0; frame < FRAMES; frame++)
        if (e->location_ids[frame])
            put_location(e, frame);
    put_strings(e);
    buf_free(&e->top);
    buf_free(&e->item);
    buf_free(&e->part);
    free(e);
}
