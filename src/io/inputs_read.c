#include "io/inputs_read.h"

#include <pthread.h>

#include "base/strtab.h"
#include "io/file.h"

static struct strtab paths;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void inputs_read_add(const char *path)
{
    pthread_mutex_lock(&lock);
    strtab_add(&paths, span_of(path));
    pthread_mutex_unlock(&lock);
}

bool inputs_read_have(const char *path)
{
    bool has = false;

    if (!file_is_regular(path))
        return false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; !has && i < paths.texts.len; i++)
        has = file_is_same(path, paths.texts.at[i]);
    pthread_mutex_unlock(&lock);
    return has;
}
