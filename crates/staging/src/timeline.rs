//! Steps a scene's animations through time, each from the pose that it starts with.

use pyrolith_scene::{AnimationPlayer, Entity, ModelInstance, Scene};

/// How many later poses [`Timeline::any_pose`] samples.
const SAMPLED_POSES: usize = 16;

/// The animation players of a scene, as they are in the first frame.
#[derive(Debug)]
pub struct Timeline {
    /// The time of the first frame. If the players differ, it is the first of their times that is not 0.
    pub(crate) start: f32,
    players: Vec<(Entity, AnimationPlayer)>,
}

impl Timeline {
    /// `start` is the time that the user gave, at which every player then stands.
    pub(crate) fn new(scene: &Scene, start: Option<f32>) -> Self {
        let roots = scene.entities_with::<AnimationPlayer>().into_iter();
        let players: Vec<(_, AnimationPlayer)> =
            roots.filter_map(|root| Some((root, scene.cloned(root)?))).collect();
        let saved =
            players.iter().map(|(_, player)| player.seconds).find(|&seconds| seconds != 0.0);
        Self { start: start.or(saved).unwrap_or(0.0), players }
    }

    /// Poses the scene at `seconds`, and pauses each animation there.
    pub fn seek(&self, scene: &mut Scene, seconds: f32) {
        for (root, player) in &self.players {
            let mut player = player.clone();
            player.seconds = seconds + (player.seconds - self.start);
            player.is_paused = true;
            _ = scene.insert(*root, player);
        }
        scene.update(0.0);
    }

    /// Whether `test` holds for the present pose, or for a sample of the poses from there to the end.
    /// The scene is left in its first pose.
    pub(crate) fn any_pose(&self, scene: &mut Scene, mut test: impl FnMut(&Scene) -> bool) -> bool {
        if test(scene) {
            return true;
        }
        let step = self.remaining_seconds(scene) / SAMPLED_POSES as f32;
        if step <= 0.0 {
            return false;
        }
        let holds = (1..=SAMPLED_POSES).any(|index| {
            self.seek(scene, self.start + index as f32 * step);
            test(scene)
        });
        for (root, player) in &self.players {
            _ = scene.insert(*root, player.clone());
        }
        scene.update(0.0);
        holds
    }

    /// The time from the start until the last animation ends.
    pub(crate) fn remaining_seconds(&self, scene: &Scene) -> f32 {
        let of_player = |(root, player): &(Entity, AnimationPlayer)| {
            let model = scene.get::<ModelInstance>(*root)?.model().get();
            Some(model.animations().get(player.clip)?.duration() - player.seconds)
        };
        self.players.iter().filter_map(of_player).fold(0.0, f32::max)
    }
}
