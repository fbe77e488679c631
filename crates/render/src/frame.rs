//! The frame, from culling to the picture.

use pyrolith_graph::{BufferHandle, Graph, ImageHandle};

use crate::cull::cull;
use crate::display::{Sample, display};
use crate::mirror::{Classes, GpuScene};
use crate::raster::{Method, rasterize};
use crate::shade::shade;
use crate::shaders::{Demand, View};
use crate::{Result, Settings};

/// A graph under construction, with what all of its passes may need.
pub(crate) struct Frame<'a> {
    pub graph: Graph<'static>,
    pub scene: GpuScene,
    pub classes: &'a Classes,
    pub method: Method,
    /// The length of each growable list.
    pub capacities: Demand,
    /// Where passes note the lengths that they needed.
    pub demand: BufferHandle,
}

impl Frame<'_> {
    pub fn draw(
        &mut self,
        settings: &Settings,
        view: View,
        sample: Sample,
        picture: ImageHandle,
    ) -> Result<()> {
        let visible = cull(self, &[view])?;
        let pixels = rasterize(self, visible, view.size);
        let color = shade(self, settings, view, visible, pixels);
        display(&mut self.graph, settings, sample, color, picture);
        Ok(())
    }
}
