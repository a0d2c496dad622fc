#include "names/tidy.h"

#include "names/clone.h"
#include "names/demangle.h"
#include "names/javaname.h"
#include "names/msvcname.h"
#include "names/v8name.h"

/* The tiers of one function get one name, as do the ELF symbol and V8's own name of a builtin. */
static bool tidy_v8(struct buf *out, struct span text)
{
    struct v8_name name;

    if (span_strip_prefix(&text, "Builtins_")) {
        buf_puts(out, "Builtin:");
        buf_add(out, text);
        return true;
    }
    if (!v8_name_split(text, &name))
        return false;
    if (!span_strip_suffix(&name.function, "-liftoff")) /* WebAssembly's tiers */
        span_strip_suffix(&name.function, "-turbofan");
    buf_add(out, name.function.len ? name.function : SPAN("(anonymous)"));
    return true;
}

bool tidy_name(struct buf *out, const char *name)
{
    struct span text = span_of(name);
    struct clone clone = clone_of(text);
    struct span stem = clone.is_doubtful ? text : clone.stem;

    if (msvc_demangle(out, stem) || tidy_v8(out, text) || demangle(out, stem) ||
        (strpbrk(name, "/;") && java_name_tidy(out, text)))
        return true;
    if (stem.len < text.len)
        buf_add(out, stem);
    return stem.len < text.len;
}
