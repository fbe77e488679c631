use pyrolith_assets::{Error, Limit, LoadOptions};

use super::animation::{SKINNED, channel, morph, scalars, skin};
use super::materials::{DIFFUSE_MAP, shaded};
use super::*;
use crate::mutations::mutated;
use crate::support::*;

fn instance(of: usize) -> String {
    format!(r##"<instance_node url="#n{of}"/>"##)
}

/// A scene of `levels` library nodes, each with `copies` instances of the next.
fn nested(levels: usize, copies: usize) -> Folder {
    let level = |i| format!(r#"<node id="n{i}">{}</node>"#, instance(i + 1).repeat(copies));
    let nodes = String::from_iter((0..levels).map(level));
    let last = format!(r#"<node id="n{levels}">{DRAW}</node>"#);
    dae(&format!("{}<library_nodes>{nodes}{last}</library_nodes>", triangle()), &instance(0))
}

#[test]
fn a_broken_mesh_is_refused_with_its_line() {
    for (clean, broken, cause) in [
        ("0 1 2", "0 1 3", "line 4: <triangles>: it uses the vertex 3 of only 3"),
        ("0 1 2", "0 1 x", "\"x\" is not an index"),
        ("count=\"1\"", "count=\"4000000000\"", "needs 12000000000 corners"),
        ("offset=\"0\"", "offset=\"4000000000\"", "it has 3 indices"),
        ("stride=\"3\"", "stride=\"4000000000\" count=\"4000000000\"", "of only 1"),
        ("source=\"#p\"", "source=\"#q\"", "there is no source \"#q\""),
        ("0 0 0 1", "0 0 0 1,000", "decimals or thousands"),
    ] {
        drawn(&triangle().replace(clean, broken), "").assert_refused(cause);
    }
    drawn(&triangle(), "<matrix>1 2</matrix>").assert_refused("needs 16 numbers, and has 2");
    Folder::of("a.dae", "<html/>").assert_refused("not <COLLADA>");
}

#[test]
fn a_broken_skin_is_refused() {
    for (clean, broken, cause) in [
        ("<v>-1", "<v>7", "there is no joint 7"),
        ("<v>-1 0", "<v>-1 9", "a missing weight"),
        ("1 1 2<", "1 1 4000000000<", "too short"),
        ("a b<", "a b c<", "more joints than inverse bind matrices"),
        ("source=\"#g\"", "source=\"#skin\"", "cycle"),
    ] {
        dae(&(triangle() + &skin("g", "a b").replace(clean, broken)), SKINNED)
            .assert_refused(cause);
    }
}

#[test]
fn what_cannot_be_followed_is_a_warning() {
    let elsewhere = r##"<instance_node url="../other.dae#n"/><instance_geometry url="#none"/>"##;
    let fade = channel("a", "effect/diffuse", "0 1", scalars("0 1"), &[]);
    let model = drawn(&(triangle() + &fade), elsewhere).load();
    assert_warns(&model, &["in another file", "there is no geometry", "moves no node"]);
    assert_warns(
        &dae(&(triangle() + &skin("g", "a z")), SKINNED).load(),
        &["\"z\" is not in the scene"],
    );
}

#[test]
fn entities_and_cycles_are_refused() {
    let entity = r#"<!DOCTYPE COLLADA [<!ENTITY a "b">]><COLLADA>&a;</COLLADA>"#;
    Folder::of("a.dae", entity).assert_refused("XML entities");
    let cycle = format!(r#"<node id="n0"><node id="n1">{}</node></node>"#, instance(0));
    dae("", &cycle).assert_refused("cycle");
    dae("", &("<node>".repeat(5000) + &"</node>".repeat(5000))).assert_refused("nest more than");
}

#[test]
fn instances_may_chain_far_but_not_multiply_without_bound() {
    assert_eq!(nested(20_000, 1).load().triangle_count(), 1);
    let options = LoadOptions::default().limit(Limit::DecodedBytes, 16 << 20);
    assert!(matches!(nested(60, 2).load_with(&options), Err(Error::TooLarge { .. })));
}

#[test]
fn a_damaged_file_is_refused_by_name_or_is_safe_to_draw() {
    let bend =
        channel("a", "tip/r.ANGLE", "0 1", scalars("0 90"), &["BEZIER", "0 0 1 1", "0 0 1 1"]);
    let rigged = dae(&(triangle() + &morph("NORMALIZED") + &skin("morph", "a b") + &bend), SKINNED);
    let lists = format!("<polygons>{VERTEX}<ph><p>0 1 2</p><h>3 4 5</h></ph></polygons>");
    let holed = drawn(
        &mesh("g", "0 0 0 9 0 0 0 9 0 1 1 0 2 1 0 1 2 0", &lists),
        "<skew>9 0 1 0 1 0 0</skew>",
    );
    let mut random = fastrand::Rng::with_seed(20);
    for mut folder in [rigged, holed, shaded("", "<init_from>a b.png</init_from>", "", DIFFUSE_MAP)]
    {
        let clean = std::fs::read_to_string(folder.path("a.dae")).unwrap();
        // Damage to the markup only reaches the XML parser, so it goes to texts and values.
        let pieces = Vec::from_iter(clean.split_inclusive(['"', '<', '>']));
        let is_value = |&i: &usize| pieces[i].ends_with('<') || pieces[i - 1].ends_with("=\"");
        let values = Vec::from_iter(
            (1..pieces.len()).filter(is_value).filter(|&i| pieces[i].trim().len() > 1),
        );
        for _ in 0..500 {
            let chosen = *random.choice(&values).unwrap();
            let (value, end) = pieces[chosen].as_bytes().split_at(pieces[chosen].len() - 1);
            let (before, after) = (pieces[..chosen].concat(), pieces[chosen + 1..].concat());
            let bytes =
                [before.as_bytes(), &mutated(value, &mut random), end, after.as_bytes()].concat();
            folder = folder.with("a.dae", bytes);
            match folder.load_with(&LoadOptions::default()) {
                Ok(model) => {
                    assert!(posed(&model, None).as_flattened().iter().all(|p| p.is_finite()))
                }
                Err(error) => assert!(error.to_string().contains("a.dae"), "{error}"),
            }
        }
    }
}
