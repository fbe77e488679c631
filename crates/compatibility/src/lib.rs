//! Compiles the manual's Rust, as documentation tests.

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/getting-started.md")]
#[doc = include_str!("../../../docs/extending.md")]
#[doc = include_str!("../../../docs/splats.md")]
#[doc = include_str!("../../../docs/worlds.md")]
mod manual {}
