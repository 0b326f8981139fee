//! What differs between systems on the parent's side.

#![allow(unsafe_code, reason = "the standard library cannot ask a pipe how much it holds")]

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::fs::{File, Permissions};
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::path::Path;
    use std::process::{ChildStderr, Command, ExitStatus};

    /// A group of its own keeps the terminal's Ctrl-C for the parent. It also has the system hang up
    /// on a child that is stopped when the parent dies, and so cannot notice that itself.
    pub fn prepare(command: &mut Command) {
        command.process_group(0).arg0("mortise-process-child");
    }

    pub fn is_executable(path: &Path) -> bool {
        path.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 == 0o111)
    }

    pub fn make_executable(file: &File) -> std::io::Result<()> {
        file.set_permissions(Permissions::from_mode(0o755))
    }

    /// How many bytes can be read without waiting.
    pub fn waiting_bytes(pipe: &ChildStderr) -> usize {
        let mut count: libc::c_int = 0;
        // SAFETY: the pipe is open, and FIONREAD writes one `int`, or nothing if it fails.
        unsafe { libc::ioctl(pipe.as_raw_fd(), libc::FIONREAD, &raw mut count) };
        usize::try_from(count).unwrap_or(0)
    }

    /// What became of a process that did not exit by itself.
    pub fn violent_end(status: ExitStatus) -> Option<String> {
        Some(match status.signal()? {
            libc::SIGSEGV => "crashed on a bad memory access (SIGSEGV)".to_owned(),
            libc::SIGBUS => "crashed on a bad memory access (SIGBUS)".to_owned(),
            libc::SIGILL => "crashed on an illegal instruction (SIGILL)".to_owned(),
            libc::SIGFPE => "crashed on an arithmetic fault (SIGFPE)".to_owned(),
            libc::SIGABRT => "aborted (SIGABRT)".to_owned(),
            libc::SIGKILL => "was killed (SIGKILL), by someone or for lack of memory".to_owned(),
            _ => format!("was ended by a {status}"),
        })
    }
}

#[cfg(windows)]
mod windows {
    use std::fs::File;
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;
    use std::path::Path;
    use std::process::{ChildStderr, Command, ExitStatus};
    use std::ptr::null_mut;

    use windows_sys::Win32::System::Pipes::PeekNamedPipe;
    use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

    pub fn prepare(command: &mut Command) {
        command.creation_flags(CREATE_NO_WINDOW);
    }

    pub fn is_executable(_: &Path) -> bool {
        true
    }

    pub fn make_executable(_: &File) -> std::io::Result<()> {
        Ok(())
    }

    /// How many bytes can be read without waiting.
    pub fn waiting_bytes(pipe: &ChildStderr) -> usize {
        let mut count = 0_u32;
        // SAFETY: the pipe is open, and only `count` is written.
        unsafe { PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &raw mut count, null_mut()) };
        count as usize
    }

    /// What became of a process that did not exit by itself.
    pub fn violent_end(status: ExitStatus) -> Option<String> {
        let code = status.code()?.cast_unsigned();
        let cause = match code {
            0xC000_0005 => "crashed on a bad memory access",
            0xC000_001D => "crashed on an illegal instruction",
            0xC000_00FD => "overflowed its stack",
            0xC000_0409 => "aborted",
            0xC000_0000.. => "crashed",
            _ => return None,
        };
        Some(format!("{cause} ({code:#X})"))
    }
}
