#include "load/detect.h"

#include "io/file.h"

static struct detected surer(struct detected first, struct detected second)
{
    return second.certainty > first.certainty ? second : first;
}

struct detected detect_symbols(struct span head)
{
    struct detected symbols = {.type = FILE_SYMBOLS};

    symbols.symfile = symfile_detect(head, &symbols.certainty);
    return symbols;
}

struct detected detect(const struct reader *const *readers, const char *path, struct span head)
{
    struct detected best = {.type = FILE_CAPTURE}, log = {.type = FILE_JIT_LOG};

    log.jitlog = jitlog_detect(head, &log.certainty);
    if (log.certainty >= PROBE_LIKELY && jitlog_pid_in_name(path) >= 0)
        return log;
    for (; *readers && best.certainty < PROBE_SURE; readers++)
        best = surer(best, (struct detected){.type = FILE_CAPTURE,
                                             .certainty = (*readers)->probe(head),
                                             .reader = *readers});
    best = surer(best, log);
    return best.certainty < PROBE_SURE ? surer(best, detect_symbols(head)) : best;
}

bool detect_is_capture(const struct reader *const *readers, const char *path)
{
    struct error ignored;
    struct input *in = file_is_regular(path) ? input_open(path, NULL, &ignored) : NULL;
    bool is_capture = in && detect(readers, path, input_head(in)).type == FILE_CAPTURE;

    input_dismiss(in);
    return is_capture;
}
