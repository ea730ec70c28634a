//! Reads the kernels' names and parameter sizes from PTX.

use crate::error::{Result, error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    /// The bytes of each parameter.
    pub sizes: Vec<usize>,
}

/// `ptx` without its comments and strings.
fn code(mut ptx: &str) -> String {
    let mut out = String::new();
    while let Some(start) = ptx.find(['/', '"']) {
        out += &ptx[..start];
        out.push(' ');
        let rest = &ptx[start..];
        let skipped = [("//", "\n"), ("/*", "*/"), ("\"", "\"")].iter().find_map(|(open, close)| {
            rest.strip_prefix(open).map(|inside| inside.split_once(close).map_or("", |(_, after)| after))
        });
        ptx = skipped.unwrap_or(&rest[1..]);
    }
    out + ptx
}

/// The bytes of a declaration such as `.param .align 8 .b8 name[24]`.
fn size(parameter: &str) -> Option<usize> {
    let bits = |word: &str| {
        word.trim()
            .strip_prefix(['b', 'u', 's', 'f'])?
            .split(|c: char| !c.is_ascii_digit())
            .next()?
            .parse::<usize>()
            .ok()
    };
    let count: usize = match parameter.split_once('[') {
        Some((_, rest)) => rest.split_once(']')?.0.trim().parse().ok()?,
        None => 1,
    };
    (parameter.split('.').skip(1).find_map(bits)? / 8).checked_mul(count)
}

pub fn parse(ptx: &str) -> Result<Vec<Signature>> {
    let entry = |text: &str| {
        let text = text.trim_start();
        let (name, rest) =
            text.split_at(text.find(|c: char| c.is_whitespace() || "({".contains(c)).unwrap_or(text.len()));
        let list = rest
            .trim_start()
            .strip_prefix('(')
            .map_or(Some(""), |list| list.split_once(')').map(|(list, _)| list));
        let sizes = list.and_then(|list| {
            list.split(',').filter(|parameter| !parameter.trim().is_empty()).map(size).collect()
        });
        Ok(Signature {
            name: name.to_owned(),
            sizes: sizes
                .ok_or_else(|| error!(InvalidPtx, "cannot read the parameters of the kernel `{name}`"))?,
        })
    };
    code(ptx)
        .split(".entry")
        .skip(1)
        .filter(|text| text.starts_with(char::is_whitespace))
        .map(entry)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn sizes_come_from_types_and_counts() {
        let ptx = "// .entry not(\n/* .entry this( */ .file 1 \"a/.entry b\"\n.visible .entry f(\n.param .u64 .ptr .global .align 1 a,\n\
            .param .align 8 .b8 b[24], .param .f32 c, .param .u8 u16)\n{}\n.entry g {}";
        let found: Vec<_> = parse(ptx).unwrap().into_iter().map(|s| (s.name, s.sizes)).collect();
        assert_eq!(found, [("f".to_owned(), vec![8, 24, 4, 1]), ("g".to_owned(), vec![])]);
    }

    #[test]
    fn the_toolchain_passes_a_slice_as_two_parameters() {
        let found = parse(include_str!("../../../examples/kernels.ptx")).unwrap();
        assert_eq!(found.iter().find(|kernel| kernel.name == "vector_add").unwrap().sizes, [8; 5]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]
        #[test]
        fn any_text_gives_at_most_its_entries(text in r#"(\.entry |\.param |\.b8|\.u64|[(),\[\]{/*"é\n a]|99999999999)*"#) {
            prop_assert!(parse(&text).map_or(0, |found| found.len()) <= text.matches(".entry").count());
        }
    }
}
