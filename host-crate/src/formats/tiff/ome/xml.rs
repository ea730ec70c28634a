//! Parses OME-XML.

use roxmltree::{Document, Node};

/// `None` if `text` is no OME-XML.
pub fn parse(text: &str) -> Option<Document<'_>> {
    text.contains("OME").then_some(())?;
    Document::parse(text).ok().filter(|document| document.root_element().tag_name().name() == "OME")
}

pub fn number(node: Node, attribute: &str) -> Option<usize> {
    node.attribute(attribute)?.trim().parse().ok()
}

/// The `Image` element of `pixels`.
pub fn image_of<'a>(pixels: Node<'a, 'a>) -> Node<'a, 'a> {
    pixels.parent_element().filter(|parent| parent.tag_name().name() == "Image").unwrap_or(pixels)
}
