//! JSON as Python and C++ write it, with bare words for the numbers that are not finite.

/// The same text with `replacement` for each `NaN` and `Infinity`, or `None` if it has none.
pub fn replace_non_finite(json: &str, replacement: &str) -> Option<String> {
    const WORDS: [&str; 4] = ["nan", "nan(ind)", "inf", "infinity"];
    let mut result = String::with_capacity(json.len());
    let mut has_changed = false;
    let mut is_in_string = false;
    let mut is_escaped = false;
    for piece in json.split_inclusive(['"', '\\', ',', ':', '[', ']', '}']) {
        let value = piece.trim_end_matches([',', ']', '}']);
        let word = value.trim_start().trim_start_matches(['-', '+']).trim_end();
        if !is_in_string && WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)) {
            // The line ends stay, so that an error names the right line.
            result.extend(value.matches('\n'));
            result.extend([replacement, &piece[value.len()..]]);
            has_changed = true;
            continue;
        }
        result.push_str(piece);
        let ends_escaped = is_escaped && piece.len() == 1;
        is_in_string ^= piece.ends_with('"') && !ends_escaped;
        is_escaped = piece.ends_with('\\') && !ends_escaped;
    }
    has_changed.then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_bare_words_become_null() {
        let json = r#"{"a\\":[NaN, -Infinity],"b":"x\",NaN,\n","c":-nan(ind)}"#;
        let expected = r#"{"a\\":[null,null],"b":"x\",NaN,\n","c":null}"#;
        assert_eq!(replace_non_finite(json, "null").as_deref(), Some(expected));
        assert_eq!(replace_non_finite(r#"{"NaN":[1,"inf"]}"#, "null"), None);
    }
}
