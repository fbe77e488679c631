//! An application whose device and then whose surface are lost goes on to show the same picture.

use std::process::Command;

use pyrolith::app::{Context, Game, Outcome};
use pyrolith::assets::{Slot, Texture};
use pyrolith::gpu::{DeviceOptions, Validation};
use pyrolith::scene::Text;
use pyrolith::{
    App, Camera, Image, Material, Mesh, Renderer, Scene, Settings, Transform, egui, shapes,
};
use pyrolith_testing::{with_device, x11};

const SIZE: [u32; 2] = [120, 90];

fn subject() -> (Scene, Camera, Settings) {
    let stripes = Texture::new(Image::from_fn([8, 8], |x, _| [32 * x as u8, 200, 40, 255]));
    let material = Material::dielectric([1.0; 3], 0.5).with_texture(Slot::BaseColor, stripes);
    let (mut scene, mut settings) = (Scene::new(), Settings::default());
    scene
        .spawn(Transform::IDENTITY)
        .with(Mesh::new(shapes::sphere(1.0), material))
        .with(Text::new("Hello"));
    (settings.samples, settings.shadows) = (1, false);
    (scene, Camera::looking_at([0.0, 1.0, 4.0], [0.0; 3]), settings)
}

#[derive(Default)]
struct Saboteur {
    stepped_seconds: f64,
}

impl Game for Saboteur {
    fn update(&mut self, context: &mut Context) -> Outcome {
        assert!((0.0..0.02).contains(&(context.time.elapsed() - self.stepped_seconds + 1e-4)));
        match context.time.frame() {
            2 => context.renderer().device().simulate_loss(),
            5 => context.simulate_surface_loss(),
            8 => {
                context.capture_cursor(true);
                assert!(context.is_cursor_captured());
                let mode = context.monitors().remove(0).modes.remove(0);
                assert_eq!(mode.size(), [1024, 768]);
                context.set_display_mode(&mode)?;
                context.exit();
            }
            _ => {}
        }
        Ok(())
    }

    fn fixed_step(&mut self, context: &mut Context) -> Outcome {
        self.stepped_seconds += f64::from(context.time.fixed_delta());
        Ok(())
    }

    fn ui(&mut self, _: &mut Context, ui: &mut egui::Ui) -> Outcome {
        ui.painter().rect_filled(
            egui::Rect::from_x_y_ranges(-5.0..=200.0, 80.0..=200.0),
            0.0,
            egui::Color32::RED,
        );
        Ok(())
    }
}

fn main() {
    let (scene, camera, settings) = subject();
    if let Some(screenshot) = std::env::var_os("PYROLITH_TEST_SCREENSHOT") {
        // The loop that lists them must still serve the window.
        assert_eq!(pyrolith::app::Monitor::all().unwrap()[0].size, [1024, 768]);
        let options = DeviceOptions::default().validation(Validation::Required);
        let app = App::new(scene).camera(camera).settings(settings).device_options(options.clone());
        app.size(SIZE).screenshot(screenshot).run(Saboteur::default()).unwrap();
        return assert_eq!(options.validation_log().errors(), [""; 0]);
    }
    let (server, folder) = (x11::Server::start(), tempfile::tempdir().unwrap());
    let path = folder.path().join("window.png");
    let mut child = Command::new(std::env::current_exe().unwrap());
    child
        .env("DISPLAY", &server.display)
        .env_remove("WAYLAND_DISPLAY")
        .env("PYROLITH_TEST_SCREENSHOT", &path);
    assert!(child.env("WINIT_X11_SCALE_FACTOR", "1").status().unwrap().success());

    let still = with_device(|device| {
        Renderer::new(device).unwrap().render(&scene, &camera, &settings, SIZE).unwrap()
    });
    let expected =
        Image::from_fn(SIZE, |x, y| if y < 80 { still.pixel(x, y) } else { [255, 0, 0, 255] });
    assert_eq!(Image::load(path).unwrap(), expected);
    println!("test a_lost_device_and_a_lost_surface_are_rebuilt ... ok");
}
