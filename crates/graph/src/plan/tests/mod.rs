use pyrolith_gpu::Format;

use super::*;

mod two_queues;

const READ: Access = Access::COMPUTE_READ;
const WRITE: Access = Access::COMPUTE_WRITE;

fn buffer(size: u64) -> Resource {
    Resource { name: "buffer", shape: Shape::Buffer(size), import: None }
}

fn image() -> Resource {
    let shape = Shape::Image(ImageDesc::new([8, 8], Format::R32Uint));
    Resource { name: "image", shape, import: None }
}

fn output() -> Resource {
    Resource { import: Some([Layout::Undefined; 2]), ..buffer(4) }
}

fn plan(resources: &[Resource], passes: &[&[(usize, Access)]], checking: bool) -> Result<Plan> {
    plan_on(resources, passes, &[], checking)
}

/// `async_passes` are the passes that ask for the compute queue.
fn plan_on(
    resources: &[Resource],
    passes: &[&[(usize, Access)]],
    async_passes: &[usize],
    checking: bool,
) -> Result<Plan> {
    plan_at(
        resources,
        passes,
        async_passes,
        if checking { Schedule::Checking } else { Schedule::InOrder },
    )
}

fn plan_at(
    resources: &[Resource],
    passes: &[&[(usize, Access)]],
    async_passes: &[usize],
    schedule: Schedule,
) -> Result<Plan> {
    let uses =
        |pass: &&[_]| pass.iter().map(|&(resource, access)| Use::new(resource, access)).collect();
    let uses: Vec<Vec<Use>> = passes.iter().map(uses).collect();
    let declared: Vec<_> = uses.iter().map(|uses| ("pass", &uses[..])).collect();
    let queue_of =
        |pass| if async_passes.contains(&pass) { Queue::Compute } else { Queue::Graphics };
    Plan::new(resources, &declared, queue_of, schedule)
}

fn orders(plan: &Plan) -> Vec<(Access, Access)> {
    plan.steps.iter().map(|step| (step.barrier.before, step.barrier.after)).collect()
}

#[test]
fn passes_that_reach_no_import_are_dropped_with_their_memory() {
    let passes: [&[_]; 4] =
        [&[(1, WRITE)], &[(1, READ), (2, WRITE)], &[(1, READ), (0, WRITE)], &[(1, WRITE)]];
    let plan = plan(&[output(), buffer(4), buffer(4)], &passes, false).unwrap();
    assert_eq!(plan.steps.iter().map(|step| step.pass).collect::<Vec<_>>(), [0, 2]);
    assert_eq!(plan.slot_of, [None, Some(0), None]);
}

#[test]
fn each_kind_of_reader_waits_once_and_a_writer_waits_for_all() {
    let indirect = Access::INDIRECT_READ;
    let passes: [&[_]; 5] = [
        &[(0, WRITE)],
        &[(0, READ), (1, WRITE)],
        &[(0, READ), (2, WRITE)],
        &[(0, indirect), (3, WRITE)],
        &[(0, Access::COPY_WRITE)],
    ];
    let plan = plan(&[output(); 4], &passes, false).unwrap();
    let none = (Access::empty(), Access::empty());
    let last = (WRITE | READ | indirect, Access::COPY_WRITE);
    assert_eq!(orders(&plan), [none, (WRITE, READ), none, (WRITE, indirect), last]);
    assert_eq!(plan.last_barrier.after, Access::HOST_READ);
}

#[test]
fn images_get_their_usage_and_layouts() {
    let desc = ImageDesc::new([8, 8], Format::Bgra8Srgb).with_usage(ImageUsage::ATTACHMENT);
    let import = Some([Layout::Undefined, Layout::Present]);
    let window = Resource { name: "window", shape: Shape::Image(desc), import };
    let color = Access::COLOR_ATTACHMENT;
    let passes: [&[_]; 2] = [&[(1, color)], &[(1, Access::GRAPHICS_READ), (0, color)]];
    let plan = plan(&[window, image()], &passes, false).unwrap();

    let Shape::Image(transient) = plan.slots[0].shape else { panic!("not an image") };
    assert_eq!(transient.usage, ImageUsage::ATTACHMENT | ImageUsage::SAMPLED);
    assert_eq!(
        plan.steps[1].barrier.transitions,
        [(1, Layout::Attachment, Layout::Sampled), (0, Layout::Undefined, Layout::Attachment)]
    );
    assert_eq!(plan.last_barrier.transitions, [(0, Layout::Attachment, Layout::Present)]);
}

#[test]
fn memory_is_shared_except_in_the_checking_mode() {
    let resources = [output(), buffer(100), buffer(100), buffer(300)];
    let passes: [&[_]; 4] = [
        &[(1, WRITE)],
        &[(1, READ), (2, WRITE)],
        &[(2, READ), (3, WRITE)],
        &[(3, READ), (0, WRITE)],
    ];
    let shared = plan(&resources, &passes, false).unwrap();
    assert_eq!(shared.slot_of, [None, Some(0), Some(1), Some(0)]);
    assert_eq!(shared.slots[0].shape, Shape::Buffer(300));

    let checked = plan(&resources, &passes, true).unwrap();
    assert_eq!(checked.slots.len(), 3);
    assert!(orders(&checked).iter().all(|&(a, b)| (a & b).contains(Access::ANY)));
}

#[test]
fn impossible_uses_are_named() {
    let problem =
        |passes: &[&[_]]| plan(&[output(), image()], passes, false).unwrap_err().to_string();
    assert!(
        problem(&[&[(1, READ), (0, WRITE)]]).contains("before anything has written it, \"image\"")
    );
    let feedback = Access::COLOR_ATTACHMENT | Access::GRAPHICS_READ;
    assert!(problem(&[&[(1, feedback), (0, WRITE)]]).contains("both draws to and binds"));
    assert!(problem(&[&[(9, READ), (0, WRITE)]]).contains("another graph"));
}

/// Checks random plans against the definition: between a write and any other use of the same
/// memory lies a chain of barriers, and no resource is overwritten while it is still wanted.
#[test]
fn every_hazard_in_a_random_graph_is_ordered() {
    let mut random = fastrand::Rng::with_seed(5);
    let kinds = [READ, WRITE, Access::GRAPHICS_READ, Access::COPY_READ, Access::COPY_WRITE];
    let resources =
        [output(), output(), buffer(8), buffer(8), buffer(9), image(), image(), image()];
    for schedule in [Schedule::InOrder, Schedule::Overlapped].repeat(500) {
        let mut written = [false; 8];
        let mut random_use = |resource: usize, random: &mut fastrand::Rng| {
            let first = !std::mem::replace(&mut written[resource], true);
            (resource, if first { WRITE } else { kinds[random.usize(..kinds.len())] })
        };
        let passes: Vec<Vec<_>> = (0..12)
            .map(|_| {
                let touched = random.choose_multiple(0..8, 2);
                touched.into_iter().map(|resource| random_use(resource, &mut random)).collect()
            })
            .collect();
        let plan =
            plan_at(&resources, &passes.iter().map(|p| &p[..]).collect::<Vec<_>>(), &[], schedule)
                .unwrap();

        let memory = |resource: usize| plan.slot_of[resource].ok_or(resource);
        let events: Vec<_> = (plan.steps.iter().enumerate())
            .flat_map(|(at, step)| {
                passes[step.pass].iter().map(move |&(r, access)| (at, r, access))
            })
            .collect();
        for (index, &(first, a, earlier)) in events.iter().enumerate() {
            for &(second, b, later) in &events[index + 1..] {
                if memory(a) != memory(b) {
                    continue;
                }
                assert!(a == b || events.iter().all(|&(at, r, _)| r != a || at < second));
                let mut waiting = earlier;
                let mut ordered = (earlier | later).writes().is_empty();
                assert!(ordered || a != b || plan.steps[first].pass < plan.steps[second].pass);
                for Step { barrier, .. } in &plan.steps[first + 1..=second] {
                    if barrier.before.intersects(waiting | Access::ANY) {
                        waiting |= barrier.after;
                        ordered |= barrier.after.contains(later);
                    }
                }
                assert!(ordered, "{passes:?}");
            }
        }
    }
}

#[test]
fn independent_chains_share_their_barriers_even_if_both_add_to_one_total() {
    let total = Use { is_shared: true, ..Use::new(0, WRITE) };
    let chain = |link| [[Use::new(link, WRITE), total], [Use::new(link, READ), total]];
    let uses = [chain(1), chain(2)];
    let passes: Vec<_> = uses.as_flattened().iter().map(|uses| ("pass", &uses[..])).collect();
    let resources = [output(), buffer(4), buffer(4)];
    let plan = Plan::new(&resources, &passes, |_| Queue::Graphics, Schedule::Overlapped).unwrap();
    let steps: Vec<_> =
        plan.steps.iter().map(|step| (step.pass, step.barrier.is_needed())).collect();
    assert_eq!(steps, [(0, false), (2, false), (1, true), (3, false)]);
    assert_eq!(plan.slots.len(), 2);
}
