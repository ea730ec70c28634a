//! Edits XML in place, so that all that is not edited stays as it was written.

use roxmltree::Node;
use std::ops::Range;

/// The elements under `parent` that have `name`, in any namespace.
pub fn named<'a>(parent: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.descendants().filter(move |node| node.tag_name().name() == name)
}

/// Changes to a parsed text. One that lies within another has no effect.
#[derive(Default)]
pub struct Edits(Vec<(Range<usize>, String)>);

impl Edits {
    pub fn replace(&mut self, place: Range<usize>, with: impl ToString) {
        self.0.push((place, with.to_string()));
    }

    pub fn remove<'a>(&mut self, nodes: impl IntoIterator<Item = Node<'a, 'a>>) {
        nodes.into_iter().for_each(|node| self.replace(node.range(), ""));
    }

    /// Changes an attribute, if `node` has it. `value` needs no escaping.
    pub fn set(&mut self, node: Node, attribute: &str, value: impl ToString) {
        if let Some(found) = node.attribute_node(attribute) {
            self.replace(found.range_value(), value);
        }
    }

    pub fn unset(&mut self, node: Node, attribute: &str) {
        if let Some(found) = node.attribute_node(attribute) {
            self.replace(found.range(), "");
        }
    }

    /// Replaces `node` with an empty element of its name that has these `attributes`.
    pub fn reset(&mut self, node: Node, attributes: &str) {
        let tag = &node.document().input_text()[node.range()];
        let opening =
            tag.split(|c: char| c.is_whitespace() || c == '/' || c == '>').next().unwrap_or_default();
        self.replace(node.range(), format!("{opening} {attributes}/>"));
    }

    pub fn apply(mut self, text: &str) -> String {
        self.0.sort_by_key(|(place, _)| place.start);
        let (mut out, mut done) = (String::new(), 0);
        for (place, with) in self.0 {
            if let Some(before) = text.get(done..place.start) {
                out.extend([before, &with]);
                done = place.end;
            }
        }
        out + &text[done..]
    }
}
