/* The features that ptop itself needs. */
#include "base/number.h"
#include "engine/recording/header.h"

const char *feature_string(struct cursor *in)
{
    struct cursor padded = cursor_split(in, cursor_u32(in));
    return cursor_string(&padded);
}

const char *header_text(const struct header *header, enum feature feature)
{
    struct cursor in = header->features[feature];
    const char *text = feature_string(&in);
    return *text ? text : NULL;
}

void header_command_line(const struct header *header, size_t first, struct buffer *out)
{
    struct cursor in = header->features[FEATURE_COMMAND_LINE];
    for (size_t i = 0, count = cursor_u32(&in); i < count && !in.failed; i++) {
        const char *word = feature_string(&in);
        if (i >= first)
            buffer_printf(out, "%s%s", i > first ? " " : "", word);
    }
}

uint32_t header_cpu_count(const struct header *header)
{
    struct cursor in = header->features[FEATURE_CPU_COUNTS];
    uint32_t available = cursor_u32(&in), online = cursor_u32(&in);
    return MIN(MIN(available, online), HEADER_MAX_CPUS);
}

/* Sets one field of each place in a list of CPUs. */
static void place_cpus(cpu_places *places, const char *list, size_t field, uint32_t value)
{
    SCOPED_VALUE(number_set_deinit) struct number_set cpus = {0};
    error_destroy(number_set_parse(&cpus, list));
    NUMBER_SET_FOR_EACH (cpu, &cpus) {
        if ((size_t)cpu >= places->count)
            break;
        memcpy((char *)&places->items[cpu] + field, &value, sizeof value);
    }
}

static void skip_strings(struct cursor *in)
{
    for (uint32_t left = cursor_u32(in); left && !in->failed; left--)
        feature_string(in);
}

static void read_topology(struct cursor in, cpu_places *places)
{
    /* Files from before Linux 4.4 only list the CPUs of each socket. */
    for (uint32_t i = 0, count = cursor_u32(&in); i < MIN(count, places->count) && !in.failed; i++)
        place_cpus(places, feature_string(&in), offsetof(struct cpu_place, socket), i);
    skip_strings(&in);
    if (in.left < places->count * 2 * sizeof(uint32_t))
        return;
    VEC_FOR_EACH (place, places) {
        place->core = (int32_t)cursor_u32(&in);
        place->socket = (int32_t)cursor_u32(&in);
    }
    skip_strings(&in);
    if (in.left < places->count * sizeof(uint32_t))
        return;
    VEC_FOR_EACH (place, places)
        place->die = (int32_t)cursor_u32(&in);
}

cpu_places header_cpu_places(const struct header *header)
{
    struct cursor in = header->features[FEATURE_CPU_COUNTS];
    cpu_places places = {0};
    for (uint32_t count = cursor_u32(&in); places.count < MIN(count, HEADER_MAX_CPUS);)
        VEC_PUSH(&places, {-1, -1, -1, -1});
    read_topology(header->features[FEATURE_CPU_TOPOLOGY], &places);
    in = header->features[FEATURE_NUMA_TOPOLOGY];
    for (uint32_t i = 0, count = cursor_u32(&in); i < MIN(count, places.count) && !in.failed; i++) {
        uint32_t node = cursor_u32(&in);
        cursor_take(&in, 2 * sizeof(uint64_t));
        place_cpus(&places, feature_string(&in), offsetof(struct cpu_place, node), node);
    }
    return places;
}
