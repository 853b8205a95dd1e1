/* The registers of a stopped thread: all of the ptrace sampler that depends on the processor. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

/* On aarch64 a call's result replaces its first argument before a tracer can see that, so what a
 * stop interrupts could not be taken up again. */
#ifdef __x86_64__
#define PTRACE_SAMPLER_WORKS_HERE true
struct registers {
    struct user_regs_struct user;
};
#else
#define PTRACE_SAMPLER_WORKS_HERE false
struct registers {
    char none;
};
#endif

enum { REGISTERS_MOST_SAMPLED = 64 };

struct system_call {
    long number;
    uint64_t arguments[6];
    int64_t result; /* or minus an errno */
};

/* Fails for a 32-bit program. */
bool registers_read(pid_t tid, struct registers *registers);
bool registers_write(pid_t tid, const struct registers *registers);

uint64_t registers_ip(const struct registers *registers);
uint64_t registers_sp(const struct registers *registers);
/* Fills `values` as the kernel would for unwind_register_mask(), and returns how many there are. */
size_t registers_sample(const struct registers *registers, uint64_t *values);

/* Whether the thread is on its way out of a system call, and which. */
bool registers_system_call(const struct registers *registers, struct system_call *call);
/* For such a thread: what the call returns, or another call to make from the same place. */
void registers_set_result(struct registers *registers, int64_t result);
void registers_call_again(struct registers *registers, const struct system_call *call);
