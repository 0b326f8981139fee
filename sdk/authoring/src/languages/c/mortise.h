// What a Mortise module in C includes. `mortise module build` writes this file, and api.h, which
// declares the module's imports and the `exports_` functions that it must define.
//
// Errors: a function returns true, or false after filling in its `error`.
//
// Memory: arguments, the answers of imports and all that this file gives are *memory of the call*.
// It is released after the exported function returns, so free none of it, and copy what must last
// longer. Answers may point to it, or to anything else that outlives the function. The strings
// that a module receives end in a zero byte, which `len` does not count.

#ifndef MORTISE_H
#define MORTISE_H

#include "api.h"

// Returns false from the calling function if `call` fails.
#define MORTISE_TRY(call)          \
    do {                           \
        if (!(call)) return false; \
    } while (0)

// A row of the `transform` column: where an entity is in the world.
typedef struct {
    float position[3];  // Metres.
    float rotation[4];  // A unit quaternion as x, y, z, w.
    float scale[3];
} mortise_transform_t;

// Zeroed memory of the call, for `count` items of `size` bytes. Never null.
void *mortise_alloc(size_t count, size_t size);

// Formats a string as printf does. Each byte that is not valid UTF-8 becomes `?`.
__attribute__((format(printf, 1, 2))) api_string_t *mortise_text(const char *format, ...);

// Fills in `error` and returns false. `kind` is a `MORTISE_ERROR_KIND_` value; `hint` may be empty.
__attribute__((format(printf, 4, 5))) bool mortise_fail(mortise_error_t *error, mortise_error_kind_t kind,
                                                        const char *hint, const char *format, ...);

// A copy of a buffer, followed by a zero byte. `count` gets the number of rows of `row_size` bytes.
// A buffer that is not a whole number of rows stops the module.
void *mortise_read(mortise_borrow_buffer_t buffer, size_t row_size, size_t *count);

// Overwrites a `target` from its start.
void mortise_write(mortise_borrow_buffer_t buffer, const void *bytes, size_t size);

// Adds to a `sink`.
void mortise_append(mortise_borrow_buffer_t buffer, const void *bytes, size_t size);

#endif
