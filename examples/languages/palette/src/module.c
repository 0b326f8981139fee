// Imports a GIMP palette (`.gpl`) as an `image` asset with one pixel for each colour.
//
// The file has the line `GIMP Palette`, then headers such as `Columns: 8`, then a line for each colour:
// red, green and blue from 0 to 255, and any name. After `Channels: RGBA`, alpha follows blue.

#include <stdlib.h>
#include <string.h>

#include "mortise.h"

#define BLANKS " \t\r"

enum { MOST_COLUMNS = 256, MOST_QUOTED = 20 };

typedef struct {
    uint8_t channels[4];
} pixel_t;

typedef struct {
    // The line being read, counted from 1.
    size_t line;
    // 0 if the file does not say.
    long columns;
    int channel_count;
    pixel_t *pixels;
    size_t count;
} palette_t;

// Moves past `prefix` if the text begins with it.
static bool skip(char **text, const char *prefix) {
    size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0) return false;
    *text += length;
    return true;
}

// Cuts the first line off `rest`, and gives it without the blanks around it. `rest` is null after the last.
static char *next_line(char **rest) {
    char *line = *rest + strspn(*rest, BLANKS);
    char *end = line + strcspn(line, "\n");
    *rest = *end ? end + 1 : NULL;
    while (end > line && strchr(BLANKS, end[-1])) end--;
    *end = '\0';
    return line;
}

// Reads the next word as a whole number from 0 to `most`. `what` names it in errors.
static bool read_number(const palette_t *palette, char **text, const char *what, long most, long *value,
                        mortise_error_t *error) {
    char *word = *text + strspn(*text, BLANKS);
    size_t length = strcspn(word, BLANKS);
    *value = strtol(word, text, 10);
    if (length > 0 && *text == word + length && *value >= 0 && *value <= most) return true;

    const char *hint = (const char *)mortise_text("write a whole number from 0 to %ld", most)->ptr;
    if (length == 0) {
        return mortise_fail(error, MORTISE_ERROR_KIND_INVALID, hint, "line %zu: %s is missing", palette->line, what);
    }
    return mortise_fail(error, MORTISE_ERROR_KIND_INVALID, hint, "line %zu: %s cannot be `%.*s`", palette->line, what,
                        length < MOST_QUOTED ? (int)length : MOST_QUOTED, word);
}

static bool read_color(palette_t *palette, char *line, mortise_error_t *error) {
    static const char *const NAMES[] = {"red", "green", "blue", "alpha"};
    pixel_t pixel = {{0, 0, 0, UINT8_MAX}};
    for (int channel = 0; channel < palette->channel_count; channel++) {
        long value = 0;
        MORTISE_TRY(read_number(palette, &line, NAMES[channel], UINT8_MAX, &value, error));
        pixel.channels[channel] = (uint8_t)value;
    }
    palette->pixels[palette->count++] = pixel;
    return true;
}

static bool read_line(palette_t *palette, char *line, mortise_error_t *error) {
    if (*line == '\0' || *line == '#' || skip(&line, "Name:")) return true;
    if (skip(&line, "Columns:")) {
        return read_number(palette, &line, "the number of columns", MOST_COLUMNS, &palette->columns, error);
    }
    if (skip(&line, "Channels:")) {
        line += strspn(line, BLANKS);
        palette->channel_count = (int)strlen(line);
        if (strcmp(line, "RGB") == 0 || strcmp(line, "RGBA") == 0) return true;
        return mortise_fail(error, MORTISE_ERROR_KIND_UNSUPPORTED, "use RGB or RGBA",
                            "line %zu: the channels cannot be `%.*s`", palette->line, MOST_QUOTED, line);
    }
    return read_color(palette, line, error);
}

static bool read_palette(palette_t *palette, char *text, size_t size, mortise_error_t *error) {
    const char *hint = "export the palette again, as a GIMP palette";
    if (strlen(text) != size) return mortise_fail(error, MORTISE_ERROR_KIND_INVALID, hint, "it is not UTF-8 text");
    skip(&text, "\xEF\xBB\xBF");  // A byte order mark.
    if (strcmp(next_line(&text), "GIMP Palette") != 0) {
        return mortise_fail(error, MORTISE_ERROR_KIND_INVALID, hint, "line 1 is not `GIMP Palette`");
    }
    // A colour takes at least five bytes, and the last row may need filling up.
    palette->pixels = mortise_alloc(size / 5 + MOST_COLUMNS, sizeof(pixel_t));
    for (palette->line = 2; text; palette->line++) MORTISE_TRY(read_line(palette, next_line(&text), error));
    return true;
}

bool exports_importer_import(api_string_t *path, mortise_borrow_buffer_t bytes, mortise_borrow_buffer_t data,
                             exports_importer_asset_t *asset, mortise_error_t *error) {
    (void)path;
    size_t size = 0;
    char *text = mortise_read(bytes, 1, &size);
    palette_t palette = {.channel_count = 3};
    MORTISE_TRY(read_palette(&palette, text, size, error));
    if (palette.count == 0) {
        return mortise_fail(error, MORTISE_ERROR_KIND_INVALID, "add a line such as `255 128 0`", "it has no colours");
    }

    size_t width = palette.columns > 0 ? (size_t)palette.columns : MOST_COLUMNS;
    if (width > palette.count) width = palette.count;
    size_t height = (palette.count + width - 1) / width;
    size_t length = width * height * sizeof(pixel_t);
    mortise_append(data, palette.pixels, length);

    const char *extent = (const char *)mortise_text("\"width\": %zu, \"height\": %zu", width, height)->ptr;
    *asset = (exports_importer_asset_t){
        .kind = *mortise_text("image"),
        .description = *mortise_text("{%s, \"pixels\": {\"offset\": 0, \"length\": %zu}}", extent, length),
        .facts = *mortise_text("{%s, \"colors\": %zu}", extent, palette.count),
    };
    return true;
}
