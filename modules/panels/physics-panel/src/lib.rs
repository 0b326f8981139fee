//! The Physics panel. It changes `mortise.toml`, and the running game follows that as it would any edit.

use mortise_sdk::Result;
use mortise_sdk::api::panel;
use mortise_sdk::api::physics::Layer;
use mortise_sdk::contributions::{self, Kind};
use mortise_sdk::physics::backend::{Capability, Declaration, SLOT};
use mortise_sdk::serde_json::{self, Map, Value, json};

mortise_sdk::module!(PhysicsPanel);

/// The module whose settings the layers are.
const OWNER: &str = "mortise/physics";
const LAYER_LIMIT: usize = 32;

struct PhysicsPanel {
    imports: Imports,
    /// The project's and the bundle's, by module, with the `modules.revision()` that they were read at.
    backends: Option<(u32, Vec<(String, Declaration)>)>,
}

impl PhysicsPanel {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, backends: None })
    }

    fn follow_modules(&mut self) -> Result<()> {
        let (modules, revision) = (self.imports.modules, self.imports.modules.revision()?);
        if self.backends.as_ref().is_none_or(|(read_at, _)| *read_at != revision) {
            let present = contributions::read::<Declaration>(modules)?.into_iter().map(|it| (it.module, it.value));
            let absent = modules.absent_contributions(Declaration::KEY)?.into_iter();
            let mut all: Vec<_> = present
                .chain(absent.filter_map(|it| Some((it.module, serde_json::from_str(&it.value).ok()?))))
                .collect();
            all.sort_by(|one, other| one.1.title.cmp(&other.1.title));
            self.backends = Some((revision, all));
        }
        Ok(())
    }

    fn backend(&self, is_free: bool) -> Result<()> {
        let Imports { ui, modules, project, physics, .. } = self.imports;
        let backends = self.backends.as_ref().map_or(&[][..], |(_, backends)| backends);
        let bound = modules.providers(SLOT)?.pop().map(|provider| provider.module);
        let current = backends.iter().position(|(module, _)| Some(module) == bound.as_ref());
        let mut titles: Vec<_> = backends.iter().map(|(_, backend)| backend.title.as_str()).collect();
        titles.extend(current.is_none().then(|| bound.as_deref().unwrap_or("None")));

        ui.begin_row()?;
        ui.label("Backend")?;
        ui.next_enabled(is_free)?;
        ui.next_width(160.0)?;
        ui.next_tooltip("It can be changed while the game plays.")?;
        let picked = ui.choice("backend", current.unwrap_or(backends.len()) as u32, &titles)?;
        let counts = physics.statistics()?;
        if counts.bodies > 0 {
            let (bodies, awake, joints, step) =
                (counts.bodies, counts.moving, counts.joints, counts.step_seconds * 1e3);
            ui.note(&format!("bodies {bodies}  ·  awake {awake}  ·  joints {joints}  ·  step {step:.2} ms"))?;
        }
        ui.end()?;
        if let Some((_, backend)) = current.map(|index| &backends[index]) {
            let lacked: Vec<_> = Capability::ALL.iter().filter(|it| !backend.has(**it)).map(|it| it.name()).collect();
            if !lacked.is_empty() {
                ui.note(&format!("{} lacks: {}.", backend.title, lacked.join(", ")))?;
            }
        }
        let picked = picked.map(|index| index as usize).filter(|index| Some(*index) != current);
        picked.and_then(|index| backends.get(index)).map_or(Ok(()), |(module, _)| project.choose(SLOT, module))
    }

    /// A row for each layer, with a switch for each layer up to itself.
    fn layers(&self, is_free: bool) -> Result<()> {
        let Imports { ui, physics, project, .. } = self.imports;
        let (mut layers, mut is_toggled, mut removed) = (physics.layers()?, false, None);
        ui.heading("Layers, and what each collides with")?;
        for row in 0..layers.len() {
            ui.push_id(&layers[row].name)?;
            ui.begin_row()?;
            ui.next_width(120.0)?;
            ui.label(&layers[row].name)?;
            for column in 0..=row {
                ui.next_enabled(is_free)?;
                if ui.toggle(&layers[column].name, layers[row].collides_with & 1 << column != 0)? {
                    layers[row].collides_with ^= 1 << column;
                    is_toggled = true;
                }
            }
            if row > 0 {
                let is_plain = layers[row].collides_with == u32::MAX;
                ui.spacer()?;
                ui.next_enabled(is_free && is_plain)?;
                ui.next_tooltip(if is_plain {
                    "Removes the layer."
                } else {
                    "Let it collide with every layer first."
                })?;
                ui.next_icon("remove")?;
                removed = ui.button("Remove")?.then_some(row).or(removed);
            }
            ui.end()?;
            ui.end()?;
        }
        ui.next_enabled(is_free && layers.len() < LAYER_LIMIT)?;
        ui.next_width(220.0)?;
        ui.next_placeholder("New layer")?;
        let added = ui.text("new-layer", "")?.map(|name| name.trim().to_owned());
        let added = added.filter(|name| !name.is_empty() && layers.iter().all(|layer| layer.name != *name));

        if is_toggled {
            return project.set_setting(OWNER, "ignore", &ignored(&layers).to_string());
        }
        if added.is_none() && removed.is_none() {
            return Ok(());
        }
        let kept = layers.into_iter().enumerate().skip(1).filter(|(row, _)| Some(*row) != removed);
        let names: Vec<_> = kept.map(|(_, layer)| layer.name).chain(added).collect();
        project.set_setting(OWNER, "layers", &json!(Some(names).filter(|names| !names.is_empty())).to_string())
    }
}

/// The setting `ignore`, from the part of each mask that is up to its own layer.
fn ignored(layers: &[Layer]) -> Value {
    let entry = |(row, layer): (usize, &Layer)| {
        let others: Vec<_> = (0..=row)
            .filter(|column| layer.collides_with & 1 << column == 0)
            .map(|column| &layers[column].name)
            .collect();
        (!others.is_empty()).then(|| (layer.name.clone(), json!(others)))
    };
    json!(Some(Map::from_iter(layers.iter().enumerate().filter_map(entry))).filter(|entries| !entries.is_empty()))
}

impl panel::Provider for PhysicsPanel {
    fn draw(&mut self, _name: &str) -> Result<()> {
        self.follow_modules()?;
        let (ui, obstacle) = (self.imports.ui, self.imports.project.unchangeable()?);
        ui.begin_scroll("physics")?;
        self.backend(obstacle.is_none())?;
        ui.separator()?;
        self.layers(obstacle.is_none())?;
        obstacle.map_or(Ok(()), |obstacle| ui.note(&format!("Nothing can be changed now: {obstacle}.")))?;
        ui.end()
    }
}
