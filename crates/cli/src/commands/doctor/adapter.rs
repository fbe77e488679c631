//! What `doctor` says of one adapter.

use std::fmt;

use pyrolith::gpu::{self, Feature, Format, Rejection};
use serde::Serialize;
use serde_json::{Value, json};

use super::write_list;

#[derive(Serialize)]
pub struct Adapter {
    index: usize,
    name: String,
    kind: String,
    uuid: String,
    driver: String,
    vulkan: String,
    memory_mib: u64,
    features: Vec<String>,
    missing_features: Vec<String>,
    limits: Value,
    heaps: Vec<Heap>,
    queues: Vec<QueueFamily>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    formats: Vec<FormatUses>,
    extensions: Vec<String>,
    usable: bool,
    reasons: Vec<Reason>,
}

#[derive(Serialize)]
struct Heap {
    mib: u64,
    device_local: bool,
    budget_mib: Option<u64>,
}

#[derive(Serialize)]
struct QueueFamily {
    count: u32,
    abilities: Vec<&'static str>,
}

#[derive(Serialize)]
struct FormatUses {
    name: String,
    uses: Vec<String>,
    samples: Vec<u32>,
}

#[derive(Serialize)]
struct Reason {
    reason: String,
    remedy: &'static str,
}

impl Adapter {
    pub fn new(adapter: gpu::Adapter, reasons: &[Rejection], lists_formats: bool) -> Self {
        let heap = |heap: &gpu::Heap| Heap {
            mib: heap.bytes >> 20,
            device_local: heap.is_device_local,
            budget_mib: heap.budget_bytes.map(|bytes| bytes >> 20),
        };
        let family = |family: &gpu::QueueFamily| QueueFamily {
            count: family.count,
            abilities: names_of_true([
                ("graphics", family.graphics),
                ("compute", family.compute),
                ("transfer", family.transfer),
            ])
            .collect(),
        };
        let missing = Feature::ALL.iter().filter(|&&feature| !adapter.supports(feature));
        let formats = if lists_formats { Format::ALL } else { &[] };
        Self {
            index: adapter.index,
            kind: adapter.kind.to_string(),
            vulkan: adapter.version.to_string(),
            memory_mib: adapter.memory_bytes >> 20,
            features: adapter.features.iter().map(ToString::to_string).collect(),
            missing_features: missing.map(ToString::to_string).collect(),
            limits: limits(&adapter),
            heaps: adapter.heaps.iter().map(heap).collect(),
            queues: adapter.queue_families.iter().map(family).collect(),
            formats: formats.iter().map(|&format| format_uses(&adapter, format)).collect(),
            usable: reasons.is_empty(),
            reasons: reasons
                .iter()
                .map(|r| Reason { reason: r.to_string(), remedy: r.remedy() })
                .collect(),
            name: adapter.name,
            uuid: adapter.uuid,
            driver: adapter.driver,
            extensions: adapter.extensions,
        }
    }

    pub fn write(&self, f: &mut fmt::Formatter<'_>, selected: Option<usize>) -> fmt::Result {
        let verdict = if !self.usable {
            "unusable"
        } else if selected == Some(self.index) {
            "usable, and selected"
        } else {
            "usable"
        };
        writeln!(f, "\nadapter {}: {} ({}): {verdict}", self.index, self.name, self.kind)?;
        writeln!(f, "  driver   {}, Vulkan {}", self.driver, self.vulkan)?;
        writeln!(f, "  uuid     {}", self.uuid)?;
        for Heap { mib, device_local, budget_mib } in &self.heaps {
            let owner = if *device_local { "its own" } else { "the CPU's" };
            let budget =
                budget_mib.map_or(String::new(), |mib| format!(", with a budget of {mib} MiB"));
            writeln!(f, "  memory   {mib} MiB of {owner}{budget}")?;
        }
        for QueueFamily { count, abilities } in &self.queues {
            let work =
                if abilities.is_empty() { "other work".into() } else { abilities.join(", ") };
            writeln!(f, "  queues   {count} for {work}")?;
        }
        write_list(f, "features", &self.features)?;
        write_list(f, "lacks", &self.missing_features)?;
        let limits = self.limits.as_object().into_iter().flatten();
        write_list(
            f,
            "limits",
            limits.map(|(name, value)| format!("{} {value}", name.replace('_', " "))),
        )?;
        for FormatUses { name, uses, samples } in &self.formats {
            let uses = if uses.is_empty() { "nothing".into() } else { uses.join(", ") };
            let samples =
                if samples.len() > 1 { format!("; samples {samples:?}") } else { String::new() };
            writeln!(f, "  format   {name:20} {uses}{samples}")?;
        }
        for Reason { reason, remedy } in &self.reasons {
            writeln!(f, "  problem  {reason}. {remedy}")?;
        }
        Ok(())
    }
}

fn limits(adapter: &gpu::Adapter) -> Value {
    let limits = &adapter.limits;
    json!({
        "image_size": adapter.max_image_size,
        "buffer_bytes": limits.buffer_bytes,
        "volume_size": limits.volume_size,
        "cube_size": limits.cube_size,
        "image_layers": limits.image_layers,
        "framebuffer_layers": limits.framebuffer_layers,
        "color_attachments": limits.color_attachments,
        "viewports": limits.viewports,
        "views": limits.views,
        "vertex_attributes": limits.vertex_attributes,
        "instance_divisor": limits.instance_divisor,
        "multi_draws": limits.multi_draws,
        "line_width": limits.line_width,
        "workgroup_threads": limits.workgroup_threads,
        "shared_memory_bytes": limits.shared_memory_bytes,
        "subgroup_size": limits.subgroup_size,
        "shading_rate_tile": limits.shading_rate_tile,
    })
}

fn format_uses(adapter: &gpu::Adapter, format: Format) -> FormatUses {
    let support = adapter.format(format);
    let usage = support.usage.names().map(|name| name.to_lowercase().replace('_', " "));
    let more = names_of_true([
        ("filter", support.filters),
        ("blend", support.blends),
        ("blit from", support.blits_from),
        ("blit to", support.blits_to),
    ]);
    FormatUses {
        name: format!("{format:?}"),
        uses: usage.chain(more.map(String::from)).collect(),
        samples: support.sample_counts().collect(),
    }
}

fn names_of_true<const N: usize>(flags: [(&str, bool); N]) -> impl Iterator<Item = &str> {
    flags.into_iter().filter_map(|(name, is_set)| is_set.then_some(name))
}
