//! Linear filters beyond plain images: other types and channels, volumes, any axes, and floats at the ends of their range.

mod axes;
mod candidates;
mod images;
mod methods;
mod naive;
mod range;
mod volumes;
mod zeros;
