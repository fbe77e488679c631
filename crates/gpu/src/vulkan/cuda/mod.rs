//! Shares buffers with CUDA, in the order of a stream and with no wait on the host.
//!
//! CUDA's driver is loaded when it is first needed, and only on Linux. All calls are made in a
//! card's primary context, which PyTorch, JAX, CuPy and Warp use too, and leave the calling thread's
//! current context as it was.
//!
//! [`Interop::begin`] hands inputs and outputs to the graphics queue, and [`Exchange::finish`] hands
//! them back to the stream. Together they make one round trip, through a timeline semaphore for
//! each direction. Memory is pooled by size, so only allocating and freeing wait for the GPU.

mod buffer;
mod card;
mod choice;
mod driver;
mod exchange;
mod exported;
mod pool;
mod shared_buffer;
mod stream;

pub use buffer::CudaBuffer;
pub use choice::ordinal_of;
pub(super) use choice::with_cuda_card;
pub use exchange::{Exchange, Interop};
pub(super) use exported::EXTENSIONS;
pub use shared_buffer::SharedBuffer;
pub use stream::Stream;
