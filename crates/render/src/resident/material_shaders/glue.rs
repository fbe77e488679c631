//! The GLSL that joins custom materials to the engine's shaders.

use pyrolith_shader::{Snapshot, Source, Stage};

use super::translate::{Translation, translate};
use crate::shaders::shader_library;

const SURFACE: &str = "`void surface(Spot spot, inout Surface s)`";
const COVERAGE: &str = "`float coverage(Spot spot)`";
/// The file name that messages give to the generated code.
const GLUE: &str = "material glue";

/// A material's shader, as it is linked into one of the engine's.
pub(super) struct Part<'a> {
    pub id: u32,
    pub translation: &'a Translation,
    /// The index of each uniform's value among the material's parameters.
    pub slots: Vec<usize>,
}

/// Translates a material's shader, and makes sure that it compiles.
pub(super) fn prepare(snapshot: &Snapshot, name: &str, id: u32) -> Result<Translation, String> {
    let text = snapshot.text_with_includes().map_err(|error| error.to_string())?;
    let translation = translate(&text, &suffix(id)).map_err(|(at, problem)| {
        let (file, line, written) = locate(&text, at);
        format!("{file}:{line}: {problem}\n{line:5} | {written}")
    })?;
    if !translation.has_surface && !translation.has_coverage {
        return Err(format!("{name}: a material's shader needs {SURFACE}, {COVERAGE} or both"));
    }
    let slots = (0..translation.uniforms.len()).collect();
    let trial = Source::from_library(&shader_library(), "resident/material_shaders/trial.glsl")
        .entry(Stage::Compute, "main");
    match join(trial, &[Part { id, translation: &translation, slots }]).compile() {
        Ok(_) => Ok(translation),
        Err(pyrolith_shader::Error::Compile(mut diagnostics)) => {
            if diagnostics[0].file.as_os_str() == GLUE {
                let message = diagnostics[0].message.replace(&suffix(id), "");
                return Err(format!(
                    "{name}: {message}. Its functions must be {SURFACE} and {COVERAGE}"
                ));
            }
            // A shader with no file has its lines only here.
            for diagnostic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.text.is_empty())
            {
                let wanted = (diagnostic.file.to_string_lossy().into_owned(), diagnostic.line);
                let mut lines = numbered_lines(&text);
                let found = lines.find(|&(file, line, _)| (file, line) == (&wanted.0, wanted.1));
                diagnostic.text = found.map_or("", |(.., written)| written).into();
            }
            Err(pyrolith_shader::Error::Compile(diagnostics).to_string().replace(&suffix(id), ""))
        }
        Err(error) => Err(format!("{name}: {error}")),
    }
}

/// Adds the materials to a shader, if that shader evaluates materials.
pub(super) fn join(source: Source, parts: &[Part]) -> Source {
    let texts: String = parts.iter().map(|part| part.translation.text.as_str()).collect();
    let cases = |function: &str, has: fn(&Translation) -> bool, call: &str| -> String {
        let case = |part: &Part| {
            part.case(&call.replace("FUNCTION", &format!("{function}{}", suffix(part.id))))
        };
        parts.iter().filter(|part| has(part.translation)).map(case).collect()
    };
    let alphas = cases(
        "coverage",
        |translation| translation.has_coverage,
        "alpha = FUNCTION(spot_head_on(triangle, barycentrics));",
    );
    let surfaces = cases(
        "surface",
        |translation| translation.has_surface,
        "Spot spot = spot_on(triangle, barycentrics, to_eye); FUNCTION(spot, s); sanitize_surface(s, spot.normal);",
    );
    source.define("HAS_CUSTOM_MATERIALS", 1).append_glsl(&format!(
        r#"#ifdef NEEDS_CUSTOM_MATERIALS
#include "pyrolith/material.glsl"
{texts}
#line 1 "{GLUE}"
float custom_alpha(Triangle triangle, Barycentrics barycentrics) {{
    float alpha = 1.0;
    {alphas}
    return alpha;
}}
void customize(Triangle triangle, Barycentrics barycentrics, vec3 to_eye, inout Surface s) {{
    {surfaces}
}}
#endif"#
    ))
}

impl Part<'_> {
    /// The defaults are put back afterwards, since one thread may meet several materials.
    fn case(&self, call: &str) -> String {
        let (mut before, mut after, suffix) = (String::new(), String::new(), suffix(self.id));
        for ((name, kind), slot) in self.translation.uniforms.iter().zip(&self.slots) {
            let (ty, variable) = (kind.glsl(), format!("{name}{suffix}"));
            before += &format!(
                "{ty} default{slot} = {variable}; load_parameter(triangle, {slot}u, {variable});\n"
            );
            after += &format!("{variable} = default{slot};\n");
        }
        format!(
            "if (triangle.material.row.custom_shader == {}u) {{\n{before}{call}\n{after}}}\n",
            self.id
        )
    }
}

fn suffix(id: u32) -> String {
    format!("OfMaterial{id}")
}

/// The file, number and text of each line, by the `#line` marks.
fn numbered_lines(text: &str) -> impl Iterator<Item = (&str, u32, &str)> {
    let mut location = ("", 1);
    text.lines().filter_map(move |line| {
        let mark = line.strip_prefix("#line ").and_then(|rest| rest.split_once(' '));
        if let Some((Ok(number), file)) = mark.map(|(number, file)| (number.parse(), file)) {
            location = (file.trim_matches('"'), number);
            return None;
        }
        let number = location.1;
        location.1 = u32::saturating_add(number, 1);
        Some((location.0, number, line))
    })
}

fn locate(text: &str, at: usize) -> (&str, u32, &str) {
    let end = text[at..].find('\n').map_or(text.len(), |length| at + length);
    numbered_lines(&text[..end]).last().unwrap_or_default()
}
