//! The Details panel: what the shown file is made of, and the choice of its variants.

use mortise_panel_kit::{counted, palette, paths};
use mortise_sdk::Result;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::assets::{Material, Model, Vertex};
use mortise_sdk::contributions::{self, Command};
use mortise_sdk::serde_json::{self, Map, Value, json};

use crate::subject::Subject;
use crate::{Imports, Preview};

/// Switches or tabs in a row.
const ACROSS: usize = 3;
/// In points: beside a panel's content, between buttons, and from one image to the next.
const MARGINS: f32 = 14.0;
const GAP: f32 = 6.0;
const TILE: (f32, f32) = (88.0, 100.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tab {
    Variants,
    Images,
    Meshes,
    Materials,
    Problems,
}

/// Such as `repeat, clamp, smooth`.
fn sampler(material: &Material) -> String {
    let [across, down] = material.wrap;
    format!("{across:?} × {down:?}, {}", if material.pixelated { "nearest" } else { "smooth" }).to_lowercase()
}

fn image_name(model: &Model, index: usize) -> String {
    model.image_names.get(index).map_or_else(|| format!("Image {index}"), |name| paths::name(name).to_owned())
}

fn named(name: &str, noun: &str, index: usize) -> String {
    if name.is_empty() { format!("{noun} {index}") } else { name.to_owned() }
}

fn images_of(material: &Material) -> impl Iterator<Item = usize> {
    let layers = material.layers.iter().map(|layer| layer.texture);
    material.textures().into_iter().chain(layers).chain([material.layer_weights]).flatten()
}

/// Describes those of `count` rows that are in view.
fn list(ui: Ui, tab: Tab, count: usize, row: impl FnMut(usize) -> Result<()>) -> Result<()> {
    let shown = ui.begin_list(&format!("{tab:?}"), count as u32, false)?;
    (0..count).skip(shown.first as usize).take(shown.count as usize).try_for_each(row)?;
    ui.end()
}

fn draw_variants(ui: Ui, subject: &mut Subject) -> Result<()> {
    let (mut all, mut choices) =
        (Vec::from_iter(subject.model.variants.iter().zip(&subject.display.shown)), Vec::new());
    all.sort_by_key(|(variant, _)| (&variant.group, variant.name.len(), &variant.name));
    ui.begin_scroll("variants")?;
    for group in all.chunk_by(|(one, _), (other, _)| one.group == other.group) {
        let title = group[0].0.group.as_str();
        if group[0].0.exclusive {
            let options =
                Vec::from_iter(["None"].into_iter().chain(group.iter().map(|(variant, _)| variant.title.as_str())));
            let current = group.iter().position(|(_, shown)| **shown).map_or(0, |place| place + 1);
            ui.begin_field(title)?;
            if let Some(chosen) = ui.choice(title, current as u32, &options)? {
                choices.extend(group.iter().map(|(variant, _)| format!("-{}", variant.name)));
                choices.extend((chosen as usize).checked_sub(1).map(|place| group[place].0.name.clone()));
            }
            ui.end()?;
            continue;
        }
        for (line, switches) in group.chunks(ACROSS + 1).enumerate() {
            ui.begin_field(if line == 0 { title } else { "" })?;
            for (variant, shown) in switches {
                if ui.toggle(&variant.title, **shown)? {
                    choices.push(format!("{}{}", if **shown { "-" } else { "" }, variant.name));
                }
            }
            ui.end()?;
        }
    }
    let changed = subject.choices();
    ui.next_enabled(!changed.is_empty())?;
    if ui.button("Reset")? {
        choices =
            subject.model.variants.iter().map(|it| format!("{}{}", if it.shown { "" } else { "-" }, it.name)).collect();
    }
    ui.end()?;
    if choices.is_empty() { Ok(()) } else { subject.choose(choices) }
}

fn draw_images(imports: &Imports, subject: &mut Subject) -> Result<()> {
    let (ui, model, picked) = (*imports.ui, &subject.model, subject.picked);
    let users = model.materials.iter().filter(|material| images_of(material).any(|own| own == picked));
    let mut samplers = Vec::from_iter(users.map(sampler));
    let (image, users) = (&model.images[picked], counted(samplers.len(), "material", "materials"));
    samplers.sort();
    samplers.dedup();
    ui.label(&image_name(model, picked))?;
    ui.note(&format!("{} × {} pixels, in {users}", image.width, image.height))?;
    ui.note(&format!("Sampler: {}", samplers.join("; ")))?;

    let across = (((ui.width()? - MARGINS) / TILE.0) as usize).max(1);
    ui.next_pitch(TILE.1)?;
    list(ui, Tab::Images, model.images.len().div_ceil(across), |row| {
        ui.begin_row()?;
        for index in (0..model.images.len()).skip(row * across).take(across) {
            let texture = subject.images.get(&index).map_or(0, |it| subject.display.stand_in(it).resource.handle());
            let name = model.image_names.get(index).map_or("", String::as_str);
            ui.next_icon("cells")?;
            ui.next_tooltip(&format!("{name}\nDrop a texture here to try it in its place."))?;
            if ui.tile(&format!("image-{index}"), &image_name(model, index), texture, index == picked)?.clicked {
                subject.picked = index;
                imports.host.wake()?;
            }
            if let Some(dropped) = ui.take_drop("asset")? {
                imports
                    .commands
                    .post_with("preview.replace-image", &json!({ "image": index, "path": dropped.text }))?;
            }
        }
        ui.end()
    })
}

fn draw_tab(imports: &Imports, subject: &mut Subject, tab: Tab, count: usize) -> Result<()> {
    let (ui, model) = (*imports.ui, &subject.model);
    let line = |index: usize, title: &str, detail: &str, tooltip: &str| {
        ui.next_detail(detail).and(ui.next_tooltip(tooltip))?;
        ui.tree_row(&index.to_string(), title, 0, None, false).map(drop)
    };
    match tab {
        Tab::Variants => draw_variants(ui, subject),
        Tab::Images => draw_images(imports, subject),
        Tab::Meshes => list(ui, tab, count, |index| {
            let mesh = &model.meshes[index];
            let material = mesh.material.and_then(|it| Some(named(&model.materials.get(it)?.name, "Material", it)));
            let about =
                format!("{} vertices\n{}", mesh.vertices.length / size_of::<Vertex>(), material.unwrap_or_default());
            line(
                index,
                &named(&mesh.name, "Mesh", index),
                &counted(mesh.indices.length / 12, "triangle", "triangles"),
                &about,
            )
        }),
        Tab::Materials => list(ui, tab, count, |index| {
            let material = &model.materials[index];
            let alpha = format!("{:?}", material.alpha).to_lowercase();
            let traits = [
                (true, &*alpha),
                (material.unlit, "unlit"),
                (material.two_sided, "two-sided"),
                (!material.layers.is_empty(), "layered"),
            ];
            let traits = Vec::from_iter(traits.into_iter().filter(|(has, _)| *has).map(|(_, word)| word)).join(", ");
            let about =
                Vec::from_iter(images_of(material).map(|image| image_name(model, image)).chain([sampler(material)]));
            line(index, &named(&material.name, "Material", index), &traits, &about.join("\n"))
        }),
        Tab::Problems => list(ui, tab, count, |index| {
            ui.next_icon("warning").and(ui.next_accent(palette::LIGHT))?;
            let problem = &subject.problems[index];
            line(index, problem.split('`').nth(1).map_or(problem, paths::name), "", problem)
        }),
    }
}

/// The buttons for what the project's other modules can do with it. True if it is to be loaded again.
fn draw_actions(imports: &Imports, subject: &Subject, offered: &[String]) -> Result<bool> {
    let Imports { ui, commands, .. } = *imports;
    let is_offered = |name: &str| offered.iter().any(|own| own == name);
    ui.begin_row()?;
    let is_reloaded = ui.button("Reload")?;
    if is_offered("asset.export") && ui.button("Export")? {
        commands.post_with("asset.export", &json!({ "path": subject.path }))?;
    }
    if is_offered("entity.add") && subject.asset.kind == Model::KIND && ui.button("Add to Scene")? {
        let components = json!({ "transform": {}, "model": { "source": subject.path, "variants": subject.choices() } });
        commands.post_with("entity.add", &json!({ "name": paths::stem(&subject.path), "components": components }))?;
    }
    ui.end().map(|()| is_reloaded)
}

impl Preview {
    pub fn draw_details(&mut self) -> Result<()> {
        let ui = self.imports.ui;
        let Some(subject) = &mut self.subject else { return ui.note("What the Preview shows is described here.") };
        ui.next_tooltip(&subject.path)?;
        ui.heading(paths::name(&subject.path))?;
        let facts: Map<String, Value> = serde_json::from_str(&subject.asset.facts).unwrap_or_default();
        let fact = |(name, value): (&String, &Value)| {
            format!(
                "{}\u{a0}{}",
                name.replace('_', "\u{a0}"),
                value.as_str().map_or_else(|| value.to_string(), str::to_owned)
            )
        };
        ui.note(&Vec::from_iter(facts.iter().filter(|(_, value)| **value != 0).map(fact)).join(", "))?;
        let revision = Some(self.imports.modules.revision()?);
        if self.commands.0 != revision {
            let declared = contributions::read::<Command>(self.imports.modules)?;
            self.commands = (revision, declared.into_iter().map(|command| command.value.name).collect());
        }
        let reloaded = draw_actions(&self.imports, subject, &self.commands.1)?.then(|| subject.path.clone());

        let model = &subject.model;
        let mut tabs = vec![
            (Tab::Variants, model.variants.len()),
            (Tab::Images, model.images.len()),
            (Tab::Meshes, model.meshes.len()),
            (Tab::Materials, model.materials.len()),
            (Tab::Problems, subject.problems.len()),
        ];
        tabs.retain(|(_, count)| *count > 0);
        if let Some(&(current, count)) = tabs.iter().find(|(tab, _)| Some(*tab) == self.tab).or(tabs.first()) {
            ui.separator()?;
            for line in tabs.chunks(tabs.len().div_ceil(tabs.len().div_ceil(ACROSS))) {
                ui.begin_row()?;
                for (tab, _) in line {
                    ui.next_width(((ui.width()? - MARGINS) / line.len() as f32 - GAP).max(60.0))?;
                    if *tab == Tab::Problems {
                        ui.next_icon("warning")?;
                    }
                    if ui.toggle(&format!("{tab:?}"), *tab == current)? {
                        self.tab = Some(*tab);
                        self.imports.host.wake()?;
                    }
                }
                ui.end()?;
            }
            draw_tab(&self.imports, subject, current, count)?;
        }
        reloaded.map_or(Ok(()), |path| self.request(&path))
    }
}
