//! Finding the files that a model names.

use pyrolith_assets::{LoadOptions, Slot};

use crate::support::*;

#[test]
fn a_texture_is_found_however_its_path_is_written() {
    for (written, file, decoy, is_guess) in [
        (r"maps\wood.png", "maps/wood.png", "wood.png", false),
        (r".\maps\\wood.png", "maps/wood.png", "wood.png", false),
        ("my maps/old  oak.png", "my maps/old  oak.png", "oak.png", false),
        ("\"old oak.png\" # comment", "old oak.png", "oak.png", false),
        ("Map #1.png", "Map #1.png", "Map", false),
        ("wood -s 2.png", "wood -s 2.png", "wood", false),
        ("../maps/wood.png", "../maps/wood.png", "wood.png", false),
        (r"MAPS\Wood.PNG", "maps/wood.png", "wood.png", true),
        ("Wood.png # was maps/oak.png", "wood.png", "oak.png", true),
        (r"C:\Users\Ann\maps\wood.png", "maps/wood.png", "wood.png", true),
        ("/no such home/ann/Wood.png", "wood.png", "oak.png", true),
        ("gru\u{308}n.png", "grün.png", "grun.png", true),
        ("ガラス.png", "カ\u{3099}ラス.png", "カラス.png", true),
        ("é.png", "e\u{301}.png", "й.png", true),
        ("GRÜN.png", "gru\u{308}n.png", "grun.png", true),
    ] {
        let folder = Folder::with_material(&format!("map_Kd {written}"));
        let model = folder.with_image(file, &[RED]).with_image(decoy, &[BLUE]).load();
        assert_eq!(pixels(&model, Slot::BaseColor), Some(vec![RED]), "{written}");
        // Other systems overlook such differences themselves.
        if cfg!(target_os = "linux") {
            assert_warns(&model, if is_guess { &["was taken for it"] } else { &[] });
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf_8_finds_its_file_in_either_encoding() {
    use std::os::unix::ffi::OsStrExt;
    let load = |on_disk: &[u8]| {
        let folder = square("mtllib a.mtl\nusemtl m\nf 1/1 2/2 3/3");
        let folder = folder.with("a.mtl", b"newmtl m\nmap_Kd gr\xFCn.png");
        folder.with_image(std::ffi::OsStr::from_bytes(on_disk), &[RED]).load()
    };
    for on_disk in [b"gr\xFCn.png", "grün.png".as_bytes()] {
        assert_eq!(pixels(&load(on_disk), Slot::BaseColor), Some(vec![RED]));
    }
    let model = load(b"rot.png");
    assert_eq!(pixels(&model, Slot::BaseColor), None);
    assert_warns(&model, &["is not UTF-8 (convert"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_exact_name_wins_and_an_ambiguous_one_is_named() {
    use std::os::unix::ffi::OsStrExt;
    let load = |name: &str| {
        let folder = Folder::with_material(&format!("map_Kd {name}"));
        let folder = folder.with_image("maps/wood.png", &[RED]).with_image("Maps/oak.png", &[RED]);
        let folder = folder.with_image(std::ffi::OsStr::from_bytes(b"gr\xFCn.png"), &[RED]);
        folder.with_image("maps/Wood.png", &[BLUE]).load()
    };
    for name in ["maps/wood.png", "D:/MAPS/wood.png", "maps/oak.png", "grün.png"] {
        assert_eq!(pixels(&load(name), Slot::BaseColor), Some(vec![RED]), "{name}");
    }
    let model = load("maps/WOOD.png");
    assert_warns(&model, &["could be any of"]);
    assert!(["/wood.png", "/Wood.png"].iter().all(|name| model.warnings()[0].contains(name)));
    assert_eq!(pixels(&model, Slot::BaseColor), None);
}

#[test]
fn textures_are_looked_for_beside_their_library_and_then_beside_the_model() {
    let folder = square("mtllib lib/b.mtl\nusemtl m\nf 1 2 3").with_image("wood.png", &[BLUE]);
    let folder = folder.with("lib/b.mtl", "newmtl m\nmap_Kd wood.png");
    assert_eq!(pixels(&folder.load(), Slot::BaseColor), Some(vec![BLUE]));
    let model = folder.with_image("lib/wood.png", &[RED]).load();
    assert_eq!((pixels(&model, Slot::BaseColor), model.files().len()), (Some(vec![RED]), 3));
}

#[test]
fn every_library_is_read_and_a_missing_one_is_a_warning() {
    let folder = |libraries: &str| {
        let (red, blue) = ("newmtl red\nKd 1 0 0", "newmtl blue\nKd 0 0 1");
        let folder = square(&format!("mtllib {libraries}\nusemtl red\nf 1 2 3\nusemtl blue\np 1"));
        let folder = folder.with("r.mtl", red).with("b.mtl", blue).with("my red.mtl", red);
        folder.with("r", red).with("b", blue).with("my blue", blue)
    };
    for (libraries, warnings) in [
        ("r.mtl b.mtl", &[][..]),
        ("./r.mtl ./b.mtl", &[]),
        ("my red.mtl\tb.mtl # not c.mtl or d.mtl", &[]),
        ("\"my red.mtl\" \"b.mtl\"", &[]),
        ("r b # comment", &[]),
        ("r.mtl my blue", &[]),
        ("r.mtl b.mtl r.mtl\nmtllib b.mtl\nmtllib", &[]),
        (r"C:\work\R.MTL b.mtl", &["was taken for it"]),
        ("r.mtl lost one.mtl b.mtl", &["no file \"lost one.mtl\""]),
    ] {
        assert_twins(&folder(libraries), &folder("r.mtl\nmtllib b.mtl"), warnings);
    }
    let lost = square("mtllib lost.mtl\nusemtl m\nf 1 2 3");
    assert_twins(&lost, &square("f 1 2 3"), &["lost.mtl"]);
    let model = lost.with("a.mtl", "newmtl m\nNi 1.2\nillum 7").load();
    assert_warns(&model, &["lost.mtl", "which it does not name"]);
    assert_eq!(material(&model).ior, 1.2);
}

#[test]
fn a_missing_or_damaged_texture_is_left_out() {
    for (name, warning) in [
        ("lost.png", "no file \"lost.png\""),
        ("damaged.png", "cannot decode"),
        ("scheme://nowhere.invalid/lost.png", "nothing is downloaded"),
    ] {
        let odd = Folder::with_material(&format!("map_Kd {name}")).with("damaged.png", "\u{89}PNG");
        assert_twins(&odd, &Folder::with_material(""), &[warning]);
    }
}

#[test]
#[cfg(unix)]
fn the_asset_root_confines_reads_through_parents_and_links() {
    use std::os::unix::fs::symlink;
    let folder = Folder::with_material("").with_image("../out/far.png", &[RED]);
    let mut folder = folder.with_image("maps/near.png", &[RED]).with("../out/far.mtl", "newmtl m");
    for (target, link) in [("../out", "door"), ("../out/far.png", "link.png"), ("maps", "inner")] {
        symlink(target, folder.path(link)).unwrap();
    }
    let (confined, absolute) =
        (LoadOptions::default().asset_root(folder.path("")), folder.path("../out/far.png"));
    for (name, is_inside) in [
        ("../out/far.png", false),
        (r"maps\..\..\OUT\Far.png", false),
        (absolute.to_str().unwrap(), false),
        ("door/far.png", false),
        ("link.png", false),
        ("LINK.png", false),
        ("inner/near.png", true),
        ("../model/maps/near.png", true),
    ] {
        folder = folder.with("a.mtl", format!("newmtl m\nmap_Kd {name}"));
        let wider = folder.load_with(&confined.clone().asset_root(folder.path("../out"))).unwrap();
        assert!(pixels(&wider, Slot::BaseColor).is_some(), "{name}");
        assert_eq!(pixels(&folder.load(), Slot::BaseColor).is_some(), is_inside, "{name}");
        let model = folder.load_with(&confined).unwrap();
        assert_eq!(pixels(&model, Slot::BaseColor).is_some(), is_inside, "{name}");
        assert_warns(&model, if is_inside { &[] } else { &["inside the asset root"] });
    }
    let folder = folder.with("a.obj", format!("mtllib door/far.mtl\n{SQUARE}f 1 2 3"));
    assert_warns(&folder.load_with(&confined).unwrap(), &["inside the asset root"]);
}

#[test]
#[cfg(unix)]
fn a_pipe_or_a_folder_is_never_opened() {
    let pipe =
        |path| assert!(std::process::Command::new("mkfifo").arg(path).status().unwrap().success());
    for name in ["pipe", "folder"] {
        let as_texture = Folder::with_material(&format!("map_Kd {name}"));
        for folder in [as_texture, square(&format!("mtllib {name}\nf 1 2 3"))] {
            pipe(folder.path("pipe"));
            assert_warns(&folder.with("folder/file", "").load(), &["not a regular file"]);
        }
    }
    let folder = Folder::new();
    pipe(folder.path("a.obj"));
    folder.assert_refused("not a regular file");
}
