//! Owning things in the renderer, and sharing them for as long as they are used.

use std::collections::HashMap;
use std::hash::Hash;
use std::rc::Rc;

use mortise_sdk::Result;
use mortise_sdk::api::renderer::Renderer;

/// A mesh, texture, material or batch that is destroyed when it is dropped.
pub struct Resource {
    renderer: Renderer,
    handle: u64,
}

impl Resource {
    /// Takes charge of a handle.
    pub fn new(renderer: Renderer, handle: u64) -> Self {
        Self { renderer, handle }
    }

    /// Its name in calls to the renderer.
    pub fn handle(&self) -> u64 {
        self.handle
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        // This fails only if the renderer has stopped or restarted, which freed everything anyway.
        _ = self.renderer.destroy(self.handle);
    }
}

/// Values that are made once for each key, and kept while anything else holds them.
pub struct Cache<K, V>(HashMap<K, Rc<V>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// The value for a key, made now if there is none.
    pub fn get(&mut self, key: K, make: impl FnOnce(&K) -> Result<V>) -> Result<Rc<V>> {
        if let Some(value) = self.0.get(&key) {
            return Ok(Rc::clone(value));
        }
        let value = Rc::new(make(&key)?);
        self.0.insert(key, Rc::clone(&value));
        Ok(value)
    }

    /// Forgets some values, so that they are made again when next asked for. True if there were any.
    pub fn forget(&mut self, is_stale: impl Fn(&K, &V) -> bool) -> bool {
        self.0.extract_if(|key, value| is_stale(key, value)).count() > 0
    }

    /// Drops what nothing else holds. Call it after a round of changes rather than during one, so
    /// that what is given up and taken again, as at Play and Stop, is not made twice.
    pub fn sweep(&mut self) {
        self.0.retain(|_, value| Rc::strong_count(value) > 1);
    }
}

/// State that holds handles, and so is good for one epoch of the renderer.
pub struct Attached<T>(Option<(u32, T)>);

impl<T> Default for Attached<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Attached<T> {
    /// The state, made afresh at first and whenever the renderer has been restarted.
    pub fn attach(&mut self, renderer: Renderer, make: impl FnOnce() -> Result<T>) -> Result<&mut T> {
        let kept = self.0.take();
        let epoch = renderer.epoch()?;
        let state = match kept.filter(|(made_in, _)| *made_in == epoch) {
            Some((_, state)) => state,
            None => make()?,
        };
        Ok(&mut self.0.insert((epoch, state)).1)
    }

    /// The state as the last [`Self::attach`] left it.
    pub fn get(&mut self) -> Option<&mut T> {
        self.0.as_mut().map(|(_, state)| state)
    }
}
