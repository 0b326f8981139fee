"""A panel that counts a scene's entities and components, and selects the entities that have one."""

from collections import defaultdict

from mortise_api import exports
from mortise_api.imports import document, selection, ui
from mortise_api.imports.log import Level

ROOT = "scene"


class Census:
    """The document's entities and their components. Keeping it current costs what changed."""

    def __init__(self) -> None:
        self.cursor = 0
        self.entities: set[str] = set()
        self.owners: defaultdict[str, set[str]] = defaultdict(set)
        self.problems: list[str] = []

    def update(self) -> None:
        batch = document.changes(self.cursor)
        if batch.reset:
            self.count_all()
        for change in batch.changes:
            if change.id == ROOT:
                continue
            if change.component is None:
                members, exists = self.entities, document.entity(change.id) is not None
            else:
                members = self.owners[change.component]
                exists = document.stored_record(change.id, change.component) is not None
            if exists:
                members.add(change.id)
            else:
                members.discard(change.id)
        if batch.reset or batch.changes:
            self.problems = [problem.reason.message for problem in document.problems()]
        self.cursor = batch.cursor

    def count_all(self) -> None:
        self.entities = {entity.id for entity in document.entities()} - {ROOT}
        self.owners.clear()
        for entity in self.entities:
            for component in document.components(entity):
                self.owners[component].add(entity)

    def commonest_first(self) -> list[tuple[str, set[str]]]:
        used = [(component, owners) for component, owners in self.owners.items() if owners]
        return sorted(used, key=lambda entry: (-len(entry[1]), entry[0]))


class Panel(exports.Panel):
    def __init__(self) -> None:
        self.census = Census()

    def draw(self, name: str) -> None:
        self.census.update()
        ui.begin_scroll("statistics")
        ui.heading(f"Entities: {len(self.census.entities)}")
        for component, owners in self.census.commonest_first():
            draw_component(component, owners)
        for problem in self.census.problems:
            ui.message(Level.WARNING, problem)
        ui.end()


def draw_component(component: str, owners: set[str]) -> None:
    ui.push_id(component)
    ui.begin_field(component)
    ui.label(str(len(owners)))
    ui.spacer()
    if ui.button("Select"):
        selection.select(sorted(owners))
    ui.end()
    ui.end()
