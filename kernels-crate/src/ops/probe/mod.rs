//! What the host runs once on each GPU, to see that it works as the other kernels assume.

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
