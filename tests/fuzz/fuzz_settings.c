/* The configuration file and perf's, and through those the values of flags.
 * The first byte of an input tells which it is. */
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/report/settings.h"
#include "fuzz/fuzz.h"

#include <sys/stat.h>

void fuzz_make_seeds(void)
{
    fuzz_seed_text("1freq = 499\nkeymap = vi\n[colors]\nselected = bold white on 54\n");
    fuzz_seed_text("1[report]\nsort = +comm,sym\nfields = overhead,sample,sym\nhierarchy = no\n");
    fuzz_seed_text("1[report]\ntime = 10%/2,0%-10%\ntime = 1.5,2 3,\npercent-limit = 1.5%\n");
    fuzz_seed_text("1[report]\ncall-graph = fractal,0.5,3,caller\ncolumn-widths = 10,0,20\n");
    fuzz_seed_text("1[report]\ncpu = 0,2-3\ncomms = 'a,b'\ntime-quantum = 10ms\nview = calls\n");
    fuzz_seed_text("2[report]\n\tsort_order = \"dso\" # note\n\tqueue-size = 1.5M\ngroup = off\n");
}

void fuzz_try(struct cursor input)
{
    bool is_ours = cursor_u8(&input) % 2;
    mkdir(".config", 0700);
    mkdir(".config/ptop", 0700);
    fuzz_file(is_ours ? ".config/ptop/config" : ".perfconfig", input);
    SCOPED_VALUE(report_settings_deinit) struct report_settings settings;
    report_settings_init(&settings);
    if (!is_ours)
        report_read_perfconfig(&settings);
    else if (!fuzz_succeeds(config_apply(&report_command, &settings, &(struct map){0})))
        return;
    fuzz_succeeds(report_settings_settle(&settings));
}
