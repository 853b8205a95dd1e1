/* Stand-ins for the characters that a terminal lacks. */
#pragma once

#include <stdint.h>

enum charset {
    CHARSET_UNICODE,
    CHARSET_CONSOLE, /* UTF-8, with the few shapes of the Linux console's font */
    CHARSET_ASCII,
};

/* Sets the locale from the environment, and tells what a terminal of this type then shows. */
enum charset charset_choose(const char *terminal_type);

/* The character to show for `code`. */
uint32_t charset_map(enum charset charset, uint32_t code);
