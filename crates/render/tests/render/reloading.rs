//! Shaders that are edited while frames run.

use std::path::Path;

use glam::Vec3;
use pyrolith_assets::{Material, MaterialShader};
use pyrolith_graph::Program;
use pyrolith_render::{Point, Renderer, Viewport, shader_library};
use pyrolith_scene::Scene;
use pyrolith_shader::{Source, Watcher};
use pyrolith_testing::x11::wait_for;

use crate::support::*;

/// As an editor does that never leaves half a file.
fn save(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path.with_extension("new"), text).unwrap();
    std::fs::rename(path.with_extension("new"), path).unwrap();
}

/// `edit` writes a shader that paints the scene in the colour that some GLSL gives.
fn change_break_and_mend(renderer: &mut Renderer, scene: &Scene, file: &str, edit: impl Fn(&str)) {
    renderer.watch_shaders(&Watcher::new().unwrap());
    let mut viewport = Viewport::new([8; 2]);
    // Like an idle window, it draws only when the viewport says that it is out of date.
    let mut look = || {
        if !viewport.shows(scene, &square_on(), &plain()) {
            renderer.draw(scene, &square_on(), &plain(), &mut viewport).unwrap();
        }
        (renderer.read(&viewport).unwrap().pixel(4, 4), renderer.shader_errors())
    };
    let [red, green, blue] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    assert_eq!(look(), (red, vec![]));

    edit("vec3(0, 1, 0)");
    wait_for("the edit", || (look() == (green, vec![])).then_some(()));

    edit("oops");
    let (shown, errors) = wait_for("the error", || Some(look()).filter(|(_, e)| !e.is_empty()));
    assert_eq!((shown, look().0, errors.len()), (green, green, 1), "{errors:?}");
    assert!(errors[0].contains(&format!("{file}:")) && errors[0].contains("'oops'"), "{errors:?}");

    edit("vec3(0, 0, 1)");
    wait_for("the mending", || (look() == (blue, vec![])).then_some(()));
}

#[test]
fn an_include_of_a_users_pass() {
    let folder = tempfile::tempdir().unwrap();
    let edit =
        |color: &str| save(&folder.path().join("paint.glsl"), &format!("vec3 paint = {color};"));
    edit("vec3(1, 0, 0)");
    let text = "#include \"pyrolith/pass.glsl\"\n#include \"paint.glsl\"
        layout(local_size_x = 4) in;
        void main() { set_color(ivec2(gl_GlobalInvocationID.xy), vec4(paint, 1)); }";
    save(&folder.path().join("pass.comp"), text);
    let program = Program::from(Source::from_file(folder.path().join("pass.comp")));
    with_renderer(|renderer| {
        renderer.passes_mut().add(Point::BeforeDisplay, move |frame| {
            frame.filter("paint", &program, |_| ());
            Ok(())
        });
        change_break_and_mend(renderer, &Scene::new(), "paint.glsl", edit);
    });
}

#[test]
fn a_custom_material_whose_uniforms_change_too() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("paint.glsl");
    let edit = |color: &str| {
        let name = format!("color{}", color.replace(|c: char| !c.is_ascii_digit(), ""));
        let surface =
            format!("void surface(Spot p, inout Surface s) {{ s.base_color = gain * {name}; }}");
        save(&path, &format!("uniform vec3 {name} = {color};\nuniform float gain;\n{surface}"));
    };
    edit("vec3(1, 0, 0)");
    let shader = MaterialShader::from_file(&path).with("gain", 1.0);
    let scene = scene_of(quad(1.0), Material::unlit(Vec3::ONE).with_shader(shader));
    with_renderer(|renderer| change_break_and_mend(renderer, &scene, "paint.glsl", edit));
}

#[test]
fn a_built_in_shader() {
    let folder = tempfile::tempdir().unwrap();
    let files = shader_library().files();
    files.iter().for_each(|(name, text)| save(&folder.path().join(name), text));
    let (name, text) =
        files.iter().find(|(name, _)| *name == "shaders/scene/surface.glsl").unwrap();
    let edit = |color: &str| {
        let edited =
            text.replacen("    return s;", &format!("s.base_color = {color}; return s;"), 1);
        save(&folder.path().join(name), &edited);
    };
    with_renderer(|renderer| {
        renderer.set_shader_folder(folder.path());
        let scene = scene_of(quad(1.0), Material::unlit(Vec3::X));
        change_break_and_mend(renderer, &scene, "surface.glsl", edit);
    });
}
