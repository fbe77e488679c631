//! The GPU layer on a real driver, under validation.

mod debugging;
mod draws;
mod images;
mod interfaces;
mod mapping;
mod misuse;
mod presenting;
mod queries;
mod queues;
mod rays;
mod resources;
mod state;
mod support;
