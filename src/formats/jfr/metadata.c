/* A chunk's description of its classes: a tree of elements with attributes, as in XML. */
#include "formats/jfr/chunk.h"

struct meaning {
    const char *name;
    unsigned value;
};

static const struct meaning encodings[] = {
    {"boolean", JFR_BYTE},  {"byte", JFR_BYTE},
    {"char", JFR_INT},      {"short", JFR_INT},
    {"int", JFR_INT},       {"long", JFR_LONG},
    {"float", JFR_FLOAT},   {"java.lang.String", JFR_STRING},
    {"double", JFR_DOUBLE}, {NULL, JFR_FIELDS},
};

/* No class that is read has two fields of one slot. */
static const struct meaning slots[] = {
    {"name", JFR_NAME},
    {"string", JFR_NAME},
    {"description", JFR_NAME},
    {"javaName", JFR_NAME},
    {"value", JFR_VALUE},
    {"type", JFR_TYPE},
    {"method", JFR_METHOD},
    {"lineNumber", JFR_LINE},
    {"frames", JFR_FRAMES},
    {"truncated", JFR_TRUNCATED},
    {"osName", JFR_OS_NAME},
    {"osThreadId", JFR_OS_ID},
    {"javaThreadId", JFR_JAVA_ID},
    {"startTime", JFR_START},
    {"duration", JFR_DURATION},
    {"timeSpan", JFR_DURATION},
    {"stackTrace", JFR_STACK},
    {"eventThread", JFR_THREAD},
    {"sampledThread", JFR_THREAD},
    {"previousOwner", JFR_HOLDER},
    {"state", JFR_STATE},
    {"objectClass", JFR_CLASS},
    {"monitorClass", JFR_CLASS},
    {"parkedClass", JFR_CLASS},
    {"samplingPeriod", JFR_AMOUNT},
    {"samples", JFR_AMOUNT},
    {"weight", JFR_AMOUNT},
    {"tlabSize", JFR_AMOUNT},
    {"lostSamples", JFR_AMOUNT},
    {"allocationSize", JFR_SIZE},
    {NULL, JFR_IGNORED},
};

enum attribute { OTHER, NAME, ID, CLASS, CONSTANT_POOL, DIMENSION, ATTRIBUTES };

static const struct meaning attributes[] = {
    {"name", NAME},           {"id", ID},    {"class", CLASS}, {"constantPool", CONSTANT_POOL},
    {"dimension", DIMENSION}, {NULL, OTHER},
};

static unsigned meaning_of(const struct meaning *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->value;
}

struct parser {
    struct jfr_chunk *chunk;
    struct fields *in;
    id_vec strings;
    uint32_t type; /* the latest class, whose children the fields are */
};

static const char *take_text(struct parser *p)
{
    uint64_t index = jfr_varint(p->in);

    p->in->overran |= index >= p->strings.len;
    return p->in->overran ? "" : strtab_text(&p->chunk->strings, p->strings.at[index]);
}

/* A field may name a class before that is defined. */
static uint32_t type_of(struct parser *p, const char *digits)
{
    struct jfr_chunk *c = p->chunk;
    int64_t id = 0;

    p->in->overran |= !span_to_i64(span_of(digits), &id);
    uint32_t *type = idmap_slot(&c->type_of_id, (uint64_t)id);
    if (*type == NO_ID) {
        *type = (uint32_t)c->types.len;
        vec_push(&c->types, (struct jfr_type){0});
    }
    return *type;
}

/* Takes an element up to its children, and returns their number. */
static uint64_t take_element(struct parser *p)
{
    struct jfr_chunk *c = p->chunk;
    const char *element = take_text(p), *values[ATTRIBUTES] = {"", "", "", "", "", ""};

    for (uint64_t count = jfr_varint(p->in); count && !p->in->overran; count--) {
        unsigned attribute = meaning_of(attributes, take_text(p));

        values[attribute] = take_text(p);
    }
    if (strcmp(element, "class") == 0) {
        p->type = type_of(p, values[ID]);
        c->types.at[p->type].name = values[NAME];
        c->types.at[p->type].encoding = meaning_of(encodings, values[NAME]);
    } else if (strcmp(element, "field") == 0 && p->type != NO_ID) {
        struct jfr_field field = {.type = type_of(p, values[CLASS]),
                                  .slot = meaning_of(slots, values[NAME]),
                                  .is_key = strcmp(values[CONSTANT_POOL], "true") == 0,
                                  .is_array = strcmp(values[DIMENSION], "1") == 0};

        vec_push(&c->types.at[p->type].fields, field);
    }
    return jfr_varint(p->in);
}

bool jfr_read_metadata(struct jfr_chunk *c, uint64_t offset)
{
    struct jfr_record record;
    struct parser p = {.chunk = c, .in = &record.body, .type = NO_ID};
    struct buf text = {0};
    uint64_t key;

    if (!jfr_record_at(c, offset, &record) || record.type_id != JFR_METADATA)
        return false;
    for (int i = 0; i < 3; i++) /* start, duration and id */
        jfr_varint(p.in);
    for (uint64_t count = jfr_varint(p.in); count && !p.in->overran; count--) {
        buf_clear(&text);
        jfr_take_string(p.in, &text, &key);
        vec_push(&p.strings, strtab_add(&c->strings, buf_span(&text)));
    }
    for (uint64_t awaited = 1; awaited && !p.in->overran; awaited--)
        awaited += take_element(&p);
    buf_free(&text);
    vec_free(&p.strings);
    return !p.in->overran;
}

uint32_t jfr_type_named(const struct jfr_chunk *c, const char *name)
{
    for (uint32_t i = 0; i < c->types.len; i++)
        if (c->types.at[i].name && strcmp(c->types.at[i].name, name) == 0)
            return i;
    return NO_ID;
}

void jfr_chunk_free(struct jfr_chunk *c)
{
    for (size_t i = 0; i < c->types.len; i++) {
        vec_free(&c->types.at[i].fields);
        idmap_free(&c->types.at[i].pool);
    }
    vec_free(&c->types);
    idmap_free(&c->type_of_id);
    strtab_free(&c->strings);
}
