/* The index of one .eh_frame or .debug_frame section. Its records stay in the file. */
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/span.h"

enum { FRAME_RECORD_MAX_SIZE = 256 << 10 };

/* A zeroed table is empty. */
struct frame_table {
    const struct elf_file *file;
    bool is_debug_frame;
    uint64_t address, offset, size; /* of the section */
    uint8_t *content;               /* all of it, if it had to be read for the index */
    span_list records;              /* built by reading the section, or else: */
    struct frame_index_entry {
        int32_t start, record; /* from `index_address` */
    } * index;
    size_t index_count;
    uint64_t index_address;
    VEC(struct common_record) commons;
};

/* `file` must outlive the table. */
void frame_table_init_eh(struct frame_table *table, const struct elf_file *file);
void frame_table_init_debug(struct frame_table *table, const struct elf_file *file);
void frame_table_deinit(struct frame_table *table);

struct frame_record {
    uint64_t start, size; /* of the code that it describes */
    /* For frame_table_extract only: */
    size_t offset;   /* of the function's own part in the copy */
    uint64_t place;  /* where the copy says that the code starts, if it lies at address 0 ... */
    bool moves;      /* ... and whether that is relative to the copy's address */
    bool may_be_run; /* by libunwind; see frame_program.h */
};

/* The bounds of the function that holds `address`. */
bool frame_table_find(struct frame_table *table, uint64_t address, struct frame_record *record);
/* Also writes into `out` a whole .eh_frame section that describes that one function. */
bool frame_table_extract(struct frame_table *table, uint64_t address, struct frame_record *record,
                         uint8_t out[FRAME_RECORD_MAX_SIZE]);
/* Where the last function that starts at or before `address` starts, or 0. */
uint64_t frame_table_previous(const struct frame_table *table, uint64_t address);
