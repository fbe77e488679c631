//! Steps a scene's animations through time, each from the pose that it has at the start.

use pyrolith::scene::{AnimationPlayer, ModelInstance};
use pyrolith::{Entity, Scene};

pub struct Timeline {
    /// The time of the first frame. Where the players differ, it is that of the first that has begun.
    pub start: f32,
    players: Vec<(Entity, AnimationPlayer)>,
}

impl Timeline {
    /// `start` is the time that was asked for, which every player has.
    pub fn new(scene: &Scene, start: Option<f32>) -> Self {
        let roots = scene.entities_with::<AnimationPlayer>().into_iter();
        let players: Vec<(_, AnimationPlayer)> =
            roots.filter_map(|root| Some((root, scene.cloned(root)?))).collect();
        let saved =
            players.iter().map(|(_, player)| player.seconds).find(|&seconds| seconds != 0.0);
        Self { start: start.or(saved).unwrap_or(0.0), players }
    }

    /// Holds each animation as it is at `seconds`.
    pub fn seek(&self, scene: &mut Scene, seconds: f32) {
        for (root, player) in &self.players {
            let mut player = player.clone();
            (player.seconds, player.is_paused) = (seconds + (player.seconds - self.start), true);
            _ = scene.insert(*root, player);
        }
        scene.update(0.0);
    }

    /// Looks at the scene as it is, and then at poses from there to the end, until `look` returns true.
    pub fn any_pose(&self, scene: &mut Scene, mut look: impl FnMut(&Scene) -> bool) -> bool {
        const POSES: usize = 16;
        let is_found = look(scene);
        let step = self.remaining(scene) / POSES as f32;
        if is_found || step <= 0.0 {
            return is_found;
        }
        let is_found = (1..=POSES).any(|index| {
            self.seek(scene, self.start + index as f32 * step);
            look(scene)
        });
        self.players.iter().for_each(|(root, player)| _ = scene.insert(*root, player.clone()));
        scene.update(0.0);
        is_found
    }

    /// The seconds from the start until the last animation has ended.
    pub fn remaining(&self, scene: &Scene) -> f32 {
        let of_player = |(root, player): &(Entity, AnimationPlayer)| {
            let model = scene.get::<ModelInstance>(*root)?.model().get();
            Some(model.animations().get(player.clip)?.duration() - player.seconds)
        };
        self.players.iter().filter_map(of_player).fold(0.0, f32::max)
    }
}
