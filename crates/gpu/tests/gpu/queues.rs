//! Work that passes among queues and threads. A software driver runs it all on one queue.

use crate::support::*;

#[test]
fn an_image_passes_from_the_transfer_to_the_compute_to_the_graphics_queue() {
    with_device(|device| {
        const SIDE: u32 = 512;
        let usage = ImageUsage::STORAGE | ImageUsage::COPY;
        let image = Image::new(
            device,
            "passed",
            ImageDesc::new([SIDE; 2], Format::R32Uint).with_usage(usage),
        )
        .unwrap();
        let text = format!(
            "layout(local_size_x = 8, local_size_y = 8) in;
            layout(set = 0, binding = 1, r32ui) uniform uimage2D images[];
            void main() {{
                ivec2 at = ivec2(gl_GlobalInvocationID.xy);
                imageStore(images[{index}], at, 3 * imageLoad(images[{index}], at));
            }}",
            index = image.storage_index(0).unwrap()
        );
        let triple = ComputePipelineBuilder::new(&shader("comp", &text)).build(device).unwrap();
        let numbers: Vec<_> = (0..SIDE * SIDE).collect();
        let result = Buffer::new(device, "result", image.desc().bytes(), Memory::Readback).unwrap();
        let first = [Transition::new(&image, Layout::CopyDestination, Layout::General)
            .between(Queue::Transfer, Queue::Compute)];
        let second = [Transition::new(&image, Layout::General, Layout::CopySource)
            .between(Queue::Compute, Queue::Graphics)];

        let work = || {
            let mut copying = CommandList::on(device, Queue::Transfer)?;
            let source = copying.scratch(&numbers)?;
            change(&mut copying, &image, Layout::Undefined, Layout::CopyDestination)?;
            copying.copy_buffer_to_image(&source, &image)?;
            copying.barrier(Access::COPY_WRITE, Access::ANY, &first)?;

            let mut computing = CommandList::on(device, Queue::Compute)?;
            computing.wait_for(copying.submit()?)?;
            computing.barrier(Access::ANY, Access::COMPUTE_WRITE, &first)?;
            computing.dispatch(&triple, &[], [SIDE / 8, SIDE / 8, 1])?;
            computing.barrier(Access::COMPUTE_WRITE, Access::ANY, &second)?;

            let mut reading = CommandList::new(device)?;
            reading.wait_for(computing.submit()?)?;
            reading.barrier(Access::ANY, Access::COPY_READ, &second)?;
            reading.copy_image_to_buffer(&image, &result)?;
            reading.barrier(Access::COPY_WRITE, Access::HOST_READ, &[])?;
            device.wait(reading.submit()?)?;
            result.read::<u32>(0, numbers.len())
        };
        assert!(work().unwrap().into_iter().eq(numbers.iter().map(|number| 3 * number)));
    });
}

#[test]
fn threads_record_and_submit_at_once() {
    with_device(|device| {
        let pipeline = kernel("", "atomicAdd(result.at[0], 1);").build(device).unwrap();
        let sums = Buffer::with_contents(device, "sums", &[0u32; 4]).unwrap();
        device.wait_idle().unwrap();
        let count = |thread: u32, queue| {
            for _ in 0..20 {
                let mut commands = CommandList::on(device, queue)?;
                commands.push_constants(&sums.address().offset(4 * u64::from(thread)))?;
                commands.dispatch(&pipeline, &[], [thread + 1, 1, 1])?;
                commands.barrier(Access::COMPUTE_WRITE, Access::ANY, &[])?;
                commands.submit()?;
            }
            Ok::<_, Error>(())
        };
        std::thread::scope(|scope| {
            for (thread, queue) in (0..).zip([Queue::Graphics, Queue::Compute].repeat(2)) {
                scope.spawn(move || count(thread, queue).unwrap());
            }
        });
        device.wait_idle().unwrap();
        assert_eq!(read_back::<u32>(device, &sums), [20, 40, 60, 80]);
    });
}
