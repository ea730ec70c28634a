//! The operations of an expression. Equal parts are stored once.

use crate::{
    error::{Result, ensure},
    spec::program::{Function, MOST_OPERATIONS},
};

/// What a function is applied to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Input(usize),
    /// The bits of an `f64`.
    Constant(u64),
    Node(usize),
}

impl Term {
    pub fn constant(value: f64) -> Self {
        Self::Constant(value.to_bits())
    }
}

/// A function of one argument has it on both sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub function: Function,
    pub left: Term,
    pub right: Term,
}

#[derive(Clone, Debug)]
pub struct Graph {
    /// Each comes after those that it uses, and the root uses them all.
    pub nodes: Vec<Node>,
    pub root: Term,
}

impl Graph {
    pub fn leaf(root: Term) -> Self {
        Self { nodes: Vec::new(), root }
    }

    /// Makes the root `function(root, right)`. Numbers alone are worked out at once, in `f64`.
    pub fn apply(&mut self, function: Function, right: Term) -> Result<()> {
        self.root = match (self.root, right) {
            (Term::Constant(a), Term::Constant(b)) => {
                Term::constant(function.apply(f64::from_bits(a), f64::from_bits(b)))
            }
            (left, right) => self.add(Node { function, left, right })?,
        };
        Ok(())
    }

    /// Takes in the nodes of `other`, whose input `i` is this graph's `inputs[i]`. Returns its root.
    pub fn absorb(&mut self, other: &Self, inputs: &[usize]) -> Result<Term> {
        let mut places: Vec<Term> = Vec::with_capacity(other.nodes.len());
        let translate = |term: Term, places: &[Term]| match term {
            Term::Input(input) => Term::Input(inputs[input]),
            Term::Node(node) => places[node],
            Term::Constant(_) => term,
        };
        for &Node { function, left, right } in &other.nodes {
            places.push(self.add(Node {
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
            |term| if let Term::Constant(bits) = term { Some(f64::from_bits(bits)) } else { None },
        )
    }

    fn add(&mut self, node: Node) -> Result<Term> {
        if let Some(twin) = self.nodes.iter().position(|other| *other == node) {
            return Ok(Term::Node(twin));
        }
        ensure!(
            self.nodes.len() < MOST_OPERATIONS,
            TooLarge,
            "an expression has at most {MOST_OPERATIONS} operations; evaluate a part of it first"
        );
        self.nodes.push(node);
        Ok(Term::Node(self.nodes.len() - 1))
    }
}
