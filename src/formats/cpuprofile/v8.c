/* The syntax of V8 profiles: the `nodes` form, and the `head` form of older and heap profiles. */
#include "formats/cpuprofile/v8.h"

/* A node whose members are still coming. */
struct draft {
    uint32_t node;
    struct v8_function function; /* unless it has a callFrame */
};

void v8_free(struct v8 *v8)
{
    strtab_free(&v8->strings);
    memo_free(&v8->function_ids);
    memo_free(&v8->call_frames);
    vec_free(&v8->functions);
    vec_free(&v8->nodes);
    vec_free(&v8->children);
    vec_free(&v8->ticks);
    for (size_t i = 0; i < V8_COLUMN_COUNT; i++)
        vec_free(&v8->columns[i]);
    vec_free(&v8->parts);
    vec_free(&v8->threads);
}

static uint32_t take_position(struct json *j, int first)
{
    return position_of(time_after(take_number(j, 0), 1 - first));
}

/* Lines and columns count from `first`: 0 in a callFrame, 1 on the node itself. */
static bool function_member(struct v8 *v8, struct span key, int first, struct v8_function *function)
{
    if (span_is(key, "functionName"))
        function->name = take_text(v8->json, &v8->strings);
    else if (span_is(key, "url"))
        function->url = take_text(v8->json, &v8->strings);
    else if (span_is(key, "lineNumber"))
        function->line = take_position(v8->json, first);
    else if (span_is(key, "columnNumber"))
        function->column = take_position(v8->json, first);
    else
        return false;
    return true;
}

static uint32_t intern_function(struct v8 *v8, struct v8_function function)
{
    uint32_t *id = memo_slot(&v8->function_ids, hash_record(&function, sizeof function));

    if (*id == NO_ID) {
        *id = (uint32_t)v8->functions.len;
        vec_push(&v8->functions, function);
    }
    return *id;
}

static uint32_t scan_call_frame(struct v8 *v8)
{
    struct v8_function function = {0};
    struct span key;

    if (json_object(v8->json))
        while (json_member(v8->json, &key))
            if (!function_member(v8, key, 0, &function))
                json_skip(v8->json);
    return intern_function(v8, function);
}

/* Call frames are most of a file, and many nodes have the same one. */
static uint32_t take_call_frame(struct v8 *v8)
{
    struct input *in = v8->json->in;
    struct span bytes = json_glance(v8->json);
    struct digest key = hash_digest(bytes);
    uint32_t function = memo_get(&v8->call_frames, key);
    uint64_t end = input_offset(in) + bytes.len;

    if (function != NO_ID) {
        input_take(in, bytes.len);
        return function;
    }
    function = scan_call_frame(v8);
    if (bytes.len && !v8->json->state && input_offset(in) == end)
        *memo_slot(&v8->call_frames, key) = function;
    return function;
}

static void read_ticks(struct v8 *v8, struct v8_node *node)
{
    struct json *j = v8->json;
    struct span key;

    if (!json_array(j))
        return;
    node->first_tick = (uint32_t)v8->ticks.len;
    while (json_element(j)) {
        struct v8_tick tick = {0};

        if (!json_object(j))
            continue;
        while (json_member(j, &key)) {
            if (span_is(key, "line"))
                tick.line = take_position(j, 1);
            else if (span_is(key, "ticks") || span_is(key, "hitCount"))
                tick.count = take_position(j, 1);
            else
                json_skip(j);
        }
        if (tick.line && tick.count)
            vec_push(&v8->ticks, tick);
    }
    node->end_tick = (uint32_t)v8->ticks.len;
}

static void node_member(struct v8 *v8, struct span key, struct draft *draft)
{
    struct v8_node *node = &v8->nodes.at[draft->node];

    if (span_is(key, "id")) {
        node->id = take_number(v8->json, 0);
    } else if (span_is(key, "callFrame")) {
        node->function = take_call_frame(v8);
    } else if (span_is(key, "hitCount")) {
        json_integer(v8->json, &node->hits);
    } else if (span_is(key, "selfSize")) {
        v8->is_heap = true;
        json_integer(v8->json, &node->hits);
    } else if (span_is(key, "parent")) {
        node->parent_id = take_number(v8->json, 0);
    } else if (span_is(key, "positionTicks") || span_is(key, "lineTicks")) {
        read_ticks(v8, node);
    } else if (!function_member(v8, key, 1, &draft->function)) {
        json_skip(v8->json);
    }
}

static struct draft begin_node(struct v8 *v8, uint32_t parent)
{
    vec_push(&v8->nodes,
             (struct v8_node){
                 .id = NO_NUMBER, .parent_id = NO_NUMBER, .parent = parent, .function = NO_ID});
    return (struct draft){.node = (uint32_t)v8->nodes.len - 1};
}

static void end_node(struct v8 *v8, const struct draft *draft)
{
    struct v8_node *node = &v8->nodes.at[draft->node];

    if (node->function == NO_ID)
        node->function = intern_function(v8, draft->function);
}

static void read_child_ids(struct v8 *v8, uint32_t parent)
{
    if (json_array(v8->json))
        while (json_element(v8->json))
            vec_push(&v8->children, (struct v8_child){take_number(v8->json, 0), parent});
}

static void read_listed_node(struct v8 *v8)
{
    struct draft draft = begin_node(v8, NO_ID);
    size_t children = v8->children.len;
    struct span key;

    while (json_member(v8->json, &key)) {
        if (span_is(key, "children"))
            read_child_ids(v8, draft.node);
        else
            node_member(v8, key, &draft);
    }
    if (v8->json->state) {
        v8->nodes.len--;
        v8->children.len = children;
    } else {
        end_node(v8, &draft);
        v8->open.has_nodes = true;
    }
}

static void read_nodes(struct v8 *v8)
{
    if (json_array(v8->json))
        while (json_element(v8->json))
            if (json_object(v8->json))
                read_listed_node(v8);
}

/* Enters the next object of the array that the scanner is in, or leaves the array. */
static bool next_object(struct json *j)
{
    while (json_element(j))
        if (json_object(j))
            return true;
    return false;
}

/* Reads members up to the node's first child, which it enters, or to the node's end. */
static bool read_to_child(struct v8 *v8, struct draft *draft)
{
    struct span key;

    while (json_member(v8->json, &key)) {
        if (!span_is(key, "children"))
            node_member(v8, key, draft);
        else if (json_array(v8->json) && next_object(v8->json))
            return true;
    }
    return false;
}

static void read_head(struct v8 *v8)
{
    VEC(struct draft) path = {0};

    if (!json_object(v8->json))
        return;
    v8->open.has_head = v8->open.has_nodes = true;
    vec_push(&path, begin_node(v8, NO_ID));
    while (path.len) {
        bool in_child = read_to_child(v8, &vec_last(&path));

        if (!in_child) {
            end_node(v8, &path.at[--path.len]);
            in_child = path.len && next_object(v8->json);
        }
        if (in_child) {
            struct draft child = begin_node(v8, vec_last(&path).node);

            vec_push(&path, child);
        }
    }
    vec_free(&path);
}

bool v8_member(struct v8 *v8, struct span key)
{
    struct json *j = v8->json;

    if (span_is(key, "nodes"))
        read_nodes(v8);
    else if (span_is(key, "head"))
        read_head(v8);
    else if (span_is(key, "samples"))
        take_numbers(j, 0, &v8->columns[V8_SAMPLES]);
    else if (span_is(key, "timeDeltas"))
        take_numbers(j, FROM_MICROSECONDS, &v8->columns[V8_DELTAS]);
    else if (span_is(key, "timestamps"))
        take_numbers(j, FROM_MICROSECONDS, &v8->columns[V8_TIMESTAMPS]);
    else if (span_is(key, "lines"))
        take_numbers(j, 0, &v8->columns[V8_LINES]);
    else if (span_is(key, "startTime"))
        v8->open.has_start = json_decimal(j, &v8->open.start);
    else if (span_is(key, "endTime"))
        v8->open.has_end = json_decimal(j, &v8->open.end);
    else
        return false;
    return true;
}

void v8_read_object(struct v8 *v8)
{
    struct span key;

    if (json_object(v8->json))
        while (json_member(v8->json, &key))
            if (!v8_member(v8, key))
                json_skip(v8->json);
}

void v8_add_sample(struct v8 *v8)
{
    int64_t number = take_number(v8->json, 0);

    if (!v8->json->state)
        vec_push(&v8->columns[V8_SAMPLES], number);
}

void v8_keep_part(struct v8 *v8, uint32_t profile, int64_t written)
{
    struct v8_extent end = {.nodes = v8->nodes.len, .children = v8->children.len};

    for (size_t i = 0; i < V8_COLUMN_COUNT; i++)
        end.columns[i] = v8->columns[i].len;
    v8->open.to = end;
    v8->open.run = profile;
    v8->open.written = written;
    vec_push(&v8->parts, v8->open);
    v8->open = (struct v8_part){.from = end};
}

void v8_drop_part(struct v8 *v8)
{
    struct v8_extent start = v8->open.from;

    v8->nodes.len = start.nodes;
    v8->children.len = start.children;
    for (size_t i = 0; i < V8_COLUMN_COUNT; i++)
        v8->columns[i].len = start.columns[i];
    v8->open = (struct v8_part){.from = start};
}
