//! The renderer: `mortise:renderer` and `mortise:effects` on wgpu. It alone owns the graphics device.
//!
//! It knows nothing of the document or the world. Callers hand it meshes, materials and instances,
//! and it draws only in a frame in which a view or an overlay was asked for.

mod camera;
mod check;
mod draw;
mod effects;
mod gpu;
mod kernels;
mod layouts;
mod meter;
mod overlay;
mod pipelines;
mod provider;
mod quality;
mod recipe;
mod recorder;
mod shader;
mod state;
mod store;
mod surface;
mod view;

use mortise_sdk::api::{clock::Time, hook};
use mortise_sdk::{Result, log};

use crate::quality::Settings;
use crate::state::{Presented, State};

mortise_sdk::module!(Renderer);

/// Epochs of the kernel stay below this bit, so that a count of lost devices fits above them.
const LOSS_SHIFT: u32 = 14;

struct Renderer {
    imports: Imports,
    settings: Settings,
    /// Differs for each instance of the module, and for each device that it opens.
    epoch: u32,
    /// Opened at the first call. A failure is kept, since asking the drivers again is slow.
    state: Option<Result<State>>,
}

impl Renderer {
    fn new(imports: Imports) -> Result<Self> {
        let settings = mortise_sdk::settings::<Settings>(imports.host)?.checked()?;
        Ok(Self { epoch: imports.host.epoch()?, imports, settings, state: None })
    }

    /// Everything on the device. A lost device is replaced by an empty one, under a new epoch.
    fn state(&mut self) -> Result<&mut State> {
        if let Some(Ok(state)) = &self.state
            && let Some(cause) = state.gpu.loss()
        {
            log::warn!("the graphics device was lost and is being opened again. {cause}");
            self.state = None;
            self.epoch = self.epoch.wrapping_add(1 << LOSS_SHIFT);
            self.imports.host.wake()?;
        }
        let open = || State::open(self.imports.window.get(), &self.settings, self.epoch, self.imports.host.threads()?);
        self.state.get_or_insert_with(open).as_mut().map_err(|error| error.clone())
    }
}

impl hook::Provider for Renderer {
    fn run(&mut self, _name: &str, time: Time) -> Result<()> {
        // Until something is asked of it, the device stays closed.
        if !matches!(self.state, Some(Ok(_))) {
            return Ok(());
        }
        let (host, state) = (self.imports.host, self.state()?);
        let is_profiling = host.is_profiling()?;
        for (name, value) in state.begin_measuring(is_profiling) {
            // There may be more passes than a module has counters.
            _ = host.set_counter(&name, value);
        }
        if state.present(&time)? == Presented::TryAgain {
            host.wake()?;
        }
        Ok(())
    }
}
