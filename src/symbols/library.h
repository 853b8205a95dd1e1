/* For the libraries that are too slow to load at every start. */
#pragma once

#include <dlfcn.h>

/* The function from a dlopen handle, with the type that its header gives it. */
#define LIBRARY_FUNCTION(library, function) ((__typeof__(function) *)dlsym(library, #function))
