//! One instance in a child process, as the kernel sees it.

use std::io;
use std::process::{ChildStdin, ChildStdout};

use mortise_process_channel::{Address, Kind, Receiver, Sender, Storage, check_size};
use mortise_sdk::api::log::Level;
use mortise_sdk::api::window::Window;
use mortise_sdk::loader::{Artifact, Connection, Description, Incoming, Instance, Lent, Scratch, decode_reply};
use mortise_sdk::{Client, Error, ErrorKind, Result, Sink};
use serde::de::DeserializeOwned;

use crate::program;
use crate::supervisor::Supervisor;
use crate::time_limit::TimeLimit;

const AUTHORS_FAULT: &str = "this is a fault in that module: tell its author, or remove it from mortise.toml";

pub struct Remote {
    // Declared first, so that the child is dead before the sender is dropped and tries to flush.
    supervisor: Supervisor,
    sender: Sender<ChildStdin>,
    receiver: Receiver<ChildStdout>,
    storage: Storage,
    /// None until the instance is being created.
    connection: Option<Connection>,
    /// The imports that give the window's raw handles, which mean nothing in another process.
    raw_handles: Vec<(u16, u16)>,
    /// The child has an instance to destroy, and can still be asked to.
    has_instance: bool,
    ruined: bool,
}

impl Remote {
    /// Starts a child and has it open the library.
    pub fn start(artifact: &Artifact) -> Result<(Self, Description)> {
        let limit = TimeLimit::of(artifact)?;
        let (supervisor, stdin, stdout) = Supervisor::new(program::start(artifact)?, limit.for_starting())?;
        let mut remote = Self {
            supervisor,
            sender: Sender::new(stdin),
            receiver: Receiver::new(stdout),
            storage: Storage::default(),
            connection: None,
            raw_handles: Vec::new(),
            has_instance: false,
            ruined: false,
        };
        let description = remote.ask(Kind::Describe, &serde_json::to_vec(artifact)?)?;
        remote.supervisor.set_limit(limit);
        Ok((remote, description))
    }

    pub fn create(&mut self, artifact: &Artifact, description: &Description, connection: Connection) -> Result<()> {
        let windows =
            (0..=u16::MAX).zip(&description.imports).filter(|(_, import)| import.name == Window::INTERFACE.name);
        for (interface, import) in windows {
            let found = (0..=u16::MAX).zip(&import.functions).find(|(_, (name, _))| name == "handles");
            self.raw_handles.extend(found.map(|(function, _)| (interface, function)));
        }
        self.connection = Some(connection);
        self.ask::<()>(Kind::Create, &serde_json::to_vec(artifact)?)?;
        self.has_instance = true;
        Ok(())
    }

    fn ask<T: DeserializeOwned>(&mut self, kind: Kind, arguments: &[u8]) -> Result<T> {
        Scratch::with(|output| {
            self.exchange(kind, Address::default(), arguments, Vec::new(), output)?;
            decode_reply(output.bytes())
        })
    }

    /// Sends a request, and serves the child's imports until it replies.
    fn exchange(
        &mut self,
        kind: Kind,
        address: Address,
        arguments: &[u8],
        buffers: Vec<Lent<'_>>,
        output: &mut Sink<'_>,
    ) -> Result<()> {
        check_size(arguments, &buffers)?;
        self.supervisor.begin_call();
        let sent = self.sender.request(kind, address, arguments, &buffers);
        let replied = sent.and_then(|()| self.await_reply(buffers, output));
        self.supervisor.pause_clock();
        let result = replied.unwrap_or_else(|error| {
            Err(self.give_up(match error.kind() {
                io::ErrorKind::InvalidData => Error::failed(format!("its process sent a malformed message: {error}")),
                _ => self.supervisor.inquest(),
            }))
        });
        self.log_output();
        result
    }

    /// The outer error is the channel's, and the inner one the call's.
    fn await_reply(&mut self, buffers: Vec<Lent<'_>>, output: &mut Sink<'_>) -> io::Result<Result<()>> {
        loop {
            match (self.receiver.kind()?, self.connection) {
                (Kind::Returned, _) => return self.receiver.reply(buffers, output),
                (Kind::Faulted, _) => {
                    self.ruined = true;
                    let taken = self.receiver.reply(buffers, output)?;
                    return Ok(decode_reply::<()>(output.bytes())
                        .and(taken)
                        .and(Err(Error::failed("no reason given"))));
                }
                (Kind::Call, Some(connection)) => self.serve_import(connection)?,
                (Kind::Beat, Some(connection)) if connection.host().cancelled() == Ok(true) => {
                    return Ok(Err(self.give_up(Error::new(ErrorKind::Cancelled, "its job was cancelled"))));
                }
                (Kind::Beat, _) => self.log_output(),
                (kind, _) => {
                    return Err(io::Error::new(io::ErrorKind::InvalidData, format!("`{kind:?}` is out of turn")));
                }
            }
        }
    }

    fn serve_import(&mut self, connection: Connection) -> io::Result<()> {
        let mut request = self.receiver.request(&mut self.storage)?;
        let Address { interface, function, provider } = request.address;
        self.supervisor.pause_clock();
        Scratch::with(|output| {
            if self.raw_handles.contains(&(interface, function)) {
                output.fail(&no_raw_handles());
            } else {
                let link = connection.link(interface).with_provider(provider);
                link.call_encoded(function, request.arguments, &mut request.loans, output);
            }
            self.supervisor.resume_clock();
            self.sender.reply(Kind::Returned, &mut request, output.bytes())
        })?;
        drop(request);
        self.storage.trim();
        Ok(())
    }

    /// Ends the child without asking it.
    fn give_up(&mut self, cause: Error) -> Error {
        self.supervisor.end();
        (self.has_instance, self.ruined) = (false, true);
        if cause.hint.is_empty() { cause.with_hint(AUTHORS_FAULT) } else { cause }
    }

    fn log_output(&self) {
        let Some(connection) = self.connection else { return };
        for line in self.supervisor.take_output() {
            // There is nowhere to report a failure of the log itself.
            let _ = connection.log().write(Level::Info, &line);
        }
    }
}

impl Instance for Remote {
    fn call(&mut self, call: &mut Incoming<'_>) -> Result<()> {
        let address = Address { interface: call.interface(), function: call.function(), ..Address::default() };
        let buffers = (0..call.buffers_left()).map(|_| call.buffer()).collect::<Result<_>>()?;
        self.exchange(Kind::Call, address, call.encoded_arguments(), buffers, &mut call.output())
    }

    fn is_ruined(&self) -> bool {
        self.ruined
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        if self.has_instance
            && let (Err(error), Some(connection)) = (self.ask::<()>(Kind::Destroy, &[]), self.connection)
        {
            let _ = connection.log().write(Level::Warning, &format!("while stopping, {}", error.message));
        }
        self.supervisor.end();
        self.log_output();
    }
}

fn no_raw_handles() -> Error {
    Error::unsupported(
        "a module in a child process cannot draw in the window, whose handles belong to the main process",
    )
    .with_hint("remove `placement = \"process\"` from that module's line in mortise.toml")
}
