#include "cli/recording.h"

#ifdef HAVE_RECORD

#include "formats/readers.h"
#include "load/detect.h"

static bool holds_something_else(const char *path)
{
    struct error ignored;
    struct input *in =
        file_is_regular(path) && file_size(path) ? input_open(path, NULL, &ignored) : NULL;
    bool is_other = in && reader_perf_data.probe(input_head(in)) == PROBE_NO;

    input_dismiss(in);
    return is_other;
}

static bool check_files(const struct args *args, struct error *err)
{
    const char *save = args->record.save ? args->record.save : "";

    for (const struct load_file *file = args->files.at; file < vec_end(&args->files); file++) {
        if (file_is_same(save, file->path))
            return fail(err, "%s: it is an input, and --save would overwrite it", save);
        if (!file->is_base && !file->module &&
            (file_is_folder(file->path) || detect_is_capture(readers, file->path)))
            return fail_usage(err,
                              "%s: with --pid or --run, a file must hold symbols; --base "
                              "compares with a capture",
                              file->path);
    }
    return !holds_something_else(save) ||
           fail(err, "%s: it is no perf.data, and --save would overwrite it", save);
}

static void tell(void *recorder, struct warnings *warnings)
{
    recorder_tell(recorder, warnings);
}

static void end(void *recorder)
{
    recorder_end(recorder);
}

bool recording_start(struct launch *launch, bool keeps_output, struct error *err)
{
    struct args *args = &launch->args;

    args->record.keeps_output = keeps_output;
    struct recorder *recorder = check_files(args, err) ? recorder_start(&args->record, err) : NULL;
    if (!recorder)
        return false;
    launch->recording = (struct load_recording){recorder_stream(recorder), tell, end, recorder};
    vec_push(&args->files,
             (struct load_file){.path = recorder_name(recorder), .recording = &launch->recording});
    args_finish(args);
    return true;
}

void recording_output(const struct origin *origin, struct buf *out)
{
    recorder_output(((const struct launch *)origin)->recording.context, out);
}

bool recording_finish(struct launch *launch, struct error *err)
{
    struct recorder *recorder = launch->recording.context;

    if (!recorder)
        return true;
    recorder_end(recorder);
    bool ok = recorder_has_saved(recorder, err);
    recorder_free(recorder);
    return ok;
}

#else

bool recording_start(struct launch *launch, bool keeps_output, struct error *err)
{
    (void)launch;
    (void)keeps_output;
    return fail(err, "this build cannot record; --pid and --run need Linux");
}

void recording_output(const struct origin *origin, struct buf *out)
{
    (void)origin;
    (void)out;
}

bool recording_finish(struct launch *launch, struct error *err)
{
    (void)launch;
    (void)err;
    return true;
}

#endif
