/* `ptop list` */
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/stat/stat.h"
#include "engine/events/catalog.h"
#include "engine/events/open.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define AS_NAMES(id, word, title) {word, title},
static const struct {
    const char *word, *title;
} families[] = {EVENT_FAMILIES(AS_NAMES)};

struct listing {
    const struct event_host *host;
    bool names_only;
    bool wanted[EVENT_FAMILY_COUNT];
    string_list patterns;
    size_t shown;
};

static bool matches(const struct listing *listing, const struct catalog_entry *entry)
{
    VEC_FOR_EACH (pattern, &listing->patterns)
        if (fnmatch(*pattern, entry->name, FNM_CASEFOLD) == 0 ||
            strcasestr(entry->name, *pattern) || strcasestr(entry->alias, *pattern))
            return true;
    return !listing->patterns.count;
}

/* Only opening a generic event tells whether the machine has it. One that is forbidden may well
 * be there, so it is listed. */
static bool exists(const struct event_host *host, const struct catalog_entry *entry)
{
    if (entry->family != FAMILY_HARDWARE && entry->family != FAMILY_CACHE)
        return true;
    SCOPED_VALUE(event_list_deinit) struct event_list list = {0};
    error_destroy(event_list_parse(&list, host, entry->name));
    VEC_FOR_EACH (event, &list.events) {
        VEC_FOR_EACH (instance, &event->instances) {
            instance->attr.disabled = 1;
            SCOPED(close)
            int fd = event_open(host, &instance->attr, (struct event_place){0, -1, -1}, false);
            if (fd >= 0 || !event_is_unsupported(errno))
                return true;
        }
    }
    return false;
}

static void print_entry(const struct listing *listing, const struct catalog_entry *entry)
{
    bool has_alias = *entry->alias && entry->family != FAMILY_PMU;
    SCOPED(free)
    char *names =
        xasprintf("%s%s%s", entry->name, has_alias ? " or " : "", has_alias ? entry->alias : "");
    SCOPED(free)
    char *line = listing->names_only ? xstrdup(entry->name)
                 : *entry->help      ? xasprintf("  %-40s %s", names, entry->help)
                                     : xasprintf("  %s", names);
    SCOPED(free) char *clean = text_clean(line);
    puts(clean);
}

static void list_family(struct listing *listing, enum event_family family)
{
    SCOPED_VALUE(catalog_deinit) struct catalog catalog = {0};
    struct error *error = catalog_add(&catalog, listing->host, family);
    size_t before = listing->shown;
    VEC_FOR_EACH (entry, &catalog.entries) {
        if (!matches(listing, entry) || !exists(listing->host, entry))
            continue;
        if (listing->shown++ == before && !listing->names_only)
            printf("%s%s:\n", before ? "\n" : "", families[family].title);
        print_entry(listing, entry);
    }
    if (!error && family == FAMILY_HARDWARE && listing->shown == before && !listing->patterns.count)
        error = error_new("this machine has no hardware counters");
    if (listing->names_only) {
        error_destroy(error);
    } else if (error) {
        fflush(stdout);
        error_print(error);
    }
}

int list_main(const struct event_host *host, int argc, char **argv)
{
    struct listing listing = {.host = host};
    char **words;
    struct error *error = options_parse(&list_command, argc, argv, &listing, &words);
    if (error)
        return error_print(error);
    bool has_family = false;
    for (; *words; words++) {
        enum event_family family = 0;
        while (family < EVENT_FAMILY_COUNT && strcasecmp(*words, families[family].word) != 0 &&
               strcasecmp(*words, families[family].title) != 0)
            family++;
        if (family < EVENT_FAMILY_COUNT)
            has_family = listing.wanted[family] = true;
        else
            string_list_add(&listing.patterns, *words);
    }
    for (enum event_family family = 0; family < EVENT_FAMILY_COUNT; family++)
        if (!has_family || listing.wanted[family])
            list_family(&listing, family);
    if (!listing.shown && listing.patterns.count)
        error = error_new("no event of this machine matches '%s'; 'ptop list' shows them all",
                          listing.patterns.items[0]);
    else if (fflush(stdout) != 0)
        error = error_errno(errno, "cannot write to stdout");
    string_list_deinit(&listing.patterns);
    return error ? error_print(error) : 0;
}

static int run(int argc, char **argv)
{
    return list_main(&real_host, argc, argv);
}

static const struct option_spec options[] = {
    {"raw-dump", 0, NULL, option_set_true, offsetof(struct listing, names_only),
     "print only the names"},
    {0},
};

const struct command list_command = {
    .name = "list",
    .arguments = "[hw|cache|sw|tool|pmu|model|tracepoint] [TEXT|GLOB]...",
    .summary = "Show the events that this machine has.",
    .groups = (const struct option_group[]){{"Output", options, 0}, {0}},
    .needs_no_libraries = true,
    .run = run,
};
