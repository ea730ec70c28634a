//! The header of a `.npy` file: a Python dictionary such as `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`.
//!
//! The crates that read it bring a parser generator and big integers, a twelfth of the whole build.

#[derive(Debug, PartialEq, Eq)]
pub struct NpyHeader<'a> {
    /// The type, such as `<f4`, or `None` for records.
    pub descr: Option<&'a str>,
    pub is_fortran: bool,
    pub shape: Vec<u64>,
}

/// `None` unless `text` is such a dictionary, with each key once and in any order.
pub fn parse(text: &str) -> Option<NpyHeader<'_>> {
    let mut rest = HeaderCursor(text);
    let (mut descr, mut is_fortran, mut shape) = (None, None, None);
    rest.take("{")?;
    while rest.take("}").is_none() {
        let key = rest.string()?;
        rest.take(":")?;
        let is_repeated = match key {
            "descr" if rest.take("[").is_some() => {
                return Some(NpyHeader { descr: None, is_fortran: false, shape: Vec::new() });
            }
            "descr" => descr.replace(rest.string()?).is_some(),
            "fortran_order" => is_fortran.replace(rest.boolean()?).is_some(),
            "shape" => shape.replace(rest.tuple()?).is_some(),
            _ => return None,
        };
        (!is_repeated).then_some(())?;
        rest.separator("}")?;
    }
    rest.0.trim_ascii().is_empty().then_some(NpyHeader {
        descr: Some(descr?),
        is_fortran: is_fortran?,
        shape: shape?,
    })
}

/// The text that is still to be read. Spaces may come before any token.
struct HeaderCursor<'a>(&'a str);

impl<'a> HeaderCursor<'a> {
    fn take(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.trim_ascii_start().strip_prefix(token)?;
        Some(())
    }

    /// Takes a comma, which may be left out before `end`.
    fn separator(&mut self, end: &str) -> Option<()> {
        self.take(",").or_else(|| HeaderCursor(self.0).take(end))
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.take(quote).is_some())?;
        let (inside, rest) = self.0.split_once(quote)?;
        self.0 = rest;
        Some(inside)
    }

    fn boolean(&mut self) -> Option<bool> {
        self.take("True").map(|()| true).or_else(|| self.take("False").map(|()| false))
    }

    fn tuple(&mut self) -> Option<Vec<u64>> {
        let mut numbers: Vec<u64> = Vec::new();
        self.take("(")?;
        while self.take(")").is_none() {
            let text = self.0.trim_ascii_start();
            let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
            numbers.push(digits.parse().ok()?);
            // Python 2 marks its long integers.
            self.0 = rest.strip_prefix('L').unwrap_or(rest);
            self.separator(")")?;
        }
        Some(numbers)
    }
}

#[test]
fn any_spelling_is_read_and_any_damage_is_not() {
    let expected = NpyHeader { descr: Some("<f4"), is_fortran: true, shape: vec![2, 30] };
    let usual = "{'descr': '<f4', 'fortran_order': True, 'shape': (2, 30), }";
    for text in [usual, "{\"shape\":(2L,30L,),'fortran_order':True,\n'descr':\"<f4\"}  \n"] {
        assert_eq!(parse(text).as_ref(), Some(&expected));
    }
    assert_eq!(parse("{'descr': [('x', '<f4')], 'shape': (1,)}").unwrap().descr, None);
    assert!((0..usual.len()).all(|len| parse(&usual[..len]).is_none()));
    for (old, new) in [
        ("2, ", "2 "),
        ("2", "-2"),
        ("30", "3.0"),
        ("True", "1"),
        ("'shape'", "'descr': '<f8', 'shape'"),
        ("}", "}}"),
    ] {
        assert_eq!(parse(&usual.replace(old, new)), None, "{new}");
    }
}
