//! Bindings and shader networks.

use glam::{Vec2, Vec3};
use pyrolith_assets::{AlphaMode, Slot, Wrap};

use super::*;

const PREVIEW: &str = "uniform token info:id = 'UsdPreviewSurface'\n";
const TEXTURE: &str = "uniform token info:id = 'UsdUVTexture'\n asset inputs:file = @t.png@\n";

/// A square in the material `/m`, whose shader `s` has `inputs`, beside other `nodes`.
fn shaded(inputs: &str, nodes: &str) -> Folder {
    stage(&format!(
        "def Mesh 'A' {{ QUAD rel material:binding = </m>
            texCoord2f[] primvars:st = [(0, 0)]
            texCoord2f[] primvars:other = [(1.25, 0.25)] }}
        def Material 'm' {{ token outputs:surface.connect = </m/s.outputs:surface>
            def Shader 's' {{ {inputs} }} {nodes} }}"
    ))
    .with_image("t.png", &[[255, 128, 0, 64]])
}

#[test]
fn the_nearest_binding_wins_unless_another_is_stronger() {
    let material = |name, color| {
        format!(
            "def Material '{name}' {{ def Shader 's' {{ {PREVIEW} color3f inputs:diffuseColor = {color} }} }}\n"
        )
    };
    let prims = "def 'weak' { rel material:binding = </r>
            rel material:binding:collection:c = [</weak.collection:c>, </b>]
            rel collection:c:includes = </weak/collected>
            def Mesh 'inherits' { QUAD }
            def Mesh 'own' { QUAD rel material:binding = </g> }
            def Mesh 'collected' { QUAD }
            def Mesh 'preview' { QUAD rel material:binding = </g> rel material:binding:preview = </b> }
            def Mesh 'subset' { QUAD def GeomSubset 's' { int[] indices = [0] rel material:binding = </g> } } }
        def 'strong' { rel material:binding = </r> (bindMaterialAs = 'strongerThanDescendants')
            def Mesh 'overridden' { QUAD rel material:binding = </g> } }\n";
    let model = stage(
        &[
            prims.into(),
            material("r", "(1, 0, 0)"),
            material("g", "(0, 1, 0)"),
            material("b", "(0, 0, 1)"),
        ]
        .concat(),
    )
    .load();
    assert_warns(&model, &[]);
    let colors =
        Vec::from_iter(primitives(&model).map(|part| part.material.get().base_color.truncate()));
    assert_eq!(colors, [0, 1, 2, 2, 1, 0].map(|axis| Vec3::AXES[axis]));
}

#[test]
fn a_texture_is_laid_by_its_reader_and_its_transform_through_a_node_graph() {
    let nodes = format!(
        "string inputs:set = 'other'
        def NodeGraph 'g' {{ color3f outputs:color.connect = </m/t.outputs:rgb> }}
        def Shader 't' {{ {TEXTURE} float4 inputs:scale = (0.5, 0.5, 0.5, 1) token inputs:wrapS = 'mirror'
            float2 inputs:st.connect = </m/x.outputs:result> }}
        def Shader 'x' {{ uniform token info:id = 'UsdTransform2d' float inputs:rotation = 90
            float2 inputs:scale = (2, 4) float2 inputs:translation = (0.1, 0.2)
            float2 inputs:in.connect = </m/r.outputs:result> }}
        def Shader 'r' {{ uniform token info:id = 'UsdPrimvarReader_float2' string inputs:varname.connect = </m.inputs:set> }}"
    );
    let model = shaded(
        &format!("{PREVIEW} color3f inputs:diffuseColor.connect = </m/g.outputs:color>"),
        &nodes,
    )
    .load();
    assert_warns(&model, &[]);
    let material = material(&model);
    let texture = &material.textures[&Slot::BaseColor];
    assert_eq!((material.base_color.x, material.alpha_mode), (0.5, AlphaMode::Opaque));
    assert_eq!(texture.sampling.wrap, [Wrap::Mirror, Wrap::Repeat]);
    // (1.25, 0.25) is scaled to (2.5, 1), turned to (-1, 2.5) and moved to (-0.9, 2.7).
    let uv = texture
        .transform()
        .transform_point2(geometry(&model).vertices().uv_sets[texture.uv_set as usize][0]);
    assert!(uv.abs_diff_eq(Vec2::new(-0.9, 1.0 - 2.7), 1e-5), "{uv}");
}

#[test]
fn channels_are_scaled_biased_and_taken_out_of_their_colour_space() {
    let load = |input: &str, texture: &str| {
        let model = shaded(
            &format!("{PREVIEW} {input}"),
            &format!("def Shader 't' {{ {TEXTURE} {texture} }}"),
        )
        .load();
        assert_warns(&model, &[]);
        model
    };
    let texel = |model: Model, slot| pixels(&model, slot).unwrap()[0];
    let roughness = "float inputs:roughness.connect = </m/t.outputs:a>";
    let inverted = "float4 inputs:scale = (-1, -1, -1, -1) float4 inputs:bias = (1, 1, 1, 1)";
    assert_eq!(texel(load(roughness, inverted), Slot::MetallicRoughness)[1], 255 - 64);
    let specular = format!("{roughness} int inputs:useSpecularWorkflow = 1");
    assert_eq!(texel(load(&specular, ""), Slot::SpecularGlossiness), [255, 255, 255, 255 - 64]);
    // A linear half has the sRGB code 188.
    let emissive = "color3f inputs:emissiveColor.connect = </m/t.outputs:rgb>";
    assert_eq!(
        texel(load(emissive, "token inputs:sourceColorSpace = 'raw'"), Slot::Emissive)[1],
        188
    );
    let normal = "normal3f inputs:normal.connect = </m/t.outputs:rgb>";
    let mirrored = "float4 inputs:scale = (-2, 2, 2, 1) float4 inputs:bias = (1, -1, -1, 0)";
    assert_eq!(texel(load(normal, mirrored), Slot::Normal)[..3], [0, 128, 0]);
    let cutout = load(
        "float inputs:opacity.connect = </m/t.outputs:g> float inputs:opacityThreshold = 0.25",
        "",
    );
    assert_eq!(material(&cutout).alpha_mode, AlphaMode::Mask(0.25));
    assert_eq!(texel(cutout, Slot::Opacity)[3], 128);
}

#[test]
fn a_udim_texture_takes_the_tile_that_the_coordinates_lie_in() {
    let nodes = "def Shader 't' { uniform token info:id = 'UsdUVTexture' asset inputs:file = @t.<UDIM>.png@
            float2 inputs:st.connect = </m/r.outputs:result> }
        def Shader 'r' { uniform token info:id = 'UsdPrimvarReader_float2' token inputs:varname = 'other' }";
    let folder = shaded(
        &format!("{PREVIEW} color3f inputs:diffuseColor.connect = </m/t.outputs:rgb>"),
        nodes,
    );
    let model = folder.with_image("t.1001.png", &[RED]).with_image("t.1002.png", &[BLUE]).load();
    assert_warns(&model, &[]);
    assert_eq!(pixels(&model, Slot::BaseColor), Some(vec![BLUE]));
}

#[test]
fn mdl_and_materialx_give_their_main_inputs_with_a_warning() {
    let mdl = "uniform asset info:mdl:sourceAsset = @OmniPBR.mdl@
        asset inputs:diffuse_texture = @t.png@ float inputs:metallic_constant = 0.75";
    let mtlx = "uniform token info:id = 'ND_standard_surface_surfaceshader'
        color3f inputs:base_color.connect = </m/t.outputs:out> float inputs:metalness = 0.75";
    let image =
        "def Shader 't' { uniform token info:id = 'ND_image_color3' asset inputs:file = @t.png@ }";
    for (inputs, language) in [(mdl, "MDL"), (mtlx, "MaterialX")] {
        let model = shaded(inputs, image).load();
        assert_warns(&model, &[language]);
        assert_eq!(material(&model).metallic, 0.75);
        assert_eq!(pixels(&model, Slot::BaseColor), Some(vec![[255, 128, 0, 64]]));
    }
}

#[test]
fn glass_is_tinted_by_its_own_colour_and_a_thousand_nits_are_white() {
    let read = |inputs: &str| material(&shaded(inputs, "").load());
    let glass = read(
        "uniform token info:id = 'ND_standard_surface_surfaceshader' float inputs:base = 0
        float inputs:transmission = 1 color3f inputs:transmission_color = (0.25, 1, 0.25)",
    );
    assert_eq!((glass.transmission, glass.base_color.truncate()), (1.0, [0.25, 1.0, 0.25].into()));
    let lamp = read(
        "uniform token info:id = 'ND_open_pbr_surface_surfaceshader'
        float inputs:emission_luminance = 2000",
    );
    assert!(lamp.emissive.abs_diff_eq(Vec3::splat(2.0), 1e-5));
}

#[test]
fn mdl_modules_keep_their_defaults_and_switches() {
    let load = |module: &str, inputs: &str, nodes: &str| {
        shaded(&format!("uniform asset info:mdl:sourceAsset = @{module}@\n{inputs}"), nodes).load()
    };
    let inputs = "bool inputs:enable_emission = 1 asset inputs:normalmap_texture = @t.png@
        float inputs:bump_factor = 0.25";
    let pbr = material(&load("Glass_shop/Wood.mdl", inputs, ""));
    assert!(pbr.emissive.abs_diff_eq(Vec3::new(0.04, 0.004, 0.004), 1e-6));
    assert_eq!((pbr.transmission, pbr.normal_scale), (0.0, 0.25));
    for (switch, expected) in [(0, 0.0), (1, 1.0)] {
        let inputs = format!(
            "float inputs:specular_transmission_weight = 1
            bool inputs:enable_specular_transmission = {switch}"
        );
        assert_eq!(material(&load("OmniSurface.mdl", &inputs, "")).transmission, expected);
    }
    let connection = "token inputs:base_color_texture.connect = </m/t.outputs:out>";
    let gltf =
        load("gltf/pbr.mdl", connection, "def Shader 't' { asset inputs:texture = @t.png@ }");
    assert_eq!(pixels(&gltf, Slot::BaseColor), Some(vec![[255, 128, 0, 64]]));
    assert_eq!(material(&gltf).alpha_mode, AlphaMode::Opaque);
}

#[test]
fn animations_and_lights_that_are_not_read_are_warnings() {
    let frames = "def Shader 't' { uniform token info:id = 'UsdUVTexture'
        asset inputs:file.timeSamples = { 0: @t.png@, 1: @u.png@ } }";
    let inputs = format!("{PREVIEW} color3f inputs:diffuseColor.connect = </m/t.outputs:rgb>");
    assert_warns(&shaded(&inputs, frames).load(), &["animates inputs:file"]);
    let lights = "def Mesh 'A' { QUAD float inputs:intensity = 9 }
        def SphereLight 'B' { float inputs:radius.timeSamples = { 0: 1, 1: 3 } }";
    assert_warns(&stage(lights).load(), &["mesh light", "animates inputs:radius"]);
    let portal = stage("def Mesh 'A' { QUAD } def PortalLight 'B' {}");
    assert_warns(&portal.load(), &["PortalLight"]);
}

#[test]
fn a_missing_material_and_a_cycle_of_connections_are_warnings() {
    let model = stage("def Mesh 'A' { QUAD rel material:binding = </gone> }").load();
    assert_warns(&model, &["\"/gone\" is missing"]);
    assert!(model.lacks_materials());
    let square = "def Shader 'x' { uniform token info:id = 'ND_multiply_float'
        float inputs:in1.connect = </m/x.outputs:out> float inputs:in2.connect = </m/x.outputs:out> }";
    let model =
        shaded(&format!("{PREVIEW} float inputs:roughness.connect = </m/x.outputs:out>"), square)
            .load();
    assert_warns(&model, &["cycle"]);
}
