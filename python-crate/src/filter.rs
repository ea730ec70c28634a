//! The library's descriptions of what makes one image of another.

use crate::{
    device::Device,
    failure::{Failure, Result, ensure, failure, guard},
    span::Span,
};
use ironwarp::{Bilateral, Border, Crop, Footprint, Missing, RankFilter, Resizer, Stencil, Taps, fallible};
use pyo3::prelude::*;

/// Its operands have the shapes and the types that the library asks for.
#[pyclass(frozen, module = "ironwarp._native")]
pub struct Filter(Kind);

enum Kind {
    Separable(Vec<(usize, Taps)>),
    Stencil(Stencil),
    Blurs(Vec<ironwarp::Filter>),
    Rank(RankFilter),
    Bilateral(Bilateral),
    Resize(Resizer),
}

/// A sequence of numbers. pyo3's own conversion to a `Vec` aborts if they do not fit in memory.
struct Floats(Vec<f64>);

impl FromPyObject<'_, '_> for Floats {
    type Error = PyErr;

    fn extract(sequence: Borrowed<PyAny>) -> PyResult<Self> {
        let mut numbers: Vec<f64> = fallible::with_capacity(sequence.len()?).map_err(Failure::from)?;
        for number in sequence.try_iter()? {
            numbers.push(number?.extract()?);
        }
        Ok(Self(numbers))
    }
}

/// An axis, its weights, how many of them lie before the anchor, and the name of its border.
type Pass = (usize, Floats, usize, String);
/// Left, top, right and bottom, as in Pillow.
type CropBox = [f64; 4];

fn border(name: &str, constant: f64) -> Result<Border> {
    Ok(if name == "constant" { Border::Constant(constant) } else { name.parse()? })
}

fn crop([left, top, right, bottom]: CropBox) -> Crop {
    Crop { x: left, y: top, width: right - left, height: bottom - top }
}

impl Filter {
    fn new(describe: impl FnOnce() -> Result<Kind>) -> Result<Self> {
        guard(describe).map(Self)
    }
}

#[pymethods]
impl Filter {
    #[staticmethod]
    fn separable(passes: Vec<Pass>, constant: f64) -> Result<Self> {
        let taps = |(axis, weights, anchor, name): Pass| {
            Ok((axis, Taps::new(&weights.0)?.with_anchor(anchor)?.with_border(border(&name, constant)?)))
        };
        Self::new(|| passes.into_iter().map(taps).collect::<Result<_>>().map(Kind::Separable))
    }

    #[staticmethod]
    fn stencil(
        shape: Vec<usize>,
        weights: Floats,
        anchor: Vec<usize>,
        name: &str,
        constant: f64,
    ) -> Result<Self> {
        let border = border(name, constant)?;
        Self::new(|| {
            Ok(Kind::Stencil(Stencil::new(shape, &weights.0)?.with_anchor(anchor)?.with_border(border)))
        })
    }

    /// One sigma for all images, or one for each.
    #[staticmethod]
    fn blurs(sigmas: Floats, name: &str, constant: f64) -> Result<Self> {
        let border = border(name, constant)?;
        Self::new(|| {
            let mut blurs = ironwarp::Filter::gaussians(&sigmas.0)?;
            blurs.iter_mut().for_each(|blur| *blur = blur.clone().with_border(border));
            Ok(Kind::Blurs(blurs))
        })
    }

    /// With no `places`, the footprint is the whole box.
    #[staticmethod]
    fn rank(
        shape: Vec<usize>,
        places: Option<Vec<bool>>,
        anchor: Vec<usize>,
        rank: usize,
        name: &str,
        constant: f64,
    ) -> Result<Self> {
        Self::new(|| {
            let footprint =
                places.map_or_else(|| Footprint::full(&shape), |places| Footprint::new(&shape, &places))?;
            Ok(Kind::Rank(
                RankFilter::rank(footprint.with_anchor(anchor)?, rank)?.with_border(border(name, constant)?),
            ))
        })
    }

    #[staticmethod]
    fn bilateral(radius: usize, sigma: f64, range: f64, name: &str, constant: f64) -> Result<Self> {
        Self::new(|| {
            Ok(Kind::Bilateral(Bilateral::new(radius, sigma, range)?.with_border(border(name, constant)?)))
        })
    }

    #[staticmethod]
    fn resize(size: [usize; 2], method: &str, crop_box: Option<CropBox>) -> Result<Self> {
        let resizer = Resizer::new(size, method.parse()?)?;
        Ok(Self(Kind::Resize(crop_box.map_or(resizer, |sides| resizer.with_crop(crop(sides))))))
    }

    /// A `missing` value is for one blur, a rank filter, a bilateral blur or a resize.
    #[pyo3(signature = (device, src, dst, missing=None))]
    fn run(&self, py: Python, device: &Device, src: &Span, dst: &Span, missing: Option<f64>) -> Result<()> {
        let missing = missing.map(Missing::new);
        device.run(py, &[src, dst], |device| {
            let (src, dst) = (src.readable(device)?, dst.writable(device)?);
            Ok(match &self.0 {
                Kind::Blurs(blurs) if blurs.len() == 1 => device.filter_valid(src, dst, &blurs[0], missing),
                Kind::Rank(filter) => device.rank_filter_valid(src, dst, filter, missing),
                Kind::Bilateral(blur) => device.bilateral_valid(src, dst, blur, missing),
                Kind::Resize(resizer) => device.resize_valid(src, dst, resizer, missing),
                _ if missing.is_some() => {
                    return Err(failure!(PyValueError, "this filter takes no missing value"));
                }
                Kind::Separable(taps) => device.filter_along(src, dst, taps),
                Kind::Stencil(stencil) => device.correlate(src, dst, stencil),
                Kind::Blurs(blurs) => device.filter_each(src, dst, blurs),
            }?)
        })
    }
}

#[pyfunction]
pub fn gaussian_weights(sigma: f64, order: usize, radius: usize) -> Result<Vec<f64>> {
    guard(|| Ok(Taps::gaussian_derivative(sigma, order, radius)?.weights().to_vec()))
}

/// Copies `src` to the floats `dst`, with NaN in place of the `missing` value.
#[pyfunction]
pub fn decode_missing(py: Python, device: &Device, src: &Span, dst: &Span, missing: f64) -> Result<()> {
    device.run(py, &[src, dst], |device| {
        Ok(Missing::new(missing).decode(device, src.readable(device)?).eval_into(dst.writable(device)?)?)
    })
}

/// The reverse. A valid sample that would equal the `missing` value moves to the next value of its type.
#[pyfunction]
pub fn encode_missing(py: Python, device: &Device, src: &Span, dst: &Span, missing: f64) -> Result<()> {
    device.run(py, &[src, dst], |device| {
        Ok(Missing::new(missing).encode(device.expr(src.readable(device)?), dst.writable(device)?)?)
    })
}

/// Resizes images of any sizes, each with its own crop, to those of `dst`.
#[pyfunction]
pub fn resize_batch(
    py: Python,
    device: &Device,
    images: Vec<(Py<Span>, Option<CropBox>)>,
    method: &str,
    dst: &Span,
) -> Result<()> {
    let shape = &dst.layout.shape;
    ensure!(shape.len() >= 3, PyValueError, "the shape {shape:?} is not that of a batch");
    let resizer = Resizer::new([shape[1], shape[2]], method.parse()?)?;
    fallible::probe_batch(images.len())?;
    let operands: Vec<&Span> = images.iter().map(|(image, _)| image.get()).chain([dst]).collect();
    device.run(py, &operands, |device| {
        let sources =
            images.iter().map(|(image, sides)| Ok((image.get().readable(device)?, sides.map(crop))));
        Ok(device.resize_batch_into(
            &sources.collect::<Result<Vec<_>>>()?,
            &resizer,
            dst.writable(device)?,
        )?)
    })
}
