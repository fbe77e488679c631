//! Queries count what was drawn, and never wait.

use crate::support::*;

#[test]
fn occlusion_counts_the_pixels_that_are_not_hidden() {
    with_device(|device| {
        let depth = Format::Depth32Float;
        let pipeline = boxes().depth(depth).build(device).unwrap();
        let mut series = OcclusionQueries::new(device, 3).unwrap();
        for _ in 0..2 {
            picture(device, Some(depth), |rendering| {
                for (corners, depth) in
                    [([0, 0, 4, 8], 0.9), ([2, 0, 7, 3], 0.5), ([0, 0, 2, 2], 0.1)]
                {
                    rendering.count_samples(&mut series, |r| {
                        draw_patches(r, &pipeline, &[patch(corners, RED, depth)])
                    })?;
                }
                assert!(matches!(
                    rendering.count_samples(&mut series, |_| Ok(())),
                    Err(Error::Misuse(_))
                ));
                assert_eq!(series.read()?, None);
                Ok(())
            });
            let counts = series.read().unwrap().unwrap();
            assert_eq!(
                counts.iter().map(|&count| count > 0).collect::<Vec<_>>(),
                [true, true, false]
            );
            assert!(counts == [32, 9, 0] || !device.supports(Feature::PreciseOcclusion));
            series.reset().unwrap();
        }
    });
}

#[test]
fn statistics_count_vertices_primitives_and_threads() {
    with_device(|device| {
        let series = StatisticsQueries::new(device, 1);
        let Some(mut series) = offered(device, Feature::PipelineStatistics, series) else { return };
        let (drawing, image) =
            (boxes().build(device).unwrap(), target(device, ImageDesc::new(SIZE, COLOR)));
        let computing = kernel("layout(local_size_x = 32) in;", "atomicAdd(result.at[0], 1);")
            .build(device)
            .unwrap();
        let sum = Buffer::new(device, "sum", 4, Memory::Device).unwrap();
        run(device, |commands| {
            commands.gather_statistics(&mut series, |commands| {
                commands.push_constants(&sum.address())?;
                commands.dispatch(&computing, &[], [3, 1, 1])?;
                let targets = Targets::new(SIZE).color(Attachment::new(&image, Load::Clear));
                commands.render(targets, |r| {
                    draw_patches(r, &drawing, &[patch([0, 0, 8, 4], RED, 0.0); 3])
                })
            })
        });
        let found = series.read().unwrap().unwrap()[0];
        assert_eq!((found.vertices, found.primitives, found.compute_invocations), (12, 6, 96));
        assert!(found.fragment_invocations >= 96 && found.vertex_invocations >= 12, "{found:?}");
    });
}

#[test]
fn timestamps_rise_on_every_queue_and_survive_a_reset_in_flight() {
    with_device(|device| {
        let buffer = Buffer::new(device, "filled", 16 << 20, Memory::Device).unwrap();
        let queues = [Queue::Graphics, Queue::Compute, Queue::Transfer];
        for queue in queues
            .into_iter()
            .filter(|&queue| queue == Queue::Graphics || device.supports_timestamps(queue))
        {
            let mut series = Timestamps::new(device, 2).unwrap();
            let mut earlier = CommandList::on(device, queue).unwrap();
            earlier.write_timestamp(&mut series).unwrap();
            series.reset().unwrap();
            earlier.submit().unwrap();

            let mut commands = CommandList::on(device, queue).unwrap();
            commands.write_timestamp(&mut series).unwrap();
            commands.fill_buffer(&buffer, 1).unwrap();
            commands.write_timestamp(&mut series).unwrap();
            assert_eq!(series.read().unwrap(), None);
            device.wait(commands.submit().unwrap()).unwrap();
            let times = series.read().unwrap().unwrap();
            assert!(times.len() == 2 && times[1] > times[0], "{times:?}");
        }
    });
}
