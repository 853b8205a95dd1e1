/* unwinder SAMPLES COMMAND...: takes up to that many stack dumps of a command, unwinds each with
 * ptop and with libunwind, and prints how often they agree, why they differ, and their speeds.
 *
 * libunwind gets its own view of each process, straight from the files' .eh_frame_hdr, so the two
 * share nothing but the dumps. */
#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/hash.h"
#include "symbols/unwind.h"

#include <elf.h>
#include <fcntl.h>
#include <libunwind.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int,
                        void *);

enum { DUMP_SIZE = 65528, RING_SIZE = 4 << 20, FREQUENCY = 2000, ROUNDS = 3, CACHE_ENTRIES = 1024 };

#ifdef __x86_64__
enum { SAMPLED_SP = 7 };
/* From libunwind's numbers to places in the sample. */
static const uint8_t register_places[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
#define REGISTER_PLACE(number)                                                                     \
    ((size_t)(number) < sizeof register_places ? register_places[number] : -1)
#else
enum { SAMPLED_SP = 31 };
#define REGISTER_PLACE(number) ((number) <= 32 ? (number) : -1)
#endif

struct module {
    uint64_t start, end, bias;
    const uint8_t *file;
    const Elf64_Phdr *segments;
    size_t segment_count;
};

struct process {
    struct address_space *space;
    unw_addr_space_t oracle;
    VEC(struct module) modules;
};

struct sample {
    struct process *process;
    struct unwind_input input;
    const struct module *module; /* the one that libunwind last looked in */
    bool lacked_table, read_below_stack;
};

struct record {
    uint64_t time;
    struct perf_event_header *header;
};

struct experiment {
    VEC(struct record) records;
    VEC(struct sample) samples;
    struct symbols *symbols;
    struct map processes, files;
};

static _Noreturn void die(const char *what)
{
    perror(what);
    exit(1);
}

static struct perf_event_mmap_page *open_ring(pid_t pid, int cpu)
{
    struct perf_event_attr attr = {.size = sizeof attr,
                                   .type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_CPU_CLOCK,
                                   .sample_freq = FREQUENCY,
                                   .freq = 1,
                                   .disabled = 1,
                                   .enable_on_exec = 1,
                                   .inherit = 1,
                                   .exclude_kernel = 1,
                                   .mmap = 1,
                                   .mmap2 = 1,
                                   .comm = 1,
                                   .comm_exec = 1,
                                   .task = 1,
                                   .sample_id_all = 1,
                                   .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                  PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                   .sample_regs_user = unwind_register_mask(),
                                   .sample_stack_user = DUMP_SIZE};
    SCOPED(close) int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
    void *ring =
        mmap(NULL, RING_SIZE + (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED)
        die("cannot sample");
    return ring;
}

static size_t drain(struct experiment *experiment, struct perf_event_mmap_page *ring)
{
    const uint8_t *data = (uint8_t *)ring + ring->data_offset;
    uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
    size_t samples = 0;
    while (tail < head) {
        size_t at = tail % RING_SIZE, size = ((const struct perf_event_header *)(data + at))->size;
        size_t first = MIN(size, RING_SIZE - at);
        uint64_t *words = xmalloc(size);
        memcpy(mempcpy(words, data + at, first), data, size - first);
        struct record record = {.header = (void *)words};
        bool is_sample = record.header->type == PERF_RECORD_SAMPLE;
        record.time = words[is_sample ? 2 : size / 8 - 1];
        VEC_PUSH(&experiment->records, record);
        samples += is_sample;
        tail += size;
    }
    __atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
    return samples;
}

static void collect(struct experiment *experiment, size_t wanted, char **command)
{
    pid_t child = fork();
    if (!child) {
        setpgid(0, 0);
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        raise(SIGSTOP);
        execvp(command[0], command);
        die(command[0]);
    }
    waitpid(child, NULL, WUNTRACED);
    SCOPED(vec) VEC(struct perf_event_mmap_page *) rings = {0};
    for (int cpu = 0; cpu < get_nprocs(); cpu++)
        VEC_PUSH(&rings, open_ring(child, cpu));
    kill(child, SIGCONT);
    for (size_t taken = 0; taken < wanted && !waitpid(child, NULL, WNOHANG); usleep(5000))
        VEC_FOR_EACH (ring, &rings)
            taken += drain(experiment, *ring);
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);
}

static const uint8_t *module_bytes(const struct module *module, uint64_t address)
{
    for (size_t i = 0; module && i < module->segment_count; i++) {
        const Elf64_Phdr *segment = &module->segments[i];
        uint64_t into = address - module->bias - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz)
            return module->file + segment->p_offset + into;
    }
    return NULL;
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    struct sample *sample = context;
    int status = -UNW_ENOINFO;
    VEC_FOR_EACH (module, &sample->process->modules) {
        for (size_t i = 0; ip >= module->start && ip < module->end && i < module->segment_count;
             i++) {
            const Elf64_Phdr *segment = &module->segments[i];
            if (segment->p_type != PT_GNU_EH_FRAME)
                continue;
            uint64_t index = module->bias + segment->p_vaddr;
            unw_dyn_info_t table = {
                .start_ip = module->start,
                .end_ip = module->end,
                .format = UNW_INFO_FORMAT_REMOTE_TABLE,
                .u.rti = {.segbase = index,
                          .table_data = index + 12,
                          .table_len = ((const uint32_t *)(module->file + segment->p_offset))[2]}};
            sample->module = module;
            status = search_unwind_table(space, ip, &table, info, need_unwind_info, context);
        }
    }
    sample->lacked_table |= status < 0;
    return status;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    (void)space, (void)write;
    struct sample *sample = context;
    uint64_t into = address - ((const uint64_t *)sample->input.registers)[SAMPLED_SP];
    const uint8_t *bytes = into < sample->input.stack_size
                               ? (const uint8_t *)sample->input.stack + into
                               : module_bytes(sample->module, address);
    VEC_FOR_EACH (module, &sample->process->modules)
        if (bytes || (bytes = module_bytes(module, address)))
            break;
    sample->read_below_stack |= -into - 1 < 128;
    if (bytes)
        memcpy(value, bytes, sizeof *value);
    return bytes ? 0 : -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *context)
{
    (void)space, (void)write;
    int place = REGISTER_PLACE(number);
    if (place >= 0)
        *value = ((const uint64_t *)((struct sample *)context)->input.registers)[place];
    return place >= 0 ? 0 : -UNW_EBADREG;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

static int no_dynamic_list(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)list, (void)context;
    return -UNW_ENOINFO;
}

static struct process *start_process(struct experiment *experiment, uint32_t pid,
                                     const struct process *parent)
{
    unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                 .put_unwind_info = release_procedure,
                                 .get_dyn_info_list_addr = no_dynamic_list,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    struct process *process = xcalloc(1, sizeof *process);
    process->space = parent ? address_space_fork(parent->space, (pid_t)pid)
                            : address_space_create(experiment->symbols, (pid_t)pid);
    process->oracle = unw_create_addr_space(&accessors, 0);
    unw_set_caching_policy(process->oracle, UNW_CACHE_GLOBAL);
    unw_set_cache_size(process->oracle, CACHE_ENTRIES, 0);
    for (size_t i = 0; parent && i < parent->modules.count; i++)
        VEC_PUSH(&process->modules, parent->modules.items[i]);
    map_at(&experiment->processes, pid)->pointer = process;
    return process;
}

static const uint8_t *map_file(struct experiment *experiment, const char *path)
{
    if (!strcmp(path, "[vdso]"))
        return (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
    union map_value *known = map_at(&experiment->files, hash_text(path));
    SCOPED(close) int fd = known->pointer ? -1 : open(path, O_RDONLY);
    struct stat status;
    if (fd >= 0 && !fstat(fd, &status))
        known->pointer = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    return known->pointer;
}

static void add_mapping(struct experiment *experiment, struct process *process, struct cursor body)
{
    struct mapping_info info = {0};
    info.start = cursor_u64(&body);
    info.length = cursor_u64(&body);
    info.file_offset = cursor_u64(&body);
    uint32_t major_number = cursor_u32(&body);
    info.device = makedev(major_number, cursor_u32(&body));
    info.inode = cursor_u64(&body);
    cursor_take(&body, 16);
    info.path = cursor_string(&body);
    address_space_map(process->space, &info);

    const Elf64_Ehdr *header = (const void *)map_file(experiment, info.path);
    if (!header)
        return;
    struct module module = {info.start,
                            info.start + info.length,
                            0,
                            (const uint8_t *)header,
                            (const void *)((const uint8_t *)header + header->e_phoff),
                            header->e_phnum};
    for (const Elf64_Phdr *at = module.segments; at < module.segments + module.segment_count; at++)
        if (at->p_type == PT_LOAD && at->p_flags & PF_X)
            module.bias = info.start - info.file_offset + at->p_offset - at->p_vaddr;
    VEC_PUSH(&process->modules, module);
}

static void add_sample(struct experiment *experiment, struct process *process, struct cursor body)
{
    struct unwind_input input = {.register_mask = unwind_register_mask()};
    cursor_u64(&body);
    input.register_abi = cursor_u64(&body);
    input.registers =
        cursor_take_array(&body, (unsigned)__builtin_popcountll(input.register_mask), 8);
    input.stack_size_asked = cursor_u64(&body);
    input.stack = cursor_take(&body, input.stack_size_asked);
    input.stack_size = cursor_u64(&body);
    if (!body.failed && input.register_abi == PERF_SAMPLE_REGS_ABI_64)
        VEC_PUSH(&experiment->samples, (struct sample){process, input});
}

static int compare_records(const void *first, const void *second)
{
    return COMPARE(((const struct record *)first)->time, ((const struct record *)second)->time);
}

static void replay(struct experiment *experiment)
{
    VEC_SORT(&experiment->records, compare_records);
    VEC_FOR_EACH (record, &experiment->records) {
        const struct perf_event_header *header = record->header;
        struct cursor body = cursor_over(header + 1, header->size - sizeof *header);
        uint32_t pid = cursor_u32(&body), second = cursor_u32(&body);
        struct process *process = map_pointer(&experiment->processes, pid);
        if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC)
            start_process(experiment, pid, NULL);
        else if (header->type == PERF_RECORD_FORK && pid != second)
            start_process(experiment, pid, map_pointer(&experiment->processes, second));
        else if (header->type == PERF_RECORD_MMAP2 && process)
            add_mapping(experiment, process, body);
        else if (header->type == PERF_RECORD_SAMPLE && process)
            add_sample(experiment, process, body);
    }
}

static void unwind_with_ptop(struct sample *sample, struct unwind_result *result)
{
    unwind_user_stack(sample->process->space, &sample->input, result);
}

/* Leaves plain addresses in the frames. */
static void unwind_with_libunwind(struct sample *sample, struct unwind_result *result)
{
    unw_cursor_t cursor;
    unw_word_t ip;
    result->count = 0;
    for (int more = !unw_init_remote(&cursor, sample->process->oracle, sample);
         more > 0 && result->count < UNWIND_MAX_FRAMES && !unw_get_reg(&cursor, UNW_REG_IP, &ip);
         more = unw_step(&cursor))
        result->frames[result->count++] = ip;
}

static double ns_per_frame(struct experiment *experiment, __typeof__(unwind_with_ptop) *unwind,
                           int rounds, struct unwind_result *result)
{
    uint64_t frames = 0, start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (int round = 0; round < rounds; round++) {
        VEC_FOR_EACH (sample, &experiment->samples) {
            unwind(sample, result);
            frames += result->count;
        }
    }
    return (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / (double)MAX(frames, 1U);
}

/* ptop gives a caller as the byte before its return address, except around a signal. */
static bool same_frames(const struct sample *sample, const struct unwind_result *ours,
                        const struct unwind_result *theirs)
{
    for (size_t i = 0; i < MIN(ours->count, theirs->count); i++)
        if (ours->frames[i] !=
                address_space_locate(sample->process->space, theirs->frames[i] - 1, 0) &&
            ours->frames[i] != address_space_locate(sample->process->space, theirs->frames[i], 0))
            return false;
    return ours->count == theirs->count;
}

static void compare(struct experiment *experiment, struct unwind_result *ours,
                    struct unwind_result *theirs)
{
    size_t same = 0, no_table = 0, epilogue = 0, unexplained = 0, frames = 0;
    VEC_FOR_EACH (sample, &experiment->samples) {
        unwind_with_ptop(sample, ours);
        unwind_with_libunwind(sample, theirs);
        frames += ours->count;
        if (same_frames(sample, ours, theirs)) {
            same++;
        } else if (sample->read_below_stack && ours->count > theirs->count) {
            epilogue++;
        } else if (sample->lacked_table) {
            no_table++;
        } else {
            unexplained++;
            fprintf(stderr, "in %s: %zu frames against libunwind's %zu\n",
                    symbols_function(experiment->symbols, ours->frames[0]).name, ours->count,
                    theirs->count);
        }
    }
    printf("\"samples\": %zu, \"frames\": %zu, \"same\": %zu, \"no_table\": %zu, \"epilogue\": "
           "%zu, \"unexplained\": %zu",
           experiment->samples.count, frames, same, no_table, epilogue, unexplained);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: unwinder SAMPLES COMMAND...\n", stderr);
        return EXIT_USAGE;
    }
    struct experiment experiment = {.symbols = symbols_create(&(struct symbols_options){0})};
    struct unwind_result *results = xcalloc(2, sizeof *results);
    collect(&experiment, strtoul(argv[1], NULL, 10), argv + 2);
    replay(&experiment);
    printf("{\"ptop_first_ns\": %.1f, ", ns_per_frame(&experiment, unwind_with_ptop, 1, results));
    compare(&experiment, results, results + 1);
    printf(", \"ptop_ns\": %.1f", ns_per_frame(&experiment, unwind_with_ptop, ROUNDS, results));
    printf(", \"libunwind_ns\": %.1f}\n",
           ns_per_frame(&experiment, unwind_with_libunwind, ROUNDS, results));
    return 0;
}
