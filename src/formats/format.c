#include "formats/format.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/csv.h"
#include "formats/folded.h"
#include "formats/json.h"
#include "formats/pprof.h"
#include "formats/snapshot.h"
#include "formats/text.h"
#include "formats/web.h"

#include <stdio_ext.h>
#include <string.h>

const struct format formats[] = {
    {"ptop", ".ptop", "a snapshot of all the data, which ptop reopens", true, snapshot_write,
     .carries_code = true, .keeps_query = true},
    {"text", ".txt", "the view, with its context", false, text_write},
    {"json", ".json", "every event's rows and the counters", false, json_write},
    {"csv", ".csv", "the rows, for a spreadsheet", false, csv_write},
    {"folded", ".folded", "one stack a line, for flame graph tools", false, folded_write},
    {"pprof", ".pb.gz", "for go tool pprof, Pyroscope and Parca", true, pprof_write,
     .carries_lines = true},
    {"svg", ".svg", "a flame graph that zooms and searches", false, svg_write},
    {"html", ".html", "one page with the counters, the flame graph and the tree", false,
     html_write},
    {NULL},
};

static bool has_extension(const char *path, const char *extension)
{
    size_t length = strlen(path), wanted = strlen(extension);
    return length >= wanted && strcasecmp(path + length - wanted, extension) == 0;
}

struct error *format_choose(const char *name, const char *path, const struct format **out)
{
    if (!name && (!path || strcmp(path, "-") == 0))
        name = "text";
    struct nearest_word nearest = {.typed = name};
    SCOPED_VALUE(buffer_deinit) struct buffer choices = {0};
    for (const struct format *format = formats; format->name; format++) {
        if (name ? strcasecmp(name, format->name) == 0 : has_extension(path, format->extension)) {
            *out = format;
            return NULL;
        }
        if (name)
            nearest_word_offer(&nearest, format->name);
        buffer_printf(&choices, " %s", name ? format->name : format->extension);
    }
    if (!name)
        return error_hint(error_usage("the extension of '%s' names no format", path),
                          "end it in one of%s, or give --format", choices.bytes);
    if (nearest.best)
        return error_usage("unknown format '%s'; did you mean %s?", name, nearest.best);
    return error_usage("unknown format '%s'; choose from%s", name, choices.bytes);
}

struct query format_needs(const struct format *format, const struct query *query)
{
    struct query needs = *query;
    needs.inlines |= format->carries_lines;
    needs.wants_hot_code = format->carries_code;
    return needs;
}

struct error *format_save(const struct format *format, const char *path, bool keep_old,
                          const struct store *store, const struct query *query)
{
    enum { BUFFER_SIZE = 1 << 16 };
    SCOPED(free) char *buffer = xmalloc(BUFFER_SIZE);
    SCOPED_VALUE(output_file_discard) struct output_file file;
    TRY(output_file_open(&file, path));
    setvbuf(file.stream, buffer, _IOFBF, BUFFER_SIZE);
    __fsetlocking(file.stream, FSETLOCKING_BYCALLER);
    TRY(format->write(file.stream, store, query));
    return output_file_commit(&file, keep_old);
}
