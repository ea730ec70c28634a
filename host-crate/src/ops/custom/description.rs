//! Reads the description of a safe kernel. `ironwarp-build` compiles this file too.
//!
//! Each instance of a kernel leaves one line in the PTX, shown here wrapped:
//!
//! ```text
//! // ironwarp safe SYMBOL REVISION KIND MODULE NAME | ROLE NAME [NUMBERS] SIZE ALIGNMENT TYPE | ..
//! // ironwarp safe blur__f32 2 map kernels::images blur | generic T [] 4 4 f32 | index at [] 8 4 [i32; 2]
//!     | array image [2] 4 4 f32 | uniform radius [] 4 4 i32 | result out [] 4 4 f32 | option cost [500] 0 1 ()
//! ```
//!
//! The parameters are in the order of the user's function. Each type is that of one item, with aliases resolved.

use std::fmt;

const NOTE: &str = "// ironwarp safe ";

/// One instance of a safe kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// The kernel's name in the PTX.
    pub symbol: String,
    /// Of the conventions by which it is launched.
    pub revision: u32,
    /// Its attribute, such as `map`.
    pub kind: String,
    /// The path of the function's module, from its crate on.
    pub module: String,
    /// The function's name, which all its instances share.
    pub name: String,
    /// The generic arguments, the parameters, the results and the options.
    pub entries: Vec<Entry>,
}

/// A generic argument, parameter, result or option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What it is for.
    pub role: Role,
    /// As the user wrote it, or `argument_1`, `out`, `out_1` and so on.
    pub name: String,
    /// As each role says.
    pub numbers: Vec<usize>,
    /// The type of one item.
    pub ty: TypeRecord,
}

/// What an [`Entry`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// An input of which each call of the function gets one item.
    Operand,
    /// One value for the whole call.
    Uniform,
    /// The position of an item: one integer in row-major order, or an array with one for each axis.
    Index,
    /// An input that the function may read anywhere. Its number is that of its axes; a slice has none, and takes any shape.
    Array,
    /// As an `Array`, but of atomics, which the kernel updates in place. The type is that of the number in each.
    Atomics,
    /// An input of which the function gets the neighbourhood of one item. Its numbers are the sides of a `Window`. With
    /// none, its type is the whole neighbourhood, as an array of pixels.
    Window,
    /// An output.
    Result,
    /// The type of a generic parameter, or the number of a const one.
    Generic,
    /// Numbers that the kind of kernel defines.
    Option,
}

impl Role {
    const WORDS: [(Self, &str); 9] = [
        (Self::Operand, "operand"),
        (Self::Uniform, "uniform"),
        (Self::Index, "index"),
        (Self::Array, "array"),
        (Self::Atomics, "atomics"),
        (Self::Window, "window"),
        (Self::Result, "result"),
        (Self::Generic, "generic"),
        (Self::Option, "option"),
    ];

    /// As a description spells it.
    pub fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(role, _)| *role == self).map_or("", |(_, word)| word)
    }

    /// Whether a call takes an array to read for it.
    pub fn is_input(self) -> bool {
        matches!(self, Self::Operand | Self::Array | Self::Window)
    }
}

/// A type, as one compiler has seen it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeRecord {
    /// In bytes.
    pub size: usize,
    /// In bytes.
    pub align: usize,
    /// Without modules, since a crate such as `glam` defines one type in a module for each architecture.
    pub name: String,
}

impl Description {
    /// The text of each description in `ptx`.
    pub fn lines(ptx: &str) -> impl Iterator<Item = &str> {
        ptx.lines().filter_map(|line| line.strip_prefix(NOTE))
    }

    /// From one of [`lines`](Self::lines).
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.split(" | ");
        let [symbol, revision, kind, module, name] = parts.next()?.split(' ').collect::<Vec<&str>>()[..]
        else {
            return None;
        };
        let [symbol, kind, module, name] = [symbol, kind, module, name].map(str::to_owned);
        let entries = parts.map(Entry::parse).collect::<Option<_>>()?;
        Some(Self { symbol, revision: revision.parse().ok()?, kind, module, name, entries })
    }

    /// The entries that have this `role`, in order.
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.role == role)
    }

    /// The numbers of the option `name`, or none if it is absent.
    pub fn option(&self, name: &str) -> &[usize] {
        self.with_role(Role::Option).find(|option| option.name == name).map_or(&[], |option| &option.numbers)
    }
}

impl Entry {
    fn parse(text: &str) -> Option<Self> {
        let [role, name, numbers, ty] = text.splitn(4, ' ').collect::<Vec<&str>>()[..] else { return None };
        let numbers = numbers.strip_prefix('[')?.strip_suffix(']')?.split_terminator(',');
        Some(Self {
            role: Role::WORDS.iter().find(|(_, word)| *word == role)?.0,
            name: name.to_owned(),
            numbers: numbers.map(|number| number.parse().ok()).collect::<Option<_>>()?,
            ty: TypeRecord::parse(ty)?,
        })
    }
}

impl TypeRecord {
    /// For the type that `std::any::type_name` calls `path`.
    pub fn new(size: usize, align: usize, path: &str) -> Self {
        let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
        let (modules, last) = path.rsplit_once("::").unwrap_or(("", path));
        let pieces = modules.split("::").map(|piece| piece.trim_end_matches(is_in_name));
        Self { size, align, name: pieces.chain([last]).collect() }
    }

    /// From `SIZE ALIGNMENT TYPE`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut words = text.splitn(3, ' ');
        let mut number = || words.next()?.parse::<usize>().ok();
        let (size, align) = (number()?, number()?);
        Some(Self::new(size, align, words.next()?))
    }

    /// If it is an element or nested arrays of one, the element's name and the arrays' lengths, the outermost first.
    pub fn elements(&self) -> Option<(&str, Vec<usize>)> {
        let (mut name, mut lengths) = (self.name.as_str(), Vec::new());
        while let Some((inner, len)) =
            name.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')?.rsplit_once("; "))
        {
            lengths.push(len.parse().ok()?);
            name = inner;
        }
        let size: usize = match name {
            "bool" | "Bool" | "u8" | "i8" => 1,
            "u16" | "i16" | "f16" | "bf16" => 2,
            "u32" | "i32" | "f32" => 4,
            "u64" | "i64" | "f64" | "usize" | "isize" => 8,
            _ => return None,
        };
        // A struct of the user's may have an element's name.
        let bytes = lengths.iter().try_fold(size, |bytes, &len| bytes.checked_mul(len));
        (bytes == Some(self.size) && size == self.align).then_some((name, lengths))
    }
}

impl fmt::Display for TypeRecord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ({} bytes, aligned to {})", self.name, self.size, self.align)
    }
}

#[test]
fn a_line_gives_its_entries_and_a_damaged_one_gives_nothing() {
    let ptx = "// ironwarp safe f__f16 2 map k::m f | array a [2] 12 2 [[half::f16; 3]; 2] | result out [] 8 4 k::Pair \
               | option threads [16,8] 0 1 ()\n";
    let line = Description::lines(ptx).next().unwrap();
    let description = Description::parse(line).unwrap();
    assert_eq!(
        (&*description.symbol, &*description.name, description.option("threads")),
        ("f__f16", "f", &[16, 8][..])
    );
    let elements: Vec<_> = description.entries.iter().map(|entry| entry.ty.elements()).collect();
    assert_eq!(elements, [Some(("f16", vec![2, 3])), None, None]);
    for (good, bad) in [("array", "list"), ("[2]", "2"), ("12 2", "12"), ("2 map", "map")] {
        assert_eq!(Description::parse(&line.replace(good, bad)), None, "{bad}");
    }
}
