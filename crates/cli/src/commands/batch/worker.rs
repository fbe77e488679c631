//! What a worker process does with each input.

use std::path::Path;

use pyrolith::gpu::{self, Device, DeviceOptions};
use pyrolith::{Assets, Renderer, Settings, assets, render};
use pyrolith_batch::Input;
use pyrolith_batch::worker::{self, Rendered, Setback};

use crate::arguments::Batch;
use crate::commands::{check_validation, device_options, suited};
use crate::failure::{Failure, Result};
use crate::sequence::Sequence;
use crate::shooting::Shooting;
use crate::subject::{Purpose, Subject, files_read};
use crate::{reading, settings};

const SIZE: [u32; 2] = [512, 512];

struct Worker<'a> {
    batch: &'a Batch,
    sequence: Sequence<'a>,
    device: DeviceOptions,
    renderer: Renderer,
    rendered: u64,
    environments: Assets,
    /// They keep the environment loaded.
    _settings: Settings,
}

pub fn serve(batch: &Batch, adapter: &str) {
    let start = || {
        let worker = Worker::start(batch, adapter).map_err(|failure| failure.to_string())?;
        let adapter = worker.renderer.device().adapter();
        let name = format!("adapter {}: {adapter}", adapter.index);
        Ok((worker, name))
    };
    worker::serve(start, |worker, input, folder| worker.render(input, folder).map_err(setback));
}

impl<'a> Worker<'a> {
    fn start(batch: &'a Batch, adapter: &str) -> Result<Self> {
        let mut device = suited(&device_options(&batch.options.gpu), &batch.options);
        if !adapter.is_empty() {
            device = device.adapter(adapter);
        }
        let environments = Assets::with_options(reading::load_options(&batch.options.reading));
        let mut settings = Settings::default();
        settings::apply(&batch.options, &mut settings, &environments)?;
        let renderer = Renderer::new(&Device::new(&device)?)?;
        Ok(Self {
            batch,
            sequence: Sequence::new(&batch.sequence)?.orbiting(),
            device,
            renderer,
            rendered: 0,
            environments,
            _settings: settings,
        })
    }

    fn render(&mut self, input: &Input, folder: &Path) -> Result<Rendered> {
        let Batch { options, sequence: asked, format, .. } = self.batch;
        let purpose = Purpose {
            size: SIZE,
            environments: Some(&self.environments),
            ..Purpose::new(Some(&input.path), None)
        };
        let mut subject = Subject::load(options, self.sequence.suit(purpose))?;
        if subject.bounds.is_empty() {
            return Err(Failure::Other(format!(
                "{:?} has no geometry, so its pictures would be blank. Export it again",
                input.path
            )));
        }
        let frames = self.sequence.frames(&mut subject, options.model.time, &input.name)?;
        let camera_list = (asked.cameras.is_some() || !asked.aov.is_empty())
            .then(|| folder.join("transforms.json"));
        let picture = |number| folder.join(format!("{number}.{format}"));
        let shooting = Shooting::new(&subject, &asked.aov, frames, picture, camera_list);
        shooting.run(&mut self.renderer, &mut subject, |_| ())?;
        // A worker is killed when it is done, and meets new kinds of material ever more rarely.
        self.rendered += 1;
        if self.rendered.is_power_of_two() {
            self.renderer.device().save_pipeline_cache();
        }
        check_validation(&options.gpu, &self.device)?;
        let names = shooting.paths().filter_map(|path| Some(path.file_name()?.to_str()?.into()));
        Ok(Rendered { outputs: names.collect(), read: files_read(&subject.scene, &subject.assets) })
    }
}

fn setback(failure: Failure) -> Setback {
    let cause = failure.to_string();
    match failure {
        Failure::File(assets::Error::Write { cause: source, .. }) => Setback::Run(format!(
            "cannot write the outputs: {source}. Make room, and run again to resume"
        )),
        Failure::Render(
            render::Error::InvalidSize { .. }
            | render::Error::NoComputeRasterizer(_)
            | render::Error::NoRayTracing(_)
            | render::Error::Denoiser(_),
        ) => Setback::Run(cause),
        Failure::Render(render::Error::Gpu(gpu::Error::Unsupported(_))) => Setback::Input(cause),
        // Lists that have grown for this input would stay so.
        Failure::Render(render::Error::Gpu(_) | render::Error::TooMuchGeometry)
        | Failure::Invalid => Setback::Worker(cause),
        _ => Setback::Input(cause),
    }
}
