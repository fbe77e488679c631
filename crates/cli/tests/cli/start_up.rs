//! Each way in which the GPU can fail to start, as `doctor` and `render` report it.

use crate::support::*;

/// Both commands must fail with the same message.
fn assert_fails(
    kind: &str,
    saying: &str,
    options: &str,
    variables: &[(&str, &str)],
    folder: &Folder,
) {
    let run =
        |command| run(folder.command(&format!("{command} {options}")).envs(variables.to_vec()));
    let report = run("doctor --json").exits(1, saying).json();
    assert_eq!(report["error"]["kind"], kind);
    run("render model.gltf -o out.png").exits(1, report["error"]["message"].as_str().unwrap());
}

#[test]
fn doctor_names_the_adapter_that_would_be_used() {
    let report = Folder::new().run("doctor --json --validate").exits(0, "").json();
    let adapter = &report["adapters"][report["selected"].as_u64().unwrap() as usize];
    assert_eq!(adapter["usable"], true);
    assert!(report["layers"].to_string().contains("VK_LAYER_KHRONOS_validation"));
}

#[test]
fn no_driver() {
    let variables = [("VK_DRIVER_FILES", "none.json"), ("VK_ADD_DRIVER_FILES", "none.json")];
    assert_fails("no_driver", "no Vulkan driver", "", &variables, &Folder::new());
}

#[test]
fn no_suitable_device() {
    let saying = "does not match the request for \"voodoo\". Ask for it";
    assert_fails("no_suitable_device", saying, "--gpu voodoo", &[], &Folder::new());
}

#[test]
fn a_missing_validation_layer_is_an_error_only_when_asked_for() {
    let (folder, variables) =
        (Folder::new(), [("VK_LAYER_PATH", "none"), ("VK_ADD_LAYER_PATH", "none")]);
    assert_fails(
        "no_validation_layer",
        "vulkan-validationlayers",
        "--validate",
        &variables,
        &folder,
    );
    let notice = if cfg!(debug_assertions) { "running without it" } else { "" };
    run(folder.command("doctor").envs(variables)).exits(0, notice);
}

/// Failures that take another loader to show.
#[cfg(target_os = "linux")]
mod with_a_mock_loader {
    use super::*;

    fn assert_mock_fails(kind: &str, saying: &str, minor_version: u32) {
        let folder = Folder::new();
        folder.write("loader.c", include_str!("mock_loader.c"));
        let mut compile = std::process::Command::new("cc");
        compile.args(["-shared", "-fPIC", "loader.c", "-o", "libvulkan.so.1"]);
        run(compile.arg(format!("-DMINOR_VERSION={minor_version}")).current_dir(folder.path("")))
            .exits(0, "");
        assert_fails(kind, saying, "", &[("LD_LIBRARY_PATH", ".")], &folder);
    }

    #[test]
    fn no_loader() {
        let folder = Folder::new();
        folder.write("libvulkan.so.1", "not a library");
        assert_fails("no_loader", "libvulkan1", "", &[("LD_LIBRARY_PATH", ".")], &folder);
    }

    #[test]
    fn a_loader_too_old() {
        assert_mock_fails("loader_too_old", "it has version 1.2.0", 2);
    }

    #[test]
    fn a_driver_with_no_device() {
        assert_mock_fails("no_device", "it finds no device", 4);
    }
}
