/* The syntax of processed Firefox Profiler files. */
#include "formats/firefox/firefox.h"

#include "formats/json/document.h"
#include "formats/readers.h"
#include "io/json_slabs.h"

static const struct {
    const char *table, *key;
    int scale;
} columns[FIREFOX_COLUMN_COUNT] = {
    [SAMPLE_STACK] = {"samples", "stack", 0},
    [SAMPLE_TIME] = {"samples", "time", FROM_MILLISECONDS},
    [SAMPLE_TIME_DELTA] = {"samples", "timeDeltas", FROM_MILLISECONDS},
    [SAMPLE_CPU_DELTA] = {"samples", "threadCPUDelta", 3}, /* a fraction is not none */
    [STACK_FRAME] = {"stackTable", "frame", 0},
    [STACK_PREFIX] = {"stackTable", "prefix", 0},
    [STACK_PREFIX_OFFSET] = {"stackTable", "prefixOffset", 0},
    [FRAME_FUNC] = {"frameTable", "func", 0},
    [FRAME_FLAGS] = {"frameTable", "flags", 0},
    [FRAME_ADDRESS] = {"frameTable", "address", 0},
    [FRAME_INLINE_DEPTH] = {"frameTable", "inlineDepth", 0},
    [FRAME_CATEGORY] = {"frameTable", "category", 0},
    [FRAME_LINE] = {"frameTable", "line", 0},
    [FRAME_LIB] = {"frameTable", "lib", 0},
    [FRAME_NATIVE_SYMBOL] = {"frameTable", "nativeSymbol", 0},
    [FUNC_NAME] = {"funcTable", "name", 0},
    [FUNC_RESOURCE] = {"funcTable", "resource", 0},
    [FUNC_FILE] = {"funcTable", "fileName", 0},
    [FUNC_SOURCE] = {"funcTable", "source", 0},
    [FUNC_LINE] = {"funcTable", "lineNumber", 0},
    [FUNC_COLUMN] = {"funcTable", "columnNumber", 0},
    [RESOURCE_NAME] = {"resourceTable", "name", 0},
    [RESOURCE_TYPE] = {"resourceTable", "type", 0},
    [RESOURCE_LIB] = {"resourceTable", "lib", 0},
    [NATIVE_SYMBOL_ADDRESS] = {"nativeSymbols", "address", 0},
    [SOURCE_FILE] = {"sources", "filename", 0},
};

static void free_tables(struct firefox_tables *tables)
{
    for (size_t i = 0; i < FIREFOX_COLUMN_COUNT; i++)
        vec_free(&tables->columns[i]);
    vec_free(&tables->strings);
    vec_free(&tables->libs);
}

/* ---- Tables ---- */

static bool column_member(struct firefox *f, struct firefox_tables *tables, const char *table,
                          struct span key)
{
    for (size_t i = 0; i < FIREFOX_COLUMN_COUNT; i++) {
        if (span_is(key, columns[i].key) && strcmp(table, columns[i].table) == 0) {
            take_numbers(f->json, columns[i].scale, &tables->columns[i]);
            return true;
        }
    }
    f->is_raw |= span_is(key, "schema");
    return false;
}

static void read_strings(struct firefox *f, id_vec *strings)
{
    if (json_array(f->json))
        while (json_element(f->json))
            vec_push(strings, take_text(f->json, &f->strings));
}

static void read_lib(struct firefox *f, struct firefox_tables *tables)
{
    struct firefox_lib lib = {0};
    struct span key;
    bool is_object = json_object(f->json);

    while (is_object && json_member(f->json, &key)) {
        if (span_is(key, "name"))
            lib.name = take_text(f->json, &f->strings);
        else if (span_is(key, "path"))
            lib.path = take_text(f->json, &f->strings);
        else if (span_is(key, "codeId"))
            lib.code_id = take_text(f->json, &f->strings);
        else if (span_is(key, "debugName"))
            lib.debug_name = take_text(f->json, &f->strings);
        else if (span_is(key, "breakpadId"))
            lib.debug_id = take_text(f->json, &f->strings);
        else
            json_skip(f->json);
    }
    vec_push(&tables->libs, lib);
}

static bool tables_member(struct firefox *f, struct firefox_tables *tables, struct span key)
{
    struct json *j = f->json;
    const char *table = NULL;

    for (size_t i = 0; i < FIREFOX_COLUMN_COUNT && !table; i++)
        table = span_is(key, columns[i].table) ? columns[i].table : NULL;
    if (table) {
        if (json_object(j))
            while (json_member(j, &key))
                if (!column_member(f, tables, table, key))
                    json_skip(j);
    } else if (span_is(key, "stringArray") || span_is(key, "stringTable")) {
        read_strings(f, &tables->strings);
    } else if (span_is(key, "libs")) {
        if (json_array(j))
            while (json_element(j))
                read_lib(f, tables);
    } else {
        return false;
    }
    return true;
}

/* ---- Threads ---- */

static void read_weights(struct firefox *f, struct firefox_thread *thread)
{
    if (!json_array(f->json))
        return;
    while (json_element(f->json)) {
        struct decimal weight = decimal_whole(1);

        json_decimal(f->json, &weight);
        if (!f->json->state)
            vec_push(&thread->weights, weight);
    }
}

static void read_samples(struct firefox *f, struct firefox_thread *thread)
{
    struct span key;

    if (!json_object(f->json))
        return;
    f->has_threads = true;
    while (json_member(f->json, &key)) {
        if (span_is(key, "weight"))
            read_weights(f, thread);
        else if (span_is(key, "weightType"))
            thread->weight_type = take_text(f->json, &f->strings);
        else if (!column_member(f, &thread->tables, "samples", key))
            json_skip(f->json);
    }
}

static void read_thread(struct firefox *f)
{
    struct firefox_thread thread = {0};
    struct json *j = f->json;
    struct span key;

    while (json_member(j, &key)) {
        if (span_is(key, "name"))
            thread.name = take_text(j, &f->strings);
        else if (span_is(key, "processName"))
            thread.process = take_text(j, &f->strings);
        else if (span_is(key, "pid"))
            thread.pid = take_text(j, &f->strings);
        else if (span_is(key, "tid"))
            thread.tid = take_text(j, &f->strings);
        else if (span_is(key, "samples"))
            read_samples(f, &thread);
        else if (!tables_member(f, &thread.tables, key))
            json_skip(j);
    }
    if (thread.tables.columns[SAMPLE_STACK].len) {
        vec_push(&f->threads, thread);
    } else {
        free_tables(&thread.tables);
        vec_free(&thread.weights);
    }
}

/* ---- The document ---- */

static void read_category(struct firefox *f)
{
    struct span key;
    uint32_t name = 0;

    if (json_object(f->json))
        while (json_member(f->json, &key)) {
            if (span_is(key, "name"))
                name = take_text(f->json, &f->strings);
            else
                json_skip(f->json);
        }
    vec_push(&f->categories, name);
}

static void read_units(struct firefox *f)
{
    struct span key, unit;

    if (json_object(f->json))
        while (json_member(f->json, &key)) {
            if (span_is(key, "time"))
                f->has_no_clock = json_text(f->json, &unit) && span_is(unit, "bytes");
            else
                json_skip(f->json);
        }
}

static void read_meta(struct firefox *f)
{
    struct json *j = f->json;
    struct span key;

    if (!json_object(j))
        return;
    while (json_member(j, &key)) {
        if (span_is(key, "product"))
            f->product = take_text(j, &f->strings);
        else if (span_is(key, "oscpu"))
            f->system = take_text(j, &f->strings);
        else if (span_is(key, "interval"))
            f->interval = take_text(j, &f->strings);
        else if (span_is(key, "preprocessedProfileVersion"))
            json_integer(j, &f->version);
        else if (span_is(key, "sampleUnits"))
            read_units(f);
        else if (!span_is(key, "categories"))
            json_skip(j);
        else if (json_array(j))
            while (json_element(j))
                read_category(f);
    }
    f->has_threads |= f->version != 0;
}

static bool document_member(struct firefox *f, struct span key)
{
    if (span_is(key, "meta"))
        read_meta(f);
    else if (span_is(key, "libs"))
        tables_member(f, &f->shared, key);
    else if (!span_is(key, "threads"))
        return false;
    else if (json_array(f->json))
        while (json_element(f->json))
            if (json_object(f->json))
                read_thread(f);
    return true;
}

/* ---- The reader ---- */

static void *firefox_open(struct json_document *document)
{
    struct firefox *state = NEW(struct firefox);

    state->ld = document->ld;
    state->json = &document->json;
    return state;
}

static bool firefox_take(void *state, enum json_place place, struct span key)
{
    struct firefox *f = state;

    if (place == JSON_IN_SHARED)
        return tables_member(f, &f->shared, key);
    return place == JSON_AT_TOP && document_member(f, key);
}

static enum probe firefox_claim(const void *state)
{
    const struct firefox *f = state;

    return f->has_threads ? PROBE_LIKELY : PROBE_NO;
}

static void firefox_close(void *state)
{
    struct firefox *f = state;

    for (size_t i = 0; i < f->threads.len; i++) {
        free_tables(&f->threads.at[i].tables);
        vec_free(&f->threads.at[i].weights);
    }
    free_tables(&f->shared);
    vec_free(&f->threads);
    vec_free(&f->categories);
    strtab_free(&f->strings);
    free(f);
}

/* Lines and bytes in messages are those of the unpacked text, so its name says that. */
static bool firefox_read(struct load *ld)
{
    struct span file;

    if (!json_slabs_recognise(input_peek(ld->in, PROBE_BYTES)))
        return json_document_read(ld);
    if (!input_peek_all(ld->in, ld->request->symbols.max_size, &file))
        return false;

    struct load unpacked = *ld;
    struct buf name = {0};
    buf_printf(&name, "%s (unpacked)", ld->in->name);
    unpacked.in = json_slabs_open(name.at, file, ld->progress);
    unpacked.in->rereadable = ld->in->rereadable;

    bool ok = json_document_read(&unpacked);
    if (unpacked.in->state == INPUT_FAILED) {
        input_fail(ld->in, "%s", unpacked.in->error.text);
        ld->in->error.kind = unpacked.in->error.kind;
    }
    input_close(unpacked.in);
    buf_free(&name);
    return ok;
}

static enum probe firefox_probe(struct span head)
{
    static const char *const sure[] = {"preprocessedProfileVersion", "funcTable", NULL};

    return json_slabs_recognise(head) ? PROBE_SURE : json_document_probe(head, sure, "stackTable");
}

static const struct json_format firefox_json = {
    .open = firefox_open,
    .take = firefox_take,
    .claim = firefox_claim,
    .build = firefox_build,
    .close = firefox_close,
};

const struct reader reader_firefox = {
    .name = "firefox",
    .summary = "processed Firefox Profiler JSON or .jslb, from samply, Firefox and Vernier",
    .probe = firefox_probe,
    .read = firefox_read,
    .json = &firefox_json,
};
