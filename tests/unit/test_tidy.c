/* Tidy names and packages. */
#include "support.h"

#include "names/tidy.h"
#include "names/v8name.h"

/* NULL expects no change. */
static void assert_tidy(const char *name, const char *expected)
{
    struct buf out = {0};

    buf_puts(&out, ">");
    bool changed = tidy_name(&out, name);
    assert_string_equal(buf_text(&out) + 1, expected ? expected : "");
    assert_int_equal(changed, expected != NULL);
    buf_free(&out);
}

static void assert_package(const char *name, const char *file, const char *expected)
{
    struct buf out = {0};

    tidy_package(&out, name, file, "app");
    assert_string_equal(buf_text(&out), expected);
    buf_free(&out);
}

static void need_demangler(void)
{
#ifndef HAVE_LIBIBERTY
    skip();
#endif
}

static void cxx_is_demangled(void **state)
{
    (void)state;
    need_demangler();
    assert_tidy("_Z4betav", "beta()");
    assert_tidy("__ZN3gfx5Mixer3mixEi", "gfx::Mixer::mix(int)");
    assert_tidy("_Znwm@plt", "operator new(unsigned long)@plt");
    assert_tidy("_ZdlPv@@GLIBCXX_3.4", "operator delete(void*)@@GLIBCXX_3.4");
    assert_tidy("_Z4betav.part.3", "beta()");
    assert_tidy("_Z4betav.cold", "beta()");
    assert_tidy("beta(int) [clone .isra.0] [clone .cold]", "beta(int)");
    assert_tidy("beta.constprop.0.isra.12.cold", "beta");
    assert_tidy("beta.lto_priv.1.part.0", "beta.lto_priv.1");
    assert_tidy("_Z4betav.llvm.1234", "beta()");
    assert_tidy("_Z1fIJicEEvDpT_", "void f<int, char>(int, char)");
    assert_tidy("_Z19a_b_c_d_e_f_g_h_i_jIJN19a_b_c_d_e_f_g_h_i_j1XEEEvDpT_",
                "void a_b_c_d_e_f_g_h_i_j<a_b_c_d_e_f_g_h_i_j::X>(a_b_c_d_e_f_g_h_i_j::X)");
    assert_tidy("_ZN3gfx", NULL);
}

static void rust_is_demangled_without_hashes(void **state)
{
    (void)state;
    need_demangler();
    assert_tidy("_ZN4wool4spin17h0123456789abcdefE", "wool::spin");
    assert_tidy("__ZN4wool13Loom$LT$T$GT$5weave17h0123456789abcdefE.llvm.77",
                "wool::Loom<T>::weave");
    assert_tidy("_RNvNtCs1234_4wool4loom5weave", "wool::loom::weave");
    assert_tidy("_RNvNtCs1FG234_4wool10CFGBuilder5weave", "wool::CFGBuilder::weave");
    assert_tidy("_RINvC4wool4spinFG_RL0_hEuE", "wool::spin::<for<'a> fn(&'a u8)>");
    assert_tidy("_Rb_tree_increment", NULL);
}

static void half_demangled_rust_is_finished(void **state)
{
    (void)state;
    assert_tidy("wool::spin::h0123456789abcdef", "wool::spin");
    assert_tidy("_$LT$wool..Loom$LT$T$C$$u20$U$GT$$u20$as$u20$core..ops..Drop$GT$::drop::"
                "h0123456789abcdef (.llvm.42)",
                "<wool::Loom<T, U> as core::ops::Drop>::drop");
    assert_tidy("wool::spin::_$u7b$$u7b$closure$u7d$$u7d$", "wool::spin::{{closure}}");
    assert_tidy("a$LT$b$nonsense$$u0$$", "a<b$nonsense$$u0$$");
    assert_tidy("wool::hash_of_all_things", NULL);
}

static void add_reference(struct buf *name, int index)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

    buf_printf(name, "S%.*s%c_", index >= 36, &digits[index / 36], digits[index % 36]);
}

/* Each template argument is twice the one before. */
static void assert_doubling_is_refused(const char *start)
{
    struct buf name = {0};

    buf_puts(&name, start);
    for (int i = 0; i < 60; i++) {
        buf_puts(&name, "S_I");
        add_reference(&name, i);
        add_reference(&name, i);
        buf_puts(&name, "E");
    }
    buf_puts(&name, "E");
    assert_tidy(name.at, NULL);
    buf_free(&name);
}

static void assert_nesting_is_refused(const char *start, const char *step, int count)
{
    struct buf name = {0};

    buf_puts(&name, start);
    while (count--)
        buf_puts(&name, step);
    assert_tidy(name.at, NULL);
    buf_free(&name);
}

static void hostile_names_stay_as_they_are(void **state)
{
    (void)state;
    assert_doubling_is_refused("_Z1f1XI1a");
    assert_doubling_is_refused("_Z1fDp1XI1a");
    for (int count = 1000; count <= 1000000; count *= 10) {
        assert_nesting_is_refused("_Z1f", "P", count);
        assert_nesting_is_refused("_RINvC1a1f", "R", count);
        assert_nesting_is_refused("_R", "Nv", count);
    }
    assert_tidy("_RNvB_1a", NULL);
    assert_tidy("_RINvC1a1fFGzzzzzzzzzz_EuE", NULL);
    assert_tidy("_RNvMINvC1a1fFGzzzzzzzzzz_EuEu1g", NULL);
}

static void java_gets_dots(void **state)
{
    (void)state;
    assert_tidy("Ljava/io/File;::write", "java.io.File::write");
    assert_tidy("Ljava/io/File:::write", "java.io.File::write");
    assert_tidy("java/io/File:.write", "java.io.File.write");
    assert_tidy("java/io/File.<init>", "java.io.File.<init>");
    assert_tidy("LMain;::run", "Main::run");
    assert_tidy("La/B$C;.put([[BLa/Key;J)V", "a.B$C.put(byte[][], a.Key, long)");
    assert_tidy("La/B;.put(La/Ke", "a.B.put(a.Ke...)");
    assert_tidy("La/B;.put(a/Key key)", "a.B.put(a.Key key)");
}

static void generated_classes_lose_only_what_differs_between_runs(void **state)
{
    (void)state;
    assert_tidy("La/B$$Lambda$7/1234;::run", "a.B$$Lambda::run");
    assert_tidy("a/B$$Lambda$7.0x00007f00.run", "a.B$$Lambda.run");
    assert_tidy("a/B$$Lambda/0x00007f00.run", "a.B$$Lambda.run");
    assert_tidy("a/B$$Lambda.0x00007f00.run", "a.B$$Lambda.run");
    assert_tidy("a/B$$EnhancerByCGLIB$$5f3a91c2.run", "a.B$$EnhancerByCGLIB.run");
    assert_tidy("a/B_$$_jvst5a1_0.run", "a.B_$$.run");
    assert_tidy("a/B$$anonfun$tax$1.apply", "a.B$$anonfun$tax$1.apply");
    assert_tidy("La/B$$anonfun$1$$anon$11;::next", "a.B$$anonfun$1$$anon$11::next");
    assert_tidy("a/B$$ExternalSyntheticLambda0.run", "a.B$$ExternalSyntheticLambda0.run");
}

static void v8_tiers_have_one_name(void **state)
{
    static const char *const tiers[] = {"LazyCompile:*spin",
                                        "LazyCompile:spin a.js:3",
                                        "InterpretedFunction:spin /a b/c.js:3",
                                        "JS:~spin :3:21",
                                        "JS:^spin node:fs:202:16",
                                        "JS:+'spin C:\\a.js:1:1",
                                        "Function:*spin",
                                        "LazyCompile:~spin native a.js:1"};
    struct v8_name name;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(tiers); i++)
        assert_tidy(tiers[i], "spin");
    assert_tidy("JS:*get length", "get length");
    assert_tidy("JS:~ app.js:1:1", "(anonymous)");
    assert_tidy("JS:~", "(anonymous)");
    assert_tidy("JS:fib-3-liftoff", "fib-3");
    assert_tidy("Builtins_ArrayMap", "Builtin:ArrayMap");
    assert_true(v8_name_split(SPAN("JS:*get size /my app/a.js:11:18"), &name));
    assert_true(span_is(name.marked, "JS:*get size") && span_is(name.script, "/my app/a.js"));
    assert_int_equal(name.line, 11);
}

static void other_names_are_left_alone(void **state)
{
    static const char *const names[] = {
        "",
        "_",
        "main",
        "_start",
        "memcpy@GLIBC_2.2.5",
        "JS::Call(int)",
        "Function::Call",
        "Builtin:ArrayMap",
        "net/http.(*conn).serve",
        "net/http.HandlerFunc.ServeHTTP",
        "github.com/a/B.Run",
        "src/App.js",
        "/usr/lib/Foo.run",
        "operator/",
        "RegExp:a/B.c",
        "a.B$C$1.run",
        "Lexer::next",
        "kworker/0:1",
        "drop<[T; 4]>",
        "app!+0x10",
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        assert_tidy(names[i], NULL);
}

static void packages_follow_each_language(void **state)
{
    (void)state;
    assert_package("java.util.zip.Inflater::inflate", "", "java.util.zip");
    assert_package("java.util.Map$Entry.put(a.Key, long)", "", "java.util");
    assert_package("void java.io.File.write(int)", "", "java.io");
    assert_package("System.Threading.Thread.Start()", "", "System.Threading");
    assert_package("Shop.Web!Cart.Add", "", "Shop.Web");
    assert_package("github.com/a/b.(*T).Run.func1", "", "github.com/a/b");
    assert_package("slices.Sort[go.shape.[]a/b.T]", "", "slices");
    assert_package("runtime.(*mheap).alloc", "", "runtime");
    assert_package("main.main.func1", "", "main");
    assert_package("main.a.b.func1", "/src/a.go", "main");
    assert_package("f", "/a/node_modules/b/node_modules/c/d.js", "c");
    assert_package("f", "file:///a/node_modules/@b/c/d.js", "@b/c");
    assert_package("f", "/srv/a.js", "(app code)");
    assert_package("Module._load", "node:internal/loader", "(node api)");
    assert_package("f", "/usr/lib/python3/site-packages/numpy/a.py", "numpy");
    assert_package("std::vector<a::B> gfx::Mixer<c::D>::mix(e::F) const", "", "gfx");
    assert_package("Box<a::B>::operator<(int)", "", "Box");
    assert_package("gfx::operator new(unsigned long)", "", "gfx");
    assert_package("(anonymous namespace)::spin()", "", "(anonymous namespace)");
    assert_package("<&alloc::vec::Vec<T> as core::ops::Drop>::drop", "", "alloc");
    assert_package("core::ptr::drop_in_place<fn() -> a::B>", "", "core");
    assert_package("std::string spin(a::B)", "", "app");
    assert_package("parse.part.0", "", "app");
    assert_package("memcpy@GLIBC_2.2.5", "", "app");
    assert_package("", "", "app");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cxx_is_demangled),
        cmocka_unit_test(rust_is_demangled_without_hashes),
        cmocka_unit_test(half_demangled_rust_is_finished),
        cmocka_unit_test(hostile_names_stay_as_they_are),
        cmocka_unit_test(java_gets_dots),
        cmocka_unit_test(generated_classes_lose_only_what_differs_between_runs),
        cmocka_unit_test(v8_tiers_have_one_name),
        cmocka_unit_test(other_names_are_left_alone),
        cmocka_unit_test(packages_follow_each_language),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
