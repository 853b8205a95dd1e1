/* Turns what curses reads into keys and clicks. Curses must be running. */
#pragma once

#include "ui/input/key.h"

void keyboard_start(bool mouse);
/* Appends all that has been typed, without waiting. */
void keyboard_read(input_list *inputs);
