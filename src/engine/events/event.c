#include "engine/events/event.h"

#include "base/text.h"

#include <string.h>

void event_init(struct event *event)
{
    *event =
        (struct event){.name = xstrdup(""), .kind = xstrdup(""), .unit = xstrdup(""), .scale = 1};
}

void event_deinit(struct event *event)
{
    VEC_FOR_EACH (instance, &event->instances) {
        free(instance->pmu);
        number_set_deinit(&instance->cpus);
    }
    VEC_FREE(&event->instances);
    free(event->name);
    free(event->kind);
    free(event->filter);
    free(event->unit);
    *event = (struct event){0};
}

struct event_instance *event_add_instance(struct event *event, const char *pmu, uint32_t type,
                                          uint64_t config)
{
    VEC_PUSH(&event->instances, (struct event_instance){
                                    .attr = {.type = type, .config = config, .exclude_guest = 1},
                                    .pmu = xstrdup(pmu),
                                });
    return &VEC_LAST(&event->instances);
}

void event_set_text(char **field, const char *text)
{
    char *copy = xstrdup(text);
    free(*field);
    *field = copy;
}

void event_choose_levels(struct event *event, const char *letters)
{
    if (!strpbrk(letters, "ukh"))
        return;
    event->modes_chosen = true;
    VEC_FOR_EACH (instance, &event->instances) {
        instance->attr.exclude_user = !strchr(letters, 'u');
        instance->attr.exclude_kernel = !strchr(letters, 'k');
        instance->attr.exclude_hv = !strchr(letters, 'h');
    }
}

char *event_name_at_level(const struct event *event, const char *letter)
{
    const char *colon = strrchr(event->name, ':');
    bool has_modifiers =
        text_ends_with(event->name, "/") || (colon && !colon[1 + strspn(colon + 1, "pPIDeW")]);
    return xasprintf("%s%s%s", event->name, has_modifiers ? "" : ":", letter);
}

void event_list_deinit(struct event_list *list)
{
    VEC_FOR_EACH (event, &list->events)
        event_deinit(event);
    VEC_FREE(&list->events);
}

struct error *event_list_filter(struct event_list *list, size_t first, const char *filter)
{
    bool applied = false;
    for (size_t i = first; i < list->events.count; i++) {
        struct event *event = &list->events.items[i];
        if (!event->instances.count || event->instances.items[0].attr.type != PERF_TYPE_TRACEPOINT)
            continue;
        SCOPED(free) char *earlier = event->filter;
        event->filter = earlier ? xasprintf("(%s) && (%s)", earlier, filter) : xstrdup(filter);
        applied = true;
    }
    return applied ? NULL
                   : error_usage("a filter must follow an -e that names a tracepoint, such as "
                                 "-e syscalls:sys_enter_write");
}
