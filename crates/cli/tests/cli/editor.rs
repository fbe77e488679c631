//! The editor, driven by real mouse and key events.

use pyrolith::glam::Affine3A;
use pyrolith::{Assets, Document, Image};
use pyrolith_testing::x11::*;
use serde_json::Value;

use crate::support::*;
use crate::window::{assert_exits_cleanly, start};

const WINDOW: &str = "--size 900x500";
const LOOK: &str =
    "--eye 0,0,8 --target 0,0,0 --samples 1 --shadows off --ao off --background #204060";
/// These positions hold for the editor's initial layout at this window size.
const VIEWPORT: [[u32; 2]; 2] = [[184, 80], [698, 292]];
const TINT_SWATCH: [i16; 2] = [800, 111];
const RENDERING_TAB: [i16; 2] = [810, 37];
const APERTURE_FIELD: [i16; 2] = [804, 318];
const ROWS: [[i16; 2]; 3] = [[70, 87], [70, 106], [70, 125]];

struct Editor<'a> {
    server: &'a Server,
    window: Window,
    process: Process,
}

impl<'a> Editor<'a> {
    fn open(server: &'a Server, folder: &Folder, arguments: &str) -> Self {
        let process = start(server, folder, &format!("{WINDOW} {arguments}"));
        let editor = Self { window: server.window(), server, process };
        wait_for("the first frame", || {
            (server.screenshot(editor.window).pixel(400, 10) != [0, 0, 0, 255]).then_some(())
        });
        editor.rest();
        editor
    }

    /// Waits until the editor has stopped using the processor, as it must while nothing changes.
    fn rest(&self) {
        let path = format!("/proc/{}/task", self.process.0.id());
        let is_asleep = |task: std::fs::DirEntry| {
            std::fs::read_to_string(task.path().join("stat"))
                .map_or(true, |stat| stat.contains(") S "))
        };
        let mut quiet_polls = 0;
        wait_for("the editor to rest", || {
            quiet_polls = if std::fs::read_dir(&path).unwrap().flatten().all(is_asleep) {
                quiet_polls + 1
            } else {
                0
            };
            (quiet_polls == 12).then_some(())
        });
    }

    fn picture(&self) -> Image {
        self.rest();
        let (window, [[left, top], [right, bottom]]) =
            (self.server.screenshot(self.window), VIEWPORT);
        Image::from_fn([right - left, bottom - top], |x, y| window.pixel(left + x, top + y))
    }

    fn wait_for_title(&self, title: &str) {
        wait_for(title, || {
            (self.server.title(self.window) == format!("{title} - Pyrolith")).then_some(())
        });
    }

    /// Starts to rename the first entity, and leaves the field open.
    fn type_name(&self, name: &str) {
        self.server.click(ROWS[0]);
        self.server.press(&[F2]);
        self.rest();
        name.chars().for_each(|key| self.server.press(&[key]));
        self.rest();
    }

    fn rename(&self, name: &str) {
        self.type_name(name);
        self.press(&[ENTER]);
    }

    fn press(&self, keys: &[char]) {
        self.server.press(keys);
        self.rest();
    }

    /// Saves `a.json`, which has changes.
    fn save(&self) {
        self.wait_for_title("a.json*");
        self.press(&[CONTROL, 's']);
        self.wait_for_title("a.json");
    }

    /// The tip of the gizmo's red arrow.
    fn x_handle(&self) -> [i16; 2] {
        let picture = self.picture();
        let red =
            picture.pixels().iter().enumerate().filter(|(_, pixel)| pixel[..3] == [240, 70, 70]);
        let places = red
            .map(|(index, _)| [index as u32 % picture.size()[0], index as u32 / picture.size()[0]]);
        let [x, y] = places.max().expect("a gizmo is shown");
        [VIEWPORT[0][0] + x - 8, VIEWPORT[0][1] + y].map(|side| side as i16)
    }
}

fn entities(folder: &Folder, name: &str) -> Vec<Value> {
    serde_json::from_value(folder.json(name)["entities"].take()).unwrap()
}

fn wait_for_recovery_file(folder: &Folder, holding: &str) {
    wait_for("the recovery file", || {
        let mut files = folder.path("state/pyrolith/recovery").read_dir().ok()?.flatten();
        let is_current = |text: String| text.contains(holding);
        files.find(|file| {
            file.path().extension() == Some("json".as_ref())
                && std::fs::read_to_string(file.path()).is_ok_and(is_current)
        })
    });
}

#[test]
fn what_is_edited_undone_redone_and_saved_looks_the_same_when_it_is_opened_again() {
    let (server, folder) = (Server::start(), Folder::new());
    folder.write("duck.obj", "v -2 -2 0\nv 0 -2 0\nv 0 2 0\nf 1 2 3\n");
    let editor = Editor::open(&server, &folder, &format!("model.gltf {LOOK}"));
    server.press(&[CONTROL, 'l']);
    server.press(&[CONTROL, 'i']);
    editor.rest();
    server.enter("duck.obj");
    let imported = editor.picture();
    server.drag(1, editor.x_handle(), [-75, 30]);
    let moved = editor.picture();
    server.click(TINT_SWATCH);
    editor.rest();
    server.click([TINT_SWATCH[0] - 30, 220]);
    server.press(&[ESCAPE]);
    let tinted = editor.picture();
    assert!(agreement(&imported, &moved, 0) < 0.99 && agreement(&moved, &tinted, 0) < 0.99);

    for (key, expected) in [('z', &moved), ('z', &imported), ('y', &moved), ('y', &tinted)] {
        server.press(&[CONTROL, key]);
        assert_eq!(editor.picture(), *expected);
    }
    server.press(&[ESCAPE]);
    server.press(&[CONTROL, 's']);
    editor.rest();
    server.enter("scene");
    editor.wait_for_title("scene.json");
    let last = editor.picture();
    server.press(&[CONTROL, 'q']);
    assert_exits_cleanly(editor.process, &folder);

    let [_, light, duck] = &entities(&folder, "scene.json")[..] else { panic!() };
    let place = &duck["transform"]["translation"];
    assert!(
        light["light"].is_object()
            && duck["tint"].is_array()
            && duck["model"]["path"] == "duck.obj"
    );
    assert!(place[0].as_f64().unwrap() < -1.5 && place[1] == 0.0, "{place}");
    let saved_view = LOOK.replace("--eye 0,0,8 --target 0,0,0", "scene.json");
    assert_eq!(Editor::open(&server, &folder, &saved_view).picture(), last);
}

#[test]
fn unsaved_work_survives_a_crash_and_is_not_discarded_without_asking() {
    let (server, folder) = (Server::start(), Folder::new());
    folder.write("a.json", r#"{"version": 1, "entities": [{"id": "1", "name": "a"}, {"id": "2", "name": "b"}, {"id": "3"}]}"#);
    let editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
    server.click(ROWS[2]);
    server.press(&[DELETE]);
    server.click(ROWS[0]);
    server.press(&[CONTROL, 'd']);
    server.press(&[F2]);
    editor.rest();
    server.enter("copy");
    server.drag(1, ROWS[1], [0, ROWS[0][1] - ROWS[1][1]]);
    editor.wait_for_title("a.json*");
    wait_for_recovery_file(&folder, "parent");
    drop(editor);

    let editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
    server.press(&[ENTER]);
    editor.wait_for_title("a.json*");
    server.close(editor.window);
    editor.rest();
    assert_eq!(entities(&folder, "a.json")[2]["id"], "3");
    server.press(&[ENTER]);
    assert_exits_cleanly(editor.process, &folder);
    let saved: Vec<_> = entities(&folder, "a.json")
        .iter()
        .map(|e| format!("{} {}", e["name"], e["parent"]))
        .collect();
    assert_eq!(saved, [r#""a" null"#, r#""b" "1""#, r#""copy" null"#]);
}

const LEVEL: &str = r#"{"version": 1, "entities": [{"id": "1", "name": "first"}]}"#;

fn with_level() -> (Server, Folder) {
    let folder = Folder::new();
    folder.write("a.json", LEVEL);
    (Server::start(), folder)
}

#[test]
fn a_change_on_disk_is_not_overwritten_without_asking() {
    for crashes in [false, true] {
        let ((server, folder), theirs) = (with_level(), LEVEL.replace("first", "other"));
        let mut editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
        editor.rename("mine");
        if crashes {
            wait_for_recovery_file(&folder, "mine");
            drop(editor);
            folder.write("a.json", &theirs);
            editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
            editor.press(&[ENTER]);
            editor.wait_for_title("a.json*");
        }
        folder.write("a.json", &theirs);
        editor.press(&[CONTROL, 's']);
        // The first answer saves under another name.
        editor.press(&[ENTER]);
        assert_eq!(folder.text("a.json"), theirs);
        server.enter("b");
        editor.wait_for_title("b.json");
        assert_eq!(entities(&folder, "b.json")[0]["name"], "mine");
    }
}

#[test]
fn viewing_options_are_not_saved() {
    let (server, folder) = with_level();
    let lamp = r#""light": {"kind": "point", "color": [1, 1, 1], "intensity": 20}, "name""#;
    folder.write("a.json", LEVEL.replace("\"name\"", lamp));
    let options = format!("a.json {LOOK} --file-lights off --ground --up-axis z --exposure 2");
    let editor = Editor::open(&server, &folder, &options);
    editor.rename("lamp");
    editor.save();
    let saved = folder.json("a.json");
    let lamp = &saved["entities"][0];
    assert!(lamp["light"]["intensity"] == 20.0 && lamp["transform"].is_null(), "{saved}");
    assert!(saved["settings"] == serde_json::json!({}), "{saved}");
}

#[test]
fn a_held_key_confirms_nothing() {
    let (server, folder) = with_level();
    folder.write("b.json", "theirs");
    let editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
    editor.press(&[CONTROL, SHIFT, 's']);
    editor.press(&['b']);
    server.key(ENTER, true);
    // The X server starts to repeat a key after 660 ms.
    std::thread::sleep(std::time::Duration::from_secs(2));
    server.key(ENTER, false);
    editor.rest();
    assert_eq!(folder.text("b.json"), "theirs");
    server.press(&[ENTER]);
    editor.wait_for_title("b.json");
}

#[test]
fn a_name_that_is_still_being_typed_is_saved() {
    let (server, folder) = with_level();
    let editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
    editor.type_name("typed");
    editor.press(&[CONTROL, 's']);
    assert_eq!(entities(&folder, "a.json")[0]["name"], "typed");
}

#[test]
fn an_aperture_is_saved() {
    let (server, folder) = with_level();
    let editor = Editor::open(&server, &folder, "a.json --integrator path --samples 1");
    for place in [RENDERING_TAB, APERTURE_FIELD] {
        server.click(place);
        editor.rest();
    }
    server.enter("0.25");
    editor.save();
    assert_eq!(folder.json("a.json")["settings"]["path"]["aperture"], 0.25);
}

#[test]
fn work_is_recovered_from_behind_a_dialog_and_from_a_second_editor() {
    for is_second in [false, true] {
        let ((server, folder), other_server) = (with_level(), Server::start());
        let arguments = format!("a.json {LOOK}");
        let _first = is_second.then(|| Editor::open(&other_server, &folder, &arguments));
        let editor = Editor::open(&server, &folder, &arguments);
        editor.type_name("mine");
        server.press(&[ENTER]);
        if !is_second {
            editor.wait_for_title("a.json*");
            server.press(&[CONTROL, 'i']);
        }
        wait_for_recovery_file(&folder, "mine");
        drop((editor, _first));

        let editor = Editor::open(&server, &folder, &arguments);
        editor.press(&[ENTER]);
        editor.save();
        assert_eq!(entities(&folder, "a.json")[0]["name"], "mine");
    }
}

#[test]
fn a_turned_chair_keeps_its_shape_on_a_stretched_wall() {
    let (server, folder) = with_level();
    let wall = r#"{"id": "1", "name": "wall", "transform": {"scale": [6, 3, 0.2]}}"#;
    let chair = r#"{"id": "2", "name": "chair", "transform": {"rotation": [0, 0.38268343, 0, 0.92387953]}}"#;
    folder.write("a.json", format!(r#"{{"version": 1, "entities": [{wall}, {chair}]}}"#));
    let editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
    server.drag(1, ROWS[1], [0, ROWS[0][1] - ROWS[1][1]]);
    editor.save();
    let scene = Document::open(folder.path("a.json"), &Assets::new()).unwrap().scene;
    let chair = scene.find("chair").unwrap();
    let turned = Affine3A::from_rotation_y(std::f32::consts::FRAC_PI_4);
    assert_eq!(scene.parent(chair), scene.find("wall"));
    assert!(scene.world_transform(chair).unwrap().abs_diff_eq(turned, 1e-5));
}

#[test]
fn an_export_holds_the_edits_and_never_replaces_the_open_model() {
    let (server, folder) = (Server::start(), Folder::new());
    let source = folder.text("model.gltf");
    let editor = Editor::open(&server, &folder, &format!("model.gltf {LOOK}"));
    editor.press(&[CONTROL, 'l']);
    editor.press(&[CONTROL, 'e']);
    server.enter("lit");
    wait_for("the exported file", || folder.path("lit.glb").exists().then_some(()));
    let model = pyrolith::Model::load(folder.path("lit.glb")).unwrap();
    assert_eq!(model.nodes().iter().flat_map(|node| node.light).count(), 1);
    assert_eq!(model.triangle_count(), 2);

    editor.press(&[CONTROL, 'e']);
    server.enter("model.gltf");
    editor.rest();
    editor.press(&[ENTER]);
    assert_eq!(folder.text("model.gltf"), source);
}

#[test]
fn a_cloud_of_splats_is_picked_moved_and_saved() {
    let (server, folder) = (Server::start(), Folder::new());
    folder.write("ball.ply", include_bytes!("cases/splats/ball.ply"));
    folder.run("convert ball.ply -o a.json").exits(0, "");
    let editor = Editor::open(&server, &folder, &format!("a.json {LOOK}"));
    server.click([0, 1].map(|axis| VIEWPORT[0][axis].midpoint(VIEWPORT[1][axis]) as i16));
    server.drag(1, editor.x_handle(), [75, 0]);
    editor.save();
    let moved = entities(&folder, "a.json")[0]["transform"]["translation"].clone();
    assert!(moved[0].as_f64() > Some(1.0) && moved[1] == 0.0, "{moved}");
}
