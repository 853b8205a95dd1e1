#include "symbols/elf/source_lines.h"

#include "symbols/demangle.h"
#include "symbols/elf/scratch_elf.h"
#include "symbols/limits.h"
#include "symbols/span.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { MAX_DEPTH = 256, MAX_RANGES = 1 << 20 };

struct dwarf_copy {
    struct scratch_elf scratch;
    Dwarf *dwarf;
};

struct unit {
    Dwarf_Die die;
    bool is_indexed;
    span_list functions; /* each value is the offset of a DIE */
};

/* A block or an inlined call. Those inside it follow it, up to `after`. */
struct scope {
    uint32_t die; /* its offset */
    uint32_t first_range, end_range, after;
};

struct source_lines {
    struct dwarf_copy own, shared;
    VEC(struct unit) units;
    span_list unit_ranges; /* clang writes no .debug_aranges, which libdw's own lookup needs */
    /* Of the functions that were asked about: libdw would parse them again for each address. */
    VEC(struct scope) scopes;
    span_list scope_ranges;
    struct map bodies;       /* by the offset of a function's DIE: its own scope, plus one */
    struct map names, paths; /* by the address of libdw's string */
    struct arena arena;
};

/* Location lists and macros, which are often the larger part, stay on disk. */
static void dwarf_copy_init(struct dwarf_copy *copy, const struct elf_file *file)
{
    static const char *const names[] = {".debug_info",     ".debug_abbrev", ".debug_line",
                                        ".debug_line_str", ".debug_str",    ".debug_str_offsets",
                                        ".debug_addr",     ".debug_ranges", ".debug_rnglists"};
    struct scratch_section sections[ARRAY_LENGTH(names)];
    const GElf_Shdr *sources[ARRAY_LENGTH(names)];
    size_t count = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
        sources[count] = elf_file_debug_section(file, names[i] + strlen(".debug_"));
        if (!sources[count])
            continue;
        uint64_t size = elf_file_section_size(file, sources[count]);
        if (size > MAX_DWARF_SIZE - total)
            return;
        total += size;
        sections[count++] = (struct scratch_section){names[i], size};
    }
    /* What libdw makes of it takes as much again. */
    if (!count || !image_may_take(file->image, 2 * total))
        return;
    scratch_elf_init(&copy->scratch, file->header.e_machine, file->word_size, sections, count);
    for (size_t i = 0; i < count; i++)
        if (!elf_file_read_section(file, sources[i], sections[i].bytes, sections[i].size))
            return;
    if (copy->scratch.elf && image_is_intact(file->image))
        copy->dwarf = dwarf_begin_elf(copy->scratch.elf, DWARF_C_READ, NULL);
}

static void dwarf_copy_deinit(struct dwarf_copy *copy)
{
    dwarf_end(copy->dwarf);
    scratch_elf_deinit(&copy->scratch);
}

static void add_ranges(span_list *list, Dwarf_Die *die, uint32_t value)
{
    Dwarf_Addr base, start, end;
    ptrdiff_t next = 0;
    for (unsigned i = 0; i < MAX_RANGES && list->count < MAX_SYMBOLS &&
                         (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;
         i++)
        /* The linker leaves what it discarded at address 0 or 1. */
        if (start > 1 && end > start && end - start <= UINT32_MAX)
            VEC_PUSH(list, (struct span){start, (uint32_t)(end - start), value});
}

struct source_lines *source_lines_create(const struct elf_file *file, const struct elf_file *shared)
{
    struct source_lines *lines = xcalloc(1, sizeof *lines);
    dwarf_copy_init(&lines->own, file);
    if (!lines->own.dwarf) {
        source_lines_destroy(lines);
        return NULL;
    }
    if (shared)
        dwarf_copy_init(&lines->shared, shared);
    if (lines->shared.dwarf)
        dwarf_setalt(lines->own.dwarf, lines->shared.dwarf);
    /* dwarf_get_units would open whatever path a unit names as its split half. */
    size_t header_size;
    for (Dwarf_Off at = 0, next;
         !dwarf_nextcu(lines->own.dwarf, at, &next, &header_size, NULL, NULL, NULL) && next > at;
         at = next) {
        struct unit unit = {0};
        if (dwarf_offdie(lines->own.dwarf, at + header_size, &unit.die))
            add_ranges(&lines->unit_ranges, &unit.die, (uint32_t)VEC_PUSH(&lines->units, unit));
    }
    span_list_sort(&lines->unit_ranges);
    return lines;
}

void source_lines_destroy(struct source_lines *lines)
{
    if (!lines)
        return;
    dwarf_copy_deinit(&lines->own);
    dwarf_copy_deinit(&lines->shared);
    VEC_FOR_EACH (unit, &lines->units)
        VEC_FREE(&unit->functions);
    VEC_FREE(&lines->units);
    VEC_FREE(&lines->unit_ranges);
    VEC_FREE(&lines->scopes);
    VEC_FREE(&lines->scope_ranges);
    map_deinit(&lines->bodies);
    map_deinit(&lines->names);
    map_deinit(&lines->paths);
    arena_deinit(&lines->arena);
    free(lines);
}

/* `last` keeps a damaged tree from being walked twice. */
static void index_functions(struct unit *unit, Dwarf_Die *parent, unsigned depth, Dwarf_Off *last)
{
    Dwarf_Die die;
    for (int end = depth == MAX_DEPTH || dwarf_child(parent, &die);
         !end && dwarf_dieoffset(&die) > *last; end = dwarf_siblingof(&die, &die)) {
        *last = dwarf_dieoffset(&die);
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            add_ranges(&unit->functions, &die, (uint32_t)*last);
        if (tag != DW_TAG_inlined_subroutine)
            index_functions(unit, &die, depth + 1, last);
    }
}

static void add_scope(struct source_lines *lines, Dwarf_Die *die, unsigned depth, Dwarf_Off *last)
{
    uint32_t first_range = (uint32_t)lines->scope_ranges.count;
    add_ranges(&lines->scope_ranges, die, 0);
    size_t own = VEC_PUSH(&lines->scopes, {(uint32_t)dwarf_dieoffset(die), first_range,
                                           (uint32_t)lines->scope_ranges.count});
    Dwarf_Die child;
    for (int end = depth == MAX_DEPTH || dwarf_child(die, &child);
         !end && dwarf_dieoffset(&child) > *last && lines->scopes.count < MAX_SYMBOLS;
         end = dwarf_siblingof(&child, &child)) {
        *last = dwarf_dieoffset(&child);
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            add_scope(lines, &child, depth + 1, last);
    }
    lines->scopes.items[own].after = (uint32_t)lines->scopes.count;
}

static bool scope_holds(const struct source_lines *lines, const struct scope *scope,
                        uint64_t address)
{
    for (uint32_t at = scope->first_range; at < scope->end_range; at++)
        if (address - lines->scope_ranges.items[at].start < lines->scope_ranges.items[at].size)
            return true;
    return false;
}

/* Sets the calls that are inlined at `address`, outermost first, and returns their number. */
static size_t find_inlined(struct source_lines *lines, Dwarf_Off function, uint64_t address,
                           Dwarf_Die inlined[MAX_DEPTH])
{
    union map_value *body = map_at(&lines->bodies, function);
    Dwarf_Die die;
    if (!body->number) {
        if (!dwarf_offdie(lines->own.dwarf, function, &die))
            return 0;
        body->number = lines->scopes.count + 1;
        add_scope(lines, &die, 0, &(Dwarf_Off){function});
    }
    size_t count = 0;
    for (size_t at = body->number, end = lines->scopes.items[at - 1].after; at < end;) {
        const struct scope *scope = &lines->scopes.items[at];
        if (!scope_holds(lines, scope, address)) {
            at = scope->after;
            continue;
        }
        if (dwarf_offdie(lines->own.dwarf, scope->die, &die) &&
            dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            inlined[count++] = die;
        end = scope->after;
        at++;
    }
    return count;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static struct function_info function_of(struct source_lines *lines, Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_linkage_name);
    name = name ? name : text_of(die, DW_AT_MIPS_linkage_name);
    name = name ? name : text_of(die, DW_AT_name);
    name = name && *name ? name : "[inlined]";
    union map_value *known = map_at(&lines->names, (uintptr_t)name);
    if (!known->pointer) {
        struct function_info *info = arena_alloc(&lines->arena, sizeof *info);
        *info = demangle(&lines->arena, name);
        known->pointer = info;
    }
    return *(struct function_info *)known->pointer;
}

static const char *full_path(struct source_lines *lines, struct unit *unit, const char *path)
{
    if (!path || path[0] == '/')
        return path ? path : "";
    union map_value *known = map_at(&lines->paths, (uintptr_t)path);
    if (!known->pointer) {
        const char *folder = text_of(&unit->die, DW_AT_comp_dir);
        /* A relative folder, as reproducible builds have, is already part of the path. */
        known->pointer = folder && folder[0] == '/'
                             ? arena_printf(&lines->arena, "%s/%s", folder, path)
                             : arena_strdup(&lines->arena, path);
    }
    return known->pointer;
}

static struct source_position call_site_of(struct source_lines *lines, struct unit *unit,
                                           Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line = 0;
    Dwarf_Files *files;
    const char *path = NULL;
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
    if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) &&
        !dwarf_getsrcfiles(&unit->die, &files, NULL))
        path = dwarf_filesrc(files, file, NULL, NULL);
    return (struct source_position){.file = full_path(lines, unit, path), .line = (uint32_t)line};
}

void source_lines_find(struct source_lines *lines, uint64_t address, position_list *positions)
{
    const struct span *range = span_list_find(&lines->unit_ranges, address);
    if (!range)
        return;
    struct unit *unit = &lines->units.items[range->value];
    if (!unit->is_indexed) {
        index_functions(unit, &unit->die, 0, &(Dwarf_Off){0});
        span_list_sort(&unit->functions);
        unit->is_indexed = true;
    }
    Dwarf_Die inlined[MAX_DEPTH];
    const struct span *function = span_list_find(&unit->functions, address);
    size_t count = function ? find_inlined(lines, function->value, address, inlined) : 0;

    Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
    int number = 0;
    if (!line && !count)
        return;
    dwarf_lineno(line, &number);
    struct source_position position = {
        .file = full_path(lines, unit, dwarf_linesrc(line, NULL, NULL)), .line = (uint32_t)number};
    while (count--) {
        position.function = function_of(lines, &inlined[count]);
        VEC_PUSH(positions, position);
        position = call_site_of(lines, unit, &inlined[count]);
    }
    VEC_PUSH(positions, position);
}
