//! Misuse is a typed error. No mistake reaches the driver, so validation has nothing to report,
//! and the same errors come with it off.

use crate::support::*;

#[track_caller]
fn misuse<T>(result: Result<T>) {
    assert!(matches!(result, Err(Error::Misuse(_))));
}

fn with_and_without_validation(test: impl Fn(&Device)) {
    with_device(&test);
    test(&Device::new(&options().validation(Validation::Off)).unwrap());
}

#[test]
fn copies_out_of_range_and_wrong_usages() {
    with_and_without_validation(|device| {
        let buffer = Buffer::new(device, "small", 16, Memory::Device).unwrap();
        let desc = ImageDesc::new([2, 2], COLOR).with_usage(ImageUsage::SAMPLED);
        let (sampled, image) = (Image::new(device, "sampled", desc).unwrap(), target(device, desc));
        let mut commands = CommandList::new(device).unwrap();
        misuse(commands.fill_buffer(buffer.slice(..20), 0));
        misuse(commands.fill_buffer(buffer.slice(2..6), 0));
        misuse(commands.fill_buffer(buffer.slice(u64::MAX - 3..), 0));
        misuse(commands.copy_buffer(buffer.slice(..8), buffer.slice(4..)));
        misuse(commands.copy_buffer(buffer.slice(..8), buffer.slice(12..)));
        misuse(commands.copy_image_to_buffer(&sampled, &buffer));
        misuse(commands.copy_image_to_buffer(&image, buffer.slice(4..)));
        misuse(commands.copy_buffer_to_image(&buffer, image.level(1)));
        misuse(commands.copy_buffer_to_image(&buffer, image.level(0).part([1, 0, 0], [2, 1, 1])));
        misuse(commands.copy_image(&image, &image));
        let texel = |x| image.level(0).part([x, 0, 0], [1; 3]);
        misuse(commands.copy_image(texel(0), texel(1)));
        let line = ImageDesc::new([1, 1], COLOR).with_shape(ImageShape::Line);
        let line =
            Image::new(device, "line", line.with_usage(ImageUsage::COPY | ImageUsage::SAMPLED))
                .unwrap();
        misuse(commands.copy_image(texel(0), &line));
        misuse(commands.resolve_image(&image, image.level(0).layer(1)));
        misuse(buffer.write(0, &[1]));
        misuse(Image::new(
            device,
            "wide cube",
            ImageDesc::new([2, 1], COLOR)
                .with_shape(ImageShape::Cube)
                .with_usage(ImageUsage::SAMPLED),
        ));
        let mut render = |targets| commands.render(targets, |_| Ok(()));
        misuse(render(Targets::new([2, 2]).color(Attachment::new(&sampled, Load::Clear))));
        misuse(render(Targets::new([3, 2]).color(Attachment::new(&image, Load::Clear))));
        misuse(render(Targets::new([2, 2]).depth(Attachment::new(&image, Load::Clear))));
        commands.submit().unwrap();
    });
}

#[test]
fn incomplete_state_and_the_wrong_queue() {
    with_and_without_validation(|device| {
        let [plain, deep] =
            [boxes(), boxes().depth(Format::Depth32Float)].map(|b| b.build(device).unwrap());
        let image = picture(device, None, |rendering| {
            misuse(rendering.draw(0..4, 0..1));
            misuse(rendering.bind(&deep));
            rendering.bind(&plain)?;
            misuse(rendering.draw(0..4, 0..1));
            rendering.push_constants(&patch([0, 0, 8, 8], RED, 0.0))?;
            misuse(rendering.draw_indexed(0..4, 0, 0..1));
            misuse(rendering.set_line_width(2.0));
            misuse(rendering.set_viewport(1, [0.0; 2], [8.0; 2]));
            misuse(rendering.set_viewport(0, [0.0; 2], [f32::NAN; 2]));
            Ok(())
        });
        assert_eq!(image, painted(&[]));
        misuse(GraphicsPipelineBuilder::new("no vertices").shader(&flat_color()).build(device));
        misuse(ComputePipelineBuilder::new(&flat_color()).build(device));

        let pipeline = kernel("", "").build(device).unwrap();
        misuse(CommandList::on(device, Queue::Transfer).unwrap().dispatch(&pipeline, &[], [1; 3]));
        let mut computing = CommandList::on(device, Queue::Compute).unwrap();
        misuse(computing.render(Targets::new(SIZE), |_| Ok(())));
        misuse(computing.barrier(Access::COLOR_ATTACHMENT, Access::COMPUTE_READ, &[]));
    });
}

#[test]
fn handles_of_another_device() {
    with_and_without_validation(|device| {
        with_device(|other| {
            let buffer = Buffer::new(other, "theirs", 16, Memory::Device).unwrap();
            let image = target(other, ImageDesc::new(SIZE, COLOR));
            let pipeline = boxes().build(other).unwrap();
            let submission = CommandList::new(other).unwrap().submit().unwrap();
            let mut commands = CommandList::new(device).unwrap();
            misuse(commands.fill_buffer(&buffer, 0));
            misuse(change(&mut commands, &image, Layout::Undefined, Layout::Attachment));
            misuse(commands.dispatch(&kernel("", "").build(other).unwrap(), &[], [1; 3]));
            misuse(commands.write_timestamp(&mut Timestamps::new(other, 1).unwrap()));
            misuse(commands.wait_for(submission));
            misuse(device.wait(submission));
            picture(device, None, |rendering| {
                misuse(rendering.bind(&pipeline));
                misuse(rendering.vertex_buffer(0, &buffer));
                Ok(())
            });
        });
    });
}

#[test]
fn what_the_machine_lacks_is_named() {
    let failure = |options: DeviceOptions| Device::new(&options).unwrap_err();
    assert!(
        matches!(failure(options().layer("VK_LAYER_made_up")), Error::MissingLayer(name) if name == "VK_LAYER_made_up")
    );
    assert!(matches!(
        failure(options().instance_extension("VK_made_up")),
        Error::MissingExtension(_)
    ));
    assert!(
        failure(options().device_extension("VK_made_up"))
            .to_string()
            .contains("lacks the extension VK_made_up")
    );
    with_device(|device| {
        let huge = Buffer::new(device, "huge", 1 << 50, Memory::Device);
        assert!(matches!(huge, Err(Error::OutOfMemory(_))));
        assert!(matches!(boxes().samples(1 << 20).build(device), Err(Error::Unsupported(_))));
        let wide = ImageDesc::new([1 << 24, 1], COLOR).with_usage(ImageUsage::SAMPLED);
        assert!(matches!(Image::new(device, "wide", wide), Err(Error::Unsupported(_))));
        let error = boxes().density_map(true).build(device).err().unwrap();
        assert!(error.to_string().contains("lacks fragment density maps"), "{error}");
    });
}

#[test]
fn shaders_that_ask_for_more_than_the_device_has() {
    with_and_without_validation(|device| {
        for text in [
            "layout(local_size_x = 64, local_size_z = 64) in; void main() {}",
            "#extension GL_ARB_shader_clock : require\nshared uvec2 now; void main() { now = clock2x32ARB(); }",
        ] {
            let built = ComputePipelineBuilder::new(&shader("comp", text)).build(device);
            assert!(matches!(built, Err(Error::Unsupported(_))), "{text}");
        }
    });
}
