//! Giving back the memory that stopped modules have freed.
#![allow(unsafe_code, reason = "only the C library can shrink its heap")]

/// glibc keeps freed blocks that lie below a live one, and a module that stops leaves many.
pub(super) fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, locks each arena, and releases only pages that are free.
    unsafe {
        libc::malloc_trim(0);
    }
}
