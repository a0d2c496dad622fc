/*
 * The recorded machine as it stood at the record being replayed: its threads, and what each
 * process and the kernel had mapped. An id that is used again makes a new task or process.
 */
#pragma once

#include "base/ranges.h"
#include "formats/perf_data/record.h"
#include "symbols/search/locate.h"

enum image_kind {
    IMAGE_FILE,      /* offsets are in the file */
    IMAGE_KERNEL,    /* offsets are run-time addresses, as in all that follow */
    IMAGE_MODULE,    /* of the kernel */
    IMAGE_BPF,       /* its path is the program's name; offsets count from its start */
    IMAGE_GENERATED, /* executable memory without a file */
    IMAGE_DATA,      /* other memory without a file; only junk in a chain points there */
};

/* Something that is mapped, however often and by whichever processes. */
struct perf_image {
    enum image_kind kind;
    uint32_t path, build_id; /* text */
    uint32_t mapping;        /* in the model, or NO_ID until an address falls in it */
    uint64_t samples;        /* of the processes whose program it is */
    bool is_held;
};

struct perf_process {
    uint32_t index;
    int32_t pid;
    uint32_t name;                  /* text */
    uint32_t program;               /* an image, or NO_ID */
    uint64_t program_base;          /* where that file would begin, by its first mapping */
    uint64_t vdso;                  /* its address, or 0 */
    uint32_t jitdump;               /* text: the path of the one that it has mapped, or 0 */
    const struct perf_task *forker; /* whose memory it began with, or NULL */
    uint64_t forked_at;
    struct ranges space;
    uint32_t version; /* changes whenever an address that is mapped may change its meaning */
};

struct perf_task {
    uint32_t index;
    int32_t tid;
    uint32_t name;   /* text */
    uint32_t thread; /* in the model, or NO_ID until it is asked for */
    struct perf_process *process;
    uint32_t collections; /* the markers of V8's garbage collector that it has mapped */
    uint64_t started;     /* 0 if that was before the recording */
    bool has_exited;
    bool has_ticks; /* of the first event */
};

struct perf_machine {
    struct perf_recording *recording;
    struct builder *builder;
    VEC(struct perf_image) images;
    VEC(struct perf_process *) processes;
    VEC(struct perf_task *) tasks;
    struct memo image_ids, mapping_ids;
    struct idmap process_of_pid, task_of_tid;
    struct perf_process kernel; /* its modules; the kernel itself lies beneath them */
    struct range kernel_text;
    struct anchor kernel_anchor;
    uint32_t versions;
    struct range_pool pool;
    struct arena arena;
};

void perf_machine_init(struct perf_machine *m, struct perf_recording *recording);
void perf_machine_free(struct perf_machine *m);

/* Replays a record about tasks or mappings, and ignores others. `body` tells if it was short. */
void perf_machine_apply(struct perf_machine *m, const struct perf_record *record,
                        struct fields *body);
/* Finds or adds. */
struct perf_task *perf_machine_task(struct perf_machine *m, int32_t pid, int32_t tid);
/* What is mapped at an address of the kernel, or NULL. */
const struct range *perf_machine_in_kernel(const struct perf_machine *m, uint64_t address);
bool perf_machine_is_generated(const struct perf_machine *m, const struct perf_process *process,
                               uint64_t address);

static inline void perf_machine_touch(struct perf_machine *m, struct perf_process *process)
{
    process->version = ++m->versions;
}

/* The model's row for an image, which is added when first asked for. */
uint32_t perf_machine_mapping(struct perf_machine *m, uint32_t image);
/* The same for the index of a task, after the last record: a ledger's `thread_of`. */
uint32_t perf_machine_thread(void *machine, uint32_t index);
/* What to look for on this machine, for an IMAGE_FILE. */
struct wanted_elf perf_machine_wanted(const struct perf_machine *m, uint32_t image);
/* Marks the program whose processes have the most samples as main. */
void perf_machine_finish(struct perf_machine *m, bool is_snapshot);

#define PERF_JIT_MODULE "[JIT]"
