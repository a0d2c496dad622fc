#include "symbols/tidy.h"

#ifdef HAVE_LIBIBERTY
#include <libiberty/demangle.h>
#endif

bool tidy_name(struct buf *out, const char *name)
{
#ifdef HAVE_LIBIBERTY
    char *plain = span_starts(span_of(name), "_Z")
                      ? cplus_demangle(name, DMGL_PARAMS | DMGL_ANSI | DMGL_AUTO)
                      : NULL;
    if (plain) {
        buf_puts(out, plain);
        free(plain);
        return true;
    }
#endif
    (void)out;
    (void)name;
    return false;
}

void tidy_package(struct buf *out, const char *name, const char *file, const char *module)
{
    const char *scope = strstr(name, "::");

    (void)file;
    buf_add(out, scope ? span_between(name, scope) : span_of(*module ? module : "(no package)"));
}
