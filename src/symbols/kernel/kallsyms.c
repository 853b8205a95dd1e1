#include "symbols/kernel/kallsyms.h"

#include "base/file.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/limits.h"

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, PAGE = 4096, MAX_FUNCTION_SIZE = 1 << 20 };

static bool marks_an_end(const char *name)
{
    return name[0] == '_' && (!strcmp(name, "_etext") || !strcmp(name, "_einittext"));
}

/* Several times quicker than strtoull, which would be most of the cost of the list. */
static uint64_t take_hex(char **text)
{
    uint64_t value = 0;
    for (unsigned char digit; isxdigit(digit = (unsigned char)**text); ++*text)
        value = value << 4 | (unsigned)((digit & 15) + 9 * (digit >> 6));
    return value;
}

/* "ADDRESS TYPE NAME", and for a module "\t[MODULE]" */
static void add_line(struct kallsyms *kallsyms, char *line, bool of_data)
{
    char *rest = line;
    uint64_t address = take_hex(&rest);
    if (!address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    /* Padding before each function has a symbol too, and would double the table. */
    char type = rest[1], *name = rest + 3;
    if (name[0] == '_' && text_after(name, "__pfx_"))
        return;
    char *module = name + strcspn(name, "\t\r ");
    size_t name_size = (size_t)(module - name) + 1;
    if (*module) {
        *module++ = '\0';
        module += strspn(module, "\t [");
        module[strcspn(module, "]\r")] = '\0';
    }
    if (name[0] == '_' && name[1] != '_' && !*module) {
        kallsyms->text = !strcmp(name, "_text") ? address : kallsyms->text;
        kallsyms->stext = !strcmp(name, "_stext") ? address : kallsyms->stext;
        kallsyms->etext = !strcmp(name, "_etext") ? address : kallsyms->etext;
    }
    if (!strchr(of_data ? "bBdDrR" : "tTwW", type) || name[0] == '$' ||
        kallsyms->symbols.count == MAX_SYMBOLS)
        return;
    VEC_PUSH(&kallsyms->symbols, (struct span){address, 0, (uint32_t)kallsyms->names.size});
    size_t module_size = *module ? strlen(module) + 1 : 1;
    char *entry = buffer_extend(&kallsyms->names, 1 + name_size + module_size);
    *entry = type;
    memcpy(mempcpy(entry + 1, name, name_size), module, module_size);
    kallsyms->has_modules |= module_size > 1;
}

/* The list has no sizes. A symbol reaches to the next, unless that is far away or another
 * module's; then only its own page is taken to be its. */
static void set_sizes(struct kallsyms *kallsyms)
{
    const struct span *next = NULL;
    for (size_t i = kallsyms->symbols.count; i--;) {
        struct span *symbol = &kallsyms->symbols.items[i];
        if (i + 1 < kallsyms->symbols.count && symbol[1].start != symbol->start)
            next = symbol + 1;
        uint64_t gap = next ? next->start - symbol->start : UINT64_MAX;
        bool reaches = gap <= MAX_FUNCTION_SIZE &&
                       (!kallsyms->has_modules || !strcmp(kallsyms_module(kallsyms, symbol),
                                                          kallsyms_module(kallsyms, next)));
        if (!marks_an_end(kallsyms_name(kallsyms, symbol)))
            symbol->size = (uint32_t)(reaches ? gap : MIN(gap, 2 * PAGE - symbol->start % PAGE));
    }
}

bool kallsyms_read(struct kallsyms *kallsyms, const char *path, bool of_data)
{
    *kallsyms = (struct kallsyms){0};
    SCOPED(close) int fd = file_open_regular(AT_FDCWD, path, 0);
    if (fd < 0)
        return false;
    SCOPED(free) char *text = xmalloc(READ_SIZE + 1);
    size_t held = 0;
    for (ssize_t got; kallsyms->names.size < MAX_SECTION_SIZE &&
                      (got = read(fd, text + held, READ_SIZE - held)) > 0;) {
        char *line = text, *end = text + held + got;
        for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));) {
            *newline = '\0';
            add_line(kallsyms, line, of_data);
            line = newline + 1;
        }
        held = (size_t)(end - line);
        memmove(text, line, held);
    }
    text[held] = '\0';
    add_line(kallsyms, text, of_data);
    span_list_sort(&kallsyms->symbols);
    set_sizes(kallsyms);
    return true;
}

void kallsyms_deinit(struct kallsyms *kallsyms)
{
    VEC_FREE(&kallsyms->symbols);
    buffer_deinit(&kallsyms->names);
}

const char *kallsyms_name(const struct kallsyms *kallsyms, const struct span *symbol)
{
    return kallsyms->names.bytes + symbol->value + 1;
}

const char *kallsyms_module(const struct kallsyms *kallsyms, const struct span *symbol)
{
    return strchr(kallsyms_name(kallsyms, symbol), '\0') + 1;
}

static struct alias alias_of(const struct kallsyms *kallsyms, const struct span *symbol)
{
    const char *name = kallsyms_name(kallsyms, symbol);
    /* The linker's marks for the start of a section share their address with a real function. */
    bool is_mark = text_ends_with(name, "text_start") || text_ends_with(name, "text_end") ||
                   text_ends_with(name, "_text") || text_ends_with(name, "_stext");
    return (struct alias){name, is_mark                    ? STB_LOCAL
                                : tolower(name[-1]) == 'w' ? STB_WEAK
                                                           : STB_GLOBAL};
}

const struct span *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
    const struct span *best = span_list_find(&kallsyms->symbols, address);
    for (const struct span *other = best;
         other && other > kallsyms->symbols.items && other[-1].start == best->start; other--)
        if (other[-1].size &&
            alias_is_better(alias_of(kallsyms, other - 1), alias_of(kallsyms, best)))
            best = other - 1;
    return best;
}
