// An importer. It turns a file with one number on each line into an array of floats.

#include <stdlib.h>
#include <string.h>

#include "mortise.h"

bool exports_importer_import(api_string_t *path, mortise_borrow_buffer_t bytes, mortise_borrow_buffer_t data,
                             exports_importer_asset_t *asset, mortise_error_t *error) {
    (void)path;
    size_t size = 0;
    char *rest = mortise_read(bytes, 1, &size);
    if (strncmp(rest, "\xEF\xBB\xBF", 3) == 0) rest += 3;  // A byte order mark.

    size_t count = 0;
    for (size_t number = 1; rest; number++) {
        char *line = rest;
        rest = strchr(line, '\n');
        if (rest) *rest++ = '\0';

        char *end = NULL;
        float value = strtof(line, &end);
        if (end[strspn(end, " \t\r")] != '\0') {
            return mortise_fail(error, MORTISE_ERROR_KIND_INVALID, "write one number on each line",
                                "line %zu is not a number", number);
        }
        if (end == line) continue;
        mortise_append(data, &value, sizeof value);
        count++;
    }
    api_string_t *facts = mortise_text("{\"count\": %zu}", count);
    *asset = (exports_importer_asset_t){.kind = *mortise_text("series"), .description = *facts, .facts = *facts};
    return true;
}
