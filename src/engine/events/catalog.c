#include "engine/events/catalog.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/events/generic.h"
#include "engine/events/pfm.h"
#include "engine/events/pmu.h"
#include "engine/events/tracefs.h"

#include <string.h>

void catalog_deinit(struct catalog *catalog)
{
    VEC_FREE(&catalog->entries);
    arena_deinit(&catalog->arena);
}

static void add(struct catalog *catalog, enum event_family family, const char *name,
                const char *alias, const char *help)
{
    struct arena *arena = &catalog->arena;
    VEC_PUSH(&catalog->entries, (struct catalog_entry){family, arena_strdup(arena, name),
                                                       arena_strdup(arena, alias ? alias : ""),
                                                       arena_strdup(arena, help ? help : "")});
}

static enum event_family family_of(const struct generic_event *event)
{
    return event->tool                         ? FAMILY_TOOL
           : event->type == PERF_TYPE_SOFTWARE ? FAMILY_SOFTWARE
           : event->type == PERF_TYPE_HW_CACHE ? FAMILY_CACHE
                                               : FAMILY_HARDWARE;
}

static void add_pmu_events(struct catalog *catalog, const struct event_host *host)
{
    SCOPED_VALUE(string_list_deinit) string_list pmus = {0};
    host_list(host, &pmus, PMU_FOLDER);
    VEC_FOR_EACH (pmu, &pmus) {
        SCOPED_VALUE(string_list_deinit) string_list names = {0};
        pmu_event_names(host, *pmu, &names);
        VEC_FOR_EACH (name, &names) {
            SCOPED(free) char *whole = xasprintf("%s/%s/", *pmu, *name);
            SCOPED(free) char *terms = host_value(host, PMU_FOLDER "/%s/events/%s", *pmu, *name);
            add(catalog, FAMILY_PMU, whole, *name, terms);
        }
    }
}

static void add_model_event(void *catalog, const char *name, const char *help)
{
    add(catalog, FAMILY_MODEL, name, NULL, help);
}

static struct error *add_tracepoints(struct catalog *catalog, const struct event_host *host)
{
    SCOPED(close) int events_fd = -1;
    TRY(tracefs_open(host, &events_fd));
    SCOPED_VALUE(string_list_deinit) string_list names = {0};
    tracefs_find(events_fd, "*", "*", &names);
    names_sort(&names, 0);
    VEC_FOR_EACH (name, &names)
        add(catalog, FAMILY_TRACEPOINT, *name, NULL, NULL);
    return NULL;
}

struct error *catalog_add(struct catalog *catalog, const struct event_host *host,
                          enum event_family family)
{
    struct generic_event event;
    switch (family) {
    case FAMILY_PMU:
        add_pmu_events(catalog, host);
        return NULL;
    case FAMILY_MODEL:
        pfm_list(add_model_event, catalog);
        return pfm_absence() ? error_new("%s", pfm_absence()) : NULL;
    case FAMILY_TRACEPOINT:
        return add_tracepoints(catalog, host);
    default:
        for (size_t i = 0; generic_event_at(i, &event); i++)
            if (family_of(&event) == family)
                add(catalog, family, event.name, event.alias, event.help);
        return NULL;
    }
}

struct candidate {
    const char *word;
    size_t distance, order;
};

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->distance != b->distance ? COMPARE(a->distance, b->distance)
                                      : COMPARE(a->order, b->order);
}

char *suggest_words(const char *typed, const string_list *words)
{
    enum { MOST = 3, SHORTEST_PART = 3 };
    SCOPED(vec) VEC(struct candidate) near = {0};
    size_t length = strlen(typed);
    VEC_FOR_EACH (word, words) {
        /* A tracepoint may have been typed without its system. */
        const char *colon = strchr(typed, ':') ? NULL : strchr(*word, ':');
        struct nearest_word nearest = {.typed = typed};
        nearest_word_offer(&nearest, colon ? colon + 1 : *word);
        if (nearest.best && nearest.distance < length)
            VEC_PUSH(&near, (struct candidate){*word, nearest.distance, near.count});
        else if (length >= SHORTEST_PART && strcasestr(*word, typed))
            VEC_PUSH(&near, (struct candidate){*word, length, near.count});
    }
    if (!near.count)
        return NULL;
    VEC_SORT(&near, compare_candidates);
    size_t count = 1;
    while (count < MIN(near.count, MOST) &&
           near.items[count].distance <= near.items[0].distance + 1)
        count++;
    struct buffer text = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&text, "%s%s",
                      !i              ? "did you mean "
                      : i + 1 < count ? ", "
                                      : " or ",
                      near.items[i].word);
    buffer_add_char(&text, '?');
    return buffer_release(&text);
}

char *suggest_events(const struct event_host *host, const char *typed)
{
    SCOPED_VALUE(catalog_deinit) struct catalog catalog = {0};
    SCOPED_VALUE(string_list_deinit) string_list words = {0};
    for (enum event_family family = 0; family < EVENT_FAMILY_COUNT; family++)
        error_destroy(catalog_add(&catalog, host, family));
    VEC_FOR_EACH (entry, &catalog.entries) {
        bool alias_is_nearer =
            *entry->alias && text_distance(typed, entry->alias) < text_distance(typed, entry->name);
        const char *word = alias_is_nearer ? entry->alias : entry->name;
        struct generic_event same;
        if (entry->family < FAMILY_PMU || !generic_event_find(word, &same))
            string_list_add(&words, word);
    }
    return suggest_words(typed, &words);
}
