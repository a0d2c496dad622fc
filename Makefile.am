AM_CPPFLAGS = -include config.h -I$(srcdir)/src $(PCRE2_CFLAGS) $(XXHASH_CFLAGS) $(OPTIONAL_CFLAGS) \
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
libprofnav_a_SOURCES =
include src/base/sources.am
include src/io/sources.am
include src/model/sources.am
include src/names/sources.am
include src/symbols/sources.am
include src/load/sources.am
include src/formats/sources.am
include src/record/sources.am
include src/query/sources.am
include src/engine/sources.am
include src/analysis/sources.am
include src/view/sources.am
include src/write/sources.am
include src/tui/sources.am
include src/cli/sources.am

embedded_files = data/default.rules data/findings.rules data/default.theme data/flame.css \
	data/flame.js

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
	tests/unit/test_growth \
	tests/unit/test_input \
	tests/unit/test_json \
	tests/unit/test_misfit \
	tests/unit/test_msvc_names \
	tests/unit/test_noise \
	tests/unit/test_numbers \
	tests/unit/test_properties \
	tests/unit/test_random_keys \
	tests/unit/test_ranges \
	tests/unit/test_read_ahead \
	tests/unit/test_shorten \
	tests/unit/test_shrinking \
	tests/unit/test_statistics \
	tests/unit/test_symbolize \
	tests/unit/test_tidy \
	tests/unit/test_time_view \
	tests/unit/test_views

script_tests = \
	tests/bench/test_generated.py \
	tests/cli/test_annotate.py \
	tests/cli/test_as_saved.py \
	tests/cli/test_bcc.py \
	tests/cli/test_callgrind.py \
	tests/cli/test_config.py \
	tests/cli/test_containers.py \
	tests/cli/test_cpuprofile.py \
	tests/cli/test_heapprofile.py \
	tests/cli/test_source_maps.py \
	tests/cli/test_stackprof.py \
	tests/cli/test_urls.py \
	tests/cli/test_debuginfod.py \
	tests/cli/test_edges.py \
	tests/cli/test_elf.py \
	tests/cli/test_exports.py \
	tests/cli/test_extremes.py \
	tests/cli/test_firefox.py \
	tests/cli/test_folded.py \
	tests/cli/test_given_names.py \
	tests/cli/test_go.py \
	tests/cli/test_jfr.py \
	tests/cli/test_jobs.py \
	tests/cli/test_unsupported.py \
	tests/cli/test_labels.py \
	tests/cli/test_legacy_pprof.py \
	tests/cli/test_limits.py \
	tests/cli/test_macos_sample.py \
	tests/cli/test_manual.py \
	tests/cli/test_many_files.py \
	tests/cli/test_maps.py \
	tests/cli/test_markdown.py \
	tests/cli/test_namesakes.py \
	tests/cli/test_nflxprofile.py \
	tests/cli/test_own.py \
	tests/cli/test_pdb.py \
	tests/cli/test_pe.py \
	tests/cli/test_perf_data.py \
	tests/cli/test_perf_jit.py \
	tests/cli/test_perf_labels.py \
	tests/cli/test_perf_recorded.py \
	tests/cli/test_perf_script.py \
	tests/cli/test_pprof.py \
	tests/cli/test_pstats.py \
	tests/cli/test_reader_labels.py \
	tests/cli/test_recording.py \
	tests/cli/test_released.py \
	tests/cli/test_reports.py \
	tests/cli/test_right_names.py \
	tests/cli/test_speedscope.py \
	tests/cli/test_stripped.py \
	tests/cli/test_symbol_path.py \
	tests/cli/test_tidying.py \
	tests/cli/test_totk.py \
	tests/cli/test_trace_event.py \
	tests/cli/test_thread_dump.py \
	tests/cli/test_tracers.py \
	tests/cli/test_waits.py \
	tests/cli/test_why.py \
	tests/screen/test_annotate_view.py \
	tests/screen/test_completions.py \
	tests/screen/test_configured.py \
	tests/screen/test_copying.py \
	tests/screen/test_edges_view.py \
	tests/screen/test_explaining.py \
	tests/screen/test_fetching.py \
	tests/screen/test_growing.py \
	tests/screen/test_labels.py \
	tests/screen/test_naming.py \
	tests/screen/test_other_files.py \
	tests/screen/test_questions.py \
	tests/screen/test_released_keys.py \
	tests/screen/test_session.py \
	tests/screen/test_ssh.py \
	tests/screen/test_terminals.py \
	tests/screen/test_whole_screens.py \
	tests/screen/test_why.py

TESTS = $(check_PROGRAMS) $(script_tests)
TEST_EXTENSIONS = .py
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP PROFNAV='$(abs_builddir)/profnav' \
	SOURCE_ROOT='$(abs_srcdir)' PYTHONDONTWRITEBYTECODE=1 \
	DEBUGINFOD_URLS= DEBUGINFOD_CACHE_PATH='$(abs_builddir)/work/debuginfod';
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

# A folder in EXTRA_DIST brings its namesake in the build tree along.
dist-hook:
	find $(distdir)/tests \( -name .deps -o -name .dirstamp -o -name '*.trs' \) -prune \
		-exec rm -rf {} +
	rm -f $(distdir)/tests/bench/*.log $(distdir)/tests/bench/gen/*.$(OBJEXT)

include build-aux/packaging.am
include tests/fuzz/fuzz.am
