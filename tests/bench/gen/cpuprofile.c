/* V8's cpuprofile. It has no threads, so they follow one another. Its ids are ours plus one. */
#include "formats.h"

static void put_node(FILE *out, const struct run *run, uint32_t n)
{
    const struct node *node = &run->nodes.at[n];
    const struct function *function = run_node_function(run, n);

    fprintf(out,
            ",{\"id\":%" PRIu32 ",\"callFrame\":{\"functionName\":\"%s\",\"scriptId\":\"%" PRIu32
            "\",\"url\":\"file:///opt/app/%s.js\",\"lineNumber\":%" PRIu32
            ",\"columnNumber\":4},\"hitCount\":%" PRIu32,
            n + 1, function->name, function->module + 1, module_name(function->module),
            node->function, node->self);
    for (uint32_t c = node->child; c; c = run->nodes.at[c].sibling)
        fprintf(out, "%s%" PRIu32, c == node->child ? ",\"children\":[" : ",", c + 1);
    fputs(node->child ? "]}" : "}", out);
}

void write_cpuprofile(FILE *out, const struct run *run)
{
    fputs("{\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\",\"scriptId\":\"0\","
          "\"url\":\"\",\"lineNumber\":-1,\"columnNumber\":-1},\"hitCount\":0,\"children\":[2]}",
          out);
    for (uint32_t n = 1; n < run->nodes.len; n++)
        put_node(out, run, n);
    fprintf(out, "],\"startTime\":1000000,\"endTime\":%" PRIu64 ",\"samples\":[",
            1000000 + (uint64_t)run->sample_count * 1000);
    for (uint32_t t = 0; t < THREADS; t++)
        for (uint32_t i = t; i < run->sample_count; i += THREADS)
            fprintf(out, "%s%" PRIu32, i ? "," : "", run_sample_node(run, i) + 1);
    fputs("],\"timeDeltas\":[0", out);
    for (uint32_t i = 1; i < run->sample_count; i++)
        fputs(",1000", out);
    fputs("]}\n", out);
}
