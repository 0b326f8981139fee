//! A game that goes on in another scene, and the blocks for that.

use mortise_sdk::api::block_provider::{Outcome, Provider, Value};
use mortise_sdk::api::clock::Time;
use mortise_sdk::blocks::{Inputs, unknown};
use mortise_sdk::{Context, Error, Result, SCENE_ROOT};
use serde::{Deserialize, Serialize};

use crate::{Content, Session};

#[derive(Default, Serialize, Deserialize)]
pub struct Visit {
    /// The session that it belongs to.
    session: u32,
    /// The file that is being played in place of the document's.
    path: Option<String>,
    /// The one that is to be, with its scene in the native format.
    next: Option<(String, Vec<u8>)>,
}

impl Session {
    pub(crate) fn plan_visit(&mut self, path: &str) -> Result<()> {
        let (clock, mut scene) = (*self.imports.clock, Vec::<u8>::new());
        let Time { playing: true, session, .. } = clock.now()? else {
            return Err(Error::unavailable("no game is playing").with_hint("press Play, or open the scene"));
        };
        // Coming back to the scene that is being edited plays its unsaved edits too.
        if path.is_empty() || self.is_own_file(path)? {
            self.imports.document.save(&mut scene)?;
        } else if let Content::Scene(codec, bytes) = self.content(path)? {
            scene = codec.translate(path, bytes)?;
        } else {
            return Err(Error::invalid(format!("`{path}` is not a scene")).with_hint("choose a scene file"));
        }
        (self.visit.session, self.visit.next) = (session, Some((path.to_owned(), scene)));
        clock.ask_for_sync()
    }

    pub(crate) fn follow_visit(&mut self, time: &Time) -> Result<()> {
        if self.visit.session != time.session && std::mem::take(&mut self.visit).path.is_some() {
            self.imports.document.restore()?;
        }
        let Some((path, scene)) = self.visit.next.take() else { return Ok(()) };
        self.imports.document.load_over(&scene).within(&path)?;
        self.visit.path = Some(path.clone());
        self.imports.clock.set_frozen(false)?;
        self.imports.migrations.get().map(|migrations| migrations.run()).transpose()?;
        self.check_playable().within(path)
    }
}

impl Provider for Session {
    mortise_sdk::no_hats!();

    fn run(&mut self, block: &str, _entity: u64, inputs: Vec<Value>, _progress: Option<f64>) -> Result<Outcome> {
        match block {
            "scene.switch" => self.plan_visit(Inputs(&inputs).text(0))?,
            "scene.restart" => self.plan_visit(&self.visit.path.clone().unwrap_or_default())?,
            "scene.name" => {
                return Ok(Outcome::of(
                    self.imports.document.entity(SCENE_ROOT)?.map(|root| root.name).unwrap_or_default(),
                ));
            }
            _ => return Err(unknown(block)),
        }
        Ok(Outcome::DONE)
    }
}
