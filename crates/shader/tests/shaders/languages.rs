//! Each language, with entry points, includes, defines and mistakes.

use pyrolith_shader::{Compiler, Diagnostic, Error, Library, Source, Stage};

use crate::Folder;

const HLSL: &str = "#include \"size.h\"
float4 vs([[vk::location(2)]] float2 at : POSITION) : SV_Position { return float4(at, 0, 1); }
float4 ps() : SV_Target { return 1; }
[numthreads(WIDTH, HEIGHT, 1)] void cs() {}
";

fn size(source: &Source) -> [u32; 3] {
    source.compile().unwrap_or_else(|error| panic!("{error}")).reflection().workgroup_size
}

fn mistake(source: &Source) -> Diagnostic {
    match source.compile() {
        Err(Error::Compile(mistakes)) => mistakes[0].clone(),
        other => panic!("{other:?}"),
    }
}

fn is_installed(program: &str) -> bool {
    std::process::Command::new(program).arg("-help").output().is_ok()
}

#[test]
fn glsl_compiles_for_every_stage() {
    let mesh = "#extension GL_EXT_mesh_shader : require\n";
    let triangles = "layout(triangles, max_vertices = 3, max_primitives = 1) out;";
    for (name, text, stage) in [
        ("a.vert", "void main() { gl_Position = vec4(1); }".to_owned(), Stage::Vertex),
        ("a.frag.glsl", "// first\n#version 450\nvoid main() { discard; }".into(), Stage::Fragment),
        ("a.comp", "\u{FEFF}#version 460\r\nvoid main() {}".into(), Stage::Compute),
        ("a.task", format!("{mesh}void main() {{ EmitMeshTasksEXT(1, 1, 1); }}"), Stage::Task),
        ("a.mesh", format!("{mesh}{triangles} void main() {{}}"), Stage::Mesh),
    ] {
        assert_eq!(Source::from_text(name, &text).compile().unwrap().stage(), stage, "{name}");
    }
}

#[test]
fn glsl_can_start_at_any_function_and_print() {
    let text = "#extension GL_EXT_debug_printf : require
        void quiet() {}
        void loud() { debugPrintfEXT(\"thread %u\", gl_LocalInvocationIndex); }";
    let prints = |function| {
        let shader = Source::from_text("a.glsl", text).entry(Stage::Compute, function).compile();
        let bytes: Vec<_> = shader.unwrap().spirv().iter().flat_map(|w| w.to_le_bytes()).collect();
        String::from_utf8_lossy(&bytes).contains("NonSemantic.DebugPrintf")
    };
    assert!(prints("loud") && !prints("quiet"));
}

#[test]
fn includes_are_found_beside_then_in_folders_then_in_the_library() {
    static FILES: &[(&str, &str)] = &[
        ("include/size.glsl", "#include \"../other/three.glsl\""),
        ("other/three.glsl", "#include \"three.glsl\"\n#include \"inner.glsl\""),
        ("include/inner.glsl", "const int SIZE = 3;"),
    ];
    let folder = Folder::new();
    let text = "#include \"size.glsl\"\n#include <size.glsl>
        layout(local_size_x = SIZE, local_size_y = ROWS) in; void main() {}";
    let source = Source::from_file(folder.write("a.comp", text))
        .include_dir(folder.path("more"))
        .library(&Library::new(FILES))
        .library(&Library::new(&[("include/size.glsl", "a later library's")]))
        .define("ROWS", 7)
        .define("ROWS", 2);
    folder.write("more/inner.glsl", "not the library's own");
    assert_eq!(size(&source), [3, 2, 1]);
    folder.write("more/size.glsl", "const int SIZE = 4;");
    assert_eq!(size(&source), [4, 2, 1]);
    folder.write("size.glsl", "#include \"a.comp\"\nconst int SIZE = 5;");
    assert_eq!(size(&source), [5, 2, 1]);
}

#[test]
fn a_mistake_has_its_file_line_and_text() {
    let folder = Folder::new();
    let text = "#version 460\n#include \"b.glsl\"\nvoid main() { y = 1; }";
    let source = Source::from_file(folder.write("a.comp", text)).define("A", 1);
    let place = |source: &Source| {
        let Diagnostic { file, line, text, .. } = mistake(source);
        (file.file_name().unwrap().to_str().unwrap().to_owned(), line, text)
    };
    assert_eq!(place(&source), ("a.comp".into(), 2, "#include \"b.glsl\"".into()));
    folder.write("b.glsl", "\n\n\nint x = z;");
    assert_eq!(place(&source), ("b.glsl".into(), 4, "int x = z;".into()));
    let pasted = source.read().text_with_includes().unwrap().replace("#version 460", "");
    assert_eq!(place(&Source::from_text("pasted.comp", &pasted)), place(&source));
    folder.write("b.glsl", "int x;");
    assert_eq!(place(&source), ("a.comp".into(), 3, "void main() { y = 1; }".into()));
    assert!(mistake(&source).message.contains("undeclared identifier"));
}

fn check_hlsl(compiler: Compiler) {
    let folder = Folder::new();
    folder.write("more/size.h", "#define WIDTH 6\n");
    let path = folder.write("a.hlsl", HLSL);
    for source in [Source::from_file(&path), Source::from_text("a.hlsl", HLSL)] {
        let source = source.compiler(compiler).include_dir(folder.path("more")).define("HEIGHT", 2);
        let vertex = source.clone().entry(Stage::Vertex, "vs").compile().unwrap();
        assert_eq!(vertex.reflection().inputs[0].location, 2);
        let fragment = source.clone().entry(Stage::Fragment, "ps").compile().unwrap();
        assert_eq!(fragment.reflection().outputs.len(), 1);
        assert_eq!(size(&source.clone().entry(Stage::Compute, "cs")), [6, 2, 1]);
        let error = source.entry(Stage::Vertex, "absent").compile().unwrap_err().to_string();
        assert!(error.contains("absent"), "{error}");
    }
    let wrong = Source::from_text("b.hlsl", "\nfloat4 ps() : SV_Target { return oops; }");
    let Diagnostic { file, line, message, text, .. } =
        mistake(&wrong.compiler(compiler).entry(Stage::Fragment, "ps"));
    assert_eq!((file.to_str().unwrap(), line), ("b.hlsl", 2));
    assert!(message.contains("oops") && text.contains("return oops"), "{message}");
}

#[test]
fn hlsl_compiles_with_each_compiler_that_is_installed() {
    check_hlsl(Compiler::Glslang);
    for (compiler, name) in [(Compiler::Dxc, "dxc"), (Compiler::Slangc, "slangc")] {
        if is_installed(name) {
            check_hlsl(compiler);
        } else {
            let error =
                Source::from_text("a.vert.hlsl", HLSL).compiler(compiler).compile().unwrap_err();
            assert!(matches!(error, Error::NoCompiler { program, .. } if program == name));
        }
    }
}

#[test]
fn an_error_in_hlsl_names_the_compiler_unless_the_caller_chose_it() {
    let wrong = Source::from_text("a.frag.hlsl", "float4 main() : SV_Target { return oops; }");
    let expected =
        ["dxc", "slangc"].into_iter().find(|name| is_installed(name)).unwrap_or("glslang");
    let message = mistake(&wrong).message;
    assert!(message.contains(&format!("compiled with {expected},")), "{message}");
    assert!(message.contains("oops") && message.contains("Source::compiler"), "{message}");
    assert!(!mistake(&wrong.compiler(Compiler::Glslang)).message.contains("compiled with"));
}

#[test]
fn slang_compiles_or_asks_for_slangc() {
    let folder = Folder::new();
    let module = folder.write("sizes.slang", "public static const int WIDTH = 9;");
    let text = "import sizes;\n[numthreads(WIDTH, 1, 1)] void run() {}";
    let source = Source::from_file(folder.write("a.slang", text)).entry(Stage::Compute, "run");
    if is_installed("slangc") {
        assert_eq!(size(&source), [9, 1, 1]);
        folder.write("sizes.slang", "\npublic static const int WIDTH = oops;");
        assert_eq!((mistake(&source).file, mistake(&source).line), (module, 2));
    } else {
        let error = source.compile().unwrap_err().to_string();
        assert!(error.contains("a.slang needs slangc, which is not on PATH"), "{error}");
    }
}

#[test]
fn spirv_loads_from_a_file() {
    let shader = Source::from_text("a.comp", "void main() {}").compile().unwrap();
    let bytes: Vec<_> = shader.spirv().iter().flat_map(|word| word.to_le_bytes()).collect();
    let folder = Folder::new();
    let source = Source::from_file(folder.write("a.spv", bytes));
    assert_eq!(source.compile().unwrap(), shader);
    let error = source.entry(Stage::Vertex, "main").compile().unwrap_err().to_string();
    assert!(error.contains("is a compute shader, not a vertex one"), "{error}");
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::new();
    let empty = "void main() {}";
    for (source, expected) in [
        (Source::from_file(folder.path("absent.comp")), "cannot read"),
        (Source::from_file(folder.path("")), "not a regular file"),
        (Source::from_file(folder.write("binary.comp", [1, 0, 2, 0])), "it is not text"),
        (Source::from_text("a.glsl", empty), "its stage is unknown"),
        (Source::from_text("a.comp", ""), "entry point"),
        (Source::from_text("a.comp", "#version 110\nvoid main() {}"), "Use #version 460"),
        (Source::from_text("a.comp", empty).define("A", "\0"), "one line of text"),
        (Source::from_text("a.comp", empty).compiler(Compiler::Dxc), "Choose among [Glslang]"),
        (Source::from_spirv("a", &[1, 2, 3]), "it is not SPIR-V"),
    ] {
        let error = source.compile().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
        assert!(error.contains(source.path().to_str().unwrap()), "{error}");
    }
}
