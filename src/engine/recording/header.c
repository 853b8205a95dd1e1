#include "engine/recording/header.h"

#include "engine/events/generic.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OLDEST_HEADER_SIZE = 72, HEADER_SIZE = 104, FEATURE_BITS = 256, MAX_ATTR_SIZE = 4096 };

struct section {
    uint64_t offset, size;
};

struct header_file {
    int fd;
    uint64_t size;
    struct arena *arena;
};

void header_deinit(struct header *header)
{
    VEC_FREE(&header->events);
    map_deinit(&header->event_by_id);
    map_deinit(&header->tracepoint_names);
    buffer_deinit(&header->build_ids);
    arena_deinit(&header->arena);
}

bool header_has_magic(const void *bytes, size_t size)
{
    return size >= 8 && (!memcmp(bytes, "PERFILE2", 8) || !memcmp(bytes, "2ELIFREP", 8) ||
                         !memcmp(bytes, "PERFFILE", 8));
}

static struct error *cut_in_header(const char *name)
{
    return error_new("%s is cut short inside its header, so it holds no samples", name);
}

struct error *header_identify(struct header *header, struct cursor start, const char *name)
{
    if (!start.left)
        return error_new("%s is empty", name);
    if (!header_has_magic(start.at, start.left))
        return error_new("%s is not a perf.data file", name);
    cursor_u64(&start);
    uint64_t size = cursor_u64(&start);
    if (start.failed)
        return cut_in_header(name);
    if (size > UINT16_MAX && __builtin_bswap64(size) <= UINT16_MAX)
        return error_hint(
            error_new("%s is from a %s-endian machine, and ptop reads only its own byte order",
                      name, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "big" : "little"),
            "fold its stacks with perf script, and open those");
    if (size != PIPE_HEADER_SIZE && (size < OLDEST_HEADER_SIZE || size > UINT16_MAX))
        return error_new("%s is damaged: its header cannot have %" PRIu64 " bytes", name, size);
    header->is_pipe = size == PIPE_HEADER_SIZE;
    return NULL;
}

int header_find_event(const struct header *header, uint64_t id)
{
    const union map_value *index = map_find(&header->event_by_id, id);
    return index ? (int)index->number : -1;
}

static bool add_event(struct header *header, struct cursor attr, struct cursor ids)
{
    if (attr.left < PERF_ATTR_SIZE_VER0 || header->events.count == HEADER_MAX_EVENTS ||
        header->event_by_id.count + ids.left / sizeof(uint64_t) > HEADER_MAX_IDS)
        return false;
    struct recorded_event event = {0};
    memcpy(&event.attr, attr.at, MIN(attr.left, sizeof event.attr));
    size_t index = VEC_PUSH(&header->events, event);
    while (ids.left >= sizeof(uint64_t))
        map_at(&header->event_by_id, cursor_u64(&ids))->number = index;
    return true;
}

const char *header_event_name(struct header *header, size_t index)
{
    const struct recorded_event *event = &header->events.items[index];
    const struct perf_event_attr *attr = &event->attr;
    if (event->name && *event->name)
        return event->name;
    const char *tracepoint = map_pointer(&header->tracepoint_names, attr->config);
    if (attr->type == PERF_TYPE_TRACEPOINT && tracepoint)
        return tracepoint;
    const char *modes = attr->exclude_kernel ? ":u" : attr->exclude_user ? ":k" : "";
    /* On hybrid CPUs the upper half of the config names a PMU. */
    uint64_t config = attr->type == PERF_TYPE_RAW ? attr->config : attr->config & UINT32_MAX;
    struct generic_event generic;
    for (size_t i = 0; generic_event_at(i, &generic); i++)
        if (generic.type == attr->type && generic.config == config && !generic.tool)
            return arena_printf(&header->arena, "%s%s", generic.name, modes);
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return arena_printf(&header->arena, "tracepoint %" PRIu64, config);
    return arena_printf(&header->arena, "type %" PRIu32 " config %#" PRIx64 "%s", attr->type,
                        (uint64_t)attr->config, modes);
}

static void name_events(struct header *header, struct cursor in)
{
    uint32_t count = cursor_u32(&in), attr_size = cursor_u32(&in);
    for (uint32_t i = 0; i < count && !in.failed; i++) {
        cursor_take(&in, attr_size);
        uint32_t id_count = cursor_u32(&in);
        const char *name = feature_string(&in);
        struct cursor ids = cursor_split(&in, (uint64_t)id_count * sizeof(uint64_t));
        int by_id = id_count ? header_find_event(header, cursor_u64(&ids)) : -1;
        size_t index = by_id >= 0 ? (size_t)by_id : i;
        if (!in.failed && index < header->events.count)
            header->events.items[index].name = name;
    }
}

static void group_events(struct header *header, struct cursor in)
{
    for (uint32_t left = cursor_u32(&in); left && !in.failed; left--) {
        const char *name = feature_string(&in);
        uint32_t leader = cursor_u32(&in), size = cursor_u32(&in);
        if (!in.failed && (uint64_t)leader + MAX(size, 1) <= header->events.count) {
            header->events.items[leader].group_name = name;
            header->events.items[leader].group_size = size;
        }
    }
}

/* `content` lies in the header's arena. */
static void set_feature(struct header *header, uint64_t feature, struct cursor content)
{
    header->features[feature] = content;
    if (feature == FEATURE_EVENT_NAMES)
        name_events(header, content);
    else if (feature == FEATURE_GROUPS)
        group_events(header, content);
    else if (feature == FEATURE_BUILD_IDS)
        buffer_add(&header->build_ids, content.at, content.left);
}

static void name_tracepoints(struct header *header, struct cursor in)
{
    enum { NAME_SIZE = 64 };
    while (in.left > sizeof(uint64_t)) {
        uint64_t config = cursor_u64(&in);
        struct cursor name = cursor_split(&in, MIN(in.left, NAME_SIZE));
        map_at(&header->tracepoint_names, config)->pointer =
            arena_strdup(&header->arena, cursor_string(&name));
    }
}

/* A failed cursor if the section is not all there. */
static struct cursor load(const struct header_file *file, struct section section)
{
    if (section.offset > file->size || section.size > file->size - section.offset ||
        section.size > HEADER_MAX_FEATURE_BYTES || file->arena->bytes > HEADER_MAX_FEATURE_BYTES)
        return (struct cursor){.failed = true};
    void *bytes = arena_alloc(file->arena, section.size + 1);
    ssize_t size = pread(file->fd, bytes, section.size, (off_t)section.offset);
    return cursor_slice(cursor_over(bytes, size < 0 ? 0 : (size_t)size), 0, section.size);
}

static struct section take_section(struct cursor *in)
{
    struct section section;
    cursor_read(in, &section, sizeof section);
    return section;
}

static struct error *read_events(struct header *header, const struct header_file *file,
                                 struct section section, uint64_t entry_size, const char *name)
{
    if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) || entry_size > MAX_ATTR_SIZE ||
        section.size < entry_size)
        return error_new("%s is damaged: it describes no event", name);
    if (section.size / entry_size > HEADER_MAX_EVENTS)
        return error_new("%s has more than %d events", name, HEADER_MAX_EVENTS);
    struct cursor in = load(file, section);
    while (in.left >= entry_size) {
        struct cursor attr = cursor_split(&in, entry_size - sizeof(struct section));
        struct section of_ids = take_section(&in);
        if (of_ids.size <= file->size &&
            header->event_by_id.count + of_ids.size / sizeof(uint64_t) > HEADER_MAX_IDS)
            return error_new("%s has more than %d ids of events", name, HEADER_MAX_IDS);
        struct cursor ids = load(file, of_ids);
        if (ids.failed || !add_event(header, attr, ids))
            return error_new("%s is damaged: the ids of an event lie outside it", name);
    }
    return in.failed ? cut_in_header(name) : NULL;
}

static void read_features(struct header *header, const struct header_file *file,
                          const uint8_t *bits)
{
    struct section place = {header->data_offset + header->data_size, sizeof place};
    for (unsigned feature = 0; feature < FEATURE_BITS; feature++) {
        if (!(bits[feature / 8] >> feature % 8 & 1))
            continue;
        struct cursor locator = load(file, place);
        struct section section = take_section(&locator);
        place.offset += sizeof place;
        if (locator.failed || section.offset > file->size ||
            section.size > file->size - section.offset) {
            header->is_cut = true;
        } else if (feature < FEATURE_COUNT) {
            struct cursor content = load(file, section);
            if (!content.failed)
                set_feature(header, feature, content);
        }
    }
}

struct error *header_read(struct header *header, int fd, const char *name)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_errno(errno, "cannot read %s", name);
    struct header_file file = {fd, (uint64_t)status.st_size, &header->arena};
    struct cursor in = load(&file, (struct section){0, MIN(file.size, HEADER_SIZE)});
    cursor_u64(&in);
    uint64_t header_size = cursor_u64(&in), entry_size = cursor_u64(&in);
    struct section events = take_section(&in), data = take_section(&in);
    struct section tracepoints = take_section(&in);
    const uint8_t *bits = header_size >= HEADER_SIZE ? cursor_take(&in, FEATURE_BITS / 8) : NULL;
    if (in.failed)
        return cut_in_header(name);
    TRY(read_events(header, &file, events, entry_size, name));
    name_tracepoints(header, load(&file, tracepoints));

    header->data_offset = MIN(data.offset, file.size);
    uint64_t room = file.size - header->data_offset;
    header->is_unfinished = !data.size;
    header->is_cut = data.size > room;
    header->data_size = data.size ? MIN(data.size, room) : room;
    if (bits && !header->is_unfinished && !header->is_cut)
        read_features(header, &file, bits);
    return NULL;
}

static struct cursor keep(struct header *header, struct cursor in)
{
    void *copy = arena_alloc(&header->arena, in.left + 1);
    size_t size = in.left;
    cursor_read(&in, copy, size);
    return cursor_over(copy, size);
}

static void update_event(struct header *header, struct cursor *in)
{
    enum { UNIT, SCALE, NAME, CPUS };
    uint64_t kind = cursor_u64(in);
    int index = header_find_event(header, cursor_u64(in));
    if (index < 0)
        return;
    struct recorded_event *event = &header->events.items[index];
    if (kind == UNIT || kind == NAME)
        *(kind == UNIT ? &event->unit : &event->name) =
            arena_strndup(&header->arena, (const char *)in->at, in->left);
    else if (kind == SCALE)
        cursor_read(in, &event->scale, sizeof event->scale);
    else if (kind == CPUS)
        event->cpu_map = keep(header, *in);
}

bool header_wants_record(uint32_t type)
{
    return type == TOOL_RECORD_ATTR || type == TOOL_RECORD_FEATURE ||
           type == TOOL_RECORD_EVENT_TYPE || type == TOOL_RECORD_EVENT_UPDATE ||
           type == TOOL_RECORD_BUILD_ID;
}

bool header_take_record(struct header *header, const void *bytes, size_t size)
{
    if (header->arena.bytes + header->build_ids.size > 2 * (size_t)HEADER_MAX_FEATURE_BYTES)
        return false;
    struct cursor in = cursor_over(bytes, size);
    struct perf_event_header record;
    cursor_read(&in, &record, sizeof record);
    if (record.type == TOOL_RECORD_ATTR) {
        struct cursor size_field = cursor_slice(in, offsetof(struct perf_event_attr, size), 4);
        uint32_t attr_size = cursor_u32(&size_field);
        struct cursor attr = cursor_split(&in, attr_size ? attr_size : PERF_ATTR_SIZE_VER0);
        return add_event(header, attr, in);
    }
    if (record.type == TOOL_RECORD_FEATURE) {
        uint64_t feature = cursor_u64(&in);
        if (feature < FEATURE_COUNT)
            set_feature(header, feature, keep(header, in));
    } else if (record.type == TOOL_RECORD_EVENT_TYPE) {
        name_tracepoints(header, in);
    } else if (record.type == TOOL_RECORD_EVENT_UPDATE) {
        update_event(header, &in);
    } else if (record.type == TOOL_RECORD_BUILD_ID) {
        buffer_add(&header->build_ids, bytes, size);
    }
    return !in.failed;
}
