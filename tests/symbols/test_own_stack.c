/* Unwinds this program's own stack. It needs no perf events, so it runs under an emulator too. */
#include "base/buffer.h"
#include "support/objects.h"
#include "symbols/disassembly.h"
#include "symbols/unwind.h"

#include <alloca.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used, no_sanitize("address", "thread", "undefined")))
#define STAY() __asm__ volatile("" ::: "memory")
#ifdef __aarch64__
#define SIGNED __attribute__((target("branch-protection=pac-ret")))
#else
#define SIGNED
#endif

enum { LITTER = 16 };

/* Written by the signal handler. */
static struct capture {
    uint64_t registers[33];
    uint64_t sp;
    uint8_t stack[1 << 16];
    size_t size;
    const char *top;
    uintptr_t old_return;
    sigjmp_buf back;
} capture;

/* The registers go in the order in which the kernel samples them. */
KEPT static void take(const ucontext_t *context)
{
#ifdef __x86_64__
    const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                         REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                         REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++)
        capture.registers[i] = (uint64_t)context->uc_mcontext.gregs[order[i]];
    capture.sp = capture.registers[7];
#else
    memcpy(capture.registers, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
    capture.registers[31] = capture.sp = context->uc_mcontext.sp;
    capture.registers[32] = context->uc_mcontext.pc;
#endif
    capture.size = MIN((uintptr_t)capture.top - capture.sp, sizeof capture.stack);
    for (size_t i = 0; i < capture.size; i++)
        capture.stack[i] = ((const volatile uint8_t *)capture.sp)[i];
}

KEPT static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    take(context);
    siglongjmp(capture.back, 1);
}

/* On Arm its return address is only in the link register. */
KEPT static void leaf(void)
{
#ifdef __x86_64__
    __asm__ volatile("int3; nop");
#else
    __asm__ volatile("brk #0");
#endif
}

KEPT SIGNED static void signs_its_return_address(void)
{
    leaf();
    STAY();
}

KEPT SIGNED static void with_alloca(void)
{
    /* As if earlier calls had left their return addresses there. */
    volatile uintptr_t *litter = alloca(LITTER * sizeof *litter + capture.size % 2);
    for (size_t i = 0; i < LITTER; i++)
        litter[i] = capture.old_return;
    signs_its_return_address();
    STAY();
}

KEPT static void on_signal(int number)
{
    (void)number;
    with_alloca();
    STAY();
}

#ifdef __aarch64__
/* The vDSO's code for returning from a handler, with no unwind table either. An emulator has no
 * vDSO, and glibc passes no other to the kernel. */
void return_from_handler(void);
__asm__(".text; .globl return_from_handler; nop; return_from_handler: mov x8, #139; svc #0");
#endif

KEPT static void signalled(void)
{
#ifdef __aarch64__
    enum { HAS_RESTORER = 0x04000000 };
    const uintptr_t action[4] = {(uintptr_t)on_signal, HAS_RESTORER,
                                 (uintptr_t)return_from_handler};
    syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, sizeof(uint64_t));
#else
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
#endif
    raise(SIGUSR1);
    STAY();
}

/* As one folded stack, which the caller frees. */
static char *unwind_capture(struct unwind_input input, struct unwind_result *result)
{
    PROBE probe = probe_file(NULL, (struct symbols_options){0});
    assert_true(address_space_read_proc(probe.space));
    input.register_abi = PERF_SAMPLE_REGS_ABI_64;
    input.register_mask = input.registers ? input.register_mask : unwind_register_mask();
    input.registers = input.registers ? input.registers : capture.registers;
    input.stack = capture.stack;
    unwind_user_stack(probe.space, &input, result);
    struct buffer text = {0};
    buffer_add_text(&text, result->whole ? "test" : "test;[truncated]");
    for (size_t i = result->count; i--;)
        buffer_printf(&text, ";%s", symbols_function(probe.symbols, result->frames[i]).name);
    buffer_add_text(&text, " 1\n");
    return buffer_release(&text);
}

KEPT static void capture_under(void (*function)(void))
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    capture.old_return = (uintptr_t)__builtin_return_address(0);
    if (!sigsetjmp(capture.back, true))
        function();
    STAY();
}

TEST(from_a_leaf_to_the_entry)
{
    SCOPED(free) struct unwind_result *result = xmalloc(sizeof *result);
    capture_under(with_alloca);
    STACKS stacks = unwind_capture((struct unwind_input){.stack_size = capture.size}, result);
    assert_mostly(
        stacks, "^test;_start;.*;main;.*;capture_under;with_alloca;signs_its_return_address;leaf$");
}

TEST(through_a_signal_frame)
{
    SCOPED(free) struct unwind_result *result = xmalloc(sizeof *result);
    capture_under(signalled);
    STACKS stacks = unwind_capture((struct unwind_input){.stack_size = capture.size}, result);
    assert_mostly(
        stacks,
        ";main;.*;signalled;.*raise;.*;on_signal;with_alloca;signs_its_return_address;leaf$");
}

KEPT static void with_fixed_frame(void)
{
    char locals[300];
    __asm__ volatile("" : : "r"(locals), "r"(__builtin_frame_address(0)) : "memory");
    with_alloca();
    STAY();
}

/* That is all that the kernel tells of a blocked thread. */
TEST(from_only_the_stack_pointer_and_the_address)
{
#ifndef __x86_64__
    test_skip("this processor keeps a leaf's return address in a register");
#endif
    SCOPED(free) struct unwind_result *result = xmalloc(sizeof *result);
    struct unwind_input input = {.register_mask = 3 << 7, .registers = &capture.registers[7]};
    capture_under(with_fixed_frame);
    input.stack_size = capture.size;
    STACKS stacks = unwind_capture(input, result);
    assert_mostly(
        stacks,
        ";main;.*;capture_under;with_fixed_frame;with_alloca;signs_its_return_address;leaf$");
}

TEST(a_dump_cut_short_says_where)
{
    SCOPED(free) struct unwind_result *result = xmalloc(sizeof *result);
    capture_under(with_alloca);
    STACKS stacks =
        unwind_capture((struct unwind_input){.stack_size = 64, .stack_size_asked = 8192}, result);
    assert_string_equal(stacks, "test;[truncated];with_alloca;signs_its_return_address;leaf 1\n");
    assert_int_equal(result->missing_address, capture.sp + 64);
    free(unwind_capture((struct unwind_input){.stack_size = 64, .stack_size_asked = 64}, result));
    assert_int_equal(result->missing_address, 0);
}

TEST(a_listing_covers_the_function_and_names_its_calls)
{
    PROBE probe = probe_file(NULL, (struct symbols_options){0});
    assert_true(address_space_read_proc(probe.space));
    SCOPED_VALUE(listing_deinit) struct listing listing;
    assert_ok(symbols_disassemble(
        probe.symbols, address_space_locate(probe.space, (uintptr_t)signalled + 4, 0), &listing));
    assert_string_equal(listing.function.name, "signalled");
    assert_memory_equal(listing.bytes, signalled, listing.size);
    size_t size = 0, raises = 0, returns = 0;
    VEC_FOR_EACH (instruction, &listing.instructions) {
        assert_int_equal(instruction->offset, size);
        size += instruction->size;
        returns += instruction->flow == FLOW_RETURN;
        raises += instruction->flow == FLOW_CALL && strstr(instruction->target_name, "raise");
    }
    assert_int_equal(size, listing.size);
    assert_int_equal(raises, 1);
    assert_int_equal(returns, 1);
}

int main(int argc, char **argv)
{
    capture.top = (const char *)(argv + argc);
    return RUN_TESTS(cmocka_unit_test(from_a_leaf_to_the_entry),
                     cmocka_unit_test(through_a_signal_frame),
                     cmocka_unit_test(from_only_the_stack_pointer_and_the_address),
                     cmocka_unit_test(a_dump_cut_short_says_where),
                     cmocka_unit_test(a_listing_covers_the_function_and_names_its_calls));
}
