//! Parses XML documents within the limits.

use std::fmt::Display;

pub(crate) use roxmltree::{Document, Node as Element};

use crate::loading::{LoadContext, LoadError, Result, broken};

/// Readers follow elements by recursion, which this bounds.
const MAX_DEPTH: usize = 1024;
/// Roughly what the tree takes for each tag, with the text after it, and for each attribute.
const MARKUP_BYTES: usize = 80;

/// Parses a document, within the budget. Entities are refused, since they can expand without bound
/// or name other files, and no exporter of models writes them.
pub(crate) fn parse<'a>(text: &'a str, loading: &LoadContext) -> Result<Document<'a>> {
    if memchr::memmem::find(text.as_bytes(), b"<!ENTITY").is_some() {
        return Err(LoadError::unsupported(
            "it declares XML entities",
            "If you trust it, expand them with `xmllint --noent --dropdtd`",
        ));
    }
    let markup = memchr::memchr2_iter(b'<', b'=', text.as_bytes()).count();
    loading.reserve(markup, MARKUP_BYTES, "XML nodes")?;
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    // Editors leave blank lines before the declaration, and some exporters a NUL at the end.
    let text = text.trim_end_matches('\0');
    let text = if text.trim_start().starts_with("<?xml") { text.trim_start() } else { text };
    let document = Document::parse_with_options(text, options).map_err(|e| e.to_string())?;
    let mut depths = Vec::new();
    for node in document.descendants() {
        let depth = node.parent().map_or(0, |parent| depths[parent.id().get_usize()] + 1);
        if depth > MAX_DEPTH {
            return Err(broken!("its elements nest more than {MAX_DEPTH} deep"));
        }
        depths.push(depth);
    }
    Ok(document)
}

pub(crate) trait ElementExt<'a, 'input: 'a>: Sized {
    /// The children of this name, in any namespace.
    fn children_named(self, name: &str) -> impl Iterator<Item = Element<'a, 'input>>;

    fn child(self, name: &str) -> Option<Element<'a, 'input>> {
        self.children_named(name).next()
    }

    /// An error that says where the element is. Finding its line takes a pass over the text, so a
    /// warning that may come many times should name the element instead.
    fn broken(self, cause: impl Display) -> LoadError;
}

impl<'a, 'input: 'a> ElementExt<'a, 'input> for Element<'a, 'input> {
    fn children_named(self, name: &str) -> impl Iterator<Item = Element<'a, 'input>> {
        self.children().filter(move |child| child.tag_name().name() == name)
    }

    fn broken(self, cause: impl Display) -> LoadError {
        let line = self.document().text_pos_at(self.range().start).row;
        broken!("line {line}: <{}>: {cause}", self.tag_name().name())
    }
}
