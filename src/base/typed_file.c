#include "base/typed_file.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

static const char *add_plainly(struct buffer *out, const char *text)
{
    static const char *const stand_ins[][2] = {
        {"\xef\xbb\xbf", ""}, {"\r\n", "\n"}, {"\r", "\n"}, {"\xc2\xa0", " "}};
    for (size_t i = 0; i < ARRAY_LENGTH(stand_ins); i++) {
        const char *rest = text_after(text, stand_ins[i][0]);
        if (rest) {
            buffer_add_text(out, stand_ins[i][1]);
            return rest;
        }
    }
    buffer_add_char(out, *text);
    return text + 1;
}

struct error *typed_file_read(const char *path, char **text)
{
    SCOPED_VALUE(buffer_deinit) struct buffer raw = {0};
    TRY(file_read(path, TYPED_FILE_MAX_SIZE, &raw));
    if (strlen(buffer_text(&raw)) != raw.size)
        return error_usage("%s is not UTF-8 text; save it as UTF-8", path);
    struct buffer plain = {0};
    for (const char *at = buffer_text(&raw); *at;)
        at = add_plainly(&plain, at);
    *text = buffer_release(&plain);
    return NULL;
}
