//! Uploads, and the lives of resources.

use crate::support::*;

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
        assert!(read_back::<u8>(device, &buffer) == bytes);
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
        assert!(read_back::<u8>(device, &buffer) == texels);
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
        commands.copy_buffer(&source, &result).unwrap();
        commands.barrier(Access::COPY_WRITE, Access::COPY_READ, &[]).unwrap();
        drop(source);
        device.wait_idle().unwrap();
        assert!(device.used_memory_bytes() > baseline);

        device.wait(commands.submit().unwrap()).unwrap();
        assert_eq!(device.used_memory_bytes(), baseline);
        assert_eq!(read_back::<u8>(device, &result), [9, 8, 7, 6]);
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

/// Every other test relies on this: a missing barrier does reach the log.
#[test]
fn synchronization_validation_reports_a_missing_barrier() {
    let options = options();
    let device = Device::new(&options).unwrap();
    let [a, b] = ["a", "b"].map(|name| Buffer::new(&device, name, 16, Memory::Device).unwrap());
    let mut commands = CommandList::new(&device).unwrap();
    commands.fill_buffer(&a, 0).unwrap();
    commands.copy_buffer(&a, &b).unwrap();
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
            scope.spawn(|| commands.fill_buffer(&buffer, 0x0101_0101).unwrap());
        });
        commands.barrier(Access::COPY_WRITE, Access::COPY_READ, &[]).unwrap();
        commands.submit().unwrap();
        assert_eq!(read_back::<u8>(device, &buffer), [1; 4]);
    });
}

#[test]
fn scratch_values_of_any_size_keep_apart() {
    with_device(|device| {
        for sizes in [[3, 100_000, 1, 70_000], [200_000, 2, 2, 2]] {
            let total = sizes.iter().sum::<u32>();
            let buffer = Buffer::new(device, "all", 4 * u64::from(total), Memory::Device).unwrap();
            let expected: Vec<_> = (0..total).collect();
            run(device, |commands| {
                let mut start = 0;
                for size in sizes {
                    let values = commands.scratch(&expected[start..][..size as usize])?;
                    commands.copy_buffer(&values, buffer.slice(4 * start as u64..))?;
                    start += size as usize;
                }
                Ok(())
            });
            assert!(read_back::<u32>(device, &buffer) == expected);
        }
    });
}

#[test]
fn the_adapter_reports_what_vulkan_guarantees() {
    with_device(|device| {
        let adapter = device.adapter();
        let color = adapter.format(Format::Rgba8Unorm);
        assert!(color.usage.contains(ImageUsage::STORAGE | ImageUsage::ATTACHMENT) && color.blends);
        assert!([1, 4].iter().all(|&needed| color.sample_counts().any(|count| count == needed)));
        assert!(!adapter.format(Format::R32Uint).blends);
        assert_eq!(adapter.format(Format::Bc7Srgb).sample_counts().count(), 0);
        assert!(adapter.limits.color_attachments >= 4 && adapter.limits.subgroup_size > 0);
        let heaps = device.heaps();
        assert!(
            heaps.iter().any(|heap| heap.is_device_local && heap.bytes == adapter.memory_bytes)
        );
        assert!(
            heaps.iter().all(|heap| heap.budget_bytes.is_none_or(|budget| budget <= heap.bytes))
        );
    });
}

#[test]
fn the_disk_cache_survives_damage_and_a_folder_that_cannot_be_made() {
    let folder = tempfile::tempdir().unwrap();
    let build = |cache: &std::path::Path| {
        with_options(options().pipeline_cache(Some(cache.into())), |device| {
            assert_eq!(compute(device, "", "result.at[0] = 7;", 1), [7]);
        });
    };
    build(folder.path());
    let file = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
    build(folder.path());

    let mut damaged = std::fs::read(&file).unwrap();
    damaged[8..].reverse();
    std::fs::write(&file, &damaged).unwrap();
    build(folder.path());
    assert_ne!(std::fs::read(&file).unwrap(), damaged);
    // Unlike a read-only folder, this stops root too.
    build(&file.join("below a file"));
}
