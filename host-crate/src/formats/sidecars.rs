//! The files beside a picture that place it in the world: a world file with its `.prj`, or GDAL's `.aux.xml`.
//!
//! A result gets those that its input had.

use super::{
    document::Series,
    format::Format,
    metadata::{
        SeriesMetadata, gdal,
        xml::{Edits, named},
    },
    place::FilePlace,
    save::save,
    tiff::GeoTransform,
};
use anyhow::{Result, bail, ensure};
use roxmltree::{Document, Node};
use std::{
    fs,
    path::{Path, PathBuf},
};

const AUXILIARY: &str = "aux.xml";

/// Whether `path` is named like a file that goes with a picture.
pub fn is_sidecar(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let ends_in = |extension: &str| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.'));
    Format::IMAGE_EXTENSIONS.iter().flat_map(|extension| world_extensions(extension)).any(|it| ends_in(&it))
        || ends_in("prj")
        || ends_in("msk")
        || ends_in(AUXILIARY)
}

/// For `tif`: `tfw`, `tifw` and `wld`, in the order in which GDAL looks for them.
fn world_extensions(extension: &str) -> [String; 3] {
    let extension = extension.to_ascii_lowercase();
    let ends = extension.chars().take(1).chain(extension.chars().next_back());
    [ends.chain(['w']).collect(), extension + "w", "wld".to_owned()]
}

/// The file with `extension`, in either case, in place of that of `picture`.
fn beside(picture: &Path, extension: &str) -> Option<PathBuf> {
    [extension, &extension.to_ascii_uppercase()]
        .map(|it| picture.with_extension(it))
        .into_iter()
        .find(|path| path.is_file())
}

fn world_file(picture: &Path) -> Option<PathBuf> {
    world_extensions(picture.extension()?.to_str()?).iter().find_map(|extension| beside(picture, extension))
}

fn text_of(path: &Path) -> Option<String> {
    fs::read(path).ok().map(|bytes| encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn six_numbers<'a>(words: impl Iterator<Item = &'a str>) -> Option<[f64; 6]> {
    let number =
        |word: &str| word.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
    words.take(6).map(number).collect::<Option<Vec<f64>>>()?.try_into().ok()
}

fn transform_in<'a>(auxiliary: &'a Document) -> Option<Node<'a, 'a>> {
    named(auxiliary.root(), "GeoTransform").next()?.first_child().filter(Node::is_text)
}

/// Takes in the position of the stored `picture`. As in GDAL, `.aux.xml` overrules its own tags, and they overrule a world file.
pub fn read(picture: &Path, metadata: &mut SeriesMetadata, notes: &mut Vec<String>) {
    let sidecars = &mut metadata.sidecars;
    sidecars.picture = picture.to_owned();
    if let Some(path) = world_file(picture) {
        match text_of(&path).and_then(|text| six_numbers(text.split_whitespace())) {
            Some([a, d, b, e, x, y]) => {
                if GeoTransform::of(&metadata.tiff).is_none() {
                    // It gives the centre of the first pixel.
                    GeoTransform([[a, b, x], [d, e, y]]).with_origin_at([-0.5; 2]).store(&mut metadata.tiff);
                }
                sidecars.world_file = Some(path);
                sidecars.projection = beside(picture, "prj").and_then(|path| fs::read(path).ok());
            }
            None => notes.push(format!(
                "its world file {} does not hold six numbers, and was left out",
                path.display()
            )),
        }
    }
    let text = text_of(&picture.with_added_extension(AUXILIARY)).unwrap_or_default();
    let numbers =
        Document::parse(&text).ok().and_then(|xml| six_numbers(transform_in(&xml)?.text()?.split(',')));
    if let Some([x, a, b, y, d, e]) = numbers {
        GeoTransform([[a, b, x], [d, e, y]]).store(&mut metadata.tiff);
        sidecars.auxiliary = gdal::without_statistics(&text);
    }
}

/// The files to write beside an output, and their contents.
#[derive(Default)]
pub struct SidecarFiles(Vec<(PathBuf, Vec<u8>)>);

impl SidecarFiles {
    /// Fails if one would replace another picture's. Where they hold the position and `format` cannot, `series` loses it.
    pub fn new(output: &Path, series: &mut Series, format: Format, notes: &mut Vec<String>) -> Result<Self> {
        let (mut files, metadata) = (Vec::new(), &mut series.metadata);
        let extension = output.extension().and_then(|extension| extension.to_str());
        let Some(extension) = extension.filter(|_| format.is_image()) else { return Ok(Self(files)) };
        let (earlier, auxiliary) = (world_file(output), output.with_added_extension(AUXILIARY));
        if let Some(transform) = GeoTransform::of(&metadata.tiff) {
            let sidecars = &metadata.sidecars;
            if sidecars.world_file.is_some() || earlier.is_some() {
                let path = world_path(output, extension, earlier.as_deref(), metadata)?;
                let [[a, b, x], [d, e, y]] = transform.with_origin_at([0.5; 2]).0;
                // Adding 0 turns -0 into 0.
                files.push((
                    path,
                    [a, d, b, e, x, y].map(|number| format!("{}\n", number + 0.0)).concat().into_bytes(),
                ));
            }
            if let Some(projection) = &sidecars.projection {
                match beside(output, "prj") {
                    // A shapefile of that name may share it.
                    Some(path) => ensure!(
                        fs::read(&path).is_ok_and(|own| own == *projection),
                        "{} names another coordinate system than the result has; remove it, or give -o another name",
                        path.display()
                    ),
                    None => files.push((output.with_extension("prj"), projection.clone())),
                }
            }
            if let Some(text) = sidecars.auxiliary.as_deref().and_then(|text| with_transform(text, transform))
            {
                files.push((auxiliary.clone(), text.into_bytes()));
            }
            for (path, _) in &files {
                check_apart(path, output, metadata)?;
            }
            if format != Format::Tiff && !files.is_empty() {
                GeoTransform::remove(&mut metadata.tiff);
            }
        }
        let stale = earlier
            .filter(|_| files.is_empty())
            .into_iter()
            .chain(Some(auxiliary).filter(|path| path.is_file() && files.iter().all(|(own, _)| own != path)));
        notes.extend(stale.map(|path| {
            format!("{} describes an earlier file, and not this result; remove it", path.display())
        }));
        Ok(Self(files))
    }

    pub fn save(self) -> Result<()> {
        self.0.iter().try_for_each(|(path, contents)| save(path, contents))
    }
}

fn is_in_place(output: &Path, metadata: &SeriesMetadata) -> bool {
    FilePlace::of(output).is(&FilePlace::of(&metadata.sidecars.picture))
}

/// Where the world file of `output` goes. `earlier` is the one that it has now.
fn world_path(
    output: &Path,
    extension: &str,
    earlier: Option<&Path>,
    metadata: &SeriesMetadata,
) -> Result<PathBuf> {
    let [short, ..] = world_extensions(extension);
    // Pictures of all formats share a `.wld`, and the short extension overrules it.
    let is_own = |path: &&Path| {
        is_in_place(output, metadata) || path.extension().is_some_and(|it| !it.eq_ignore_ascii_case("wld"))
    };
    let path = earlier.filter(is_own).map_or(output.with_extension(&short), Path::to_owned);
    let mut sharers = Format::IMAGE_EXTENSIONS
        .iter()
        .filter(|other| !other.eq_ignore_ascii_case(extension) && world_extensions(other)[0] == short)
        .filter_map(|other| beside(output, other));
    match sharers.next() {
        Some(other) => bail!(
            "{} would share its world file with {}; give -o another name",
            output.display(),
            other.display()
        ),
        None => Ok(path),
    }
}

/// Fails if `path` leads to the input or one of its own files, unless the input itself is being replaced.
fn check_apart(path: &Path, output: &Path, metadata: &SeriesMetadata) -> Result<()> {
    let (sidecars, place) = (&metadata.sidecars, FilePlace::of(path));
    let auxiliary = sidecars.picture.with_added_extension(AUXILIARY);
    let mut originals = [&sidecars.picture, &auxiliary].into_iter().chain(&sidecars.world_file);
    ensure!(
        is_in_place(output, metadata) || !originals.any(|original| FilePlace::of(original).is(&place)),
        "{} belongs to the input, and would be replaced; give -o another name",
        path.display()
    );
    Ok(())
}

fn with_transform(auxiliary: &str, GeoTransform([[a, b, x], [d, e, y]]): GeoTransform) -> Option<String> {
    let (document, mut edits) = (Document::parse(auxiliary).ok()?, Edits::default());
    edits.replace(
        transform_in(&document)?.range(),
        [x, a, b, y, d, e].map(|number| (number + 0.0).to_string()).join(", "),
    );
    Some(edits.apply(auxiliary))
}
