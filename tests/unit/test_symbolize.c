/* Symbols and annotation for what only some readers produce: kernels, file offsets, JIT code. */
#include <elf.h>
#include <unistd.h>

#include "base/limits.h"
#include "support.h"
#include "symbols/symbolize.h"

struct scene {
    struct builder builder;
    uint32_t thread, metric;
    struct given_symbols given[2];
    size_t given_count;
    struct symbol_options options;
};

static void begin(struct scene *s)
{
    *s = (struct scene){.options.max_size = LIMIT_HELD};
    builder_init(&s->builder);
    builder_begin_capture(&s->builder, "capture", "test", false);
    s->thread = builder_thread(&s->builder, 1, 1);
    s->metric = builder_metric(&s->builder, SPAN("samples"), SPAN("count"), METRIC_AT_START);
}

static uint32_t add_sample(struct scene *s, uint32_t mapping, uint64_t offset, int64_t weight)
{
    struct builder *b = &s->builder;
    uint32_t location = builder_add_address(b, mapping, offset, false);

    builder_weigh(b, builder_sample(b, builder_stack(b, EMPTY_STACK, location), s->thread, 0),
                  s->metric, decimal_whole(weight));
    return location;
}

static struct symfile *open_symbols(struct scene *s, const char *name, struct span bytes,
                                    struct error *err)
{
    enum probe certainty;
    struct input *in = input_of_bytes(name, bytes, 0, err);
    struct symfile *file = symfile_open(symfile_detect(bytes, &certainty), in, &s->options,
                                        &s->builder.profile->warnings, err);

    input_close(in);
    return file;
}

static void give(struct scene *s, const char *name, struct span bytes)
{
    struct error err;

    s->given[s->given_count].file = open_symbols(s, name, bytes, &err);
    assert_non_null(s->given[s->given_count++].file);
}

static struct profile *finish(struct scene *s)
{
    struct error err;

    builder_settle_capture(&s->builder);
    builder_end_capture(&s->builder);
    assert_true(symbolize(&s->builder, s->given, s->given_count, &s->options, NULL, &err));
    for (size_t i = 0; i < s->given_count; i++)
        s->given[i].file->close(s->given[i].file);
    return builder_finish(&s->builder);
}

/* `warning` is part of one, or NULL if there must be none. */
static void expect(struct scene *s, const char *folded, const char *warning)
{
    struct profile *profile = finish(s);
    bool is_given = false;

    assert_written(profile, "folded", "raw", folded);
    for (size_t i = 0; i < profile->warnings.lines.len; i++)
        is_given |= !warning || strstr(profile->warnings.lines.at[i], warning);
    assert_int_equal(is_given, warning != NULL);
    profile_free(profile);
}

/* ---- Kernels ---- */

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
                               "ffffffff81000000 T _text\n"
                               "ffffffff81000100 t __do_read\n"
                               "ffffffff81000100 T do_read\n"
                               "ffffffff81000200 T _etext\n"
                               "ffffffffc0001000 t probe\t[snd_hda]\n"
                               "ffffffffc0002000 t other\t[e1000]\n";

static void add_kernel(struct scene *s, uint64_t text)
{
    struct builder *b = &s->builder;
    uint32_t kernel = builder_mapping(b, SPAN("[kernel.kallsyms]"));
    uint32_t module = builder_mapping(b, SPAN("[snd-hda]"));
    struct anchor anchor = {builder_text(b, SPAN("_text")), text};

    builder_edit_mapping(b, kernel)->first = anchor;
    builder_fact(b, "kernel release", "none that ever ran");
    add_sample(s, kernel, text + 0x110, 1);
    add_sample(s, kernel, text + 0x210, 2);
    builder_edit_location(b, add_sample(s, module, 0xffffffffc0001010, 3))->flags = FRAME_KERNEL;
    builder_edit_location(b, add_sample(s, module, 0xffffffffc0002010, 4))->flags = FRAME_KERNEL;
}

static void test_kallsyms_names_the_kernel_and_its_modules(void **state)
{
    struct scene s;

    (void)state;
    begin(&s);
    add_kernel(&s, 0xffffffff81000000);
    give(&s, "saved", SPAN(kallsyms));
    expect(&s,
           "do_read 1\n[kernel.kallsyms]!+0xffffffff81000210 2\n"
           "probe 3\n[snd-hda]!+0xffffffffc0002010 4\n",
           NULL);
}

static void test_kallsyms_of_another_boot_names_no_module(void **state)
{
    struct scene s;

    (void)state;
    begin(&s);
    add_kernel(&s, 0xffffffff9a200000);
    give(&s, "saved", SPAN(kallsyms));
    expect(&s,
           "do_read 1\n[kernel.kallsyms]!+0xffffffff9a200210 2\n"
           "[snd-hda]!+0xffffffffc0001010 3\n[snd-hda]!+0xffffffffc0002010 4\n",
           NULL);
}

static void test_the_running_kernel_does_not_name_another(void **state)
{
    struct scene s;

    (void)state;
    begin(&s);
    add_kernel(&s, 0xffffffff81000000);
    struct profile *profile = finish(&s);
    assert_int_equal(profile->mappings.at[1].symbols, 0);
    assert_contains(profile_text(profile, profile->mappings.at[1].remedy), "/proc/kallsyms");
    profile_free(profile);
}

static void test_hidden_kernel_addresses_are_explained(void **state)
{
    struct scene s;
    struct error err;

    (void)state;
    begin(&s);
    assert_null(open_symbols(&s, "saved",
                             SPAN("0000000000000000 T _text\n0000000000000000 t a\n"
                                  "0000000000000000 t b\n"),
                             &err));
    assert_contains(err.text, "kptr_restrict");
    builder_free(&s.builder);
}

/* ---- Offsets in a file ---- */

static const char map[] = "0000000000201100 T first\n0000000000201110 T second\n";

static uint32_t add_program(struct scene *s, const char *path, const char *build_id)
{
    uint32_t id = builder_mapping(&s->builder, span_of(path));
    uint32_t text = builder_text(&s->builder, span_of(build_id));

    builder_edit_mapping(&s->builder, id)->offsets_in_file = true;
    builder_edit_mapping(&s->builder, id)->build_id = text;
    builder_set_main(&s->builder, id);
    add_sample(s, id, 0x114, 1);
    return id;
}

static void test_a_map_alone_warns_of_file_offsets(void **state)
{
    struct scene s;

    (void)state;
    begin(&s);
    add_program(&s, "/nowhere/prog", "");
    give(&s, "prog.nm", SPAN(map));
    expect(&s, "prog!+0x114 1\n", "only the binary");
}

#ifdef HAVE_ELFUTILS

/* Stripped, with the build id 01020304. As with lld, its code's address is not its offset. */
static const struct {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Nhdr note;
    char name[4], id[4];
    char rest[64];
} program = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                           __BYTE_ORDER == __LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT},
               .e_type = ET_EXEC,
               .e_machine = EM_X86_64,
               .e_phoff = 64,
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 3},
    .segments = {{PT_LOAD, PF_R, 0, 0x200000, 0, 0x100, 0x100},
                 {PT_LOAD, PF_X, 0x100, 0x201100, 0, 0x20, 0x20},
                 {PT_NOTE, PF_R, 232, 0x2000e8, 0, 20, 20, 4}},
    .note = {4, 4, NT_GNU_BUILD_ID},
    .name = "GNU",
    .id = {1, 2, 3, 4},
};

static void expect_of_recorded_path(const char *build_id, const char *folded, const char *warning)
{
    char path[] = "/tmp/profnav-test-XXXXXX";
    int fd = mkstemp(path);
    struct scene s;

    assert_int_equal(write(fd, &program, sizeof program), sizeof program);
    close(fd);
    begin(&s);
    uint32_t mapping = add_program(&s, path, build_id);
    uint32_t module = builder_module(&s.builder, SPAN("prog"));
    builder_edit_mapping(&s.builder, mapping)->module = module;
    give(&s, "prog.nm", SPAN(map));
    expect(&s, folded, warning);
    unlink(path);
}

static void test_the_binary_turns_file_offsets_into_addresses(void **state)
{
    (void)state;
    expect_of_recorded_path("01020304", "second 1\n", NULL);
    expect_of_recorded_path("0102030400000000000000000000000000000000", "second 1\n", NULL);
}

static void test_another_build_is_never_used(void **state)
{
    struct scene s;

    (void)state;
    expect_of_recorded_path("01020305", "prog!+0x114 1\n", "its build id differs");
    begin(&s);
    add_program(&s, "/nowhere/prog", "01020305");
    give(&s, "prog", (struct span){(const char *)&program, sizeof program});
    expect(&s, "prog!+0x114 1\n", "not used for prog: its build id differs");
}

#endif

/* ---- Generated code ---- */

static void add_code(struct scene *s, struct span code, uint64_t offset, int64_t weight)
{
    struct builder *b = &s->builder;
    uint32_t id = builder_add_mapping(b, builder_module(b, SPAN("[jit]")), SPAN(""));

    builder_edit_mapping(b, id)->code = (const uint8_t *)code.at;
    builder_edit_mapping(b, id)->code_size = (uint32_t)code.len;
    builder_name_location(b, add_sample(s, id, offset, weight),
                          &(struct frame_text){.name = SPAN("f"), .flags = FRAME_JIT}, 1);
}

static void test_each_code_object_of_a_function_is_listed(void **state)
{
    struct scene s;
    struct buf out = {0};

    (void)state;
    begin(&s);
    builder_fact(&s.builder, "architecture", "x86_64");
    add_code(&s, SPAN("\x90\xc3"), 1, 2);
    add_code(&s, SPAN("\x31\xc0\xc3"), 1, 5);
    add_code(&s, SPAN("\x90"), 7, 1); /* past its end */
    struct profile *profile = finish(&s);
    must_write(&out, profile, "annotate", "symbol f");
#ifdef HAVE_CAPSTONE
    assert_contains(buf_text(&out), "0x0\t\txor     eax, eax\t5\tcode");
    assert_contains(strstr(buf_text(&out), "xor"), "0x1\t\tret\t2\tcode");
#else
    assert_contains(buf_text(&out), "0x1\t\t[jit]!+0x1\t7\taddress");
#endif
    assert_contains(buf_text(&out), "0x7\t\t[jit]!+0x7\t1\taddress");
    buf_free(&out);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kallsyms_names_the_kernel_and_its_modules),
        cmocka_unit_test(test_kallsyms_of_another_boot_names_no_module),
        cmocka_unit_test(test_the_running_kernel_does_not_name_another),
        cmocka_unit_test(test_hidden_kernel_addresses_are_explained),
        cmocka_unit_test(test_a_map_alone_warns_of_file_offsets),
#ifdef HAVE_ELFUTILS
        cmocka_unit_test(test_the_binary_turns_file_offsets_into_addresses),
        cmocka_unit_test(test_another_build_is_never_used),
#endif
        cmocka_unit_test(test_each_code_object_of_a_function_is_listed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
