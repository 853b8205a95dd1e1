/* bpf: loads a BPF program named "busy", attached to nothing, and has the kernel run it. Exits with
 * 3 if it may not. */
#include "spin.h"

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STEPS = 3000 };

int main(void)
{
    static struct bpf_insn code[STEPS];
    code[0] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 1};
    for (int i = 1; i < STEPS - 1; i++)
        code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 12345};
    code[STEPS - 1] = (struct bpf_insn){.code = BPF_JMP | BPF_EXIT};
    static union bpf_attr load = {.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
                                  .insn_cnt = STEPS,
                                  .prog_name = "busy"},
                          trial;
    load.insns = (uintptr_t)code;
    load.license = (uintptr_t) "MIT";
    long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
    char packet[64] = {0};
    FOR_MS(SPIN_MS)
    {
        trial.test = (__typeof__(trial.test)){.prog_fd = (uint32_t)program,
                                              .data_in = (uintptr_t)packet,
                                              .data_size_in = sizeof packet,
                                              .repeat = 1000};
        if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &trial, sizeof trial))
            return 3;
    }
    return 0;
}
