#include "formats/read.h"

#include "formats/bounds.h"
#include "formats/folded.h"
#include "formats/gzip.h"
#include "formats/pprof.h"
#include "formats/snapshot.h"

#include <string.h>

/* Protobuf has no magic, but its first fields are full of small numbers. */
static bool looks_like_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < MIN(size, 32); i++)
        if (bytes[i] < ' ' && (!bytes[i] || !strchr("\t\r\n\x1b", bytes[i])))
            return false;
    return true;
}

static bool is_utf16(const uint8_t *bytes, size_t size)
{
    return size >= 4 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

struct error *profile_read(const void *bytes, size_t size, const char *name, struct store **store,
                           struct query *query)
{
    SCOPED_VALUE(buffer_deinit) struct buffer unpacked = {0};
    if (gzip_has_magic(bytes, size)) {
        TRY(gzip_unpack(bytes, size, name, &unpacked));
        bytes = unpacked.bytes;
        size = unpacked.size;
    }
    if (!size)
        return error_new("%s is empty", name);
    if (snapshot_has_magic(bytes, size))
        return snapshot_read(bytes, size, name, store, query);
    if (is_utf16(bytes, size))
        return error_hint(error_new("%s is UTF-16 text", name),
                          "convert it with: iconv -f UTF-16 -t UTF-8");
    if (looks_like_text(bytes, size))
        TRY(folded_read(bytes, size, name, store));
    else if (pprof_may_be(bytes, size))
        TRY(pprof_read(bytes, size, name, store, query));
    else
        return error_new("%s " NOT_A_PROFILE, name);
    if (!*store_fact(*store, FACT_TARGET))
        store_set_fact(*store, FACT_TARGET, name);
    return NULL;
}
