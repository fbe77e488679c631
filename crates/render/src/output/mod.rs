//! Those who ask for pictures: viewports, captures and windows.

pub(crate) mod canvas;
pub(crate) mod capture;
pub(crate) mod present;
pub(crate) mod viewport;
pub(crate) mod worlds;
