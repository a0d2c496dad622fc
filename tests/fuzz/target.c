#include "target.h"

#include "base/hash.h"
#include "base/pool.h"
#include "cli/config.h"
#include "formats/readers.h"

/* Far below the default, so that a compressed seed cannot grow into the fuzzer's memory limit. */
enum { MOST_HELD = 16 << 20, MOST_PIECES = 4 };

static struct profile *load(const struct fuzz_target *target, struct span bytes, bool trace_args)
{
    struct load_request request = {.format = target->as.reader ? target->as.reader->name : NULL,
                                   .trace_args = trace_args};
    struct error err = {0};

    confine_probes(target->as);
    request.symbols.max_size = MOST_HELD;
    struct profile *profile = fixtures_load(&target->fixtures, bytes, request, &err);
    promise(profile || *err.text, "a refusal says why");
    if (target->as.reader && target->as.reader->scanner) {
        uint64_t whole = fixtures_fingerprint(profile, &err);

        request.piece_size = 1 + bytes.len / (1 + hash_digest(bytes).low % MOST_PIECES);
        struct profile *again = fixtures_load(&target->fixtures, bytes, request, &err);
        promise(fixtures_fingerprint(again, &err) == whole, "pieces give what the whole does");
        profile_free(again);
    }
    return profile;
}

static bool is_asked(const struct fuzz_target *target, struct span bytes)
{
    return !target->one_in || hash_digest(bytes).high % target->one_in == 0;
}

/* Takes the profile. */
static void ask(const struct fuzz_target *target, struct span bytes, struct profile *profile,
                const struct rules *rules)
{
    exercise(profile, rules, hash_digest(bytes).low, !target->one_in);
}

/* Asks about the target's own capture, under rules that the bytes have changed. */
static void ask_under(const struct fuzz_target *target, struct span bytes,
                      const struct rules *rules)
{
    if (is_asked(target, bytes))
        ask(target, bytes,
            load(&(struct fuzz_target){0}, target->fixtures.beside.at[0].bytes, false), rules);
}

/* The bytes are a capture, or what names the target's own. */
static void run_load(const struct fuzz_target *target, struct span bytes)
{
    struct profile *profile = load(target, bytes, hash_digest(bytes).low >> 63);

    if (profile && is_asked(target, bytes))
        ask(target, bytes, profile, target->rules);
    else
        profile_free(profile);
}

/* Every probe, even those that a surer one would cut off; then whatever the bytes are taken for. */
static void run_detect(const struct fuzz_target *target, struct span bytes)
{
    struct error err;
    struct input *in = input_of_bytes("input", bytes, 0, &err);
    struct span head = in ? span_head(input_peek(in, PROBE_BYTES), PROBE_BYTES) : SPAN("");

    for (size_t i = 0; readers[i]; i++)
        readers[i]->probe(head);
    for (size_t i = 0; symfile_kinds[i]; i++)
        symfile_kinds[i]->probe(head);
    input_close(in);
    profile_free(load(target, bytes, false));
}

/* The bytes are the user's configuration, whose rules then classify the target's capture. */
static void run_config(const struct fuzz_target *target, struct span bytes)
{
    struct args args;
    struct config config;
    struct error err = {0};

    args_init(&args);
    args.config_path = confined_file(bytes);
    if (config_load(&config, &args, &err))
        ask_under(target, bytes, &config.rules);
    else
        promise(strstr(err.text, args.config_path), "a mistake names its file");
    config_free(&config);
    args_free(&args);
}

/* The bytes are a file of names for the functions of the target's capture. */
static void run_names(const struct fuzz_target *target, struct span bytes)
{
    struct rules rules = *target->rules;
    struct error err = {0};

    if (given_names_read(&rules.names, confined_file(bytes), &err))
        ask_under(target, bytes, &rules);
    else
        promise(strstr(err.text, rules.names.path), "a mistake names its file");
    given_names_free(&rules.names);
}

static void add(struct fuzz_targets *targets, const char *group, const char *name,
                struct fuzz_target target)
{
    target.name = name;
    target.seeds = arena_printf(&targets->arena, "%s/%s", group, name);
    target.fixtures = fixtures_read(group, name);
    target.rules = &targets->rules;
    vec_push(&targets->list, target);
}

void targets_init(struct fuzz_targets *targets)
{
    struct error err;

    *targets = (struct fuzz_targets){0};
    pool_set_jobs(1); /* so that a find can be repeated */
    promise(rules_add_defaults(&targets->rules, &err), "the default rules are valid");
    for (size_t i = 0; readers[i]; i++)
        add(targets, "fixtures/formats", readers[i]->name,
            (struct fuzz_target){.run = run_load, .as.reader = readers[i]});
    for (size_t i = 0; symfile_kinds[i]; i++)
        add(targets, "fixtures/symbols", symfile_kinds[i]->name,
            (struct fuzz_target){.run = run_load,
                                 .as = {.type = FILE_SYMBOLS, .symfile = symfile_kinds[i]}});
    for (enum jitlog_kind kind = 0; kind < JITLOG_KINDS; kind++)
        add(targets, "fixtures/symbols", jitlog_name(kind),
            (struct fuzz_target){.run = run_load, .as = {.type = FILE_JIT_LOG, .jitlog = kind}});
    add(targets, "fixtures/settings", "config", (struct fuzz_target){.run = run_config});
    add(targets, "fixtures/settings", "names", (struct fuzz_target){.run = run_names});
    vec_push(&targets->list, (struct fuzz_target){
                                 .name = "detect", .seeds = "fixtures/formats", .run = run_detect});
}

void targets_free(struct fuzz_targets *targets)
{
    for (size_t i = 0; i < targets->list.len; i++)
        fixtures_free(&targets->list.at[i].fixtures);
    vec_free(&targets->list);
    rules_free(&targets->rules);
    arena_free(&targets->arena);
}
