// Compiles wit-bindgen's bindings so that a module has nothing to free and no buffer to give back.

// The module's own warning flags are not for generated code.
#pragma clang diagnostic ignored "-Weverything"

#include <stdlib.h>
#include <string.h>

#include "api.h"

void mortise_end_call(void);

// All that the bindings handle is memory of the call, or the module's own.
#define free(pointer) ((void)0)

#define END_LOANS(list) \
    for (size_t index = 0; index < (list)->len; index++) mortise_buffer_drop_borrow((list)->ptr[index])

// WRAPPERS

#include "api.c"
