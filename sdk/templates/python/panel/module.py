"""A panel. It is described afresh in every frame that shows it."""

from mortise_api import exports
from mortise_api.imports import document, ui


class Panel(exports.Panel):
    clicks = 0

    def draw(self, name: str) -> None:
        ui.label(f"Entities with a transform: {document.count('transform')}")
        if ui.button("Click me"):
            self.clicks += 1
        ui.note(f"Clicks: {self.clicks}")
