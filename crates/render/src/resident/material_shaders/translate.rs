//! Turns a material's file into GLSL that can share a shader with the engine and with other materials.
//!
//! Each name that it declares at the top level gets a suffix, and each `uniform` becomes a variable.
//! No line moves, so the compiler's messages still point into the file.

use rustc_hash::FxHashSet;

use super::parameters::Kind;
use super::tokens::{Token, tokens};

#[derive(Debug, PartialEq)]
pub(super) struct Translation {
    pub text: String,
    pub uniforms: Vec<(String, Kind)>,
    pub has_surface: bool,
    pub has_coverage: bool,
}

/// An error is a byte offset in `source`, and a message.
pub(super) fn translate(source: &str, suffix: &str) -> Result<Translation, (usize, String)> {
    let all = tokens(source);
    let code: Vec<_> = all.iter().copied().filter(|token| !token.is_in_directive).collect();
    let (mut names, members) = declarations(&code);
    // Each edit is a range of the source, and what takes its place.
    let mut edits = Vec::new();
    for window in all.windows(3) {
        match [window[0].text, window[1].text] {
            ["#", "define"] => _ = names.insert(window[2].text),
            ["#", "version"] => edits.push((window[0].at..window[0].at, "//".into())),
            _ => {}
        }
    }
    for (index, token) in all.iter().enumerate() {
        let is_field_or_directive = index > 0 && [".", "#"].contains(&all[index - 1].text);
        if names.contains(token.text) && !is_field_or_directive && !members.contains(&token.at) {
            let end = token.at + token.text.len();
            edits.push((end..end, suffix.to_owned()));
        }
    }

    let mut uniforms = Vec::new();
    for (index, token) in code.iter().enumerate().filter(|(_, token)| token.text == "uniform") {
        let (name, kind, end) = uniform(&code[index + 1..]).ok_or_else(|| {
            let types = Kind::ALL.map(Kind::glsl).join(", ");
            (token.at, format!("write `uniform TYPE name = default;`, with one of {types}"))
        })?;
        edits.push((token.at..token.at + token.text.len(), String::new()));
        edits.extend(end.map(|end| (end..end, format!(" = {}", kind.zero()))));
        uniforms.push((name.to_owned(), kind));
    }

    edits.sort_by_key(|(range, _)| range.start);
    let (mut text, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        text.extend([&source[done..range.start.max(done)], &replacement]);
        done = done.max(range.end);
    }
    text += &source[done..];
    let [has_surface, has_coverage] = ["surface", "coverage"].map(|name| names.contains(name));
    Ok(Translation { text, uniforms, has_surface, has_coverage })
}

/// The names at the top level, and the offsets of the names of structs' members.
fn declarations<'a>(code: &[Token<'a>]) -> (FxHashSet<&'a str>, FxHashSet<usize>) {
    let (mut names, mut members) = (FxHashSet::default(), FxHashSet::default());
    let (mut depth, mut struct_depth, mut is_in_value) = (0, None, false);
    for (index, token) in code.iter().enumerate() {
        let text_at = |index: usize| code.get(index).map_or("", |token| token.text);
        match token.text {
            "struct" => struct_depth = Some(depth + 1),
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => {
                struct_depth = struct_depth.filter(|&own| own != depth);
                depth -= 1;
            }
            "=" if depth == 0 => is_in_value = true,
            "," | ";" if depth == 0 => is_in_value = false,
            _ => {}
        }
        let Some(before) = index.checked_sub(1).map(|before| code[before]) else { continue };
        // In `const float[2] a`, the type too follows a word and comes before a bracket.
        let follows_type = before.is_name() && !["const", "uniform"].contains(&before.text)
            || ["]", ","].contains(&before.text);
        let is_declared = token.is_name()
            && follows_type
            && ["(", "[", "{", "=", ",", ";"].contains(&text_at(index + 1));
        if is_declared && depth == 0 && !is_in_value {
            names.insert(token.text);
        } else if is_declared && struct_depth == Some(depth) {
            members.insert(token.at);
        }
    }
    (names, members)
}

/// Parses what follows `uniform` into its name, its type and, if it has no default, the offset of its `;`.
fn uniform<'a>(rest: &[Token<'a>]) -> Option<(&'a str, Kind, Option<usize>)> {
    let [ty, name, next, value @ ..] = rest else { return None };
    let kind = Kind::ALL.into_iter().find(|kind| kind.glsl() == ty.text && name.is_name())?;
    if next.text == ";" {
        return Some((name.text, kind, Some(next.at)));
    }
    let mut depth = 0;
    let end = value.iter().find(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0 && [",", ";"].contains(&token.text)
    });
    (next.text == "=" && end?.text == ";").then_some((name.text, kind, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_material_declares_is_renamed() {
        for expected in [
            "#define HALF@(x) (x / 2.0)\nfloat f@(float x) { return HALF@(x) * sin(x); } // f",
            "const float a@ = max(1.0, PI), b@[2] = float[2](a@, 1e5); const vec2[1] c@ = {vec2(a@)};",
            "struct Wave@ { float speed, roughness; }; float roughness@; Wave@ speed@;",
            "float roughness@; void surface@(Spot spot, inout Surface s) { s.roughness = roughness@; }",
            "float x@; /* x */ #line 1 \"x\"\nfloat y@() { return v.x + x@; }",
        ] {
            assert_eq!(translate(&expected.replace('@', ""), "@").unwrap().text, expected);
        }
    }

    #[test]
    fn uniforms_become_variables_with_defaults() {
        let source = "uniform vec2 a = vec2(1, 2);\nuniform int b;\nfloat coverage(Spot s) {}";
        let expected = Translation {
            text: " vec2 a@ = vec2(1, 2);\n int b@ = int(0);\nfloat coverage@(Spot s) {}".into(),
            uniforms: vec![("a".into(), Kind::Vec2), ("b".into(), Kind::Int)],
            has_surface: false,
            has_coverage: true,
        };
        assert_eq!(translate(source, "@").unwrap(), expected);
        for wrong in ["mat4 a;", "float a, b;", "float a = 1.0, b;", "float a[2];", "float a =", ""]
        {
            assert_eq!(translate(&format!("\nuniform {wrong}"), "@").unwrap_err().0, 1, "{wrong}");
        }
    }
}
