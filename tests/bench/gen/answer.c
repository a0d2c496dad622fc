#include "answer.h"

#include <inttypes.h>
#include <stdio.h>

static void print_hottest(const struct run *run, bool exe_names_only)
{
    uint32_t best = 0, best_weight = 0;

    for (uint32_t frame = 0, sum = 0; frame < FRAMES; frame++) {
        if (frame % SITES == 0 || (exe_names_only && frame_function(run->program, frame)->module))
            sum = 0;
        sum += run->frame_weight[frame];
        if (sum > best_weight) {
            best = frame;
            best_weight = sum;
        }
    }

    const struct function *function = frame_function(run->program, best);
    printf("hottest %" PRIu32 " ", best_weight);
    if (exe_names_only && function->module)
        printf("%s.dll!+0x%" PRIx32 "\n", module_name(function->module),
               function->rva + frame_offset(run->program, best));
    else
        printf("%s\n", function->name);
}

void print_answer(const struct run *run, bool exe_names_only)
{
    uint32_t stacks = 0;
    uint64_t frames = 0;

    for (uint32_t n = 1; n < run->nodes.len; n++) {
        stacks += run->nodes.at[n].self != 0;
        frames += (uint64_t)run->nodes.at[n].self * run->nodes.at[n].depth;
    }
    printf("total %" PRIu32 "\n", run->sample_count);
    print_hottest(run, exe_names_only);
    printf("stacks %" PRIu32 "\nmean-depth %.1f\n", stacks, (double)frames / run->sample_count);
}
