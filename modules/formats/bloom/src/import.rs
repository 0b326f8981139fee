//! From a Bloom object to an entity at the top level.

use mortise_json::{Object, number};
use mortise_scene_file::{Entity, Tiles};
use mortise_sdk::Result;
use serde_json::{Value, json};

use crate::fields::{self, take_all, vector, within};
use crate::library::Library;
use crate::origin::Origin;
use crate::placeholders::{self, Palette};
use crate::pose::Pose;
use crate::terrain;
use crate::world::{Form, Item};

type Records = Vec<(&'static str, Value)>;

pub struct Importer<'a> {
    library: &'a Library,
    palette: Palette,
    /// Gains the tiles of each terrain that is imported.
    pub tiles: Tiles,
}

impl<'a> Importer<'a> {
    pub fn new(palette: Palette, library: &'a Library) -> Self {
        Self { library, palette, tiles: Tiles::default() }
    }

    /// The entity that a valid object opens as, given the id that it is to have.
    pub fn import(&mut self, item: Item, id: &str) -> Result<Entity> {
        let mut origin = Origin::new(item.form);
        let own_id = item.id().to_owned();
        let Item { form, mut object } = item;
        let mut name = if own_id.is_empty() { id.to_owned() } else { own_id.clone() };
        if matches!(form, Form::World | Form::Entity | Form::Light) {
            fields::NAME.take(&mut object).as_str().unwrap_or_default().clone_into(&mut name);
        }
        if Form::LISTED.contains(&form) && object.get("id").is_some_and(|id| id.is_string() || id.is_null()) {
            object.shift_remove("id");
            let looks_original = origin.is_of(&Entity { id: id.to_owned(), ..Entity::default() });
            origin.id = Some(own_id).filter(|own| !own.is_empty() && (own != id || !looks_original));
        }
        let records = match form {
            Form::World => {
                vec![("environment", within(&mut object, "environment", |inner| take_all(&fields::ENVIRONMENT, inner)))]
            }
            Form::Terrain => {
                "Terrain".clone_into(&mut name);
                let place = placed(&fields::TERRAIN_ORIGIN.take(&mut object));
                vec![place, ("terrain", terrain::take(&mut object, &mut self.tiles)?)]
            }
            Form::Entity => self.entity(&mut object),
            Form::Light => {
                fields::LIGHT_KIND.take(&mut object);
                vec![placed(&fields::POSITION.take(&mut object)), ("light", take_all(&fields::LIGHT, &mut object))]
            }
            Form::Water => water(&mut object, &mut origin),
            Form::River => {
                vec![(Pose::COMPONENT, Pose::IDENTITY.record()), ("river", take_all(&fields::RIVER, &mut object))]
            }
        };
        origin.fields = object;
        let records = records.into_iter().chain([(Origin::COMPONENT, serde_json::to_value(origin)?)]);
        let components = records.map(|(component, record)| (component.to_owned(), record)).collect();
        Ok(Entity { id: id.to_owned(), name, components, ..Entity::default() })
    }

    fn entity(&self, object: &mut Object) -> Records {
        let transform = within(object, "transform", |inner| take_all(&fields::TRANSFORM, inner));
        let (source, tint, tags) =
            (fields::MODEL_REF.take(object), fields::TINT.take(object), fields::TAGS.take(object));
        let user_data = object.shift_remove("userData").filter(Value::is_object).unwrap_or_else(|| json!({}));
        if object.get("prefabRef").is_some_and(Value::is_null) {
            object.shift_remove("prefabRef");
        }
        let prefab = object
            .get("prefabRef")
            .and_then(Value::as_str)
            .filter(|id| !id.is_empty())
            .map(|id| self.library.path_of(id));
        let model = json!({
            "source": prefab.as_deref().or(source.as_str()).unwrap_or_default(),
            "tint": tint,
            placeholders::SIZE_FIELD: placeholders::size(&user_data),
            placeholders::COLOR_FIELD: self.palette.color(&user_data, &tags),
        });
        let (tags, user_data) = (json!({ "values": tags }), json!({ "values": user_data }));
        vec![(Pose::COMPONENT, transform), ("model", model), ("tags", tags), ("user-data", user_data)]
    }
}

fn water(object: &mut Object, origin: &mut Origin) -> Records {
    if object.get("kind").is_some_and(|kind| kind == "box" || kind.is_null()) {
        object.shift_remove("kind");
    }
    let center = fields::WATER_CENTER.take(object);
    let base = center[1].as_f64().unwrap_or_default();
    let surface = fields::WATER_SURFACE.take(object).as_f64().unwrap_or_default();
    origin.surface_height = Some(surface).filter(|surface| base + (surface - base) != *surface);
    let mut water = take_all(&fields::WATER, object);
    water[fields::WATER_SURFACE.name] = number(surface - base);
    vec![placed(&center), ("water", water)]
}

fn placed(position: &Value) -> (&'static str, Value) {
    (Pose::COMPONENT, Pose { position: vector(position).unwrap_or_default(), ..Pose::IDENTITY }.record())
}
