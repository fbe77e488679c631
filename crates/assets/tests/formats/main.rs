//! Files as twenty years of exporters have written them.

mod cache;
#[cfg(feature = "collada")]
mod collada;
#[cfg(feature = "fbx")]
mod fbx;
mod mutations;
mod obj;
mod ply;
mod points;
#[cfg(all(feature = "collada", feature = "mjcf", feature = "urdf"))]
mod robot;
mod splats;
mod stl;
mod support;
mod textures;
#[cfg(feature = "3mf")]
mod three_mf;
#[cfg(feature = "usd")]
mod usd;
