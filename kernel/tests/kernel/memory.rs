//! What a kernel keeps for ever is small, and does not grow with its work.

#![expect(unsafe_code, reason = "an allocator that counts")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use mortise_manifest::{Lock, Placement};
use mortise_sdk::Result;

use crate::support::Project;

thread_local! {
    /// The bytes that this thread has taken and not given back.
    static HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both calls go to the system's allocator unchanged, and the counter allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size().cast_signed());
        // SAFETY: the caller keeps the contract of `alloc`.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size().cast_signed());
        // SAFETY: the caller keeps the contract of `dealloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `work` leaves behind, once it has filled any caches.
fn kept_by(work: impl Fn() -> Result<()>) -> Result<isize> {
    work()?;
    let before = HELD.get();
    work().map(|()| HELD.get() - before)
}

fn with_description(length: usize) -> Project {
    Project::new().altered("a", Placement::Native, |manifest| manifest.description = "x".repeat(length))
}

#[test]
fn a_dropped_kernel_keeps_no_manifest() -> Result<()> {
    let project = with_description(200_000);
    let kept = kept_by(|| project.start().map(drop))?;
    assert!(kept < 50_000, "{kept} bytes");
    Ok(())
}

#[test]
fn adding_and_removing_a_module_again_keeps_nothing() -> Result<()> {
    let project = with_description(1000);
    let (kernel, lock) = (project.start()?, project.lock());
    assert_eq!(kept_by(|| kernel.update(&Lock::default()).and_then(|_| kernel.update(&lock)).map(drop))?, 0);
    Ok(())
}
