//! Finds a blob by a difference of Gaussians. One image goes to the device, and one number comes back.

use ironwarp::{DType, Device};

fn main() -> ironwarp::Result<()> {
    let device = Device::auto()?;
    let mut picture = vec![20_u8; 480 * 640];
    (299..302).for_each(|y| picture[y * 640..][99..102].fill(250));

    let real = device.tensor((&picture, [480, 640]))?.convert(DType::F32)?;
    let blobs = real.blur(1.5)?.subtract(&real.blur(3.0)?)?;
    // Nothing has waited for the device until here.
    let peak: i64 = blobs.argmax(..)?.scalar()?;
    println!("{device} finds the blob at ({}, {})", peak % 640, peak / 640);
    Ok(())
}
