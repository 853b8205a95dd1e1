#include "symbols/kernel/kernel.h"

#include "symbols/kernel/kallsyms.h"

struct kernel {
    struct object core, hidden;
    bool is_loaded;
    struct kallsyms kallsyms;
};

static struct object_info describe(struct object *object)
{
    bool hidden = object == &object->symbols->kernel->hidden;
    return (struct object_info){.kind = OBJECT_KERNEL,
                                .name = "[kernel.kallsyms]",
                                .origin =
                                    hidden ? "kernel addresses are hidden" : "/proc/kallsyms"};
}

static struct function function_at(struct object *object, uint64_t offset)
{
    struct kernel *kernel = object->symbols->kernel;
    if (object == &kernel->hidden)
        return function_unnamed("[kernel]");
    if (!kernel->is_loaded)
        kallsyms_read(&kernel->kallsyms, "/proc/kallsyms", false);
    kernel->is_loaded = true;
    const struct span *symbol =
        kallsyms_find(&kernel->kallsyms, offset | UINT64_MAX << CODE_OFFSET_BITS);
    return function_unnamed(symbol ? kallsyms_name(&kernel->kallsyms, symbol) : "[kernel]");
}

static void destroy(struct object *object)
{
    (void)object;
}

static const struct object_class kernel_class = {
    .describe = describe, .function = function_at, .destroy = destroy};

struct kernel *kernel_create(struct symbols *symbols)
{
    struct kernel *kernel = xcalloc(1, sizeof *kernel);
    object_init(&kernel->core, &kernel_class, symbols, 0);
    object_init(&kernel->hidden, &kernel_class, symbols, 0);
    kernel->core.users = kernel->hidden.users = 1;
    return kernel;
}

void kernel_destroy(struct kernel *kernel)
{
    kallsyms_deinit(&kernel->kallsyms);
    free(kernel);
}

code_address symbols_locate_kernel(struct symbols *symbols, uint64_t address)
{
    return object_code(&symbols->kernel->core, code_offset(address));
}

void symbols_kernel_code_changed(struct symbols *symbols, uint64_t address, uint32_t size,
                                 const char *name, bool removed)
{
    (void)symbols, (void)address, (void)size, (void)name, (void)removed;
}

code_address symbols_hidden_kernel(struct symbols *symbols)
{
    return object_code(&symbols->kernel->hidden, 0);
}
