"""Own code, the categories of runtimes, Rust's start-up, and marks on modules and categories."""

import json

from harness import ROOT, Case, column
from wire import Pprof

APP, LIBC, KERNEL = "/opt/app", "/lib/libc.so.6", "[kernel.kallsyms]"
JIT = "/tmp/perf-7.map"


def folded(*chains):
    return "".join(f"{';'.join(chain)} 1\n" for chain in chains)


def perf_script(*chains):
    """Frames are (name, module) or (name, module, source line), outermost first."""
    def frame(place, name, module, line=None):
        return f"\t{place:x} {name}+0x4 ({module})\n" + (f"  {line}\n" if line else "")

    places = {}
    return "".join(
        "app 7 1.000000: 1 cycles:\n"
        + "".join(frame(places.setdefault(f, 0x1000 + 16 * len(places)), *f) for f in chain[::-1])
        + "\n" for chain in chains)


def pprof(*chains):
    """Frames are (name, file)."""
    profile, ids = Pprof(), {}
    for chain in chains:
        for name, file in chain:
            if (name, file) not in ids:
                ident = ids[name, file] = len(ids) + 1
                profile.function(ident, name, file=file)
                profile.location(ident, (ident, 1))
        profile.sample([ids[frame] for frame in chain[::-1]], 1)
    return profile.encode()


def speedscope(*chains):
    """Frames are (name, file)."""
    frames = sorted({frame for chain in chains for frame in chain})
    profile = {"type": "sampled", "name": "a", "unit": "none", "startValue": 0,
               "endValue": len(chains), "weights": [1] * len(chains),
               "samples": [[frames.index(frame) for frame in chain] for chain in chains]}
    return json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                       "shared": {"frames": [{"name": n, "file": f} for n, f in frames]},
                       "profiles": [profile]})


def cpuprofile(*chains):
    """Frames are (name, url, line)."""
    nodes, samples = [{"id": 1, "callFrame": {"functionName": "(root)"}, "children": []}], []
    for chain in chains:
        parent = nodes[0]
        for name, url, line in chain:
            nodes.append({"id": len(nodes) + 1, "children": [], "callFrame": {
                "functionName": name, "url": url, "lineNumber": line, "columnNumber": line}})
            parent["children"].append(len(nodes))
            parent = nodes[-1]
        samples.append(parent["id"])
    return json.dumps({"nodes": nodes, "samples": samples, "timeDeltas": [1] * len(samples),
                       "startTime": 0, "endTime": len(samples) + 1})


class OwnCase(Case):
    def own(self, content, *args):
        return self.folded("--own", self.write("in", content), *args)

    def check(self, form, caller, library=(), own=()):
        """Each frame, called by `caller`, goes or stays."""
        for frames, depth in (library, 1), (own, 2):
            for frame in frames:
                with self.subTest(frame):
                    path = self.write("in", form([caller, frame]))
                    self.assertEqual(len(self.report("flat", path, "--own")["rows"]), depth)

    def check_names(self, library=(), own=()):
        """Both without modules, and linked into the program."""
        self.check(folded, "main", library, own)
        self.check(perf_script, ("main", APP), [(name, APP) for name in library],
                   [(name, APP) for name in own])

    def check_files(self, library=(), own=()):
        for form in pprof, speedscope:
            self.check(form, ("top", "top.src"), [("f", file) for file in library],
                       [("f", file) for file in own])


class Languages(OwnCase):
    def test_the_default_rules_pass_the_checks_that_a_configuration_gets(self):
        self.own("a 1\n", "--config", ROOT / "data" / "default.rules")

    def test_callbacks_stay_and_a_chain_of_libraries_keeps_its_leaf(self):
        self.assertEqual(self.own(perf_script(
            [("main", APP), ("qsort", LIBC), ("by_age", APP), ("strcmp", LIBC)],
            [("start_thread", LIBC), ("read", LIBC), ("vfs_read", KERNEL)],
        )), {"main;by_age": 1, "vfs_read": 1})

    def test_c(self):
        self.check_names(
            library=["malloc", "_int_free", "__memmove_avx_unaligned_erms", "__GI___libc_write",
                     "__vfprintf_internal", "pthread_mutex_unlock", "cos@plt"],
            own=["__list_add", "free_list", "string_copy", "schedule", "sys_read", "sort.part.0",
                 "hash.cold", "log.constprop.0.isra.0"])
        self.check(folded, "main", ["read", "[unknown]", "[libz.so.1]"], ["read (app.py:3)"])
        self.check(perf_script, ("main", APP), [("inflate", "/lib/libz.so.1.3")], [("read", APP)])

    def test_cxx(self):
        self.check_names(
            library=["std::vector<Cart, std::allocator<Cart> >::push_back", "operator new",
                     "void std::__sort<Cart*>(Cart*, Cart*)", "__gnu_cxx::__ops::less(int)",
                     "std::pair<int, bool> std::map<int, Cart>::emplace<int>(int&&)",
                     "std::ostream& std::operator<< <char>(std::ostream&, char)",
                     "std::function<void (int)>::operator()(int) const"],
            own=["std::vector<int> sorted<int>(std::vector<int>)", "tally(std::string)",
                 "std::string (anonymous namespace)::show<int>(int)", "Cart<std::string>::add",
                 "std::ostream& operator<< <int>(std::ostream&, Cart<int>)", "node::insert",
                 "Cart::operator std::string() const", "std::hash<Cart>::operator()",
                 "core::Engine::run", "core::mem::Pool::take(int)", "Stub::call",
                 "std::thread::_State_impl<std::tuple<main::{lambda()#1}> >::_M_run()"])
        self.check_files(["/usr/include/boost/any.hpp", "/opt/gcc/include/c++/13/bits/move.h"],
                         ["/home/a/include/cart.h"])

    def test_a_line_of_a_header_does_not_make_a_function_a_librarys(self):
        line = "/usr/include/c++/13/bits/stl_algo.h:88"
        self.check(perf_script, ("main", APP), [("std::sort<int*>", APP, line)],
                   [("tally", APP, line)])

    def test_rust(self):
        self.check_names(
            library=["core::ptr::drop_in_place<shop::Cart>", "alloc::vec::Vec<T,A>::push",
                     "std::io::Write::write_all", "hashbrown::raw::RawTable<T>::reserve",
                     "<alloc::vec::Vec<shop::Cart> as core::clone::Clone>::clone", "__rust_alloc",
                     "<&T as core::fmt::Display>::fmt", "<[u8]>::to_vec", "<str>::trim",
                     "<alloc::string::String as core::convert::From<&str>>::from"],
            own=["<shop::Cart as core::fmt::Display>::fmt", "<shop::Cart>::add", "shop::core::run",
                 "<&shop::Cart as core::iter::IntoIterator>::into_iter", "<T as shop::Tax>::due",
                 "<alloc::vec::Vec<u8> as shop::Tax>::due", "<dyn shop::Tax>::due",
                 "<f64 as core::ops::arith::Mul<shop::Price>>::mul"])
        self.check_files(["/home/a/.cargo/registry/src/index/serde-1.0.1/src/de.rs",
                          f"/rustc/{'0f' * 20}/library/core/src/option.rs"],
                         ["src/main.rs", "/home/a/shop/library/core/src/lib.rs"])

    def test_go(self):
        self.check_names(
            library=["runtime.mallocgc", "runtime.(*mheap).alloc.func1", "net/http.(*conn).serve",
                     "sort.Slice", "time.Time.Add", "slices.Sort[...]", "aeshashbody",
                     "internal/poll.(*FD).Read", "encoding/json.Marshal"],
            own=["main.run", "example.com/shop/sort.Carts", "shop/net.Dial", "database/store.Open",
                 "io.shop.Cart.add", "math.Vector.add", "runtime.shop.Cart.add"])
        self.check(pprof, ("main.main", "main.go"), library=[
            ("fmt.Sprintf", "/usr/lib/go/src/fmt/print.go"), ("runtime.memmove", "runtime/mem.s"),
            ("example.com/kv.Get", "/home/a/go/pkg/mod/example.com/kv@v1.2.0/kv.go"),
            ("example.com/kv.Get", "example.com/kv@v1.2.0/kv.go"),
        ], own=[("main.run", "example.com/shop@v1.0.0/main.go"), ("path.draw", "/app/path.js"),
                ("example.com/shop/cart.Add", "/home/a/go/src/example.com/shop/cart/cart.go")])

    def test_java(self):
        self.check(folded, "shop/Main.main", library=[
            "java/util/HashMap.get_[j]", "jdk/internal/misc/Unsafe.park", "javax.crypto.Mac.init",
            "sun/nio/ch/Net.poll_[i]", "JVM_Sleep", "itable stub", "OptoRuntime::new_array_C",
        ], own=["shop/Cart.add_[j]", "javafy/Cart.add", "sunrise/Clock.tick", "Java_shop_Cart_add"])
        self.check(perf_script, ("void shop.Main.main()", JIT), library=[
            ("int java.util.HashMap.hash(java.lang.Object)", JIT), ("StubRoutines (1)", JIT),
            ("Ljava/io/File;::exists", JIT), ("TypeArrayKlass::allocate", "/jdk/libjvm.so"),
        ], own=[("java.lang.String shop.Cart.show(int, java.lang.String)", JIT),
                ("shop.Cart.show(int, java.lang.String)", JIT)])

    def test_the_threads_of_the_jvm_keep_their_leaves(self):
        chain = ["thread_native_entry", "CompileBroker::compiler_thread_loop()", "Matcher::match()"]
        self.assertEqual(self.own(folded(chain)), {"Matcher::match()": 1})

    def test_python(self):
        self.check_files(
            library=["/usr/lib/python3.12/json/encoder.py", "C:\\Python312\\Lib\\copy.py",
                     "/app/.venv/lib/python3.12/site-packages/yaml/nodes.py", "threading.py",
                     "/usr/lib/python3/dist-packages/six.py", "<frozen os>", "asyncio/events.py"],
            own=["app.py", "shop/queue.py", "/app/json/encoder.py", "/app/lib/python/cart.py"])
        self.check(folded, "run (app.py:1)", ["wait (threading.py:3)", "_PyEval_EvalFrameDefault"],
                   ["__init__", "PyInit_shop"])
        self.check(perf_script, ("py::run:/app/a.py", JIT), library=[
            ("py::dumps:/usr/lib/python3.12/json/__init__.py", JIT), ("py::f:<frozen abc>", JIT),
            ("list_sort", "/usr/bin/python3.12"), ("list_sort", "/lib/libpython3.12.so.1.0"),
        ], own=[("py::add:/app/cart.py", JIT)])

    def test_node(self):
        self.check(cpuprofile, ("run", "file:///app/a.js", 1), library=[
            ("resolve", "node:path", 5), ("pad", "file:///app/node_modules/pad/index.js", 2),
            ("stringify", "", -1),
        ], own=[("context.draw", "file:///app/b.js", 2), ("evaluated", "", 3),
                ("f", "file:///app/chart.so.js", 2)])
        self.check(perf_script, ("JS:*run /app/a.js:1:1", JIT), library=[
            ("JS:~resolve node:path:5:1", JIT), ("JS:^pad /app/node_modules/pad/i.js:2:1", JIT),
            ("RegExp:a+", JIT), ("Builtins_ArrayMap", "/bin/node"), ("EVP_sha1", "/bin/node"),
        ], own=[("JS:*sun.rise /app/b.js:2:1", JIT)])
        self.check(folded, "main", ["Builtin:ArrayMap", "v8::internal::Heap::Scavenge"])

    def test_ruby(self):
        self.check_files(
            library=["/usr/lib/ruby/3.3.0/set.rb", "/app/vendor/gems/rack-3.0.1/lib/rack.rb",
                     "gem:rack-3.0.1:lib/rack.rb", "<cfunc>", "<internal:kernel>"],
            own=["/app/gems/billing/lib/tax.rb", "/app/lib/ruby/cart.rb"])
        self.check(folded, "run - a.rb:1", ["Integer#times [c function] - (unknown)"],
                   ["sleep - a.rb:9", "- - a.rb:12"])

    def test_slices_can_be_called_anything(self):
        def trace(names):
            return json.dumps([{"name": name, "ph": "X", "pid": 1, "tid": 1, "ts": i, "dur": 9 - i}
                               for i, name in enumerate(names)])

        self.check(trace, "frame", ["builtins.sorted"], ["sync.flush", "connect"])

    def test_a_configuration_comes_first(self):
        rules = self.write("rc", "own module ^libshop\nlibrary name ^log_\nlibrary from ^emit$\n")
        self.assertEqual(self.own(perf_script(
            [("main", APP), ("add", "/lib/libshop.so"), ("log_line", APP)],
            [("main", APP), ("emit", APP), ("encode", APP)],
        ), "--config", rules), {"main;add": 1, "main": 1})


class OffCpu(OwnCase):
    USER = ["main", "await_job"]
    SLEEP = ["entry_SYSCALL_64_after_hwframe", "do_syscall_64", "pipe_read", "schedule",
             "__schedule"]

    def test_folded(self):
        for rest in (["read", "-", *self.SLEEP], ["read", *self.SLEEP], ["-", "schedule"],
                     ["__GI___libc_read", *(name + "_[k]" for name in self.SLEEP[2:])],
                     ["pthread_cond_wait@@GLIBC_2.3.2", "futex_wait", "schedule"],
                     ["[unknown]", "el0t_64_sync", "schedule"], ["asm_exc_page_fault", "io_wait"]):
            with self.subTest(rest):
                self.assertEqual(self.own(folded(self.USER + rest)), {"main;await_job": 1})

    def test_bpftrace(self):
        kernel, user = ("".join(f"    {name}+9\n" for name in stack[::-1])
                        for stack in (self.SLEEP, self.USER + ["__poll"]))
        for key in f"\n{kernel}, \n{user}", f"\n{user}, \n{kernel}":
            self.assertEqual(self.own(f"@[{key}]: 5\n"), {"main;await_job": 5})

    def test_perf_switches(self):
        text = perf_script([(name, APP) for name in self.USER] + [("read", LIBC)]
                           + [(name, KERNEL) for name in self.SLEEP])
        switch = ("sched:sched_switch: prev_comm=app prev_pid=7 prev_prio=120 prev_state=S ==> "
                  "next_comm=swapper/0 next_pid=0 next_prio=120")
        self.assertEqual(list(self.own(text.replace("1 cycles:", switch))), ["main;await_job"])


class Categories(Case):
    def check(self, form, *cases):
        for category, *chain in cases:
            with self.subTest(chain):
                report = self.report("category", self.write("in", form(chain)))
                self.assertEqual(list(column(report, "self")), [category])

    def test_go(self):
        self.check(folded, ("Go runtime", "main.f", "runtime.mallocgc"),
                   ("garbage collector", "runtime.gcBgMarkWorker", "runtime.spanOf"),
                   ("garbage collector", "main.f", "runtime.gcAssistAlloc", "runtime.spanOf"),
                   ("kernel", "runtime.bgsweep", "clear_page_[k]"),
                   ("Go standard library", "main.f", "net/http.(*conn).serve"),
                   ("program", "sort.Slice", "main.f.func1"), ("program", "sort.part.0"))

    def test_java(self):
        self.check(folded, ("Java standard library", "java/util/HashMap.get_[j]"),
                   ("JIT", "shop/Cart.add_[j]"), ("program", "PSShaderManager::bind"),
                   ("Java runtime", "CompileBroker::compiler_thread_loop", "Matcher::match"),
                   ("garbage collector", "G1EvacuateRegionsBaseTask::work(int)", "SpinPause"))
        self.check(perf_script, ("Java runtime", ("Matcher::match", "/jdk/libjvm.so")),
                   ("Java runtime", ("vtable stub", JIT)),
                   ("Java standard library", ("int java.lang.String.length()", JIT)),
                   ("JIT", ("java.lang.String shop.Cart.show(int, java.lang.String)", JIT)))

    def test_python(self):
        library = "/usr/lib/python3.12/"
        self.check(speedscope, ("Python standard library", ("dumps", library + "json/encoder.py")),
                   ("nodes.py", ("f", library + "site-packages/yaml/nodes.py")))
        self.check(perf_script, ("Python runtime", ("list_sort", "/usr/bin/python3.12")),
                   ("Python standard library", (f"py::copy:{library}copy.py", JIT)),
                   ("garbage collector", ("gc_collect_main", "/usr/bin/python3.12"),
                    ("dict_traverse", "/usr/bin/python3.12")))


class RustStartup(Case):
    SHORT = "std::sys::backtrace::__rust_begin_short_backtrace"
    MAIN = ["_start", "main", "std::rt::lang_start", "std::rt::lang_start_internal",
            "std::panicking::try", "std::rt::lang_start::{{closure}}", SHORT,
            "core::ops::function::FnOnce::call_once", "shop::main"]
    THREAD = ["clone3", "start_thread", "std::sys::pal::unix::thread::Thread::new::thread_start",
              "__rust_try", SHORT + "::<shop::main::{closure#0}, ()>", "shop::main::{closure#0}"]

    def test_chains_start_at_the_programs_function(self):
        path = self.write("in", folded(self.MAIN, self.THREAD))
        self.assertEqual(self.folded(path), {"shop::main": 1, "shop::main::{closure#0}": 1})
        self.assertIn(";".join(self.MAIN), self.folded("--raw", path))

    def test_inlined_frames(self):
        profile = Pprof()
        for ident, name in enumerate(self.MAIN, 1):
            profile.function(ident, name)
        profile.location(1, (2, 1))
        profile.location(2, (9, 1), (8, 1), (7, 1))
        profile.sample([2, 1], 1)
        self.assertEqual(self.folded(self.write("in", profile.encode())), {"shop::main": 1})

    def test_the_leaf_stays_and_so_does_a_later_call_once(self):
        later = self.MAIN + self.MAIN[-2:-1] + ["shop::add"]
        self.assertEqual(self.folded(self.write("in", folded(self.MAIN[:7], later))),
                         {self.SHORT: 1, ";".join(later[-3:]): 1})

    def test_filters_do_not_see_what_was_trimmed(self):
        path = self.write("in", folded(self.MAIN, ["std::rt::lang_start", "setup"]))
        self.assertEqual(self.selves(path, "--ignore", "lang_start"), {"shop::main": 1})


class Marks(Case):
    def setUp(self):
        super().setUp()
        self.path = self.write("in", perf_script(
            [("main", APP)], [("main", APP), ("poll", LIBC)],
            [("main", APP), ("qsort", LIBC), ("by_age", APP)],
            [("main", APP), ("read", LIBC), ("schedule", KERNEL)]))
        self.rules = self.write("rc", "blocked name ^(poll|schedule)$\n")

    def running(self, *args):
        return set(self.selves(self.path, "--blocked", "exclude", *args))

    def test_modules_go_by_the_leaf(self):
        self.assertEqual(self.running("--blocked-module", "libc.so.6"),
                         {"main", "by_age", "schedule"})
        self.assertEqual(self.running("--config", self.rules, "--running-module", "libc.so.6"),
                         {"main", "by_age", "poll"})

    def test_categories(self):
        self.assertEqual(self.running("--blocked-category", "kernel", "--blocked-category",
                                      "main program"), {"poll"})
        self.assertEqual(self.running("--config", self.rules, "--running-category", "kernel"),
                         {"main", "by_age", "schedule"})

    def test_a_module_wins_over_a_category(self):
        self.assertEqual(self.running("--blocked-category", "kernel", "--running-module", KERNEL),
                         {"main", "by_age", "poll", "schedule"})

    def test_own_code_does_not_change_what_is_blocked(self):
        self.assertEqual(self.selves(self.path, "--own", "--blocked", "exclude",
                                     "--blocked-module", "libc.so.6"), {"main": 2, "by_age": 1})

    def test_unknown_names_are_refused(self):
        for option in "blocked-module", "running-module", "blocked-category", "running-category":
            self.refused("--report", "flat", self.path, f"--{option}", "nowhere", saying="nowhere")
