#include "tui/editor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/annotate/annotate.h"
#include "symbols/srcfile.h"
#include "tui/commands.h"

/* ---- Running it ---- */

/* Ctrl-C is the editor's alone. Ctrl-Z stops both, or the shell would never get its turn. */
static const struct {
    int number;
    void (*handler)(int);
} lent_signals[] = {{SIGINT, SIG_IGN}, {SIGQUIT, SIG_IGN}, {SIGTSTP, SIG_DFL}, {SIGCHLD, SIG_DFL}};

/* Standard input may be the capture, and standard output a file. Returns an errno. */
static int spawn(const char *const *words, pid_t *child)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all;

    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/tty", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDERR_FILENO);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    union {
        const char *const *kept;
        char *const *as_declared;
    } arguments = {words};
    int problem =
        posix_spawnp(child, words[0], &files, &attributes, arguments.as_declared, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return problem;
}

bool editor_run(const char *const *words, struct error *err)
{
    struct sigaction before[ARRAY_LEN(lent_signals)];
    int status = 0;
    pid_t child;

    for (size_t i = 0; i < ARRAY_LEN(lent_signals); i++)
        sigaction(lent_signals[i].number,
                  &(struct sigaction){.sa_handler = lent_signals[i].handler}, &before[i]);

    int problem = spawn(words, &child);
    while (!problem && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < ARRAY_LEN(lent_signals); i++)
        sigaction(lent_signals[i].number, &before[i], NULL);
    if (problem)
        return fail(err, "the editor '%s' cannot be run: %s", words[0], strerror(problem));
    if (WIFSIGNALED(status))
        return fail(err, "the editor '%s' was ended by a signal: %s", words[0],
                    strsignal(WTERMSIG(status)));
    return status == 0 ||
           fail(err, "the editor '%s' ended with status %d", words[0], WEXITSTATUS(status));
}

/* ---- Its command ---- */

static bool take_words(void *context, const struct directive *line, struct error *err)
{
    struct directive *editor = context;

    if (editor->count)
        return fail(err, "it must be one line");
    *editor = *line;
    return true;
}

/* The words of the first variable that has any, quoted as in the configuration. */
static bool find_editor(struct directive *editor, struct arena *arena, struct error *err)
{
    static const char *const variables[] = {"VISUAL", "EDITOR"};

    for (size_t i = 0; i < ARRAY_LEN(variables) && !editor->count; i++) {
        const char *value = getenv(variables[i]);

        if (value && !directives_parse(variables[i], value, arena, take_words, editor, err))
            return false;
    }
    return editor->count ||
           fail(err, "no editor is set: start profnav with $VISUAL or $EDITOR naming one");
}

/* The path is absolute, so that no editor can take it for an option or a command. */
static struct words with_place(struct arena *arena, struct words words, const char *path,
                               uint32_t line)
{
    static const char *const with_goto[] = {"code", "code-insiders", "codium", "cursor"};
    static const char *const with_colon[] = {"subl", "zed"};
    const char *editor = span_basename(span_of(words.at[0])).at;
    bool needs_goto = words_have((struct words){with_goto, ARRAY_LEN(with_goto)}, editor);

    if (!line)
        return words_append(arena, words, path);
    if (needs_goto)
        words = words_append(arena, words, "--goto");
    if (needs_goto || words_have((struct words){with_colon, ARRAY_LEN(with_colon)}, editor))
        return words_append(arena, words, arena_printf(arena, "%s:%" PRIu32, path, line));
    return words_append(arena, words_append(arena, words, arena_printf(arena, "+%" PRIu32, line)),
                        path);
}

static struct source_line selected_line(const struct explorer *x)
{
    const struct view *view = explorer_view(x);
    struct target target = explorer_target(x);
    uint32_t item = target.by <= BY_FILE ? target_item(x->answer, &target) : NO_ID;

    if (item == NO_ID)
        return (struct source_line){0};
    struct source_line line =
        view->ops->source_line ? view->ops->source_line(view) : (struct source_line){0};
    return line.file && *line.file ? line : annotate_hottest_line(x->answer, item);
}

/* To free. */
static char *find_file(const struct explorer *x, const char *file, struct error *err)
{
    struct srcfile source;
    char *path = srcfile_read(&source, file, x->query.source_path.at, x->query.source_path.len)
                     ? realpath(buf_text(&source.path), NULL)
                     : NULL;

    if (!path)
        error_set(err, ERROR_INPUT, "%s was not found; :source DIR finds moved sources", file);
    srcfile_free(&source);
    return path;
}

static bool edit(struct explorer *x, struct arena *arena, struct error *err)
{
    struct source_line line = selected_line(x);
    struct directive editor = {0};

    if (!line.file)
        return fail(err, "no source file is known for the selection");
    char *path = find_editor(&editor, arena, err) ? find_file(x, line.file, err) : NULL;
    if (!path)
        return false;

    struct words words =
        with_place(arena, (struct words){editor.words, editor.count}, path, line.line);
    const char **ended = arena_alloc(arena, (words.len + 1) * sizeof *ended);
    memcpy(ended, words.at, words.len * sizeof *ended);
    ended[words.len] = NULL;

    bool ok = x->host.edit(x->host.context, ended, err);
    if (ok)
        explorer_say(x, line.line ? "opened %s:%" PRIu32 : "opened %s", path, line.line);
    free(path);
    return ok;
}

void do_edit(struct explorer *x, int unused)
{
    struct arena arena = {0};
    struct error err;

    (void)unused;
    if (!edit(x, &arena, &err))
        explorer_complain(x, "%s", err.text);
    arena_free(&arena);
}
