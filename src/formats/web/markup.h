/* What SVG and HTML share. */
#pragma once

#include <stdio.h>

/* Writes clean text so that it stays text, between tags or in a quoted attribute. */
void put_markup(FILE *out, const char *clean);
