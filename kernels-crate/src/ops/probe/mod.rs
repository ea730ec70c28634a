//! Probes that the host runs once on each GPU, to check what the other kernels assume of it.

mod subnormals;

macro_rules! plain {
    ($name:ident;) => {
        $crate::ops::probe::subnormals::plain
    };
}

macro_rules! mma {
    ($name:ident;) => {
        $crate::ops::probe::subnormals::on_tensor_cores
    };
}

#[path = "../../../../host-crate/src/runtime/probe/spec.rs"]
pub mod spec;
