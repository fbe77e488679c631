//! The attachments of a rendering.

use arrayvec::ArrayVec;
use ash::vk;
use smallvec::SmallVec;

use super::convert;
use crate::error::{require, require_support};
use crate::{
    CommandList, Feature, Format, GraphicsPipelineBuilder, Image, ImageShape, ImageUsage, Layout,
    Result,
};

/// A value for each colour attachment. Up to four need no heap allocation.
type Colors<T> = SmallVec<[T; 4]>;

/// This is one more than the eight attachments that can be drawn to, so that too many are still
/// refused.
const MAX_COLORS: usize = 9;

/// What an attachment holds when drawing begins.
#[doc(alias = "LoadOp")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Load {
    /// The attachment keeps its contents.
    Keep,
    /// The attachment is cleared to zero, which is the far plane for reversed depth.
    Clear,
    /// The contents are undefined, so every pixel must be drawn.
    Discard,
}

/// An image to draw to, in [`Layout::Attachment`].
#[derive(Clone, Copy, Debug)]
pub struct Attachment<'a> {
    image: &'a Image,
    load: Load,
    clear: [f32; 4],
    level: u32,
    layer: u32,
    resolved: Option<&'a Image>,
    is_stored: bool,
}

impl<'a> Attachment<'a> {
    /// Draws to `image`, starting from what `load` says.
    pub fn new(image: &'a Image, load: Load) -> Self {
        Self { image, load, clear: [0.0; 4], level: 0, layer: 0, resolved: None, is_stored: true }
    }

    /// Draws to `image`, starting from a linear colour. An integer format gets it rounded.
    pub fn cleared(image: &'a Image, color: [f32; 4]) -> Self {
        Self { clear: color, ..Self::new(image, Load::Clear) }
    }

    /// Draws to a depth image, starting from these values.
    pub fn cleared_depth(image: &'a Image, depth: f32, stencil: u8) -> Self {
        Self::cleared(image, [depth, stencil.into(), 0.0, 0.0])
    }

    /// Draws to this mip level.
    #[must_use]
    pub fn level(self, level: u32) -> Self {
        Self { level, ..self }
    }

    /// Draws to this layer or face, or from it onwards if there are several layers or views.
    #[must_use]
    pub fn layer(self, layer: u32) -> Self {
        Self { layer, ..self }
    }

    /// Afterwards puts the mean of the samples in `image`, which is in [`Layout::Attachment`] too.
    /// Depth and integers give their first sample.
    #[must_use]
    pub fn resolve_to(self, image: &'a Image) -> Self {
        Self { resolved: Some(image), ..self }
    }

    /// Lets the contents be lost once drawing ends, which can save memory traffic.
    #[must_use]
    pub fn discarded(self) -> Self {
        Self { is_stored: false, ..self }
    }

    fn info(
        &self,
        commands: &CommandList,
        targets: &Targets,
    ) -> Result<vk::RenderingAttachmentInfo<'static>> {
        let (desc, layout) = (self.image.desc(), convert::layout(Layout::Attachment));
        let mut info = vk::RenderingAttachmentInfo::default()
            .image_view(targets.view(commands, self.image, self.level, self.layer)?)
            .image_layout(layout)
            .clear_value(self.clear_value())
            .store_op(if self.is_stored {
                vk::AttachmentStoreOp::STORE
            } else {
                vk::AttachmentStoreOp::DONT_CARE
            })
            .load_op(match self.load {
                Load::Keep => vk::AttachmentLoadOp::LOAD,
                Load::Clear => vk::AttachmentLoadOp::CLEAR,
                Load::Discard => vk::AttachmentLoadOp::DONT_CARE,
            });
        if let Some(resolved) = self.resolved {
            require!(
                desc.samples > 1
                    && resolved.desc().samples == 1
                    && resolved.desc().format == desc.format,
                "resolving takes a multisampled image to a plain one of the same format"
            );
            let is_exact = desc.format.is_depth() || desc.format.is_integer();
            info = info
                .resolve_mode(if is_exact {
                    vk::ResolveModeFlags::SAMPLE_ZERO
                } else {
                    vk::ResolveModeFlags::AVERAGE
                })
                .resolve_image_view(targets.view(commands, resolved, 0, 0)?)
                .resolve_image_layout(layout);
        }
        Ok(info)
    }

    fn clear_value(&self) -> vk::ClearValue {
        let format = self.image.desc().format;
        if format.is_depth() {
            let depth = if self.clear[0].is_nan() { 0.0 } else { self.clear[0].clamp(0.0, 1.0) };
            let depth_stencil = vk::ClearDepthStencilValue { depth, stencil: self.clear[1] as u32 };
            return vk::ClearValue { depth_stencil };
        }
        let bits = |value: f32| {
            if format.is_integer() { value.round() as i64 as u32 } else { value.to_bits() }
        };
        vk::ClearValue { color: vk::ClearColorValue { uint32: self.clear.map(bits) } }
    }
}

/// The area and the attachments of a rendering. There need be no attachments.
#[doc(alias = "Framebuffer")]
#[derive(Clone, Debug)]
pub struct Targets<'a> {
    pub(super) size: [u32; 2],
    /// This is an `ArrayVec`, since a `SmallVec` would make the lifetime invariant.
    colors: ArrayVec<Attachment<'a>, MAX_COLORS>,
    depth: Option<Attachment<'a>>,
    layers: u32,
    views: Option<u32>,
    shading_rates: Option<&'a Image>,
    density_map: Option<&'a Image>,
}

/// The attachment formats and counts that a pipeline and a rendering must agree on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Signature {
    pub colors: Colors<Format>,
    pub depth: Option<Format>,
    pub samples: u32,
    pub views: Option<u32>,
    shading_rates: bool,
    density_map: bool,
}

impl Signature {
    pub fn of(builder: &GraphicsPipelineBuilder) -> Self {
        Self {
            colors: builder.colors.iter().map(|color| color.format).collect(),
            depth: builder.depth,
            samples: builder.samples,
            views: builder.views,
            shading_rates: builder.shading_rate_image,
            density_map: builder.density_map,
        }
    }

    pub fn view_mask(&self) -> u32 {
        !u32::MAX.unbounded_shl(self.views.unwrap_or(0))
    }
}

impl<'a> Targets<'a> {
    /// Targets whose render area is the first `size` pixels of the attachments.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            colors: ArrayVec::new(),
            depth: None,
            layers: 1,
            views: None,
            shading_rates: None,
            density_map: None,
        }
    }

    /// Adds a colour attachment.
    #[must_use]
    pub fn color(mut self, attachment: Attachment<'a>) -> Self {
        _ = self.colors.try_push(attachment);
        self
    }

    /// Sets the depth attachment, which is the stencil attachment too if its format has both.
    #[must_use]
    pub fn depth(self, attachment: Attachment<'a>) -> Self {
        Self { depth: Some(attachment), ..self }
    }

    /// Draws to this many layers, among which a shader chooses.
    #[must_use]
    pub fn layers(self, count: u32) -> Self {
        Self { layers: count, views: None, ..self }
    }

    /// Draws everything once to each of this many layers.
    #[must_use]
    pub fn views(self, count: u32) -> Self {
        Self { layers: count, views: Some(count), ..self }
    }

    /// Takes the shading rate from an [`R8Uint`](Format::R8Uint) image in [`Layout::General`], with
    /// a texel for each [tile](crate::Limits::shading_rate_tile): `log2(across) << 2 | log2(down)`.
    #[must_use]
    pub fn shading_rates(self, image: &'a Image) -> Self {
        Self { shading_rates: Some(image), ..self }
    }

    /// Takes the fragments per pixel, across and down, from an [`Rg8Unorm`](Format::Rg8Unorm) image
    /// in [`Layout::General`]. The work that wrote it must have finished before this is recorded.
    #[must_use]
    pub fn density_map(self, image: &'a Image) -> Self {
        Self { density_map: Some(image), ..self }
    }

    /// Checks the targets, and begins to draw to them.
    pub(super) fn begin(&self, commands: &CommandList) -> Result<Signature> {
        let signature = self.signature(commands)?;
        let colors = self.colors.iter().map(|color| color.info(commands, self));
        let colors = colors.collect::<Result<Colors<_>>>()?;
        let depth = self.depth.map(|depth| depth.info(commands, self)).transpose()?;
        let mut rates =
            self.shading_rates.map(|image| self.rates_info(commands, image)).transpose()?;
        let mut densities =
            self.density_map.map(|image| self.density_info(commands, image)).transpose()?;

        let mut info = vk::RenderingInfo::default()
            .render_area(convert::extent(self.size).into())
            .layer_count(self.layers)
            .view_mask(signature.view_mask())
            .color_attachments(&colors);
        if let Some(depth) = &depth {
            info = info.depth_attachment(depth);
            if signature.depth.is_some_and(Format::has_stencil) {
                info = info.stencil_attachment(depth);
            }
        }
        if let Some(rates) = &mut rates {
            info = info.push_next(rates);
        }
        if let Some(densities) = &mut densities {
            info = info.push_next(densities);
        }
        // SAFETY: the attachments were checked against each other and the adapter.
        unsafe { commands.vk().cmd_begin_rendering(commands.raw, &info) };
        Ok(signature)
    }

    fn signature(&self, commands: &CommandList) -> Result<Signature> {
        let (context, [width, height]) = (commands.context(), self.size);
        let limits = &context.limits;
        if self.views.is_some() {
            context.require(Feature::Multiview)?;
        }
        require!(
            width > 0 && height > 0 && self.layers > 0,
            "a rendering needs a pixel and a layer"
        );
        let layer_limit =
            self.views.map_or(limits.max_framebuffer_layers, |_| context.adapter.limits.views);
        require_support!(
            (width <= limits.max_framebuffer_width && height <= limits.max_framebuffer_height)
                && self.layers <= layer_limit
                && self.colors.len() <= (limits.max_color_attachments as usize).min(MAX_COLORS - 1),
            "draw {width}x{height} pixels to {} layers of {} attachments",
            self.layers,
            self.colors.len()
        );
        let format = |attachment: &Attachment| attachment.image.desc().format;
        let (colors, depth): (Colors<_>, _) =
            (self.colors.iter().map(format).collect(), self.depth.as_ref().map(format));
        require!(
            !colors.iter().any(|format| format.is_depth()) && depth.is_none_or(Format::is_depth),
            "{colors:?} cannot be the colour attachments with {depth:?} for depth"
        );
        let mut counts = self.colors.iter().chain(&self.depth).map(|a| a.image.desc().samples);
        let samples = counts.next().unwrap_or(1);
        require!(counts.all(|count| count == samples), "the attachments differ in their samples");
        let (shading_rates, density_map) =
            (self.shading_rates.is_some(), self.density_map.is_some());
        Ok(Signature { colors, depth, samples, views: self.views, shading_rates, density_map })
    }

    fn view(
        &self,
        commands: &CommandList,
        image: &Image,
        level: u32,
        layer: u32,
    ) -> Result<vk::ImageView> {
        let (desc, layers) = (image.desc(), layer..layer.saturating_add(self.layers));
        check_2d(commands, image, ImageUsage::ATTACHMENT)?;
        let [width, height] = desc.level_size(level);
        require!(
            level < desc.levels
                && layers.end <= desc.layers()
                && self.size[0] <= width
                && self.size[1] <= height,
            "{desc:?} has no {:?} pixels in level {level} of layers {layers:?}",
            self.size
        );
        image.0.attachment_view(level, layers)
    }

    fn rates_info(
        &self,
        commands: &CommandList,
        image: &Image,
    ) -> Result<vk::RenderingFragmentShadingRateAttachmentInfoKHR<'static>> {
        check_2d(commands, image, ImageUsage::SHADING_RATES)?;
        let tile = commands.context().adapter.limits.shading_rate_tile;
        self.check_covers(image, tile)?;
        Ok(vk::RenderingFragmentShadingRateAttachmentInfoKHR::default()
            .image_view(image.0.attachment_view(0, 0..1)?)
            .image_layout(vk::ImageLayout::GENERAL)
            .shading_rate_attachment_texel_size(convert::extent(tile)))
    }

    fn density_info(
        &self,
        commands: &CommandList,
        image: &Image,
    ) -> Result<vk::RenderingFragmentDensityMapAttachmentInfoEXT<'static>> {
        check_2d(commands, image, ImageUsage::DENSITY_MAP)?;
        self.check_covers(image, commands.context().adapter.limits.density_map_tile)?;
        Ok(vk::RenderingFragmentDensityMapAttachmentInfoEXT::default()
            .image_view(image.0.attachment_view(0, 0..1)?)
            .image_layout(vk::ImageLayout::GENERAL))
    }

    fn check_covers(&self, map: &Image, tile: [u32; 2]) -> Result<()> {
        let needed = [0, 1].map(|i| self.size[i].div_ceil(tile[i]));
        require!(
            (0..2).all(|i| map.desc().size[i] >= needed[i]),
            "{:?} needs {needed:?} texels",
            map.desc()
        );
        Ok(())
    }
}

fn check_2d(commands: &CommandList, image: &Image, usage: ImageUsage) -> Result<()> {
    commands.check_image(image)?;
    let desc = image.desc();
    let is_2d = !matches!(desc.shape, ImageShape::Line | ImageShape::Volume(_));
    require!(is_2d && desc.usage.contains(usage), "{desc:?} must be 2D, with {usage:?}");
    Ok(())
}
