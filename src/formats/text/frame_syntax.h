/* Parses the parts of a frame in text formats: offsets, modules, source positions, inlining. */
#pragma once

#include "model/builder.h"

/* Takes a hex address off the front, with or without "0x". "add" and "face" are functions. */
bool frame_syntax_take_address(struct span *text, uint64_t *address);
/* Removes a final "+0x1f", and returns the offset; NO_ID if there is none, or it is too large. */
uint32_t frame_syntax_strip_offset(struct span *symbol);
/* "file:12" or "file:12:3". Sets the frame's file and line, or nothing. */
bool frame_syntax_position(struct span text, struct frame_text *frame);
/*
 * Moves the position in V8's "LazyCompile:*name file.js:12" out of the name, as the frame's file,
 * line and start. False if the name is not V8's.
 */
bool frame_syntax_v8(struct frame_text *frame);
/* Takes a final " (module)" off a symbol, as perf prints it. */
bool frame_syntax_strip_module(struct span *symbol, struct span *module);
/* FRAME_KERNEL, FRAME_JIT or 0, for a module as Linux names it. */
uint8_t frame_syntax_module_flags(struct span path);
/* Whether the file is named as a shared object is: libc.so, or libc.so.6. */
bool frame_syntax_is_library(struct span path);

/* Appends the frames of generated code's symbol, innermost first: "outer->inner" is two. */
void frame_syntax_add_generated(frame_text_vec *frames, struct frame_text frame);
/* Adds a location for these frames, given innermost first. Reverses them in place. */
uint32_t frame_syntax_location(struct builder *b, uint32_t mapping, uint64_t offset,
                               frame_text_vec *frames);
