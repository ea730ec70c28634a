//! What the threads of a block do together on a flat array.

mod mailbox;
mod traverse;
mod vectors;

pub use {mailbox::Mailbox, traverse::visit, vectors::Cut};
