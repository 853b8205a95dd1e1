/* Whole programs and libraries: headers, symbols, stubs, DWARF and instructions. */
#include "base/file.h"
#include "fuzz/code.h"
#include "support/test.h"
#include "symbols/recording.h"
#include "symbols/unwind.h"

#include <linux/perf_event.h>

static const char source[] = "int table[9], outside(int);\n"
                             "static inline int inner(int n) { return outside(n) + table[n]; }\n"
                             "int outer(int n) { return n ? inner(n) * inner(n + 1) : 0; }\n"
                             "static void *pick(void) { return outer; }\n"
                             "int picked(int) __attribute__((ifunc(\"pick\")));\n"
                             "int _ZN1a1bEi(int n) { return picked(n) + 1; }\n";

void fuzz_make_seeds(void)
{
    static const char *const ways[] = {
        "-g",
        "-gdwarf-4 -gz -fno-asynchronous-unwind-tables",
        "-s -fcf-protection=none",
        ("-g -fno-plt && objcopy --only-keep-debug seed debug && strip seed && xz -f debug && "
         "objcopy --add-section .gnu_debugdata=debug.xz --add-gnu-debuglink=seed.c seed"),
    };
    write_file("seed.c", source);
    for (size_t i = 0; i < ARRAY_LENGTH(ways); i++) {
        run_ok("cc -O2 -shared -fPIC -nostdlib -fdebug-prefix-map=\"$PWD\"=. -o seed seed.c "
               "-Wl,--build-id,-z,noseparate-code,-z,norelro,-z,max-page-size=16 %s",
               ways[i]);
        struct buffer bytes = {0};
        fuzz_require(!file_read("seed", 1 << 20, &bytes), "cannot read a seed");
        fuzz_seed_buffer(&bytes);
    }
}

void fuzz_try(struct cursor input)
{
    enum { STACK = 0x7000, PLACES = 12, SEEDS_CODE = 0x300, SEEDS_CODE_SIZE = 0x200 };
    fuzz_file("it", input);
    FUZZED_PROCESS process = fuzzed_process_of("/it");
    uint64_t places[PLACES];
    for (size_t i = 0; i < PLACES; i++)
        places[i] = CODE_START + (i % 4 ? SEEDS_CODE + fuzz_choose(SEEDS_CODE_SIZE)
                                        : fuzz_choose((uint32_t)input.left));
    for (size_t i = 0; i < PLACES; i++) {
        struct unwind_result result;
        struct unwind_input sample = {.register_abi = PERF_SAMPLE_REGS_ABI_64,
                                      .register_mask = unwind_sp_pc_mask(),
                                      .registers = (uint64_t[]){STACK, places[i]},
                                      .stack = places,
                                      .stack_size = sizeof places};
        unwind_user_stack(process.space, &sample, &result);
        exercise_code(process.symbols, address_space_locate(process.space, places[i], 0));
        symbols_find_data(process.symbols, process.space, places[i] + 0x200,
                          &(struct data_symbol){0});
    }
}
