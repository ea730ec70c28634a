//! Joining, padding and rolling arrays.

mod join;
mod shift;

macro_rules! join {
    ($name:ident; $bytes:tt) => {
        |out, args: &$crate::ops::arrange::spec::JoinArgs| {
            let args = $crate::simt::ParamPtr::new($crate::simt::argument_address!($name, 1, args));
            $crate::ops::arrange::join::join::<
                $crate::ops::gather::nest::unit!($bytes),
                { $crate::ops::arrange::spec::join_batch($bytes) },
            >(out, args)
        }
    };
}

macro_rules! shift {
    ($name:ident; $T:ty) => {
        $crate::ops::arrange::shift::shift::<$T>
    };
}

#[path = "../../../../host-crate/src/ops/arrange/spec.rs"]
pub mod spec;
