//! A project's prefabs. A world names one by its id, and a `model` record by its file.

use std::collections::BTreeMap;

use mortise_json::Object;
use mortise_sdk::api::files::Files;
use mortise_sdk::assets::{Member, Model};
use mortise_sdk::glam::DMat4;
use mortise_sdk::{Error, Result, log};
use serde::Deserialize;
use serde_json::Value;

use crate::pose::Pose;
use crate::prefab;
use crate::validate::is_named;

/// The most children that one expansion visits, and how deeply. Prefabs that repeat each other multiply.
const MOST_VISITS: usize = 100_000;
const DEEPEST: usize = 256;

pub struct Library {
    folder: String,
    /// Each with its path. Of two with one id, the later name wins.
    by_id: BTreeMap<String, (String, Object)>,
}

/// What expanding a prefab has found so far.
#[derive(Default)]
pub struct Expansion {
    pub model: Model,
    /// The files that it took, or would have if they were there.
    pub files: Vec<String>,
    chain: Vec<String>,
    visits: usize,
}

impl Library {
    /// A file that cannot be read is passed over, with a warning.
    pub fn read(files: Files, folder: String) -> Self {
        let (mut by_id, mut bytes) = (BTreeMap::new(), Vec::<u8>::new());
        for name in files.list(&folder).into_iter().flatten().filter(|name| prefab::is_prefab(name)) {
            let path = format!("{folder}/{name}");
            match files.read(&path, &mut bytes).and_then(|()| prefab::parse(&bytes)) {
                Ok(prefab) => drop(by_id.insert(prefab["id"].as_str().unwrap_or_default().to_owned(), (path, prefab))),
                Err(error) => log::warn!("{path}: {error}"),
            }
        }
        Self { folder, by_id }
    }

    /// For an unknown id, the file that Bloom would save it in.
    pub fn path_of(&self, id: &str) -> String {
        self.by_id.get(id).map_or_else(|| format!("{}/{id}{}", self.folder, prefab::ENDING), |(path, _)| path.clone())
    }

    /// The inverse of [`Self::path_of`]. `known` is the id that the path was found by, if it was.
    pub fn id_of(&self, path: &str, known: Option<&str>) -> String {
        let found = self.by_id.iter().find(|(_, (own, _))| own == path).map(|(id, _)| id.as_str());
        let in_folder = path.strip_prefix(&self.folder).and_then(|rest| rest.strip_prefix('/'));
        let name = in_folder.or_else(|| path.rsplit(['/', '\\']).next()).unwrap_or(path);
        known.filter(|id| self.path_of(id) == path).or(found).unwrap_or(prefab::stem(name)).to_owned()
    }

    /// Whether the prefab `from` is or holds the prefab `id`, however deeply.
    pub fn reaches(&self, from: &str, id: &str) -> bool {
        let (mut waiting, mut seen) = (vec![from], std::collections::HashSet::new());
        while let Some(next) = waiting.pop() {
            if seen.insert(next) {
                waiting.extend(
                    self.by_id
                        .get(next)
                        .into_iter()
                        .flat_map(|(_, it)| children(it))
                        .filter_map(|it| it["prefabRef"].as_str()),
                );
            }
        }
        seen.contains(id)
    }

    /// Adds the models of a prefab that is at `matrix`. A cycle or an unknown id drops only its branch.
    pub fn expand(&self, prefab: &Object, matrix: DMat4, tint: Option<[f32; 4]>, found: &mut Expansion) -> Result<()> {
        let own = prefab["id"].as_str().unwrap_or_default();
        found.chain.push(own.to_owned());
        for child in children(prefab) {
            found.visits += 1;
            if found.visits > MOST_VISITS || found.chain.len() > DEEPEST {
                return Err(Error::limit(format!(
                    "it has more than {MOST_VISITS} parts, or more than {DEEPEST} levels"
                ))
                .with_hint("nest fewer prefabs in it"));
            }
            let matrix = matrix * Pose::of_record(&child["transform"]).matrix();
            let tint = Deserialize::deserialize(&child["tint"]).ok().or(tint);
            if let Some(source) = child["modelRef"].as_str().filter(|_| is_named(&child["modelRef"])) {
                found.model.members.push(Member {
                    source: source.to_owned(),
                    matrix: matrix.as_mat4().to_cols_array(),
                    tint,
                    ..Member::default()
                });
                continue;
            }
            let id = child["prefabRef"].as_str().unwrap_or_default();
            let is_new = !found.files.contains(&self.path_of(id));
            found.files.extend(is_new.then(|| self.path_of(id)));
            match self.by_id.get(id) {
                _ if found.chain.iter().any(|above| above == id) => {
                    log::warn!("the prefab `{own}` holds `{id}`, which holds it; that part is left out")
                }
                Some((_, inner)) => self.expand(inner, matrix, tint, found)?,
                None if is_new => log::warn!(
                    "the prefab `{own}` holds `{id}`, which is not in `{}`; that part is left out",
                    self.folder
                ),
                None => {}
            }
        }
        found.chain.pop();
        Ok(())
    }
}

pub fn children(prefab: &Object) -> impl Iterator<Item = &Value> {
    prefab["children"].as_array().into_iter().flatten()
}
