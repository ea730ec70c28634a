//! Graphs, and the user objects that they keep alive.

use ptx_machine::Launch;
use std::{cell::Cell, collections::BTreeSet, mem, sync::Arc};

/// A piece of work, for a stream or for a node of a graph.
#[derive(Clone)]
pub enum Task {
    Kernel { function: u64, launch: Launch },
    Copy { from: u64, to: u64, bytes: usize },
    Fill { to: u64, value: u8, bytes: usize },
}

impl Task {
    pub fn is_same_kind(&self, other: &Self) -> bool {
        mem::discriminant(self) == mem::discriminant(other)
    }
}

/// Some nodes of a graph, by index.
pub type Nodes = BTreeSet<usize>;

#[derive(Clone, Default)]
pub struct Graph {
    /// Each with the earlier nodes that it depends on.
    pub nodes: Vec<(Task, Nodes)>,
    pub user_objects: Vec<Arc<UserObject>>,
}

impl Graph {
    /// Returns the node's index.
    pub fn add(&mut self, task: Task, dependencies: Nodes) -> usize {
        self.nodes.push((task, dependencies));
        self.nodes.len() - 1
    }

    /// The `goals` and all that they depend on, in an order in which they may run. Of two nodes with no path between them
    /// the later comes first where it can, so that a missing dependency gives a wrong answer.
    pub fn schedule(&self, goals: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut order, mut is_done) = (Vec::new(), vec![false; self.nodes.len()]);
        let mut stack: Vec<usize> = goals.into_iter().collect();
        while let Some(&node) = stack.last() {
            match self.nodes[node].1.iter().rfind(|&&dependency| !is_done[dependency]) {
                Some(&dependency) => stack.push(dependency),
                None => {
                    stack.pop();
                    order.extend((!mem::replace(&mut is_done[node], true)).then_some(node));
                }
            }
        }
        order
    }
}

thread_local! {
    /// Whether this thread is in a user object's destructor, which may call no driver function.
    pub static IN_DESTRUCTOR: Cell<bool> = const { Cell::new(false) };
}

/// Its destructor runs once the program, the graphs and their pending launches have all let go of it.
pub struct UserObject {
    pub destructor: extern "C" fn(usize),
    pub pointer: usize,
}

impl Drop for UserObject {
    fn drop(&mut self) {
        IN_DESTRUCTOR.set(true);
        (self.destructor)(self.pointer);
        IN_DESTRUCTOR.set(false);
    }
}
