/* Reading the percentages in ptop's text output. */
#pragma once

/* The percentage numbered `column`, from 0, on the first row that holds `part`. Lines that start
 * with "#" are no rows. Fails the test if there is none. */
double share_in(const char *text, const char *part, int column);
