//! `mov`, which also packs, unpacks and reads special registers, and the instructions on address spaces.

use super::{
    Operand,
    instruction::{Instruction, lanewise},
};
use crate::{
    context::Context,
    lanes::{Row, WARP},
    memory::{space_of, window},
    step::Action,
    syntax::{Space, Type},
};

pub fn mov(i: &mut Instruction) -> Option<Action> {
    let ty = i.take_type()?;
    match &i.operands[..] {
        [Operand::List(_), _] => unpack(i, ty),
        [_, Operand::List(_)] => pack(i, ty),
        [_, Operand::Special(name)] => {
            let (destination, read) = (i.destination()?, special_register(name)?);
            Some(Box::new(move |context| {
                context.warp.clock += 1;
                let values = Row::from_fn(|lane| read(context, lane) & ty.mask());
                context.set(destination, &values);
                Ok(())
            }))
        }
        [_, Operand::Frame(_) | Operand::Sum(..)] => shifted(i, ty, 0),
        _ => i.lanewise([ty], |[a]| a),
    }
}

/// Sets the first operand to the address that the second names, plus `shift`.
fn shifted(i: &mut Instruction, ty: Type, shift: u64) -> Option<Action> {
    let pointer = i.pointer(1)?;
    let (shift, mask) = (shift.wrapping_add_signed(pointer.offset), ty.mask());
    Some(lanewise(i.destination()?, [pointer.base], move |[base]| base.wrapping_add(shift) & mask))
}

fn pack(i: &mut Instruction, ty: Type) -> Option<Action> {
    let bits = ty.bits().checked_div(i.operands[1].items().len() as u32).filter(|&bits| bits >= 8)?;
    let (destination, parts) = (i.destination()?, i.vector(1, Type::Unsigned(bits))?);
    Some(match <[_; 2]>::try_from(parts) {
        Ok(pair) => lanewise(destination, pair, move |[low, high]| high << bits | low),
        Err(parts) => lanewise(destination, parts.try_into().ok()?, move |[a, b, c, d]| {
            a | b << bits | c << (2 * bits) | d << (3 * bits)
        }),
    })
}

fn unpack(i: &mut Instruction, ty: Type) -> Option<Action> {
    let parts: Vec<(usize, u64)> =
        i.operands[0].items().iter().map(Operand::destination).collect::<Option<_>>()?;
    let (whole, bits) = (i.source(1, ty)?, (ty.bits() as usize).checked_div(parts.len())?);
    Some(Box::new(move |context| {
        let whole = *whole.row(context.rows);
        for (index, &(row, mask)) in parts.iter().enumerate() {
            context.set(row, &Row(whole.0.map(|value| value >> (index * bits) & mask)));
        }
        Ok(())
    }))
}

pub fn address_space(i: &mut Instruction) -> Option<Action> {
    let space = Some(i.take_space()).filter(|space| ![Space::Generic, Space::Parameter].contains(space))?;
    if i.name == "isspacep" {
        return i.lane_by_lane([Type::Unsigned(64)], move |[address]| (space_of(address) == space).into());
    }
    let (shift, ty) =
        (if i.take("to") { window(space).wrapping_neg() } else { window(space) }, i.take_type()?);
    shifted(i, ty, shift)
}

type Reader = Box<dyn Fn(&Context, usize) -> u64 + Send + Sync>;

pub fn is_special_register(name: &str) -> bool {
    special_register(name).is_some()
}

fn special_register(name: &str) -> Option<Reader> {
    if let Some((vector, axis)) = name.split_once('.') {
        let axis = ["x", "y", "z"].iter().position(|&known| known == axis)?;
        let read: fn(&Context, usize) -> [u32; 3] = match vector {
            "%tid" => |context, lane| context.block.launch.thread_index(context.warp.index * WARP + lane),
            "%ntid" => |context, _| context.block.launch.block,
            "%ctaid" => |context, _| context.block.index,
            "%nctaid" => |context, _| context.block.launch.grid,
            _ => return None,
        };
        return Some(Box::new(move |context, lane| read(context, lane)[axis].into()));
    }
    let read: fn(&Context, usize) -> u64 = match name {
        "WARP_SZ" => |_, _| WARP as u64,
        "%laneid" => |_, lane| lane as u64,
        "%warpid" => |context, _| context.warp.index as u64,
        "%smid" => |_, _| 0,
        "%lanemask_eq" => |_, lane| 1 << lane,
        "%lanemask_lt" => |_, lane| (1 << lane) - 1,
        "%lanemask_le" => |_, lane| (2 << lane) - 1,
        "%lanemask_gt" => |_, lane| u64::MAX << lane << 1,
        "%lanemask_ge" => |_, lane| u64::MAX << lane,
        "%clock" | "%clock64" | "%globaltimer" => |context, _| context.warp.clock,
        "%dynamic_smem_size" => |context, _| context.block.launch.dynamic_shared as u64,
        "%total_smem_size" => |context, _| context.block.shared_bytes as u64,
        _ => return None,
    };
    Some(Box::new(read))
}
