//! What the child needs from the C runtime, and what differs between systems.

use std::fs::File;
use std::io;

#[cfg(unix)]
pub use unix::Process;
#[cfg(unix)]
use unix::{NOTHING, private_streams};
#[cfg(windows)]
pub use windows::Process;
#[cfg(windows)]
use windows::{NOTHING, private_streams};

/// Takes stdin and stdout for the channel. The module is left an empty stdin, and a stdout that
/// leads where stderr does.
pub fn take_channel() -> io::Result<(File, File)> {
    let channel = private_streams()?;
    // SAFETY: the path is a C string, and nothing else is using the standard streams yet.
    let redirected = unsafe {
        let nothing = libc::open(NOTHING.as_ptr(), libc::O_RDONLY);
        nothing >= 0 && libc::dup2(nothing, 0) >= 0 && libc::dup2(2, 1) >= 0 && libc::close(nothing) == 0
    };
    if redirected { Ok(channel) } else { Err(io::Error::last_os_error()) }
}

/// C holds back what is printed to a pipe until it has a block of it.
pub fn flush_c_streams() {
    // SAFETY: null stands for every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// Exits without running the module's exit handlers, which might hang.
pub fn exit_now() -> ! {
    // SAFETY: it takes no pointer, and may be called at any time.
    unsafe { libc::_exit(1) }
}

#[cfg(unix)]
mod unix {
    use std::ffi::CStr;
    use std::fs::File;
    use std::io;
    use std::os::fd::{AsFd, AsRawFd};
    use std::sync::atomic::{AtomicI32, Ordering::Relaxed};
    use std::time::Duration;

    pub const NOTHING: &CStr = c"/dev/null";

    static CHANNEL: [AtomicI32; 2] = [const { AtomicI32::new(-1) }; 2];

    /// Copies of stdin and stdout that no process started by the module inherits. One that did
    /// would keep the parent from seeing this one die.
    pub fn private_streams() -> io::Result<(File, File)> {
        let (input, output) = (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
        CHANNEL[0].store(input.as_raw_fd(), Relaxed);
        CHANNEL[1].store(output.as_raw_fd(), Relaxed);
        // SAFETY: the handler does only what is allowed after a fork.
        unsafe { libc::pthread_atfork(None, None, Some(close_channel)) };
        Ok((input.into(), output.into()))
    }

    extern "C" fn close_channel() {
        for end in &CHANNEL {
            // SAFETY: this is a fork's own copy of the descriptor, and it is closed once.
            unsafe { libc::close(end.swap(-1, Relaxed)) };
        }
    }

    /// The parent process. Linux's parent-death signal is no use: it follows the thread that started the child.
    pub struct Process(u32);

    impl Process {
        pub fn parent(id: u32) -> io::Result<Self> {
            Ok(Self(id))
        }

        pub fn is_alive_after(&self, wait: Duration) -> bool {
            std::thread::sleep(wait);
            // An orphan is given another parent at once.
            std::os::unix::process::parent_id() == self.0
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::CStr;
    use std::fs::File;
    use std::io;
    use std::os::windows::io::AsHandle;
    use std::time::Duration;

    use windows_sys::Win32::Foundation::{HANDLE, WAIT_TIMEOUT};
    use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject};

    pub const NOTHING: &CStr = c"NUL";

    /// Copies of stdin and stdout that no process started by the module inherits.
    pub fn private_streams() -> io::Result<(File, File)> {
        let input = io::stdin().as_handle().try_clone_to_owned()?;
        Ok((input.into(), io::stdout().as_handle().try_clone_to_owned()?.into()))
    }

    /// The parent process. The handle stays open until this one ends.
    pub struct Process(HANDLE);

    impl Process {
        pub fn parent(id: u32) -> io::Result<Self> {
            // SAFETY: it takes no pointer.
            let handle = unsafe { OpenProcess(PROCESS_SYNCHRONIZE, 0, id) };
            if handle.is_null() { Err(io::Error::last_os_error()) } else { Ok(Self(handle)) }
        }

        pub fn is_alive_after(&self, wait: Duration) -> bool {
            // SAFETY: the handle is open.
            unsafe { WaitForSingleObject(self.0, wait.as_millis() as u32) == WAIT_TIMEOUT }
        }
    }
}
