//! Copies between any two sets of strides.

mod strided;

macro_rules! repack {
    ($name:ident; $T:ty) => {
        $crate::ops::repack::strided::copy::<$T, { $crate::spec::walk::columns(size_of::<$T>()) }>
    };
}

#[path = "../../../../host-crate/src/exec/repack/spec.rs"]
pub mod spec;
