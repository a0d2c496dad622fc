#include "formats/folded/frame.h"

#include "formats/text/frame_syntax.h"
#include "names/javaname.h"
#include "names/position.h"

static void strip_kind(struct frame_text *frame)
{
    struct span name = frame->name;

    if (name.len <= 4 || !span_ends(name, "]") || !span_starts(span_from(name, name.len - 4), "_["))
        return;
    switch (name.at[name.len - 2]) {
    case 'k':
        frame->flags = FRAME_KERNEL;
        break;
    case 'j':
    case '0': /* async-profiler's tiers */
    case '1':
        frame->flags = FRAME_JIT;
        break;
    case 'i': /* a slash tells a Java method */
        frame->flags = FRAME_INLINED | (span_find(name, "/") ? FRAME_JIT : 0);
        break;
    case 'w':
        frame->category = SPAN("waker");
        break;
    default:
        return;
    }
    frame->name.len -= 4;
}

/* py-spy: "func (file.py:12)", or "func (file.py)" without line numbers. */
static bool strip_bracketed_position(struct frame_text *frame)
{
    struct span name = frame->name, position;

    if (!frame_syntax_strip_module(&name, &position) || name.len == 0)
        return false;
    if (span_ends(position, ".py"))
        frame->file = position;
    else if (!frame_syntax_position(position, frame))
        return false;
    frame->name = name;
    return true;
}

/* rbspy: "func - file.rb:12", "func - file.rb", or "func [c function] - (unknown)". */
static bool strip_dashed_position(struct frame_text *frame)
{
    const char *dash = span_find(frame->name, " - ");
    uint32_t line = 0;

    if (!dash)
        return false;
    struct span name = span_between(frame->name.at, dash);
    struct span file = span_from(frame->name, name.len + strlen(" - "));
    if (span_strip_prefix(&file, "- ")) /* "block in -", of the operator */
        name.len += strlen(" -");
    bool has_line = position_strip_number(&file, &line);
    if (span_is(file, "(unknown)"))
        file.len = 0;
    else if (!span_ends(file, ".rb") && (!has_line || !file.len || char_is_digit(file.at[0])))
        return false;
    *frame = (struct frame_text){.name = name, .file = file, .line = line, .flags = frame->flags};
    return true;
}

/* async-profiler: "shop/Cart.add:41". */
static void strip_java_line(struct frame_text *frame)
{
    struct span method = frame->name;
    uint32_t line;

    if (position_strip_number(&method, &line) && java_name_is_method(method)) {
        frame->name = method;
        frame->line = line;
    }
}

/* jeprof and google-pprof: "grow<00000000000012a1>" or "step[inline]"; not "Pool<16777216>". */
static void strip_start_address(struct frame_text *frame)
{
    struct span name = frame->name, digits;
    uint64_t address, number;

    if (span_strip_suffix(&name, "[inline]") && name.len) {
        frame->name = name = span_trim_right(name);
        frame->flags |= FRAME_INLINED;
    }
    if (!span_strip_suffix(&name, ">") || !span_split_last(name, '<', &name, &digits) ||
        !name.len || (digits.len != 8 && digits.len != 16) || !span_to_hex(digits, &address) ||
        (digits.at[0] != '0' && span_to_u64(digits, &number)))
        return;
    frame->name = name;
    frame->start = address;
    frame->flags |= FRAME_SYMBOL;
}

static void split_austin(struct frame_text *frame)
{
    struct frame_text split = *frame;

    if (frame_syntax_position(frame->name, &split) &&
        span_split_last(split.file, ':', &split.file, &split.name) && split.name.len)
        *frame = split;
}

static void split_luau(struct frame_text *frame)
{
    struct span rest, number;
    uint64_t line;

    if (!span_split_last(frame->name, ',', &rest, &number) ||
        !span_split_last(rest, ',', &frame->file, &frame->name))
        return;
    if (span_to_u64(number, &line) && line <= UINT32_MAX)
        frame->line = (uint32_t)line;
    frame->start = source_start(frame->line, 0); /* Luau gives the line of the definition */
    if (frame->name.len == 0)
        frame->name = SPAN("(anonymous)");
}

/* DTrace's module`function; not C#'s List`1, nor MSVC's Shape::`vftable'. */
static struct span strip_module(struct span *name)
{
    struct span module, function;

    if (!span_split(*name, '`', &module, &function) || !module.len || !function.len ||
        span_find(module, "::") || span_find(function, "'") ||
        (char_is_digit(function.at[0]) && !span_starts(function, "0x")))
        return SPAN("");
    *name = function;
    return module;
}

uint32_t folded_location(struct builder *b, struct span text, enum folded_dialect dialect)
{
    struct frame_text frame = {.name = span_trim(text)};
    struct span module = SPAN("");
    uint64_t offset = NO_OFFSET;

    strip_kind(&frame);
    if (builder_is_address(frame.name))
        return builder_frame(b, NO_MAPPING, NO_OFFSET, &frame);
    if (dialect == FOLDED_LUAU) {
        split_luau(&frame);
    } else if (!strip_bracketed_position(&frame)) {
        if (dialect == FOLDED_AUSTIN)
            split_austin(&frame);
        module = strip_module(&frame.name);
        frame_syntax_strip_offset(&frame.name);
        if (frame_syntax_v8(&frame))
            frame.flags |= FRAME_JIT;
        else if (!strip_dashed_position(&frame))
            strip_java_line(&frame);
        strip_start_address(&frame);
    }
    if (module.len && span_starts(frame.name, "0x") && span_to_hex(frame.name, &offset))
        frame.name.len = 0;
    return builder_frame(b, builder_mapping(b, module), offset, &frame);
}
