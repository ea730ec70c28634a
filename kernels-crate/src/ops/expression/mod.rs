//! Expressions whose values are stored. Those whose values are reduced are in `reduce`.

mod evaluate;
mod lookup;

macro_rules! evaluate {
    ($name:ident; $R:ty) => {
        |memory, args: &$crate::ops::expression::spec::EvaluateArgs| {
            let whole = $crate::simt::ParamPtr::new($crate::simt::argument_address!($name, 1, args));
            $crate::ops::expression::evaluate::evaluate::<$R, { 16 / size_of::<$R>() }>(memory, args, whole)
        }
    };
}

macro_rules! lookup {
    ($name:ident; $T:ty) => {
        $crate::ops::expression::lookup::lookup::<$T, { $crate::spec::walk::columns(size_of::<$T>()) }>
    };
}

#[path = "../../../../host-crate/src/ops/expression/spec.rs"]
pub mod spec;
