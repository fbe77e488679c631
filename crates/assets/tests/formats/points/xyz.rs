use pyrolith_assets::Limit;

use super::*;

fn xyz(text: impl AsRef<[u8]>) -> Folder {
    Folder::of("a.xyz", text)
}

/// The three points, with a column for each letter of `layout`.
fn table(layout: &str, separator: &str) -> String {
    let row = |i: usize| {
        let columns = layout.chars().flat_map(|letter| match letter {
            'p' => POSITIONS[i].map(|x| x.to_string()).to_vec(),
            'c' => COLORS[i].map(|x| x.to_string()).to_vec(),
            'f' => COLORS[i].map(|x| (f32::from(x) / 255.0).to_string()).to_vec(),
            'w' => COLORS[i].map(|x| (u32::from(x) * 257).to_string()).to_vec(),
            'n' => NORMALS[i].map(|x| x.to_string()).to_vec(),
            'i' => vec![["12", "240", "7"][i].into()],
            's' => vec![["-1203", "88", "0.5"][i].into()],
            'l' => vec![["1", "2", "1"][i].into()],
            'a' => vec!["255".into()],
            '0' => vec!["0".into()],
            _ => vec!["tree".into()],
        });
        Vec::from_iter(columns).join(separator) + "\n"
    };
    (0..3).map(row).collect()
}

#[test]
fn columns_with_no_names_are_known_by_their_values() {
    let colored =
        ["pc", "pf", "pw", "pic", "psc", "pca", "pcs", "pcn", "pnc", "pfn", "picn", "pct"];
    let plain = ["p", "pi", "pil", "pill", "p000", "pi00", "pt", "psss"];
    let groups = [
        (&colored[..], true, false),
        (&plain, false, false),
        (&["pn", "psn", "p000n"], false, true),
    ];
    for (layouts, has_colors, has_normals) in groups {
        for layout in layouts {
            let model = xyz(table(layout, " ")).load();
            assert_warns(&model, &[]);
            assert_sample(&model, has_colors, has_normals, layout);
        }
    }
}

#[test]
fn an_extension_settles_what_the_values_leave_open() {
    let first = |name| points(&Folder::of(name, "1 2 3 0 0 1\n").load()).remove(0);
    assert_eq!(first("a.XYZRGB").color, Some([0, 0, 255]));
    assert_eq!(first("a.xyzn").normal, Some(Vec3::Z));
}

#[test]
fn any_separator_header_and_encoding_gives_the_same_points() {
    let clean = table("pc", " ");
    let utf16 = "\u{FEFF}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    assert_twins(&xyz(Vec::from_iter(utf16)), &xyz(&clean), &[]);
    for text in [
        table("pc", "\t"),
        table("pc", ","),
        table("pc", " , "),
        table("pc", ";").replace('\n', ";\n"),
        format!("\u{FEFF}{}\u{1A}", clean.replace('\n', "\r\n")),
        format!("# x y z of a laser scan\n\n{}// The end\n", clean.replace('\n', " # a, b; c\n")),
        format!("Exported by a scanner\n3\n{clean}"),
        format!("//X,Y,Z,R,G,B\n3\n{}", table("pc", ",")),
        format!("//X Y Z Rf Gf Bf Nx Ny Nz\n{}", table("pfn", " ")),
        format!("name;Red;Green;Blue;\"X (m)\";\"Y (m)\";\"Z (m)\"\n{}", table("tcp", ";")),
        format!(",x,y,z,r,g,b\n{}", table("ipc", ",")),
        format!("x,y,z,note,r,g,b\n{}", table("ptc", ",").replace("tree", "")),
    ] {
        assert_twins(&xyz(text), &xyz(&clean), &[]);
    }
    for separator in [" ", ";"] {
        assert_twins(&xyz(table("pc", separator).replace('.', ",")), &xyz(&clean), &["commas"]);
    }
    let named = xyz(format!("x y z u v w\n{clean}")).load();
    assert_sample(&named, false, false, "names overrule values");
}

#[test]
fn a_pts_file_has_a_count_before_each_scan() {
    let rows = table("psc", " ");
    let (first, rest) = rows.split_once('\n').unwrap();
    let model = Folder::of("a.pts", format!("1\n{first}\n2\n{rest}")).load();
    assert_warns(&model, &[]);
    assert_sample(&model, true, false, "two scans");
    Folder::of("a.pts", format!("5\n{rows}")).assert_refused("it holds 3 of its 5 points");
    assert_warns(&Folder::of("a.pts", format!("2\n{rows}")).load(), &["all its 3 were read"]);
}

#[test]
fn a_long_survey_keeps_its_millimetres_and_the_numbers_of_its_lines() {
    let position = |i| [500_000.0 + f64::from(i) * 0.001, 5_400_000.123, f64::from(i % 7)];
    let expected = Vec::from_iter((0..50_000).map(position));
    let text =
        String::from_iter(expected.iter().map(|[x, y, z]| format!("{x:.3} {y:.3} {z:.3}\n")));
    assert_positions(&xyz(&text).load(), &expected, 1e-5);
    xyz(format!("{text}1 2")).assert_refused("line 50001: it has 2 of 3 columns");
    let options = LoadOptions::default().limit(Limit::DecodedBytes, 1 << 20);
    assert!(xyz(text).load_with(&options).unwrap_err().to_string().contains("too much memory"));
}

#[test]
fn what_cannot_be_drawn_is_named() {
    for molecule in
        ["2\n\nO 0 0 0\nH 0.76 0.59 0\n", "1\n-76.4 0 0\nFe1 0 0 0\n", "C 0 0 0\nH 1 0 0\n"]
    {
        xyz(molecule).assert_refused("atoms of a molecule");
    }
    xyz("1 2 x\n").assert_refused("line 1: \"x\" is not a number");
    xyz("<html>\n").assert_refused("no line that starts with the x, y and z");
    assert_warns(&xyz("").load(), &["no geometry"]);
    assert_warns(&xyz("1 2 3\nnan 1.#QNAN 0\n").load(), &["not finite"]);
    assert_warns(&xyz("8.541 47.371 408\n8.542 47.372 431\n").load(), &["degrees"]);
    assert_warns(&xyz("0 0 0\n0.001 0.001 20\n").load(), &[]);
}

#[test]
fn damage_is_survived() {
    assert_survives_damage("a.xyz", format!("//X,Y,Z,R,G,B\n3\n{}", table("pc", ",")).as_bytes());
    assert_survives_damage("a.xyz", table("picn", " ").as_bytes());
}
