AC_INIT([profnav], [1.0.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
PKG_PROG_PKG_CONFIG
AC_CHECK_TYPE([__int128], [], [AC_MSG_ERROR([a 64-bit compiler with __int128 is needed])])
AC_SEARCH_LIBS([log2], [m])
AC_SEARCH_LIBS([pthread_create], [pthread])

PKG_CHECK_MODULES([NCURSES], [ncursesw])
dnl 10.34 brought PCRE2_MATCH_INVALID_UTF.
PKG_CHECK_MODULES([PCRE2], [libpcre2-8 >= 10.34])
dnl Only the header is used. 0.8 fixed the values of XXH3.
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8])

dnl PROFNAV_OPTIONAL(name, MACRO, what it gives, test that sets found=yes)
dnl The library is used if it is there, unless --without-name. --with-name insists on it.
AC_DEFUN([PROFNAV_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $3])], [], [with_$1=check])
    found=no
    AS_IF([test "$with_$1" != no], [$4])
    AS_IF([test $found = yes], [
        AC_DEFINE([HAVE_$2], [1], [Define for $3.])
        OPTIONAL_CFLAGS="$OPTIONAL_CFLAGS $$2_CFLAGS"
        OPTIONAL_LIBS="$OPTIONAL_LIBS $$2_LIBS"
    ], [test "$with_$1" = yes], [AC_MSG_ERROR([--with-$1 was given, but it is not installed])])
    optional_summary="$optional_summary $1=$found"
])

PROFNAV_OPTIONAL([zlib], [ZLIB], [gzip], [PKG_CHECK_MODULES([ZLIB], [zlib], [found=yes], [:])])
PROFNAV_OPTIONAL([zstd], [ZSTD], [zstd], [PKG_CHECK_MODULES([ZSTD], [libzstd], [found=yes], [:])])
PROFNAV_OPTIONAL([lzma], [LZMA], [xz and MiniDebugInfo],
    [PKG_CHECK_MODULES([LZMA], [liblzma], [found=yes], [:])])
PROFNAV_OPTIONAL([libiberty], [LIBIBERTY], [demangling], [
    AC_CHECK_HEADER([libiberty/demangle.h],
        [AC_CHECK_LIB([iberty], [cplus_demangle], [found=yes LIBIBERTY_LIBS=-liberty])], [],
        [#define HAVE_DECL_BASENAME 1])])
PROFNAV_OPTIONAL([elfutils], [ELFUTILS], [ELF symbols, DWARF and unwinding],
    [PKG_CHECK_MODULES([ELFUTILS], [libdw libelf], [found=yes], [:])])
dnl Only the header is used. The library is loaded when a server is asked.
PROFNAV_OPTIONAL([debuginfod], [DEBUGINFOD], [fetching symbols from debuginfod servers], [
    AC_CHECK_DECL([DEBUGINFOD_SONAME], [AC_SEARCH_LIBS([dlopen], [dl], [found=yes])], [],
        [#include <elfutils/debuginfod.h>])])
PROFNAV_OPTIONAL([capstone], [CAPSTONE], [disassembly],
    [PKG_CHECK_MODULES([CAPSTONE], [capstone], [found=yes], [:])])
PROFNAV_OPTIONAL([record], [RECORD], [--run and --pid, which need Linux],
    [AC_CHECK_HEADER([linux/perf_event.h], [found=yes])])
AM_CONDITIONAL([HAVE_RECORD], [test $found = yes])
AC_SUBST([OPTIONAL_CFLAGS])
AC_SUBST([OPTIONAL_LIBS])

dnl Only `make check` needs these.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([without cmocka, make check will not build])])
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
WARNINGS="-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes"
WARNINGS="$WARNINGS -Wwrite-strings -Wcast-qual -Wformat=2 -Wvla -Wundef"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC_MSG_NOTICE([optional libraries:$optional_summary])
