/* Reads a source map, plain or in sections. */
#include "symbols/js/source_map.h"

#include "io/json.h"

/* A map, or one section of it. Keys come in any order, so it is decoded only at its end. */
struct section {
    id_vec sources, names; /* texts */
    uint32_t root;
    struct buf mappings;
    int64_t line, column; /* where it starts in the script */
};

struct parser {
    struct json json;
    struct source_map *map;
    int64_t version;
    const char *flaw; /* the first, or NULL */
    uint64_t flaw_at; /* a source_start in the script */
};

/* ---- Mappings ---- */

/* The numbers of a segment. */
enum { COLUMN, SOURCE, SOURCE_LINE, SOURCE_COLUMN, NAME, FIELD_COUNT };

int base64_digit(char c)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *found = memchr(digits, c, sizeof digits - 1);

    return found ? (int)(found - digits) : -1;
}

/* Adds a segment's differences to the fields. Returns how many it has, or 0 if it is damaged. */
static size_t advance(struct span segment, int64_t *fields)
{
    enum { MORE = 32, MOST_BITS = 35 };
    size_t count = 0;
    int64_t number = 0;
    int shift = 0;

    for (size_t i = 0; i < segment.len; i++) {
        int digit = base64_digit(segment.at[i]);

        if (digit < 0 || shift == MOST_BITS || count == FIELD_COUNT)
            return 0;
        number |= (int64_t)(digit % MORE) << shift;
        shift += 5;
        if (digit & MORE)
            continue;
        fields[count] += number & 1 ? -(number >> 1) : number >> 1;
        if ((uint64_t)fields[count++] >= INT32_MAX)
            return 0;
        number = shift = 0;
    }
    return shift || (count > SOURCE && count < NAME) ? 0 : count;
}

static void add_segment(struct source_map *map, uint64_t place, struct origin_in_source origin)
{
    vec_push(&map->segments, (struct keyed){place, (uint32_t)map->origins.len});
    vec_push(&map->origins, origin);
}

static void note_flaw(struct parser *p, const char *flaw, uint64_t place)
{
    if (p->flaw)
        return;
    p->flaw = flaw;
    p->flaw_at = place;
}

static uint32_t text_at(struct parser *p, const id_vec *list, int64_t index, uint64_t place)
{
    if ((size_t)index < list->len)
        return list->at[index];
    note_flaw(p, "a source or a name is not in its list", place);
    return 0;
}

static void decode(struct parser *p, const struct section *s)
{
    struct span rest = buf_span(&s->mappings);
    int64_t fields[FIELD_COUNT] = {[COLUMN] = s->column};
    uint64_t place = source_start((uint32_t)s->line, (uint32_t)s->column);

    add_segment(p->map, place, (struct origin_in_source){0}); /* ends the section before */
    for (uint32_t line = (uint32_t)s->line; rest.len; line++, fields[COLUMN] = 0) {
        for (struct span segments = span_field(&rest, ';'); segments.len;) {
            struct span segment = span_field(&segments, ',');
            size_t count = advance(segment, fields);
            struct origin_in_source origin = {.line = (uint32_t)fields[SOURCE_LINE],
                                              .column = (uint32_t)fields[SOURCE_COLUMN]};

            if (!count) { /* every later number counts from this one */
                note_flaw(p, "the mappings are damaged, and not read from there on", place);
                add_segment(p->map, place + 1, (struct origin_in_source){0});
                return;
            }
            place = source_start(line, (uint32_t)fields[COLUMN]);
            origin.source = count > SOURCE ? text_at(p, &s->sources, fields[SOURCE], place) : 0;
            origin.name = count > NAME ? text_at(p, &s->names, fields[NAME], place) : 0;
            add_segment(p->map, place, origin);
        }
    }
}

static void end_section(struct parser *p, struct section *s)
{
    struct strtab *texts = &p->map->texts;
    const char *root = strtab_text(texts, s->root);
    struct buf path = {0};

    for (size_t i = 0; *root && i < s->sources.len; i++) {
        const char *source = strtab_text(texts, s->sources.at[i]);

        if (!*source || *source == '/' || strstr(source, "://"))
            continue;
        buf_clear(&path);
        buf_printf(&path, "%s%s%s", root, span_ends(span_of(root), "/") ? "" : "/", source);
        s->sources.at[i] = strtab_add(texts, buf_span(&path));
    }
    if ((uint64_t)s->line >= INT32_MAX || (uint64_t)s->column >= INT32_MAX)
        note_flaw(p, "a later section has no valid offset",
                  p->map->segments.len ? vec_last(&p->map->segments).key : 0);
    else if (s->mappings.len)
        decode(p, s);
    buf_free(&path);
    buf_free(&s->mappings);
    vec_free(&s->sources);
    vec_free(&s->names);
}

/* ---- JSON ---- */

static uint32_t take_text(struct parser *p)
{
    struct span text;

    return json_text(&p->json, &text) ? strtab_add(&p->map->texts, text) : 0;
}

static void take_texts(struct parser *p, id_vec *list)
{
    if (json_array(&p->json))
        while (json_element(&p->json))
            vec_push(list, take_text(p));
}

static void map_member(struct parser *p, struct span key, struct section *s)
{
    struct span text;

    if (span_is(key, "version"))
        json_integer(&p->json, &p->version);
    else if (span_is(key, "sources"))
        take_texts(p, &s->sources);
    else if (span_is(key, "names"))
        take_texts(p, &s->names);
    else if (span_is(key, "sourceRoot"))
        s->root = take_text(p);
    else if (!span_is(key, "mappings"))
        json_skip(&p->json);
    else if (json_text(&p->json, &text))
        buf_add(&s->mappings, text);
}

static void offset_member(struct parser *p, struct span key, struct section *s)
{
    if (span_is(key, "line") || span_is(key, "column"))
        json_integer(&p->json, span_is(key, "line") ? &s->line : &s->column);
    else
        json_skip(&p->json);
}

static void read_section(struct parser *p)
{
    struct section s = {.line = -1};
    struct span key;

    while (json_member(&p->json, &key)) {
        bool is_offset = span_is(key, "offset");

        if (json_object(&p->json))
            while (json_member(&p->json, &key))
                (is_offset ? offset_member : map_member)(p, key, &s);
    }
    end_section(p, &s);
}

static void read_map(struct parser *p)
{
    struct section whole = {0};
    struct span key;

    while (json_member(&p->json, &key)) {
        if (span_is(key, "file"))
            p->map->script = span_basename(span_of(strtab_text(&p->map->texts, take_text(p)))).at;
        else if (!span_is(key, "sections"))
            map_member(p, key, &whole);
        else if (json_array(&p->json))
            while (json_element(&p->json))
                if (json_object(&p->json))
                    read_section(p);
    }
    end_section(p, &whole);
}

static void warn_of_damage(struct parser *p, struct warnings *warnings)
{
    const struct input *in = p->json.in;
    struct error why;

    p->map->is_damaged = p->json.state || p->version != 3 || p->flaw;
    if (p->json.state) {
        json_explain(&p->json, &why);
        warnings_add(warnings, WARN_DAMAGE, in->name, in->line,
                     "%s; the source map is used as far as it is whole", why.text);
    } else if (p->version != 3) {
        warnings_add(warnings, WARN_DAMAGE, in->name, 0,
                     "not used: only version 3 of source maps is read");
        p->map->segments.len = 0;
    } else if (p->flaw) {
        warnings_add(warnings, WARN_DAMAGE, in->name, 0, "for line %u, column %u of the script, %s",
                     (uint32_t)(p->flaw_at >> 32) + 1, (uint32_t)p->flaw_at + 1, p->flaw);
    }
}

static void source_map_close(struct symfile *file)
{
    struct source_map *map = source_map_of(file);

    strtab_free(&map->texts);
    vec_free(&map->segments);
    vec_free(&map->origins);
    free(map);
}

static struct symfile *source_map_open(struct input *in, const struct symbol_options *options,
                                       struct warnings *warnings, struct error *err)
{
    struct parser p = {.map = NEW(struct source_map)};

    (void)options;
    (void)err;
    *p.map = (struct source_map){.file.close = source_map_close, .script = ""};
    json_init(&p.json, in);
    if (json_object(&p.json))
        read_map(&p);
    warn_of_damage(&p, warnings);
    json_free(&p.json);
    sort_keyed(p.map->segments.at, p.map->segments.len);
    return &p.map->file;
}

/* Only keys at the top count: a DevTools trace can hold whole maps. */
static enum probe source_map_probe(struct span head)
{
    struct error ignored;
    struct span text = json_below_banner(head), key;
    struct input *in = span_starts(text, "{") ? input_of_bytes("", text, 0, &ignored) : NULL;
    bool has_version = false, has_list = false, is_sure = false;
    struct json j;

    if (!in)
        return PROBE_NO;
    json_init(&j, in);
    for (json_object(&j); !is_sure && json_member(&j, &key); json_skip(&j)) {
        bool is_mappings = span_is(key, "mappings");

        has_version |= span_is(key, "version");
        has_list |= span_is(key, "sources") || span_is(key, "names") || span_is(key, "sections");
        is_sure = span_is(key, "sourcesContent") || (is_mappings && json_peek(&j) == JSON_STRING);
    }
    is_sure |= has_version && has_list && (j.state == JSON_CUT || json_mentions(text, "mappings"));
    json_free(&j);
    input_dismiss(in);
    return is_sure ? PROBE_SURE : PROBE_NO;
}

const struct symfile_kind symfile_source_map = {
    .name = "source-map",
    .summary = "JavaScript source map",
    .probe = source_map_probe,
    .open = source_map_open,
};
