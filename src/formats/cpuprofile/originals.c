#include "formats/cpuprofile/originals.h"

#include "symbols/js/script.h"

struct script {
    struct js_script js;
    const struct keyed *ids; /* of its functions, in `v8` */
    struct source_map *map;  /* or NULL */
    bool is_claimed;         /* by a given map, so none is looked for */
};

struct restorer {
    struct originals *out;
    struct v8 *v8;
    struct map_search search;
    struct keyed *order;           /* the functions that have a place, by script and place */
    struct js_function *functions; /* in that order */
    VEC(struct script) scripts;
};

static void list_scripts(struct restorer *r)
{
    const struct v8 *v8 = r->v8;
    const struct v8_function *all = v8->functions.at;
    size_t count = 0;

    for (uint32_t i = 0; i < v8->functions.len; i++)
        if (all[i].url && all[i].line && all[i].column)
            r->order[count++] = (struct keyed){source_start(all[i].line, all[i].column), i};
    sort_keyed(r->order, count);
    for (size_t i = 0; i < count; i++)
        r->order[i].key = all[r->order[i].id].url;
    sort_keyed(r->order, count);

    for (size_t i = 0; i < count; i++) {
        const struct v8_function *f = &all[r->order[i].id];
        struct script next = {.js.functions = &r->functions[i], .ids = &r->order[i]};

        r->functions[i] =
            (struct js_function){text_of(&v8->strings, f->name), f->line - 1, f->column - 1};
        if (i == 0 || r->order[i - 1].key != f->url) {
            next.js.path = script_path(&r->out->arena, strtab_text(&v8->strings, f->url));
            vec_push(&r->scripts, next);
        }
        vec_last(&r->scripts).js.count++;
    }
}

/* 0 unless it is for a script of that name. Among those, the likest path wins, then own code. */
static size_t claim_of(const struct given_symbols *given, const struct script *script)
{
    struct span path = span_of(script->js.path), name = span_basename(path);
    struct span meant = span_of(given->module ? given->module : given->file->path);
    size_t folders = 0;

    if (!span_strip_suffix(&meant, ".gz") && !span_strip_suffix(&meant, ".zst"))
        span_strip_suffix(&meant, ".xz");
    span_strip_suffix(&meant, ".map");
    if (!name.len || (!span_equal(name, span_basename(meant)) &&
                      (given->module || !span_is(name, source_map_of(given->file)->script))))
        return 0;
    for (size_t i = span_common_suffix(path, meant); i > 0; i--)
        folders += path.at[path.len - i] == '/';
    return 1 + 2 * folders + !span_find(path, "node_modules/");
}

/* A map goes to the scripts that it has its strongest claim on. --map has the last word. */
static void offer_map(struct restorer *r, const struct given_symbols *given)
{
    struct source_map *map = source_map_of(given->file);
    size_t best = 1;

    for (size_t i = 0; i < r->scripts.len; i++)
        best = MAX(best, claim_of(given, &r->scripts.at[i]));
    for (size_t i = 0; i < r->scripts.len; i++) {
        struct script *script = &r->scripts.at[i];

        if (claim_of(given, script) != best || (script->map && !given->module))
            continue;
        map->is_claimed = script->is_claimed = true;
        if (given->module || script_fits_map(&script->js, map, &r->search))
            script->map = map;
    }
}

static void restore_script(struct restorer *r, const struct script *script)
{
    const struct source_map *map = script->map;
    struct strtab *strings = &r->v8->strings;
    struct idmap paths = {0};

    for (size_t i = 0; i < script->js.count; i++) {
        struct origin_in_source origin = source_map_function(map, &script->js.functions[i]);
        struct v8_function *function = &r->v8->functions.at[script->ids[i].id];

        if (!origin.source)
            continue;
        uint32_t *path = idmap_slot(&paths, origin.source);
        if (*path == NO_ID)
            *path = strtab_add(strings,
                               span_of(script_source_path(&r->out->arena, map, origin.source)));
        if (origin.name)
            function->name = strtab_add(strings, text_of(&map->texts, origin.name));
        function->url = *path;
        function->line = origin.line + 1;
        function->column = origin.column + 1;
        r->out->of[script->ids[i].id] = (struct original){map, origin.source};
    }
    idmap_free(&paths);
}

void originals_restore(struct originals *originals, struct v8 *v8)
{
    struct load *ld = v8->ld;
    struct restorer r = {.out = originals,
                         .v8 = v8,
                         .search = {.capture = ld->in->name,
                                    .options = &ld->request->symbols,
                                    .progress = ld->progress,
                                    .warnings = ld->warnings,
                                    .arena = &originals->arena},
                         .order = NEW_ARRAY(struct keyed, v8->functions.len),
                         .functions = NEW_ARRAY(struct js_function, v8->functions.len)};
    const char *first = NULL;
    size_t mapped = 0;

    *originals = (struct originals){.of = NEW_ARRAY(struct original, v8->functions.len)};
    list_scripts(&r);
    for (size_t i = 0; i < ld->source_map_count; i++)
        offer_map(&r, &ld->source_maps[i]);
    for (size_t i = 0; i < r.scripts.len; i++) {
        struct script *script = &r.scripts.at[i];

        if (!script->is_claimed && (script->map = script_find_map(&script->js, &r.search)))
            vec_push(&originals->found, script->map);
        if (!script->map)
            continue;
        restore_script(&r, script);
        first = mapped++ ? first : script->map->file.path;
    }
    if (mapped > 1)
        builder_fact(ld->builder, FACT_SOURCE_MAP, "%s and %zu more", first, mapped - 1);
    else if (mapped)
        builder_fact(ld->builder, FACT_SOURCE_MAP, "%s", first);
    vec_free(&r.scripts);
    free(r.functions);
    free(r.order);
}

uint32_t originals_line(const struct originals *originals, uint32_t function, uint32_t line)
{
    struct original original = originals->of[function];

    if (!original.map || !line)
        return line;
    line = source_map_line(original.map, line - 1, original.source);
    return line == NO_ID ? 0 : line + 1;
}

void originals_free(struct originals *originals)
{
    for (size_t i = 0; i < originals->found.len; i++)
        source_map_free(originals->found.at[i]);
    vec_free(&originals->found);
    free(originals->of);
    arena_free(&originals->arena);
}
