#include "formats/perf_data/user_stack.h"

#include <elf.h>

#include "io/file.h"
#include "symbols/binary/build_id.h"

enum { MOST_FRAMES = 8192, NONE = UINT8_MAX, ARM64_LINK = 30 };

struct unwind_image {
    bool is_tried;
    struct unwinder *unwinder; /* or NULL */
};

/* How perf's registers, in the order of their bits, are numbered in DWARF. */
struct register_set {
    struct unwind_abi abi;
    uint8_t pc, count;
    const uint8_t *numbers; /* NULL if they are the same */
};

static const uint8_t x86_64_numbers[] = {
    0,    3,    2,    1,    4, 5, 6,  7,  16, NONE, NONE, NONE,
    NONE, NONE, NONE, NONE, 8, 9, 10, 11, 12, 13,   14,   15,
};
static const uint8_t i386_numbers[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};

static const struct register_set x86_64_set = {.abi = {.elf_machine = EM_X86_64,
                                                       .word = 8,
                                                       .stack_pointer = 7,
                                                       .frame_pointer = 6,
                                                       .has_frame_chain = true,
                                                       .address_mask = UINT64_MAX},
                                               .pc = 8,
                                               .count = 24,
                                               .numbers = x86_64_numbers};
static const struct register_set i386_set = {.abi = {.elf_machine = EM_386,
                                                     .word = 4,
                                                     .stack_pointer = 4,
                                                     .frame_pointer = 5,
                                                     .has_frame_chain = true,
                                                     .address_mask = UINT32_MAX},
                                             .pc = 8,
                                             .count = 9,
                                             .numbers = i386_numbers};
static const struct register_set arm64_set = {.abi = {.elf_machine = EM_AARCH64,
                                                      .word = 8,
                                                      .stack_pointer = 31,
                                                      .frame_pointer = 29,
                                                      .has_frame_chain = true,
                                                      .address_mask = UINT64_MAX >> 16},
                                              .pc = 32,
                                              .count = 32};
static const struct register_set arm_set = {.abi = {.elf_machine = EM_ARM,
                                                    .word = 4,
                                                    .stack_pointer = 13,
                                                    .frame_pointer = 11,
                                                    .has_frame_chain = false,
                                                    .address_mask = UINT32_MAX - 1},
                                            .pc = 15,
                                            .count = 16};
static const struct register_set riscv64_set = {.abi = {.elf_machine = EM_RISCV,
                                                        .word = 8,
                                                        .stack_pointer = 2,
                                                        .frame_pointer = 8,
                                                        .has_frame_chain = false,
                                                        .address_mask = UINT64_MAX},
                                                .pc = 0,
                                                .count = 32};

/* An unfinished file does not name its machine; then the mask of sampled registers tells it. */
static const struct register_set *choose_set(const char *machine, const struct perf_sample *sample)
{
    const uint64_t mask = sample->event->user_registers;
    struct span name = span_of(machine ? machine : "");

    if (span_is(name, "x86_64") || span_ends(name, "86") || (!machine && mask == 0xff0fff))
        return sample->is_32_bit ? &i386_set : &x86_64_set;
    if (span_starts(name, "aarch64") || span_is(name, "arm64") ||
        (!machine && (mask >> 32 & 1 || mask == 1 << ARM64_LINK)))
        return sample->is_32_bit ? &arm_set : &arm64_set;
    if (span_starts(name, "arm"))
        return &arm_set;
    return span_is(name, "riscv64") ? &riscv64_set : NULL;
}

static void load_frame(const struct perf_recording *r, const struct register_set *set,
                       const struct perf_sample *sample, struct unwind_frame *frame)
{
    struct fields values = perf_fields(r, sample->registers);

    *frame = (struct unwind_frame){.abi = &set->abi, .stack = perf_fields(r, sample->stack)};
    for (uint64_t mask = sample->event->user_registers; mask; mask &= mask - 1) {
        int bit = __builtin_ctzll(mask);
        int number = bit >= set->count ? NONE : set->numbers ? set->numbers[bit] : bit;
        uint64_t value = fields_u64(&values);

        if (bit == set->pc)
            frame->pc = value;
        if (number != NONE) {
            frame->registers[number] = value;
            frame->known |= 1U << number;
        }
    }
    frame->stack_start = frame->registers[set->abi.stack_pointer];
}

static void warn_once(struct perf_user_stack *user_stack, const char *why)
{
    if (!user_stack->has_warned)
        load_notice(user_stack->machine->recording->ld, "%s: %s",
                    user_stack->has_copies
                        ? "its copied stacks (--call-graph dwarf) cannot be unwound"
                        : "its chains may skip the callers of leaf functions",
                    why);
    user_stack->has_warned = true;
}

/* Opens a file of the command line that has the build id or, if none was recorded, the name. */
static struct unwinder *open_given(const struct load *ld, const struct wanted_elf *wanted)
{
    struct unwinder *unwinder = NULL;

    for (size_t i = 0; i < ld->symbol_file_count && !unwinder; i++) {
        const struct load_file *file = &ld->symbol_files[i];
        struct span stem = file_stem(file->module ? file->module : file->path);

        if (!build_id_is_known(wanted->build_id) && !span_equal(stem, file_stem(wanted->path)))
            continue;

        struct buf path = {0};
        buf_printf(&path, "%s%s", file->path[0] == '/' ? "" : "./", file->path);
        unwinder = unwinder_open(
            &(struct symbol_options){0},
            &(struct wanted_elf){.path = buf_text(&path), .build_id = wanted->build_id});
        buf_free(&path);
    }
    return unwinder;
}

static struct unwinder *unwinder_of(struct perf_user_stack *user_stack, uint32_t id)
{
    struct perf_machine *m = user_stack->machine;
    struct load *ld = m->recording->ld;

    vec_resize(&user_stack->images, m->images.len);
    struct unwind_image *image = &user_stack->images.at[id];
    if (image->is_tried)
        return image->unwinder;

    struct wanted_elf wanted = perf_machine_wanted(m, id);
    *image = (struct unwind_image){.is_tried = true, .unwinder = open_given(ld, &wanted)};
    if (!image->unwinder)
        image->unwinder = unwinder_open(&ld->request->symbols, &wanted);
    if (!unwind_is_built())
        warn_once(user_stack, "this build lacks elfutils");
    else if (!image->unwinder)
        load_notice(ld,
                    "chains %s %s: unwinding needs that very file; --symbol-path or "
                    "--sysroot finds a copy",
                    user_stack->has_copies ? "end in" : "may skip the caller of a leaf in",
                    wanted.path);
    return image->unwinder;
}

static bool is_generated(const struct perf_machine *m, const struct range *range)
{
    return m->images.at[range->id].kind == IMAGE_GENERATED;
}

static enum unwind_step step_by_rule(struct perf_user_stack *user_stack,
                                     const struct perf_task *task, const struct range *range,
                                     struct unwind_frame *frame)
{
    if (is_generated(user_stack->machine, range)) {
        struct jit_hit hit = perf_jit_find(user_stack->jit, task, frame->pc, frame->is_return);
        struct warnings *warnings = user_stack->machine->recording->ld->warnings;

        return hit.map ? codemap_unwind(hit.map, hit.code, hit.offset, frame, warnings)
                       : UNWIND_NO_RULE;
    }

    struct unwinder *unwinder = unwinder_of(user_stack, range->id);
    return unwinder ? unwind_by_rule(unwinder, frame->pc - range->start + range->offset, frame)
                    : UNWIND_LOST;
}

/* The code that holds the frame, or NULL. */
static const struct range *code_of(const struct perf_machine *m, const struct perf_task *task,
                                   const struct unwind_frame *frame)
{
    const struct range *range = ranges_find(&task->process->space, frame->pc - frame->is_return);

    return range && m->images.at[range->id].kind != IMAGE_DATA ? range : NULL;
}

enum unwind_step perf_user_stack_unwind(struct perf_user_stack *user_stack,
                                        const struct perf_task *task,
                                        const struct perf_sample *sample, perf_address_vec *chain)
{
    const struct perf_recording *r = user_stack->machine->recording;
    const struct register_set *set = choose_set(r->about[FEATURE_ARCHITECTURE], sample);
    enum unwind_step step = UNWIND_CALLER;
    struct unwind_frame frame;
    bool lacks_jit_rule = false;

    user_stack->has_copies = true;
    if (!set) {
        warn_once(user_stack, "the registers of its architecture are not known");
        return UNWIND_LOST;
    }
    load_frame(r, set, sample, &frame);
    if (!frame.pc)
        return UNWIND_LOST;
    for (int depth = 0; step == UNWIND_CALLER; depth++) {
        const struct range *range = code_of(user_stack->machine, task, &frame);

        if (range || depth == 0)
            vec_push(chain, (struct perf_address){.address = frame.pc,
                                                  .mode = MODE_USER,
                                                  .is_return = frame.is_return});
        if (!range || depth == MOST_FRAMES) {
            step = UNWIND_LOST;
            break;
        }
        step = step_by_rule(user_stack, task, range, &frame);
        lacks_jit_rule = step == UNWIND_NO_RULE && is_generated(user_stack->machine, range);
        if (step == UNWIND_NO_RULE) /* such code, as most of V8's, usually keeps a frame pointer */
            step = unwind_by_frame_pointer(&frame);
    }
    user_stack->lost_in_generated += step == UNWIND_LOST && lacks_jit_rule;
    return step;
}

uint64_t perf_user_stack_leaf_caller(struct perf_user_stack *user_stack,
                                     const struct perf_task *task, const struct perf_sample *sample,
                                     uint64_t pc, uint64_t next)
{
    const struct perf_recording *r = user_stack->machine->recording;
    struct unwind_frame frame;

    if (choose_set(r->about[FEATURE_ARCHITECTURE], sample) != &arm64_set)
        return 0;
    load_frame(r, &arm64_set, sample, &frame);
    frame.pc = pc;
    /* With no stack to read, a rule succeeds only if the return address is in a register. Any
     * stack pointer serves for that. */
    frame.stack = perf_fields(r, SPAN(""));
    frame.known |= 1U << frame.abi->stack_pointer;

    uint64_t link = frame.registers[ARM64_LINK] & frame.abi->address_mask;
    const struct range *range =
        link && link != next ? code_of(user_stack->machine, task, &frame) : NULL;
    if (!range || step_by_rule(user_stack, task, range, &frame) != UNWIND_CALLER)
        return 0;
    return frame.pc == link ? link : 0;
}

void perf_user_stack_free(struct perf_user_stack *user_stack)
{
    for (size_t i = 0; i < user_stack->images.len; i++)
        unwinder_close(user_stack->images.at[i].unwinder);
    vec_free(&user_stack->images);
}
