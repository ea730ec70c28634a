//! Joining arrays.

mod join;

macro_rules! join {
    ($name:ident; $bytes:tt) => {
        |out, args: &$crate::ops::arrange::spec::JoinArgs| {
            let args = $crate::simt::ParamPtr::new($crate::simt::argument_address!($name, 1, args));
            $crate::ops::arrange::join::join::<$crate::ops::gather::nest::unit!($bytes)>(out, args)
        }
    };
}

#[path = "../../../../host-crate/src/ops/arrange/spec.rs"]
pub mod spec;
