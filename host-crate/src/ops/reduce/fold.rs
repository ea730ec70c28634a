//! Run-time dispatch on the kind of reduction.

/// A reduction that has kernels of its own. Each is named after its type in `spec`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fold {
    Sum,
    Dot,
    Var,
    Min,
    Max,
}

/// Evaluates `$body` with `$element` and `$reduction` as the types that `$dtype` and `$fold` stand for.
macro_rules! with_reduction {
    ($fold:expr, $dtype:expr, $element:ident, $reduction:ident => $body:expr) => {
        with_reduction!(@ $fold, $dtype, $element, $reduction, $body, Sum Dot Var Min Max)
    };
    (@ $fold:expr, $dtype:expr, $element:ident, $reduction:ident, $body:expr, $($name:ident)*) => {
        match $fold {$(
            Fold::$name => {
                type $reduction = $crate::ops::reduce::spec::$name;
                with_type!($dtype, $element => $body)
            }
        )*}
    };
}
pub(super) use with_reduction;
