#include "engine/ptrace/repair.h"

#if PTRACE_SAMPLER_WORKS_HERE

#include "base/file.h"
#include "base/text.h"
#include "symbols/proc_maps.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

/* Results that only tracers see. The kernel turns them into a restart or into EINTR. */
enum { RESTART_FIRST = 512, RESTART_UNLESS_HANDLED = 514, RESTART_LAST = 516 };
/* Newer than the oldest headers that ptop builds with. */
enum { CALL_IO_URING_ENTER = 426, CALL_EPOLL_PWAIT2 = 441 };
/* The kernel moves no more in one call. */
static const uint64_t LARGEST_TRANSFER = 0x7ffff000;

bool repair_was_waiting(const struct system_call *call)
{
    return call->result == -EINTR ||
           (call->result <= -RESTART_FIRST && call->result >= -RESTART_LAST);
}

void repair_wait(pid_t tid, struct registers *registers, const struct system_call *call)
{
    /* EINTR from these means that nothing was done, which is not so for close. Those on
     * descriptors give it when a socket has a timeout. */
    static const long waits[] = {
        SYS_epoll_wait, SYS_epoll_pwait,  CALL_EPOLL_PWAIT2,   SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_io_getevents, CALL_IO_URING_ENTER, SYS_accept,          SYS_accept4,
        SYS_connect,    SYS_read,         SYS_readv,           SYS_recvfrom,        SYS_recvmsg,
        SYS_recvmmsg,   SYS_write,        SYS_writev,          SYS_sendto,          SYS_sendmsg,
        SYS_sendmmsg,   SYS_sendfile,     SYS_splice,
    };
    for (size_t i = 0; call->result == -EINTR && i < ARRAY_LENGTH(waits); i++) {
        if (call->number == waits[i]) {
            registers_set_result(registers, -RESTART_UNLESS_HANDLED);
            registers_write(tid, registers);
        }
    }
}

enum file_kind {
    KIND_OTHER = 1 << 0,
    KIND_FILE = 1 << 1,
    KIND_PIPE = 1 << 2,
    KIND_STREAM = 1 << 3, /* a socket that is known to keep no message bounds */
    KIND_SOCKET = 1 << 4, /* any other */
    KIND_TERMINAL = 1 << 5,
    KIND_ENDLESS = 1 << 6, /* /dev/zero, /dev/urandom */
    KIND_ANY_SOCKET = KIND_STREAM | KIND_SOCKET,
    KIND_WRITTEN = KIND_PIPE | KIND_ANY_SOCKET | KIND_TERMINAL,
};

static enum file_kind kind_of(const char *path)
{
    enum { MEMORY_DEVICES = 1, FIRST_TTY = 4, LAST_TTY = 5, FIRST_PTY = 136, LAST_PTY = 143 };
    struct stat file;
    if (stat(path, &file) != 0)
        return KIND_OTHER;
    if (S_ISSOCK(file.st_mode)) {
        char protocol[32] = "";
        getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
        return strstr(protocol, "TCP") || strstr(protocol, "STREAM") ? KIND_STREAM : KIND_SOCKET;
    }
    if (!S_ISCHR(file.st_mode))
        return S_ISFIFO(file.st_mode) ? KIND_PIPE : S_ISREG(file.st_mode) ? KIND_FILE : KIND_OTHER;
    unsigned driver = major(file.st_rdev);
    if ((driver >= FIRST_TTY && driver <= LAST_TTY) || (driver >= FIRST_PTY && driver <= LAST_PTY))
        return KIND_TERMINAL;
    return driver == MEMORY_DEVICES && minor(file.st_rdev) >= 5 && minor(file.st_rdev) <= 9
               ? KIND_ENDLESS
               : KIND_OTHER;
}

static bool blocks_on(pid_t tid, int fd, unsigned kinds)
{
    SCOPED(free) char *path = xasprintf("/proc/%d/fd/%d", tid, fd);
    SCOPED(free) char *info = file_read_value("/proc/%d/fdinfo/%d", tid, fd);
    const char *flags = info ? strstr(info, "flags:") : NULL;
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK) &&
           kind_of(path) & kinds;
}

enum { NO_ARGUMENT = -1 };

/* A call that moves all that it is asked to, unless a signal comes. */
static const struct transfer_kind {
    long number, number_for_pieces;
    int buffer_at, size_at, flags_at; /* among the arguments */
    unsigned files;                   /* that the first argument may be; 0 if it is no file */
    uint64_t needed_flags;
} transfer_kinds[] = {
    {SYS_write, SYS_write, 1, 2, NO_ARGUMENT, KIND_WRITTEN},
    {SYS_writev, SYS_write, 1, 2, NO_ARGUMENT, KIND_WRITTEN},
    {SYS_sendto, SYS_sendto, 1, 2, 3, KIND_ANY_SOCKET},
    {SYS_sendmsg, SYS_sendto, 1, 2, 2, KIND_ANY_SOCKET},
    {SYS_sendfile, SYS_sendfile, NO_ARGUMENT, 3, NO_ARGUMENT, KIND_ANY_SOCKET | KIND_FILE},
    {SYS_recvfrom, SYS_recvfrom, 1, 2, 3, KIND_STREAM, MSG_WAITALL},
    {SYS_read, SYS_read, 1, 2, NO_ARGUMENT, KIND_ENDLESS},
    {SYS_getrandom, SYS_getrandom, 0, 1, NO_ARGUMENT},
};

static const struct transfer_kind *transfer_kind_of(long number)
{
    for (size_t i = 0; i < ARRAY_LENGTH(transfer_kinds); i++)
        if (transfer_kinds[i].number == number)
            return &transfer_kinds[i];
    return NULL;
}

static void read_pieces(struct transfer *transfer, pid_t tid, const struct transfer_kind *kind,
                        const struct system_call *call)
{
    uint64_t address = kind->buffer_at == NO_ARGUMENT ? 0 : call->arguments[kind->buffer_at];
    uint64_t size = call->arguments[kind->size_at];
    if (kind->number == kind->number_for_pieces) {
        VEC_PUSH(&transfer->pieces, {(void *)(uintptr_t)address, size});
        return;
    }
    if (call->number == SYS_sendmsg) {
        struct msghdr message = {0};
        proc_read_memory(tid, address, &message, sizeof message);
        address = (uintptr_t)message.msg_iov;
        size = message.msg_iovlen;
    }
    VEC_EXTEND(&transfer->pieces, MIN(size, IOV_MAX));
    transfer->pieces.count = proc_read_memory(tid, address, transfer->pieces.items,
                                              transfer->pieces.count * sizeof(struct iovec)) /
                             sizeof(struct iovec);
}

/* Puts the next piece into the call. False if none is left. */
static bool choose_piece(struct transfer *transfer)
{
    const struct transfer_kind *kind = transfer_kind_of(transfer->call.number);
    uint64_t skipped = transfer->done;
    VEC_FOR_EACH (piece, &transfer->pieces) {
        if (skipped < piece->iov_len && transfer->done < LARGEST_TRANSFER) {
            if (kind->buffer_at != NO_ARGUMENT)
                transfer->call.arguments[kind->buffer_at] = (uintptr_t)piece->iov_base + skipped;
            transfer->call.arguments[kind->size_at] =
                MIN(piece->iov_len - skipped, LARGEST_TRANSFER - transfer->done);
            return true;
        }
        skipped -= piece->iov_len;
    }
    return false;
}

static bool make_call(const struct transfer *transfer, pid_t tid)
{
    struct registers registers = transfer->saved;
    registers_call_again(&registers, &transfer->call);
    return registers_write(tid, &registers);
}

struct transfer *transfer_create(pid_t tid, const struct registers *registers,
                                 const struct system_call *call)
{
    const struct transfer_kind *kind = transfer_kind_of(call->number);
    if (!kind || call->result <= 0)
        return NULL;
    uint64_t flags = kind->flags_at == NO_ARGUMENT ? 0 : (uint32_t)call->arguments[kind->flags_at];
    if ((flags & ~(uint64_t)(MSG_NOSIGNAL | MSG_MORE | MSG_EOR)) != kind->needed_flags)
        return NULL;

    struct transfer *transfer = xmalloc(sizeof *transfer);
    *transfer = (struct transfer){*registers, *call, .done = (uint64_t)call->result};
    transfer->call.number = kind->number_for_pieces;
    if (kind->flags_at != NO_ARGUMENT) {
        /* Addresses and control messages have gone with the first byte. */
        transfer->call.arguments[3] = flags;
        transfer->call.arguments[4] = transfer->call.arguments[5] = 0;
    }
    read_pieces(transfer, tid, kind, call);
    if (choose_piece(transfer) &&
        (!kind->files || blocks_on(tid, (int)call->arguments[0], kind->files)) &&
        make_call(transfer, tid))
        return transfer;
    transfer_destroy(transfer);
    return NULL;
}

void transfer_destroy(struct transfer *transfer)
{
    if (transfer)
        VEC_FREE(&transfer->pieces);
    free(transfer);
}

bool transfer_step(struct transfer *transfer, pid_t tid)
{
    transfer->is_in_call = !transfer->is_in_call;
    if (transfer->is_in_call)
        return true;
    struct registers registers;
    struct system_call made;
    if (!registers_read(tid, &registers) || !registers_system_call(&registers, &made))
        return false;
    if (made.result > 0)
        transfer->done += (uint64_t)made.result;
    /* If a signal cut this call short, its own stop comes before the next call. */
    return (made.result > 0 || repair_was_waiting(&made)) && choose_piece(transfer) &&
           make_call(transfer, tid);
}

void transfer_end(const struct transfer *transfer, pid_t tid)
{
    struct registers registers = transfer->saved;
    registers_set_result(&registers, (int64_t)transfer->done);
    registers_write(tid, &registers);
}

#endif
