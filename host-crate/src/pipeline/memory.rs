//! Gives each intermediate array a slot of memory, which later arrays reuse once its last reader has run.
//!
//! ```text
//! nodes     median   blur   blur   calc
//! slot 0    clean ───────────┘
//! slot 1             near ──────────┘
//! slot 2                    far ────┘
//! ```

use crate::ops::declare::{Node, Value, Work};

/// Where a value's elements are during a run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// Nowhere of their own: the value is merged into its readers, is a view of another, or is not needed.
    Derived,
    Input(usize),
    Output(usize),
    Slot(usize),
}

#[derive(Clone)]
pub struct MemoryPlan {
    /// For each value.
    pub storage: Vec<Storage>,
    /// The bytes of each slot.
    pub slots: Vec<usize>,
}

impl MemoryPlan {
    pub fn new(nodes: &[&Node], inputs: &[Value], outputs: &[Value], is_merged: &[bool]) -> Self {
        let mut plan = Self { storage: vec![Storage::Derived; is_merged.len()], slots: Vec::new() };
        inputs
            .iter()
            .enumerate()
            .for_each(|(place, input)| plan.storage[input.index] = Storage::Input(place));
        outputs
            .iter()
            .enumerate()
            .for_each(|(place, output)| plan.storage[output.index] = Storage::Output(place));
        let is_derived = |node: &Node| matches!(node.work, Work::View(_)) || is_merged[node.outputs[0].index];

        // A value that is not stored reads its inputs when its own last reader runs.
        let mut last_read = vec![0; is_merged.len()];
        for (time, node) in nodes.iter().enumerate().rev() {
            let until = if is_derived(node) { last_read[node.outputs[0].index] } else { time };
            node.inputs.iter().for_each(|input| last_read[input.index] = last_read[input.index].max(until));
        }

        // For each slot, the last node that needs what it holds.
        let mut busy_until: Vec<usize> = Vec::new();
        for (time, node) in nodes.iter().enumerate().filter(|(_, node)| !is_derived(node)) {
            for output in &node.outputs {
                if plan.storage[output.index] != Storage::Derived {
                    continue;
                }
                // The best fit among the free slots is the smallest that is large enough, or else the largest.
                let bytes = output.form.bytes();
                let free = (0..busy_until.len()).filter(|&slot| busy_until[slot] < time);
                let best =
                    free.min_by_key(|&slot| (plan.slots[slot] < bytes, plan.slots[slot].abs_diff(bytes)));
                let slot = best.unwrap_or(busy_until.len());
                plan.slots.resize(plan.slots.len().max(slot + 1), 0);
                busy_until.resize(plan.slots.len(), 0);
                plan.slots[slot] = plan.slots[slot].max(bytes);
                busy_until[slot] = last_read[output.index].max(time);
                plan.storage[output.index] = Storage::Slot(slot);
            }
        }
        plan
    }
}
