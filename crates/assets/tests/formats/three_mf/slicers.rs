use glam::Vec3;

use super::*;
use crate::support::*;

const BAMBU_COLORS: (&str, &[u8]) = (
    "Metadata/project_settings.config",
    br##"{"filament_colour": ["#FF0000", "#00FF00", "#0000FFFF", "#FFFFFF"], "other": 1}"##,
);
const FILAMENTS: [[f32; 4]; 4] =
    [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [1.0; 4]];

fn names(model: &Model) -> Vec<&str> {
    model.nodes().iter().filter_map(|node| node.name.as_deref()).collect()
}

#[test]
fn bambu_studio_names_and_colours_its_parts_and_hides_its_modifiers() {
    let settings = br#"<config><object id="2"><metadata key="name" value="Boat"/><metadata key="extruder" value="2"/>
        <part id="1" subtype="normal_part"><metadata key="name" value="Hull"/></part>
        <part id="1" subtype="modifier_part"/><part id="1" subtype="support_blocker"/>
        <part id="1" subtype="normal_part"><metadata key="name" value="Mast"/><metadata key="extruder" value="3"/>
        </part></object><plate/></config>"#;
    let components = r#"<component p:path="/3D/Objects/a.model" objectid="1"/>"#.repeat(4);
    let mesh = part(&triangle(), "");
    let entries = [
        ("3D/Objects/a.model", mesh.as_bytes()),
        ("Metadata/model_settings.config", settings),
        BAMBU_COLORS,
    ];
    let model =
        package(&part(&assembly(2, &components), r#"<item objectid="2"/>"#), &entries).load();
    assert_eq!(names(&model), ["Boat", "Hull", "Mast"]);
    assert_eq!(colors(&model), FILAMENTS[1..3]);
    assert_warns(&model, &[]);
}

#[test]
fn prusaslicer_cuts_a_mesh_into_volumes() {
    let settings = br#"<config><object id="1"><metadata type="object" key="name" value="Boat"/>
        <volume firstid="0" lastid="0"><metadata key="name" value="Hull"/></volume>
        <volume firstid="1" lastid="1"><metadata key="volume_type" value="NegativeVolume"/></volume>
        <volume firstid="2" lastid="2"><metadata key="modifier" value="1"/></volume>
        <volume firstid="3" lastid="3"><metadata key="name" value="Mast"/><metadata key="extruder" value="2"/>
        </volume></object></config>"#;
    let config = b"; extruder_colour = \"\";#00FF00\r\n; filament_colour = #FF0000;#FFFFFF\r\n";
    let entries =
        [("Metadata/Slic3r_PE_model.config", &settings[..]), ("Metadata/Slic3r_PE.config", config)];
    let model = package(&part(&object(r#"id="1""#, &[""; 4]), ITEM), &entries).load();
    assert_eq!(names(&model), ["Boat", "Hull", "Mast"]);
    assert_eq!(colors(&model), FILAMENTS[..2]);
    assert_eq!(Vec::from_iter(posed(&model, None).iter().map(|[a, ..]| a.y.round())), [0.0, 3.0]);
    assert_warns(&model, &["negative volumes"]);
}

#[test]
fn cura_marks_its_modifiers_in_the_model() {
    for (value, count) in [("True", 1), ("False", 2)] {
        let setting = format!(
            r#"<metadatagroup><metadata name="cura:anti_overhang_mesh">{value}</metadata></metadatagroup><mesh>"#
        );
        let objects = triangle() + &object(r#"id="2""#, &[""]).replace("<mesh>", &setting);
        let model = package(&part(&objects, &format!(r#"{ITEM}<item objectid="2"/>"#)), &[]).load();
        assert_eq!(model.triangle_count(), count);
    }
}

#[test]
fn paint_splits_a_triangle_among_filaments() {
    let painted = |attribute: &str, others| {
        package(&part(&object(r#"id="1""#, &[attribute]), ITEM), others).load()
    };
    assert_eq!(
        colors(&painted(r#"slic3rpe:mmu_segmentation="1C""#, &[BAMBU_COLORS])),
        FILAMENTS[3..]
    );

    // Of four quarters, the one at the first corner has the second filament.
    let model = painted(r#"paint_color="80003""#, &[BAMBU_COLORS]);
    assert_eq!(colors(&model), FILAMENTS[..2]);
    let triangles = posed(&model, None);
    assert!(vector_area(&triangles).abs_diff_eq(Vec3::Y / 2.0, 1e-6));
    assert_corners(&triangles[3..], &[[0.0; 3], [0.5, 0.0, 0.0], [0.0, 0.0, -0.5]], 1e-6);

    assert_warns(&painted(r#"paint_color="03""#, &[BAMBU_COLORS]), &["paint that is damaged"]);
    assert_warns(&painted(r#"paint_color="8""#, &[]), &["no filament colours"]);
}
