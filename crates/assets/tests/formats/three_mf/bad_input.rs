use pyrolith_assets::{Error, Limit, LoadOptions};

use super::properties::{GROUPS, textured};
use super::*;
use crate::mutations::mutated;
use crate::support::*;

/// An item of `levels` assemblies, each with `copies` of the next.
fn nested(levels: usize, copies: usize) -> Folder {
    let level = |i| assembly(i + 1, &format!(r#"<component objectid="{i}"/>"#).repeat(copies));
    let objects = triangle() + &String::from_iter((1..=levels).map(level));
    package(&part(&objects, &format!(r#"<item objectid="{}"/>"#, levels + 1)), &[])
}

#[track_caller]
fn assert_too_large(folder: &Folder) {
    let options = LoadOptions::default().limit(Limit::DecodedBytes, 4 << 20);
    assert!(matches!(folder.load_with(&options), Err(Error::TooLarge { .. })));
}

#[test]
fn a_broken_model_is_refused_with_its_part_and_its_line() {
    for (clean, broken, cause) in [
        ("v3=\"2\"", "v3=\"3\"", "3dmodel.model\": line 5: a triangle uses the vertex 3"),
        ("v3=\"2\"", "v3=\"-1\"", "\"-1\" is not an index"),
        ("x=\"1\"", "", "<vertex> has no x, y or z"),
        ("objectid=\"1\"", "objectid=\"7\"", "there is no object 7"),
        ("objectid", "transform=\"1 2\" objectid", "needs 12 numbers"),
        ("\"meter\"", "\"cubit\"", "\"cubit\" is none of"),
        ("</build></model>", "", "ends within an element"),
        ("?><model", "?><!DOCTYPE model [<!ENTITY a \"b\">]><model", "XML entities"),
        ("<build>", &"<a>".repeat(5000), "nest more than"),
    ] {
        package(&part(&triangle(), ITEM).replace(clean, broken), &[]).assert_refused(cause);
    }
    Folder::of("a.3mf", "text").assert_refused("no whole ZIP archive");
    Folder::of("a.3mf", archive(&[("a.txt", b"")])).assert_refused("has no 3MF model");
}

#[test]
fn components_may_chain_far_but_not_loop_or_multiply_without_bound() {
    assert_eq!(nested(20_000, 1).load().triangle_count(), 1);
    assert_too_large(&nested(60, 2));
    let via = |path: &str| {
        part(&assembly(1, &format!(r#"<component objectid="1" p:path="{path}"/>"#)), ITEM)
    };
    package(&via("/b.model"), &[("b.model", via(ROOT).as_bytes())]).assert_refused("cycle");
}

#[test]
fn an_entry_may_not_expand_hugely_or_lie_about_its_size() {
    assert_too_large(&package(&(part(&triangle(), ITEM) + &" ".repeat(8 << 20)), &[]));

    let clean = std::fs::read(package(&part(&triangle(), ITEM), &[]).path("a.3mf")).unwrap();
    let directory = clean.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    for (size, cause) in
        [(9_u32, "3dmodel.model"), (9999, "size that it states"), (4_000_000_000, "expand too far")]
    {
        let mut lying = clean.clone();
        lying[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        Folder::of("a.3mf", lying).assert_refused(cause);
    }
}

#[test]
fn nothing_outside_the_archive_is_read() {
    let other = part(&triangle(), "");
    let root = part("", r#"<item objectid="1" p:path="../b.model"/>"#);
    package(&root, &[("../b.model", other.as_bytes())])
        .with("b.model", &other)
        .assert_refused("no entry");

    let objects =
        GROUPS.replace("/a.png", "../b.png") + &object(r#"id="1""#, &[r#"pid="4" p1="0""#]);
    let model = package(&part(&objects, ITEM), &[]).with_image("b.png", &[RED]).load();
    assert!(model.lacks_textures() && material(&model).textures.is_empty());
    assert_warns(&model, &["the texture was left out"]);
}

#[test]
fn a_damaged_package_is_refused_by_name_or_is_safe_to_draw() {
    let layers = r#"<m:multiproperties id="6" pids="2 4 5"><m:multi pindices="0 0"/><m:multi pindices="1 2"/>
        </m:multiproperties>"#;
    let object = object(r#"id="1""#, &[r#"pid="6" p1="0" p2="1" p3="0""#, r#"pid="4" p1="1""#]);
    let root = part(&format!("{GROUPS}{layers}{object}"), ITEM);
    let whole = std::fs::read(textured(&root).path("a.3mf")).unwrap();
    let mut random = fastrand::Rng::with_seed(20);
    for round in 0..900 {
        let folder = match round % 3 {
            0 => Folder::of("a.3mf", mutated(&whole, &mut random)),
            _ => textured(&String::from_utf8_lossy(&mutated(root.as_bytes(), &mut random))),
        };
        match folder.load_with(&LoadOptions::default()) {
            Ok(model) => assert!(posed(&model, None).as_flattened().iter().all(|p| p.is_finite())),
            Err(error) => assert!(error.to_string().contains("a.3mf"), "{error}"),
        }
    }
}
