#include "engine/recording/extras.h"

#include "base/text.h"
#include "engine/recording/data_source.h"
#include "symbols/recording.h"

#include <inttypes.h>

/* A child shares the older ones with its parent. */
struct region {
    uint64_t start, length;
    const char *name;
    const struct region *older;
};

static const char branch_types[BRANCH_TYPE_COUNT][12] = {
    "N/A",        "COND",       "UNCOND",     "IND",    "CALL",   "IND_CALL", "RET",    "SYSCALL",
    "SYSRET",     "COND_CALL",  "COND_RET",   "ERET",   "IRQ",    "SERROR",   "NO_TX",  "",
    "FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3",   "ARCH_4", "ARCH_5",
};

void extras_init(struct extras *extras, struct converter *converter, const struct header *header)
{
    extras->converter = converter;
    extras->places = header_cpu_places(header);
    VEC_EXTEND(&extras->by_cpu, extras->places.count);
}

void extras_deinit(struct extras *extras)
{
    VEC_FREE(&extras->places);
    VEC_FREE(&extras->by_cpu);
    map_deinit(&extras->regions);
    arena_deinit(&extras->arena);
}

uint32_t extras_of_cpu(struct extras *extras, int32_t cpu)
{
    if ((uint32_t)cpu >= extras->places.count)
        return 0;
    uint32_t *known = &extras->by_cpu.items[cpu];
    if (!*known) {
        struct extra extra = {0};
        extra.numbers[EXTRA_SOCKET] =
            (uint64_t)((int64_t)MAX(extras->places.items[cpu].socket, -1) + 1);
        *known = store_extra(extras->converter->store, extra) + 1;
    }
    return *known - 1;
}

static struct extra start_extra(struct extras *extras, const struct record *record)
{
    uint32_t id = extras_of_cpu(extras, record->cpu);
    return extras->converter->store->extras.items[id];
}

code_address extras_locate(const struct extras *extras, const struct thread *thread,
                           const struct record *record, uint64_t address)
{
    /* A branch does not say in which mode it ran. */
    return address >> 63 ? symbols_locate_kernel(extras->converter->symbols, address)
                         : address_space_locate(thread->process->space, address, record->time);
}

static unsigned count_branch(struct branch_counts *counts, const struct perf_branch_entry *branch)
{
    enum { EXTENDED = 15, NEW_TYPE_SHIFT = 26 };
    uint64_t flags;
    memcpy(&flags, (const char *)branch + 2 * sizeof(uint64_t), sizeof flags);
    unsigned type =
        branch->type == EXTENDED ? EXTENDED + 1 + (flags >> NEW_TYPE_SHIFT & 15) : branch->type;
    if (!type || type >= BRANCH_TYPE_COUNT)
        return 0;
    counts->by_type[type]++;
    if (type == PERF_BR_COND)
        ++*(branch->to > branch->from ? &counts->forward : &counts->backward);
    if ((branch->from ^ branch->to) >> 21)
        counts->cross_2m++;
    else if ((branch->from ^ branch->to) >> 12)
        counts->cross_4k++;
    return type;
}

uint32_t extras_of_branch(struct extras *extras, const struct thread *thread,
                          const struct record *record, const struct perf_branch_entry *branch)
{
    struct store *store = extras->converter->store;
    struct extra extra = start_extra(extras, record);
    extra.target =
        namer_frame(extras->converter->namer, extras_locate(extras, thread, record, branch->to));
    extra.texts[EXTRA_MISPREDICT] = store_string(store, branch->mispred     ? "Y"
                                                        : branch->predicted ? "N"
                                                                            : "N/A");
    extra.texts[EXTRA_BRANCH_TYPE] =
        store_string(store, branch_types[count_branch(&extras->branches, branch)]);
    extra.numbers[EXTRA_CYCLES] = branch->cycles ? branch->cycles + 1U : 0;
    return store_extra(store, extra);
}

static void add_share(struct buffer *out, const char *name, uint64_t count, uint64_t total)
{
    if (count)
        buffer_printf(out, "%12s: %5.1f%%\n", name, 100 * (double)count / (double)total);
}

void extras_summarize_branches(const struct extras *extras, struct buffer *out)
{
    const struct branch_counts *counts = &extras->branches;
    uint64_t total = 0;
    for (size_t type = 0; type < BRANCH_TYPE_COUNT; type++)
        total += counts->by_type[type];
    if (!total)
        return;
    buffer_add_text(out, "#\n# Branch Statistics:\n#\n");
    add_share(out, "COND_FWD", counts->forward, total);
    add_share(out, "COND_BWD", counts->backward, total);
    add_share(out, "CROSS_4K", counts->cross_4k, total);
    add_share(out, "CROSS_2M", counts->cross_2m, total);
    for (size_t type = 0; type < BRANCH_TYPE_COUNT; type++)
        add_share(out, branch_types[type], counts->by_type[type], total);
}

void extras_track_memory(struct extras *extras, const struct record *record)
{
    uint32_t pid = (uint32_t)record->pid;
    if (record->type == PERF_RECORD_MMAP) {
        struct region *region = arena_alloc(&extras->arena, sizeof *region);
        *region = (struct region){record->mapping.start, record->mapping.length,
                                  arena_strdup(&extras->arena, text_base_name(record->text)),
                                  map_pointer(&extras->regions, pid)};
        map_at(&extras->regions, pid)->pointer = region;
    } else if (record->type == PERF_RECORD_FORK && record->pid != record->parent.pid) {
        void *inherited = map_pointer(&extras->regions, (uint32_t)record->parent.pid);
        map_at(&extras->regions, pid)->pointer =
            record->misc & PERF_RECORD_MISC_FORK_EXEC ? NULL : inherited;
    } else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        map_remove(&extras->regions, pid);
    }
}

static void name_data(struct extras *extras, const struct thread *thread, uint64_t address,
                      struct extra *extra)
{
    struct store *store = extras->converter->store;
    struct data_symbol symbol;
    SCOPED(free) char *name = NULL;
    if (symbols_find_data(extras->converter->symbols, thread->process->space, address, &symbol)) {
        name = xasprintf("%s+0x%" PRIx64, symbol.name, symbol.offset);
        extra->texts[EXTRA_DATA_OBJECT] = store_string(store, symbol.object);
    } else {
        name = xasprintf("[0x%" PRIx64 "]", address);
        const struct region *region = map_pointer(&extras->regions, (uint32_t)thread->process->pid);
        while (region && address - region->start >= region->length)
            region = region->older;
        extra->texts[EXTRA_DATA_OBJECT] = store_string(store, region ? region->name : "");
    }
    extra->texts[EXTRA_DATA_SYMBOL] = store_string(store, name);
}

uint32_t extras_of_access(struct extras *extras, const struct thread *thread,
                          const struct record *record)
{
    struct store *store = extras->converter->store;
    uint64_t source = record->sample.data_source;
    struct extra extra = start_extra(extras, record);
    extra.numbers[EXTRA_WEIGHT] = MIN(record->sample.weight, INT64_MAX - 1) + 1;
    extra.texts[EXTRA_LEVEL] = store_string(store, data_source_level(source).text);
    extra.texts[EXTRA_TLB] = store_string(store, data_source_tlb(source).text);
    extra.texts[EXTRA_SNOOP] = store_string(store, data_source_snoop(source).text);
    extra.texts[EXTRA_LOCK] = store_string(store, data_source_lock(source));
    if (record->sample.address)
        name_data(extras, thread, record->sample.address, &extra);
    return store_extra(store, extra);
}
