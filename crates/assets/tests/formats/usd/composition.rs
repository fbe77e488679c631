//! Layers, arcs, variants and packages.

use pyrolith_assets::{Image, LoadOptions, Slot, Source};

use super::*;

#[test]
fn only_defined_and_active_prims_of_a_drawn_purpose_show() {
    let model = stage(
        "def Mesh 'plain' { QUAD }
        def Mesh 'render' { QUAD uniform token purpose = 'render' }
        def Xform 'proxies' { uniform token purpose = 'proxy'
            def Mesh 'proxy' { QUAD } }
        def Mesh 'guide' { QUAD uniform token purpose = 'guide' }
        def Mesh 'invisible' { QUAD token visibility = 'invisible' }
        def Mesh 'inactive' (active = false) { QUAD }
        class Mesh 'abstract' { QUAD }
        over 'undefined' { def Mesh 'inner' { QUAD } }",
    )
    .load();
    assert_warns(&model, &[]);
    assert_eq!(drawn(&model), ["plain", "render"]);
}

#[test]
fn instances_and_references_share_geometry_and_keep_their_own_colours() {
    let copy = |name, metadata, color| {
        format!(
            "def '{name}' (references = @b.usd@; {metadata}) {{ color3f[] primvars:displayColor = [{color}] }}\n"
        )
    };
    let prims = copy("x", "instanceable = true", "(1, 0, 0)")
        + &copy("y", "instanceable = true", "(0, 1, 0)")
        + &copy("z", "", "(0, 0, 1)");
    let model =
        stage(&prims).with("b.usd", as_crate(&layer("def 'A' { def Mesh 'm' { QUAD } }"))).load();
    assert_warns(&model, &[]);
    let parts = Vec::from_iter(primitives(&model));
    assert!(parts.iter().all(|part| part.geometry == parts[0].geometry));
    let colors = parts.iter().map(|part| part.material.get().base_color.truncate());
    assert!(colors.eq(glam::Vec3::AXES));
}

#[test]
fn a_class_inside_an_asset_applies_and_an_overridden_binding_is_no_warning() {
    let asset = "def 'A' { class 'base' { def Mesh 'm' { QUAD rel material:binding = </outside> } }
        def 'heir' (inherits = </A/base>) {} }";
    let folder = stage(
        "def 'A' (references = @b.usda@) { over 'heir' { over 'm' { rel material:binding = None } } }",
    );
    let model = folder.with("b.usda", layer(asset)).load();
    assert_warns(&model, &[]);
    assert_eq!(drawn(&model), ["m"]);
}

#[test]
fn a_variant_is_chosen_wherever_it_exists_even_in_instances_and_in_other_variants() {
    let asset = layer(
        "def 'A' { def 'inner' (variants = { string shape = 'a' }; variantSets = 'shape') {
            variantSet 'shape' = {
                'a' { def Mesh 'a' { QUAD } }
                'b' (variantSets = 'size'; variants = { string size = 'big' }) {
                    variantSet 'size' = {
                        'big' { def Mesh 'big' { QUAD } }
                        'small' { def Mesh 'small' (references = @c.usda@) {} }
                    }
                }
            }
        } }",
    );
    let folder = stage(
        "def 'x' (references = @b.usda@; instanceable = true) {}
        def 'y' (variants = { string shape = 'c' }; variantSets = 'shape') {
            variantSet 'shape' = { 'c' { def Mesh 'c' { QUAD } } }
        }",
    );
    let folder = folder.with("b.usda", asset).with("c.usda", layer("def Mesh 'A' { QUAD }"));
    let model = folder.load();
    assert_eq!(model.variants(), ["shape=a", "shape=b", "shape=c"]);
    assert_eq!(drawn(&model), ["a", "c"]);
    let load =
        |variant: &str| Model::load(Source::from(folder.path("a.usda")).with_variant(variant));
    assert_eq!(drawn(&load("shape=b").unwrap()), ["big", "c"]);
    assert_eq!(drawn(&load("size=small,shape=b").unwrap()), ["small", "c"]);
    let message = load("shape=d").unwrap_err().to_string();
    assert!(
        message.contains("shape=d") && message.contains("shape=a, shape=b, shape=c"),
        "{message}"
    );
}

#[test]
fn a_package_holds_layers_textures_and_other_packages() {
    let textured = layer(
        "def Mesh 'A' { QUAD rel material:binding = </A/m>
            texCoord2f[] primvars:st = [(0, 0)]
            def Material 'm' { token outputs:surface.connect = </A/m/s.outputs:surface>
                def Shader 's' { uniform token info:id = 'UsdPreviewSurface'
                    color3f inputs:diffuseColor.connect = </A/m/t.outputs:rgb> }
                def Shader 't' { uniform token info:id = 'UsdUVTexture'
                    asset inputs:file = @../0/t.png@ } } }",
    );
    let png = Image::from_fn([1, 1], |_, _| RED).to_png();
    let inner = package(&[("layers/b.usdc", &as_crate(&textured)), ("0/t.png", &png)]);
    let root = layer(
        "def 'x' (payload = @inner.usdz@) {} def 'y' (references = @inner.usdz[layers/b.usdc]@) {}",
    );
    let model =
        Folder::of("a.usdz", package(&[("a.usda", root.as_bytes()), ("inner.usdz", &inner)]))
            .load();
    assert_warns(&model, &[]);
    assert_eq!(drawn(&model), ["x", "y"]);
    assert_eq!(pixels(&model, Slot::BaseColor), Some(vec![RED]));
}

#[test]
fn a_layer_that_is_missing_broken_refused_or_in_a_cycle_is_named() {
    let outside = layer("def Mesh 'A' { QUAD }");
    for (path, warning) in [
        ("gone.usd", "gone.usd"),
        ("broken.usda", "\"broken.usda\": line 3"),
        ("../private/b.usda", "outside the model's surroundings"),
        ("a.usda", "cycle"),
    ] {
        let sublayer = format!("#usda 1.0\n(subLayers = [@{path}@])\ndef Mesh 'A' {{ {QUAD} }}");
        for root in [sublayer, layer(&format!("def Mesh 'A' (references = @{path}@) {{ QUAD }}"))] {
            let folder = Folder::of("a.usda", root).with("broken.usda", layer("def def"));
            assert_warns(&folder.with("../private/b.usda", &outside).load(), &[warning]);
        }
    }
    let folder =
        stage("def 'A' (references = @../private/b.usda@) {}").with("../private/b.usda", outside);
    folder.assert_refused("--asset-root");
    let model = folder.load_with(&LoadOptions::default().asset_root(folder.path(".."))).unwrap();
    assert_eq!((drawn(&model), model.files().len()), (vec!["A"], 2));
}

#[test]
fn text_as_editors_and_newer_writers_save_it_reads_the_same() {
    let odd = layer(
        "// It's a comment.\ndef Mesh 'A' { QUAD
            uint[] counts = [1, 2]
            float größe = 1
            pathExpression collection:c:membershipExpression = '/A'
            asset frames.timeSamples = { 1: @a.png@, 2: @b.png@ } }",
    );
    let odd = Folder::of("a.USD", format!("\u{FEFF}{}", odd.replace('\n', "\r\n")));
    assert_twins(&odd, &stage("def Mesh 'A' { QUAD }"), &[]);
}
