#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "mortise.h"

extern char **environ;

bool exports_importer_import(api_string_t *path, mortise_borrow_buffer_t bytes, mortise_borrow_buffer_t data,
                             exports_importer_asset_t *asset, mortise_error_t *error) {
    (void)data;
    const char *what = (const char *)path->ptr;
    size_t size = 0;
    const char *text = mortise_read(bytes, 1, &size);
    long long answer = 0;
    if (strcmp(what, "print") == 0) printf("%s", text);
    if (strcmp(what, "clock") == 0) answer = time(NULL);
    if (strcmp(what, "random") == 0) getentropy(&answer, sizeof answer);
    if (strcmp(what, "environment") == 0) answer = environ && *environ;
    if (strcmp(what, "open") == 0) answer = fopen(text, "r") != NULL;
    if (strcmp(what, "allocate") == 0) answer = mortise_alloc(64, 1 << 20) != NULL;
    if (strcmp(what, "refused") == 0) MORTISE_TRY(files_list(mortise_text("absent"), &(api_list_string_t){0}, error));
    if (strcmp(what, "mistake") == 0) assert(size == 0);
    *asset = (exports_importer_asset_t){.kind = *mortise_text("answer"), .facts = *mortise_text("%lld", answer)};
    return true;
}
