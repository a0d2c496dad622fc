#include "program.h"

enum {
    UTILITIES = 256, /* the last functions: leaves, called from everywhere */
    FIRST_UTILITY = FUNCTIONS - UTILITIES,
    PLAIN_LAYERS = 16, /* these call only the next one */
    WIDE_LAYER = 1500,
};

/* The functions [first, next), with the layers before and after them. */
struct layer {
    uint32_t number, previous, first, next, next_width;
};

/* Most calls go to the next layer; some go to a utility, to the caller itself or back up. */
static uint32_t pick_callee(struct random *random, const struct layer *layer, uint32_t caller,
                            uint32_t site)
{
    uint32_t kind = layer->number < PLAIN_LAYERS || site == 0 ? 100 : random_below(random, 100);

    if (kind < 22)
        return FIRST_UTILITY + random_zipf(random, UTILITIES);
    if (kind < 25)
        return caller;
    if (kind < 27)
        return layer->previous + random_below(random, layer->first - layer->previous);
    return layer->next + random_below(random, layer->next_width);
}

/* Functions form widening layers. */
static void build_call_graph(struct program *program, struct random *random)
{
    struct layer layer = {.next = 1};

    while (layer.next < FIRST_UTILITY) {
        uint32_t width = layer.next - layer.first;
        uint32_t wanted = width < WIDE_LAYER ? width + width / 2 + 1 : width;

        layer.next_width = MIN(wanted, FIRST_UTILITY - layer.next);
        for (uint32_t f = layer.first; f < layer.next; f++) {
            struct function *function = &program->functions[f];

            function->callee_count = 2 + random_below(random, CALL_SITES - 1);
            for (uint32_t site = 0; site < function->callee_count; site++)
                function->callees[site] = pick_callee(random, &layer, f, site);
        }
        layer = (struct layer){.number = layer.number + 1,
                               .previous = layer.first,
                               .first = layer.next,
                               .next = layer.next + layer.next_width};
    }
}

/* Returns how many functions are in the executable. */
static uint32_t choose_modules(struct program *program, struct random *random)
{
    uint32_t in_exe = 0;

    for (uint32_t f = 0; f < FUNCTIONS; f++) {
        bool is_in_exe = f == 0 || f == FIRST_UTILITY || random_chance(random, 70);

        program->functions[f].module = is_in_exe ? 0 : 1 + random_zipf(random, MODULES - 1);
        in_exe += is_in_exe;
    }
    return in_exe;
}

/* Makes room for one more function at the end of a module, and returns its address there. */
static uint32_t place(struct program *program, struct random *random, uint32_t module)
{
    uint32_t rva = program->module_size[module];

    program->module_size[module] += 16 * (4 + random_below(random, 40));
    return rva;
}

/* In the executable, functions that never run fill the gaps, up to MAP_SYMBOLS symbols in all. */
static void lay_out(struct program *program, struct random *random, uint32_t in_exe)
{
    uint64_t placed = 0;

    for (uint32_t m = 0; m < MODULES; m++)
        program->module_size[m] = 0x1000;
    for (uint32_t f = 0; f < FUNCTIONS; f++) {
        struct function *function = &program->functions[f];
        struct name name = function_name(f, function->module != 0);

        function->name = f ? arena_copy(&program->names, span_of(name.text)) : "thread_entry";
        function->rva = place(program, random, function->module);
        function->size = program->module_size[function->module] - function->rva;
        if (function->module == 0) {
            uint64_t due = ++placed * (MAP_SYMBOLS - in_exe) / in_exe;

            while (program->cold_count < due)
                program->cold_rva[program->cold_count++] = place(program, random, 0);
        }
    }
}

struct program *program_new(struct random *random)
{
    struct program *program = NEW(struct program);

    lay_out(program, random, choose_modules(program, random));
    build_call_graph(program, random);
    return program;
}

void program_free(struct program *program)
{
    arena_free(&program->names);
    free(program);
}
