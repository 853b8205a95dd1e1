/* loader CASE ARGUMENT...: brings code into a process, or takes its file away, in unusual ways. */
#include "spin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void *load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return library;
}

/* Returns where the library was. */
KEPT static void *run_library(void *library)
{
    void *outer = dlsym(library, "outer");
    ((void (*)(void))outer)();
    dlclose(library);
    return outer;
}

static int copy_to_memory(const char *path)
{
    int fd = memfd_create("copy", 0);
    sendfile(fd, open(path, O_RDONLY), NULL, 1 << 30);
    return fd;
}

/* Puts anonymous memory in place of a library's code, as huge-page loaders do. */
static int copy_code(struct dl_phdr_info *info, size_t size, void *path)
{
    (void)size;
    for (int i = 0; i < info->dlpi_phnum && !strcmp(info->dlpi_name, path); i++) {
        if (info->dlpi_phdr[i].p_type != PT_LOAD || !(info->dlpi_phdr[i].p_flags & PF_X))
            continue;
        uintptr_t start = info->dlpi_addr + info->dlpi_phdr[i].p_vaddr;
        char *code = (char *)(start - start % (uintptr_t)getpagesize());
        size_t length = start + info->dlpi_phdr[i].p_memsz - (uintptr_t)code;
        length += -length % (size_t)getpagesize();
        char *saved = memcpy(malloc(length), code, length);
        memcpy(mmap(code, length, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS,
                    -1, 0),
               saved, length);
        madvise(code, length, MADV_HUGEPAGE);
        mprotect(code, length, PROT_READ | PROT_EXEC);
        free(saved);
    }
    return 0;
}

int main(int argc, char **argv)
{
    char path[64];
    if (argc == 4 && !strcmp(argv[1], "one-after-another")) {
        void *first = run_library(load(argv[2]));
        return run_library(load(argv[3])) != first;
    }
    if (argc == 3 && !strcmp(argv[1], "library-in-memory")) {
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy_to_memory(argv[2]));
        return !run_library(load(path));
    }
    if (argc == 3 && !strcmp(argv[1], "program-in-memory"))
        return fexecve(copy_to_memory(argv[2]), (char *[]){argv[2], NULL}, environ);
    if (argc >= 3 && !strcmp(argv[1], "anonymous-code")) {
        void *library = load(argv[2]);
        dl_iterate_phdr(copy_code, argv[2]);
        if (argc == 4)
            close(creat(argv[3], 0600));
        do
            ((void (*)(void))dlsym(library, "outer"))();
        while (argc == 4 && !access(argv[3], F_OK));
        return 0;
    }
    return 2;
}
