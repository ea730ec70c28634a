//! Stream compaction.

mod gather;
mod mask;
mod single_pass;

macro_rules! count {
    ($name:ident;) => {
        $crate::ops::compact::mask::count
    };
}

macro_rules! rows {
    ($name:ident; $T:ty) => {
        $crate::ops::compact::single_pass::rows::<$T, false>
    };
}

macro_rules! expand {
    ($name:ident; $T:ty) => {
        $crate::ops::compact::single_pass::rows::<$T, true>
    };
}

macro_rules! indices {
    ($name:ident;) => {
        |mask, tree, out, args: &$crate::ops::compact::spec::CompactIndicesArgs| {
            let whole = $crate::simt::ParamPtr::new($crate::simt::argument_address!($name, 3, args));
            $crate::ops::compact::single_pass::indices(mask, tree, out, args, whole)
        }
    };
}

macro_rules! gather {
    ($name:ident; $T:ty) => {
        $crate::ops::compact::gather::rows::<$T>
    };
}

#[path = "../../../../host-crate/src/ops/compact/spec.rs"]
pub mod spec;
