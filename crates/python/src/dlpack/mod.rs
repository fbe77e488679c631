//! DLPack, by which array libraries lend each other memory. It is this crate's only `unsafe` code.

#![expect(unsafe_code, reason = "DLPack is a C interface")]

mod abi;
mod export;
mod import;

pub use export::CudaArray;
pub use import::Tensor;
