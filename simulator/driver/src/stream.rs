//! Streams that do their work as late as they may, so that a missing wait gives a wrong answer.

use ptx_machine::{Fault, Memory};
use std::collections::VecDeque;

pub type Work = Box<dyn FnOnce(&mut Memory) -> Result<(), Fault> + Send>;

/// A stream, and how many steps it had been given.
#[derive(Clone, Copy)]
pub struct Point(usize, usize);

pub enum Step {
    Work(Work),
    Wait(Point),
}

#[derive(Default)]
struct Stream {
    /// For a blocking stream, the default stream, whose earlier work precedes each of its steps.
    default_stream: Option<usize>,
    done: usize,
    pending: VecDeque<Step>,
}

/// Every stream there has been: one that is destroyed still finishes its work.
#[derive(Default)]
pub struct Streams(Vec<Stream>);

impl Streams {
    /// A blocking stream, if it is given the `default_stream`.
    pub fn create(&mut self, default_stream: Option<usize>) -> usize {
        self.0.push(Stream { default_stream, ..Stream::default() });
        self.0.len() - 1
    }

    pub fn is_blocking(&self, stream: usize) -> bool {
        self.0[stream].default_stream.is_some()
    }

    pub fn push(&mut self, stream: usize, step: Step) {
        self.follow_default_stream(stream);
        self.0[stream].pending.push_back(step)
    }

    /// Comes before each step of `stream`, and each record of an event on it.
    pub fn follow_default_stream(&mut self, stream: usize) {
        let end = self.0[stream].default_stream.map(|default| self.end(default));
        let wait = end.filter(|&end| !self.has_reached(end)).map(Step::Wait);
        self.0[stream].pending.extend(wait)
    }

    pub fn end(&self, stream: usize) -> Point {
        Point(stream, self.0[stream].done + self.0[stream].pending.len())
    }

    pub fn has_reached(&self, Point(stream, steps): Point) -> bool {
        self.0[stream].done >= steps
    }

    /// Runs what must run before `point`, and nothing else.
    pub fn reach(&mut self, point: Point, memory: &mut Memory) -> Result<(), Fault> {
        let mut goals = vec![point];
        while let Some(&Point(index, steps)) = goals.last() {
            match self.0[index].pending.front() {
                _ if self.0[index].done >= steps => drop(goals.pop()),
                Some(&Step::Wait(other)) if self.0[other.0].done < other.1 => goals.push(other),
                _ => {
                    self.0[index].done += 1;
                    if let Some(Step::Work(work)) = self.0[index].pending.pop_front() {
                        work(memory)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Drops all work that has not been done.
    pub fn abandon(&mut self) {
        self.0.iter_mut().for_each(|stream| stream.done += stream.pending.drain(..).count());
    }

    pub fn finish_all(&mut self, memory: &mut Memory) -> Result<(), Fault> {
        (0..self.0.len()).try_for_each(|stream| self.reach(self.end(stream), memory))
    }
}
