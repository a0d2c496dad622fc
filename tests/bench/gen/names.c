#include "names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "random.h"

static const char *const modules[MODULES] = {
    "app",  "alloc", "audio", "codec",  "config", "crypto", "db",     "font",   "geom", "gfx",
    "http", "image", "input", "jit",    "json",   "locale", "log",    "math",   "net",  "pack",
    "phys", "regex", "rpc",   "script", "store",  "sync",   "system", "widget", "xml",  "zip"};
static const char *const pools[POOLS] = {"job", "render", "stream", "sim"};

static const char *const scopes[16] = {
    "engine", "render", "physics", "audio",   "script",  "net",     "storage", "ui",
    "core",   "asset",  "anim",    "terrain", "compute", "runtime", "media",   "platform"};
static const char *const nouns[32] = {
    "Buffer",  "Texture",  "Shader",   "Mesh",       "Scene",    "Entity",    "Packet",
    "Stream",  "Token",    "Symbol",   "Frame",      "Command",  "Resource",  "Material",
    "Contact", "Skeleton", "Particle", "Descriptor", "Pipeline", "Session",   "Request",
    "Index",   "Page",     "Block",    "Event",      "Layout",   "Transform", "Constraint",
    "Channel", "Snapshot", "Region",   "Attribute"};
static const char *const roles[8] = {"Manager", "Cache",     "Builder", "Pool",
                                     "Visitor", "Scheduler", "Table",   "Context"};
static const char *const verbs[32] = {
    "update", "create",   "destroy",  "find",      "insert",   "erase",   "resolve", "dispatch",
    "flush",  "parse",    "encode",   "decode",    "submit",   "acquire", "release", "compute",
    "merge",  "validate", "allocate", "prepare",   "process",  "load",    "store",   "visit",
    "bind",   "sort",     "apply",    "serialize", "evaluate", "collect", "notify",  "rebuild"};

/* The bits of the id choose five words, and its hash how they are put together. */
struct name function_name(uint32_t id, bool with_spaces)
{
    uint32_t bits = id * 2654435761U & 0x3fffff, style = (uint32_t)(random_mix(id) % 100);
    const char *scope = scopes[bits & 15], *noun = nouns[bits >> 4 & 31];
    const char *role = roles[bits >> 9 & 7], *verb = verbs[bits >> 12 & 31];
    const char *object = nouns[bits >> 17], *gap = with_spaces ? " " : "";
    struct name name;

    if (style < 25) {
        snprintf(name.text, sizeof name.text, "%s_%s_%s_%s_%s", scope, noun, role, verb, object);
        for (char *p = name.text; *p; p++)
            *p = (char)tolower(*p);
    } else if (style < 82) {
        snprintf(name.text, sizeof name.text, "%s::%s%s::%s%s", scope, noun, role, verb, object);
    } else if (style < 96) {
        snprintf(name.text, sizeof name.text,
                 "%s::detail::%s%s<std::shared_ptr<%s::%s>,%strue>::%s%s", scope, noun, role, scope,
                 object, gap, verb, object);
    } else {
        snprintf(name.text, sizeof name.text,
                 "%s::%s%s<std::unordered_map<std::basic_string<char>,%sstd::vector<%s::%s,%s"
                 "std::allocator<%s::%s>%s>%s>%s>::%s%s",
                 scope, noun, role, gap, scope, object, gap, scope, object, gap, gap, gap, verb,
                 object);
    }
    return name;
}

const char *module_name(uint32_t module)
{
    return modules[module];
}

struct name module_path(uint32_t module)
{
    struct name path;

    snprintf(path.text, sizeof path.text, module ? "/opt/app/lib/lib%s.so.1" : "/opt/app/bin/%s",
             modules[module]);
    return path;
}

struct name thread_name(uint32_t thread)
{
    struct name name = {"app"};

    if (thread)
        snprintf(name.text, sizeof name.text, "%s-%" PRIu32, pools[thread % POOLS], thread / POOLS);
    return name;
}
