#include "symbols/srcfile.h"

#include "base/limits.h"
#include "io/input.h"

enum { TAB_WIDTH = 8, LONGEST_LINE = 1000, LONGEST_PATH = 4096 };

static void add_line(struct srcfile *file, struct span line)
{
    size_t start = file->text.len;

    vec_push(&file->starts, (uint32_t)start);
    for (struct span rest = span_head(line, LONGEST_LINE); rest.len;) { /* minified scripts */
        buf_add(&file->text, span_field(&rest, '\t'));
        if (rest.len)
            buf_printf(&file->text, "%*s", (int)(TAB_WIDTH - (file->text.len - start) % TAB_WIDTH),
                       "");
    }
    if (line.len > LONGEST_LINE)
        buf_puts(&file->text, "...");
}

static bool try_path(struct srcfile *file)
{
    const char *path = buf_text(&file->path);
    struct error ignored;
    struct span line;

    if (!file_has_content(path))
        return false;
    struct input *in = input_open(path, NULL, &ignored);
    while (in && file->text.len + file->starts.len < LIMIT_TEXT && input_line(in, &line))
        add_line(file, line);
    input_close(in);
    return file->starts.len > 0;
}

void srcfile_plain_path(struct buf *out, struct span path, bool has_escapes)
{
    bool is_url = span_strip_prefix(&path, "file://") || has_escapes;
    uint64_t code;

    for (size_t i = 0; i < path.len; i++) {
        if (is_url && path.at[i] == '%' && i + 2 < path.len &&
            span_to_hex((struct span){path.at + i + 1, 2}, &code) && code) {
            buf_putc(out, (char)code);
            i += 2;
        } else {
            buf_add(out, path.at[i] == '\\' ? SPAN("/") : (struct span){path.at + i, 1});
        }
    }
}

bool srcfile_read(struct srcfile *file, const char *path, const char *const *folders, size_t count)
{
    struct buf plain = {0};
    bool found = false;

    *file = (struct srcfile){0};
    srcfile_plain_path(&plain, span_head(span_of(path), LONGEST_PATH), false);
    for (struct span tail = buf_span(&plain); !found && tail.len; span_field(&tail, '/')) {
        for (size_t i = 0; !found && tail.at[0] != '/' && i < count; i++) {
            buf_clear(&file->path);
            buf_printf(&file->path, "%s/%s", folders[i], tail.at);
            found = try_path(file);
        }
    }
    if (!found) {
        buf_clear(&file->path);
        buf_add(&file->path, buf_span(&plain));
        found = try_path(file);
    }
    buf_free(&plain);
    return found;
}

struct span srcfile_line(const struct srcfile *file, uint32_t number)
{
    if (number == 0 || number > file->starts.len)
        return SPAN("");
    size_t end = number < file->starts.len ? file->starts.at[number] : file->text.len;
    return span_from(span_head(buf_span(&file->text), end), file->starts.at[number - 1]);
}

void srcfile_free(struct srcfile *file)
{
    buf_free(&file->path);
    buf_free(&file->text);
    vec_free(&file->starts);
}
