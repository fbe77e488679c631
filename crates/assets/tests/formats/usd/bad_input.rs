//! Files that would abort the library, overflow its stack or keep it busy for ever.

use pyrolith_assets::LoadOptions;

use super::*;
use crate::mutations::mutated;

/// A prim for each level but the last, which `level` makes of its number and the next one's path.
fn levels(count: usize, level: impl Fn(usize, &str) -> String) -> String {
    let all = (0..count).map(|i| level(i, &format!("</L{}>", i + 1)) + "\n").collect::<String>();
    format!(
        "def 'A' (references = </L0>) {{}}\n{all} class 'L{count}' {{ def Mesh 'm' {{ QUAD }} }}"
    )
}

#[test]
fn references_that_multiply_are_refused() {
    for metadata in ["", "instanceable = true"] {
        let children = |next: &str| {
            String::from_iter(
                (0..10).map(|i| format!("def 'c{i}' (references = {next}; {metadata}) {{}}\n")),
            )
        };
        stage(&levels(12, |i, next| format!("class 'L{i}' {{ {} }}", children(next))))
            .assert_refused("limit");
    }
    let diamond = |i, next: &str| {
        format!(
            "class 'L{i}' (references = [</X{i}>, </Y{i}>]) {{}} class 'X{i}' (references = {next}) {{}} class 'Y{i}' (references = {next}) {{}}"
        )
    };
    stage(&levels(40, diamond)).assert_refused("references and other arcs");
}

#[test]
fn sublayers_that_multiply_are_refused() {
    let includes = |level| format!("#usda 1.0\n(subLayers = [@x{level}.usda@, @y{level}.usda@])");
    let mut folder = Folder::of("a.usda", includes(0));
    for level in 0..40 {
        folder = folder
            .with(format!("x{level}.usda"), includes(level + 1))
            .with(format!("y{level}.usda"), includes(level + 1));
    }
    folder.assert_refused("includes sublayers more than");
}

#[test]
fn classes_that_form_a_cycle_or_multiply_are_refused() {
    let mutual = "def 'A' (inherits = </B>) { def 'c' {} } def 'B' (specializes = </A>) {}";
    stage(mutual).assert_refused("form a cycle");
    stage("def 'A' (inherits = </A/c>) { def 'c' {} }").assert_refused("form a cycle");
    let inner =
        "def 'A' { def 'x' (inherits = </A/y>) { def 'c' {} } def 'y' (inherits = </A/x>) {} }";
    stage("def 'R' (references = @b.usda@) {}")
        .with("b.usda", layer(inner))
        .assert_refused("form a cycle");
    let diamond = |i, next: &str| {
        format!(
            "class 'L{i}' (inherits = [</X{i}>, {next}]) {{}} class 'X{i}' (inherits = {next}) {{}}"
        )
    };
    stage(&levels(40, diamond)).assert_refused("too many classes");
}

#[test]
fn a_malformed_name_is_refused() {
    for prims in ["def 'a}' {}", "def 'A' (references = </a}b>) {}", "def 'A' (inherits = <a}>) {}"]
    {
        stage(prims).assert_refused("is no name");
    }
}

#[test]
fn deep_nesting_is_refused() {
    stage(&"def 'a' {".repeat(1_000_000)).assert_refused("nest");
    stage(&format!("def 'a' (x = {}) {{}}", "[".repeat(1_000_000))).assert_refused("nest");
    stage(&format!("def '{}' {{}}", "a".repeat(5000))).assert_refused("longer than");
    let dictionaries = format!("{}{}", "dictionary d = {".repeat(40), "}".repeat(40));
    let text =
        layer(&format!("def 'A' (references = @b.usda@ (customData = {{ {dictionaries} }})) {{}}"));
    let bytes = std::thread::Builder::new().stack_size(64 << 20).spawn(move || as_crate(&text));
    Folder::of("a.usdc", bytes.unwrap().join().unwrap()).assert_refused("dictionaries nest");
}

#[test]
fn an_instancer_that_is_its_own_prototype_is_a_warning() {
    let model = stage(
        "def PointInstancer 'A' { rel prototypes = [</A>, </A/m>] int[] protoIndices = [0, 1]
            point3f[] positions = [(0, 0, 0), (1, 0, 0)] def Mesh 'm' { QUAD } }",
    );
    assert_warns(&model.load(), &["cycle"]);
}

#[test]
fn a_broken_mesh_is_a_warning_beside_others_and_an_error_alone() {
    let broken = format!("def Mesh 'bad' {{ {} }}", QUAD.replace("2, 3]", "2, 9]"));
    stage(&broken).assert_refused("\"/bad\" uses the vertex 9");
    assert_warns(&stage(&format!("{broken} def Mesh 'A' {{ QUAD }}")).load(), &["vertex 9"]);
}

/// A stage with most kinds of value.
fn varied() -> String {
    layer(
        "def SkelRoot 'A' (variantSets = 'v'; variants = { string v = 'a' }; inherits = </C>) {
            variantSet 'v' = { 'a' (references = </C>) { float xformOp:rotateX.timeSamples = { 0: 0, 1: 9 } } }
            uniform token[] xformOpOrder = ['xformOp:rotateX']
            def Skeleton 's' { uniform token[] joints = ['j']
                uniform matrix4d[] bindTransforms = [((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))] } }
        class 'C' { def Mesh 'm' { QUAD rel skel:skeleton = </A/s>
            int[] primvars:skel:jointIndices = [0] float[] primvars:skel:jointWeights = [1]
            color3f[] primvars:displayColor = [(1, 0, 0)] (interpolation = 'uniform') } }",
    )
}

fn assert_survives(folder: &Folder, name: &str) {
    match folder.load_with(&LoadOptions::default()) {
        Ok(model) => primitives(&model).for_each(|part| {
            assert!(triangles(&part.geometry.get()).flatten().all(|point| point.is_finite()));
        }),
        Err(error) => assert!(error.to_string().contains(name), "{error}"),
    }
}

#[test]
fn a_vast_count_anywhere_in_a_crate_takes_no_memory() {
    let clean = as_crate(&varied());
    let mut folder = Folder::of("a.usdc", &clean);
    assert_eq!(drawn(&folder.load()), ["m"]);
    // As the sixth byte of a count, this asks for terabytes.
    for place in 0..clean.len() {
        let mut bytes = clean.clone();
        bytes[place] ^= 0x40;
        folder = folder.with("a.usdc", bytes);
        assert_survives(&folder, "a.usdc");
    }
}

#[test]
fn a_damaged_file_is_refused_by_name_or_is_safe_to_draw() {
    let text = varied();
    let zipped = package(&[("b.usda", text.as_bytes())]);
    let mut random = fastrand::Rng::with_seed(20);
    for (name, clean) in [("a.usdc", as_crate(&text)), ("a.usdz", zipped), ("a.usda", text.into())]
    {
        for _ in 0..300 {
            assert_survives(&Folder::of(name, mutated(&clean, &mut random)), name);
        }
    }
}
