#include "read/foreign.h"

#include "read/reader.h"

struct foreign {
    const char *magic; /* how the file starts */
    const char *what, *remedy;
};

static const struct foreign foreigners[] = {
    {"\xfd"
     "7zXZ",
     "xz data", "pipe it through xzcat"},
    {"BZh9", "bzip2 data", "pipe it through bzcat"},
    {"PK\x03\x04", "a zip archive", "unpack it first"},
};

bool foreign_refuse(struct span head, struct error *err)
{
    for (size_t i = 0; i < ARRAY_LEN(foreigners); i++) {
        if (span_starts(head, foreigners[i].magic)) {
            error_set(err, ERROR_INPUT, "this is %s, which is not read; %s", foreigners[i].what,
                      foreigners[i].remedy);
            return true;
        }
    }
    return false;
}

void foreign_refuse_unknown(struct span head, struct error *err)
{
    struct span text = span_trim(head);
    struct buf known = {0};

    for (size_t i = 0; readers[i]; i++)
        buf_printf(&known, "%s, ", readers[i]->name);
    if (text.len == 0)
        error_set(err, ERROR_INPUT, "the file is empty");
    else if (memchr(head.at, '\0', head.len))
        error_set(err, ERROR_INPUT,
                  "this looks like binary data of no known kind; "
                  "profnav reads %sand symbol files",
                  buf_text(&known));
    else
        error_set(err, ERROR_INPUT,
                  "this looks like %s of no known kind, starting '%.*s'; "
                  "profnav reads %sand symbol files",
                  text.at[0] == '{' || span_starts(text, "[{") ? "JSON" : "text",
                  (int)MIN(strcspn(text.at, "\r\n"), 30), text.at, buf_text(&known));
    buf_free(&known);
}
