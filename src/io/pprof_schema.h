/* The field numbers of pprof's profile.proto, which is both read and written. */
#pragma once

enum pprof_profile_field {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING,
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_DROP_FRAMES,
    PPROF_KEEP_FRAMES,
    PPROF_TIME,
    PPROF_DURATION,
    PPROF_PERIOD_TYPE,
    PPROF_PERIOD,
    PPROF_COMMENT,
    PPROF_DEFAULT_TYPE,
    PPROF_DOC_URL,
    PPROF_FIELDS,
};

/* Each list ends with a bound on its numbers. */
enum { TYPE_NAME = 1, TYPE_UNIT, TYPE_FIELDS };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT, LABEL_FIELDS };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_PATH,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_FIELDS,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE, LOCATION_FIELDS };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_FIELDS };
enum {
    FUNCTION_ID = 1,
    FUNCTION_NAME,
    FUNCTION_SYSTEM_NAME,
    FUNCTION_FILE,
    FUNCTION_START_LINE,
    FUNCTION_FIELDS,
};

/* The key of the label, with the text "true", on the negated samples of a comparison's base. */
#define PPROF_BASE_LABEL "pprof::base"

/*
 * A function has no field for its symbol's address or its first column, which may be all that tells
 * it from another. So profnav writes them in the system name: "init@0x1a40", "render@column 17".
 */
#define PPROF_ADDRESS_INFIX "@0x"
#define PPROF_COLUMN_INFIX "@column "

/*
 * Values are integers, so weights with decimals are written in a finer unit. A comment such as
 * "profnav: 1e-3 microseconds is the unit of time" then lets them be read back as they were.
 */
#define PPROF_SCALE_PREFIX "profnav: 1e-"
#define PPROF_SCALE_INFIX " is the unit of "

/* The comment of a file whose modules have names like "lexer/util.js", which are no paths. */
#define PPROF_WHOLE_NAMES "profnav: each mapping's file name is a module's whole name"
/* "true" or "false", beside a sample's own state, whose name may not tell. */
#define PPROF_BLOCKED_LABEL "profnav::blocked"
