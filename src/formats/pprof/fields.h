/* The field numbers of profile.proto, and the wire format's two common types. */
#pragma once

enum { WIRE_VARINT = 0, WIRE_64_BITS = 1, WIRE_BYTES = 2, WIRE_32_BITS = 5, WIRE_TYPE_BITS = 3 };

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE,
    PPROF_FIELD_LIMIT = 16, /* above every field of every message */
};
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum {
    MAPPING_ID = 1,
    MAPPING_START,
    MAPPING_LIMIT,
    MAPPING_OFFSET,
    MAPPING_PATH,
    MAPPING_BUILD_ID,
    MAPPING_HAS_FUNCTIONS,
    MAPPING_HAS_FILES,
    MAPPING_HAS_LINES,
    MAPPING_HAS_INLINES,
};
enum { PLACE_ID = 1, PLACE_MAPPING, PLACE_ADDRESS, PLACE_LINE }; /* the message Location */
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { ROUTINE_ID = 1, ROUTINE_NAME, ROUTINE_SYSTEM_NAME, ROUTINE_FILE }; /* the message Function */

/* A sample type that ends so counts the samples behind the next one. */
#define PPROF_COUNT_SUFFIX "samples"
/* Starts a comment that holds a fact, as in "ptop.host=db7". */
#define PPROF_FACT_PREFIX "ptop."
