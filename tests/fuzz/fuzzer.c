/*
 * The entry points for libFuzzer. $FUZZ_TARGET names the target; without it, they are listed.
 * $FUZZ_ONE_IN is its `one_in`, by default 1.
 */
#include <stdio.h>

#include "target.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer has no context to pass. */
static struct fuzz_targets targets;
static struct fuzz_target *chosen;

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET"), *one_in = getenv("FUZZ_ONE_IN");

    (void)argc;
    (void)argv;
    targets_init(&targets);
    for (size_t i = 0; i < targets.list.len; i++) {
        struct fuzz_target *target = &targets.list.at[i];

        if (!name)
            printf("%s %s\n", target->name, target->seeds);
        else if (strcmp(target->name, name) == 0)
            chosen = target;
    }
    if (!chosen)
        exit(name ? 2 : 0);
    chosen->one_in = one_in ? strtoull(one_in, NULL, 10) : 1;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    chosen->run(chosen, size ? (struct span){(const char *)data, size} : SPAN(""));
    return 0;
}
