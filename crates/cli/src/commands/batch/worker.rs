//! What a worker process does with each input.

use std::path::Path;

use pyrolith::assets::internal::FileLog;
use pyrolith::gpu::{self, Device, DeviceOptions};
use pyrolith::{Assets, Renderer, assets, render};
use pyrolith_batch::dataset::DatasetJob;
use pyrolith_batch::worker::{self, FailureScope};
use pyrolith_batch::{Flag, Input, Review};
use pyrolith_staging::{Sequence, StagedScene, StagingOptions, why_blank};

use crate::arguments::Batch;
use crate::commands::{check_validation, device_options};
use crate::error::{Error, Result};
use crate::inputs::Inputs;
use crate::reading;

const DEFAULT_SIZE: [u32; 2] = [512, 512];

struct Worker<'a> {
    batch: &'a Batch,
    sequence: Sequence,
    /// All inputs share these, and with them the loaded environment.
    staging: StagingOptions,
    device: DeviceOptions,
    renderer: Renderer,
    rendered: u64,
}

/// Runs this process as a worker. An empty `adapter` stands for the best one.
pub fn serve(batch: &Batch, adapter: &str) {
    let start = || {
        let worker = Worker::start(batch, adapter).map_err(|error| error.to_string())?;
        let adapter = worker.renderer.device().adapter();
        let name = format!("adapter {}: {adapter}", adapter.index);
        Ok((worker, name))
    };
    worker::serve(start, |worker, input, folder, log| {
        worker.render(input, folder, log).map_err(failure_scope)
    });
}

impl<'a> Worker<'a> {
    fn start(batch: &'a Batch, adapter: &str) -> Result<Self> {
        let options = &batch.options;
        let mut device = device_options(&options.gpu);
        if !adapter.is_empty() {
            device = device.adapter(adapter);
        }
        let assets = Assets::with_options(reading::load_options(&options.reading));
        let mut staging = options.staging(options.settings.load(&assets)?, DEFAULT_SIZE);
        let sequence = batch.sequence.sequence(options, true)?;
        sequence.configure(&mut staging);
        let renderer = Renderer::new(&Device::new(&device)?)?;
        Ok(Self { batch, sequence, staging, device, renderer, rendered: 0 })
    }

    /// Writes an input's files to `folder`, and returns their names with their review.
    fn render(
        &mut self,
        input: &Input,
        folder: &Path,
        log: &FileLog,
    ) -> Result<(Vec<String>, Review)> {
        let Batch { options, sequence: asked, format, .. } = self.batch;
        let path = &input.path;
        let load_options = input.load_options(reading::load_options(&options.reading));
        let inputs = Inputs::new(load_options, log.clone());
        let variant = self.staging.placement.variant.as_ref();
        let (document, _) = reading::open(path, &options.reading, variant, &inputs)?;
        let mut staged = StagedScene::new(document, path, &self.staging)?;
        if let Some(cause) = why_blank(staged.bounds, staged.framing_warning) {
            return Err(Error::Other(format!("{path:?}: {cause}")));
        }

        let frames = self.sequence.frames(&mut staged, &input.name)?;
        let writes_cameras = asked.cameras.is_some() || !asked.aov.is_empty();
        let camera_list = writes_cameras.then(|| folder.join("transforms.json"));
        let picture = |number| folder.join(format!("{number}.{format}"));
        let renderer = &mut self.renderer;
        let job = DatasetJob::new(renderer, &mut staged, &asked.aov, frames, picture, camera_list)?
            .for_batch();
        let statistics = job.run(renderer, &mut staged, |_| ())?;
        // A worker is killed when it is done, so it saves its pipelines as it goes. New ones get ever rarer.
        self.rendered += 1;
        if self.rendered.is_power_of_two() {
            renderer.device().save_pipeline_cache();
        }
        check_validation(&options.gpu, &self.device)?;
        if statistics.iter().all(|picture| picture.covered == 0) {
            return Err(Error::Other(format!(
                "{path:?} shows in none of its views. It may be transparent, face away or lie outside them: try other cameras"
            )));
        }
        let names = job.paths().filter_map(|path| Some(path.file_name()?.to_str()?.into()));
        let review = Review::new(&statistics, staged.settings.exposure, Flag::of_scene(&staged));
        Ok((names.collect(), review))
    }
}

/// Decides whether an error ends only this input, this worker, or the whole run.
fn failure_scope(error: Error) -> FailureScope {
    let cause = error.to_string();
    match error {
        Error::File(assets::Error::Write { cause: source, .. }) => FailureScope::Run(format!(
            "cannot write the outputs: {source}. Make room, and run again to resume"
        )),
        Error::Render(
            render::Error::InvalidSize { .. }
            | render::Error::NoComputeRasterizer(_)
            | render::Error::Denoiser(_),
        ) => FailureScope::Run(cause),
        Error::Render(render::Error::Gpu(gpu::Error::Unsupported(_))) => FailureScope::Input(cause),
        // The worker is replaced, since GPU lists that grew for this input would keep their memory.
        Error::Render(render::Error::Gpu(_) | render::Error::TooMuchGeometry)
        | Error::Validation => FailureScope::Worker(cause),
        _ => FailureScope::Input(cause),
    }
}
