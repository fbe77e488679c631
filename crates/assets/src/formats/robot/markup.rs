//! Makes strict XML of what robots' files hold. ROS and MuJoCo parse them with TinyXML, which accepts
//! `--` in comments, a comment before the declaration, a bare `&` and undeclared prefixes.

/// What lies between each of these pairs says nothing about a robot.
const SKIPPED: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];

/// The tags of a document, each on its own line as before. A prefix ends in `.` in place of `:`.
pub(super) fn strict(mut text: &str) -> String {
    let mut strict = String::with_capacity(text.len());
    while let Some(start) = next_tag(text) {
        strict.extend(text[..start].matches('\n'));
        text = copy_tag(&text[start..], &mut strict);
    }
    strict
}

/// The name of the first element.
pub(super) fn root_name(mut text: &str) -> Option<&str> {
    loop {
        text = &text[next_tag(text)? + 1..];
        if !text.starts_with('!') {
            return text.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next();
        }
    }
}

fn next_tag(text: &str) -> Option<usize> {
    let mut start = 0;
    loop {
        start += text[start..].find('<')?;
        let Some((open, close)) = SKIPPED.iter().find(|(open, _)| text[start..].starts_with(open))
        else {
            return Some(start);
        };
        start += open.len();
        start += text[start..].find(close)? + close.len();
    }
}

/// Copies the tag that `text` begins with, and returns what follows it.
fn copy_tag<'a>(text: &'a str, strict: &mut String) -> &'a str {
    let mut quote = None;
    for (index, letter) in text.char_indices() {
        match (letter, quote) {
            ('"' | '\'', None) => quote = Some(letter),
            (_, Some(open)) if letter == open => quote = None,
            _ => {}
        }
        match (letter, quote) {
            (':', None) => strict.push('.'),
            ('<', Some(_)) => strict.push_str("&lt;"),
            ('&', Some(_)) if !is_reference(&text[index + 1..]) => strict.push_str("&amp;"),
            _ => strict.push(letter),
        }
        if (letter, quote) == ('>', None) {
            return &text[index + 1..];
        }
    }
    ""
}

fn is_reference(after_ampersand: &str) -> bool {
    ["#", "amp;", "apos;", "gt;", "lt;", "quot;"]
        .iter()
        .any(|name| after_ampersand.starts_with(name))
}
