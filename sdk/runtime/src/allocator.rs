//! Counts what a module's library has on the heap, for the profiler.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Result;
use crate::api::usage;

static HELD: AtomicUsize = AtomicUsize::new(0);

/// The system's allocator, counted. `module!` installs it in a native library, and answers
/// `mortise:usage` with it.
pub struct CountingAllocator;

fn counted(pointer: *mut u8, change: usize) -> *mut u8 {
    if !pointer.is_null() {
        HELD.fetch_add(change, Relaxed);
    }
    pointer
}

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises.
        counted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises.
        counted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises.
        counted(unsafe { System.realloc(pointer, layout, size) }, size.wrapping_sub(layout.size()))
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises.
        unsafe { System.dealloc(pointer, layout) }
    }
}

impl usage::Provider for CountingAllocator {
    fn memory(&mut self) -> Result<u64> {
        Ok(HELD.load(Relaxed) as u64)
    }
}
