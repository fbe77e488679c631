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
fn doctor_reports_at_least_what_vulkan_guarantees() {
    let folder = Folder::new();
    let report = folder.run("doctor --json --formats").exits(0, "").json();
    let adapter = &report["adapters"][report["selected"].as_u64().unwrap() as usize];
    let any = |list: &str, holds: &dyn Fn(&serde_json::Value) -> bool| {
        adapter[list].as_array().unwrap().iter().any(holds)
    };
    assert!(adapter["limits"]["image_size"].as_u64().unwrap() >= 4096);
    assert!(
        any("heaps", &|heap| heap["device_local"] == true && heap["mib"] == adapter["memory_mib"])
    );
    assert!(any("queues", &|family| family["abilities"][0] == "graphics"));
    assert!(any("formats", &|format| format["name"] == "Rgba8Unorm"
        && format["samples"].as_array().unwrap().contains(&4.into())));
    assert!(folder.run("doctor").stdout.contains("  limits   buffer bytes "));
}

#[test]
fn a_layer_is_loaded_by_name_or_named_as_missing() {
    let folder = Folder::new();
    let saying = "the Vulkan layer VK_LAYER_voodoo is not installed";
    assert_fails("missing_layer", saying, "--layer VK_LAYER_voodoo", &[], &folder);
    // A layer that is listed, so that only loading it can fail.
    let layer = r#""name": "VK_LAYER_voodoo", "type": "GLOBAL", "library_path": "./gone.so",
        "api_version": "1.3.0", "implementation_version": "1", "description": """#;
    folder.write(
        "voodoo.json",
        format!(r#"{{"file_format_version": "1.1.0", "layer": {{{layer}}}}}"#),
    );
    let listed = [("VK_LAYER_PATH", "voodoo.json")];
    run(folder.command("doctor").envs(listed)).exits(0, "");
    run(folder.command("doctor --layer VK_LAYER_voodoo").envs(listed)).exits(1, "VK_LAYER_voodoo");
    folder.run("doctor --layer VK_LAYER_KHRONOS_validation").exits(0, "");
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
