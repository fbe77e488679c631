//! Files as twenty years of exporters have written them.

mod cache;
mod mutations;
mod obj;
mod ply;
mod stl;
mod support;
mod textures;
