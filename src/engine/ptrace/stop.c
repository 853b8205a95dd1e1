#include "engine/ptrace/stop.h"

#include "engine/ptrace/repair.h"

#if PTRACE_SAMPLER_WORKS_HERE

#include "base/clock.h"
#include "symbols/proc_maps.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>

enum {
    CODE_INTERRUPTED = PTRACE_EVENT_STOP << 8 | SIGTRAP,
    CODE_SYSTEM_CALL = 0x80 | SIGTRAP,
};

/* The signal that the thread was about to take, or 0. */
static int signal_of(int code)
{
    return code < NSIG ? code : 0;
}

void stop_detach(pid_t tid, int code)
{
    ptrace(PTRACE_DETACH, tid, NULL, (long)signal_of(code));
}

static void tell_of_refusal(struct stopper *stopper, const struct traced_thread *thread,
                            const char *reason)
{
    if (stopper->told_of_refusal)
        return;
    stopper->told_of_refusal = true;
    SCOPED(free) char *text = xasprintf("ptrace cannot sample %s, which %s", thread->comm, reason);
    outbox_add(stopper->family->outbox, (struct record){RECORD_NOTICE, .text = text});
}

void stop_request(struct stopper *stopper, struct traced_thread *thread,
                  const struct thread_stat *stat)
{
    family_describe(stopper->family, thread, stat->comm, false);
    /* Its system calls have other numbers, so we could not mend them. */
    if (thread->process->is_32_bit) {
        tell_of_refusal(stopper, thread, "is a 32-bit program");
        return;
    }
    SCOPED(free) char *status = procfs_status(thread->tid);
    uint64_t preemptions = procfs_status_field(status, "nonvoluntary_ctxt_switches", 10);
    thread->was_preempted = preemptions != thread->preemptions;
    thread->preemptions = preemptions;
    thread->turns = family_read_clock(thread).turns;
    thread->cpu = stat->cpu;
    thread->system_ns = stat->system_ns;
    if (ptrace(PTRACE_SEIZE, thread->tid, NULL, (long)PTRACE_O_TRACESYSGOOD) == 0) {
        ptrace(PTRACE_INTERRUPT, thread->tid, NULL, NULL);
        thread->is_held = true;
        stopper->held++;
    } else if (errno == EPERM && procfs_status_field(status, "VmSize", 10) &&
               procfs_is_alive(thread->tid, false)) {
        tell_of_refusal(stopper, thread, "is privileged or has a debugger");
    }
}

void stop_abandon(struct stopper *stopper, struct traced_thread *thread)
{
    stopper->held -= thread->is_held;
    thread->is_held = false;
    transfer_destroy(TAKE(thread->transfer));
}

static void release(struct stopper *stopper, struct traced_thread *thread, int code)
{
    if (thread->transfer)
        transfer_end(thread->transfer, thread->tid);
    stop_detach(thread->tid, code);
    stop_abandon(stopper, thread);
}

static bool has_handler(pid_t tid, int signal_number)
{
    SCOPED(free) char *status = procfs_status(tid);
    return procfs_status_field(status, "SigCgt", 16) >> (signal_number - 1) & 1;
}

/* A signal with a handler, or a stop by job control, ends a transfer as it would without us.
 * One that the program ignores reaches it only because we are attached. */
static void resume_transfer(struct stopper *stopper, struct traced_thread *thread, int code)
{
    bool goes_on = code == CODE_SYSTEM_CALL ? transfer_step(thread->transfer, thread->tid)
                   : signal_of(code)        ? !has_handler(thread->tid, code)
                                            : code == CODE_INTERRUPTED;
    if (goes_on && (!stopper->gives_up || thread->transfer->is_in_call))
        ptrace(PTRACE_SYSCALL, thread->tid, NULL, (long)signal_of(code));
    else
        release(stopper, thread, code);
}

/* A thread that waits for a CPU is found in a system call far more often than it works there: it
 * has just been woken in one, or the scheduler took that chance to preempt it. So such a sample
 * counts only after a preemption, and as far as the thread's system time bears it out. */
static bool worked_in_kernel(const struct traced_thread *thread, uint64_t period)
{
    const uint64_t rounding = 5 * NS_PER_MS;
    return thread->was_preempted &&
           thread->counted_in_kernel + period / 2 <= thread->system_ns + rounding;
}

/* Fills in the sample, unless the thread was not at work. Its time then goes to its next one. */
static bool take_sample(struct stopper *stopper, struct traced_thread *thread,
                        const struct registers *registers, struct record *record)
{
    struct system_call call;
    bool is_in_kernel = registers_system_call(registers, &call);
    if (is_in_kernel && repair_was_waiting(&call))
        return false;
    struct thread_clock clock = family_read_clock(thread);
    /* Its id may have passed to another thread, as it does in an exec. */
    thread->counted = MIN(thread->counted, clock.ns);
    uint64_t period = clock.ns - thread->counted;
    bool awaited_a_cpu = clock.turns != thread->turns;
    if (!period || (is_in_kernel && awaited_a_cpu && !worked_in_kernel(thread, period)))
        return false;

    struct sample_record *sample = &record->sample;
    record->misc = is_in_kernel ? PERF_RECORD_MISC_CPUMODE_UNKNOWN : PERF_RECORD_MISC_USER;
    sample->ip = registers_ip(registers);
    sample->period = period;
    thread->counted_in_kernel += is_in_kernel ? period : 0;
    thread->counted = clock.ns;
    if (!family_knows_address(thread->process, sample->ip))
        family_describe(stopper->family, thread, thread->comm, true);
    if (stopper->dump_size) {
        if (!stopper->stack)
            stopper->stack = xmalloc(stopper->dump_size);
        sample->stack_size_asked = stopper->dump_size;
        sample->stack = (struct record_bytes){stopper->stack,
                                              proc_read_memory(thread->tid, registers_sp(registers),
                                                               stopper->stack, stopper->dump_size)};
    }
    return true;
}

void stop_handle(struct stopper *stopper, struct traced_thread *thread, int code)
{
    if (thread->transfer) {
        resume_transfer(stopper, thread, code);
        return;
    }
    struct registers registers;
    bool is_job_control = code != CODE_INTERRUPTED && !signal_of(code);
    if (is_job_control || !registers_read(thread->tid, &registers)) {
        release(stopper, thread, code);
        return;
    }

    uint64_t values[REGISTERS_MOST_SAMPLED];
    struct record record = {PERF_RECORD_SAMPLE, .pid = thread->process->pid, .tid = thread->tid,
                            .cpu = thread->cpu};
    bool has_sample = take_sample(stopper, thread, &registers, &record);
    if (stopper->dump_size) {
        record.sample.has_registers = true;
        record.sample.register_abi = PERF_SAMPLE_REGS_ABI_64;
        record.sample.register_mask = unwind_register_mask();
        record.sample.registers =
            (struct record_bytes){values, registers_sample(&registers, values) * sizeof *values};
    }

    struct system_call call;
    if (registers_system_call(&registers, &call)) {
        repair_wait(thread->tid, &registers, &call);
        thread->transfer = transfer_create(thread->tid, &registers, &call);
    }
    if (thread->transfer)
        resume_transfer(stopper, thread, code);
    else
        release(stopper, thread, code);
    if (has_sample)
        outbox_add(stopper->family->outbox, record);
}

#endif
