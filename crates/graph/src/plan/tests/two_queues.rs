//! Plans for a compute queue of its own family, which a software driver does not have.

use super::*;

const COLOR: Access = Access::COLOR_ATTACHMENT;

fn batch(queue: Queue, waits_for: Option<usize>, positions: &[usize]) -> Batch {
    Batch { queue, waits_for, positions: positions.into() }
}

#[test]
fn a_pass_runs_beside_those_that_share_nothing_with_it() {
    let resources = [output(), image(), buffer(4), buffer(400)];
    let passes: [&[_]; 4] = [
        &[(1, COLOR)],
        &[(3, WRITE)],
        &[(1, READ), (2, WRITE)],
        &[(2, READ), (3, READ), (0, WRITE)],
    ];
    let plan = plan_on(&resources, &passes, &[2], false).unwrap();
    let expected = [
        batch(Queue::Graphics, None, &[0, 1]),
        batch(Queue::Graphics, None, &[2]),
        batch(Queue::Compute, Some(0), &[3]),
        batch(Queue::Graphics, Some(2), &[4, 5]),
    ];
    assert_eq!(plan.batches, expected);
    assert_eq!(plan.dependencies[0].images, [(1, Layout::Attachment, Layout::Sampled)]);
    assert!(plan_on(&resources, &passes, &[], false).unwrap().batches.is_empty());
}

#[test]
fn all_from_the_first_use_of_a_window_is_in_the_last_batch() {
    let desc = ImageDesc::new([8, 8], Format::Bgra8Srgb).with_usage(ImageUsage::ATTACHMENT);
    let import = Some([Layout::Undefined, Layout::Present]);
    let window = Resource { name: "window", shape: Shape::Image(desc), import };
    let passes: [&[_]; 3] = [&[(1, WRITE)], &[(0, COLOR)], &[(2, WRITE)]];
    let plan = plan_on(&[window, kept_image(), output()], &passes, &[0, 2], false).unwrap();
    assert_eq!(plan.batches.last().unwrap(), &batch(Queue::Graphics, Some(1), &[2, 3, 4]));
}

fn kept_image() -> Resource {
    let desc = ImageDesc::new([8, 8], Format::R32Uint).with_usage(ImageUsage::all());
    Resource { name: "kept", shape: Shape::Image(desc), import: Some([Layout::General; 2]) }
}

/// Checks random plans against Vulkan's rules for two queue families.
#[test]
fn random_graphs_order_every_hazard_and_use_only_images_that_the_queue_owns() {
    let mut random = fastrand::Rng::with_seed(6);
    let resources =
        [output(), kept_image(), buffer(8), buffer(8), buffer(9), image(), image(), image()];
    for round in 0..1000 {
        let async_passes: Vec<_> = (0..12).filter(|_| random.u8(..3) == 0).collect();
        let mut written = [false; 8];
        let passes: Vec<Vec<_>> = (0..12)
            .map(|pass| {
                let kinds = [READ, WRITE, Access::GRAPHICS_READ, Access::COPY_WRITE];
                let kinds = &kinds[..if async_passes.contains(&pass) { 2 } else { 4 }];
                let touched = random.choose_multiple(0..8, 2).into_iter();
                let used = |resource: usize| {
                    let first = !std::mem::replace(&mut written[resource], true);
                    (resource, if first { WRITE } else { kinds[random.usize(..kinds.len())] })
                };
                touched.map(used).collect()
            })
            .collect();
        let passes: Vec<_> = passes.iter().map(|pass| &pass[..]).collect();
        let checking = round % 4 == 0;
        let plan = plan_on(&resources, &passes, &async_passes, checking).unwrap();
        if !plan.batches.is_empty() {
            check(&plan, &resources, &passes, checking);
        }
    }
}

fn check(plan: &Plan, resources: &[Resource], passes: &[&[(usize, Access)]], checking: bool) {
    let last = plan.steps.len() + 1;
    let batch_of = |at| plan.batches.iter().position(|b| b.positions.contains(&at)).unwrap();
    let queue_of = |at| plan.batches[batch_of(at)].queue;
    // A wait holds back all that follows on its queue, and a signal follows all before it.
    let awaits = |later: usize, earlier: usize| {
        let own = plan.batches[..=batch_of(later)].iter().filter(|b| b.queue == queue_of(later));
        own.flat_map(|batch| batch.waits_for).any(|awaited| awaited >= batch_of(earlier))
    };
    assert_eq!((batch_of(last), queue_of(last)), (plan.batches.len() - 1, Queue::Graphics));
    for (index, batch) in plan.batches.iter().enumerate() {
        let is_valid = |other: usize| other < index && plan.batches[other].queue != batch.queue;
        assert!(batch.waits_for.is_none_or(is_valid));
    }

    let fresh = if checking { Layout::CopyDestination } else { Layout::Undefined };
    let mut layouts: Vec<_> = resources.iter().map(|r| r.import.map_or(fresh, |l| l[0])).collect();
    // Each image's owner is `None` between its release and its acquisition.
    let mut owners = vec![Some(Queue::Graphics); resources.len()];
    let mut events = Vec::new();
    for at in 0..=last {
        let queue = queue_of(at);
        assert!(queue == Queue::Graphics || awaits(at, 0) && awaits(last, at));
        for dependency in plan.dependencies.iter().filter(|dependency| dependency.to == at) {
            assert!(queue_of(dependency.from) != queue && awaits(at, dependency.from));
            for &(image, _, to) in &dependency.images {
                assert_eq!(owners[image].replace(queue), None);
                layouts[image] = to;
                events.push((at, image, true));
            }
        }
        let step = at.checked_sub(1).and_then(|index| plan.steps.get(index));
        if let Some(barrier) =
            step.map(|s| &s.barrier).or((at == last).then_some(&plan.last_barrier))
        {
            let allowed = READ | WRITE | Access::ANY;
            assert!(queue == Queue::Graphics || allowed.contains(barrier.before | barrier.after));
            for &(image, from, to) in &barrier.transitions {
                assert!(from == Layout::Undefined || owners[image] == Some(queue));
                assert_eq!(std::mem::replace(&mut layouts[image], to), from);
                owners[image] = Some(queue);
                events.push((at, image, true));
            }
        }
        for &(resource, access) in step.map_or(&[][..], |step| passes[step.pass]) {
            let is_buffer = matches!(resources[resource].shape, Shape::Buffer(_));
            assert!(is_buffer || owners[resource] == Some(queue), "{passes:?}");
            events.push((at, resource, !access.writes().is_empty()));
        }
        for dependency in plan.dependencies.iter().filter(|dependency| dependency.from == at) {
            for &(image, from, _) in &dependency.images {
                assert_eq!((owners[image].take(), layouts[image]), (Some(queue), from));
                events.push((at, image, true));
            }
        }
    }
    assert_eq!((owners[1], layouts[1]), (Some(Queue::Graphics), Layout::General));

    let memory = |resource: usize| plan.slot_of[resource].ok_or(resource);
    for (index, &(first, a, a_writes)) in events.iter().enumerate() {
        for &(second, b, b_writes) in &events[index + 1..] {
            let conflicts = memory(a) == memory(b) && (a_writes || b_writes);
            assert!(!conflicts || queue_of(first) == queue_of(second) || awaits(second, first));
        }
    }
}
