use super::*;
use crate::formats::{
    array::{Array, Elements},
    budget::Budget,
};
use anyhow::Result;

fn parse(text: impl AsRef<[u8]>, decimal: Option<Decimal>) -> Result<(Vec<usize>, Vec<f64>, usize)> {
    parse_with(text, TableHints { decimal, ..TableHints::default() })
}

fn parse_with(text: impl AsRef<[u8]>, hints: TableHints) -> Result<(Vec<usize>, Vec<f64>, usize)> {
    let mut notes = Vec::new();
    let (array, _) = read(text.as_ref(), hints, &mut Budget::new(1000), &mut notes)?;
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
        ("１．５,－２\n３０００,4\n".as_bytes(), 0),
        (b"Run 1,PM2.5\n1.5,-2\n3000,4\n", 1),
        (b"x;y\n;mm\n1,5;-2\n3000;4\n", 2),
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
        ("1,2.5\n3\n", "line 2 has 1 numbers"),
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
        ("12\t3.400\n5\t6\n", "line 1: the mark in `3.400`"),
        ("Summe\n7.125\n950\n", "line 2: the mark in `7.125`"),
        ("about 7.5\n2\n", "line 1: `about 7.5` may be a header"),
        ("x\n<5\n2\n", "line 2: `<5` may be a header"),
        ("day,n\nMon,ca. 15\nTue,2\n", "line 2: `Mon,ca. 15` may be a header"),
        ("day,n\nMon,\nTue,2\n", "line 2: `Mon,` may be a header"),
        ("1,5;2\n3,25;4,000\n", "line 2: the mark in `4,000`"),
        ("just words\n", "no row of numbers"),
    ] {
        let error = format!("{:#}", parse(text, None).unwrap_err());
        assert!(error.contains(words), "{text:?}: {error}");
    }
    assert_eq!(parse("value\n1,5\n2,5\n", Some(Decimal::Comma)).unwrap().1, [1.5, 2.5]);
    assert_eq!(parse("1 234;5 678\n2 345;6 789\n", None).unwrap().1, [1234.0, 5678.0, 2345.0, 6789.0]);
    assert_eq!(parse("1,5;2\n3,25;4.000\n", None).unwrap().1, [1.5, 2.0, 3.25, 4000.0]);
    assert_eq!(parse("value\n1,5\n", Some(Decimal::Point)).unwrap().1, [1.0, 5.0]);
}

#[test]
fn a_comma_that_may_be_decimal_is_asked_about() {
    for (text, as_decimal) in [
        ("Summe\n7.100,25\n1.000,50\n", &[7100.25, 1000.5][..]),
        ("7.100,25\r\n12,5\r\n3\r\n", &[7100.25, 12.5, 3.0]),
        ("1,5\n2,25\n3,75\n", &[1.5, 2.25, 3.75]),
        ("1,5", &[1.5]),
        ("Gewicht, kg\n1,5\n2,25\n", &[1.5, 2.25]),
        ("Wert\n1,5E+03\n+2,5\n−3,5\n", &[1500.0, 2.5, -3.5]),
        ("Prix\n1\u{a0}234,5\n2'000,25\n", &[1234.5, 2000.25]),
        ("Ort Wert\nOslo 1.000,5\nRom 2,5\n", &[1000.5, 2.5]),
    ] {
        let error = format!("{:#}", parse(text, None).unwrap_err());
        assert!(error.contains("--decimal comma"), "{text:?}: {error}");
        assert_eq!(parse(text, Some(Decimal::Comma)).unwrap().1, as_decimal, "{text:?}");
    }
    for text in ["1,234.50\n2,345.75\n", "1,234,567\n2,000,000\n"] {
        assert!(parse(text, None).unwrap_err().to_string().contains("may group thousands"), "{text:?}");
    }
    // A header, a space, a sign or a point shows that there are two columns.
    for text in ["x,y\n1,5\n2,25\n", "1, 5\n2, 25\n", "1,5\n2,-25\n", "1,5\n2.5,25\n", "n,v\n1,500\n2,250\n"]
    {
        assert_eq!(parse(text, None).unwrap().0, [2, 2], "{text:?}");
    }
    assert_eq!(parse("1,5\n2,25\n", Some(Decimal::Point)).unwrap().1, [1.0, 5.0, 2.0, 25.0]);
}

#[test]
fn a_first_row_that_may_name_the_columns_is_asked_about() {
    let sum = |text: &str, has_header| {
        parse_with(text, TableHints { has_header, ..TableHints::default() })
            .map(|table| table.1.iter().sum::<f64>())
    };
    for (text, names, data) in [
        ("0,1,2,3\n0.5,0.5,0.5,0.5\n0.5,0.5,0.5,0.5\n", 6.0, 4.0),
        ("0\t1\t2\r\n7\t8\t9\r\n", 3.0, 24.0),
        ("\"0\";\"1\"\n0,5;1,5\n", 1.0, 2.0),
        ("0\n0.5\n1.0\n", 0.0, 1.5),
        ("1,2,3\n0.5,0.5,1.0\n", 6.0, 2.0),
        ("Sales\n2023,2024,2025\n10,20,30\n", 6072.0, 60.0),
    ] {
        assert!(sum(text, None).unwrap_err().to_string().contains("--header yes"), "{text:?}");
        assert_eq!([true, false].map(|has| sum(text, Some(has)).unwrap()), [data, names + data], "{text:?}");
    }
    for (text, all) in
        [("0,1,2\n3,4,5\n", 15.0), ("a,b,c\n0,1,2\n0.5,1,1\n", 5.5), ("0\n0.5\n1\n", 1.5), ("0,1,2", 3.0)]
    {
        assert_eq!(sum(text, None).unwrap(), all, "{text:?}");
    }
    assert_eq!(sum("a,b,c\n1,2,3\n", Some(true)).unwrap(), 6.0);
    assert_eq!(sum("400,450,500\n1,2,3\n", Some(true)).unwrap(), 6.0);
}

#[test]
fn a_last_row_that_may_be_the_totals_is_asked_about() {
    for text in ["a;1\nb;2\nc;4\nAll;7\n", "a,1,3\rb,2,1\r,3,4\r", "a\t3\nb\t4\nTotal\t7\n\n"] {
        let sum = |has_totals| {
            parse_with(text, TableHints { has_totals, ..TableHints::default() })
                .map(|table| table.1.iter().sum::<f64>())
        };
        assert!(sum(None).unwrap_err().to_string().contains("--totals yes"), "{text:?}");
        assert_eq!([true, false].map(|has| sum(Some(has)).unwrap()), [7.0, 14.0], "{text:?}");
    }
}

#[test]
fn a_file_without_numbers_is_an_error() {
    for text in ["", "\u{feff}", "\r\n \r\n", ",,\n,,\n", "# nothing yet\n", "x,y\n"] {
        assert!(format!("{:#}", parse(text, None).unwrap_err()).contains("no row of numbers"), "{text:?}");
    }
}

#[test]
fn what_is_written_reads_back_exactly() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let (rows, columns) = (rng.usize(1..4), rng.usize(1..4));
        let value = |_| {
            [
                f64::from_bits(rng.u64(..)),
                rng.i32(-2000..2000).into(),
                f64::from(rng.i32(0..9999)) / 1000.0,
                f64::NEG_INFINITY,
                f64::NAN,
                rng.i32(0..3).into(),
                rng.i32(0..3).into(),
                rng.i32(1990..2030).into(),
            ][rng.usize(..8)]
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
            read(text.as_bytes(), TableHints::default(), &mut Budget::new(1000), &mut Vec::new())
                .map(|found| found.0),
            parse_matrix(&text, None),
        ]
        .into_iter()
        .flatten()
        {
            assert_eq!(array.shape.iter().product::<usize>(), array.elements.len(), "{text:?}");
        }
    }
}
