/* regcomp and regexec have no limits, and some short patterns take them hours or gigabytes. */
#pragma once

#include "base/error.h"

/* A usage error for an extended regex past the limits in doc/limits.md. It need not be valid. */
struct error *regex_check_cost(const char *pattern);
