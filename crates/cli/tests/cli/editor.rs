//! The editor, driven by real mouse and key events.

use pyrolith::Image;
use pyrolith_testing::x11::*;
use serde_json::Value;

use crate::support::*;
use crate::window::{assert_exits_cleanly, start};

const WINDOW: &str = "--size 900x500";
const LOOK: &str =
    "--eye 0,0,8 --target 0,0,0 --samples 1 --shadows off --ao off --background #204060";
/// In the first layout of such a window.
const VIEWPORT: [[u32; 2]; 2] = [[184, 80], [698, 292]];
const TINT_SWATCH: [i16; 2] = [800, 111];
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

    /// Waits until it has stopped using the processor, as it must while nothing changes.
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
    let mut file: Value =
        serde_json::from_slice(&std::fs::read(folder.path(name)).unwrap()).unwrap();
    serde_json::from_value(file["entities"].take()).unwrap()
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
    assert_eq!(Editor::open(&server, &folder, "scene.json").picture(), last);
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
    wait_for("the recovery file", || {
        let mut files = folder.path("state/pyrolith/recovery").read_dir().ok()?.flatten();
        let is_current = |text: String| text.contains("parent");
        files.find(|file| {
            file.path().extension() == Some("json".as_ref())
                && std::fs::read_to_string(file.path()).is_ok_and(is_current)
        })
    });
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
