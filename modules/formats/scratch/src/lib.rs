//! Opens a Scratch 3 project as a scene that holds all of it: an entity for each sprite, with its scripts as blocks, and its
//! costumes and sounds as tiles. `mortise/scratch-stage` plays that.

mod names;
mod project;
mod translate;

use std::collections::{BTreeMap, HashMap};

use mortise_block_language::{Block, Record, Scheduling, Script, Settings, print};
use mortise_scene_file::{Entity, Scene, Tiles};
use mortise_sdk::api::scene_format::{ForeignProject, Provider};
use mortise_sdk::serde_json::{self, Value, json};
use mortise_sdk::{Context, Error, Result, Sink, log};

use crate::names::{Kind, Literals, Names};
use crate::project::{Archive, Asset, Entry, Project, Target};
use crate::translate::{COUNTER, Translator};

mortise_sdk::module!(Scratch);

/// As in `mortise/scratch-stage`.
const STEPS_A_METRE: f64 = 64.0;

struct Scratch;

impl Scratch {
    fn new(_imports: Imports) -> Result<Self> {
        Ok(Self)
    }
}

struct Import<'a> {
    archive: Archive<'a>,
    project: &'a Project,
    literals: Literals,
    tiles: Tiles,
    /// Each file's tile; none if the archive lacks it.
    stored: HashMap<String, Option<String>>,
    unsupported: BTreeMap<String, usize>,
}

impl Import<'_> {
    fn asset(&mut self, asset: &Asset) -> Result<Value> {
        let file = asset.md5ext.clone().unwrap_or_else(|| format!("{}.{}", asset.asset_id, asset.data_format));
        if !self.stored.contains_key(&file) {
            let tile = self.archive.read(&file)?.map(|bytes| self.tiles.put(&bytes));
            self.stored.insert(file.clone(), tile);
        }
        let center = asset.rotation_center_x.zip(asset.rotation_center_y);
        Ok(
            json!({ "name": asset.name, "tile": self.stored[&file], "center": center, "resolution": asset.bitmap_resolution.unwrap_or(1.0) }),
        )
    }

    /// Adds a target's records to its entity.
    fn fill(
        &mut self,
        entity: &mut Entity,
        target: &Target,
        names: &mut Names,
        stage: (&Target, &Names),
    ) -> Result<()> {
        let (literals, unsupported, room) = (&self.literals, &mut self.unsupported, 4 * target.blocks.len() + 1000);
        let (path, depth, prototypes) = Default::default();
        let mut scripts =
            Translator { target, stage, names, literals, unsupported, path, depth, room, prototypes }.scripts()?;
        let shown = self.project.monitors.iter().filter(|monitor| monitor.visible).flat_map(|monitor| {
            let show = |(kind, block)| Some(Block::new(block, [names.with_id(kind, &monitor.id)?.as_str().into()]));
            [(Kind::Variable, "show-variable"), (Kind::List, "show-list")].map(show).into_iter().flatten()
        });
        let showing = Vec::from_iter([Block::new("when-start", [])].into_iter().chain(shown));
        scripts.splice(..0, (showing.len() > 1).then(|| Script { at: None, text: print(&showing) }));
        let [costumes, sounds] = [&target.costumes, &target.sounds]
            .map(|all| all.iter().map(|it| self.asset(it)).collect::<Result<Vec<_>>>());
        let style = target.rotation_style.as_deref().filter(|style| ["left-right", "don't rotate"].contains(style));
        let sprite = json!({
            "direction": target.direction.unwrap_or(90.0), "size": target.size.unwrap_or(100.0), "visible": target.visible.unwrap_or(true),
            "rotation-style": style.unwrap_or("all around"), "volume": target.volume.unwrap_or(100.0),
            "costume": target.current_costume.max(0.0) as u32, "costumes": costumes?, "sounds": sounds?,
        });
        let record = serde_json::to_value(Record { scripts, ..names.record.clone() })?;
        entity.components.extend([("scratch-sprite".to_owned(), sprite), (Record::NAME.to_owned(), record)]);
        Ok(())
    }

    fn scene(&mut self, name: &str) -> Result<Scene> {
        let (mut scene, nobody, mut targets) =
            (Scene::new(name), Names::default(), Vec::from_iter(&self.project.targets));
        targets.reverse();
        targets.sort_by(|one, other| {
            other.is_stage.cmp(&one.is_stage).then(other.layer_order.total_cmp(&one.layer_order))
        });
        let (stage, counts) =
            (targets[0], |entry: &Entry| matches!(entry, Entry::Block(it) if it.opcode.ends_with("_counter")));
        let mut shared = Names::of(stage, &nobody, &self.literals);
        if targets.iter().flat_map(|target| target.blocks.values()).any(counts) {
            shared.find(Kind::Variable, &COUNTER.into(), &Value::Null, &nobody);
        }
        self.fill(&mut scene.root, stage, &mut shared, (stage, &nobody)).within("the stage")?;
        for (number, target) in targets.iter().enumerate().skip(1) {
            let mut entity = Entity { id: format!("sprite-{number}"), name: target.name.clone(), ..Entity::default() };
            let [x, y] = [target.x, target.y].map(|steps| steps.unwrap_or(0.0) / STEPS_A_METRE);
            entity.components.insert("transform".to_owned(), json!({ "position": [x, y, 0] }));
            let mut names = Names::of(target, &shared, &self.literals);
            self.fill(&mut entity, target, &mut names, (stage, &shared))
                .within(format_args!("the sprite `{}`", target.name))?;
            scene.entities.push(entity);
        }
        let mut camera = Entity { id: "camera".to_owned(), name: "Stage Camera".to_owned(), ..Entity::default() };
        let lens = json!({ "projection": "orthographic", "height": 360.0 / STEPS_A_METRE });
        camera
            .components
            .extend([("transform".to_owned(), json!({ "position": [0, 0, 10] })), ("camera".to_owned(), lens)]);
        scene.entities.push(camera);
        let environment = json!({ "sky": "plain", "sky-color": [0.1, 0.11, 0.14], "shadows": false, "bloom": 0, "ambient-occlusion": 0 });
        let settings = serde_json::to_value(Settings { scheduling: Scheduling::Scratch, seed: 0 })?;
        scene.root.components.extend([("environment".to_owned(), environment), (Settings::NAME.to_owned(), settings)]);
        Ok(Scene { tiles: std::mem::take(&mut self.tiles), ..scene })
    }
}

/// With figures about it.
fn import(path: &str, bytes: &[u8]) -> Result<(Scene, Value)> {
    let ((archive, project), (tiles, stored, unsupported)) = (Archive::open(bytes)?, Default::default());
    let mut import =
        Import { archive, project: &project, literals: Literals::of(&project), tiles, stored, unsupported };
    let file = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let scene = import.scene(file.rsplit_once('.').map_or(file, |(stem, _)| stem))?;
    let sum = |count: fn(&Target) -> usize| project.targets.iter().map(count).sum::<usize>();
    let facts = json!({
        "sprites": project.targets.len() - 1, "blocks": sum(|it| it.blocks.len()), "costumes": sum(|it| it.costumes.len()), "sounds": sum(|it| it.sounds.len()),
        "missing_files": import.stored.values().filter(|tile| tile.is_none()).count(), "unsupported": import.unsupported,
    });
    Ok((scene, facts))
}

impl Provider for Scratch {
    fn open(&mut self, path: &str, bytes: &[u8], scene: &mut Sink<'_>) -> Result<()> {
        let (imported, facts) = import(path, bytes)?;
        let counts = Vec::from_iter(
            facts["unsupported"].as_object().into_iter().flatten().map(|(opcode, count)| format!("{opcode} x {count}")),
        );
        if !counts.is_empty() {
            log::warn!("{path}: these blocks are kept, but do nothing: {}", counts.join(", "));
        }
        scene.extend(&imported.to_bytes())
    }

    fn save(&mut self, _path: &str, _scene: &[u8], _bytes: &mut Sink<'_>) -> Result<()> {
        Err(Error::unsupported("Scratch projects are only read")
            .with_hint("save it as a .scene.json file, which holds its costumes and sounds too"))
    }

    fn facts(&mut self, path: &str, bytes: &[u8]) -> Result<String> {
        import(path, bytes).map(|(_, facts)| facts.to_string())
    }

    fn limitations(&mut self, _path: &str, _scene: &[u8]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn project(&mut self) -> Result<Option<ForeignProject>> {
        Ok(None)
    }
}
