//! Files as real exporters write them. Each trait has a file in `cases`, and one that the test writes
//! in another format or spelling.

mod cameras;
mod colors;
mod exposure;
mod framing;
mod geometry;
mod materials;
mod review;
mod support;
mod syntax;
mod textures;
