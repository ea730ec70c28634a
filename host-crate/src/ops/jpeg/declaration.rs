//! `decode_jpeg` and `encode_jpeg`, as operations of a pipeline.

use super::{
    file::Jpeg,
    options::{JpegOptions, Subsampling},
};
use crate::{
    error::{Result, ensure, error},
    ops::declare::{Argument, Cost, Declaration, Domain, Invocation, Kind, Outcome, Parameter},
    spec::number::DType,
    tensor::{Form, IntoViewMut, Shape},
};

/// The seconds of one CPU thread for a sample that is decoded, for a byte of its file, and for a sample that is encoded.
const CPU_DECODED: f64 = 1.2e-9;
const CPU_HUFFMAN: f64 = 10.5e-9;
const CPU_ENCODED: f64 = 1.5e-9;
/// The seconds of the GPU for a sample of either, and the latency of a file however small.
const GPU_SAMPLE: f64 = 3e-11;
const GPU_FILE: f64 = 1e-4;
/// A photograph's file has about a tenth of its samples' bytes.
const USUAL_COMPRESSION: usize = 10;

/// A coefficient takes at most 16 bits of code and 11 of value, and byte stuffing can double that.
const MOST_BYTES_FOR_SAMPLE: usize = 7;
const MOST_HEADER_BYTES: usize = 2048;
/// A picture is padded to whole minimum coded units, which are at most this wide and high.
const LARGEST_MCU: usize = 16;

pub static DECODE_JPEG: Declaration = Declaration {
    name: "decode_jpeg",
    summary: "The upright u8 picture of a JPEG file. It waits for the GPU",
    inputs: 0..=0,
    takes_numbers: false,
    parameters: &[Parameter::new("file", Kind::Bytes, "The file's contents").required()],
    command: None,
    expand: decode,
};

pub static ENCODE_JPEG: Declaration = Declaration {
    name: "encode_jpeg",
    summary: "A JPEG file of a u8 picture, and the file's length as an i64. It waits for the GPU",
    inputs: 1..=1,
    takes_numbers: false,
    parameters: &[
        Parameter::new("quality", Kind::Number(Domain::whole(1, 100)), "From 1 to 100").default("90"),
        Parameter::new(
            "subsampling",
            Kind::Choice(&[
                ("4:4:4", "Colour for each pixel"),
                ("4:2:2", "For each two"),
                ("4:2:0", "For each four"),
            ]),
            "How finely the colours are stored",
        )
        .default("4:2:0"),
    ],
    command: None,
    expand: encode,
};

impl Cost {
    /// Of decoding a JPEG file that suits a GPU to so many `samples`, with the file's upload.
    pub fn of_decoding(samples: usize, file_bytes: usize) -> Self {
        let serial = CPU_DECODED * samples as f64 + CPU_HUFFMAN * file_bytes as f64;
        Self {
            serial,
            on_gpu: GPU_SAMPLE * samples as f64,
            latency: GPU_FILE,
            ..Self::of_transfer(file_bytes)
        }
    }

    /// Of encoding so many `samples` as a JPEG file, with the file's download.
    pub fn of_encoding(samples: usize) -> Self {
        Self {
            serial: CPU_ENCODED * samples as f64,
            on_gpu: GPU_SAMPLE * samples as f64,
            latency: GPU_FILE,
            ..Self::of_transfer(samples / USUAL_COMPRESSION)
        }
    }
}

fn decode(call: &mut Invocation) -> Result<Outcome> {
    let Some(Argument::Bytes(file)) = call.argument("file").cloned() else {
        return Err(error!(InvalidArgument, "decode_jpeg needs a file"));
    };
    let form = Form { dtype: DType::U8, shape: Shape::new(Jpeg::new(&file)?.shape())? };
    let cost = Cost::of_decoding(form.shape.elements(), file.len());
    let picture = call
        .flow
        .pass(&[], form, cost, move |device, _, out| device.decode_jpeg_into(&Jpeg::new(&file)?, out));
    Ok(Outcome::of_whole(vec![picture], &[]))
}

fn encode(call: &mut Invocation) -> Result<Outcome> {
    let (picture, shape) = (call.inputs[0], call.inputs[0].shape());
    ensure!(
        picture.dtype() == DType::U8 && matches!(shape, [_, _] | [_, _, 1 | 3]),
        InvalidArgument,
        "JPEG holds u8 of rows, columns and 1 or 3 channels, not {} of the shape {shape:?}",
        picture.dtype()
    );
    let subsampling = match call.text("subsampling") {
        Some("4:4:4") => Subsampling::Yuv444,
        Some("4:2:2") => Subsampling::Yuv422,
        _ => Subsampling::Yuv420,
    };
    let options =
        JpegOptions::new(call.number("quality").unwrap_or_default() as u8)?.with_subsampling(subsampling);
    let padded =
        shape[..2].iter().map(|len| len.next_multiple_of(LARGEST_MCU)).chain(shape[2..].iter().copied());
    let capacity = MOST_HEADER_BYTES + MOST_BYTES_FOR_SAMPLE * padded.product::<usize>();
    let forms = [
        Form { dtype: DType::U8, shape: Shape::new(&[capacity])? },
        Form { dtype: DType::I64, shape: Shape::SCALAR },
    ];
    let mut results = call.flow.work(
        &[picture],
        &forms,
        Cost::of_encoding(picture.elements()),
        move |device, inputs, outputs| {
            let file = device.encode_jpeg(inputs[0], options)?;
            device.copy_view(&file, (&mut outputs[0]).into_view_mut()?.slice(0, ..file.len())?)?;
            device.copy_view((&[file.len() as i64], []), &mut outputs[1])
        },
    );
    results[0].length = Some(results[1].index);
    Ok(Outcome::of_whole(results, &[picture]))
}
