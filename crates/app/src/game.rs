//! What an application does in each frame.

use crate::Context;

/// What a callback returns. An error closes the window, and [`App::run`](crate::App::run) returns it.
pub type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// The callbacks of a game or a tool. A closure that takes a `&mut Context` is one that only updates.
pub trait Game {
    /// Runs before each frame. Afterwards the scene's animations advance.
    fn update(&mut self, context: &mut Context) -> Outcome;

    /// Runs at a [fixed rate](crate::App::fixed_rate), before `update`: in some frames several
    /// times, and in others not at all. Presses of keys and buttons are therefore for `update`.
    fn fixed_step(&mut self, context: &mut Context) -> Outcome {
        _ = context;
        Ok(())
    }

    /// Lays out the overlay. This may run several times for a frame, so that no click is lost in a
    /// slow frame.
    fn ui(&mut self, context: &mut Context, ui: &mut egui::Ui) -> Outcome {
        _ = (context, ui);
        Ok(())
    }

    /// Whether to close the window when the user asks. A game that refuses can close later with
    /// [`Context::exit`].
    fn may_close(&mut self, context: &mut Context) -> bool {
        _ = context;
        true
    }
}

impl<F: FnMut(&mut Context) -> Outcome> Game for F {
    fn update(&mut self, context: &mut Context) -> Outcome {
        self(context)
    }
}
