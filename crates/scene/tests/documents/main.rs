//! Scene files, and what is done to the copies of models in them.

mod bad_files;
mod defaults;
mod instance_materials;
mod joints;
mod models;
mod names;
mod playing;
mod rays;
mod round_trips;
mod support;
mod survey;
