//! What a caller can ask of a reduction.

use super::{fold::Fold, spec::Ask};
use crate::spec::number::DType;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Statistic {
    Sum,
    Dot,
    Mean,
    Var,
    Std,
    Min,
    Max,
    ArgMin,
    ArgMax,
}

impl Statistic {
    /// The reduction that gives it, and what to take from that one's state.
    pub fn recipe(self) -> (Fold, Ask) {
        match self {
            Self::Sum => (Fold::Sum, Ask::Result),
            Self::Dot => (Fold::Dot, Ask::Result),
            Self::Mean => (Fold::Sum, Ask::Mean),
            Self::Var => (Fold::Var, Ask::Result),
            Self::Std => (Fold::Var, Ask::Root),
            Self::Min => (Fold::Min, Ask::Element),
            Self::Max => (Fold::Max, Ask::Element),
            Self::ArgMin => (Fold::Min, Ask::Result),
            Self::ArgMax => (Fold::Max, Ask::Result),
        }
    }

    /// Its type, for elements of `dtype`. A total of unsigned elements has the bits of a `u64`.
    pub fn dtype(self, dtype: DType) -> DType {
        match self {
            Self::Min | Self::Max => dtype,
            Self::Mean | Self::Var | Self::Std => DType::F64,
            Self::Sum | Self::Dot if dtype.is_float() => DType::F64,
            Self::Sum | Self::Dot | Self::ArgMin | Self::ArgMax => DType::I64,
        }
    }

    /// How many elements make each term, if it is a total. Only a total has an answer for no elements.
    pub fn factors(self) -> Option<usize> {
        match self {
            Self::Sum => Some(1),
            Self::Dot => Some(2),
            _ => None,
        }
    }
}
