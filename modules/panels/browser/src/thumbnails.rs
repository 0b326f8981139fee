//! The pictures and states of the files in view. Each is made by a job, so a large file stalls nothing.

use std::collections::HashMap;

use mortise_drawing::Resource;
use mortise_sdk::api::job;
use mortise_sdk::api::jobs::Priority;
use mortise_sdk::{Error, ErrorKind, Result, Sink, serde_json};
use serde::{Deserialize, Serialize};

use crate::raster::{self, BYTES, SIDE};
use crate::subject::Subject;
use crate::{Browser, Imports};

const MOST_LOADING: usize = 4;
/// Past this many, all are dropped and those in view made again.
const MOST_KEPT: usize = 1000;

/// What a job gives after its pixels.
#[derive(Default, Serialize, Deserialize)]
pub struct About {
    pub facts: String,
    /// The other files that the picture shows.
    pub parts: Vec<String>,
    is_blank: bool,
}

pub enum State {
    Loading(u64),
    Loaded(Option<Resource>, About),
    Failed(Error),
}

#[derive(Default)]
pub struct Thumbnails {
    states: HashMap<String, State>,
    epoch: u32,
}

impl Thumbnails {
    /// Takes in the jobs that have ended, and forgets the pictures of files that changed.
    pub fn follow(&mut self, imports: &Imports, changed: &[String]) -> Result<()> {
        let (renderer, mut output) = (*imports.renderer, Vec::<u8>::new());
        let epoch = renderer.epoch()?;
        let is_spent = std::mem::replace(&mut self.epoch, epoch) != epoch || self.states.len() > MOST_KEPT;
        self.states.retain(|path, state| match state {
            State::Loading(_) => true,
            State::Loaded(_, about) => {
                !is_spent && !about.parts.iter().chain([path]).any(|part| changed.contains(part))
            }
            State::Failed(_) => !is_spent && changed.is_empty(),
        });
        for (path, state) in &mut self.states {
            let State::Loading(job) = *state else { continue };
            match imports.jobs.take(job, &mut output) {
                Ok(false) => {}
                Ok(true) => {
                    let about: About = serde_json::from_slice(&output[BYTES..])?;
                    let texture = (!about.is_blank)
                        .then(|| renderer.create_texture(SIDE as u32, SIDE as u32, &output[..BYTES], false));
                    // A worker's reads are not watched.
                    about.parts.iter().chain([path]).for_each(|file| _ = imports.files.watch(file));
                    *state = State::Loaded(texture.transpose()?.map(|handle| Resource::new(renderer, handle)), about);
                }
                Err(error) => {
                    imports.files.watch(path)?;
                    *state = State::Failed(error);
                }
            }
        }
        Ok(())
    }

    /// None while it waits its turn.
    pub fn of(&mut self, imports: &Imports, path: &str) -> Result<Option<&State>> {
        if !self.states.contains_key(path)
            && self.states.values().filter(|state| matches!(state, State::Loading(_))).count() < MOST_LOADING
        {
            let job = imports.jobs.submit("thumbnail", "Drawing thumbnails", Priority::Low, path.as_bytes())?;
            self.states.insert(path.to_owned(), State::Loading(job));
        }
        Ok(self.states.get(path))
    }
}

impl job::Provider for Browser {
    fn run(&mut self, _name: &str, input: &[u8], output: &mut Sink<'_>) -> Result<()> {
        let mut subject = Subject::default();
        let facts = match subject.add(&self.imports, &String::from_utf8_lossy(input)) {
            // A scene in a format that only the main thread reads.
            Err(error) if error.kind == ErrorKind::Unsupported => String::new(),
            facts => facts?,
        };
        let pixels = subject.flat.take().or_else(|| raster::draw(&subject.triangles));
        let about = About { facts, parts: subject.files, is_blank: pixels.is_none() };
        output.extend(&pixels.unwrap_or_else(|| vec![[0; 4]; SIDE * SIDE]))?;
        output.extend(&serde_json::to_vec(&about)?)
    }
}
