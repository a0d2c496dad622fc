/*
 * Only in the static binary, where the linker's --wrap sends the program's calls of setupterm and
 * setlocale here. What the machine has installed comes first; what is carried makes up for the
 * rest.
 */
#include "static_fallbacks.h"

#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

int real_setupterm(const char *name, int fd, int *status) __asm__("__real_setupterm");
int fallback_setupterm(const char *name, int fd, int *status) __asm__("__wrap_setupterm");
char *real_setlocale(int category, const char *name) __asm__("__real_setlocale");
char *fallback_setlocale(int category, const char *name) __asm__("__wrap_setlocale");

static const char utf8_locale[] = "C.UTF-8";

/* $TERMINFO stays set, for the newterm that follows. */
int fallback_setupterm(const char *name, int fd, int *status)
{
    int failed = real_setupterm(name, fd, status);

    for (const struct fallback_terminal *t = fallback_terminals; failed && name && t->name; t++)
        if (strcmp(t->name, name) == 0 && setenv("TERMINFO", t->description, true) == 0)
            failed = real_setupterm(name, fd, status);
    return failed;
}

static bool write_ctype(const char *path)
{
    FILE *file = fopen(path, "we");
    bool whole = file && fwrite(fallback_ctype, fallback_ctype_size, 1, file) == 1;

    return file && fclose(file) == 0 && whole;
}

/* The C library loads a locale only from a folder. It maps the file, which can then go at once. */
static char *load_ctype_through(const char *parent)
{
    struct arena arena = {0};
    char *folder, *chosen = NULL;

    if (asprintf(&folder, "%s/profnav-XXXXXX", parent) < 0)
        return NULL;
    if (mkdtemp(folder)) {
        const char *locale = arena_printf(&arena, "%s/%s", folder, utf8_locale);
        const char *file = arena_printf(&arena, "%s/LC_CTYPE", locale);

        if (mkdir(locale, S_IRWXU) == 0 && write_ctype(file) &&
            setenv("LOCPATH", folder, true) == 0)
            chosen = real_setlocale(LC_CTYPE, utf8_locale);
        unsetenv("LOCPATH");
        unlink(file);
        rmdir(locale);
        rmdir(folder);
    }
    arena_free(&arena);
    free(folder);
    return chosen;
}

char *fallback_setlocale(int category, const char *name)
{
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    char *chosen = real_setlocale(category, name);

    if (category != LC_CTYPE || !name || strcmp(name, utf8_locale) != 0)
        return chosen;
    for (size_t i = 0; !chosen && i < ARRAY_LEN(parents); i++)
        if (parents[i] && *parents[i])
            chosen = load_ctype_through(parents[i]);
    return chosen;
}
