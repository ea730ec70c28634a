//! JPEG, both ways.

use crate::{
    buffer::{Memory, ironwarp_buffer},
    device::{inner, ironwarp_device, on},
    pointer::{checked, elements, put},
    status::{Failure, IRONWARP_OK, Result, failure, guard, ironwarp_status},
    tensor::{Shaped, ironwarp_tensor},
};
use ironwarp::{Buffer, Device, IntoViewMut, Jpeg, JpegOptions, Subsampling, View, ViewMut, fallible};
use std::ptr;

/// The bytes of a file, in ordinary memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ironwarp_file {
    /// The first.
    pub bytes: *const u8,
    /// How many there are.
    pub len: usize,
}

const NO_FILE: ironwarp_file = ironwarp_file { bytes: ptr::null(), len: 0 };

/// What decoding a JPEG file gives: upright `IRONWARP_U8` pixels.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ironwarp_jpeg_info {
    /// 2 for grey, and 3 for RGB.
    pub rank: usize,
    /// The height, the width and the channels.
    pub shape: [usize; 3],
    /// EXIF's code, 1 to 8, for how the picture is stored. Decoding undoes it.
    pub orientation: u8,
    /// 1 if a GPU decodes it. 0 if the CPU does, and the pixels are uploaded.
    pub suits_gpu: u8,
}

/// The resolution at which a JPEG file stores colour: one of `IRONWARP_YUV_`.
pub type ironwarp_subsampling = u32;
/// Half the width and half the height.
pub const IRONWARP_YUV_420: ironwarp_subsampling = 0;
/// Half the width.
pub const IRONWARP_YUV_422: ironwarp_subsampling = 1;
/// Full.
pub const IRONWARP_YUV_444: ironwarp_subsampling = 2;

impl ironwarp_file {
    unsafe fn jpeg<'a>(self) -> Result<Jpeg<'a>> {
        // SAFETY: the caller vouches for it.
        Ok(Jpeg::new(unsafe { elements(self.bytes, self.len, "file") }?)?)
    }

    fn owning(bytes: Vec<u8>) -> Self {
        Self { len: bytes.len(), bytes: Box::into_raw(bytes.into_boxed_slice()).cast() }
    }
}

fn options(quality: u32, subsampling: ironwarp_subsampling) -> Result<JpegOptions> {
    let subsampling = match subsampling {
        IRONWARP_YUV_420 => Subsampling::Yuv420,
        IRONWARP_YUV_422 => Subsampling::Yuv422,
        IRONWARP_YUV_444 => Subsampling::Yuv444,
        other => return Err(failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "{other} is no IRONWARP_YUV_ value")),
    };
    let too_high =
        |_| failure!(IRONWARP_ERROR_INVALID_ARGUMENT, "a JPEG's quality is 1 to 100, not {quality}");
    Ok(JpegOptions::new(quality.try_into().map_err(too_high)?)?.with_subsampling(subsampling))
}

/// Reads a file's headers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_jpeg_describe(
    file: ironwarp_file,
    out: *mut ironwarp_jpeg_info,
) -> ironwarp_status {
    let describe = |jpeg: Jpeg| ironwarp_jpeg_info {
        rank: jpeg.shape().len(),
        shape: [0, 1, 2].map(|axis| jpeg.shape().get(axis).copied().unwrap_or(1)),
        orientation: jpeg.orientation(),
        suits_gpu: jpeg.suits_gpu().into(),
    };
    // SAFETY: the header's contract.
    guard(|| unsafe { put(out, ironwarp_jpeg_info::default(), || file.jpeg().map(describe)) })
}

/// Decodes `file` into `out`, which has the rank and shape that `ironwarp_jpeg_describe` gives and does not overlap the
/// file. The pixels are libjpeg-turbo's. It waits for the GPU, and a damaged file leaves `out` as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_jpeg_decode(
    device: *const ironwarp_device,
    file: ironwarp_file,
    out: ironwarp_tensor,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        on(device, |device| {
            out.shaped("out")?.write(&[], |out| Ok(device.decode_jpeg_into(&file.jpeg()?, out)?))
        })
    }
}

/// Decodes `count` files, which on a GPU share their launches. `out` gets a new buffer on the device for each, with its
/// pixels row by row, or null for one that fails. Unless `statuses` is null, it gets the status of each. The call returns
/// that of the first that fails, which does not disturb the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_jpeg_decode_batch(
    device: *const ironwarp_device,
    files: *const ironwarp_file,
    count: usize,
    out: *mut *mut ironwarp_buffer,
    statuses: *mut ironwarp_status,
) -> ironwarp_status {
    let handle =
        |buffer: Buffer<u8>| Ok(Box::into_raw(Box::new(ironwarp_buffer::new(Memory::Device(buffer))?)));
    // SAFETY: the header's contract.
    unsafe {
        batch(device, count, (out, ptr::null_mut()), statuses, |device| {
            let jpegs = elements(files, count, "files")?.iter().map(|file| file.jpeg());
            Ok(decode_all(device, jpegs)?.into_iter().map(|buffer| buffer.and_then(handle)).collect())
        })
    }
}

fn decode_all<'a>(
    device: &Device,
    jpegs: impl Iterator<Item = Result<Jpeg<'a>>>,
) -> Result<Vec<Result<Buffer<u8>>>> {
    let with_room = |jpeg: Jpeg<'a>| Ok((device.zeros::<u8>(jpeg.shape().iter().product())?, jpeg));
    let mut members: Vec<Result<(Buffer<u8>, Jpeg)>> = jpegs.map(|jpeg| jpeg.and_then(with_room)).collect();
    let pairs = members
        .iter_mut()
        .flatten()
        .map(|(buffer, jpeg)| Ok((&*jpeg, (buffer, jpeg.shape()).into_view_mut()?)));
    let mut outcomes =
        device.decode_jpeg_batch_into(pairs.collect::<Result<Vec<(&Jpeg, ViewMut)>>>()?).into_iter();
    let mut decoded = |(buffer, _)| Ok(outcomes.next().expect("each has an outcome").map(|()| buffer)?);
    Ok(members.into_iter().map(|member| member.and_then(&mut decoded)).collect())
}

/// Encodes a picture of `IRONWARP_U8`, with the shape {height, width} or {height, width, 1 or 3}, as libjpeg-turbo does
/// at a `quality` from 1 to 100. Give `*out` to `ironwarp_file_free` afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_jpeg_encode(
    device: *const ironwarp_device,
    picture: ironwarp_tensor,
    quality: u32,
    subsampling: ironwarp_subsampling,
    out: *mut ironwarp_file,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        put(out, NO_FILE, || {
            let (picture, options) = (picture.shaped("picture")?, options(quality, subsampling)?);
            let file = inner(device)?.encode_jpeg(picture.read()?.view()?, options)?;
            Ok(ironwarp_file::owning(file))
        })
    })
}

/// Encodes `count` pictures of any sizes. `out` gets a file for each, which has no bytes for one that fails. `statuses`
/// and the result are as for `ironwarp_jpeg_decode_batch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_jpeg_encode_batch(
    device: *const ironwarp_device,
    pictures: *const ironwarp_tensor,
    count: usize,
    quality: u32,
    subsampling: ironwarp_subsampling,
    out: *mut ironwarp_file,
    statuses: *mut ironwarp_status,
) -> ironwarp_status {
    // SAFETY: the header's contract.
    unsafe {
        batch(device, count, (out, NO_FILE), statuses, |device| {
            let pictures =
                elements(pictures, count, "pictures")?.iter().map(|picture| picture.shaped("pictures"));
            let pictures: Vec<Shaped> = pictures.collect::<Result<_>>()?;
            let borrows = pictures.iter().map(Shaped::read).collect::<Result<Vec<_>>>()?;
            let views: Vec<View> = borrows.iter().map(|picture| picture.view()).collect::<Result<_>>()?;
            let files = device.encode_jpeg_batch(&views, options(quality, subsampling)?);
            Ok(files.into_iter().map(|file| Ok(ironwarp_file::owning(file?))).collect())
        })
    }
}

/// Frees a file that ironwarp has encoded. One with no bytes needs no freeing, and may have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ironwarp_file_free(file: ironwarp_file) {
    if !file.bytes.is_null() {
        // SAFETY: the caller gives up what `owning` made.
        drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(file.bytes.cast_mut(), file.len)) })
    }
}

/// Runs the body of a function that has a result for each of `count` members. A member that has none gets `blank`, and
/// all do if the call fails as a whole.
unsafe fn batch<T: Copy>(
    device: *const ironwarp_device,
    count: usize,
    (out, blank): (*mut T, T),
    statuses: *mut ironwarp_status,
    body: impl FnOnce(&Device) -> Result<Vec<Result<T>>>,
) -> ironwarp_status {
    guard(|| {
        let out = checked(out, count, "out")?;
        let statuses = (!statuses.is_null()).then(|| checked(statuses, count, "statuses")).transpose()?;
        // SAFETY: the caller vouches for both arrays.
        let report = |index: usize, value: T, status: ironwarp_status| unsafe {
            out.add(index).write(value);
            statuses.iter().for_each(|statuses| statuses.add(index).write(status));
        };
        // SAFETY: the caller vouches for the device.
        let outcomes = unsafe { inner(device) }.and_then(|device| {
            fallible::probe_batch(count)?;
            body(device)
        });
        let outcomes =
            outcomes.inspect_err(|why| (0..count).for_each(|index| report(index, blank, why.0)))?;
        let mut first = Ok(());
        for (index, outcome) in outcomes.into_iter().enumerate() {
            match outcome {
                Ok(value) => report(index, value, IRONWARP_OK),
                Err(Failure(status, why)) => {
                    report(index, blank, status);
                    first = first.and(Err(Failure(status, format!("picture {index} of the batch: {why}"))));
                }
            }
        }
        first
    })
}
