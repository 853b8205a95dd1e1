#include "symbols/jit/runtimes.h"

#include "base/text.h"
#include "symbols/demangle.h"

#include <fnmatch.h>
#include <string.h>

#define NODE_ADVICE "start node with --perf-basic-prof to see JavaScript functions"
#define PYTHON_ADVICE "start python (3.12 or later) with -X perf to see Python functions"

static const struct runtime {
    const char *pattern, *advice;
    bool is_interpreter;
} runtimes[] = {
    {"node", NODE_ADVICE},
    {"nodejs", NODE_ADVICE},
    {"libnode.so*", NODE_ADVICE},
    {"libjvm.so", "start java with -XX:+PreserveFramePointer, then run `jcmd PID Compiler.perfmap` "
                  "(or add -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit)"},
    {"libcoreclr.so", "start .NET with DOTNET_PerfMapEnabled=1 to see its methods"},
    {"beam.smp", "start erl with +JPperf true to see Erlang functions"},
    {"python3*", PYTHON_ADVICE, true},
    {"libpython3*", PYTHON_ADVICE, true},
};

static const struct runtime *runtime_in(const char *file_name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(runtimes); i++)
        if (!fnmatch(runtimes[i].pattern, file_name, 0))
            return &runtimes[i];
    return NULL;
}

const char *runtime_advice(const char *file_name)
{
    const struct runtime *runtime = runtime_in(file_name);
    return runtime ? runtime->advice : NULL;
}

bool runtime_is_interpreter(const char *file_name)
{
    const struct runtime *runtime = runtime_in(file_name);
    return runtime && runtime->is_interpreter;
}

/* V8 writes "JS:*name /path/file.js:1:2", where the sign is the tier. */
static const char *after_v8_tier(const char *name)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
        const char *rest = text_after(name, kinds[i]);
        if (rest)
            return rest + strspn(rest, "~^+*'");
    }
    return NULL;
}

static struct function_info v8_names(struct arena *arena, const char *name)
{
    if (!*name || *name == ' ')
        return (struct function_info){
            arena_printf(arena, "(anonymous)%s", name),
            arena_printf(arena, "(anonymous) %s", text_base_name(name + (*name == ' ')))};
    const char *place = strstr(name, " /");
    place = place ? place : strrchr(name, ' ');
    return (struct function_info){name, place ? arena_strndup(arena, name, (size_t)(place - name))
                                              : name};
}

struct function_info runtime_function_names(struct arena *arena, const char *name)
{
    const char *script = after_v8_tier(name);
    if (script)
        return v8_names(arena, script);
    if (text_after(name, "_Z") || text_after(name, "_R"))
        return demangle(arena, name);
    /* .NET ends a method's name with its tier: "...Run(int32)[OptimizedTier1]". */
    const char *tier = strstr(name, ")[");
    if (tier && text_ends_with(tier, "]"))
        name = arena_strndup(arena, name, (size_t)(tier + 1 - name));
    /* Java and .NET write "TYPE Class.method(PARAMETERS)". */
    const char *parameters = text_ends_with(name, ")") ? strchr(name, '(') : NULL;
    const char *space = parameters ? memrchr(name, ' ', (size_t)(parameters - name)) : NULL;
    if (!space || !memchr(space, '.', (size_t)(parameters - space)))
        return (struct function_info){name, name};
    return (struct function_info){
        name, arena_strndup(arena, space + 1, (size_t)(parameters - space - 1))};
}
