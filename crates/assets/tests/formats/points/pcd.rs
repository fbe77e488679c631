use super::*;

fn pcd(bytes: impl AsRef<[u8]>) -> Folder {
    Folder::of("a.pcd", bytes)
}

/// A field's name, type, size and count, and the text and bytes of its values in each point.
struct Field([String; 4], [(String, Vec<u8>); 3]);

fn field<T: ToString, const SIZE: usize>(
    name: &str,
    kind: &str,
    values: [T; 3],
    to_bytes: fn(T) -> [u8; SIZE],
) -> Field {
    let values = values.map(|value| (value.to_string(), to_bytes(value).to_vec()));
    Field([name, kind, &SIZE.to_string(), "1"].map(String::from), values)
}

fn filler(name: &str, count: usize) -> Field {
    let values = [(); 3].map(|()| (vec!["7"; count].join(" "), vec![7; count]));
    Field([name, "U", "1", &count.to_string()].map(String::from), values)
}

fn position() -> Vec<Field> {
    vec![
        field("x", "F", POSITIONS.map(|p| p[0] as f32), f32::to_le_bytes),
        field("y", "F", POSITIONS.map(|p| p[1]), f64::to_le_bytes),
        filler("_", 4),
        field("z", "F", POSITIONS.map(|p| p[2] as f32), f32::to_le_bytes),
        filler("histogram", 5),
    ]
}

fn packed(alpha: u8) -> [u32; 3] {
    COLORS.map(|[r, g, b]| u32::from_be_bytes([alpha, r, g, b]))
}

fn with_sizes(stream: &[u8], length: usize) -> Vec<u8> {
    [&(stream.len() as u32).to_le_bytes(), &(length as u32).to_le_bytes(), stream].concat()
}

fn file(more: impl IntoIterator<Item = Field>, encoding: &str) -> Vec<u8> {
    let fields = Vec::from_iter(position().into_iter().chain(more));
    let [names, kinds, sizes, counts] =
        [0, 1, 2, 3].map(|i| Vec::from_iter(fields.iter().map(|f| &f.0[i][..])).join(" "));
    let header = format!(
        "# .PCD v0.7\nVERSION 0.7\nFIELDS {names}\nSIZE {sizes}\nTYPE {kinds}\nCOUNT {counts}\n\
         WIDTH 3\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 3\nDATA {encoding}\n"
    );
    let row = |i: usize| fields.iter().map(move |field| field.1[i].clone());
    let data = match encoding {
        "ascii" => {
            let line = |i| Vec::from_iter(row(i).map(|value| value.0)).join(" ") + "\n";
            String::from_iter((0..3).map(line)).into()
        }
        "binary" => (0..3).flat_map(row).flat_map(|value| value.1).collect(),
        _ => {
            let planes = fields.iter().filter(|field| field.0[0] != "_").flat_map(|field| &field.1);
            let plain = Vec::from_iter(planes.flat_map(|value| value.1.clone()));
            let literals = plain.chunks(32).map(|run| [&[run.len() as u8 - 1], run].concat());
            with_sizes(&Vec::from_iter(literals.flatten()), plain.len())
        }
    };
    [header.into(), data].concat()
}

const ENCODINGS: [&str; 3] = ["ascii", "binary", "binary_compressed"];

#[test]
fn each_encoding_has_positions_colours_and_normals() {
    for encoding in ENCODINGS {
        let channel = |(i, name)| field(name, "U", COLORS.map(|c: [u8; 3]| c[i]), u8::to_le_bytes);
        let axis = |(i, name)| field(name, "F", NORMALS.map(|n: [f32; 3]| n[i]), f32::to_le_bytes);
        let normals = ["normal_x", "normal_y", "normal_z"].into_iter().enumerate().map(axis);
        for (fields, has_colors, has_normals) in [
            (vec![], false, false),
            (vec![field("rgb", "F", packed(0).map(f32::from_bits), f32::to_le_bytes)], true, false),
            (vec![field("rgb", "F", packed(255), u32::to_le_bytes)], true, false),
            (vec![field("rgba", "U", packed(0), u32::to_le_bytes)], true, false),
            (
                vec![field("rgba", "I", packed(255).map(u32::cast_signed), i32::to_le_bytes)],
                true,
                false,
            ),
            (vec![field("rgb", "U", [0xFF00_0000; 3], u32::to_le_bytes)], false, false),
            (["r", "g", "b"].into_iter().enumerate().map(channel).collect(), true, false),
            (normals.collect(), false, true),
        ] {
            let model = pcd(file(fields, encoding)).load();
            assert_warns(&model, &[]);
            assert_sample(&model, has_colors, has_normals, encoding);
        }
    }
}

#[test]
fn lzf_references_may_overlap_their_output() {
    let header = b"FIELDS x y z\nSIZE 1 1 1\nTYPE I I I\nPOINTS 6\nDATA binary_compressed\n";
    // The x are literal. So is one y, which a reference repeats. The last two z are literal.
    let stream = [6, 0xFE, 0xFF, 0, 1, 2, 3, 9, 0xE0, 0, 0, 0x00, 5, 0x00, 5];
    let load = |stream: &[u8]| pcd([&header[..], &with_sizes(stream, 18)].concat());
    let z = [9.0, 9.0, 9.0, 9.0, 5.0, 5.0];
    let expected = Vec::from_iter((0..6).map(|i| [i as f64 - 2.0, 9.0, z[i]]));
    assert_positions(&load(&stream).load(), &expected, 0.0);
    load(&stream[..13]).assert_refused("damaged");
    load(&[0, 1, 0xE0, 8, 1]).assert_refused("damaged");
}

#[test]
fn only_an_organised_cloud_has_holes_without_a_warning() {
    let rows = "DATA ascii\r\n1 2 3\r\nnan nan nan\r\n4 5 6\r\nnan nan nan\r\n";
    for (size, warnings) in [("2\r\nHEIGHT 2", &[][..]), ("4", &["not finite"])] {
        let model = pcd(format!("\u{FEFF}COLUMNS x y z\r\nWIDTH {size}\r\n{rows}")).load();
        assert_warns(&model, warnings);
        assert_positions(&model, &[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]], 0.0);
    }
}

#[test]
fn doubles_keep_survey_coordinates() {
    let expected = [[500_000.001_f64, 5_400_000.002, 3.0], [500_100.003, 5_400_100.004, 4.0]];
    let header = b"FIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nPOINTS 2\nDATA binary\n".iter().copied();
    let data = expected.as_flattened().iter().flat_map(|number| number.to_le_bytes());
    let model = pcd(Vec::from_iter(header.chain(data).chain([0; 4096]))).load();
    assert_warns(&model, &[]);
    assert_positions(&model, &expected, 1e-5);
}

#[test]
fn a_cut_or_contradictory_file_is_refused() {
    for encoding in ["binary", "binary_compressed"] {
        let whole = file([], encoding);
        pcd(&whole[..whole.len() - 1]).assert_refused("truncated");
    }
    for (header, cause) in [
        ("POINTS 2\nDATA ascii\n1 2 3\n", "it holds 1 of its 2 points"),
        ("POINTS 2\nDATA ascii\n1 2 3\n4 5\n", "line 5: a number is missing"),
        ("POINTS 99999999999\nDATA binary\n", "it holds 0 of its 99999999999 points"),
        ("POINTS 1\nDATA binary_compressed\n\0\0\0\0\x0C\0\0\0", "cannot hold 1 points"),
        ("SIZE 4 4\nPOINTS 1\nDATA ascii\n", "3 FIELDS, and 2 in SIZE"),
        ("SIZE 4 4 3\nPOINTS 1\nDATA ascii\n", "\"z\" cannot have TYPE \"F\" and SIZE 3"),
        ("COUNT 1 0 1\nPOINTS 1\nDATA ascii\n", "lack x, y or z"),
        ("POINTS 1\nDATA zip\n", "its DATA is \"zip\""),
        ("POINTS 1\n", "no PCD header"),
    ] {
        pcd(format!("FIELDS x y z\n{header}")).assert_refused(cause);
    }
}

#[test]
fn damage_is_survived() {
    for encoding in ENCODINGS {
        let color = field("rgb", "U", packed(0), u32::to_le_bytes);
        assert_survives_damage("a.pcd", &file([color], encoding));
    }
}
