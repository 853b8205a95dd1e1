/* A made-up machine to write recordings of, and the rows that `ptop report` prints for them. */
#pragma once

#include "support/perf_data.h"
#include "support/test.h"

/* Process APP is "app". It maps /nowhere/app at APP_CODE and /nowhere/libfoo.so at FOO_CODE. The
 * file "kallsyms" names the kernel's functions, in lower case. */
enum { APP = 10, APP_CODE = 0x400000, FOO_CODE = 0x7000000 };
#define KERNEL_CODE UINT64_C(0xffffffff81000000)
#define ALPHA (KERNEL_CODE + 0x1010)
#define BETA (KERNEL_CODE + 0x2010)
#define GAMMA (KERNEL_CODE + 0x3010)
#define SYS_READ (KERNEL_CODE + 0x4010)

/* After the events have been added. */
void boot_machine(struct perf_data *data);
/* As the file "perf.data". */
void save_recording(struct perf_data *data);

#define SAMPLE(data, ...) perf_data_sample(data, (struct written_sample){__VA_ARGS__})
#define REPORT PTOP " report --kallsyms kallsyms "

/* `ptop report FLAGS` prints exactly these rows, with commas between the columns. */
void assert_report(const char *flags, const char *expected);
/* `ptop report FLAGS` fails with this status, and says this. */
void assert_refusal(const char *flags, int status, const char *part);
