//! Making and wording the error that every interface function returns.

use std::fmt::{self, Display};

use crate::{Error, ErrorKind};

/// The result of every call between modules.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error with no hint. The message says what went wrong and where, without a full stop.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: String::new() }
    }

    /// An argument or a file is malformed or out of range.
    pub fn invalid(message: impl Display) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    /// The named thing does not exist, or its handle is stale.
    pub fn not_found(message: impl Display) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// No provider is present, or it cannot serve right now.
    pub fn unavailable(message: impl Display) -> Self {
        Self::new(ErrorKind::Unavailable, message)
    }

    /// This function or case is not implemented.
    pub fn unsupported(message: impl Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// A limit on size, memory or time was reached.
    pub fn limit(message: impl Display) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    /// Anything else, such as a failing disk or device.
    pub fn failed(message: impl Display) -> Self {
        Self::new(ErrorKind::Failed, message)
    }

    /// Says how to fix it.
    #[must_use]
    pub fn with_hint(self, hint: impl Display) -> Self {
        Self { hint: hint.to_string(), ..self }
    }

    /// Puts the place or the task in front: `level.scene.json: line 3: ...`.
    #[must_use]
    pub fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)?;
        if !self.hint.is_empty() {
            write!(out, "\n  fix: {}", self.hint)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let kind = match error.kind() {
            std::io::ErrorKind::NotFound => ErrorKind::NotFound,
            std::io::ErrorKind::PermissionDenied => ErrorKind::Denied,
            _ => ErrorKind::Failed,
        };
        Self::new(kind, error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::invalid(error)
    }
}

/// Adds a place or a hint to the error of a result.
pub trait Context<T> {
    /// See [`Error::within`].
    fn within(self, place: impl Display) -> Result<T>;
    /// See [`Error::with_hint`].
    fn with_hint(self, hint: impl Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn within(self, place: impl Display) -> Result<T> {
        self.map_err(|error| error.into().within(place))
    }

    fn with_hint(self, hint: impl Display) -> Result<T> {
        self.map_err(|error| error.into().with_hint(hint))
    }
}
