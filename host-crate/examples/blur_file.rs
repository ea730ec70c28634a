//! Blurs an image file: `cargo run --example blur_file -- in.png out.png`.

use ironwarp::{Alpha, Device, Filter};
use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output] = &env::args().collect::<Vec<String>>()[..] else {
        return Err("usage: blur_file INPUT OUTPUT.png".into());
    };
    let photo = Device::auto()?.tensor(&image::open(input)?)?;
    let blurred = photo.filter(&Filter::gaussian(4.0)?.with_alpha(Alpha::Weighted))?;
    Ok(blurred.to_image()?.save(output)?)
}
