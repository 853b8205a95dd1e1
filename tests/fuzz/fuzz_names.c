/* Lists of names: JIT maps, jitdumps and kallsyms, and the mangled names in them.
 * The first byte of an input tells which it is. */
#include "fuzz/code.h"
#include "model/cgroup_name.h"
#include "symbols/demangle.h"
#include "symbols/recording.h"

#include <sys/stat.h>

enum { JIT_MAP = '0', JITDUMP, KALLSYMS, ONE_NAME, KIND_COUNT = 4 };
#define KERNEL UINT64_C(0xffffffff81000000)

static void seed_jitdump(void)
{
    struct buffer seed = {0};
    buffer_add_char(&seed, JITDUMP);
    ADD_U32(&seed, 0x4a695444, 1, 40, 62, 0, CODE_PID, 0, 0, 0, 0);
    ADD_U32(&seed, 2, 71, 1, 0, CODE_START, 0, 2, 0, CODE_START, 0, 3, 0);
    ADD_LITERAL(&seed, "a.js\0");
    ADD_U32(&seed, CODE_START + 4, 0, 4, 0);
    ADD_LITERAL(&seed, "\xff\0");
    ADD_U32(&seed, 0, 76, 2, 0, 1, 1, CODE_START, 0, CODE_START, 0, 12, 0, 1, 0);
    ADD_LITERAL(&seed, "JS:*run\0\x55\x48\x89\xe5\xe8\0\0\0\0\xeb\xf5\xc3");
    ADD_U32(&seed, 1, 64, 3, 0, 1, 1, 0, 0, CODE_START, 0, CODE_START + 32, 0, 12, 0, 1, 0);
    fuzz_seed_buffer(&seed);
}

void fuzz_make_seeds(void)
{
    fuzz_seed_text("0"
                   "10000000 10 LazyCompile:*run /srv/a.js:3:9\n0x10000010 0x8 py::main:/a.py\r\n"
                   "10000018 10 void a.B.run(int)\n10000028 8 La/B;::run\n10000008 30 int32 "
                   "[App] A.B::Run(int32)[Optimized]");
    seed_jitdump();
    fuzz_seed_text(
        "2"
        "ffffffff81000000 T _text\nffffffff81000000 T _stext\nffffffff81000010 t a.cold\n"
        "ffffffff81000020 T _etext\nffffffff81000028 D data\n"
        "ffffffff81000030 t probe\t[ext4]\n");
    fuzz_seed_text("3_ZNSt6vectorIiSaIiEE9push_backERKi.cold@@GLIBCXX_3.4");
    fuzz_seed_text("3_ZZ4mainENKUlT_E_clIiEEDaS_@plt");
    fuzz_seed_text("3_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.1");
    fuzz_seed_text("3_RINvCs123_3app3runNtB2_3FooE");
    fuzz_seed_text("3/kubepods.slice/cri-containerd-0123456789abcdef0123456789abcdef.scope");
}

static void try_one_name(struct cursor input)
{
    SCOPED(free) char *name = fuzz_text(input);
    SCOPED_VALUE(arena_deinit) struct arena arena = {0};
    struct function_info function = demangle(&arena, name);
    fuzz_require(function.name && function.short_name, "a name is missing");
    cgroup_short_name(name, &arena);
}

void fuzz_try(struct cursor input)
{
    enum { SEEDS_SPAN = 64 };
    int kind = JIT_MAP + cursor_u8(&input) % KIND_COUNT;
    if (kind == ONE_NAME) {
        try_one_name(input);
        return;
    }
    mkdir("tmp", 0700);
    SCOPED(free) char *map = xasprintf("tmp/perf-%d.map", CODE_PID);
    fuzz_file(map, kind == JIT_MAP ? input : (struct cursor){0});
    if (kind != JIT_MAP)
        fuzz_file(kind == JITDUMP ? "jit-1.dump" : "kallsyms", input);
    FUZZED_PROCESS process = fuzzed_process_of("//anon");
    if (kind == JITDUMP)
        address_space_map(process.space, &(struct mapping_info){4096, 4096, 0, "/jit-1.dump"});
    symbols_map_kernel(process.symbols,
                       &(struct mapping_info){KERNEL, 32, KERNEL, "[kernel.kallsyms]_text"});
    symbols_map_kernel(process.symbols, &(struct mapping_info){KERNEL + 48, 16, 0, "/ext4.ko"});
    for (uint64_t at = 0; at < SEEDS_SPAN; at += 9)
        exercise_code(process.symbols,
                      kind == KALLSYMS
                          ? symbols_locate_kernel(process.symbols, KERNEL + at)
                          : address_space_locate(process.space, CODE_START + at, fuzz_choose(5)));
    if (kind == KALLSYMS)
        symbols_find_data(process.symbols, NULL, KERNEL + 41, &(struct data_symbol){0});
}
