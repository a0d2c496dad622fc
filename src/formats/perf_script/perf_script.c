/* The records of `perf script`: a header, then a frame to a line. */
#include "formats/perf_script/model.h"
#include "formats/perf_script/probe.h"
#include "formats/perf_script/recall.h"
#include "formats/readers.h"

enum { MOST_INLINED = 1000 };

struct record {
    bool is_open;
    struct script_sample sample;
    uint32_t stack;     /* NO_ID while its frames are text */
    bool frame_in_head; /* its one frame is from the header, and yields to a chain */
    size_t inlined;     /* lines that wait for the frame that they are inlined into */
    bool saw_blank;
    /* The text to remember it by, if its last line proves to end at `text_end`. */
    struct paragraph paragraph;
    bool has_lone_leaf;
    uint64_t text_end, last_end, first_line, last_line;
};

struct script {
    struct load *ld;
    struct script_model model;
    enum script_layout layout;
    bool has_chains, has_modules;
    bool is_adrift; /* frames now belong to a header that was damaged */
    struct record record;
    struct chain_text chain;
    struct script_recall recall;
};

/* ---- Chains ---- */

static uint32_t resolve_chain(struct script *s, uint32_t caller)
{
    return chain_text_stack(&s->chain, s->ld->builder, caller, script_model_location, &s->model);
}

/* `scanned` may be NULL. */
static bool recall_chain(struct script *s, const struct paragraph *scanned)
{
    struct input *in = s->ld->in;
    struct record *record = &s->record;
    struct paragraph *next = &record->paragraph;
    struct known_chain chain;

    if (record->sample.context.event == NO_ID || !recall_peek(&s->recall, in, scanned, next))
        return true;

    const struct known_chain *known = recall_find(&s->recall, next->key);
    struct span leaf = known ? SPAN("") : recall_lone_leaf(next);
    if (known) {
        chain = *known;
    } else if (leaf.len && (known = recall_find(&s->recall, next->callers_key))) {
        if (!chain_text_add(&s->chain, s->ld, leaf))
            return false;
        chain = (struct known_chain){resolve_chain(s, known->stack), known->lines + 1};
        recall_keep(&s->recall, next->key, chain);
    } else {
        record->text_end = input_offset(in) + next->text.len;
        record->first_line = in->line;
        record->has_lone_leaf = leaf.len > 0;
        return true;
    }
    record->stack = chain.stack;
    in->line += chain.lines;
    input_take(in, next->text.len);
    return true;
}

static void remember_chain(struct script *s)
{
    const struct record *record = &s->record;
    struct known_chain chain = {record->stack, (uint32_t)(record->last_line - record->first_line)};

    recall_keep(&s->recall, record->paragraph.key, chain);
    if (record->has_lone_leaf) {
        chain.stack = builder_caller(s->ld->builder, chain.stack);
        chain.lines--;
        recall_keep(&s->recall, record->paragraph.callers_key, chain);
    }
}

/* ---- Records ---- */

static void drop_record(struct script *s)
{
    chain_text_clear(&s->chain);
    s->record.is_open = false;
}

static void close_record(struct script *s)
{
    struct record *record = &s->record;

    if (!record->is_open || record->sample.context.event == NO_ID) {
        drop_record(s);
        return;
    }
    if (record->stack == NO_ID)
        record->stack = resolve_chain(s, EMPTY_STACK);
    if (record->text_end && record->text_end == record->last_end)
        remember_chain(s);
    record->is_open = false;
    script_model_add(&s->model, &record->sample, record->stack);
}

static void open_record(struct script *s, const struct script_header *header)
{
    close_record(s);
    s->is_adrift = false;
    s->record = (struct record){
        .is_open = true,
        .sample = script_model_sample(&s->model, header),
        .stack = NO_ID,
        .frame_in_head = header->frame.len > 0,
    };
}

static bool cut_short(struct script *s)
{
    load_skip(s->ld, "the file is cut short in this record, which is skipped");
    drop_record(s);
    return true;
}

static bool on_header(struct script *s, const struct script_header *header,
                      const struct paragraph *scanned)
{
    if (s->ld->in->unterminated && (s->has_chains || s->has_modules) &&
        !script_has_module(header->frame)) {
        close_record(s);
        return cut_short(s);
    }
    open_record(s, header);
    if (header->frame.len == 0)
        return recall_chain(s, scanned);
    s->has_modules = s->has_modules || script_has_module(header->frame);
    s->record.inlined = span_ends(header->frame, " (inlined)");
    return chain_text_add(&s->chain, s->ld, header->frame);
}

static void note_line(struct script *s)
{
    s->record.last_end = input_offset(s->ld->in);
    s->record.last_line = s->ld->in->line;
    s->record.saw_blank = false;
}

static bool on_frame(struct script *s, struct span line)
{
    struct record *record = &s->record;
    struct script_header none;

    if (s->layout == LAYOUT_BARE && (!record->is_open || record->saw_blank) &&
        script_bare_header(SPAN(""), &none))
        open_record(s, &none);
    if (!record->is_open || record->stack != NO_ID) {
        if (!s->is_adrift)
            load_skip(s->ld, "skipped frames that have no header above them");
        s->is_adrift = true;
        return true;
    }
    if (s->ld->in->unterminated &&
        (s->has_modules ? !script_has_module(line) : script_is_broken_frame(line)))
        return cut_short(s);
    if (script_is_broken_frame(line)) {
        load_skip(s->ld, "skipped a damaged frame: expected 'ADDRESS SYMBOL (MODULE)'");
        record->text_end = 0;
        return true;
    }
    if (record->frame_in_head) /* that was the address of the data */
        chain_text_clear(&s->chain);
    bool joins = !record->frame_in_head && record->inlined && record->inlined < MOST_INLINED;
    record->frame_in_head = false;
    if (span_ends(line, " (inlined)"))
        record->inlined = joins ? record->inlined + 1 : 1;
    else
        record->inlined = 0;
    s->has_chains = true;
    s->has_modules = s->has_modules || script_has_module(line);
    note_line(s);
    if (joins)
        return chain_text_extend(&s->chain, s->ld, span_trim_left(line));
    return chain_text_add(&s->chain, s->ld, span_trim_left(line));
}

static bool on_source(struct script *s, struct span line)
{
    struct span text = span_trim_left(line);

    if (span_ends(line, " (inlined)"))
        s->record.inlined = s->chain.text.len - vec_last(&s->chain.pieces).start < UINT16_MAX;
    note_line(s);
    return chain_text_extend(&s->chain, s->ld, span_from(line, line.len - text.len - 1));
}

static bool on_damage(struct script *s, struct span line)
{
    bool was_header = s->record.saw_blank || !s->has_chains;

    if (was_header)
        close_record(s);
    if (s->ld->in->unterminated)
        return cut_short(s);
    line = span_trim(line);
    load_skip(s->ld, "skipped a line that is neither header nor frame: '%.*s'", SPAN_BRIEF(line));
    s->record.text_end = 0;
    return true;
}

/* One file has one set of fields, so text that merely holds a colon is no header. */
static bool fits_layout(const struct script *s, const struct script_header *header)
{
    return script_layout(header) >= MIN(s->layout, LAYOUT_IDENTIFIED);
}

static bool is_header(const struct script *s, struct span line, struct script_header *header)
{
    return s->layout == LAYOUT_BARE ? script_bare_header(line, header)
                                    : script_header(line, header) && fits_layout(s, header);
}

static bool read_line(struct script *s, struct span line)
{
    struct script_header header;

    if (line.len == 0) {
        if (s->ld->in->zeroed_line == s->ld->in->line && !s->record.saw_blank)
            drop_record(s); /* the frames that follow may be another's */
        s->record.saw_blank = true;
        return true;
    }
    if (script_is_tabbed_frame(line))
        return on_frame(s, line);

    bool may_be_source = line.at[0] == ' ' && s->chain.pieces.len;
    bool found = is_header(s, line, &header);
    if (found && s->layout != LAYOUT_BARE)
        return on_header(s, &header, NULL);
    if (line.at[0] == '#') {
        script_model_comment(&s->model, line);
        return true;
    }
    /* Without headers or chains, a lone address is a whole record. */
    if ((s->layout != LAYOUT_BARE || s->has_chains) && script_is_chain_end(line)) {
        note_line(s);
        s->record.saw_blank = true;
        return true;
    }
    if (may_be_source && script_source(line, &(struct frame_text){0}))
        return on_source(s, line);
    if (script_is_extra(line)) {
        note_line(s);
        return true;
    }
    if (found)
        return on_header(s, &header, NULL);
    return script_starts_with_address(line) ? on_frame(s, line) : on_damage(s, line);
}

static bool read_lines(struct script *s)
{
    struct input *in = s->ld->in;
    struct span line;

    for (bool ok = true; ok;) {
        const struct record_note *record = input_note(in, &recall_scanner),
                                 *later = input_later_note(in);

        if (record && later)
            memo_prefetch(&s->recall.ids, later->paragraph.key);
        if (record && s->layout != LAYOUT_BARE && fits_layout(s, &record->header)) {
            input_take_note(in, &record->note);
            ok = on_header(s, &record->header, &record->paragraph);
        } else if (input_line(in, &line)) {
            ok = read_line(s, line);
        } else {
            return true;
        }
    }
    return false;
}

static bool read_records(struct script *s)
{
    struct input *in = s->ld->in;
    struct span line, head = input_head(in);
    struct script_opening opening = script_opening(head);
    uint64_t start = input_offset(in) + (opening.start ? (size_t)(opening.start - head.at) : 0);

    while (input_offset(in) < start && input_line(in, &line)) {
        if (span_starts(line, "#"))
            script_model_comment(&s->model, line);
        else if (script_is_tabbed_frame(line))
            on_frame(s, line);
    }
    s->layout = opening.layout;
    if (!read_lines(s))
        return false;
    if (in->state == INPUT_DAMAGED && s->has_chains && !s->record.saw_blank)
        drop_record(s);
    close_record(s);
    return true;
}

static bool finish(struct script *s)
{
    bool ok = script_model_finish(&s->model);

    if (!s->has_chains)
        builder_leaves_only(s->ld->builder);
    return ok;
}

static void script_catch_up(void *script)
{
    struct script *s = script;
    struct record *record = &s->record;

    if (!perf_timelines_forget(&s->model.timelines) || !builder_needs_pruning(s->ld->builder))
        return;
    perf_timelines_prune(&s->model.timelines,
                         record->is_open && record->stack != NO_ID ? &record->stack : NULL);
    recall_free(&s->recall);
}

static bool script_conclude(void *script)
{
    struct script *s = script;
    struct perf_originals originals = perf_timelines_set_aside(&s->model.timelines);
    bool ok = finish(s);

    perf_timelines_take_back(&s->model.timelines, &originals);
    return ok;
}

static bool script_read(struct load *ld)
{
    struct script s = {.ld = ld};

    script_model_init(&s.model, ld);
    ld->state = &s;

    bool ok = read_records(&s) && finish(&s);
    script_model_free(&s.model);
    chain_text_free(&s.chain);
    recall_free(&s.recall);
    return ok;
}

const struct reader reader_perf_script = {
    .name = "perf-script",
    .summary = "the text that perf script prints, with any fields",
    .probe = script_probe,
    .read = script_read,
    .scanner = &recall_scanner,
    .streams = true,
    .catch_up = script_catch_up,
    .conclude = script_conclude,
};
