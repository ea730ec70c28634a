//! An expression as a directed acyclic graph. Common subexpressions are stored once.

use crate::{
    error::{Result, ensure},
    spec::program::{Function, MOST_OPERATIONS},
};

/// An argument of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExprTerm {
    Input(usize),
    /// The bits of an `f64`.
    Constant(u64),
    Node(usize),
}

impl ExprTerm {
    pub fn constant(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }
}

/// One application of a function. A unary function has its argument as both `left` and `right`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExprNode {
    pub function: Function,
    pub left: ExprTerm,
    pub right: ExprTerm,
}

#[derive(Clone, Debug)]
pub struct ExprGraph {
    /// In topological order. The root depends on them all.
    pub nodes: Vec<ExprNode>,
    pub root: ExprTerm,
}

impl ExprGraph {
    pub fn leaf(root: ExprTerm) -> Self {
        Self { nodes: Vec::new(), root }
    }

    /// Makes the root `function(root, right)`. Constants are folded, in `f64`.
    pub fn apply(&mut self, function: Function, right: ExprTerm) -> Result<()> {
        self.root = match (self.root, right) {
            (ExprTerm::Constant(a), ExprTerm::Constant(b)) => {
                ExprTerm::constant(function.apply(f64::from_bits(a), f64::from_bits(b)))
            }
            (left, right) => self.add(ExprNode { function, left, right })?,
        };
        Ok(())
    }

    /// Copies in the nodes of `other`, whose input `i` is this graph's `inputs[i]`. Returns the copy of its root.
    pub fn absorb(&mut self, other: &Self, inputs: &[usize]) -> Result<ExprTerm> {
        let mut places: Vec<ExprTerm> = Vec::with_capacity(other.nodes.len());
        let translate = |term: ExprTerm, places: &[ExprTerm]| match term {
            ExprTerm::Input(input) => ExprTerm::Input(inputs[input]),
            ExprTerm::Node(node) => places[node],
            ExprTerm::Constant(_) => term,
        };
        for &ExprNode { function, left, right } in &other.nodes {
            places.push(self.add(ExprNode {
                function,
                left: translate(left, &places),
                right: translate(right, &places),
            })?);
        }
        Ok(translate(other.root, &places))
    }

    pub fn constants(&self) -> impl Iterator<Item = f64> {
        let terms = self.nodes.iter().flat_map(|node| [node.left, node.right]);
        terms.filter_map(
            |term| if let ExprTerm::Constant(bits) = term { Some(f64::from_bits(bits)) } else { None },
        )
    }

    fn add(&mut self, node: ExprNode) -> Result<ExprTerm> {
        if let Some(twin) = self.nodes.iter().position(|other| *other == node) {
            return Ok(ExprTerm::Node(twin));
        }
        ensure!(
            self.nodes.len() < MOST_OPERATIONS,
            TooLarge,
            "an expression has at most {MOST_OPERATIONS} operations; evaluate a part of it first"
        );
        self.nodes.push(node);
        Ok(ExprTerm::Node(self.nodes.len() - 1))
    }
}
