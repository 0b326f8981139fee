// The functions of mortise.h, and the allocator that Mortise passes values in through.

// The module's own warning flags are not for generated code.
#pragma clang diagnostic ignored "-Weverything"

#include "mortise.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// One allocation of the present call.
typedef struct block {
    struct block *previous;
    _Alignas(16) uint8_t bytes[];
} block_t;

static block_t *newest;
static bool call_has_ended;

__attribute__((constructor)) static void print_by_line(void) { setvbuf(stdout, NULL, _IOLBF, 0); }

// The answer is read after this, so the memory stays until the next call needs some.
void mortise_end_call(void) {
    call_has_ended = true;
    fflush(stdout);
}

// Room for `size` bytes and a zero after them.
static uint8_t *allocate(size_t size) {
    while (call_has_ended && newest) {
        block_t *previous = newest->previous;
        free(newest);
        newest = previous;
    }
    call_has_ended = false;
    block_t *block = size < SIZE_MAX - sizeof(block_t) ? malloc(sizeof(block_t) + size + 1) : NULL;
    if (!block) abort();
    block->previous = newest;
    block->bytes[size] = 0;
    newest = block;
    return block->bytes;
}

__attribute__((export_name("cabi_realloc"))) void *cabi_realloc(void *old, size_t old_size, size_t align, size_t size) {
    (void)align;
    uint8_t *bytes = allocate(size);
    if (old_size) memcpy(bytes, old, old_size < size ? old_size : size);
    return bytes;
}

// The WASI adapter's stack and state come from here, since they must outlive the call.
__attribute__((export_name("cabi_realloc_adapter"))) void *cabi_realloc_adapter(void *old, size_t old_size,
                                                                                size_t align, size_t size) {
    (void)old_size, (void)align;
    void *bytes = realloc(old, size);
    if (!bytes) abort();
    return bytes;
}

void *mortise_alloc(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) abort();
    return memset(allocate(total), 0, total);
}

// The length of the UTF-8 character at the start of a string, or 0 if it is malformed.
static size_t character_length(const uint8_t *text) {
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text[0] < 0x80) return 1;
    if (text[0] < 0xC0 || text[0] > 0xF4) return 0;
    size_t length = text[0] < 0xE0 ? 2 : text[0] < 0xF0 ? 3 : 4;
    uint32_t code = text[0] & (0x7Fu >> length);
    for (size_t index = 1; index < length; index++) {
        if ((text[index] & 0xC0) != 0x80) return 0;
        code = code << 6 | (text[index] & 0x3Fu);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < LEAST[length] || code > 0x10FFFF || is_surrogate ? 0 : length;
}

static api_string_t format_text(const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, arguments);
    api_string_t text = {.len = length < 0 ? 0 : (size_t)length};
    text.ptr = allocate(text.len);
    vsnprintf((char *)text.ptr, text.len + 1, format, again);
    va_end(again);
    for (size_t at = 0; at < text.len;) {
        size_t step = character_length(text.ptr + at);
        if (step == 0) text.ptr[at++] = '?';
        at += step;
    }
    return text;
}

api_string_t *mortise_text(const char *format, ...) {
    api_string_t *text = mortise_alloc(1, sizeof *text);
    va_list arguments;
    va_start(arguments, format);
    *text = format_text(format, arguments);
    va_end(arguments);
    return text;
}

bool mortise_fail(mortise_error_t *error, mortise_error_kind_t kind, const char *hint, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    *error = (mortise_error_t){kind, format_text(format, arguments), *mortise_text("%s", hint)};
    va_end(arguments);
    return false;
}

void *mortise_read(mortise_borrow_buffer_t buffer, size_t row_size, size_t *count) {
    api_list_u8_t bytes;
    mortise_method_buffer_read(buffer, 0, mortise_method_buffer_size(buffer), &bytes);
    if (row_size == 0 || bytes.len % row_size != 0) {
        fprintf(stderr, "a buffer of %zu bytes does not hold rows of %zu bytes\n", bytes.len, row_size);
        abort();
    }
    *count = bytes.len / row_size;
    return bytes.ptr;
}

void mortise_write(mortise_borrow_buffer_t buffer, const void *bytes, size_t size) {
    mortise_method_buffer_write(buffer, 0, &(api_list_u8_t){(uint8_t *)bytes, size});
}

void mortise_append(mortise_borrow_buffer_t buffer, const void *bytes, size_t size) {
    mortise_method_buffer_append(buffer, &(api_list_u8_t){(uint8_t *)bytes, size});
}
