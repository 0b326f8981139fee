//! Threads that run jobs, each with its own instances of modules. Only input, progress, cancellation
//! and results cross between threads.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mortise_manifest::Take;
use mortise_runtime::api::job::Job;
use mortise_runtime::api::workers::{self, TaskProgress};
use mortise_runtime::{Client, Error, ErrorKind, Result, Sink};

use crate::module::{Core, Shared};
use crate::plan::Plan;
use crate::services::Services;

/// The most tasks that may be started and not yet finished with.
const TASK_LIMIT: usize = 64;
/// As much as a main thread usually has, which modules may count on.
const STACK_BYTES: usize = 8 << 20;

#[derive(Default)]
pub(crate) struct Workers {
    /// Each worker's queue, and the task that it was given last.
    threads: RefCell<Vec<(Sender<Order>, Task)>>,
    tasks: RefCell<HashMap<u64, Task>>,
    last_handle: Cell<u64>,
    /// On a worker's own thread: the task that it is running.
    current: RefCell<Option<Task>>,
}

#[derive(Clone, Default)]
struct Task(Arc<Mutex<TaskState>>);

#[derive(Default)]
struct TaskState {
    progress: TaskProgress,
    cancelled: bool,
    outcome: Option<Result<Vec<u8>>>,
}

struct Order {
    plan: Plan,
    module: String,
    name: String,
    input: Vec<u8>,
    task: Task,
}

impl Task {
    fn state(&self) -> MutexGuard<'_, TaskState> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Workers {
    pub fn is_cancelled(&self) -> bool {
        self.current.borrow().as_ref().is_some_and(|task| task.state().cancelled)
    }

    pub fn report(&self, shared: &Shared, fraction: f32, text: &str) -> Result<()> {
        if let Some(task) = &*self.current.borrow() {
            let fraction = if fraction.is_nan() { 0.0 } else { fraction.clamp(0.0, 1.0) };
            task.state().progress = TaskProgress { fraction, text: text.to_owned(), finished: false };
            shared.wake();
        }
        if self.is_cancelled() { Err(cancelled()) } else { Ok(()) }
    }

    /// Cancels every task. The threads are not waited for: each ends when its job does.
    pub fn dismiss(&self) {
        self.threads.take().into_iter().for_each(|(_, task)| task.state().cancelled = true);
    }

    fn task(&self, handle: u64) -> Result<Task> {
        self.tasks.borrow().get(&handle).cloned().ok_or_else(|| Error::not_found(format!("there is no task {handle}")))
    }
}

fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the job was cancelled")
}

fn work(shared: Arc<Shared>, orders: Receiver<Order>) {
    let core = Core::new(shared, true);
    for Order { plan, module, name, input, task } in orders {
        core.apply(plan);
        // Each job fails alone: those before it hold nothing against its modules.
        core.installed().iter().for_each(|(module, _)| module.health.forget());
        core.workers.current.replace(Some(task.clone()));
        let run = || {
            let jobs =
                core.program().connection().all::<Job>(core.program().add_import(Job::INTERFACE.latest(), Take::All)?);
            let mut output = Vec::new();
            jobs.of(&module)?.run(&name, &input, &mut output).map(|()| output)
        };
        let outcome = run();
        let mut state = task.state();
        state.outcome = Some(if state.cancelled { Err(cancelled()) } else { outcome });
        state.progress.finished = true;
        core.shared.wake();
    }
    core.shut_down();
}

impl workers::Provider for Services {
    fn start(&mut self, module: &str, name: &str, input: &[u8]) -> Result<u64> {
        let mut chain = std::iter::once(self.caller).chain(self.caller.callers());
        if let Some(stranger) = chain.find(|caller| caller.is_sandboxed() && caller.name != module) {
            return Err(Error::new(
                ErrorKind::Denied,
                format!("`{}` may not start the jobs of `{module}`", stranger.name),
            ));
        }
        let Workers { threads, tasks, last_handle, .. } = &self.core.workers;
        if self.core.is_worker || tasks.borrow().len() >= TASK_LIMIT {
            return Err(Error::limit(format!("a job cannot start another, and at most {TASK_LIMIT} may be under way")));
        }
        let (mut threads, task) = (threads.borrow_mut(), Task::default());
        let queue = match threads.iter().position(|(_, last)| last.state().progress.finished) {
            Some(idle) => threads.swap_remove(idle).0,
            None => {
                let (shared, (queue, orders)) = (Arc::clone(&self.core.shared), channel());
                std::thread::Builder::new()
                    .name("worker".into())
                    .stack_size(STACK_BYTES)
                    .spawn(|| work(shared, orders))?;
                queue
            }
        };
        let plan = self.core.plan.borrow().clone();
        let order =
            Order { plan, module: module.to_owned(), name: name.to_owned(), input: input.to_vec(), task: task.clone() };
        queue.send(order).map_err(|_| Error::failed("the worker's thread has ended"))?;
        threads.push((queue, task.clone()));
        last_handle.set(last_handle.get() + 1);
        tasks.borrow_mut().insert(last_handle.get(), task);
        Ok(last_handle.get())
    }

    fn progress(&mut self, task: u64) -> Result<TaskProgress> {
        Ok(self.core.workers.task(task)?.state().progress.clone())
    }

    fn cancel(&mut self, task: u64) -> Result<()> {
        self.core.workers.task(task)?.state().cancelled = true;
        Ok(())
    }

    fn finish(&mut self, task: u64, output: &mut Sink<'_>) -> Result<()> {
        let outcome = self.core.workers.task(task)?.state().outcome.take();
        let outcome = outcome.ok_or_else(|| Error::new(ErrorKind::Busy, "the task is still running"))?;
        self.core.workers.tasks.borrow_mut().remove(&task);
        output.extend(&outcome?)
    }
}
