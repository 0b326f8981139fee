//! Keeping the renderer's owners in step with the world's entities, whichever module draws them.

use mortise_sdk::Result;
use mortise_sdk::api::renderer::Renderer;
use mortise_sdk::api::world::World;
use mortise_sdk::columns::Transform;
use mortise_sdk::render::HIDDEN;

pub struct Owners {
    renderer: Renderer,
    world: World,
    cursor: u64,
    /// All were placed in this frame, so the system has nothing to add.
    is_fresh: bool,
}

impl Owners {
    pub fn new(renderer: Renderer, world: World) -> Self {
        Self { renderer, world, cursor: 0, is_fresh: false }
    }

    /// Passes on what is gone or hidden, and everything when either side has started afresh.
    pub fn follow(&mut self) -> Result<()> {
        let Self { renderer, world, cursor, .. } = *self;
        let (mut entities, mut lost) = (Vec::<u64>::new(), Vec::<u64>::new());
        let mut progress = world.changes(HIDDEN, cursor, &mut entities, &mut Vec::<u8>::new(), &mut lost)?;
        let mut removed = Vec::<u64>::new();
        progress.reset |= world.removals(Transform::NAME, cursor, &mut removed)?.reset;
        (self.cursor, self.is_fresh) = (progress.cursor, progress.reset);
        if progress.reset {
            let mut transforms = Vec::<Transform>::new();
            renderer.clear_owners()?;
            world.changes(Transform::NAME, 0, &mut entities, &mut transforms, &mut removed)?;
            renderer.place_owners(&entities, &transforms)?;
            world.changes(HIDDEN, 0, &mut entities, &mut Vec::<u8>::new(), &mut lost)?;
        }
        if !lost.is_empty() {
            renderer.hide_owners(&lost, false)?;
        }
        if !removed.is_empty() {
            renderer.remove_owners(&removed)?;
        }
        if entities.is_empty() { Ok(()) } else { renderer.hide_owners(&entities, true) }
    }

    /// Hands on the world's own memory, so that a moving entity costs one copy.
    pub fn place(&self, entities: &[u8], transforms: &[u8]) -> Result<()> {
        if self.is_fresh { Ok(()) } else { self.renderer.place_owners(entities, transforms) }
    }
}
