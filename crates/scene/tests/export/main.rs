//! Scenes that are built in code, exported, validated and read again.

mod animations;
mod files;
mod hierarchy;
mod materials;
mod splats;
mod support;
