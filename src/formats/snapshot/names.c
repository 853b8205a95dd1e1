/* The sections that describe the run, its code and its threads. */
#include "formats/bounds.h"
#include "formats/snapshot/sections.h"

void section_strings(struct table *table)
{
    struct store *store = table->transfer->store;
    for (size_t i = 0; table_row(table, i, store->strings.count); i++) {
        const char *text = table_text(table, TABLE_ITEM(table, &store->strings, i).text);
        if (table_keeps(table))
            table_define(table, ID_STRING, store_string(store, text));
    }
}

void section_run(struct table *table)
{
    struct store *store = table->transfer->store;
    table_row(table, 0, 1);
    struct store run = *store;
    run.start = table_number(table, run.start, PROFILE_MAX_SUM);
    run.end = table_number(table, run.end, PROFILE_MAX_SUM);
    run.clock_origin = table_number(table, run.clock_origin, UINT64_MAX);
    run.slice_length = table_number(table, run.slice_length, PROFILE_MAX_SUM);
    run.cpu_count = (uint32_t)table_number(table, run.cpu_count, UINT32_MAX);
    table_require(table, run.start <= run.end && run.slice_length);
    if (table_keeps(table))
        *store = run;
}

void section_facts(struct table *table)
{
    struct store *store = table->transfer->store;
    table_require(table, table->row_count <= PROFILE_MAX_NOTES);
    for (size_t i = 0; table_row(table, i, MIN(store->facts.count, PROFILE_MAX_NOTES)); i++) {
        struct fact fact = TABLE_ITEM(table, &store->facts, i);
        fact.name = table_id(table, ID_STRING, fact.name);
        fact.value = table_id(table, ID_STRING, fact.value);
        if (table_keeps(table))
            store_set_fact(store, store_text(store, fact.name), store_text(store, fact.value));
    }
}

void section_notices(struct table *table)
{
    struct store *store = table->transfer->store;
    table_require(table, table->row_count <= PROFILE_MAX_NOTES);
    for (size_t i = 0; table_row(table, i, MIN(store->notices.count, PROFILE_MAX_NOTES)); i++) {
        string_id notice = table_id(table, ID_STRING, TABLE_ITEM(table, &store->notices, i));
        if (table_keeps(table))
            store_notice(store, "%s", store_text(store, notice));
    }
}

void section_events(struct table *table)
{
    struct store *store = table->transfer->store;
    table_require(table, table->row_count <= STORE_MAX_EVENTS);
    for (size_t i = 0; table_row(table, i, store->events.count); i++) {
        struct sampled_event event = TABLE_ITEM(table, &store->events, i);
        event.name = table_id(table, ID_STRING, event.name);
        event.unit = table_id(table, ID_STRING, event.unit);
        event.frequency = table_number(table, event.frequency, UINT64_MAX);
        event.period = table_number(table, event.period, UINT64_MAX);
        event.has_stacks = table_flag(table, event.has_stacks);
        event.is_wall_clock = table_flag(table, event.is_wall_clock);
        event.since = table_number(table, event.since, UINT64_MAX);
        event.has_gaps = table_flag(table, event.has_gaps);
        if (table_keeps(table))
            table_define(table, ID_EVENT, (uint32_t)VEC_PUSH(&store->events, event));
    }
}

void section_objects(struct table *table)
{
    struct store *store = table->transfer->store;
    for (size_t i = 0; table_row(table, i, store->objects.count); i++) {
        struct code_object object = TABLE_ITEM(table, &store->objects, i);
        object.name = table_id(table, ID_STRING, object.name);
        object.path = table_id(table, ID_STRING, object.path);
        object.build_id = table_id(table, ID_STRING, object.build_id);
        object.kind = (enum code_kind)table_number(table, object.kind, CODE_KIND_COUNT - 1);
        object.origin = table_id(table, ID_STRING, object.origin);
        object.advice = table_id(table, ID_STRING, object.advice);
        if (table_keeps(table))
            table_define(table, ID_OBJECT, store_object(store, object));
    }
}

void section_functions(struct table *table)
{
    struct store *store = table->transfer->store;
    for (size_t i = 0; table_row(table, i, store->functions.count); i++) {
        struct function function = TABLE_ITEM(table, &store->functions, i);
        object_id object = table_id(table, ID_OBJECT, function.object);
        string_id name = table_id(table, ID_STRING, function.name);
        string_id short_name = table_id(table, ID_STRING, function.short_name);
        bool ambiguous = table_flag(table, function.ambiguous);
        if (!table_keeps(table))
            continue;
        function_id id = store_function(store, object, name, short_name);
        store->functions.items[id].ambiguous |= ambiguous;
        table_define(table, ID_FUNCTION, id);
    }
}

void section_locations(struct table *table)
{
    struct store *store = table->transfer->store;
    SCOPED(vec) VEC(uint16_t) depths = {0};
    VEC_PUSH(&depths, 0);
    /* LOCATION_NONE is row 0 without being stored. */
    if (table->reading)
        table_define(table, ID_LOCATION, LOCATION_NONE);
    for (size_t i = 0; table_row(table, i, store->locations.count - 1); i++) {
        struct location location = TABLE_ITEM(table, &store->locations, i + 1);
        location.function = table_id(table, ID_FUNCTION, location.function);
        location.file = table_id(table, ID_STRING, location.file);
        location.line = (uint32_t)table_delta(table, location.line, UINT32_MAX);
        location.outer = table_id(table, ID_LOCATION, location.outer);
        if (!table_keeps(table))
            continue;
        location_id id = store_location(store, location);
        table_define(table, ID_LOCATION, id);
        VEC_EXTEND(&depths, (size_t)id + 1);
        depths.items[id] = (uint16_t)(depths.items[location.outer] + 1);
        table_require(table, depths.items[id] <= PROFILE_MAX_INLINE_DEPTH);
    }
}

void section_tasks(struct table *table)
{
    struct store *store = table->transfer->store;
    for (size_t i = 0; table_row(table, i, store->tasks.count); i++) {
        struct task task = TABLE_ITEM(table, &store->tasks, i);
        task.pid = table_int32(table, task.pid);
        task.tid = table_int32(table, task.tid);
        task.comm = table_id(table, ID_STRING, task.comm);
        task.cgroup = table_id(table, ID_STRING, task.cgroup);
        task.file = table_id(table, ID_STRING, task.file);
        if (table_keeps(table))
            table_define(table, ID_TASK, store_task(store, task));
    }
}
