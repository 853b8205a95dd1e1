#include "symbols/demangle.h"

#include "base/text.h"
#include "symbols/limits.h"

#include <ctype.h>
#include <elf.h>
#include <setjmp.h>
#include <string.h>

/* Keeps out libiberty.h, whose xmalloc and the like clash with ours. */
#define LIBIBERTY_H
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Fedora */
#endif

struct output {
    jmp_buf overflow;
    size_t size;
    char text[MAX_DEMANGLED_SIZE];
};

typedef int demangler(const char *, int, demangle_callbackref, void *);

/* A short symbol can expand exponentially, and the demanglers offer no other way to stop. */
static void collect(const char *text, size_t size, void *context)
{
    struct output *output = context;
    if (size >= sizeof output->text - output->size)
        longjmp(output->overflow, 1);
    if (size) /* An empty Rust name comes as NULL. */
        memcpy(output->text + output->size, text, size);
    output->size += size;
}

static bool run(demangler *demangle_with, const char *symbol, int options, struct output *output)
{
    output->size = 0;
    if (setjmp(output->overflow))
        return false;
    if (!demangle_with(symbol, options, collect, output))
        return false;
    output->text[output->size] = '\0';
    return output->size > 0;
}

/* Just past the bracket that closes the one at `text`. */
static const char *skip_brackets(const char *text)
{
    unsigned round = 0, angle = 0;
    const char *at = text;
    do {
        if (*at == '(' || *at == '[')
            round++;
        else if ((*at == ')' || *at == ']') && round)
            round--;
        else if (*at == '<' && !round)
            angle++;
        else if (*at == '>' && !round && angle && at[-1] != '-')
            angle--;
    } while (*++at && (round || angle));
    return at;
}

/* How much at `text` must be copied although it holds brackets. */
static size_t literal_length(const char *text, bool starts_word)
{
    static const char *const literals[] = {
        "(anonymous namespace)",
        "operator()",
        "operator<=>",
        "operator<<=",
        "operator<<",
        "operator<=",
        "operator<",
    };
    for (size_t i = 0; starts_word && (*text == '(' || *text == 'o') && i < ARRAY_LENGTH(literals);
         i++)
        if (text_after(text, literals[i]))
            return strlen(literals[i]);
    return 0;
}

/* Drops template arguments, parameters and ABI tags in place. Rust's "<T as Trait>" stays. */
static void shorten(char *text, bool is_rust)
{
    char *out = text;
    for (const char *at = text; *at;) {
        bool after_word = out > text && (isalnum((unsigned char)out[-1]) || out[-1] == '_');
        size_t literal = is_rust ? 0 : literal_length(at, !after_word);
        if (literal) {
            memmove(out, at, literal);
            out += literal;
            at += literal + (text_after(at + literal, " <") ? 1 : 0);
        } else if (is_rust && text_after(at, "::<") && !text_after(at, "::<impl ")) {
            at = skip_brackets(at + 2);
        } else if (is_rust ? *at == '<' && after_word
                           : *at == '<' || *at == '(' || (*at == '[' && text_after(at, "[abi:"))) {
            at = skip_brackets(at);
            at += text_after(at, " const::") ? strlen(" const") : 0;
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
}

static const char *joined(struct arena *arena, const char *name, const char *part, const char *stub)
{
    char *text = arena_alloc(arena, strlen(name) + strlen(part) + strlen(stub) + 1);
    stpcpy(stpcpy(stpcpy(text, name), part), stub);
    return text;
}

struct function_info demangle(struct arena *arena, const char *symbol)
{
    const char *stub = text_ends_with(symbol, "@plt") ? "@plt" : "";
    char bare[MAX_NAME_SIZE];
    size_t length = MIN(strcspn(symbol, "@"), sizeof bare - 1);
    /* Go's names hold module versions, as in "a@v1/b.F". */
    if (!length || strchr(symbol + length, '/'))
        length = strnlen(symbol, sizeof bare - 1);
    memcpy(bare, symbol, length);
    bare[length] = '\0';

    struct output output;
    struct function_info info;
    bool is_legacy = text_after(bare, "_ZN") && strstr(bare, "17h");
    /* Only the hash tells the instances of a generic function apart in Rust's legacy scheme. */
    if ((is_legacy || text_after(bare, "_R")) &&
        run(rust_demangle_callback, bare, is_legacy ? DMGL_VERBOSE : 0, &output)) {
        info.name = joined(arena, output.text, "", stub);
        size_t hash_size = strlen("::h0123456789abcdef");
        if (is_legacy && output.size > hash_size)
            output.text[output.size - hash_size] = '\0';
        shorten(output.text, true);
        info.short_name = joined(arena, output.text, "", stub);
        return info;
    }
    const int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (text_after(bare, "_Z") &&
        run(cplus_demangle_v3_callback, bare, options | DMGL_PARAMS, &output)) {
        info.name = info.short_name = joined(arena, output.text, "", stub);
        /* Asking again is the one sure way to lose the return type. */
        if (run(cplus_demangle_v3_callback, bare, options, &output)) {
            shorten(output.text, false);
            info.short_name = joined(arena, output.text, strchrnul(bare, '.'), stub);
        }
        return info;
    }
    info.name = info.short_name = joined(arena, bare, "", stub);
    return info;
}

static size_t privacy(const char *name)
{
    return text_after(name, "_Z") || text_after(name, "_R") ? 0 : strspn(name, "_");
}

static int binding_rank(unsigned binding)
{
    return binding == STB_LOCAL ? 2 : binding == STB_WEAK;
}

bool alias_is_better(struct alias first, struct alias second)
{
    int order = COMPARE(first.binding == STB_LOCAL, second.binding == STB_LOCAL);
    if (!order)
        order = COMPARE(privacy(first.name), privacy(second.name));
    if (!order)
        order = COMPARE(binding_rank(first.binding), binding_rank(second.binding));
    if (!order)
        order = COMPARE(strcspn(first.name, "@"), strcspn(second.name, "@"));
    return (order ? order : strcmp(first.name, second.name)) < 0;
}
