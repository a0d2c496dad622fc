#include "formats/jfr/constants.h"

#include "names/javaname.h"

/* Sets `k->text` too. */
static struct span text_of(struct jfr_constants *k, struct jfr_value value)
{
    jfr_text(k->chunk, value, &k->text);
    return buf_span(&k->text);
}

/* Only async-profiler has a type of frame for the kernel. */
static bool has_kernel_frames(struct jfr_constants *k)
{
    struct jfr_field type = {.type = jfr_type_named(k->chunk, "jdk.types.FrameType")};
    const struct idmap *pool = type.type == NO_ID ? NULL : &k->chunk->types.at[type.type].pool;

    for (size_t i = 0; pool && i < pool->cap; i++)
        if (span_is(text_of(k, (struct jfr_value){&type, pool->entries[i].id}), "Kernel"))
            return true;
    return false;
}

static void forget_keys(struct jfr_constants *k)
{
    idmap_free(&k->stacks);
    idmap_free(&k->frames);
    idmap_free(&k->threads);
    idmap_free(&k->states);
    idmap_free(&k->classes);
}

void jfr_constants_begin(struct jfr_constants *k, const struct jfr_chunk *chunk)
{
    forget_keys(k);
    k->chunk = chunk;
    k->by_async_profiler = has_kernel_frames(k);
}

void jfr_constants_free(struct jfr_constants *k)
{
    forget_keys(k);
    idmap_free(&k->namers);
    buf_free(&k->text);
    buf_free(&k->name);
    vec_free(&k->chain);
}

/* ---- Stacks ---- */

static uint32_t add_location(struct jfr_constants *k, const struct jfr_object *frame)
{
    struct builder *b = k->ld->builder;
    struct span type = k->by_async_profiler ? text_of(k, frame->of[JFR_TYPE]) : SPAN("");
    struct frame_text text = {.line = (uint32_t)MAX(frame->of[JFR_LINE].number, 0),
                              .flags = span_is(type, "Kernel") ? FRAME_KERNEL : 0};
    bool is_java = !text.flags && !span_is(type, "Native") && !span_is(type, "C++");
    struct jfr_object method;

    jfr_open(k->chunk, frame->of[JFR_METHOD], &method);
    struct span owner = text_of(k, method.of[JFR_TYPE]); /* a class, or else a library */
    uint32_t mapping = is_java ? NO_MAPPING : builder_mapping(b, owner);

    buf_clear(&k->name);
    if (is_java)
        java_name_of_class(&k->name, owner);
    buf_separate(&k->name, ".");
    buf_add(&k->name, text_of(k, method.of[JFR_NAME]));
    text.name = buf_span(&k->name);
    return builder_frame(b, mapping, NO_OFFSET, &text);
}

static uint32_t location_of(struct jfr_constants *k, const struct jfr_object *frame)
{
    uint64_t place =
        idmap_pair((uint32_t)frame->of[JFR_LINE].number, (uint32_t)frame->of[JFR_TYPE].number);
    uint32_t *location =
        idmap_slot(&k->frames, hash_mix((uint64_t)frame->of[JFR_METHOD].number, place));

    if (*location == NO_ID)
        *location = add_location(k, frame);
    return *location;
}

/* Twice the stack, plus 1 if it is truncated. NO_ID after load_fail. */
static uint32_t add_stack(struct jfr_constants *k, struct jfr_value value)
{
    struct jfr_object trace, frame;
    struct fields frames;
    uint32_t stack = EMPTY_STACK;

    jfr_open(k->chunk, value, &trace);
    uint64_t depth = jfr_open_array(k->chunk, trace.of[JFR_FRAMES], &frames);
    if (!load_check_depth(k->ld, depth))
        return NO_ID;
    while (k->chain.len < depth && !frames.overran) {
        jfr_take_element(k->chunk, &frames, trace.of[JFR_FRAMES], &frame);
        vec_push(&k->chain, location_of(k, &frame));
    }
    while (k->chain.len)
        stack = builder_stack(k->ld->builder, stack, k->chain.at[--k->chain.len]);
    return 2 * stack + (trace.of[JFR_TRUNCATED].number != 0);
}

/* ---- Threads and labels ---- */

static uint32_t add_thread(struct jfr_constants *k, struct jfr_value value)
{
    enum { VIRTUAL_PID = 0 }; /* keeps Java's ids apart from the system's */
    struct builder *b = k->ld->builder;
    struct jfr_object ids;

    jfr_open(k->chunk, value, &ids);
    int64_t os_id = ids.of[JFR_OS_ID].number, java_id = ids.of[JFR_JAVA_ID].number;
    if (!os_id && !java_id)
        return builder_thread(b, NO_NUMBER, NO_NUMBER);
    uint32_t thread =
        os_id ? builder_thread(b, NO_NUMBER, os_id) : builder_thread(b, VIRTUAL_PID, java_id);

    /* One thread of the system can be several of Java's in turn, as main is later DestroyJavaVM. */
    uint32_t *namer = idmap_slot(&k->namers, thread);
    uint32_t rank = java_id > 0 && java_id < NO_ID ? (uint32_t)java_id : NO_ID - 1;
    if (rank >= *namer)
        return thread;
    *namer = rank;
    if (!jfr_text(k->chunk, ids.of[JFR_NAME], &k->text))
        jfr_text(k->chunk, ids.of[JFR_OS_NAME], &k->text);
    if (!k->text.len && !os_id)
        buf_puts(&k->text, "(virtual)");
    builder_edit_thread(b, thread)->name = builder_text(b, buf_span(&k->text));
    return thread;
}

/* Its label set times JFR_STATES, plus the jfr_state. */
static uint32_t add_state(struct jfr_constants *k, struct jfr_value value)
{
    struct builder *b = k->ld->builder;
    struct span name = text_of(k, value);

    return builder_with_label(b, NO_LABELS, builder_label(b, SPAN(LABEL_STATE), name)) *
               JFR_STATES +
           (span_is(name, "STATE_DEFAULT")    ? JFR_STATE_DEFAULT
            : span_is(name, "STATE_SLEEPING") ? JFR_STATE_SLEEPING
                                              : JFR_STATE_OTHER);
}

/* Its label plus 1, so that having none is remembered too. */
static uint32_t add_class(struct jfr_constants *k, struct jfr_value value)
{
    buf_clear(&k->name);
    java_name_of_class(&k->name, text_of(k, value));
    return builder_label(k->ld->builder, SPAN("class"), buf_span(&k->name)) + 1;
}

static uint32_t cached(struct jfr_constants *k, struct idmap *known, struct jfr_value value,
                       uint32_t (*add)(struct jfr_constants *, struct jfr_value))
{
    uint32_t *id = idmap_slot(known, value.field ? (uint64_t)value.number : UINT64_MAX);

    if (*id == NO_ID)
        *id = add(k, value);
    return *id;
}

bool jfr_bucket(struct jfr_constants *k, const struct jfr_object *event, struct bucket *bucket,
                enum jfr_state *state)
{
    uint32_t stack = cached(k, &k->stacks, event->of[JFR_STACK], add_stack);
    uint32_t with_state = cached(k, &k->states, event->of[JFR_STATE], add_state);
    uint32_t class_label = cached(k, &k->classes, event->of[JFR_CLASS], add_class) - 1;

    *state = with_state % JFR_STATES;
    *bucket = (struct bucket){
        .stack = stack / 2,
        .thread = cached(k, &k->threads, event->of[JFR_THREAD], add_thread),
        .labels = builder_with_label(k->ld->builder, with_state / JFR_STATES, class_label),
        .flags = (stack % 2 ? SAMPLE_TRUNCATED : 0) |
                 (*state == JFR_STATE_SLEEPING ? SAMPLE_BLOCKED : 0),
    };
    return stack != NO_ID;
}

uint32_t jfr_with_lock(struct jfr_constants *k, const struct jfr_object *event, uint32_t labels)
{
    struct builder *b = k->ld->builder;

    labels = builder_with_label(b, labels, builder_label(b, SPAN(LABEL_WAIT), SPAN(WAIT_FOR_LOCK)));
    return builder_with_label(b, labels,
                              builder_label(b, SPAN("holder"), text_of(k, event->of[JFR_HOLDER])));
}
