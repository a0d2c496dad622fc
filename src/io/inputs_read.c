#include "io/inputs_read.h"

#include "base/strtab.h"
#include "io/file.h"

static struct strtab paths;

void inputs_read_add(const char *path)
{
    strtab_add(&paths, span_of(path));
}

bool inputs_read_have(const char *path)
{
    if (!file_is_regular(path))
        return false;
    for (size_t i = 0; i < paths.texts.len; i++)
        if (file_is_same(path, paths.texts.at[i]))
            return true;
    return false;
}
