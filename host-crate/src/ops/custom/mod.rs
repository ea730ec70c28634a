//! A user's own kernels: raw ones, which are launched as they are, and safe ones, which run on either device.
//!
//! ```text
//! typed.rs       What the generated launch functions take and return
//! step.rs        A call as a step of a pipeline
//! safe.rs        SafeKernel: chooses an instance by the operands' types
//! call.rs        Call: checks the operands, and finds or allocates the results
//! map.rs, ..     one Kind for each attribute: the results' forms, the launches and the CPU's tasks
//! bound.rs       Bound: launches or calls the kernel, with its uniforms, whole arrays and atomics
//! instance.rs    Instance: one compiled form of a kernel, with its description.rs
//! ```

mod block;
mod bound;
mod call;
mod description;
mod embedded;
mod fields;
mod instance;
mod item;
mod launch;
mod map;
mod raw_arrays;
mod reduce;
mod retarget;
mod safe;
mod select;
mod settings;
mod signature;
mod spec;
mod stencil;
mod step;
mod traversal;
mod typed;
mod types;

pub use {
    call::{Call, Output},
    description::{Description, Entry, Role, TypeRecord},
    embedded::Embedded,
    instance::{Instance, Parameter},
    item::ItemType,
    launch::{Args, Grid, Kernel, Module},
    raw_arrays::{IntoSlice, IntoSliceMut},
    safe::SafeKernel,
    settings::{IntoUniform, Setting, Settings, Uniform},
    step::{expand, results_of_step},
    typed::{IntoItems, IntoItemsMut, NewBuffer, NewTensor, NewValue},
    types::HostType,
};
