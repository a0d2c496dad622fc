#include "record/proc.h"

#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "io/input.h"

struct span proc_read(struct buf *out, const char *format, ...)
{
    va_list args;
    char block[4096];

    buf_clear(out);
    va_start(args, format);
    buf_vprintf(out, format, args);
    va_end(args);

    FILE *file = fopen(buf_text(out), "re");
    buf_clear(out);
    for (size_t got; file && (got = fread(block, 1, sizeof block, file));)
        buf_add(out, (struct span){block, got});
    if (file)
        fclose(file);
    return buf_span(out);
}

static int64_t first_number(struct span text, int64_t absent)
{
    int64_t number;

    text = span_field(&text, '\n');
    return span_to_i64(span_word(&text), &number) ? number : absent;
}

int64_t proc_setting(const char *name, int64_t absent)
{
    struct buf text = {0};
    int64_t value = first_number(proc_read(&text, "/proc/sys/kernel/%s", name), absent);

    buf_free(&text);
    return value;
}

struct task_status proc_status(int32_t tid)
{
    struct task_status status = {0};
    struct buf text = {0};

    for (struct span rest = proc_read(&text, "/proc/%" PRId32 "/status", tid); rest.len;) {
        struct span value = span_field(&rest, '\n'), key = span_field(&value, '\t');

        if (span_is(key, "Name:"))
            snprintf(status.name, sizeof status.name, "%.*s", (int)value.len, value.at);
        else if (span_is(key, "State:"))
            status.state = value.at[0];
        else if (span_is(key, "Tgid:"))
            status.pid = (int32_t)first_number(value, 0);
        else if (span_is(key, "PPid:"))
            status.parent = (int32_t)first_number(value, 0);
        else if (span_is(key, "Uid:"))
            status.user = first_number(value, 0);
        else if (span_is(key, "Seccomp:"))
            status.is_filtered = first_number(value, 0) != 0;
    }
    buf_free(&text);
    return status;
}

/* The entries of a folder whose names are numbers. */
static id_vec list_numbers(const char *path)
{
    DIR *dir = opendir(path);
    id_vec numbers = {0};
    uint64_t number;

    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        if (span_to_u64(span_of(entry->d_name), &number))
            vec_push(&numbers, (uint32_t)number);
    if (dir)
        closedir(dir);
    return numbers;
}

static void add_threads(task_vec *tasks, int32_t pid)
{
    char path[32];

    snprintf(path, sizeof path, "/proc/%" PRId32 "/task", pid);
    id_vec tids = list_numbers(path);
    for (size_t i = 0; i < tids.len; i++)
        vec_push(tasks, (struct proc_task){pid, (int32_t)tids.at[i]});
    vec_free(&tids);
}

task_vec proc_family(int32_t pid)
{
    id_vec all = list_numbers("/proc"), family = {0};
    uint32_t *parents = mem_ids(all.len);
    task_vec tasks = {0};

    for (size_t i = 0; i < all.len; i++)
        if (all.at[i] != (uint32_t)getpid() && all.at[i] != (uint32_t)pid)
            parents[i] = (uint32_t)proc_status((int32_t)all.at[i]).parent;
    vec_push(&family, (uint32_t)pid);
    for (size_t next = 0; next < family.len; next++) {
        add_threads(&tasks, (int32_t)family.at[next]);
        for (size_t i = 0; i < all.len; i++)
            if (parents[i] == family.at[next])
                vec_push(&family, all.at[i]);
    }
    free(parents);
    vec_free(&all);
    vec_free(&family);
    return tasks;
}

bool proc_signal_session(int32_t session, int number)
{
    id_vec all = list_numbers("/proc");
    bool has_any = false;

    for (size_t i = 0; i < all.len; i++) {
        pid_t pid = (pid_t)all.at[i];

        if (getsid(pid) == session && kill(pid, number) == 0)
            has_any |= proc_status(pid).state != 'Z';
    }
    vec_free(&all);
    return has_any;
}

uint64_t proc_kernel_text(void)
{
    struct error ignored;
    struct input *in = input_open("/proc/kallsyms", NULL, &ignored);
    struct span line = {0};
    uint64_t address = 0;

    while (in && input_line(in, &line) && !span_ends(line, " _stext")) {
    }
    if (span_ends(line, " _stext"))
        span_take_hex(&line, &address);
    input_dismiss(in);
    return address;
}
