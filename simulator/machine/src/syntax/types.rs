//! PTX's types, state spaces and literals.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Register,
    /// Any of the next four, told apart by the address.
    Generic,
    Global,
    Constant,
    Shared,
    Local,
    Parameter,
}

impl Space {
    pub fn named(word: &str) -> Option<Self> {
        Some(match word {
            "reg" => Self::Register,
            "global" => Self::Global,
            "const" => Self::Constant,
            "shared" | "shared::cta" => Self::Shared,
            "local" => Self::Local,
            "param" => Self::Parameter,
            _ => return None,
        })
    }
}

/// A kind of floating-point number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    F16,
    Bf16,
    F32,
    F64,
}

impl Format {
    pub fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Predicate,
    /// An untyped `.b32` is unsigned here.
    Unsigned(u32),
    Signed(u32),
    Float(Format),
    /// Two floats of 16 bits.
    Pair(Format),
}

impl Type {
    pub fn named(word: &str) -> Option<Self> {
        let bits = || word[1..].parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits));
        Some(match word {
            "pred" => Self::Predicate,
            "f16" => Self::Float(Format::F16),
            "bf16" => Self::Float(Format::Bf16),
            "f32" => Self::Float(Format::F32),
            "f64" => Self::Float(Format::F64),
            "f16x2" => Self::Pair(Format::F16),
            "bf16x2" => Self::Pair(Format::Bf16),
            _ if word.starts_with(['b', 'u']) => Self::Unsigned(bits()?),
            _ if word.starts_with('s') => Self::Signed(bits()?),
            _ => return None,
        })
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Predicate => 1,
            Self::Unsigned(bits) | Self::Signed(bits) => bits,
            Self::Float(format) => format.bits(),
            Self::Pair(_) => 32,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// Ones in all its bits.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The sign bit of a signed integer, or else 0.
    pub fn sign(self) -> u64 {
        if let Self::Signed(bits) = self { 1 << (bits - 1) } else { 0 }
    }

    /// `value`, of this type, extended to 64 bits as its sign requires.
    #[inline(always)]
    pub fn extend(self, value: u64) -> u64 {
        (value & self.mask() ^ self.sign()).wrapping_sub(self.sign())
    }

    /// The number that an integer of this type stands for.
    pub fn number(self, value: u64) -> i128 {
        if self.sign() == 0 { self.extend(value).into() } else { self.extend(value).cast_signed().into() }
    }

    /// The nearest integer of this type.
    pub fn saturate(self, number: i128) -> u64 {
        let least = -i128::from(self.sign());
        number.clamp(least, least + i128::from(self.mask())) as u64 & self.mask()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Integer(u64),
    /// The bits of an `f32`.
    Single(u32),
    Double(f64),
}

impl Literal {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_suffix('U').unwrap_or(text);
        let digits = |radix: u32| u64::from_str_radix(&text[2..], radix).ok();
        Some(match text.as_bytes() {
            [b'0', b'f' | b'F', ..] => Self::Single(digits(16)?.try_into().ok()?),
            [b'0', b'd' | b'D', ..] => Self::Double(f64::from_bits(digits(16)?)),
            [b'0', b'x' | b'X', ..] => Self::Integer(digits(16)?),
            [b'0', b'b' | b'B', ..] => Self::Integer(digits(2)?),
            [b'0'..=b'9', ..] if text.contains(['.', 'e', 'E']) => Self::Double(text.parse().ok()?),
            [b'0', ..] => Self::Integer(u64::from_str_radix(text, 8).ok()?),
            _ => Self::Integer(text.parse().ok()?),
        })
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Integer(value) => Self::Integer(value.wrapping_neg()),
            Self::Single(bits) => Self::Single(bits ^ 1 << 31),
            Self::Double(value) => Self::Double(-value),
        }
    }

    /// Its bits as an operand of type `ty`.
    pub fn bits(self, ty: Type) -> u64 {
        match (self, ty.bits()) {
            (Self::Integer(value), 1) => (value != 0).into(),
            (Self::Integer(value), _) => value & ty.mask(),
            (Self::Single(bits), 64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::Single(bits), _) => bits.into(),
            (Self::Double(value), 64) => value.to_bits(),
            (Self::Double(value), _) => (value as f32).to_bits().into(),
        }
    }
}
