//! The Faces panel: the picked face's mapping, and the textures to choose from.

use mortise_drawing::{Attached, Cache, Resource};
use mortise_sdk::api::panel::Provider;
use mortise_sdk::api::ui::Ui;
use mortise_sdk::glam::DVec2;
use mortise_sdk::{Result, SCENE_ROOT};
use mortise_solids::Face;
use mortise_solids::records::Level;
use mortise_solids::shapes::DENSITY;

use crate::BrushTools;
use crate::texturing::{Justify, Texturing};

/// In points, with the gap.
const TILE: (f32, f32) = (90.0, 100.0);
const JUSTIFY: [Justify; 7] =
    [Justify::Fit, Justify::Center, Justify::Left, Justify::Right, Justify::Top, Justify::Bottom, Justify::World];

#[derive(Default)]
pub struct Browser {
    search: String,
    thumbnails: Attached<Thumbnails>,
}

/// With those that the last pass showed, which keeps them.
type Thumbnails = (Cache<String, Resource>, Vec<std::rc::Rc<Resource>>);

fn pair(ui: Ui, label: &str, value: DVec2, step: f64) -> Result<Option<DVec2>> {
    ui.note(label)?;
    let mut changed = None;
    for (axis, name) in ["U", "V"].into_iter().enumerate() {
        ui.next_step(step).and_then(|()| ui.next_width(52.0))?;
        if let Some(number) = ui.number(&format!("{label} {name}"), value[axis])? {
            changed.get_or_insert(value)[axis] = number;
        }
    }
    Ok(changed)
}

impl BrushTools {
    fn draw_mapping(&mut self, ui: Ui, face: &Face, units_per_metre: f64) -> Result<()> {
        let (offset, scale) =
            (pair(ui, "Offset", face.offset, 0.25)?, pair(ui, "Scale", face.scale * DENSITY / units_per_metre, 0.01)?);
        ui.next_unit("°").and_then(|()| ui.next_step(0.5)).and_then(|()| ui.next_width(52.0))?;
        let change = Texturing { texture: None, offset, scale, rotation: ui.number("Rotation", face.rotation)? };
        if offset.is_some() || scale.is_some() || change.rotation.is_some() {
            self.retexture(self.picked_face()?, Some(&format!("faces {}", ui.gesture()?)), |placed, face, _| {
                change.apply(&mut placed.brush, face)
            })?;
        }
        let picked = ui.menu("Justify", &JUSTIFY.map(|to| format!("{to:?}")))?.map(|index| JUSTIFY[index as usize]);
        picked.map_or(Ok(()), |to| {
            self.retexture(self.picked_face()?, None, |placed, face, textures| to.apply(placed, face, textures))
        })
    }

    fn draw_tile(&mut self, ui: Ui, name: &str, favourites: &[String]) -> Result<()> {
        let (picture, mut texture) = (self.textures()?.get(name), 0);
        if let Some(renderer) = self.imports.renderer.get() {
            let (cache, shown) = self.browser.thumbnails.attach(renderer, || Ok(Default::default()))?;
            let upload = |_: &_| {
                renderer
                    .create_texture(picture.size.0, picture.size.1, &picture.pixels, true)
                    .map(|it| Resource::new(renderer, it))
            };
            texture = shown.push_mut(cache.get(name.to_owned(), upload)?).handle();
        }
        let (is_favourite, short) =
            (favourites.iter().any(|other| other == name), name.rsplit('/').next().unwrap_or(name));
        ui.next_tooltip(&format!("{name}\n{} x {}", picture.texels.x, picture.texels.y))?;
        if ui
            .tile(
                name,
                &format!("{}{short}", if is_favourite { "★ " } else { "" }),
                texture,
                self.texture.eq_ignore_ascii_case(name),
            )?
            .clicked
        {
            name.clone_into(&mut self.texture);
            let change = Texturing { texture: Some(name.to_owned()), ..Texturing::default() };
            if self.selected().is_ok() {
                self.retexture(self.picked_face()?, None, |placed, face, _| change.apply(&mut placed.brush, face))?;
            }
        }
        if ui.context_menu(&[if is_favourite { "Remove from Favourites" } else { "Add to Favourites" }])?.is_some() {
            let mut level = self.level()?;
            level.favourites.retain(|other| other != name);
            level.favourites.extend((!is_favourite).then(|| name.to_owned()));
            self.imports.document.edit("Favourite", |edit| edit.put(SCENE_ROOT, Level::NAME, &level))?;
        }
        Ok(())
    }
}

impl Provider for BrushTools {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Some(ui) = self.imports.ui.get() else { return Ok(()) };
        ui.begin_row()?;
        let shown = self.last_selected().ok().map(|placed| placed.brush);
        match shown
            .as_ref()
            .and_then(|brush| Some((brush.faces.get(self.picked_face().ok()?.unwrap_or(0))?, brush.units_per_metre)))
        {
            Some((face, units_per_metre)) => self.draw_mapping(ui, face, units_per_metre)?,
            None => ui.note("Choose the texture for new brushes, or select some to change theirs.")?,
        }
        ui.spacer().and_then(|()| ui.next_placeholder("Search textures")).and_then(|()| ui.next_width(130.0))?;
        if let Some(search) = ui.search("search", &self.browser.search)? {
            self.browser.search = search;
        }
        ui.end()?;

        let (favourites, words) = (self.level()?.favourites, self.browser.search.to_lowercase());
        let mut names = Vec::from_iter(
            self.textures()?.names().filter(|name| words.split_whitespace().all(|word| name.contains(word))),
        );
        names.sort_by_key(|name| !favourites.contains(name));
        if let Some((cache, shown)) = self.browser.thumbnails.get() {
            cache.sweep();
            shown.clear();
        }
        let across = ((ui.width()? - 12.0) / TILE.0).max(1.0) as usize;
        let rows = ui
            .next_pitch(TILE.1)
            .and_then(|()| ui.begin_list("textures", names.len().div_ceil(across) as u32, false))?;
        for row in names.chunks(across).skip(rows.first as usize).take(rows.count as usize) {
            ui.begin_row()?;
            row.iter().try_for_each(|name| self.draw_tile(ui, name, &favourites))?;
            ui.end()?;
        }
        ui.end()
    }
}
