#include "read/folded_frame.h"

#include "read/spelling.h"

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

    if (!spelling_strip_module(&name, &position) || name.len == 0)
        return false;
    if (span_ends(position, ".py"))
        frame->file = position;
    else if (!spelling_position(position, frame))
        return false;
    frame->name = name;
    return true;
}

static void split_austin(struct frame_text *frame)
{
    struct frame_text split = *frame;

    if (spelling_position(frame->name, &split) &&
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
        spelling_strip_offset(&frame.name);
        if (spelling_v8(&frame))
            frame.flags |= FRAME_JIT;
    }
    if (module.len && span_starts(frame.name, "0x") && span_to_hex(frame.name, &offset))
        frame.name.len = 0;
    return builder_frame(b, builder_mapping(b, module), offset, &frame);
}
