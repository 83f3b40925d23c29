//! OpenACC's `async` queues. Each has a stream, and a thread that gives it its commands in order.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::heap::Heap;
use super::lane::Lane;
use crate::api::{Error, Result, failed_to};
use crate::lock::Lock;

pub type Task = Box<dyn FnOnce(&mut Lane) -> Result<()> + Send>;

pub struct Queues {
    heap: Arc<Heap>,
    shared: Arc<Shared>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    has_changed: Condvar,
}

#[derive(Default)]
struct State {
    queues: BTreeMap<i64, Queue>,
    /// How many tasks there have been on all queues. Each has this count as its ticket.
    tickets: u64,
    /// The first failure of any task. It ends all waiting.
    failure: Option<Error>,
    is_closed: bool,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<(u64, Task)>,
    /// The tickets of its last task, of the last that writes the host's memory, and of the last that the
    /// device has finished.
    last: u64,
    last_download: u64,
    done: u64,
    /// The tickets that someone waits for, or may.
    awaited: BTreeSet<u64>,
}

impl Shared {
    fn wait_until(
        &self,
        mut holds: impl FnMut(&mut State) -> bool,
    ) -> Result<MutexGuard<'_, State>> {
        let goes_on = |state: &mut State| state.failure.is_none() && !holds(state);
        let state = self.has_changed.wait_while(self.state.locked(), goes_on);
        let state = state.unwrap_or_else(PoisonError::into_inner);
        state.failure.clone().map_or(Ok(state), Err)
    }

    /// Waits until each of some queues has reached its ticket.
    fn reach(&self, tickets: &[(i64, u64)]) -> Result<()> {
        let has_reached = |state: &mut State, (number, ticket): (i64, u64)| {
            let queue = state.queues.get_mut(&number).expect("a queue stays");
            if queue.done < ticket {
                queue.awaited.insert(ticket);
            }
            queue.done >= ticket
        };
        self.wait_until(|state| tickets.iter().all(|each| has_reached(state, *each))).map(drop)
    }

    /// The stream is only waited for when there is nothing else to do, or someone waits for it.
    fn serve(&self, number: i64, mut lane: Lane) -> Result<()> {
        let mut started = 0;
        loop {
            let mut state = self.wait_until(|state| {
                let queue = &state.queues[&number];
                state.is_closed || queue.done < queue.last
            })?;
            let queue = state.queues.get_mut(&number).expect("a queue stays");
            if queue.done == queue.last {
                return Ok(());
            }
            let is_awaited = queue.awaited.extract_if(..=started, |_| true).count() > 0;
            let next = if is_awaited { None } else { queue.tasks.pop_front() };
            drop(state);
            if let Some((ticket, task)) = next {
                task(&mut lane)?;
                started = ticket;
            } else {
                lane.finish()?;
                self.state.locked().queues.entry(number).and_modify(|queue| queue.done = started);
                self.has_changed.notify_all();
            }
        }
    }
}

impl Queues {
    pub fn new(heap: Arc<Heap>) -> Self {
        Self { heap, shared: Arc::default(), threads: Mutex::default() }
    }

    /// `is_download` says whether the task writes the host's memory.
    pub fn submit(&self, number: i64, is_download: bool, task: Task) -> Result<()> {
        let mut state = self.shared.wait_until(|_| true)?;
        if !state.queues.contains_key(&number) {
            let (shared, lane) = (self.shared.clone(), Lane::new(&self.heap)?);
            let thread = thread::Builder::new().spawn(move || {
                if let Err(error) = shared.serve(number, lane) {
                    shared.state.locked().failure.get_or_insert(error);
                    shared.has_changed.notify_all();
                }
            });
            self.threads.locked().push(thread.map_err(failed_to("get a thread"))?);
        }
        state.tickets += 1;
        let ticket = state.tickets;
        let queue = state.queues.entry(number).or_default();
        queue.tasks.push_back((ticket, task));
        queue.last = ticket;
        queue.last_download = if is_download { ticket } else { queue.last_download };
        self.shared.has_changed.notify_all();
        Ok(())
    }

    /// The last tickets of those queues that are busy: of `only` one, or else of all.
    fn busy(&self, only: Option<i64>) -> Vec<(i64, u64)> {
        let state = self.shared.state.locked();
        let wanted = state.queues.iter().filter(|(number, _)| only.is_none_or(|it| it == **number));
        wanted
            .filter(|(_, queue)| queue.done < queue.last)
            .map(|(number, it)| (*number, it.last))
            .collect()
    }

    pub fn is_idle(&self, only: Option<i64>) -> Result<bool> {
        self.shared.reach(&[]).map(|()| self.busy(only).is_empty())
    }

    /// Has the queue `waiter`, or else this thread, wait for `only` one queue or for all.
    pub fn wait(&self, only: Option<i64>, waiter: Option<i64>) -> Result<()> {
        let mut tickets = self.busy(only);
        tickets.retain(|(number, _)| Some(*number) != waiter);
        let shared = self.shared.clone();
        let downloads = |(number, _): &(i64, u64)| {
            let queue = &shared.state.locked().queues[number];
            queue.done < queue.last_download
        };
        let is_download = tickets.iter().any(downloads);
        match waiter {
            None => shared.reach(&tickets),
            Some(_) if tickets.is_empty() => Ok(()),
            Some(number) => {
                // Its earlier tasks must be known to be done before it blocks: those queues may need them.
                shared
                    .state
                    .locked()
                    .queues
                    .entry(number)
                    .and_modify(|it| _ = it.awaited.insert(it.last));
                self.submit(number, is_download, Box::new(move |_| shared.reach(&tickets)))
            }
        }
    }

    /// Waits for what a queue has yet to write to the host's memory.
    pub fn wait_for_downloads(&self, number: i64) -> Result<()> {
        let ticket = self.shared.state.locked().queues.get(&number).map(|it| it.last_download);
        self.shared.reach(ticket.map(|ticket| (number, ticket)).as_slice())
    }

    /// It grows with each task.
    pub fn clock(&self) -> u64 {
        self.shared.state.locked().tickets
    }
}

impl Drop for Queues {
    fn drop(&mut self) {
        self.shared.state.locked().is_closed = true;
        self.shared.has_changed.notify_all();
        self.threads.locked().drain(..).for_each(|thread| _ = thread.join());
        // A task may hold a reference to the state.
        self.shared.state.locked().queues.clear();
    }
}
