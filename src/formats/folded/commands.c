#include "formats/folded/commands.h"

enum {
    LONGEST_COMMAND = 15,    /* as Linux keeps it */
    LEAST_TELLING_PID = 100, /* smaller numbers may be those of "worker-1" and "worker-2" */
};

struct folded_command {
    uint32_t thread, root;
};

enum form { FORM_NAME, FORM_PID, FORM_TID };

struct root {
    enum form form;
    struct span name;
    int64_t pid, tid;
};

/* The script writes "?" for a process id that perf did not print. */
static struct root split_root(struct span text)
{
    struct root whole = {FORM_NAME, text, NO_NUMBER, NO_NUMBER}, root = whole;
    struct span pid, tid;

    if (!span_split_last(text, '-', &root.name, &pid) || root.name.len == 0)
        return whole;
    root.form = span_split(pid, '/', &pid, &tid) ? FORM_TID : FORM_PID;
    if ((!span_is(pid, "?") && !span_to_i64(pid, &root.pid)) ||
        (root.form == FORM_TID && !span_to_i64(tid, &root.tid)))
        return whole;
    return root;
}

/* Where the chains of Linux programs and of the kernel start. */
static bool is_entry(struct span frame)
{
    static const char *const entries[] = {
        "_start",
        "__libc_start_main",
        "start_thread",
        "thread_start",
        "clone",
        "clone3",
        "__clone",
        "__clone3",
        "__GI___clone",
        "__GI___clone3",
        "runtime.goexit",
        "runtime.goexit.abi0",
        "ret_from_fork",
        "ret_from_fork_asm",
        "secondary_startup_64",
        "secondary_startup_64_no_verify",
        "common_startup_64",
        "start_secondary",
    };

    span_strip_suffix(&frame, "_[k]");
    for (size_t i = 0; i < ARRAY_LEN(entries); i++)
        if (span_is(frame, entries[i]))
            return true;
    return false;
}

/* A function, a frame without a name, or what another tool puts above all chains. */
static bool is_no_command(struct span name)
{
    return is_entry(name) || span_is(name, "main") || span_is(name, "all") ||
           span_is(name, "root") || span_starts(name, "0x") || span_starts(name, "_") ||
           span_find(name, "unknown") || strcspn(name.at, "[<?!`=") < name.len;
}

uint32_t folded_commands_root(struct folded_commands *c, struct builder *b, struct span stack)
{
    struct span text = span_field(&stack, ';');

    if (stack.len == 0) /* a first count may follow it */
        text = span_field(&text, ' ');
    if (c->has_function || text.len == 0)
        return 0;
    if (!span_is(text, builder_text_of(b, c->last_root))) {
        /* The script turns blanks into underscores. */
        c->has_function =
            memchr(text.at, ' ', text.len) || split_root(text).name.len > LONGEST_COMMAND;
        c->last_root = builder_text(b, text);
    }
    if (!c->has_caller_of_entry)
        c->has_caller_of_entry = is_entry(span_field(&stack, ';'));
    return c->last_root;
}

void folded_commands_add(struct folded_commands *c, uint32_t thread, uint32_t root)
{
    vec_push(&c->list, (struct folded_command){thread, root});
}

static struct span text_at(const struct folded_commands *c, const struct builder *b, size_t index)
{
    return span_of(builder_text_of(b, c->list.at[index].root));
}

/* False if the roots are not commands. One run of the script writes them all in one form. */
static bool find_form(const struct folded_commands *c, const struct builder *b, enum form *form)
{
    size_t counts[FORM_TID + 1] = {0};
    bool has_telling_pid = false;

    for (size_t i = 0; i < c->list.len; i++) {
        struct root root = split_root(text_at(c, b, i));

        if (root.form == FORM_NAME && is_no_command(root.name))
            return false;
        counts[root.form]++;
        has_telling_pid |= root.pid == NO_NUMBER || root.pid >= LEAST_TELLING_PID;
    }
    *form = counts[FORM_TID] == c->list.len                      ? FORM_TID
            : counts[FORM_PID] == c->list.len && has_telling_pid ? FORM_PID
                                                                 : FORM_NAME;
    return !c->has_function && (*form == FORM_TID || c->has_caller_of_entry);
}

/* A command is a thread's own name. That of the process is its first thread's. */
static void name_by_first_threads(const struct folded_commands *c, struct builder *b)
{
    struct idmap names = {0}; /* by process id */

    for (size_t i = 0; i < c->list.len; i++) {
        const struct thread *thread = builder_edit_thread(b, c->list.at[i].thread);

        if (thread->pid == thread->tid)
            *idmap_slot(&names, (uint64_t)thread->pid) = thread->process;
    }
    for (size_t i = 0; i < c->list.len; i++) {
        struct thread *thread = builder_edit_thread(b, c->list.at[i].thread);
        uint32_t name = idmap_get(&names, (uint64_t)thread->pid);

        if (thread->pid != thread->tid && name != NO_ID)
            thread->process = name;
    }
    idmap_free(&names);
}

void folded_commands_settle(struct folded_commands *c, struct builder *b)
{
    enum form form;

    if (!find_form(c, b, &form))
        return;
    for (size_t i = 0; i < c->list.len; i++) {
        struct thread *thread = builder_edit_thread(b, c->list.at[i].thread);
        struct root root = split_root(text_at(c, b, i));

        thread->process = form == FORM_NAME ? c->list.at[i].root : builder_text(b, root.name);
        thread->root = c->list.at[i].root;
        thread->name = thread->name ? thread->name : thread->process;
        if (form != FORM_NAME) {
            thread->pid = root.pid;
            thread->tid = root.tid;
        }
    }
    if (form == FORM_TID)
        name_by_first_threads(c, b);
}

void folded_commands_free(struct folded_commands *c)
{
    vec_free(&c->list);
}
