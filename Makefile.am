AM_CPPFLAGS = -include config.h -I$(srcdir)/src $(PCRE2_CFLAGS) $(OPTIONAL_CFLAGS) \
	$(NCURSES_CFLAGS) $(CMOCKA_CFLAGS)
ARFLAGS = cr
AM_CFLAGS = -std=c11 $(WARNINGS)
program_libs = libprofnav.a $(NCURSES_LIBS) $(PCRE2_LIBS) $(OPTIONAL_LIBS)

bin_PROGRAMS = profnav
profnav_SOURCES = src/cli/main.c
profnav_LDADD = $(program_libs)

# Everything but main, so that tests and tools link the same code.
noinst_LIBRARIES = libprofnav.a
nodist_libprofnav_a_SOURCES = embedded.c
libprofnav_a_SOURCES = \
	src/base/arena.c src/base/arena.h \
	src/base/buf.c src/base/buf.h \
	src/base/clock.h \
	src/base/decimal.c src/base/decimal.h \
	src/base/embedded.h \
	src/base/error.c src/base/error.h \
	src/base/hash.c src/base/hash.h \
	src/base/human.c src/base/human.h \
	src/base/idmap.c src/base/idmap.h \
	src/base/limits.h \
	src/base/mem.c src/base/mem.h \
	src/base/pattern.c src/base/pattern.h \
	src/base/ranges.c src/base/ranges.h \
	src/base/rescue.c src/base/rescue.h \
	src/base/signals.c src/base/signals.h \
	src/base/sort.c src/base/sort.h \
	src/base/span.c src/base/span.h \
	src/base/strtab.c src/base/strtab.h \
	src/base/text.c src/base/text.h \
	src/base/trie.c src/base/trie.h \
	src/base/vec.c src/base/vec.h \
	src/base/warnings.c src/base/warnings.h \
	src/io/ahead.c src/io/ahead.h \
	src/io/compress.c src/io/compress.h \
	src/io/directives.c src/io/directives.h \
	src/io/fields.h \
	src/io/file.c src/io/file.h \
	src/io/gzip.c \
	src/io/input.c src/io/input.h \
	src/io/inputs_read.c src/io/inputs_read.h \
	src/io/json.c src/io/json.h \
	src/io/json_escape.c src/io/json_escape.h \
	src/io/json_slabs.c src/io/json_slabs.h \
	src/io/json_start.c \
	src/io/lone_cr.c \
	src/io/output.c src/io/output.h \
	src/io/pprof_schema.h \
	src/io/probe.h \
	src/io/protobuf.c src/io/protobuf.h \
	src/io/source.h \
	src/io/utf16.c \
	src/io/zstd.c \
	src/model/builder.c src/model/builder.h \
	src/model/code.c \
	src/model/finish.h \
	src/model/order.c \
	src/model/profile.c src/model/profile.h \
	src/model/samples.c \
	src/symbols/binary.c src/symbols/binary.h \
	src/symbols/binary_name.c \
	src/symbols/build_id.c src/symbols/build_id.h \
	src/symbols/choose.c src/symbols/choose.h \
	src/symbols/debuginfo.c src/symbols/debuginfo.h \
	src/symbols/demangle.c src/symbols/demangle.h \
	src/symbols/disassemble.c src/symbols/disassemble.h \
	src/symbols/elf.c \
	src/symbols/elf_plt.c src/symbols/elf_plt.h \
	src/symbols/elf_sections.c src/symbols/elf_sections.h \
	src/symbols/javaname.c src/symbols/javaname.h \
	src/symbols/jitlog.c src/symbols/jitlog.h \
	src/symbols/jitlog_dump.c \
	src/symbols/jitlog_map.c \
	src/symbols/jitlog_v8.c \
	src/symbols/kallsyms.c src/symbols/kallsyms.h \
	src/symbols/linkmap.c src/symbols/linkmap.h \
	src/symbols/locate.c src/symbols/locate.h \
	src/symbols/map_gnu.c \
	src/symbols/map_lld.c \
	src/symbols/map_msvc.c \
	src/symbols/map_nm.c \
	src/symbols/package.c \
	src/symbols/pe.c \
	src/symbols/position.h \
	src/symbols/samply.c src/symbols/samply.h \
	src/symbols/search.c src/symbols/search.h \
	src/symbols/srcfile.c src/symbols/srcfile.h \
	src/symbols/symbolize.c src/symbols/symbolize.h \
	src/symbols/symfile.c src/symbols/symfile.h \
	src/symbols/symtab.c src/symbols/symtab.h \
	src/symbols/tidy.c src/symbols/tidy.h \
	src/symbols/unwind.c src/symbols/unwind.h \
	src/symbols/v8name.c src/symbols/v8name.h \
	src/read/bpftrace.c \
	src/read/chain_text.c src/read/chain_text.h \
	src/read/dtrace.c \
	src/read/folded.c \
	src/read/folded_frame.c src/read/folded_frame.h \
	src/read/folded_line.c src/read/folded_line.h \
	src/read/folded_root.c src/read/folded_root.h \
	src/read/foreign.c src/read/foreign.h \
	src/read/json/common.c src/read/json/common.h \
	src/read/json/document.c \
	src/read/json/firefox.c src/read/json/firefox.h \
	src/read/json/firefox_model.c \
	src/read/json/scripts.c src/read/json/scripts.h \
	src/read/json/speedscope.c src/read/json/speedscope.h \
	src/read/json/speedscope_model.c \
	src/read/json/trace.c src/read/json/trace.h \
	src/read/json/trace_model.c \
	src/read/json/trace_slices.c \
	src/read/json/v8.c src/read/json/v8.h \
	src/read/json/v8_model.c \
	src/read/json/v8_times.c \
	src/read/load.c src/read/load.h \
	src/read/nflxprofile.c \
	src/read/perf/chain.c src/read/perf/chain.h \
	src/read/perf/codemap.c src/read/perf/codemap.h \
	src/read/perf/container.c src/read/perf/container.h \
	src/read/perf/copied.c src/read/perf/copied.h \
	src/read/perf/events.c \
	src/read/perf/features.c \
	src/read/perf/jit.c src/read/perf/jit.h \
	src/read/perf/machine.c src/read/perf/machine.h \
	src/read/perf/metrics.c src/read/perf/metrics.h \
	src/read/perf/order.c src/read/perf/order.h \
	src/read/perf/perf.c \
	src/read/perf/places.c src/read/perf/places.h \
	src/read/perf/record.c src/read/perf/record.h \
	src/read/perf/recording.h \
	src/read/perf/stream.c src/read/perf/stream.h \
	src/read/perf/ticks.c src/read/perf/ticks.h \
	src/read/pprof.c src/read/pprof.h \
	src/read/pprof_code.c \
	src/read/pprof_samples.c \
	src/read/reader.c src/read/reader.h \
	src/read/readers.c src/read/readers.h \
	src/read/script.c \
	src/read/script_line.c src/read/script_line.h \
	src/read/script_model.c src/read/script_model.h \
	src/read/script_probe.c src/read/script_probe.h \
	src/read/script_recall.c src/read/script_recall.h \
	src/read/spelling.c src/read/spelling.h \
	src/read/text_probe.h \
	src/read/totk.c src/read/totk.h \
	src/read/totk_chain.c \
	src/read/totk_model.c \
	src/query/annotate.c src/query/annotate.h \
	src/query/annotate_call.c \
	src/query/annotate_code.c \
	src/query/annotate_source.c \
	src/query/annotator.h \
	src/query/calltree.c src/query/calltree.h \
	src/query/classify.c src/query/classify.h \
	src/query/cycles.c src/query/cycles.h \
	src/query/describe.c src/query/describe.h \
	src/query/engine.c src/query/engine.h \
	src/query/entrances.c src/query/entrances.h \
	src/query/entry.c src/query/entry.h \
	src/query/flat.c src/query/flat.h \
	src/query/groups.c src/query/groups.h \
	src/query/info.c src/query/info.h \
	src/query/labels.c src/query/labels.h \
	src/query/namesakes.c src/query/namesakes.h \
	src/query/options.c src/query/options.h \
	src/query/outline.c src/query/outline.h \
	src/query/outline_pick.c \
	src/query/query.c src/query/query.h \
	src/query/rules.c src/query/rules.h \
	src/query/selection.c src/query/selection.h \
	src/query/selector.c src/query/selector.h \
	src/query/strands.c src/query/strands.h \
	src/query/subject.c src/query/subject.h \
	src/query/threads.c src/query/threads.h \
	src/query/timeline.c src/query/timeline.h \
	src/query/weights.c src/query/weights.h \
	src/view/annotate.c \
	src/view/branches.c src/view/branches.h \
	src/view/calls.c \
	src/view/canvas.c src/view/canvas.h \
	src/view/category.c \
	src/view/columns.c src/view/columns.h \
	src/view/detail.c src/view/detail.h \
	src/view/flame.c src/view/flame.h \
	src/view/flame_draw.c \
	src/view/flat.c \
	src/view/list.c src/view/list.h \
	src/view/shorten.c src/view/shorten.h \
	src/view/theme.c src/view/theme.h \
	src/view/threads.c \
	src/view/time.c \
	src/view/time_heat.c \
	src/view/time_lanes.c \
	src/view/time_lanes_draw.c \
	src/view/time_view.h \
	src/view/tree.c \
	src/view/view.c src/view/view.h \
	src/write/caption.c src/write/caption.h \
	src/write/export_dot.c \
	src/write/export_folded.c \
	src/write/export_pprof.c \
	src/write/export_svg.c \
	src/write/report_annotate.c \
	src/write/report_calls.c \
	src/write/report_lists.c \
	src/write/report_summary.c \
	src/write/report_time.c \
	src/write/table.c src/write/table.h \
	src/write/write.c src/write/write.h \
	src/write/writers.h \
	src/tui/actions.c src/tui/actions.h \
	src/tui/ask.c \
	src/tui/commands.h \
	src/tui/dialogs.c \
	src/tui/explorer.c src/tui/explorer.h \
	src/tui/keys.c src/tui/keys.h \
	src/tui/loop.c src/tui/loop.h \
	src/tui/navigate.c \
	src/tui/pages.c \
	src/tui/picker.c \
	src/tui/prompt.c src/tui/prompt.h \
	src/tui/screen.c \
	src/tui/session.c \
	src/tui/terminal.c src/tui/terminal.h \
	src/cli/args.c src/cli/args.h \
	src/cli/batch.c src/cli/batch.h \
	src/cli/config.c src/cli/config.h \
	src/cli/usage.c src/cli/usage.h

embedded_files = data/default.rules data/default.theme data/flame.css data/flame.js

embedded.c: $(embedded_files) build-aux/embed
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) build-aux/embed $(embedded_files)) >$@.tmp && mv $@.tmp $@

dist_pkgdata_DATA = $(embedded_files) data/chains.prof data/demo.map data/dense.prof.f299

# ---- Tests. Each speaks TAP. ----

AM_DEFAULT_SOURCE_EXT = .c
LDADD = libtest.a $(program_libs) $(CMOCKA_LIBS)
check_LIBRARIES = libtest.a
libtest_a_SOURCES = tests/unit/fixtures.c tests/unit/fixtures.h tests/unit/rows.h \
	tests/unit/reference.c tests/unit/reference.h \
	tests/unit/stage.c tests/unit/stage.h \
	tests/unit/support.c tests/unit/support.h

check_PROGRAMS = \
	tests/unit/test_cuts \
	tests/unit/test_explorer \
	tests/unit/test_input \
	tests/unit/test_json \
	tests/unit/test_numbers \
	tests/unit/test_properties \
	tests/unit/test_random_keys \
	tests/unit/test_ranges \
	tests/unit/test_read_ahead \
	tests/unit/test_shrinking \
	tests/unit/test_symbolize \
	tests/unit/test_tidy \
	tests/unit/test_time_view \
	tests/unit/test_views

script_tests = \
	tests/bench/test_generated.py \
	tests/cli/test_annotate.py \
	tests/cli/test_as_saved.py \
	tests/cli/test_config.py \
	tests/cli/test_cpuprofile.py \
	tests/cli/test_elf.py \
	tests/cli/test_exports.py \
	tests/cli/test_extremes.py \
	tests/cli/test_firefox.py \
	tests/cli/test_folded.py \
	tests/cli/test_foreign.py \
	tests/cli/test_limits.py \
	tests/cli/test_manual.py \
	tests/cli/test_many_files.py \
	tests/cli/test_maps.py \
	tests/cli/test_namesakes.py \
	tests/cli/test_nflxprofile.py \
	tests/cli/test_pe.py \
	tests/cli/test_perf_data.py \
	tests/cli/test_perf_jit.py \
	tests/cli/test_perf_recorded.py \
	tests/cli/test_perf_script.py \
	tests/cli/test_pprof.py \
	tests/cli/test_released.py \
	tests/cli/test_reports.py \
	tests/cli/test_speedscope.py \
	tests/cli/test_tidying.py \
	tests/cli/test_totk.py \
	tests/cli/test_trace_event.py \
	tests/cli/test_tracers.py \
	tests/cli/test_waits.py \
	tests/screen/test_annotate_view.py \
	tests/screen/test_completions.py \
	tests/screen/test_configured.py \
	tests/screen/test_copying.py \
	tests/screen/test_questions.py \
	tests/screen/test_released_keys.py \
	tests/screen/test_session.py \
	tests/screen/test_ssh.py \
	tests/screen/test_terminals.py \
	tests/screen/test_whole_screens.py

TESTS = $(check_PROGRAMS) $(script_tests)
TEST_EXTENSIONS = .py
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP PROFNAV='$(abs_builddir)/profnav' \
	SOURCE_ROOT='$(abs_srcdir)' PYTHONDONTWRITEBYTECODE=1;
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(LOG_DRIVER)
AM_PY_LOG_DRIVER_FLAGS = --ignore-exit
PY_LOG_COMPILER = $(PYTHON) $(srcdir)/tests/lib/tap.py

# ---- The benchmark. For a part of it: make bench BENCH_ARGS='load folded' ----

EXTRA_PROGRAMS = genprofile
genprofile_LDADD = $(program_libs)
genprofile_SOURCES = \
	tests/bench/gen/answer.c tests/bench/gen/answer.h \
	tests/bench/gen/cpuprofile.c \
	tests/bench/gen/formats.h \
	tests/bench/gen/main.c \
	tests/bench/gen/names.c tests/bench/gen/names.h \
	tests/bench/gen/pprof.c \
	tests/bench/gen/program.c tests/bench/gen/program.h \
	tests/bench/gen/random.h \
	tests/bench/gen/run.c tests/bench/gen/run.h \
	tests/bench/gen/speller.c tests/bench/gen/speller.h \
	tests/bench/gen/text.c \
	tests/bench/gen/totk.c \
	tests/bench/gen/trace_event.c

check_DATA = genprofile$(EXEEXT)

.PHONY: bench
bench: profnav$(EXEEXT) genprofile$(EXEEXT)
	$(PYTHON) -B $(srcdir)/tests/bench/bench.py --build . $(BENCH_ARGS)

EXTRA_DIST = LICENSE bootstrap build-aux/embed docs tests/bench tests/fixtures tests/lib \
	$(script_tests)
CLEANFILES = embedded.c $(EXTRA_PROGRAMS)

include build-aux/packaging.am
include tests/fuzz/fuzz.am
