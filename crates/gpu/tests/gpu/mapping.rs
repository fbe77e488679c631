//! The CPU's copies to and from mapped buffers, with no wait of the caller's before them.

use crate::support::*;

/// Begins a list that keeps the GPU busy, so that what follows in it cannot have run at once.
fn slow_list(device: &Device) -> CommandList {
    let ballast = Buffer::new(device, "ballast", 32 << 20, Memory::Device).unwrap();
    let mut commands = CommandList::new(device).unwrap();
    commands.barrier(Access::ANY, Access::ANY, &[]).unwrap();
    for word in 0..8 {
        commands.fill_buffer(&ballast, word).unwrap();
        commands.barrier(Access::ANY, Access::ANY, &[]).unwrap();
    }
    commands
}

fn submit(mut commands: CommandList) -> Submission {
    commands.barrier(Access::ANY, Access::ANY | Access::HOST_READ, &[]).unwrap();
    commands.submit().unwrap()
}

#[test]
fn a_read_waits_for_every_command_that_names_its_buffer() {
    with_device(|device| {
        let [a, b] = ["a", "b"].map(|name| Buffer::new(device, name, 8, Memory::Readback).unwrap());
        for index in 0..2 {
            let (mut commands, word) = (slow_list(device), 7 + index as u32);
            commands.fill_buffer(a.slice(..4), word).unwrap();
            commands.fill_buffer(&b, 0).unwrap();
            commands.fill_buffer(a.slice(4..), word).unwrap();
            let submission = submit(commands);
            assert_eq!(a.read::<u32>(4 * index, 1).unwrap(), [word]);
            assert!(device.is_finished(submission).unwrap());
        }
    });
}

#[test]
fn a_write_waits_for_the_copy_that_reads_the_old_value() {
    with_device(|device| {
        let source = Buffer::new(device, "source", 4, Memory::Upload).unwrap();
        let copy = Buffer::new(device, "copy", 4, Memory::Device).unwrap();
        source.write(0, &[1; 4]).unwrap();
        let mut commands = slow_list(device);
        commands.copy_buffer(&source, &copy).unwrap();
        // A list that is only recorded holds nothing up, and sees this write.
        source.write(0, &[2; 4]).unwrap();
        submit(commands);
        source.write(0, &[3; 4]).unwrap();
        assert_eq!(read_back::<u8>(device, &copy), [2; 4]);
    });
}

#[test]
fn a_read_waits_for_a_shader_whose_buffer_is_declared() {
    with_device(|device| {
        let pipeline = kernel("", "result.at[0] = 9;").build(device).unwrap();
        let result = Buffer::new(device, "result", 4, Memory::Readback).unwrap();
        let mut commands = slow_list(device);
        commands.declare_use(&result).unwrap();
        commands.push_constants(&result.address()).unwrap();
        commands.dispatch(&pipeline, &[], [1; 3]).unwrap();
        submit(commands);
        assert_eq!(result.read::<u32>(0, 1).unwrap(), [9]);
    });
}

#[test]
fn threads_that_read_while_others_submit_never_see_half_a_fill() {
    const WORDS: usize = 1 << 18;
    with_device(|device| {
        let [a, b] = ["a", "b"]
            .map(|name| Buffer::new(device, name, 4 * WORDS as u64, Memory::Readback).unwrap());
        let fill = |buffers: [&Buffer; 2], word| {
            let mut commands = CommandList::new(device).unwrap();
            commands.barrier(Access::ANY, Access::COPY_WRITE, &[]).unwrap();
            for buffer in buffers {
                commands.fill_buffer(buffer, word).unwrap();
            }
            submit(commands);
        };
        fill([&a, &b], 0);
        std::thread::scope(|scope| {
            // The two threads name the buffers in opposite orders, which must not deadlock.
            for (buffers, first_word) in [([&a, &b], 100), ([&b, &a], 200)] {
                scope.spawn(move || {
                    for word in first_word..first_word + 40 {
                        fill(buffers, word);
                        let words = buffers[1].read::<u32>(0, WORDS).unwrap();
                        assert!(words[1..] == words[..WORDS - 1]);
                    }
                });
            }
        });
    });
}
