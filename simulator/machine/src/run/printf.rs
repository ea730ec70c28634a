//! The driver's `vprintf`. Rust formats its own text and passes it as `%s`, so only C's plain conversions are here.

use crate::{
    context::Context,
    fault::{Outcome, misuse},
};

pub fn c_string(mut address: u64, lane: usize, context: &mut Context) -> Outcome<Vec<u8>> {
    let mut text = Vec::new();
    while let [byte @ 1..=u8::MAX] = context.peek(lane, address)? {
        text.push(byte);
        address += 1;
    }
    Ok(text)
}

/// The text that the string at `format` makes of the values at `values`, and how many of them it took.
pub fn format(format: u64, mut values: u64, lane: usize, context: &mut Context) -> Outcome<(Vec<u8>, u64)> {
    let format = c_string(format, lane, context)?;
    let (mut rest, mut text, mut count) = (&format[..], Vec::new(), 0);
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..start]);
        let longs = rest[start + 1..].iter().take_while(|&&byte| byte == b'l').count();
        let letter = rest.get(start + 1 + longs).copied().unwrap_or_default();
        rest = rest.get(start + 2 + longs..).unwrap_or_default();
        if letter == b'%' {
            text.push(letter);
            continue;
        }
        // Each value is aligned to its size.
        let is_wide = longs > 0 || b"spf".contains(&letter);
        let size = if is_wide { 8 } else { 4 };
        values = values.next_multiple_of(size);
        let (unsigned, signed) = if is_wide {
            context.peek(lane, values).map(|bytes| (u64::from_le_bytes(bytes), i64::from_le_bytes(bytes)))?
        } else {
            context
                .peek(lane, values)
                .map(|bytes| (u32::from_le_bytes(bytes).into(), i32::from_le_bytes(bytes).into()))?
        };
        text.extend(match letter {
            b's' => c_string(unsigned, lane, context)?,
            b'c' => vec![unsigned as u8],
            b'd' | b'i' => signed.to_string().into_bytes(),
            b'u' => unsigned.to_string().into_bytes(),
            b'x' => format!("{unsigned:x}").into_bytes(),
            b'p' => format!("{unsigned:#x}").into_bytes(),
            b'f' => format!("{:.6}", f64::from_bits(unsigned)).into_bytes(),
            _ => {
                return Err(misuse(
                    lane,
                    "the simulator's `vprintf` has only %s, %c, %d, %i, %u, %x, %p and %f",
                ));
            }
        });
        values += size;
        count += 1;
    }
    text.extend(rest);
    Ok((text, count))
}
