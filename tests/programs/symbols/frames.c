/* frames CASE: spends its time under one kind of frame that unwinders get wrong. */
#include "spin.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

KEPT static void spin(void)
{
    SPIN();
}

KEPT static int compare(const void *first, const void *second)
{
    (void)first, (void)second;
    spin();
    return 0;
}

KEPT static void through_libc(void)
{
    int pair[2] = {0};
    qsort(pair, 2, sizeof *pair, compare);
    STAY();
}

static void leave(int number)
{
    (void)number;
    _exit(0);
}

KEPT static void handler(int number)
{
    (void)number;
    spin();
    _exit(0);
}

/* The signal comes at the very first instruction, where a return address would be looked up in
 * the function before. */
KEPT static void trap_at_once(void)
{
    __builtin_trap();
}

KEPT static void in_signal(void)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    sigaction(SIGILL, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
    trap_at_once();
    STAY();
}

KEPT static void on_other_stack(void)
{
    static char stack[1 << 16];
    memset(stack, 1, sizeof stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    in_signal();
    STAY();
}

KEPT static long leaf(long value)
{
    return value + 1;
}

/* Nearly all prologue and epilogue. */
KEPT static long saves_registers(long a, long b, long c, long d, long e)
{
    return leaf(a) * b + leaf(c) * d + leaf(e) + a + c + e;
}

KEPT static void short_calls(void)
{
    FOR_MS(SPIN_MS)
    for (long i = 0; i < 100000; i++)
        saves_registers(i, i, i, i, i);
}

KEPT static void calls_libc(void)
{
    FOR_MS(SPIN_MS)
    {
        static char text[1 << 16];
        ESCAPE(memset(text, 1, sizeof text - 1));
        for (int i = 0; i < 100; i++)
            ESCAPE(strlen(text));
    }
}

/* A stub is too short to be sampled reliably, so this ifunc's is made to jump to itself. */
void endless(void) __attribute__((ifunc("choose_endless")));
extern const int32_t jump_to_endless[] __attribute__((visibility("hidden")));
#ifdef __aarch64__
__asm__(".text; jump_to_endless: b endless");
#define STUB_OF_ENDLESS (jump_to_endless + ((int32_t)((uint32_t)*jump_to_endless << 6) >> 6))
#else
__asm__(".text; .p2align 2; nop; nop; nop; jump_to_endless = . + 1; jmp endless@PLT");
#define STUB_OF_ENDLESS ((const char *)(jump_to_endless + 1) + *jump_to_endless)
#endif

KEPT static void (*choose_endless(void))(void)
{
    return (void (*)(void))STUB_OF_ENDLESS;
}

KEPT static void in_stub(void)
{
    signal(SIGPROF, leave);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = SPIN_MS * 1000}, NULL);
    endless();
    STAY();
}

KEPT static void in_vdso(void)
{
    struct timespec now;
    FOR_MS(SPIN_MS)
    for (int i = 0; i < 20000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT static void with_alloca(void)
{
    size_t size = 1000 + (size_t)getpid() % 64;
    ESCAPE(memset(alloca(size), 1, size));
    spin();
    STAY();
}

KEPT static void realigned(void)
{
    _Alignas(256) char block[256];
    ESCAPE(block);
    ESCAPE(alloca(16 + (size_t)getpid() % 64));
    spin();
    STAY();
}

KEPT static void with_untouched_buffer(void)
{
    char buffer[40000];
    ESCAPE(buffer);
    for (int i = 0; i < 8; i++)
        spin();
    STAY();
}

KEPT static _Noreturn void never_returns(void)
{
    spin();
    _exit(0);
}

KEPT static void ends_in_call(void)
{
    never_returns();
}

KEPT static void recurse(int depth)
{
    char frame[2000];
    ESCAPE(memset(frame, 1, sizeof frame));
    if (depth)
        recurse(depth - 1);
    else
        spin();
    STAY();
}

KEPT static void deep(void)
{
    recurse(59);
    STAY();
}

KEPT static void *thread_main(void *argument)
{
    spin();
    return argument;
}

KEPT static void in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, thread_main, NULL);
    pthread_join(thread, NULL);
}

#ifdef __x86_64__
/* Its CFA is rsp + 2 * rbx, which takes a DWARF interpreter. */
void odd_frame(void (*)(void));
__asm__(".text; .type odd_frame, @function; odd_frame: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx, -16\n"
        "mov $8, %ebx; .cfi_escape 0x0f, 7, 0x77, 0, 0x73, 0, 0x32, 0x1e, 0x22\n"
        "call *%rdi\n"
        "pop %rbx; .cfi_def_cfa rsp, 8\n"
        "ret; .cfi_endproc; .size odd_frame, . - odd_frame");

#define BAD_FRAME(caller, name, rules)                                                             \
    void name(void (*)(void));                                                                     \
    __asm__(".text; .type " #name ", @function; " #name ": .cfi_startproc; push %rbx\n" rules      \
            "\ncall *%rdi; pop %rbx; ret; .cfi_endproc; .size " #name ", . - " #name);             \
    KEPT static void caller(void)                                                                  \
    {                                                                                              \
        name(spin);                                                                                \
        STAY();                                                                                    \
    }

BAD_FRAME(with_loop, looping_frame, ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff")
/* The least number by -1, which traps. */
BAD_FRAME(with_division, dividing_frame,
          ".cfi_escape 0x0f, 7, 0x31, 0x08, 63, 0x24, 0x09, 0xff, 0x1b")
BAD_FRAME(with_far_column, far_column_frame,
          ".cfi_return_column 250; .cfi_offset 250, -8; .cfi_escape 0x0f, 4, 0x77, 8, 0x38, 0x22")

KEPT static void with_expression(void)
{
    odd_frame(spin);
    STAY();
}
#endif

#define CASE(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    void (*run)(void);
} cases[] = {
    CASE(through_libc),    CASE(in_signal),
    CASE(on_other_stack),  CASE(short_calls),
    CASE(calls_libc),      CASE(in_stub),
    CASE(in_vdso),         CASE(with_alloca),
    CASE(realigned),       CASE(with_untouched_buffer),
    CASE(ends_in_call),    CASE(deep),
    CASE(in_thread),
#ifdef __x86_64__
    CASE(with_expression), CASE(with_loop),
    CASE(with_division),   CASE(with_far_column),
#endif
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (!strcmp(argv[1], cases[i].name)) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
