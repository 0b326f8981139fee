//! Looking through the game's own camera, and letting the game have the keys and the mouse.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Time;
use mortise_sdk::api::renderer::Camera;

use crate::Imports;

#[derive(Default)]
pub struct GameView {
    /// The session that `choice` was made in.
    session: u32,
    /// Unless the user has chosen, it is on in a game that reads the player's actions.
    choice: Option<bool>,
    /// The game's camera while it is on.
    pub camera: Option<Camera>,
    /// The game is playing and has a camera.
    pub is_offered: bool,
    /// The panel was drawn in this frame, with the pointer over the picture.
    pub has_pointer: bool,
    /// The keys are the game's, so the editor's plain bindings rest.
    pub has_keys: bool,
}

impl GameView {
    pub fn toggle(&mut self) {
        self.choice = Some(self.camera.is_none());
    }

    /// Call this late in each frame. True if it went on or off.
    pub fn follow(&mut self, imports: &Imports, time: &Time) -> Result<bool> {
        if std::mem::replace(&mut self.session, time.session) != time.session {
            self.choice = None;
        }
        let (input, camera) = (imports.input.get(), if time.playing { imports.cameras.active()? } else { None });
        let is_played = || input.map_or(Ok(false), |input| input.is_used());
        let is_on = camera.is_some() && self.choice.map_or_else(is_played, Ok)?;
        self.has_keys = std::mem::take(&mut self.has_pointer) && is_on;
        input.map_or(Ok(()), |input| input.set_focused(self.has_keys))?;
        self.is_offered = camera.is_some();
        Ok(std::mem::replace(&mut self.camera, camera.filter(|_| is_on)).is_some() != is_on)
    }
}
