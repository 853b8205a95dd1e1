#include "cli/config.h"

#include "base/text.h"
#include "base/typed_file.h"
#include "cli/commands.h"
#include "cli/libraries.h"
#include "ui/input/keymap.h"

#include <ctype.h>
#include <ini.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct reading {
    const struct command *command;
    void *settings;
    const struct map *given;
    const char *folder;
    const char *rest; /* of the file's text */
    int line;
    struct error *error; /* the first, which is on the present line */
};

struct setting {
    const struct option_spec *spec; /* NULL when there is none */
    size_t offset;
};

static struct setting setting_of(const struct command *command, const char *name)
{
    for (const struct option_group *group = command->groups; group && group->specs; group++)
        for (const struct option_spec *spec = group->specs; spec->name; spec++)
            if (strcasecmp(spec->name, name) == 0)
                return (struct setting){spec, group->offset + spec->offset};
    return (struct setting){0};
}

static const char *section_of(const struct command *command)
{
    return *command->name ? command->name : "live";
}

/* The flag that a name stands for. Outside a section that is the live screen's, if it has one. */
static const struct option_spec *spec_named(const struct command *owner, const char *name)
{
    const struct option_spec *spec = setting_of(owner ? owner : &live_command, name).spec;
    for (const struct command *const *other = commands; !owner && !spec && *other; other++)
        spec = setting_of(*other, name).spec;
    return spec;
}

static struct error *unknown_setting(const struct command *owner, const char *name)
{
    struct nearest_word nearest = {.typed = name};
    for (const struct command *const *command = commands; *command; command++)
        for (const struct option_group *group = (*command)->groups; group && group->specs; group++)
            for (const struct option_spec *spec = group->specs; spec->name; spec++)
                if (!owner || owner == *command)
                    nearest_word_offer(&nearest, spec->name);
    if (nearest.best)
        return error_usage("unknown setting '%s'; did you mean '%s'?", name, nearest.best);
    return error_usage("unknown setting '%s'; the settings are the long flags of --help", name);
}

/* Settings point at their values for as long as the program runs, as they do into argv. */
static const char *lasting(const char *text)
{
    char *copy =
        mmap(NULL, strlen(text) + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        out_of_memory();
    return strcpy(copy, text);
}

static bool is_one_of(const char *word, const char *const words[4])
{
    for (size_t i = 0; i < 4; i++)
        if (strcasecmp(word, words[i]) == 0)
            return true;
    return false;
}

static bool is_given(const struct reading *reading, struct setting setting)
{
    return setting.spec && map_find(reading->given, setting.offset);
}

/* Whether the command line sets the same thing, be it by another flag. */
static bool is_overruled(const struct reading *reading, struct setting setting)
{
    static const char *const rivals[] = {"freq", "count"};
    for (size_t i = 0; i < ARRAY_LENGTH(rivals); i++)
        if (strcmp(setting.spec->name, rivals[i]) == 0 &&
            is_given(reading, setting_of(reading->command, rivals[!i])))
            return true;
    return is_given(reading, setting);
}

static struct error *set(const struct reading *reading, const struct command *owner,
                         const char *name, const char *value)
{
    static const char *const yes[] = {"yes", "true", "on", "1"}, *const no[] = {"no", "false",
                                                                                "off", "0"};
    const struct option_spec *spec = spec_named(owner, name);
    if (!spec)
        return unknown_setting(owner, name);
    if (!spec->argument && is_one_of(value, no)) {
        SCOPED(free)
        char *opposite =
            strncasecmp(name, "no-", 3) == 0 ? xstrdup(name + 3) : xasprintf("no-%s", name);
        return spec_named(owner, opposite) ? set(reading, owner, opposite, "yes") : NULL;
    }
    if (!spec->argument && !is_one_of(value, yes))
        return error_usage("%s is yes or no, not '%s'", spec->name, value);
    if (spec->argument && *spec->argument != '[' && !*value)
        return error_usage("%s needs a value: %s", spec->name, spec->argument);

    /* A command whose flag of that name means something else is not meant. */
    struct setting setting = setting_of(reading->command, name);
    if ((owner && owner != reading->command) || setting.spec != spec ||
        is_overruled(reading, setting))
        return NULL;
    return error_context(spec->parse((char *)reading->settings + setting.offset,
                                     spec->argument && *value ? lasting(value) : NULL),
                         "%s", spec->name);
}

/* Without quotes, and with "~/" resolved. */
static char *plain_value(const char *value)
{
    size_t length = strlen(value),
           quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    const char *home = text_after(value + quoted, "~/") ? getenv("HOME") : NULL;
    size_t skipped = quoted + (home != NULL);
    return xasprintf("%s%.*s", home ? home : "", (int)(length - skipped - quoted), value + skipped);
}

static struct error *set_keymap(const struct reading *reading, const struct command *owner,
                                const char *value)
{
    SCOPED(free) char *beside = xasprintf("%s/%s", reading->folder, value);
    const char *keymap = *value && access(beside, F_OK) == 0 ? beside : value;
    SCOPED_VALUE(keymap_deinit) struct keymap trial = {0};
    if (*keymap && setting_of(reading->command, "keymap").spec)
        TRY(keymap_load(&trial, keymap));
    return set(reading, owner, "keymap", keymap);
}

static struct error *take_entry(const struct reading *reading, const char *section,
                                const char *name, const char *value)
{
    if (strcasecmp(section, "colors") == 0 || strcasecmp(section, "colours") == 0) {
        SCOPED(free) char *style = xasprintf("%s=%s", name, value);
        return set(reading, NULL, "style", style);
    }
    const struct command *owner = NULL;
    struct nearest_word nearest = {.typed = section};
    nearest_word_offer(&nearest, "colors");
    for (const struct command *const *command = commands; *command; command++) {
        nearest_word_offer(&nearest, section_of(*command));
        if (strcasecmp(section, section_of(*command)) == 0)
            owner = *command;
    }
    if (*section && !owner && nearest.best)
        return error_usage("unknown section [%s]; did you mean [%s]?", section, nearest.best);
    if (*section && !owner)
        return error_usage("unknown section [%s]; use [live], [colors] or a command's name",
                           section);
    return strcasecmp(name, "keymap") == 0 ? set_keymap(reading, owner, value)
                                           : set(reading, owner, name, value);
}

static int handle_entry(void *argument, const char *section, const char *name, const char *value)
{
    struct reading *reading = argument;
    SCOPED(free) char *section_copy = xstrdup(section);
    SCOPED(free) char *flag = xstrdup(name + strspn(name, "-"));
    SCOPED(free) char *plain = plain_value(value);
    for (char *at = flag; (at = strchr(at, '_'));)
        *at = '-';
    reading->error = take_entry(reading, text_trim(section_copy), flag, plain);
    return !reading->error;
}

/* Hands inih a line without its indentation, which it would take to continue the line before,
 * and without a comment after " #". */
static char *next_line(char *out, int size, void *argument)
{
    struct reading *reading = argument;
    if (reading->error || !*reading->rest)
        return NULL;
    reading->line++;
    const char *line = reading->rest + strspn(reading->rest, " \t");
    size_t length = strcspn(line, "\n"), kept = 0;
    reading->rest = line + length + (line[length] != 0);
    while (kept < length &&
           (line[kept] != '#' || (kept && !isblank((unsigned char)line[kept - 1]))))
        kept++;
    if (kept + 2 > (size_t)size) {
        reading->error = error_usage("the line is longer than %d bytes", size - 2);
        return NULL;
    }
    snprintf(out, (size_t)size, "%.*s\n", (int)kept, line);
    return out;
}

static char *config_folder(void)
{
    const char *base = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (base && *base == '/')
        return xasprintf("%s/ptop", base);
    return home ? xasprintf("%s/.config/ptop", home) : NULL;
}

struct error *config_apply(const struct command *command, void *settings, const struct map *given)
{
    SCOPED(free) char *folder = config_folder();
    SCOPED(free) char *path = folder ? xasprintf("%s/config", folder) : NULL;
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return NULL;
    /* Flags can run commands and write files, so root must not take them from another user. */
    if (status.st_uid != geteuid() && status.st_uid != 0) {
        error_print(error_new("%s is ignored, because another user owns it", path));
        return NULL;
    }
    SCOPED(free) char *text = NULL;
    TRY(typed_file_read(path, &text));
    TRY(libraries_load());
    struct reading reading = {command, settings, given, folder, text};
    int bad_line = ini_parse_stream(next_line, &reading, handle_entry, &reading);
    if (bad_line && (!reading.error || bad_line < reading.line)) {
        SCOPED(error_destroy) struct error *later = reading.error;
        return error_usage("%s:%d: write 'NAME = VALUE' or '[SECTION]'", path, bad_line);
    }
    return error_context(reading.error, "%s:%d", path, reading.line);
}
