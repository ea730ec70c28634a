//! The operations that a pipeline can call, and its record of one call.

use crate::{
    error::{Result, error},
    ops::{
        catalog::DECLARATIONS,
        custom::{SafeKernel, Settings},
        declare::{Arguments, Declaration, Dependence, Node, Value},
    },
};
use std::sync::Arc;

/// Every operation.
pub fn operations() -> &'static [&'static Declaration] {
    DECLARATIONS
}

/// The operation of that name.
pub fn operation(name: &str) -> Result<&'static Declaration> {
    DECLARATIONS.iter().copied().find(|declaration| declaration.name == name).ok_or_else(|| {
        let names: Vec<&str> = DECLARATIONS.iter().map(|declaration| declaration.name).collect();
        error!(InvalidArgument, "`{name}` is no operation: use {}", names.join(", "))
    })
}

/// One call in a [`Plan`](super::Plan). It is enough to make the call again, in another process or on other shapes.
#[derive(Clone)]
pub struct PlannedCall {
    pub(super) callee: Callee,
    pub(super) inputs: Vec<Value>,
    pub(super) results: Vec<Value>,
    /// For each input, and each of its axes.
    pub(super) dependences: Arc<Vec<Vec<Dependence>>>,
}

#[derive(Clone)]
pub(super) enum Callee {
    Declared(&'static Declaration, Arc<Arguments>),
    /// A safe kernel of the user's.
    Kernel(&'static SafeKernel, Arc<Settings>),
    /// A closure of the user's, as the node that runs it.
    Custom(Node),
}

impl PlannedCall {
    /// The operation and its checked arguments, or `None` for a [closure](super::Pipeline::custom) or a user's kernel.
    pub fn operation(&self) -> Option<(&'static Declaration, &Arguments)> {
        match &self.callee {
            Callee::Declared(declaration, arguments) => Some((declaration, arguments)),
            Callee::Kernel(..) | Callee::Custom(_) => None,
        }
    }

    /// The user's safe kernel and its settings, if it calls one.
    #[doc(hidden)]
    pub fn kernel(&self) -> Option<(&'static SafeKernel, &Settings)> {
        match &self.callee {
            Callee::Kernel(kernel, settings) => Some((kernel, settings)),
            Callee::Declared(..) | Callee::Custom(_) => None,
        }
    }

    /// What it reads.
    pub fn inputs(&self) -> &[Value] {
        &self.inputs
    }

    /// What it gives.
    pub fn results(&self) -> &[Value] {
        &self.results
    }
}
