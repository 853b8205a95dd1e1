/* The fixed snapshot that the screen tests open: 40 s of an imaginary web shop on four CPUs.
 *
 * Its server spends a steady 0.5 CPUs in dict_find, 75% of that called from get_item and 25% from
 * put_item. From 8 s to 8.5 s alone, a thread "backup" runs crc32. */
#pragma once

#include "model/query.h"

enum shop_extras {
    SHOP_PLAIN = 0,
    SHOP_TROUBLE = 1,    /* lost samples, a notice, and a library without names */
    SHOP_TWO_EVENTS = 2, /* page-faults too */
};

NEVER_NULL struct store *shop_create(unsigned extras);
/* Saves it with the live screen's query, over the whole run. */
void shop_write(const char *path, unsigned extras);
/* The same for any store, which it destroys. */
void shop_write_store(const char *path, struct store *store);

/* Writes shop.ptop, and returns once the real binary shows it in a terminal of that size. */
NEVER_NULL struct tty *shop_open(int columns, int lines, unsigned extras, const char *flags);
