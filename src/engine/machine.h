/* The facts about this machine that a saved profile should carry. */
#pragma once

#include "model/store.h"

void machine_describe(struct store *store);
