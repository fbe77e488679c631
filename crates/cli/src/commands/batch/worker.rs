//! What a worker process does with each input.

use std::path::Path;

use pyrolith::assets::FileLog;
use pyrolith::gpu::{self, Device, DeviceOptions};
use pyrolith::render::Environment;
use pyrolith::scene::FramingWarning;
use pyrolith::{Assets, Renderer, assets, render};
use pyrolith_batch::worker::{self, FailureScope};
use pyrolith_batch::{Flag, Input, Review};

use crate::arguments::Batch;
use crate::commands::{check_validation, device_options, with_ray_tracing_if_needed};
use crate::dataset_job::DatasetJob;
use crate::error::{Error, Result};
use crate::sequence::Sequence;
use crate::staged_scene::{Purpose, StagedScene};
use crate::{reading, settings, staged_scene};

const SIZE: [u32; 2] = [512, 512];

struct Worker<'a> {
    batch: &'a Batch,
    sequence: Sequence<'a>,
    device: DeviceOptions,
    renderer: Renderer,
    rendered: u64,
    environments: Assets,
    /// It stays loaded for as long as this refers to it.
    _environment: Option<Environment>,
}

pub fn serve(batch: &Batch, adapter: &str) {
    let start = || {
        let worker = Worker::start(batch, adapter).map_err(|error| error.to_string())?;
        let adapter = worker.renderer.device().adapter();
        let name = format!("adapter {}: {adapter}", adapter.index);
        Ok((worker, name))
    };
    worker::serve(start, |worker, input, folder, log| {
        worker.render(input, folder, log).map_err(|error| failure_scope(error, batch))
    });
}

impl<'a> Worker<'a> {
    fn start(batch: &'a Batch, adapter: &str) -> Result<Self> {
        let mut device =
            with_ray_tracing_if_needed(&device_options(&batch.options.gpu), &batch.options);
        if !adapter.is_empty() {
            device = device.adapter(adapter);
        }
        let environments = Assets::with_options(reading::load_options(&batch.options.reading));
        let environment = settings::environment(&batch.options.look, &environments)?;
        let renderer = Renderer::new(&Device::new(&device)?)?;
        Ok(Self {
            batch,
            sequence: Sequence::new(&batch.sequence, &batch.options)?.orbiting(),
            device,
            renderer,
            rendered: 0,
            environments,
            _environment: environment,
        })
    }

    fn render(
        &mut self,
        input: &Input,
        folder: &Path,
        log: &FileLog,
    ) -> Result<(Vec<String>, Review)> {
        let Batch { options, sequence: asked, format, .. } = self.batch;
        let purpose = Purpose {
            size: SIZE,
            environments: Some(&self.environments),
            job: Some((input, log)),
            ..Purpose::new(Some(&input.path), None)
        };
        let mut subject = StagedScene::load(options, self.sequence.suit(purpose))?;
        if subject.bounds.is_empty() {
            return Err(Error::Other(match subject.framing_warning {
                Some(cause) => format!("{:?}: {cause}", input.path),
                None => format!(
                    "{:?} has no geometry, so its pictures would be blank. Export it again",
                    input.path
                ),
            }));
        }
        let frames = self.sequence.frames(&mut subject, options.model.time, &input.name)?;
        let camera_list = (asked.cameras.is_some() || !asked.aov.is_empty())
            .then(|| folder.join("transforms.json"));
        let picture = |number| folder.join(format!("{number}.{format}"));
        self.renderer.start_rays_for(&subject.settings, &self.device)?;
        let mut shooting = DatasetJob::new(
            &mut self.renderer,
            &mut subject,
            &asked.aov,
            frames,
            picture,
            camera_list,
        )?;
        shooting.is_for_batch = true;
        let pictures = shooting.run(&mut self.renderer, &mut subject, |_| ())?;
        // A worker is killed when it is done, and meets new kinds of material ever more rarely.
        self.rendered += 1;
        if self.rendered.is_power_of_two() {
            self.renderer.device().save_pipeline_cache();
        }
        check_validation(&options.gpu, &self.device)?;
        if pictures.iter().all(|picture| picture.covered == 0) {
            return Err(Error::Other(format!(
                "{:?} shows in none of its views. It may be transparent, face away or lie outside them: try other cameras",
                input.path
            )));
        }
        let lacks = |model: &pyrolith::Model| {
            [
                model.lacks_textures().then_some(Flag::MissingTextures),
                model.lacks_materials().then_some(Flag::MissingMaterials),
            ]
        };
        let mut flags: Vec<_> = staged_scene::models(&subject.scene)
            .iter()
            .flat_map(|own| lacks(own))
            .flatten()
            .collect();
        if subject.framing_warning == Some(FramingWarning::Dwarfed) {
            flags.push(Flag::Dwarfed);
        }
        let names = shooting.paths().filter_map(|path| Some(path.file_name()?.to_str()?.into()));
        Ok((names.collect(), Review::new(&pictures, subject.settings.exposure, flags)))
    }
}

fn failure_scope(error: Error, batch: &Batch) -> FailureScope {
    let cause = error.to_string();
    match error {
        Error::File(assets::Error::Write { cause: source, .. }) => FailureScope::Run(format!(
            "cannot write the outputs: {source}. Make room, and run again to resume"
        )),
        // A scene file can ask for paths by itself.
        Error::Render(render::Error::NoRayTracing(_))
            if batch.options.path.integrator.is_none() =>
        {
            FailureScope::Input(cause)
        }
        Error::Render(
            render::Error::InvalidSize { .. }
            | render::Error::NoComputeRasterizer(_)
            | render::Error::NoRayTracing(_)
            | render::Error::Denoiser(_),
        ) => FailureScope::Run(cause),
        Error::Render(render::Error::Gpu(gpu::Error::Unsupported(_))) => FailureScope::Input(cause),
        // Lists that have grown for this input would stay so.
        Error::Render(render::Error::Gpu(_) | render::Error::TooMuchGeometry)
        | Error::Validation => FailureScope::Worker(cause),
        _ => FailureScope::Input(cause),
    }
}
