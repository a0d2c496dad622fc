#include "formats/perf_data/order.h"

/* The parts of a directory are read side by side, so they need less room than one file. */
enum { MOST_HELD = 192 << 20, MOST_HELD_OF_PARTS = 48 << 20, MOST_SPARE = 8 << 20, TURN = 256 };

static struct perf_record record_at(const struct buf *held, uint32_t offset)
{
    struct perf_record record;

    memcpy(&record, held->at + offset, sizeof record);
    record.body.at = held->at + offset + sizeof record;
    return record;
}

static uint32_t store(struct buf *held, const struct perf_record *record)
{
    uint32_t offset = (uint32_t)held->len;

    buf_add(held, (struct span){(const char *)record, sizeof *record});
    buf_add(held, record->body);
    return offset;
}

static void drop_released(struct perf_order *order)
{
    struct buf kept = order->spare;
    size_t count = order->positions.len - order->released;

    buf_clear(&kept);
    for (size_t i = 0; i < count; i++) {
        struct keyed place = order->positions.at[order->released + i];
        struct perf_record record = record_at(&order->held, place.id);

        order->positions.at[i] = (struct keyed){place.key, store(&kept, &record)};
    }
    order->spare = order->held;
    order->held = kept;
    if (order->spare.len > MOST_SPARE)
        buf_free(&order->spare);
    order->positions.len = count;
    order->next = order->released = 0;
}

static void release_until(struct perf_order *order, uint64_t time)
{
    sort_keyed(order->positions.at, order->positions.len);
    while (order->released < order->positions.len &&
           order->positions.at[order->released].key <= time)
        order->released++;
}

static void release_half(struct perf_order *order)
{
    sort_keyed(order->positions.at, order->positions.len);
    for (size_t bytes = 0; bytes < order->held.len / 2; order->released++) {
        const struct keyed *place = &order->positions.at[order->released];

        bytes += sizeof(struct perf_record) + record_at(&order->held, place->id).body.len;
        order->passed = MAX(order->passed, place->key);
    }
}

static void hold(struct perf_order *order, struct perf_record *record)
{
    const struct perf_recording *r = order->container->recording;

    perf_find_origin(r, record);
    /* Where only samples have times, sorting would put every mapping before all of them. */
    bool can_sort = r->events.len && r->events.at[0].flags & EVENT_SAMPLE_ID_ALL;
    uint64_t time = can_sort ? record->origin.time : 0;

    order->late += time && time < order->passed;
    order->latest = MAX(order->latest, time);
    order->reached[order->stream] = MAX(order->reached[order->stream], time);
    vec_push(&order->positions, (struct keyed){time, store(&order->held, record)});
    if (order->held.len > (r->is_directory ? MOST_HELD_OF_PARTS : MOST_HELD))
        release_half(order);
}

/* The streams of a directory take turns, the one that is furthest behind first. */
static struct perf_stream *choose_stream(struct perf_order *order)
{
    struct perf_stream *streams = order->container->streams.at;

    if (order->turn-- == 0 || streams[order->stream].has_ended) {
        order->turn = TURN;
        for (size_t i = 0; i < order->container->streams.len; i++)
            if (!streams[i].has_ended && (streams[order->stream].has_ended ||
                                          order->reached[i] < order->reached[order->stream]))
                order->stream = i;
    }
    return streams[order->stream].has_ended ? NULL : &streams[order->stream];
}

static bool read_record(struct perf_order *order)
{
    struct perf_container *container = order->container;
    struct perf_stream *stream = choose_stream(order);
    struct perf_record record;

    if (!stream) {
        order->has_ended = true;
        release_until(order, UINT64_MAX);
        return true;
    }
    if (!perf_stream_next(stream, &record))
        return !stream->has_failed;
    order->count++;
    if (record.type < RECORD_ATTR) {
        hold(order, &record);
    } else if (record.type == RECORD_FINISHED_ROUND && container->streams.len == 1) {
        release_until(order, order->latest_of_round);
        order->latest_of_round = order->latest;
    }
    return perf_container_learn(container, &record);
}

bool perf_order_next(struct perf_order *order, struct perf_record *record)
{
    if (!order->reached)
        order->reached = NEW_ARRAY(uint64_t, order->container->streams.len);
    if (order->released && order->next == order->released)
        drop_released(order);
    while (!order->released && !order->has_ended && !order->has_failed)
        order->has_failed = !read_record(order);
    if (!order->released)
        return false;
    *record = record_at(&order->held, order->positions.at[order->next++].id);
    return true;
}

void perf_order_free(struct perf_order *order)
{
    buf_free(&order->held);
    buf_free(&order->spare);
    vec_free(&order->positions);
    free(order->reached);
}
