//! Makes files as other programs write them, and reads results back.

use crate::command::Scratch;
use std::io::Write;

/// A TIFF tag: its number, its type, and its values' bytes.
pub type Tag = (u16, u16, Vec<u8>);

pub fn shorts(tag: u16, values: &[u16]) -> Tag {
    (tag, 3, bytemuck::cast_slice(values).to_vec())
}

pub fn text(tag: u16, text: &str) -> Tag {
    (tag, 2, [text.as_bytes(), &[0]].concat())
}

pub fn fraction(tag: u16, above: u32, below: u32) -> Tag {
    (tag, 5, bytemuck::cast_slice(&[above, below]).to_vec())
}

/// A TIFF page: its strips or tiles, and its other tags.
#[derive(Clone)]
pub struct Page(pub Vec<Vec<u8>>, pub Vec<Tag>);

impl Page {
    /// Grey, in one strip.
    pub fn new([width, height, bits]: [u16; 3], data: &[u8]) -> Self {
        Self(vec![data.to_vec()], Vec::new()).with(&[(256, width), (257, height), (258, bits), (262, 1)])
    }

    pub fn with(self, numbers: &[(u16, u16)]) -> Self {
        numbers.iter().fold(self, |page, &(tag, number)| page.and(shorts(tag, &[number])))
    }

    pub fn and(mut self, tag: Tag) -> Self {
        self.1.retain(|other| other.0 != tag.0);
        self.1.push(tag);
        self
    }

    pub fn file(self) -> Vec<u8> {
        tiff(&[self])
    }
}

/// A little-endian file.
pub fn tiff(pages: &[Page]) -> Vec<u8> {
    let (mut file, mut link) = (b"II*\0\0\0\0\0".to_vec(), 4);
    for Page(chunks, tags) in pages {
        let (mut offsets, mut lens) = (Vec::new(), Vec::new());
        for chunk in chunks {
            offsets.extend((file.len() as u32).to_le_bytes());
            lens.extend((chunk.len() as u32).to_le_bytes());
            file.extend(chunk);
        }
        let places = if tags.iter().any(|tag| tag.0 == 322) { [324, 325] } else { [273, 279] };
        let mut tags = [&tags[..], &[(places[0], 4, offsets), (places[1], 4, lens)]].concat();
        tags.sort();
        let mut entries = (tags.len() as u16).to_le_bytes().to_vec();
        for (tag, kind, mut bytes) in tags {
            let count = bytes.len() as u32 / [1, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8][usize::from(kind)];
            if bytes.len() > 4 {
                let offset = (file.len() as u32).to_le_bytes().to_vec();
                file.extend(std::mem::replace(&mut bytes, offset));
            }
            bytes.resize(4, 0);
            entries
                .extend([&tag.to_le_bytes()[..], &kind.to_le_bytes(), &count.to_le_bytes(), &bytes].concat());
        }
        let offset = (file.len() as u32).to_le_bytes();
        file[link..][..4].copy_from_slice(&offset);
        file.extend(entries);
        link = file.len();
        file.extend([0; 4]);
    }
    file
}

pub fn deflated(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn npy(kind: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{:<117}\n", format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}"));
    [b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), data].concat()
}

/// A ZIP archive whose members are stored as they are.
pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, data) in members {
        let mut crc = flate2::Crc::new();
        crc.update(data);
        let sizes = [crc.sum(), data.len() as u32, data.len() as u32, name.len() as u32];
        let entry = [&[20, 0, 0, 0, 0, 0, 0, 0, 33, 0], bytemuck::cast_slice(&sizes)].concat();
        directory.extend(
            [b"PK\x01\x02\x14\0", &entry[..], &[0; 10], &(file.len() as u32).to_le_bytes(), name.as_bytes()]
                .concat(),
        );
        file.extend([b"PK\x03\x04", &entry[..], name.as_bytes(), data].concat());
    }
    let (count, place) = (members.len() as u8, [directory.len() as u32, file.len() as u32]);
    [
        &file[..],
        &directory,
        b"PK\x05\x06\0\0\0\0",
        &[count, 0, count, 0],
        bytemuck::cast_slice(&place),
        &[0, 0],
    ]
    .concat()
}

pub fn holds(file: &[u8], part: impl AsRef<[u8]>) -> bool {
    memchr::memmem::find(file, part.as_ref()).is_some()
}

impl Scratch {
    /// The shape and the values that the command finds in the file `name`.
    #[track_caller]
    pub fn contents(&self, name: &str) -> (String, String) {
        let convert = |format: &str| {
            self.cpu(&format!("blur {name} --sigma 0 --alpha independent -o - --format {format}"))
        };
        let values = convert("txt").out().split_whitespace().collect::<Vec<_>>().join(" ");
        let header = String::from_utf8_lossy(&convert("npy").bytes).into_owned();
        (header.split(['(', ')']).nth(1).unwrap().trim_end_matches([',', ' ']).replace(", ", "x"), values)
    }

    /// Checks what the command finds in `file`, and in each kind of TIFF that it makes of that.
    #[track_caller]
    pub fn reads(&self, file: impl AsRef<[u8]>, shape: &str, values: &str) {
        self.write("in", file);
        assert_eq!(self.contents("in"), (shape.to_owned(), values.to_owned()));
        for compression in ["deflate", "none"] {
            self.cpu(&format!(
                "blur in --sigma 0 --alpha independent -o out.tif --compression {compression}"
            ))
            .out();
            assert_eq!(self.contents("out.tif"), (shape.to_owned(), values.to_owned()));
        }
    }
}
