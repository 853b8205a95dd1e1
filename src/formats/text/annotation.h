#pragma once

#include "model/view.h"

void text_write_annotation(FILE *out, const struct view *view);
