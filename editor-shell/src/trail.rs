//! Naming the native module that an earlier run crashed in.
//!
//! Each run maps a file of its own, in which the kernel keeps the id of the module that is running,
//! and holds a lock on it. A file that nobody holds was left by a run that died.

#![allow(unsafe_code, reason = "a mapped file and a signal handler; each block is argued")]

use std::ffi::c_int;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};

use mortise_kernel::{Kernel, Locations};
use mortise_manifest::{Lock, ModuleName, Placement};
use mortise_registry::Plan;
use serde::{Deserialize, Serialize};

const FOLDER: &str = "runs";
const EXTENSION: &str = "trail";
/// The program waits for input inside the providers of these, so to end there says nothing.
const WAITING_ROOMS: [&str; 2] = ["mortise:window", "mortise:game"];

/// The start of the file. A [`Legend`] follows, as JSON.
#[repr(C)]
struct Head {
    running: AtomicU32,
    /// Not 0 once the run was asked to end.
    dismissed: AtomicU32,
}

#[derive(Serialize, Deserialize)]
struct Legend {
    project: String,
    /// By id; none for one that cannot be to blame.
    suspects: Vec<Option<ModuleName>>,
}

/// The head of the latest trail, for the signal handler.
static CURRENT: AtomicPtr<Head> = AtomicPtr::new(std::ptr::null_mut());

/// A kernel that leaves a trail.
pub struct Running {
    kernel: Kernel,
    /// Dropped after the kernel, since a module can crash as it stops.
    trail: Option<Trail>,
}

impl Running {
    pub(crate) fn new(kernel: Kernel, locations: &Locations, lock: &Lock, plan: &Plan) -> Self {
        let running = Self { trail: Trail::begin(&kernel, locations), kernel };
        running.note_modules(lock, plan);
        running
    }

    /// Call this whenever the kernel has been given another lock.
    pub(crate) fn note_modules(&self, lock: &Lock, plan: &Plan) {
        self.trail.iter().for_each(|trail| trail.describe(&self.kernel, lock, plan));
    }
}

impl Deref for Running {
    type Target = Kernel;

    fn deref(&self) -> &Kernel {
        &self.kernel
    }
}

/// This run's file.
struct Trail {
    file: File,
    path: PathBuf,
    head: &'static Head,
    project: String,
}

impl Trail {
    /// None if the user's folder cannot be written, which is no reason not to run.
    fn begin(kernel: &Kernel, locations: &Locations) -> Option<Self> {
        let folder = locations.home.join(FOLDER);
        let partial = fs::create_dir_all(&folder).and_then(|()| tempfile::NamedTempFile::new_in(&folder)).ok()?;
        // It is locked before it has the name that others look for.
        partial.as_file().lock().and_then(|()| partial.as_file().set_len(size_of::<Head>() as u64)).ok()?;
        let path = partial.path().with_added_extension(EXTENSION);
        let file = partial.persist_noclobber(&path).ok()?;
        let map = Box::leak(Box::new(memmap2::MmapOptions::new().len(size_of::<Head>()).map_raw(&file).ok()?));
        // SAFETY: the map is page-aligned, long enough and never unmapped; the file is never made
        // shorter than it; and any bytes are a valid `Head`.
        let head = unsafe { &*map.as_mut_ptr().cast::<Head>() };
        kernel.leave_trail(&head.running);
        CURRENT.store(std::ptr::from_ref(head).cast_mut(), Ordering::Release);
        watch_for_dismissal();
        Some(Self { file, path, head, project: locations.project.to_string_lossy().into_owned() })
    }

    /// Records what the kernel's ids stand for.
    fn describe(&self, kernel: &Kernel, lock: &Lock, plan: &Plan) {
        let suspect = |name: String| {
            let locked = lock.modules.iter().find(|locked| *locked.name == name)?;
            let exports = &plan.packages.get(&locked.name)?.manifest.exports;
            let waits = WAITING_ROOMS.iter().any(|interface| exports.contains_key(*interface));
            (locked.placement.unwrap_or_default() == Placement::Native && !waits).then(|| locked.name.clone())
        };
        let legend =
            Legend { project: self.project.clone(), suspects: kernel.module_ids().into_iter().map(suspect).collect() };
        let write = |mut file: &File| {
            file.seek(SeekFrom::Start(size_of::<Head>() as u64))?;
            file.write_all(&serde_json::to_vec(&legend)?)
        };
        // Without a legend, a crash merely goes unnamed.
        let _ = write(&self.file);
    }
}

impl Drop for Trail {
    fn drop(&mut self) {
        self.head.dismissed.store(1, Ordering::Relaxed);
        // Windows keeps a file that is mapped; the next start removes it.
        let _ = fs::remove_file(&self.path);
    }
}

/// The modules that earlier runs of this project died in. Each death is told once.
pub fn take_crashes(locations: &Locations) -> Vec<ModuleName> {
    let paths = fs::read_dir(locations.home.join(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut crashes = Vec::new();
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)) {
        let Some(file) = File::open(&path).ok().filter(|file| file.try_lock().is_ok()) else { continue };
        match read_crash(&file) {
            Ok(Some((project, _))) if project != locations.project.to_string_lossy() => {}
            crash => {
                if fs::remove_file(&path).is_ok() {
                    crashes.extend(crash.ok().flatten().map(|(_, module)| module));
                }
            }
        }
    }
    crashes.sort();
    crashes.dedup();
    crashes
}

/// The project and the module of a dead run, if it died in one.
fn read_crash(mut file: &File) -> io::Result<Option<(String, ModuleName)>> {
    let mut word = || {
        let mut bytes = [0; 4];
        file.read_exact(&mut bytes).map(|()| u32::from_ne_bytes(bytes))
    };
    let (running, dismissed) = (word()?, word()?);
    // The end of a longer, earlier legend may follow this one.
    let mut json = serde_json::Deserializer::from_reader(io::BufReader::new(file));
    let Legend { project, suspects } = Legend::deserialize(&mut json)?;
    let module = suspects.into_iter().nth(running as usize).flatten();
    Ok(module.filter(|_| dismissed == 0).map(|module| (project, module)))
}

/// Makes Ctrl+C and its like mark the trail before they end the program as usual.
fn watch_for_dismissal() {
    #[cfg(unix)]
    const SIGNALS: &[c_int] = &[libc::SIGINT, libc::SIGTERM, libc::SIGHUP];
    #[cfg(not(unix))]
    const SIGNALS: &[c_int] = &[libc::SIGINT, libc::SIGTERM];

    extern "C" fn dismiss(signal: c_int) {
        // SAFETY: a head is never freed, and an atomic store, `signal` and `raise` may all be used in a handler.
        unsafe {
            if let Some(head) = CURRENT.load(Ordering::Acquire).as_ref() {
                head.dismissed.store(1, Ordering::Relaxed);
            }
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }

    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        for &signal in SIGNALS {
            // SAFETY: the handler does only what a handler may.
            unsafe {
                let before = libc::signal(signal, dismiss as *const () as libc::sighandler_t);
                // As under `nohup`, where the signal is meant to be ignored.
                if before != libc::SIG_DFL {
                    libc::signal(signal, before);
                }
            }
        }
    });
}
