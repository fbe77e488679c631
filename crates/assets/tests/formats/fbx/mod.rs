//! FBX files: the samples of several exporters, and small ones in text.

mod animation;
mod bad_input;
mod materials;
mod samples;
mod scenes;

use glam::{Affine3A, Vec3};
use pyrolith_assets::{Model, NodePose};

use crate::support::Folder;

/// Ticks of FBX's clock in a second.
const SECOND: i64 = 46_186_158_000;
const BLENDER: &str = "Blender (stable FBX IO) - 4.0.2 - 5.8.13";
/// The geometry 10: a triangle with its corners on the axes.
const TRIANGLE: &str = r#"Geometry: 10, "Geometry::", "Mesh" {
    Vertices: *9 { a: 1,0,0,0,1,0,0,0,1 }
    PolygonVertexIndex: *3 { a: 0,1,-3 }
    LayerElementUV: 0 { Name: "first"
        MappingInformationType: "ByPolygonVertex"
        ReferenceInformationType: "Direct"
        UV: *6 { a: 0,0,1,0,0,1 } }
    LayerElementUV: 1 { Name: "second"
        MappingInformationType: "ByPolygonVertex"
        ReferenceInformationType: "Direct"
        UV: *6 { a: 1.1,0.1,1.9,0.1,1.1,0.9 } }
}"#;

/// A text FBX file in the making. It is in metres, with Y up.
#[derive(Clone, Default)]
struct Document {
    creator: &'static str,
    application: &'static str,
    settings: String,
    objects: String,
    connections: String,
}

/// A block of properties, from a list such as `Size=1,2; Name="a"`.
fn properties(list: &str) -> String {
    let lines = list.split(';').filter_map(|item| item.trim().split_once('='));
    let lines = lines.map(|(name, value)| format!("P: \"{name}\", \"\", \"\", \"A\", {value}\n"));
    format!("Properties70: {{\n{}}}", String::from_iter(lines))
}

impl Document {
    /// The triangle on the node 1, which has these properties.
    fn triangle(list: &str) -> Self {
        Self::default().raw(TRIANGLE).node(1, 0, list).link(10, 1)
    }

    fn raw(mut self, object: &str) -> Self {
        self.objects += &format!("{object}\n");
        self
    }

    /// Adds an object of a class and a kind. Its name is `n` and its number.
    fn object(self, id: u32, [class, kind]: [&str; 2], list: &str, body: &str) -> Self {
        let properties = properties(list);
        self.raw(&format!(
            "{class}: {id}, \"{class}::n{id}\", \"{kind}\" {{\n{properties}\n{body}\n}}"
        ))
    }

    fn node(self, id: u32, parent: u32, list: &str) -> Self {
        let inherit = if list.contains("InheritType") { "" } else { "InheritType=1" };
        self.object(id, ["Model", "Null"], &format!("{inherit}; {list}"), "").link(id, parent)
    }

    fn link(mut self, child: u32, parent: u32) -> Self {
        self.connections += &format!("C: \"OO\", {child}, {parent}\n");
        self
    }

    fn drive(mut self, child: u32, parent: u32, property: &str) -> Self {
        self.connections += &format!("C: \"OP\", {child}, {parent}, \"{property}\"\n");
        self
    }

    /// Adds the take 900 with its layer 901, from one time to another in seconds.
    fn take(self, begin: f64, end: f64) -> Self {
        let [begin, end] = [begin, end].map(|time| (time * SECOND as f64) as i64);
        self.object(
            900,
            ["AnimationStack", ""],
            &format!("LocalStart={begin}; LocalStop={end}"),
            "",
        )
        .object(901, ["AnimationLayer", ""], "", "")
        .link(901, 900)
    }

    /// Gives one component of a property linear keys, which are times in seconds with values.
    fn keys(self, owner: u32, [property, component]: [&str; 2], keys: &[(f64, f64)]) -> Self {
        let list = |item: fn(&(f64, f64)) -> String| {
            format!("*{} {{ a: {} }}", keys.len(), Vec::from_iter(keys.iter().map(item)).join(","))
        };
        let body = format!(
            "KeyTime: {}\nKeyValueFloat: {}\nKeyAttrFlags: *1 {{ a: 4 }}\n\
             KeyAttrDataFloat: *4 {{ a: 0,0,0,0 }}\nKeyAttrRefCount: *1 {{ a: {} }}",
            list(|key| ((key.0 * SECOND as f64) as i64).to_string()),
            list(|key| key.1.to_string()),
            keys.len()
        );
        let id = 1000 + self.objects.len() as u32;
        let defaults = if property == "Lcl Scaling" { "d|X=1; d|Y=1; d|Z=1" } else { "" };
        self.object(id, ["AnimationCurveNode", ""], defaults, "")
            .object(id + 1, ["AnimationCurve", ""], "", &body)
            .link(id, 901)
            .drive(id, owner, property)
            .drive(id + 1, id, &format!("d|{component}"))
    }

    fn text(&self) -> String {
        let Self { creator, application, settings, objects, connections } = self;
        let unit = if settings.contains("UnitScaleFactor") { "" } else { "UnitScaleFactor=100" };
        format!(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 7400\n\
             Creator: \"{creator}\"\nSceneInfo: \"SceneInfo::\", \"UserData\" {{\n{}\n}}\n}}\n\
             GlobalSettings: {{\n{}\n}}\nObjects: {{\n{objects}}}\nConnections: {{\n{connections}}}\n",
            properties(&format!("Original|ApplicationName=\"{application}\"")),
            properties(&format!("{unit}; {settings}")),
        )
    }

    fn folder(&self) -> Folder {
        Folder::of("a.fbx", self.text())
    }

    #[track_caller]
    fn load(&self) -> Model {
        self.folder().load()
    }
}

/// A model at rest, or at a time of one of its clips. Each node has its pose and its world matrix.
struct Posed<'a> {
    model: &'a Model,
    nodes: Vec<(NodePose, Affine3A)>,
}

impl<'a> Posed<'a> {
    fn new(model: &'a Model, moment: Option<(usize, f32)>) -> Self {
        let mut nodes = Vec::<(NodePose, Affine3A)>::new();
        for (index, node) in model.nodes().iter().enumerate() {
            let mut pose = NodePose::new(node.transform);
            pose.morph_weights = node.morph_weights.clone();
            pose.visible = node.visible;
            pose.light = node.light;
            pose.lens = node.camera.map(|camera| model.cameras()[camera].lens);
            if let Some((clip, seconds)) = moment {
                let tracks = model.animations()[clip].node_tracks().iter();
                tracks.filter(|it| it.node() == index).for_each(|it| it.apply(seconds, &mut pose));
            }
            let parent = node.parent.map(|parent| &nodes[parent]);
            pose.visible &= parent.is_none_or(|(parent, _)| parent.visible);
            let world = parent.map_or(Affine3A::IDENTITY, |it| it.1) * pose.transform.matrix();
            nodes.push((pose, world));
        }
        Self { model, nodes }
    }

    /// The vertices that can be seen, in metres.
    fn points(&self) -> Vec<Vec3> {
        let mut points = Vec::new();
        let all = self.model.nodes().iter().zip(&self.nodes);
        for (node, (pose, world)) in all.filter(|(_, (pose, _))| pose.visible) {
            let joints =
                node.skin.iter().flat_map(|it| it.joints.iter().zip(&it.inverse_bind_matrices));
            let joints = Vec::from_iter(joints.map(|(&joint, &bind)| self.nodes[joint].1 * bind));
            for primitive in node.mesh.iter().flat_map(|mesh| mesh.primitives()) {
                let geometry = primitive.geometry.get();
                points.extend(geometry.posed_positions(world, &pose.morph_weights, &joints));
            }
        }
        points.into_iter().map(|point| point + self.model.origin().as_vec3()).collect()
    }

    #[track_caller]
    fn assert_points(&self, expected: &[[f32; 3]]) {
        let (found, expected) = (self.points(), Vec::from_iter(expected.iter().map(|&p| p.into())));
        assert!(hausdorff(&found, &expected) < 1e-3, "{found:?} is not {expected:?}");
    }
}

/// The furthest that a point of either set is from the other set.
fn hausdorff(a: &[Vec3], b: &[Vec3]) -> f32 {
    let one_way = |from: &[Vec3], to: &[Vec3]| {
        let nearest = |p: &Vec3| to.iter().map(|q| p.distance(*q)).fold(f32::INFINITY, f32::min);
        from.iter().map(nearest).fold(0.0, f32::max)
    };
    one_way(a, b).max(one_way(b, a))
}
