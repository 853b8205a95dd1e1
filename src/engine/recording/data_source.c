#include "engine/recording/data_source.h"

#include "base/memory.h"

#include <linux/perf_event.h>
#include <string.h>

enum { HOPS_SHIFT = 43 };

static void append(struct source_text *to, const char *joint, const char *word)
{
    size_t used = strlen(to->text);
    snprintf(to->text + used, sizeof to->text - used, "%s%s", used ? joint : "", word);
}

/* `names` are those of the bits from the lowest on. */
static struct source_text any_of(uint64_t bits, const char *const *names, size_t count)
{
    struct source_text text = {""};
    for (size_t bit = 0; bit < count; bit++)
        if (bits >> bit & 1)
            append(&text, " or ", names[bit]);
    return text;
}

/* The lowest three bits of a level and of a TLB field are N/A, hit and miss. */
static struct source_text with_outcome(struct source_text text, uint64_t bits)
{
    if (!*text.text)
        append(&text, "", "N/A");
    if (bits & PERF_MEM_LVL_HIT)
        append(&text, " ", "hit");
    else if (bits & PERF_MEM_LVL_MISS)
        append(&text, " ", "miss");
    return text;
}

struct source_text data_source_level(uint64_t source)
{
    static const char *const by_number[16] = {
        NULL,   "L1",       "L2",  "L3",  "L4",        "L2 MHB",  "Memory-side Cache",
        "L0",   "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
        "PMEM",
    };
    static const char *const by_bit[] = {
        "L1",
        "LFB/MAB",
        "L2",
        "L3",
        "Local RAM",
        "Remote RAM (1 hop)",
        "Remote RAM (2 hops)",
        "Remote Cache (1 hop)",
        "Remote Cache (2 hops)",
        "I/O",
        "Uncached",
    };
    static const char *const hops[8] = {NULL, "core, same node", "node, same socket",
                                        "socket, same board", "board"};
    uint64_t bits = source >> PERF_MEM_LVL_SHIFT;
    const char *level = by_number[source >> PERF_MEM_LVLNUM_SHIFT & 15];
    /* Newer kernels say it both ways, and the number says more. */
    if (!level)
        return with_outcome(any_of(bits >> 3, by_bit, ARRAY_LENGTH(by_bit)), bits);
    struct source_text text = {""};
    if (source >> PERF_MEM_REMOTE_SHIFT & 1)
        append(&text, " ", "Remote");
    if (hops[source >> HOPS_SHIFT & 7])
        append(&text, " ", hops[source >> HOPS_SHIFT & 7]);
    append(&text, " ", level);
    return with_outcome(text, bits);
}

struct source_text data_source_tlb(uint64_t source)
{
    static const char *const names[] = {"L1", "L2", "Walker", "Fault"};
    uint64_t bits = source >> PERF_MEM_TLB_SHIFT;
    return with_outcome(any_of(bits >> 3, names, ARRAY_LENGTH(names)), bits);
}

struct source_text data_source_snoop(uint64_t source)
{
    static const char *const names[] = {"None", "Hit", "Miss", "HitM", "Fwd", "Peer"};
    uint64_t bits =
        (source >> PERF_MEM_SNOOP_SHIFT >> 1 & 15) | (source >> PERF_MEM_SNOOPX_SHIFT & 3) << 4;
    return with_outcome(any_of(bits, names, ARRAY_LENGTH(names)), 0);
}

const char *data_source_lock(uint64_t source)
{
    uint64_t bits = source >> PERF_MEM_LOCK_SHIFT;
    return bits & PERF_MEM_LOCK_LOCKED ? "Yes" : bits & PERF_MEM_LOCK_NA || !source ? "N/A" : "No";
}
