#include "symbols/elf/debug_file.h"

#include "base/text.h"
#include "symbols/limits.h"

#include <libdeflate.h>
#include <lzma.h>

#define DEBUG_FOLDER "/usr/lib/debug"
enum { CHUNK_SIZE = 256 << 10, XZ_MEMORY_LIMIT = 128 << 20 };

/* Takes `path`. */
static struct image *open_at(struct symbols *symbols, char *path)
{
    struct image *image = image_open(&symbols->images, path, 0);
    free(path);
    return image;
}

struct elf_file *debug_file_check(struct image *image, const struct build_id *id)
{
    SCOPED(elf_file_destroy) struct elf_file *file = elf_file_create(image);
    return file && build_id_equal(&file->build_id, id) ? TAKE(file) : NULL;
}

static char *path_by_id(const char *root, const char *folder, const struct build_id *id,
                        const char *suffix)
{
    struct build_id_text hex = build_id_text(id);
    return xasprintf("%s%s/.build-id/%.2s/%s%s", root, folder, hex.text, hex.text + 2, suffix);
}

char *debug_file_cache_path(const struct build_id *id, const char *kind)
{
    const char *home = getenv("HOME");
    SCOPED(free) char *suffix = xasprintf("%s%s", *kind ? "/" : "", kind);
    return path_by_id(home ? home : "", "/.debug", id, suffix);
}

static bool has_code(const struct elf_file *file)
{
    return !file->sections.count || elf_file_section(file, ".text");
}

static bool has_symbols(const struct elf_file *file)
{
    return elf_file_section_of_type(file, SHT_SYMTAB) || elf_file_debug_section(file, "info");
}

/* Takes `path`. */
static struct elf_file *try_id(struct symbols *symbols, char *path, const struct build_id *id,
                               bool with_code)
{
    SCOPED(elf_file_destroy) struct elf_file *file = debug_file_check(open_at(symbols, path), id);
    return file && (with_code ? has_code(file) : has_symbols(file)) ? TAKE(file) : NULL;
}

static struct elf_file *by_id_under(struct symbols *symbols, const char *root,
                                    const struct build_id *id, bool with_code)
{
    static const struct {
        const char *folder, *suffix;
    } places[] = {
        {DEBUG_FOLDER, ".debug"}, {DEBUG_FOLDER, ""}, {"", ".debug"}, {"/.debug", "/elf"}};
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < (*root ? ARRAY_LENGTH(places) : 2); i++)
        file = try_id(symbols, path_by_id(root, places[i].folder, id, places[i].suffix), id,
                      with_code);
    return file;
}

struct elf_file *debug_file_by_id(struct symbols *symbols, const struct build_id *id,
                                  bool with_code)
{
    static const char *const cached[] = {"debug", "elf", "vdso", ""};
    if (!id->size)
        return NULL;
    const char *symfs = symbols->options.symfs;
    struct elf_file *file = symfs ? by_id_under(symbols, symfs, id, with_code) : NULL;
    if (!file)
        file = by_id_under(symbols, "", id, with_code);
    for (size_t i = 0; !file && symbols->options.is_recording && i < ARRAY_LENGTH(cached); i++)
        file = try_id(symbols, debug_file_cache_path(id, cached[i]), id, with_code);
    return file;
}

static bool has_checksum(struct image *image, uint32_t wanted)
{
    if (image->size > MAX_DWARF_SIZE)
        return false;
    SCOPED(free) uint8_t *chunk = xmalloc(CHUNK_SIZE);
    uint32_t sum = 0;
    size_t got;
    for (uint64_t at = 0; (got = image_read_some(image, at, chunk, CHUNK_SIZE)); at += got)
        sum = libdeflate_crc32(sum, chunk, got);
    return sum == wanted;
}

static struct elf_file *by_link_under(struct symbols *symbols, const char *root,
                                      const struct elf_file *file, const char *path)
{
    size_t size;
    SCOPED(free)
    char *link = elf_file_copy_section(file, elf_file_section(file, ".gnu_debuglink"), &size);
    struct cursor cursor = cursor_over(link, size);
    const char *name = cursor_string(&cursor);
    cursor_take(&cursor, -(strlen(name) + 1) & 3);
    uint32_t checksum = cursor_u32(&cursor);
    if (cursor.failed || strchr(name, '/'))
        return NULL;
    static const char *const formats[] = {"%s%.*s%s", "%s%.*s.debug/%s",
                                          "%s" DEBUG_FOLDER "%.*s%s"};
    int folder_length = (int)(text_base_name(path) - path);
    for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
        SCOPED(elf_file_destroy)
        struct elf_file *debug = elf_file_create(
            open_at(symbols, xasprintf(formats[i], root, folder_length, path, name)));
        if (debug && has_symbols(debug) &&
            (file->build_id.size && debug->build_id.size
                 ? build_id_equal(&file->build_id, &debug->build_id)
                 : has_checksum(debug->image, checksum)))
            return TAKE(debug);
    }
    return NULL;
}

/* The folder that was the root of the process, if the file was found through one. */
static char *root_of(const struct elf_file *file, const char *path)
{
    const char *opened = file->image->path;
    if (!opened || !text_ends_with(opened, path) || !strcmp(opened, path))
        return NULL;
    return xstrndup(opened, strlen(opened) - strlen(path));
}

struct elf_file *debug_file_find(struct symbols *symbols, const struct elf_file *file,
                                 const char *path)
{
    const struct build_id *id = &file->build_id;
    const char *symfs = symbols->options.symfs;
    SCOPED(free) char *root = root_of(file, path);
    struct elf_file *debug = debug_file_by_id(symbols, id, false);
    if (!debug && root && id->size)
        debug = by_id_under(symbols, root, id, false);
    const char *roots[] = {symfs, root, ""};
    for (size_t i = 0; !debug && i < ARRAY_LENGTH(roots); i++)
        debug = roots[i] ? by_link_under(symbols, roots[i], file, path) : NULL;
    /* The copy under --symfs may be the same program before it was stripped. */
    if (!debug && symfs)
        debug = try_id(symbols, xasprintf("%s/%s", symfs, path), id, false);
    if (!debug && symfs)
        debug = try_id(symbols, xasprintf("%s/%s", symfs, text_base_name(path)), id, false);
    return debug;
}

struct elf_file *debug_file_find_shared(struct symbols *symbols, const struct elf_file *file)
{
    size_t size;
    SCOPED(free)
    char *link = elf_file_copy_section(file, elf_file_section(file, ".gnu_debugaltlink"), &size);
    struct cursor cursor = cursor_over(link, size);
    const char *name = cursor_string(&cursor), *symfs = symbols->options.symfs;
    struct build_id id = build_id_of(cursor.at, cursor.left);
    if (!id.size || !file->image->path)
        return NULL;
    SCOPED(free) char *own = realpath(file->image->path, NULL);
    int folder_length = own && name[0] != '/' ? (int)(text_base_name(own) - own) : 0;
    struct elf_file *shared = debug_file_check(
        open_at(symbols, xasprintf("%.*s%s", folder_length, own ? own : "", name)), &id);
    if (!shared && symfs)
        shared = debug_file_check(open_at(symbols, xasprintf("%s/%s", symfs, name)), &id);
    return shared ? shared : debug_file_by_id(symbols, &id, false);
}

struct elf_file *debug_file_unpack(const struct elf_file *file)
{
    size_t size;
    SCOPED(free)
    uint8_t *packed = elf_file_copy_section(file, elf_file_section(file, ".gnu_debugdata"), &size);
    SCOPED_VALUE(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    if (!packed || lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0) != LZMA_OK)
        return NULL;
    stream.next_in = packed;
    stream.avail_in = size;
    SCOPED_VALUE(buffer_deinit) struct buffer out = {0};
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && out.size < MAX_SECTION_SIZE &&
           image_may_take(file->image, 2 * out.size)) {
        stream.next_out = (uint8_t *)buffer_extend(&out, CHUNK_SIZE);
        stream.avail_out = CHUNK_SIZE;
        status = lzma_code(&stream, LZMA_FINISH);
        buffer_truncate(&out, stream.total_out);
    }
    if (status != LZMA_STREAM_END)
        return NULL;
    return elf_file_create(image_from_memory(buffer_release(&out), stream.total_out));
}
