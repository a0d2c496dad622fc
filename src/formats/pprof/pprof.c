/* pprof's profile.proto: recognising it, indexing its tables, and what it says of itself. */
#include "formats/pprof/pprof.h"

#include <inttypes.h>

#include "base/human.h"
#include "base/limits.h"
#include "formats/readers.h"

/* ---- Recognising it ---- */

static bool has_right_wire(const struct pb_field *field)
{
    if (field->number <= PPROF_STRING || field->number == PPROF_PERIOD_TYPE)
        return field->wire == PB_BYTES;
    return field->number >= PPROF_FIELDS || field->wire == PB_VARINT ||
           (field->number == PPROF_COMMENT && field->wire == PB_BYTES);
}

/* Whether a row of a table parses, and has the first field that such a row has. */
static bool is_convincing(const struct pb_field *row)
{
    struct pb_scanner scanner = pb_scan(row->bytes);
    struct pb_field field;
    bool has_first = false;

    while (pb_next(&scanner, &field)) {
        if (row->number == PPROF_SAMPLE_TYPE && field.wire != PB_VARINT)
            return false;
        has_first |= field.number == 1 && (field.wire == PB_VARINT || row->number == PPROF_SAMPLE);
    }
    return has_first && scanner.state == PB_OK;
}

/* There is no magic number, and the head may end anywhere, so the rows are weighed as evidence. */
static enum probe pprof_probe(struct span head)
{
    enum { ENOUGH = 3 };
    struct pb_scanner scanner = pb_scan(head);
    struct pb_field field;
    size_t good = 0, bad = 0, strings = 0;
    bool has_type = false;

    while (pb_next(&scanner, &field) && has_right_wire(&field)) {
        if (field.number == PPROF_STRING) {
            if (strings++ == 0 && field.bytes.len)
                return PROBE_NO;
            good++;
        } else if (field.number < PPROF_STRING) {
            bool convinces = is_convincing(&field);

            good += convinces;
            bad += !convinces;
            has_type |= convinces && field.number == PPROF_SAMPLE_TYPE;
        }
    }
    if (good <= bad)
        return PROBE_NO;
    if (good < ENOUGH)
        return has_type && (scanner.state == PB_CUT || !scanner.rest.len) ? PROBE_MAYBE : PROBE_NO;
    return has_type && strings ? PROBE_SURE : PROBE_LIKELY;
}

/* ---- Tables ---- */

struct span pprof_string(struct pprof *p, uint64_t index)
{
    if (index < p->strings.len)
        return p->strings.at[index];
    if (index && !p->is_cut)
        load_damage(p->ld, "string %" PRIu64 " is not in the string table", index);
    return SPAN("");
}

uint32_t pprof_text(struct pprof *p, uint64_t index)
{
    if (index >= p->strings.len)
        return builder_text(p->b, pprof_string(p, index));
    if (p->texts[index] == NO_ID)
        p->texts[index] = builder_text(p->b, p->strings.at[index]);
    return p->texts[index];
}

static void add_row(struct pprof_table *table, uint64_t id, uint64_t small, struct span message)
{
    uint32_t row = (uint32_t)table->rows.len;

    vec_push(&table->rows, message);
    if (id >= small) {
        *idmap_slot(&table->by_large_id, id) = row;
        return;
    }
    if (id >= table->by_small_id.len)
        vec_resize(&table->by_small_id, id + 1);
    table->by_small_id.at[id] = row + 1;
}

static void index_row(struct pprof *p, struct pprof_table *table, struct span message)
{
    enum { ID = 1, BYTES_PER_ID = 16 };
    uint64_t fields[ID + 1];

    if (pb_integers(message, fields, ARRAY_LEN(fields)))
        add_row(table, fields[ID], p->file.len / BYTES_PER_ID, message);
    else
        load_damage(p->ld, "byte %zu: a damaged mapping, location or function is skipped",
                    pprof_offset(p, message));
}

static void index_field(struct pprof *p, const struct pb_field *field)
{
    switch (field->number) {
    case PPROF_SAMPLE_TYPE:
        vec_push(&p->types, field->bytes);
        break;
    case PPROF_MAPPING:
        index_row(p, &p->mappings, field->bytes);
        break;
    case PPROF_LOCATION:
        index_row(p, &p->locations, field->bytes);
        break;
    case PPROF_FUNCTION:
        index_row(p, &p->functions, field->bytes);
        break;
    case PPROF_STRING:
        vec_push(&p->strings, field->bytes);
        break;
    case PPROF_PERIOD_TYPE:
        p->period_type = field->bytes;
        break;
    case PPROF_COMMENT:
        if (!pb_repeated(field, PB_VARINT, &p->comments))
            load_damage(p->ld, "the list of comments is damaged");
        break;
    default:
        if (field->number < PPROF_FIELDS)
            p->header[field->number] = field->value;
    }
}

static bool index_tables(struct pprof *p)
{
    struct pb_scanner scanner = pb_scan(p->file);
    struct pb_field field;
    size_t whole = 0;

    while (pb_next(&scanner, &field) && has_right_wire(&field)) {
        if (field.number == PPROF_STRING && field.bytes.len > LIMIT_TEXT)
            return load_fail(p->ld, "byte %zu: a string is longer than the limit of %d MiB", whole,
                             LIMIT_TEXT >> 20);
        index_field(p, &field);
        whole = pprof_offset(p, scanner.rest);
    }
    if (whole < p->file.len)
        load_damage(p->ld, "byte %zu: %s; samples and names after it are lost", whole,
                    scanner.state == PB_CUT ? "the file is cut short" : "this is no pprof field");
    else if (p->strings.len == 0)
        load_damage(p->ld, "the file ends before its string table, so nothing has a name");
    else if (p->strings.at[0].len)
        return load_fail(p->ld, "this is no pprof profile: its first string is not empty");
    p->is_cut = whole < p->file.len || p->strings.len == 0;
    p->file.len = whole;
    p->texts = mem_ids(p->strings.len);
    return true;
}

/* ---- What it says of itself ---- */

static void note_string(struct pprof *p, const char *name, uint64_t index)
{
    enum { LONGEST = 1000 };
    struct span text = span_trim(span_head(pprof_string(p, index), LONGEST));

    if (text.len && !span_starts(text, PPROF_SCALE_PREFIX))
        builder_fact(p->b, name, "%.*s", (int)text.len, text.at);
}

static void note_facts(struct pprof *p)
{
    enum { MOST_COMMENTS = 100 };
    uint64_t type[TYPE_FIELDS];

    if ((int64_t)p->header[PPROF_TIME] > 0)
        builder_fact(p->b, "recorded", "%s", human_date(p->header[PPROF_TIME]).text);
    if ((int64_t)p->header[PPROF_DURATION] > 0)
        builder_fact(p->b, "recorded for", "%s",
                     human_duration((int64_t)p->header[PPROF_DURATION]).text);
    if ((int64_t)p->header[PPROF_PERIOD] > 0 && pb_integers(p->period_type, type, TYPE_FIELDS)) {
        struct span unit = pprof_string(p, type[TYPE_UNIT]);

        builder_fact(p->b, "period", "%s %.*s", human_count((int64_t)p->header[PPROF_PERIOD]).text,
                     SPAN_BRIEF(unit));
    }
    for (size_t i = 0; i < MIN(p->comments.len, MOST_COMMENTS); i++)
        note_string(p, "comment", p->comments.at[i]);
    note_string(p, "frames dropped", p->header[PPROF_DROP_FRAMES]);
    note_string(p, "frames kept", p->header[PPROF_KEEP_FRAMES]);
    note_string(p, "documentation", p->header[PPROF_DOC_URL]);
}

static void advise(struct capture *capture)
{
    capture->advice[LACK_TIMES] = "A pprof profile holds only sums; record with perf or samply, or "
                                  "take two profiles and compare them with --base.";
    capture->advice[LACK_THREAD_IDS] =
        "Label the samples with thread_id or thread_name, as Go's pprof.Do can.";
    capture->advice[LACK_BLOCKED] =
        "A CPU profile sees only running code; take a wall-clock, goroutine or block profile.";
}

static void free_table(struct pprof_table *table)
{
    vec_free(&table->rows);
    vec_free(&table->by_small_id);
    idmap_free(&table->by_large_id);
}

static bool pprof_read(struct load *ld)
{
    struct pprof p = {.ld = ld, .b = ld->builder};
    bool ok = input_peek_all(ld->in, ld->request->symbols.max_size, &p.file) && index_tables(&p);

    if (ok) {
        advise(builder_capture(p.b));
        note_facts(&p);
        pprof_code_init(&p);
        ok = pprof_read_samples(&p);
    }
    pprof_code_free(&p.code);
    free_table(&p.mappings);
    free_table(&p.locations);
    free_table(&p.functions);
    free(p.texts);
    vec_free(&p.strings);
    vec_free(&p.types);
    vec_free(&p.comments);
    return ok;
}

const struct reader reader_pprof = {
    .name = "pprof",
    .summary = "profile.proto, from Go, Parca, Pyroscope and others",
    .probe = pprof_probe,
    .read = pprof_read,
};
