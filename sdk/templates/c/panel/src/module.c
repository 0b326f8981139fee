// A panel. It is described afresh in every frame that shows it.

#include "mortise.h"

static unsigned clicks;

bool exports_panel_draw(api_string_t *name, mortise_error_t *error) {
    (void)name;
    uint32_t placed = 0;
    MORTISE_TRY(document_count(mortise_text("transform"), &placed, error));
    MORTISE_TRY(ui_label(mortise_text("Entities with a transform: %u", placed), error));

    bool clicked = false;
    MORTISE_TRY(ui_button(mortise_text("Click me"), &clicked, error));
    if (clicked) clicks++;
    return ui_note(mortise_text("Clicks: %u", clicks), error);
}
