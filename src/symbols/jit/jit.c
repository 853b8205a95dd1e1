#include "symbols/jit/jit.h"

#include "symbols/jit/code_log.h"

struct jit {
    struct object object;
    pid_t pid;
    struct code_log log;
};

static struct object_info describe(struct object *object)
{
    (void)object;
    return (struct object_info){
        .kind = OBJECT_JIT, .name = "[jit]", .origin = "no names: the process wrote no JIT map"};
}

static struct function function_at(struct object *object, uint64_t offset)
{
    (void)object, (void)offset;
    return function_unnamed("[jit]");
}

static void destroy(struct object *object)
{
    code_log_deinit(&((struct jit *)object)->log);
    free(object);
}

static const struct object_class jit_class = {
    .describe = describe, .function = function_at, .destroy = destroy};

struct jit *jit_create(struct symbols *symbols, pid_t pid)
{
    struct jit *jit = xcalloc(1, sizeof *jit);
    object_init(&jit->object, &jit_class, symbols, 0);
    jit->object.users = 1;
    jit->pid = pid;
    return jit;
}

struct jit *jit_fork(struct jit *parent, pid_t pid)
{
    return jit_create(parent->object.symbols, pid);
}

void jit_release(struct jit *jit)
{
    jit->object.users--;
}

code_address jit_locate(struct jit *jit, uint64_t address, uint64_t time)
{
    return object_code(&jit->object, code_log_locate(&jit->log, address, time));
}
