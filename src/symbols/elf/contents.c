#include "symbols/elf/contents.h"

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/functions.h"
#include "symbols/elf/source_lines.h"

struct contents *contents_create(struct symbols *symbols, const struct elf_file *file,
                                 const char *name, const char *path)
{
    struct contents *contents = xmalloc(sizeof *contents);
    *contents = (struct contents){
        .symbols = symbols,
        .file = file,
        .name = name,
        .path = path,
        .arch = arch_for_machine(file->header.e_machine),
        .is_go = elf_file_section(file, ".go.buildinfo") || go_table_section(file),
    };
    return contents;
}

static void forget_tables(struct contents *contents)
{
    for (size_t i = 0; i < TABLE_COUNT; i++)
        symbol_table_deinit(&contents->tables[i]);
    symbol_table_deinit(&contents->data);
    VEC_FREE(&contents->derived);
    go_table_deinit(&contents->go);
    linkage_deinit(&contents->linkage);
    frame_table_deinit(&contents->eh_frame);
    frame_table_deinit(&contents->debug_frame);
    source_lines_destroy(TAKE(contents->lines));
    elf_file_destroy(TAKE(contents->debug));
    elf_file_destroy(TAKE(contents->mini));
    memset(&contents->tried, 0, sizeof contents->tried);
}

void contents_destroy(struct contents *contents)
{
    if (!contents)
        return;
    forget_tables(contents);
    map_deinit(&contents->functions);
    VEC_FREE(&contents->kept);
    arena_deinit(&contents->arena);
    free(contents);
}

void contents_keep_only_names(struct contents *contents)
{
    forget_tables(contents);
    contents->kept.count = 0;
    MAP_FOR_EACH (entry, &contents->functions) {
        const struct function *function = entry->value.pointer;
        VEC_PUSH(&contents->kept, (struct span){function->address, (uint32_t)function->size});
    }
    span_list_sort(&contents->kept);
}

static bool first_time(bool *tried)
{
    return !*tried && (*tried = true);
}

static uint64_t text_address(const struct elf_file *file)
{
    VEC_FOR_EACH (section, &file->sections)
        if (!strcmp(elf_file_section_name(file, section), ".text"))
            return section->sh_addr;
    return 0;
}

static void use_debug_file(struct contents *contents, struct elf_file *debug)
{
    uint64_t own = text_address(contents->file), theirs = debug ? text_address(debug) : 0;
    contents->debug = debug;
    contents->debug_bias = own && theirs ? own - theirs : 0;
    contents->tried.debug = true;
}

static struct elf_file *ask_servers(struct contents *contents)
{
    const struct build_id *id = &contents->file->build_id;
    const char *path;
    contents->download = downloads_ask(contents->symbols->downloads, id, &path);
    if (contents->download != DOWNLOAD_DONE)
        return NULL;
    struct elf_file *debug = debug_file_check(image_open(&contents->symbols->images, path, 0), id);
    contents->download = debug ? DOWNLOAD_DONE : DOWNLOAD_FAILED;
    return debug;
}

static const struct elf_file *debug_file(struct contents *contents, bool may_download)
{
    if (!contents->tried.debug)
        use_debug_file(contents,
                       debug_file_find(contents->symbols, contents->file, contents->path));
    if (!contents->debug && may_download && contents->symbols->downloads &&
        contents->file->build_id.size && first_time(&contents->tried.download))
        use_debug_file(contents, ask_servers(contents));
    return contents->debug;
}

bool contents_poll(struct contents *contents)
{
    struct elf_file *debug = contents->tried.download && contents->download == DOWNLOAD_PENDING
                                 ? ask_servers(contents)
                                 : NULL;
    if (!debug)
        return false;
    forget_tables(contents);
    map_deinit(&contents->functions);
    contents->kept.count = 0;
    use_debug_file(contents, debug);
    contents->tried.download = true;
    return true;
}

static const struct elf_file *file_with_symtab(struct contents *contents)
{
    if (elf_file_section_of_type(contents->file, SHT_SYMTAB))
        return contents->file;
    const struct elf_file *debug = debug_file(contents, true);
    return debug && elf_file_section_of_type(debug, SHT_SYMTAB) ? debug : NULL;
}

const struct go_table *contents_go_table(struct contents *contents)
{
    if (first_time(&contents->tried.go))
        go_table_init(&contents->go, contents->file);
    return &contents->go;
}

void contents_load_names(struct contents *contents)
{
    if (!first_time(&contents->tried.names))
        return;
    struct symbol_table *tables = contents->tables;
    const struct elf_file *full = file_with_symtab(contents);
    if (full)
        symbol_table_init(&tables[TABLE_FULL], full, SHT_SYMTAB, SYMBOLS_OF_CODE);
    if (!full && (contents->mini = debug_file_unpack(contents->file)))
        symbol_table_init(&tables[TABLE_MINI], contents->mini, SHT_SYMTAB, SYMBOLS_OF_CODE);
    if (!full && contents->is_go)
        symbol_table_init_go(&tables[TABLE_GO], contents_go_table(contents));
    /* A full table holds the exported symbols too, unless it was stripped of all but a few. */
    struct symbol_source exported;
    if (symbol_source_find(&exported, contents->file, SHT_DYNSYM) &&
        tables[TABLE_FULL].source.count <= exported.count)
        symbol_table_init(&tables[TABLE_EXPORTED], contents->file, SHT_DYNSYM, SYMBOLS_OF_CODE);
}

uint64_t contents_bias(const struct contents *contents, const struct symbol_table *table)
{
    return table->source.file == contents->debug ? contents->debug_bias : 0;
}

bool contents_frame_record(struct contents *contents, uint64_t address, struct frame_record *record,
                           uint8_t *out)
{
    if (first_time(&contents->tried.eh_frame))
        frame_table_init_eh(&contents->eh_frame, contents->file);
    if (frame_table_extract(&contents->eh_frame, address, record, out))
        return true;
    if (first_time(&contents->tried.debug_frame)) {
        const struct elf_file *file = elf_file_debug_section(contents->file, "frame")
                                          ? contents->file
                                          : debug_file(contents, false);
        if (file)
            frame_table_init_debug(&contents->debug_frame, file);
    }
    uint64_t bias = contents->debug_frame.file == contents->debug ? contents->debug_bias : 0;
    if (!frame_table_extract(&contents->debug_frame, address - bias, record, out))
        return false;
    record->start += bias;
    return true;
}

static void load_lines(struct contents *contents)
{
    const struct elf_file *file = elf_file_debug_section(contents->file, "info")
                                      ? contents->file
                                      : debug_file(contents, true);
    if (file) {
        contents->tried.lines = true;
        SCOPED(elf_file_destroy)
        struct elf_file *shared = debug_file_find_shared(contents->symbols, file);
        contents->lines = source_lines_create(file, shared);
        contents->lines_bias = file == contents->debug ? contents->debug_bias : 0;
    }
}

void contents_source(struct contents *contents, uint64_t address, position_list *positions)
{
    if (!contents->tried.lines)
        load_lines(contents);
    const struct function *function = contents->lines ? contents_function(contents, address) : NULL;
    if (!function)
        return;
    source_lines_find(contents->lines, address - contents->lines_bias, positions);
    if (positions->count)
        VEC_LAST(positions).function = function->info;
}

const char *contents_variable(struct contents *contents, uint64_t address, struct arena *arena,
                              uint64_t *offset)
{
    struct symbol_table *table = &contents->data;
    if (first_time(&contents->tried.data)) {
        const struct elf_file *full = file_with_symtab(contents);
        symbol_table_init(table, full ? full : contents->file, full ? SHT_SYMTAB : SHT_DYNSYM,
                          SYMBOLS_OF_DATA);
    }
    address -= contents_bias(contents, table);
    const struct span *symbol = span_list_find(&table->sized, address);
    char name[MAX_NAME_SIZE];
    if (!symbol || !symbol_table_name(table, &table->sized, symbol, name))
        return NULL;
    *offset = address - symbol->start;
    return demangle(arena, name).name;
}

static const char *origin_of_names(struct contents *contents, struct arena *arena)
{
    const struct symbol_table *tables = contents->tables;
    const struct elf_file *full = tables[TABLE_FULL].source.file;
    if (!image_is_intact(contents->file->image))
        return "only the names that were read before the file was changed or removed";
    if (full && !tables[TABLE_FULL].sized.count && !tables[TABLE_FULL].labels.count)
        return "only the names that the file exports: its symbol table is empty or damaged";
    if (full == contents->file)
        return "the file's own symbol table";
    if (full)
        return arena_printf(arena, "the debug file %s%s", full->image->path,
                            contents->tried.download ? ", from debuginfod" : "");
    if (tables[TABLE_MINI].sized.count)
        return "the file's MiniDebugInfo and its exported names";
    if (tables[TABLE_GO].sized.count)
        return "the Go runtime's table of functions";
    if (!contents->file->image->path)
        return "the names that the kernel's vDSO exports";
    return tables[TABLE_EXPORTED].sized.count
               ? "only the names that the file exports: it is stripped, and has no debug file here"
               : "no names: the file is stripped, and has no debug file here";
}

static const char *advice_on_names(const struct contents *contents, struct arena *arena)
{
    if (contents->tried.download && contents->download == DOWNLOAD_PENDING)
        return "wait: its debug file is being fetched from debuginfod";
    if (contents->tried.download && contents->download == DOWNLOAD_NO_LIBRARY)
        return "install libdebuginfod, so that the servers in DEBUGINFOD_URLS can be asked";
    if (!contents->file->image->path)
        return "";
    const char *servers = contents->symbols->downloads ? "" : ", or set DEBUGINFOD_URLS";
    bool is_packaged = (text_after(contents->path, "/usr/") || text_after(contents->path, "/lib") ||
                        text_after(contents->path, "/bin/")) &&
                       !text_after(contents->path, "/usr/local/");
    if (contents->tables[TABLE_FULL].source.file) {
        const struct elf_file *full = contents->tables[TABLE_FULL].source.file;
        if (elf_file_debug_section(full, "info") || contents->debug || is_packaged)
            return "";
        return "build it with -g for source lines and inlined functions";
    }
    if (!is_packaged)
        return "keep its symbols (do not strip it), or put an unstripped copy under --symfs DIR";
    return arena_printf(
        arena, "install its package's debug symbols (-dbgsym, -dbg or -debuginfo)%s", servers);
}

void contents_explain(struct contents *contents, struct object_info *info)
{
    contents_load_names(contents);
    info->origin = origin_of_names(contents, &contents->symbols->descriptions);
    info->advice = advice_on_names(contents, &contents->symbols->descriptions);
}
