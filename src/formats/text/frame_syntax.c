#include "formats/text/frame_syntax.h"

#include <ctype.h>

#include "names/position.h"
#include "names/v8name.h"

bool frame_syntax_take_address(struct span *text, uint64_t *address)
{
    struct span rest = *text, word = span_word(&rest);
    bool is_padded = span_starts(rest, "  ");

    if (!word.len || (word.len < 8 && !char_is_digit(word.at[0]) && !is_padded) ||
        !span_to_hex(word, address))
        return false;
    *text = span_trim_left(rest);
    return true;
}

uint32_t frame_syntax_strip_offset(struct span *symbol)
{
    struct span name = *symbol;
    uint64_t offset;

    while (name.len && isxdigit((uint8_t)name.at[name.len - 1]))
        name.len--;
    if (!span_to_hex(span_from(*symbol, name.len), &offset) ||
        !(span_strip_suffix(&name, "+0x") || span_strip_suffix(&name, "+0X")) || name.len == 0 ||
        builder_is_address(*symbol))
        return NO_ID;
    *symbol = name;
    return (uint32_t)MIN(offset, NO_ID);
}

bool frame_syntax_position(struct span text, struct frame_text *frame)
{
    if (!position_strip(&text, &frame->line))
        return false;
    frame->file = text;
    return true;
}

bool frame_syntax_v8(struct frame_text *frame)
{
    struct v8_name name;

    if (!v8_name_split(frame->name, &name))
        return span_starts(frame->name, "RegExp:") && !span_starts(frame->name, "RegExp::");
    if (frame_syntax_position(span_from(frame->name, name.marked.len + 1), frame)) {
        frame->name = name.marked;
        frame->start = source_start(name.line, name.column);
    }
    return true;
}

/* The parenthesis that opens the final group, or NULL. */
static const char *last_group(struct span text)
{
    const char *last = memrchr(text.at, '(', text.len), *end = text.at + text.len;
    size_t depth = 0;

    if (!last || memchr(last, ')', (size_t)(end - last)) == end - 1)
        return last;
    for (size_t i = text.len; i--;) {
        depth += text.at[i] == ')';
        if (text.at[i] == '(' && --depth == 0)
            return text.at + i;
    }
    return NULL;
}

bool frame_syntax_strip_module(struct span *symbol, struct span *module)
{
    if (!span_ends(*symbol, ")"))
        return false;

    const char *open = last_group(*symbol);
    if (!open || (open > symbol->at && !char_is_space(open[-1]))) {
        open = span_find(*symbol, " (/"); /* a path need not balance its parentheses */
        if (!open)
            return false;
        open++;
    }
    *module = span_between(open + 1, symbol->at + symbol->len - 1);
    *symbol = span_trim_right(span_between(symbol->at, open));
    span_strip_suffix(module, " (deleted)");
    return true;
}

/* "[ext4]" and "[kernel.kallsyms]", but not the kernel's names for a process's own memory. */
static bool is_bracketed_kernel(struct span name)
{
    static const char *const of_process[] = {"vdso", "vdso32", "vdsox32", "vsyscall", "vectors",
                                             "heap", "stack",  "anon",    "sigpage",  "unknown"};

    if (!span_strip_prefix(&name, "[") || !span_strip_suffix(&name, "]") || span_find(name, " ") ||
        span_find(name, ":"))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(of_process); i++)
        if (span_is(name, of_process[i]))
            return false;
    return true;
}

uint8_t frame_syntax_module_flags(struct span path)
{
    struct span name = span_basename(path);

    if (is_bracketed_kernel(path) || span_starts(name, "[kernel.") || span_find(name, "vmlinux") ||
        span_ends(name, ".ko") || span_find(name, ".ko."))
        return FRAME_KERNEL;
    if ((span_starts(name, "perf-") && span_ends(name, ".map")) || span_starts(name, "jitted-") ||
        span_starts(name, "[JIT") || span_is(path, "//anon") || span_find(name, "jit-cache") ||
        span_find(name, "jit-code-cache") || span_find(name, "js-executable-memory"))
        return FRAME_JIT;
    return 0;
}

bool frame_syntax_is_library(struct span path)
{
    struct span name = span_basename(path);

    return span_ends(name, ".so") || span_find(name, ".so.");
}

void frame_syntax_add_generated(frame_text_vec *frames, struct frame_text frame)
{
    enum { MOST_FRAMES = 10000 }; /* a location holds only so many; the rest stay one name */
    struct span symbol = frame.name;

    if (frame_syntax_v8(&frame)) { /* V8 does not list inlined functions in a name */
        vec_push(frames, frame);
        return;
    }
    for (size_t end = symbol.len; end > 2 && frames->len < MOST_FRAMES; end--) {
        struct span outer = span_head(symbol, end - 1), inner = span_from(frame.name, end - 1);

        if (!span_strip_suffix(&outer, "->") || !outer.len || !inner.len ||
            span_ends(outer, "operator"))
            continue;
        frame.name = inner;
        vec_push(frames, frame);
        frame = (struct frame_text){.name = outer, .flags = frame.flags};
    }
    vec_push(frames, frame);
}

uint32_t frame_syntax_location(struct builder *b, uint32_t mapping, uint64_t offset,
                               frame_text_vec *frames)
{
    struct frame_text *at = frames->at;

    if (frames->len == 1 && (at->name.len == 0 || builder_is_address(at->name)))
        return builder_frame(b, mapping, offset, at);
    for (size_t inner = 0, outer = frames->len - 1; inner < outer; inner++, outer--) {
        struct frame_text swapped = at[inner];

        at[inner] = at[outer];
        at[outer] = swapped;
    }
    for (size_t i = 1; i < frames->len; i++)
        at[i].flags |= FRAME_INLINED;

    uint32_t location = builder_add_address(b, mapping, offset, false);
    builder_edit_location(b, location)->flags = at->flags & (uint8_t)~FRAME_INLINED;
    builder_name_location(b, location, at, frames->len);
    return location;
}
