//! A plot of the last frames: the time of each on the CPU, and of each of its passes on the GPU.

use std::collections::VecDeque;
use std::time::Duration;

use egui::{Align2, Color32, FontId, Rect, Sense, Stroke, Ui, pos2};
use pyrolith::app::Context;
use pyrolith::graph::PassTime;
use pyrolith::render::FrameReport;

const FRAMES: usize = 120;
const LEGEND_WIDTH: f32 = 250.0;

#[derive(Default)]
pub(crate) struct Stats {
    frames: VecDeque<FrameReport>,
    /// The passes in the order in which they were first seen, which gives each its colour.
    passes: Vec<&'static str>,
    is_shown: bool,
}

impl Stats {
    /// Passes are timed only while the panel is open, since that slows them.
    pub fn record(&mut self, context: &mut Context) {
        context
            .renderer()
            .set_pass_timing(std::mem::take(&mut self.is_shown) || self.frames.is_empty());
        for report in context.reports().iter().filter(|report| !report.passes.is_empty()) {
            let new = report
                .passes
                .iter()
                .map(|pass| pass.name)
                .filter(|name| !self.passes.contains(name));
            self.passes.extend(Vec::from_iter(new));
            self.frames.push_back(report.clone());
        }
        self.frames.drain(..self.frames.len().saturating_sub(FRAMES));
    }

    pub(super) fn show(&mut self, ui: &mut Ui) {
        self.is_shown = true;
        let Some(last) = self.frames.back() else {
            ui.weak("No frame has been timed yet.");
            return;
        };
        ui.horizontal_top(|ui| {
            let size =
                ui.available_size() - egui::vec2(LEGEND_WIDTH.min(ui.available_width() / 2.0), 0.0);
            let (area, _) = ui.allocate_exact_size(size.max(egui::Vec2::ZERO), Sense::hover());
            self.plot(ui, area);
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 1.0;
                    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                    ui.strong(format!(
                        "Frame: GPU {:.2} ms, CPU {:.2} ms",
                        gpu_ms(last),
                        ms(last.cpu_time)
                    ));
                    let mut passes = last.passes.clone();
                    passes.sort_by_key(|pass| std::cmp::Reverse(pass.duration));
                    for PassTime { name, duration: time, .. } in passes {
                        ui.colored_label(self.color(name), format!("{:.2} ms  {name}", ms(time)));
                    }
                })
            });
        });
    }

    fn plot(&self, ui: &Ui, area: Rect) {
        // One frame that built pipelines must not flatten all others.
        let mut times: Vec<_> =
            self.frames.iter().map(|frame| gpu_ms(frame).max(ms(frame.cpu_time))).collect();
        times.sort_by(f32::total_cmp);
        let top = 1.5 * times[(times.len() - 1) * 3 / 4];
        let painter = ui.painter_at(area);
        let width = area.width() / self.frames.len().max(FRAMES / 4) as f32;
        let at = |frame: f32, time: f32| {
            pos2(area.left() + frame * width, area.bottom() - time / top * area.height())
        };
        painter.rect_filled(area, 2.0, ui.visuals().extreme_bg_color);
        for (index, frame) in self.frames.iter().enumerate() {
            let mut sum = 0.0;
            for &PassTime { name, duration: time, .. } in &frame.passes {
                let bar = Rect::from_two_pos(
                    at(index as f32, sum),
                    at(index as f32 + 0.85, sum + ms(time)),
                );
                painter.rect_filled(bar, 0.0, self.color(name).gamma_multiply(0.8));
                sum += ms(time);
            }
        }
        let cpu = self
            .frames
            .iter()
            .enumerate()
            .map(|(index, frame)| at(index as f32 + 0.4, ms(frame.cpu_time)));
        painter.line(cpu.collect(), Stroke::new(1.0, Color32::WHITE));
        painter.text(
            area.right_top(),
            Align2::RIGHT_TOP,
            format!("{top:.1} ms"),
            FontId::proportional(11.0),
            Color32::GRAY,
        );
    }

    fn color(&self, pass: &str) -> Color32 {
        let index = self.passes.iter().position(|&known| known == pass).unwrap_or(0);
        // Steps of the golden section keep neighbours apart.
        egui::ecolor::Hsva::new((index as f32 * 0.618).fract(), 0.7, 0.7, 1.0).into()
    }
}

fn ms(time: Duration) -> f32 {
    time.as_secs_f32() * 1000.0
}

fn gpu_ms(frame: &FrameReport) -> f32 {
    frame.passes.iter().map(|pass| ms(pass.duration)).sum()
}
