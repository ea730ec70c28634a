//! Operands that have a shape and strides.

use crate::{
    device::{ironwarp_device, on},
    element::{Stored, with_type},
    pointer::elements,
    slice::{Input, Operand, Output, ironwarp_slice},
    status::{Result, ensure, ironwarp_status},
};
use ironwarp::{Device, Element, View, ViewMut};
use std::array;

/// The most axes of a tensor.
pub const IRONWARP_MAX_AXES: usize = 8;

/// Elements with a shape and any strides. It owns nothing, and the call that takes it checks it.
/// `ironwarp_dense`, `ironwarp_strided` and `ironwarp_permuted` make one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_tensor {
    /// The elements, from the one that lies lowest on. With no negative stride, that is the first.
    pub data: ironwarp_slice,
    /// The number of axes.
    pub rank: usize,
    /// The length of each axis, the outermost first.
    pub shape: [usize; IRONWARP_MAX_AXES],
    /// For each axis, the elements from one index to the next. An input's may be 0.
    pub strides: [isize; IRONWARP_MAX_AXES],
}

/// The rank of a tensor whose maker was given something wrong.
const FAULTY: usize = usize::MAX;

/// The `rank` numbers at `pointer`, and then zeros.
unsafe fn padded<T: Copy + Default>(pointer: *const T, rank: usize) -> Option<[T; IRONWARP_MAX_AXES]> {
    // SAFETY: the caller vouches for it.
    let given = (rank <= IRONWARP_MAX_AXES).then(|| unsafe { elements(pointer, rank, "") }.ok())??;
    Some(array::from_fn(|axis| given.get(axis).copied().unwrap_or_default()))
}

/// `data` with `rank` lengths and as many strides.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_strided(
    data: ironwarp_slice,
    rank: usize,
    shape: *const usize,
    strides: *const isize,
) -> ironwarp_tensor {
    // SAFETY: the header's contract.
    match unsafe { (padded(shape, rank), padded(strides, rank)) } {
        (Some(shape), Some(strides)) => ironwarp_tensor { data, rank, shape, strides },
        _ => ironwarp_tensor {
            data,
            rank: FAULTY,
            shape: [0; IRONWARP_MAX_AXES],
            strides: [0; IRONWARP_MAX_AXES],
        },
    }
}

/// `data` with `rank` lengths, row by row with no gaps. A rank of 0 is one element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_dense(
    data: ironwarp_slice,
    rank: usize,
    shape: *const usize,
) -> ironwarp_tensor {
    // SAFETY: the header's contract.
    let mut tensor = unsafe { ironwarp_strided(data, rank, shape, [0; IRONWARP_MAX_AXES].as_ptr()) };
    let mut inner: usize = 1;
    for axis in (0..rank.min(IRONWARP_MAX_AXES)).rev() {
        tensor.strides[axis] = inner.try_into().unwrap_or(isize::MAX);
        inner = inner.saturating_mul(tensor.shape[axis]);
    }
    tensor
}

/// `tensor` with its axes in `order`, which names each once: {2, 0, 1} turns interleaved channels into planes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_permuted(tensor: ironwarp_tensor, order: *const usize) -> ironwarp_tensor {
    let rank = tensor.rank;
    // SAFETY: the header's contract.
    match unsafe { padded(order, rank) }.filter(|order| (0..rank).all(|axis| order[..rank].contains(&axis))) {
        Some(order) => ironwarp_tensor {
            shape: order.map(|axis| tensor.shape[axis]),
            strides: order.map(|axis| tensor.strides[axis]),
            ..tensor
        },
        None => ironwarp_tensor { rank: FAULTY, ..tensor },
    }
}

/// A checked tensor.
pub(crate) struct Shaped<'a> {
    data: Operand<'a>,
    shape: &'a [usize],
    strides: &'a [isize],
}

impl ironwarp_tensor {
    /// Its pointers must be null, or valid for as long as the result is used.
    pub(crate) unsafe fn shaped(&self, name: &'static str) -> Result<Shaped<'_>> {
        ensure!(
            self.rank <= IRONWARP_MAX_AXES,
            IRONWARP_ERROR_INVALID_ARGUMENT,
            "`{name}` has more than {IRONWARP_MAX_AXES} axes, or was made from a null pointer or an order that is no permutation"
        );
        // SAFETY: the caller vouches for it.
        let data = unsafe { self.data.operand(name) }?;
        Ok(Shaped { data, shape: &self.shape[..self.rank], strides: &self.strides[..self.rank] })
    }
}

/// What borrows the elements of an input, whatever their type.
pub(crate) trait InputBorrow {
    fn view(&self) -> Result<View<'_>>;
}

impl<T: Element + Stored> InputBorrow for (Input<'_, T>, &Shaped<'_>) {
    fn view(&self) -> Result<View<'_>> {
        Ok(View::with_strides(self.0.get()?, self.1.shape, self.1.strides)?)
    }
}

/// The same for an output.
trait OutputBorrow {
    fn view_mut(&mut self) -> Result<ViewMut<'_>>;
}

impl<T: Element + Stored> OutputBorrow for (Output<'_, T>, &Shaped<'_>) {
    fn view_mut(&mut self) -> Result<ViewMut<'_>> {
        Ok(ViewMut::with_strides(self.0.get()?, self.1.shape, self.1.strides)?)
    }
}

impl Shaped<'_> {
    pub fn read(&self) -> Result<Box<dyn InputBorrow + '_>> {
        with_type!(element T = self.data.element, self.data.name => Ok(Box::new((self.data.read::<T>()?, self))))
    }

    /// Has `work` write it. `inputs` are all the tensors that are read meanwhile.
    pub fn write(&self, inputs: &[Shaped], work: impl FnOnce(ViewMut) -> Result<()>) -> Result<()> {
        work(self.writing(inputs)?.view_mut()?)
    }

    /// `others` are all the tensors that have been borrowed, or are read, while the result lives.
    fn writing(&self, others: &[Shaped]) -> Result<Box<dyn OutputBorrow + '_>> {
        let others: Vec<&Operand> = others.iter().map(|other| &other.data).collect();
        with_type!(element T = self.data.element, self.data.name => Ok(Box::new((self.data.write::<T>(&others)?, self))))
    }
}

/// Gives `work` any number of inputs and outputs. Their pointers must be null or valid.
pub(crate) unsafe fn with_views(
    [inputs, outputs]: [&[ironwarp_tensor]; 2],
    work: impl FnOnce(&[View], &mut [ViewMut]) -> Result<()>,
) -> Result<()> {
    let named =
        inputs.iter().map(|input| (input, "inputs")).chain(outputs.iter().map(|output| (output, "outputs")));
    // SAFETY: the caller vouches for them.
    let all: Vec<Shaped> =
        named.map(|(tensor, name)| unsafe { tensor.shaped(name) }).collect::<Result<_>>()?;
    let written = (inputs.len()..all.len()).map(|place| all[place].writing(&all[..place]));
    let mut written = written.collect::<Result<Vec<_>>>()?;
    let read = all[..inputs.len()].iter().map(Shaped::read).collect::<Result<Vec<_>>>()?;
    work(
        &read.iter().map(|input| input.view()).collect::<Result<Vec<View>>>()?,
        &mut written.iter_mut().map(|output| output.view_mut()).collect::<Result<Vec<ViewMut>>>()?,
    )
}

/// Runs the body of a function from `x` to `out`.
pub(crate) unsafe fn from_one(
    device: *const ironwarp_device,
    [x, out]: [&ironwarp_tensor; 2],
    work: impl FnOnce(&Device, View, ViewMut) -> Result<()>,
) -> ironwarp_status {
    // SAFETY: the caller vouches for the device and the tensors.
    unsafe {
        on(device, |device| {
            let x = [x.shaped("x")?];
            out.shaped("out")?.write(&x, |out| work(device, x[0].read()?.view()?, out))
        })
    }
}
