/* jit map|late-map|dump|silent: a tiny JIT. Its code keeps a frame pointer and has no unwind table.
 *
 *     main > enter > [generated caller] > native_callback
 *                                       > [generated leaf, with no frame]
 *
 * The caller is "first" for the first half of the run, and "second", at the same address, after. */
#include "spin.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
/* push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret */
static const unsigned char caller[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
/* mov $0x80000, %ecx; 1: dec %ecx; jnz 1b; ret */
static const unsigned char leaf[] = {0xb9, 0, 0, 8, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};
#else
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret */
static const uint32_t caller[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
/* mov w0, #0x80000; 1: subs w0, w0, #1; b.ne 1b; ret */
static const uint32_t leaf[] = {0x52a00100, 0x71000400, 0x54ffffe1, 0xd65f03c0};
#endif
enum { LEAF_AT = 64 };

static FILE *list;
static int is_dump;

static void announce(const char *name, const char *code, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    struct {
        uint32_t kind, size;
        uint64_t time;
        uint32_t pid, tid;
        uint64_t mapped_at, address, code_size, index;
    } load = {0,
              (uint32_t)(sizeof load + strlen(name) + 1 + size),
              (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
              (uint32_t)getpid(),
              (uint32_t)getpid(),
              (uintptr_t)code,
              (uintptr_t)code,
              size,
              0};
    if (is_dump) {
        fwrite(&load, sizeof load, 1, list);
        fwrite(name, strlen(name) + 1, 1, list);
        fwrite(code, size, 1, list);
    } else {
        fprintf(list, "%lx %zx %s\n", (unsigned long)code, size, name);
    }
    fflush(list);
}

static void open_list(const char *format)
{
    char path[64];
    snprintf(path, sizeof path, format, getpid());
    list = fopen(path, "w+");
    FILE *note = fopen("list-path", "w");
    fputs(path, note);
    fclose(note);
    if (is_dump) {
        const uint32_t header[10] = {0x4a695444, 1, sizeof header, 0, 0, (uint32_t)getpid()};
        fwrite(header, sizeof header, 1, list);
        (void)!mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(list), 0);
    }
}

KEPT static void native_callback(void)
{
    BURN();
}

KEPT static void enter(char *code)
{
    FOR_MS(2 * SPIN_MS)
    {
        ((void (*)(void *))code)(native_callback);
        ((void (*)(void *))code)(code + LEAF_AT);
    }
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, caller, sizeof caller);
    memcpy(code + LEAF_AT, leaf, sizeof leaf);
    __builtin___clear_cache(code, code + 4096);
    is_dump = !strcmp(mode, "dump");
    if (!strcmp(mode, "late-map") || !strcmp(mode, "silent"))
        enter(code);
    if (!strcmp(mode, "silent"))
        return 0;
    open_list(is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map");
    announce("first", code, sizeof caller);
    announce("jit leaf", code + LEAF_AT, sizeof leaf);
    if (!strcmp(mode, "late-map"))
        return 0;
    enter(code);
    announce("second", code, sizeof caller);
    enter(code);
    return 0;
}
