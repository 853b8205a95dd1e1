#include "engine/ptrace/registers.h"

#include "base/memory.h"

#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

bool registers_read(pid_t tid, struct registers *registers)
{
    struct iovec room = {registers, sizeof *registers};
    return !ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) &&
           room.iov_len == sizeof *registers;
}

bool registers_write(pid_t tid, const struct registers *registers)
{
    struct registers copy = *registers;
    return !ptrace(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &(struct iovec){&copy, sizeof copy});
}

#ifdef __x86_64__

uint64_t registers_ip(const struct registers *registers)
{
    return registers->user.rip;
}

uint64_t registers_sp(const struct registers *registers)
{
    return registers->user.rsp;
}

size_t registers_sample(const struct registers *registers, uint64_t *values)
{
    const struct user_regs_struct *user = &registers->user;
    const uint64_t sampled[] = {user->rax, user->rbx, user->rcx, user->rdx, user->rsi, user->rdi,
                                user->rbp, user->rsp, user->rip, user->r8,  user->r9,  user->r10,
                                user->r11, user->r12, user->r13, user->r14, user->r15};
    memcpy(values, sampled, sizeof sampled);
    return ARRAY_LENGTH(sampled);
}

bool registers_system_call(const struct registers *registers, struct system_call *call)
{
    const struct user_regs_struct *user = &registers->user;
    *call = (struct system_call){(long)user->orig_rax,
                                 {user->rdi, user->rsi, user->rdx, user->r10, user->r8, user->r9},
                                 (int64_t)user->rax};
    /* The instruction leaves its return address in rcx. The two differ once the kernel has sent
     * the thread to a signal handler, or back to repeat the call. */
    return call->number >= 0 && user->rcx == user->rip;
}

void registers_set_result(struct registers *registers, int64_t result)
{
    registers->user.rax = (uint64_t)result;
}

void registers_call_again(struct registers *registers, const struct system_call *call)
{
    enum { SYSCALL_SIZE = 2 };
    struct user_regs_struct *user = &registers->user;
    user->rip -= SYSCALL_SIZE;
    user->orig_rax = UINT64_MAX;
    user->rax = (uint64_t)call->number;
    user->rdi = call->arguments[0];
    user->rsi = call->arguments[1];
    user->rdx = call->arguments[2];
    user->r10 = call->arguments[3];
    user->r8 = call->arguments[4];
    user->r9 = call->arguments[5];
}

#endif
