//! Copies between any two sets of strides.

mod strided;

macro_rules! repack {
    ($name:ident; $T:ty) => {
        $crate::ops::repack::strided::copy::<$T, { $crate::spec::walk::columns(size_of::<$T>()) }>
    };
}

#[allow(dead_code, reason = "the host uses the rest")]
#[path = "../../../../host-crate/src/exec/repack/spec.rs"]
pub mod spec;
