#include "cli/stat/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool locale_groups_digits(void)
{
    /* Looking a locale up takes a twentieth of a short run, and these two never group. */
    const char *all = getenv("LC_ALL"), *numeric = getenv("LC_NUMERIC");
    const char *name = all && *all ? all : numeric && *numeric ? numeric : getenv("LANG");
    if (!name || strncmp(name, "C.", 2) == 0)
        return false;
    locale_t locale = newlocale(LC_NUMERIC_MASK, "", NULL);
    bool groups = locale && *nl_langinfo_l(THOUSEP, locale);
    if (locale)
        freelocale(locale);
    return groups;
}

static bool shows_colour(int fd)
{
    const char *off = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(off && *off) && terminal && strcmp(terminal, "dumb") != 0 && isatty(fd);
}

static struct error *open_destination(struct stat_output *output,
                                      const struct output_settings *settings)
{
    if (settings->path && settings->log_fd)
        return error_usage("-o and --log-fd do not go together; drop one");
    if (settings->log_fd) {
        output->fd = (int)MIN(settings->log_fd, INT32_MAX);
        int flags = fcntl(output->fd, F_GETFL);
        if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY)
            return error_usage(
                "--log-fd %d is not open for writing; add %d>FILE to the command line", output->fd,
                output->fd);
        if (settings->append)
            lseek(output->fd, 0, SEEK_END);
    } else if (settings->path && strcmp(settings->path, "-") == 0) {
        output->fd = STDOUT_FILENO;
    } else if (settings->path) {
        TRY(file_open_in_place(settings->path, O_CREAT | O_APPEND, &output->fd));
        output->is_own_file = true;
    }
    return NULL;
}

struct error *stat_output_init(struct stat_output *output, const struct output_settings *settings)
{
    *output = (struct stat_output){settings, settings->style, STDERR_FILENO, .started = time(NULL)};
    struct stat_style *style = &output->style;
    if (style->separator && style->json)
        return error_usage("-x and -j do not go together; drop one");
    TRY(open_destination(output, settings));
    style->metric_only = settings->metric_only == CHOICE_YES;
    if (stat_style_is_table(style)) {
        style->group_digits = settings->big_numbers == CHOICE_UNSET
                                  ? locale_groups_digits()
                                  : settings->big_numbers == CHOICE_YES;
        style->colour = shows_colour(output->fd);
    }
    return NULL;
}

void stat_output_deinit(struct stat_output *output)
{
    if (output->is_own_file)
        close(output->fd);
    if (output->printer)
        stat_printer_destroy(output->printer);
    buffer_deinit(&output->text);
}

static struct error *cannot_write(const struct stat_output *output)
{
    return error_errno(errno, "cannot write %s",
                       output->is_own_file ? output->settings->path : "the counts");
}

static struct error *begin(struct stat_output *output, const struct counter_log *log)
{
    if (output->printer)
        return NULL;
    output->printer = stat_printer_create(log, &output->style);
    if (!output->is_own_file)
        return NULL;
    struct stat status;
    if (!output->settings->append && fstat(output->fd, &status) == 0 && S_ISREG(status.st_mode) &&
        ftruncate(output->fd, 0) != 0)
        return cannot_write(output);
    char date[32];
    if (!output->style.json)
        buffer_printf(&output->text, "# started on %s\n", ctime_r(&output->started, date));
    return NULL;
}

static struct error *flush(struct stat_output *output)
{
    bool written = file_write_all(output->fd, output->text.bytes, output->text.size);
    buffer_truncate(&output->text, 0);
    return written ? NULL : cannot_write(output);
}

struct error *stat_output_interval(struct stat_output *output, const struct counter_log *log,
                                   const struct counter_interval *interval)
{
    if (output->settings->quiet)
        return NULL;
    TRY(begin(output, log));
    stat_print_interval(output->printer, interval, &output->text);
    return flush(output);
}

struct error *stat_output_totals(struct stat_output *output, const struct counter_log *log)
{
    if (output->settings->quiet)
        return NULL;
    TRY(begin(output, log));
    stat_print_totals(output->printer, &output->text);
    return flush(output);
}

void stat_output_note(const struct stat_output *output, const char *note)
{
    bool would_intrude = !stat_style_is_table(&output->style) && output->fd == STDERR_FILENO;
    if (*note && (output->settings->verbosity || !(would_intrude || output->settings->quiet)))
        error_print(error_new("%s", note));
}
