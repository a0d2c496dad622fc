#include "cli/recording.h"

#ifdef HAVE_RECORD

#include "formats/readers.h"
#include "load/detect.h"

static bool check_files(const struct args *args, struct error *err)
{
    const char *save = args->record.save ? args->record.save : "";

    for (const struct load_file *file = args->files.at;
         file && file < args->files.at + args->files.len; file++) {
        if (file_is_same(save, file->path))
            return fail(err, "%s: it is an input, and --save would overwrite it", save);
        if (!file->is_base && !file->module &&
            (file_is_folder(file->path) || detect_is_capture(readers, file->path)))
            return fail_usage(err,
                              "%s: with --pid or --run, a file must hold symbols; --base "
                              "compares with a capture",
                              file->path);
    }
    for (char *const *word = args->record.command; word && *word; word++)
        if (file_is_regular(save) && file_is_same(save, *word))
            return fail(err, "%s: the command names it, and --save would overwrite it", save);
    return true;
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

void recording_free(struct launch *launch)
{
    recorder_free(launch->recording.context);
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

void recording_free(struct launch *launch)
{
    (void)launch;
}

#endif
