/* Trace events: B/E pairs on even threads, X events on odd ones. */
#include "formats.h"

/* A node counts as its own ancestor. */
static bool is_ancestor(const struct run *run, uint32_t ancestor, uint32_t node)
{
    while (run->nodes.at[node].depth > run->nodes.at[ancestor].depth)
        node = run->nodes.at[node].parent;
    return node == ancestor;
}

/* How many microseconds the call lasts from sample i on. */
static uint64_t duration_of(const struct run *run, uint32_t node, uint32_t i)
{
    uint64_t duration = 0;

    for (; i < run->sample_count && is_ancestor(run, node, run_sample_node(run, i)); i += THREADS)
        duration += 1000;
    return duration;
}

/* An event at sample i for the call that the node stands for. */
static void put_event(FILE *out, const struct run *run, char phase, uint32_t node, uint32_t i)
{
    const struct function *function = run_node_function(run, node);

    fprintf(out,
            ",\n{\"name\":\"%s\",\"cat\":\"%s\",\"ph\":\"%c\",\"pid\":%d,\"tid\":%" PRIu32
            ",\"ts\":%" PRIu64,
            function->name, module_name(function->module), phase, PID, PID + i % THREADS,
            1000000 + (uint64_t)(i / THREADS) * 1000);
    if (phase == 'X')
        fprintf(out, ",\"dur\":%" PRIu64, duration_of(run, node, i));
    putc('}', out);
}

/* The returns and calls that lead from one node to another, at sample i. */
static void put_move(FILE *out, const struct run *run, uint32_t from, uint32_t to, uint32_t i)
{
    bool has_pairs = i % THREADS % 2 == 0;
    uint32_t calls[MAX_DEPTH], count = 0;

    for (; !is_ancestor(run, from, to); from = run->nodes.at[from].parent)
        if (has_pairs)
            put_event(out, run, 'E', from, i);
    for (; to != from; to = run->nodes.at[to].parent)
        calls[count++] = to;
    while (count--)
        put_event(out, run, has_pairs ? 'B' : 'X', calls[count], i);
}

static void put_thread(FILE *out, const struct run *run, uint32_t thread)
{
    uint32_t open = 0, i = thread;

    fprintf(out,
            ",\n{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%d,\"tid\":%" PRIu32
            ",\"args\":{\"name\":\"%s\"}}",
            PID, PID + thread, thread_name(thread).text);
    for (; i < run->sample_count; i += THREADS) {
        put_move(out, run, open, run_sample_node(run, i), i);
        open = run_sample_node(run, i);
    }
    put_move(out, run, open, 0, i);
}

void write_trace_event(FILE *out, const struct run *run)
{
    fprintf(out,
            "{\"traceEvents\":[\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":%d,"
            "\"args\":{\"name\":\"app\"}}",
            PID);
    for (uint32_t t = 0; t < THREADS && t < run->sample_count; t++)
        put_thread(out, run, t);
    fputs("\n],\"displayTimeUnit\":\"ms\"}\n", out);
}
