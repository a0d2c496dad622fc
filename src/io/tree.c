#include "io/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/idmap.h"

struct walk {
    struct file_tree *tree;
    const char *const *shown;
    path_vec folders; /* all that were met, in the order in which they are read */
    struct idmap seen;
    size_t next;
    const struct progress *progress;
    struct error *err;
};

static bool is_hidden(const struct walk *w, const char *name)
{
    for (const char *const *shown = w->shown; name[0] == '.' && *shown; shown++)
        if (strcmp(name, *shown) == 0)
            return false;
    return name[0] == '.';
}

static bool is_folder(DIR *dir, const struct dirent *entry)
{
    struct stat status;

    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(dir), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISDIR(status.st_mode);
}

/* Some of the kernel's files pass for regular ones, and block or change things when read. */
static bool is_of_kernel(DIR *dir)
{
    struct statfs system;

    return fstatfs(dirfd(dir), &system) == 0 &&
           (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

static bool is_new(struct walk *w, DIR *dir)
{
    struct stat status;

    return fstat(dirfd(dir), &status) == 0 &&
           idmap_add(&w->seen, hash_mix(status.st_dev, status.st_ino));
}

static bool read_entries(struct walk *w, DIR *dir, const char *folder)
{
    enum { ENTRIES_PER_REPORT = 4096 };
    const char *slash = *folder && !span_ends(span_of(folder), "/") ? "/" : "";
    size_t count = 0;

    for (const struct dirent *entry; (entry = readdir(dir));) {
        path_vec *list = is_folder(dir, entry) ? &w->folders : &w->tree->paths;

        if (count++ % ENTRIES_PER_REPORT == 0 &&
            !progress_report(w->progress, "the list of files", w->next, w->folders.len, w->err))
            return false;
        if (!is_hidden(w, entry->d_name))
            vec_push(list, arena_printf(&w->tree->arena, "%s%s%s", folder, slash, entry->d_name));
    }
    return true;
}

static bool read_folder(struct walk *w, const char *folder, uint32_t depth)
{
    struct file_tree *tree = w->tree;
    size_t files = tree->paths.len, folders = w->folders.len;
    DIR *dir = opendir(*folder ? folder : ".");

    if (!dir)
        return true;
    bool ok = (depth && is_of_kernel(dir)) || !is_new(w, dir) || read_entries(w, dir, folder);
    closedir(dir);
    file_sort(&tree->paths, files);
    file_sort(&w->folders, folders);
    while (tree->depths.len < tree->paths.len)
        vec_push(&tree->depths, depth);
    return ok;
}

bool file_tree_list(struct file_tree *tree, const char *const *folders, size_t count,
                    const char *const *shown, const struct progress *progress, struct error *err)
{
    struct walk w = {.tree = tree, .shown = shown, .progress = progress, .err = err};
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        vec_push(&w.folders, folders[i]);
    for (uint32_t depth = 0; ok && w.next < w.folders.len; depth++)
        for (size_t end = w.folders.len; ok && w.next < end; w.next++)
            ok = read_folder(&w, w.folders.at[w.next], depth);
    vec_free(&w.folders);
    idmap_free(&w.seen);
    return ok;
}

void file_tree_free(struct file_tree *tree)
{
    vec_free(&tree->paths);
    vec_free(&tree->depths);
    arena_free(&tree->arena);
}
