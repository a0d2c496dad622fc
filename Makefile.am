AM_CPPFLAGS = -include config.h -I$(srcdir)/src $(PCRE2_CFLAGS) $(OPTIONAL_CFLAGS) \
	$(NCURSES_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 $(WARNINGS)
program_libs = libprofnav.a $(NCURSES_LIBS) $(PCRE2_LIBS) $(OPTIONAL_LIBS)

bin_PROGRAMS = profnav
profnav_SOURCES = src/cli/main.c
profnav_LDADD = $(program_libs)

# Everything but main, so that tests and tools link the same code.
noinst_LIBRARIES = libprofnav.a
nodist_libprofnav_a_SOURCES = embedded.c
libprofnav_a_SOURCES = \
	x

embedded_files = data/default.rules data/default.theme data/flame.css data/flame.js

embedded.c: $(embedded_files) build-aux/embed
	$(AM_V_GEN)(cd $(srcdir) && $(SHELL) build-aux/embed $(embedded_files)) >$@.tmp && mv $@.tmp $@

dist_pkgdata_DATA = $(embedded_files) data/chains.prof data/demo.map data/dense.prof.f299

# ---- Tests. Each speaks TAP. ----

AM_DEFAULT_SOURCE_EXT = .c
LDADD = libtest.a $(program_libs) $(CMOCKA_LIBS)
check_LIBRARIES = libtest.a
libtest_a_SOURCES = tests/unit/reference.c tests/unit/reference.h \
	tests/unit/stage.c tests/unit/stage.h \
	tests/unit/support.c tests/unit/support.h

check_PROGRAMS = \
	x

script_tests = \
	x

TESTS = $(check_PROGRAMS) $(script_tests)
TEST_EXTENSIONS = .py
AM_TESTS_ENVIRONMENT = export CMOCKA_MESSAGE_OUTPUT=TAP PROFNAV='$(abs_builddir)/profnav' \
	SOURCE_ROOT='$(abs_srcdir)' PYTHONDONTWRITEBYTECODE=1;
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/build-aux/tap-driver.sh
PY_LOG_DRIVER = $(LOG_DRIVER)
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
