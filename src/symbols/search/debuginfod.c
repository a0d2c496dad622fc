#include "symbols/search/debuginfod.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "io/file.h"
#include "symbols/binary/build_id.h"

static const char *const file_names[] = {
    [FETCH_EXECUTABLE] = "executable", [FETCH_DEBUGINFO] = "debuginfo"};

static struct span variable(const char *name)
{
    const char *value = getenv(name);

    return span_of(value ? value : "");
}

/* As the library finds it. */
static const char *find_cache(struct arena *arena)
{
    struct span chosen = variable("DEBUGINFOD_CACHE_PATH"), home = variable("HOME");
    struct span caches = variable("XDG_CACHE_HOME");
    const char *old = arena_printf(arena, "%s/.debuginfod_client_cache", home.at);

    if (chosen.len)
        return arena_copy(arena, chosen);
    if (home.len && file_is_folder(old))
        return old;
    if (caches.len)
        return arena_printf(arena, "%s/debuginfod_client", caches.at);
    return home.len ? arena_printf(arena, "%s/.cache/debuginfod_client", home.at) : NULL;
}

/* A word such as ima:enforcing is a policy for the servers that follow it. */
static void add_servers(struct debuginfod *d)
{
    struct span rest = variable("DEBUGINFOD_URLS"), policy = SPAN("");

    for (struct span word; (word = span_word(&rest)).len;) {
        if (span_starts(word, "ima:"))
            policy = word;
        else
            vec_push(&d->servers,
                     (struct debuginfod_server){
                         .url = arena_printf(&d->arena, "%.*s%s%.*s", (int)policy.len, policy.at,
                                             policy.len ? " " : "", (int)word.len, word.at)});
    }
}

static const char *why_none_can_be_asked(const struct debuginfod *d)
{
    if (fetch_lack())
        return fetch_lack();
    if (!span_trim(variable("DEBUGINFOD_URLS")).len)
        return "DEBUGINFOD_URLS is not set";
    return d->cache ? NULL : "neither HOME nor DEBUGINFOD_CACHE_PATH is set";
}

void debuginfod_init(struct debuginfod *d, const struct symbol_options *options,
                     const struct progress *progress, struct warnings *warnings)
{
    *d = (struct debuginfod){.options = options, .progress = progress, .warnings = warnings};
    d->cache = find_cache(&d->arena);
    if (options->debuginfod && why_none_can_be_asked(d))
        warnings_add(warnings, WARN_NOTICE, "--debuginfod", 0, "no server is asked: %s",
                     why_none_can_be_asked(d));
    else if (options->debuginfod)
        add_servers(d);
}

void debuginfod_free(struct debuginfod *d)
{
    vec_free(&d->servers);
    idmap_free(&d->asked);
    arena_free(&d->arena);
}

const char *debuginfod_advice(const struct debuginfod *d)
{
    if (why_none_can_be_asked(d))
        return NULL;
    return d->options->debuginfod
               ? "no debuginfod server sent it"
               : "--debuginfod, or the key D, asks the servers of DEBUGINFOD_URLS";
}

const char *debuginfod_outcome(const struct debuginfod *d, struct arena *arena)
{
    if (!d->servers.len || !d->sought)
        return d->servers.len ? "no file is missing that a server could have" : NULL;
    if (!d->arrived && !d->failure)
        return "the servers have none of the missing files";
    return arena_printf(arena, "%zu of %zu missing files arrived%s%s", d->arrived, d->sought,
                        d->failure ? "; a server failed: " : "", d->failure ? d->failure : "");
}

/* ---- Asking ---- */

static int64_t patience_ms(void)
{
    enum { USUAL_SECONDS = 30 };
    int64_t seconds;

    if (!span_to_i64(variable("DEBUGINFOD_TIMEOUT"), &seconds))
        seconds = USUAL_SECONDS;
    return 1000 * (seconds > 0 ? MIN(seconds, INT32_MAX) : INT32_MAX);
}

static const char *path_in(struct debuginfod *d, const char *folder,
                           const struct debuginfod_query *query)
{
    return arena_printf(&d->arena, "%s/%s/%s", folder, query->build_id, file_names[query->kind]);
}

static bool cannot_write(const struct debuginfod *d, struct error *err)
{
    return fail(err, "%s cannot be written: %s", d->cache, strerror(errno));
}

static bool admit(struct debuginfod *d, const struct debuginfod_query *query, const char *folder,
                  struct error *err)
{
    const char *sent = path_in(d, folder, query), *fault = query->fault_of(query, sent);
    const char *kept = path_in(d, d->cache, query);

    if (fault)
        return fail(err, "what it sent %s", fault);
    return (file_make_folder(file_beside(&d->arena, kept, "")) && rename(sent, kept) == 0) ||
           cannot_write(d, err);
}

static enum fetch_result ask(struct debuginfod *d, const struct debuginfod_server *server,
                             const struct debuginfod_query *query, struct error *err)
{
    struct buf folder = {0};
    enum fetch_result result = FETCH_FAILED;

    buf_printf(&folder, "%s/profnav-XXXXXX", d->cache);
    if ((file_make_folder(d->cache) && mkdtemp(folder.at)) || cannot_write(d, err)) {
        struct fetch_request request = {
            .server = server->url,
            .kind = query->kind,
            .build_id = query->build_id,
            .folder = folder.at,
            .patience = patience_ms() - server->wasted,
            .max_size = d->options->max_size,
            .progress = d->progress,
            .what = arena_printf(&d->arena, "%s from debuginfod", query->name)};

        result = fetch_file(&request, err);
        if (result == FETCH_DONE && !admit(d, query, folder.at, err))
            result = FETCH_FAILED;
        file_remove_folder(folder.at);
    }
    buf_free(&folder);
    return result;
}

/* Warnings end up in reports, so they must not hold a password. */
static const char *public_name(const char *url)
{
    return strrchr(url, '@') ? strrchr(url, '@') + 1 : url;
}

static bool ask_each(struct debuginfod *d, const struct debuginfod_query *query)
{
    struct error err;

    for (size_t i = 0; i < d->servers.len; i++) {
        struct debuginfod_server *server = &d->servers.at[i];
        int64_t start = clock_ms();

        if (server->has_failed || !progress_report(d->progress, "debuginfod", 0, 0, &err))
            continue;
        enum fetch_result result = ask(d, server, query, &err);
        server->wasted = result == FETCH_DONE ? 0 : server->wasted + clock_ms() - start;
        server->has_failed = result == FETCH_FAILED;
        if (result == FETCH_DONE)
            return true;
        if (server->has_failed && !d->failure)
            d->failure = arena_copy(&d->arena, span_of(err.text));
        if (server->has_failed)
            warnings_add(d->warnings, WARN_NOTICE, public_name(server->url), 0,
                         "debuginfod failed for %s, and was asked no more: %s", query->name,
                         err.text);
    }
    return false;
}

const char *debuginfod_get(struct debuginfod *d, const struct debuginfod_query *query)
{
    enum { MOST_DIGITS = 128 };
    struct debuginfod_query exact = *query;
    struct span id = build_id_as_linked(query->build_id);

    if (!d->cache || id.len % 2 || id.len > MOST_DIGITS)
        return NULL;
    exact.build_id = arena_copy(&d->arena, id);

    const char *path = path_in(d, d->cache, &exact);
    if (!query->fault_of(&exact, path))
        return path;
    if (!query->may_ask || !idmap_add(&d->asked, hash_text(0, path)))
        return NULL;
    d->sought++;
    if (!ask_each(d, &exact))
        return NULL;
    d->arrived++;
    return path;
}
