//! The tables that Annex K of ITU-T T.81 suggests. Each pair is for luma and for chroma.

use super::{
    huffman::Code,
    spec::dct::{BLOCK, ZIGZAG},
};

/// For quality 50, row by row.
#[rustfmt::skip]
const QUANTISERS: [[u8; BLOCK]; 2] = [
    [
        16, 11, 10, 16,  24,  40,  51,  61,
        12, 12, 14, 19,  26,  58,  60,  55,
        14, 13, 16, 24,  40,  57,  69,  56,
        14, 17, 22, 29,  51,  87,  80,  62,
        18, 22, 37, 56,  68, 109, 103,  77,
        24, 35, 55, 64,  81, 104, 113,  92,
        49, 64, 78, 87, 103, 121, 120, 101,
        72, 92, 95, 98, 112, 100, 103,  99,
    ],
    [
        17, 18, 24, 47, 99, 99, 99, 99,
        18, 21, 26, 66, 99, 99, 99, 99,
        24, 26, 56, 99, 99, 99, 99, 99,
        47, 66, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,
        99, 99, 99, 99, 99, 99, 99, 99,
    ],
];

/// The quantisers for a quality of 1 to 100, scaled as libjpeg does, in zigzag order.
pub fn quantisers(quality: u8) -> [[u8; BLOCK]; 2] {
    let quality = u32::from(quality);
    let percent = if quality < 50 { 5000 / quality } else { 200 - 2 * quality };
    QUANTISERS.map(|usual| {
        let mut scaled = [0; BLOCK];
        for (usual, place) in usual.into_iter().zip(ZIGZAG) {
            scaled[place] = ((u32::from(usual) * percent + 50) / 100).clamp(1, 255) as u8;
        }
        scaled
    })
}

const SIZES: &[u8] = &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];

pub const DC: [Code; 2] = [
    Code { counts: &[0, 1, 5, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0], symbols: SIZES },
    Code { counts: &[0, 3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0], symbols: SIZES },
];

pub const AC: [Code; 2] = [
    Code {
        counts: &[0, 2, 1, 3, 3, 2, 4, 3, 5, 5, 4, 4, 0, 0, 1, 125],
        symbols: &and_the_rest(&[
            0x01, 0x02, 0x03, 0x00, 0x04, 0x11, 0x05, 0x12, 0x21, 0x31, 0x41, 0x06, 0x13, 0x51, 0x61, 0x07,
            0x22, 0x71, 0x14, 0x32, 0x81, 0x91, 0xa1, 0x08, 0x23, 0x42, 0xb1, 0xc1, 0x15, 0x52, 0xd1, 0xf0,
            0x24, 0x33, 0x62, 0x72, 0x82,
        ]),
    },
    Code {
        counts: &[0, 2, 1, 2, 4, 4, 3, 4, 7, 5, 4, 4, 0, 1, 2, 119],
        symbols: &and_the_rest(&[
            0x00, 0x01, 0x02, 0x03, 0x11, 0x04, 0x05, 0x21, 0x31, 0x06, 0x12, 0x41, 0x51, 0x07, 0x61, 0x71,
            0x13, 0x22, 0x32, 0x81, 0x08, 0x14, 0x42, 0x91, 0xa1, 0xb1, 0xc1, 0x09, 0x23, 0x33, 0x52, 0xf0,
            0x15, 0x62, 0x72, 0xd1, 0x0a, 0x16, 0x24, 0x34, 0xe1, 0x25, 0xf1,
        ]),
    },
];

/// The symbols with `short` codes, and then in order every other run with a size of 1 to 10.
const fn and_the_rest(short: &[u8]) -> [u8; 162] {
    let (mut symbols, mut is_taken, mut len) = ([0; 162], [false; 256], 0);
    while len < short.len() {
        symbols[len] = short[len];
        is_taken[short[len] as usize] = true;
        len += 1;
    }
    let mut symbol = 0;
    while symbol < 256 {
        if !is_taken[symbol] && matches!(symbol % 16, 1..=10) {
            symbols[len] = symbol as u8;
            len += 1;
        }
        symbol += 1;
    }
    symbols
}
