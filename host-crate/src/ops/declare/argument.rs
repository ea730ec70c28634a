//! The arguments of a call by name.

use crate::{
    error::{Result, ensure},
    ops::border::Border,
    spec::number::DType,
};
use std::sync::Arc;

/// The value of one [`Parameter`](crate::pipeline::Parameter). Numbers, arrays of them, text and `bool` convert to it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// Yes or no.
    Flag(bool),
    /// One number, a list, or an array such as a convolution's kernel.
    Numbers {
        /// Empty for one number.
        shape: Vec<usize>,
        /// In row-major order.
        values: Arc<Vec<f64>>,
    },
    /// A name, a formula, or any other kind of argument as the command line spells it.
    Text(String),
    /// The contents of a file.
    Bytes(Arc<Vec<u8>>),
}

impl Argument {
    /// An array of numbers in row-major order.
    pub fn array(shape: impl Into<Vec<usize>>, values: Vec<f64>) -> Result<Self> {
        let shape: Vec<usize> = shape.into();
        let needed = shape.iter().fold(1, |product: usize, &len| product.saturating_mul(len));
        let given = values.len();
        ensure!(needed == given, Mismatch, "the shape {shape:?} needs {needed} numbers, not {given}");
        Ok(Self::Numbers { shape, values: Arc::new(values) })
    }
}

macro_rules! from_numbers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Argument {
            fn from(number: $ty) -> Self {
                Self::Numbers { shape: Vec::new(), values: Arc::new(vec![number as f64]) }
            }
        }

        impl From<&[$ty]> for Argument {
            fn from(numbers: &[$ty]) -> Self {
                let values: Vec<f64> = numbers.iter().map(|&number| number as f64).collect();
                Self::Numbers { shape: vec![values.len()], values: Arc::new(values) }
            }
        }

        impl<const N: usize> From<[$ty; N]> for Argument {
            fn from(numbers: [$ty; N]) -> Self {
                numbers[..].into()
            }
        }
    )*};
}
from_numbers!(f64, i32, usize);

impl From<bool> for Argument {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Argument {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Vec<u8>> for Argument {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(Arc::new(bytes))
    }
}

impl From<DType> for Argument {
    fn from(dtype: DType) -> Self {
        Self::Text(dtype.to_string())
    }
}

impl From<Border> for Argument {
    fn from(border: Border) -> Self {
        Self::Text(border.to_string())
    }
}

/// Arguments by name. [`arguments!`](crate::arguments) makes them briefly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments(Vec<(String, Argument)>);

impl Arguments {
    /// No arguments, so that every parameter has its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an argument, or replaces the one of that name.
    pub fn with(mut self, name: &str, value: impl Into<Argument>) -> Self {
        self.0.retain(|(own, _)| own != name);
        self.0.push((name.to_owned(), value.into()));
        self
    }

    /// The argument of that name, if it was given.
    pub fn get(&self, name: &str) -> Option<&Argument> {
        self.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
    }

    /// Each name and its argument.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Argument)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

/// Makes [`Arguments`](crate::pipeline::Arguments): `arguments!(sigma = 2.0, border = "wrap")`.
#[macro_export]
macro_rules! arguments {
    ($($name:ident = $value:expr),* $(,)?) => {
        $crate::pipeline::Arguments::new()$(.with(stringify!($name), $value))*
    };
}
