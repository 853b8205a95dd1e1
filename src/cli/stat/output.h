/* Where and how `ptop stat` prints. */
#pragma once

#include "cli/stat/settings.h"

struct stat_output {
    const struct output_settings *settings;
    struct stat_style style;
    int fd;
    bool is_own_file;
    time_t started;
    struct stat_printer *printer; /* once there is a log */
    struct buffer text;
};

/* Opens the file, but leaves what is in it until there is something to print. Call
 * stat_output_deinit after a failure too. */
struct error *stat_output_init(struct stat_output *output, const struct output_settings *settings);
void stat_output_deinit(struct stat_output *output);

/* Every call must give the same log. */
struct error *stat_output_interval(struct stat_output *output, const struct counter_log *log,
                                   const struct counter_interval *interval);
struct error *stat_output_totals(struct stat_output *output, const struct counter_log *log);

/* Prints a line on stderr, unless that would land among CSV or JSON. */
void stat_output_note(const struct stat_output *output, const char *note);
