//! A GLSL lexer that is just enough to find what a shader declares.

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// A word, a number, a string or one other character.
    pub text: &'a str,
    /// The token's byte offset in the source.
    pub at: usize,
    pub is_in_directive: bool,
}

impl Token<'_> {
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }
}

/// Returns the tokens of `source`, without spaces and comments.
pub(super) fn tokens(source: &str) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut found, mut at, mut is_in_directive) = (Vec::new(), 0, false);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let through = |skip: usize, end: &str| {
            rest[skip..].find(end).map_or(rest.len(), |place| skip + place + end.len())
        };
        let (length, is_token) = match first {
            '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), false),
            '/' if rest.starts_with("/*") => (through(2, "*/"), false),
            '\\' if rest.starts_with("\\\n") => (2, false),
            '"' => (through(1, "\""), true),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        is_in_directive = first == '#' || is_in_directive && first != '\n';
        if is_token {
            found.push(Token { text: &rest[..length], at, is_in_directive });
        }
        at += length;
    }
    found
}
