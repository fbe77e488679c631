//! The GPU layer on a real driver, under validation.

use pyrolith_gpu::*;
use pyrolith_testing::with_device;

fn read_back(device: &Device, buffer: &Buffer) -> Vec<u8> {
    let copy = Buffer::new(device, "copy", buffer.size(), Memory::Readback).unwrap();
    let mut commands = CommandList::new(device).unwrap();
    commands.copy_buffer(buffer, 0, &copy, 0, buffer.size()).unwrap();
    commands.barrier(Access::COPY_WRITE, Access::HOST_READ, &[]).unwrap();
    device.wait(commands.submit().unwrap()).unwrap();
    copy.read(0, copy.size() as usize).unwrap()
}

fn texture(device: &Device) -> Image {
    let desc = ImageDesc::new([4, 4], Format::Rgba8Unorm).with_usage(ImageUsage::SAMPLED);
    Image::new(device, "texture", desc).unwrap()
}

#[test]
fn uploads_larger_than_the_staging_ring_arrive_whole_and_in_order() {
    with_device(|device| {
        let mut bytes = vec![0; 40_000_003];
        fastrand::Rng::with_seed(3).fill(&mut bytes);
        let buffer = Buffer::new(device, "large", bytes.len() as u64, Memory::Device).unwrap();
        let mut uploader = Uploader::new(device).unwrap();
        uploader.write_buffer(&buffer, 0, &bytes).unwrap();
        uploader.write_buffer(&buffer, 40_000_000, &[1, 2, 3]).unwrap();
        uploader.flush().unwrap();
        bytes[40_000_000..].copy_from_slice(&[1, 2, 3]);
        assert!(read_back(device, &buffer) == bytes);
    });
}

#[test]
fn an_image_uploaded_in_pieces_reads_back_unchanged() {
    with_device(|device| {
        let desc = ImageDesc::new([1500, 1001], Format::Rgba8Srgb)
            .with_usage(ImageUsage::SAMPLED | ImageUsage::COPY)
            .with_mip_chain();
        let image = Image::new(device, "image", desc).unwrap();
        let mut texels = vec![0; desc.bytes() as usize];
        fastrand::Rng::with_seed(4).fill(&mut texels);
        let mut uploader = Uploader::new(device).unwrap();
        uploader.write_image(&image, &texels).unwrap();
        uploader.flush().unwrap();

        let buffer = Buffer::new(device, "texels", desc.bytes(), Memory::Device).unwrap();
        let mut commands = CommandList::new(device).unwrap();
        let readable = Transition::new(&image, Layout::Sampled, Layout::CopySource);
        commands.barrier(Access::ANY, Access::COPY_READ, &[readable]).unwrap();
        commands.copy_image_to_buffer(&image, &buffer).unwrap();
        commands.barrier(Access::COPY_WRITE, Access::COPY_READ, &[]).unwrap();
        commands.submit().unwrap();
        assert!(read_back(device, &buffer) == texels);
    });
}

#[test]
fn a_buffer_dropped_before_submission_lives_until_its_work_is_done() {
    with_device(|device| {
        let result = Buffer::new(device, "result", 4, Memory::Device).unwrap();
        let mut commands = CommandList::new(device).unwrap();
        let baseline = device.used_memory_bytes();
        let source = Buffer::new(device, "source", 4, Memory::Upload).unwrap();
        source.write(0, &[9, 8, 7, 6]).unwrap();
        commands.copy_buffer(&source, 0, &result, 0, 4).unwrap();
        commands.barrier(Access::COPY_WRITE, Access::COPY_READ, &[]).unwrap();
        drop(source);
        device.wait_idle().unwrap();
        assert!(device.used_memory_bytes() > baseline);

        device.wait(commands.submit().unwrap()).unwrap();
        assert_eq!(device.used_memory_bytes(), baseline);
        assert_eq!(read_back(device, &result), [9, 8, 7, 6]);
    });
}

#[test]
fn a_bindless_slot_is_reused_only_after_earlier_work() {
    with_device(|device| {
        let commands = CommandList::new(device).unwrap();
        let slot = texture(device).sampled_index();
        device.wait_idle().unwrap();
        let second = texture(device);
        assert_ne!(second.sampled_index(), slot);
        device.wait(commands.submit().unwrap()).unwrap();
        assert_eq!(texture(device).sampled_index(), slot);
    });
}

#[test]
fn misuse_and_exhaustion_are_typed_errors() {
    with_device(|device| {
        let buffer = Buffer::new(device, "small", 16, Memory::Device).unwrap();
        let mut commands = CommandList::new(device).unwrap();
        let misuse = |result| assert!(matches!(result, Err(Error::Misuse(_))));
        misuse(commands.fill_buffer(&buffer, 20, 0));
        misuse(commands.copy_buffer(&buffer, 0, &buffer, 4, 8));
        misuse(commands.copy_image_to_buffer(&texture(device), &buffer));
        misuse(buffer.write(0, &[1]));
        with_device(|other| misuse(CommandList::new(other).unwrap().fill_buffer(&buffer, 16, 0)));
        let huge = Buffer::new(device, "huge", 1 << 50, Memory::Device);
        assert!(matches!(huge, Err(Error::OutOfMemory(_))));
    });
}

/// Every other test relies on this: a missing barrier does reach the log.
#[test]
fn synchronization_validation_reports_a_missing_barrier() {
    let options = DeviceOptions::default().validation(Validation::Required);
    let device = Device::new(&options).unwrap();
    let [a, b] = ["a", "b"].map(|name| Buffer::new(&device, name, 16, Memory::Device).unwrap());
    let mut commands = CommandList::new(&device).unwrap();
    commands.fill_buffer(&a, 16, 0).unwrap();
    commands.copy_buffer(&a, 0, &b, 0, 16).unwrap();
    let errors = options.validation_log().errors();
    assert!(errors.iter().any(|error| error.contains("READ_AFTER_WRITE")), "{errors:?}");
}

#[test]
fn resources_cross_threads() {
    fn shareable<T: Send + Sync>(_: &T) {}
    with_device(|device| {
        let sampler = Sampler::new(device, &SamplerDesc::default()).unwrap();
        let buffer = Buffer::new(device, "shared", 4, Memory::Device).unwrap();
        shareable(&(device, &sampler, &buffer, texture(device)));
        let mut commands = CommandList::new(device).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| commands.fill_buffer(&buffer, 4, 0x0101_0101).unwrap());
        });
        commands.barrier(Access::COPY_WRITE, Access::COPY_READ, &[]).unwrap();
        commands.submit().unwrap();
        assert_eq!(read_back(device, &buffer), [1; 4]);
    });
}
