//! Parses the file, line and message of each error out of a compiler's output.

use crate::{Diagnostic, Error, Snapshot};

/// Turns a compiler's log into an error. `main_file_name` is what the compiler called the shader's
/// own file.
pub(super) fn error_from_log(snapshot: &Snapshot, log: &str, main_file_name: &str) -> Error {
    let diagnostics: Vec<_> = (parse_errors(log).into_iter())
        .map(|(file, line, message)| {
            let file = if file == main_file_name { &snapshot.files[0].name } else { file };
            let known = snapshot.files.iter().find(|known| known.name == file);
            let whole = known.map(|known| known.text.clone());
            let is_plain = std::path::Path::new(file).is_file();
            let whole = whole.or_else(|| is_plain.then(|| std::fs::read_to_string(file).ok())?);
            let text = whole.as_deref().and_then(|all| all.lines().nth(line.max(1) as usize - 1));
            let text = text.unwrap_or("").trim_end().into();
            Diagnostic { file: file.into(), line, message, text }
        })
        .collect();
    if diagnostics.is_empty() { snapshot.invalid(log.trim()) } else { Error::Compile(diagnostics) }
}

fn parse_errors(log: &str) -> Vec<(&str, u32, String)> {
    let (mut found, mut heading) = (Vec::<(&str, u32, String)>::new(), None);
    // Whether lines of carets belong to the last error.
    let mut is_labelled = false;
    for line in log.lines() {
        if let Some(rest) = line.strip_prefix("ERROR: ") {
            // glslang: "ERROR: file:3: message"
            if let Some((file, line, message)) = split_location(rest)
                && !message.contains("compilation terminated")
            {
                let message = message.trim_start_matches([' ', ':']).trim_start_matches("'' :");
                found.push((file, line, message.trim().into()));
            }
        } else if let Some((place, output)) = ([": error", ": fatal error"].iter())
            .find_map(|marker| line.split_once(marker))
            .and_then(|(place, output)| Some((split_location(place)?, output)))
        {
            // dxc: "file:3:7: error: message". Older slangc: "file(3): error 30015: message"
            found.push((place.0, place.1, output.split_once(": ").map_or(output, |s| s.1).into()));
        } else if line.starts_with(char::is_alphabetic) {
            // slangc: "error[E30015]: message", then " --> file:3:7", then "| ^^^ label"
            heading = line.split_once(": ").filter(|(kind, _)| kind.contains("error"));
            is_labelled = false;
        } else if let Some(place) = line.trim_start().strip_prefix("--> ").and_then(split_location)
        {
            is_labelled = heading.is_some();
            if let Some((_, message)) = heading.take() {
                found.push((place.0, place.1, message.into()));
            }
        } else if is_labelled
            && let Some((_, label)) = line.rsplit_once("^ ")
            && let Some((.., message)) = found.last_mut()
        {
            let is_fuller = label.starts_with(&**message);
            *message = if is_fuller { label.into() } else { format!("{message}: {label}") };
        }
    }
    found
}

/// Splits `file:3:rest` or `file(3)rest`.
fn split_location(text: &str) -> Option<(&str, u32, &str)> {
    text.match_indices([':', '(']).find_map(|(at, opening)| {
        let after = &text[at + 1..];
        let (number, rest) =
            after.split_at(after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len()));
        let is_closed = if opening == ":" { rest.starts_with(':') } else { rest == ")" };
        if !is_closed {
            return None;
        }
        Some((&text[..at], number.parse().ok()?, rest))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_compilers_form_gives_file_line_and_message() {
        for log in [
            "ERROR: C:/a (2)/b.x:5: no 'y'\nERROR: C:/a (2)/b.x:5: '' : compilation terminated",
            "C:/a (2)/b.x:4:1: warning: odd\nC:/a (2)/b.x:5:31: error: no 'y'\n  x = y;\n      ^ ",
            "C:/a (2)/b.x(5): error 30015: no 'y'",
            "warning[W1]: odd\n --> c:1:1\n  | ^ odd\nerror[E3]: no\n --> C:/a (2)/b.x:5:31\n  | ^^ no 'y'",
        ] {
            assert_eq!(parse_errors(log), [("C:/a (2)/b.x", 5, "no 'y'".into())], "{log}");
        }
    }
}
