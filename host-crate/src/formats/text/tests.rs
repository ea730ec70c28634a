use super::*;
use crate::formats::{
    array::{Array, Elements},
    budget::Budget,
};
use anyhow::Result;

fn parse(text: impl AsRef<[u8]>, decimal: Option<Decimal>) -> Result<(Vec<usize>, Vec<f64>, usize)> {
    let mut notes = Vec::new();
    let (array, _) = read(text.as_ref(), decimal, &mut Budget::new(1000), &mut notes)?;
    Ok((array.shape, array.elements.to()?, notes.len()))
}

#[test]
fn every_spelling_gives_the_same_table() {
    let clean = "1.5,-2\n3000,4\n";
    let utf16: Vec<u8> = "\u{feff}1.5\t-2\r\n3000\t4".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (text, headers) in [
        (clean.as_bytes(), 0),
        (&utf16, 0),
        ("\u{feff}1.5, -2\r\n\r\n,\r\n3e3, 4\r\n".as_bytes(), 0),
        (b"1.5,-2\r3000,4\r", 0),
        (b"Results 2024\n\nx,y\n1.5,-2\n\"3,000\",4,\n", 2),
        (b"sep=;\nH\xf6he;Ma\xdf\n1,5;-2\n3.000;4\n", 2),
        ("1,5\t−2\n3\u{a0}000\t4".as_bytes(), 0),
        (b"   1.5000000e+00  -2.0000000e+00\n   3.0000000e+03   4.0000000e+00\n", 0),
        (b"% by MATLAB\n[1.5 -2; 3000, 4]", 0),
        (b"1.5 -2;\n3000 4;", 0),
        (b",a,b\n,1.5,-2\n,3000,4\n", 1),
        (b",0,1\n0,1.5,-2\n1,3000,4\n", 2),
        (b",a,b\n0,1.5,-2\n1,3000,4\n", 2),
        (b"\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3000 4\n", 2),
        (b"city,2023,2024\nOslo,1.5,-2\n\"Rome, IT\",3000,4\n", 2),
        (b"day\tx\ty\tnote\n2024-01-02\t1.5\t-2\n2024-01-03\t3000\t4\tvery wet\n", 3),
        (b"x,y,unused\n1.5,-2,\n3000,4,\n", 2),
        (b"a 1.5 -2\nb 3000 4\n", 1),
        (b"\"two\nlines\",y\n1.5,-2\n#7,8\n3000,4\n", 1),
        (b"1.5\t-2\n3 000\t4\n", 0),
    ] {
        assert_eq!(
            parse(text, None).unwrap(),
            (vec![2, 2], vec![1.5, -2.0, 3000.0, 4.0], headers),
            "{}",
            String::from_utf8_lossy(text)
        );
    }
}

#[test]
fn doubt_is_an_error_that_names_the_line() {
    for (text, words) in [
        ("1,2\n3\n", "line 2 has 1 numbers"),
        ("1,2\n3,x\n", "line 2, column 2: `x`"),
        ("l,2\n3,4\n", "line 1, column 1"),
        ("1,,2\n3,4,5\n", "line 1, column 2 is empty"),
        ("1,2\nTotal,3\n", "line 2"),
        ("#N/A,2\n3,4\n", "line 1"),
        ("NA\n3\n", "line 1"),
        ("value\n1,5\n2,5\n", "line 2: the comma"),
        ("1,05\n2,5\n", "--decimal"),
        ("1,5 2,5\n", "--decimal"),
        ("1,234\t5\n", "line 1: the mark"),
        ("1.5;2\n2,5;3\n", "line 2 has a decimal comma"),
        ("1,2\n#SPILL!,4\n5,6\n", "line 2, column 1: `#SPILL!`"),
        ("1;2\r\n\r\n####;4\r\n", "line 3, column 1"),
        ("price\n1,234.50\n2,345.75\n", "line 2: `1,234.50` has more cells than the header"),
        ("1 234;5 678\n", "may group thousands"),
        ("\"title\n1,2\n3,4\n", "line 1: a quote"),
        (&"7\n".repeat(2000), "--max-pixels"),
        (&format!("[{}]", "7 ".repeat(2000)), "--max-pixels"),
        ("a,1\nb,2\nTotal,3\n", "line 3: `Total,3` sums up"),
        ("just words\n", "no row of numbers"),
    ] {
        let error = format!("{:#}", parse(text, None).unwrap_err());
        assert!(error.contains(words), "{text:?}: {error}");
    }
    assert_eq!(parse("value\n1,5\n2,5\n", Some(Decimal::Comma)).unwrap().1, [1.5, 2.5]);
    assert_eq!(parse("1 234;5 678\n2 345;6 789\n", None).unwrap().1, [1234.0, 5678.0, 2345.0, 6789.0]);
    assert_eq!(parse("value\n1,5\n", Some(Decimal::Point)).unwrap().1, [1.0, 5.0]);
}

#[test]
fn what_is_written_reads_back_exactly() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let (rows, columns) = (rng.usize(1..4), rng.usize(1..4));
        let value = |_| {
            [
                f64::from_bits(rng.u64(..)),
                rng.i32(-2000..2000).into(),
                f64::from(rng.i32(0..9999)) / 1000.0,
                f64::NEG_INFINITY,
                f64::NAN,
            ][rng.usize(..5)]
        };
        let array = Array {
            shape: vec![rows, columns],
            elements: Elements::F64((0..rows * columns).map(value).collect()),
        };
        let (shape, values, _) = parse(write(&array, [",", "\t", " "][rng.usize(..3)]), None).unwrap();
        assert_eq!(
            (shape, format!("{values:?}")),
            (array.shape, format!("{:?}", array.elements.to::<f64>().unwrap()))
        );
    }
}

#[test]
fn any_text_is_a_whole_table_or_an_error() {
    let mut rng = fastrand::Rng::with_seed(2);
    let pieces = [
        "1", "23", "0", ".", ",", ";", "\t", " ", "\n", "\r", "\"", "-", "e", "x", "[", "]", "#", "é",
        "\u{a0}", "|",
    ];
    for _ in 0..30_000 {
        let text: String = (0..rng.usize(..12)).map(|_| *rng.choice(&pieces).unwrap()).collect();
        for array in [
            read(text.as_bytes(), None, &mut Budget::new(1000), &mut Vec::new()).map(|found| found.0),
            parse_matrix(&text, None),
        ]
        .into_iter()
        .flatten()
        {
            assert_eq!(array.shape.iter().product::<usize>(), array.elements.len(), "{text:?}");
        }
    }
}
