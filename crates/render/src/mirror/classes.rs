//! Sorts materials into classes by the features that they need, each with its own pipeline.

use crate::shaders::MAX_CLASSES;

#[derive(Default)]
pub(crate) struct Classes {
    /// Each class's features.
    features: Vec<u32>,
}

impl Classes {
    pub(super) fn class_for(&mut self, features: u32) -> u32 {
        let last = MAX_CLASSES as usize - 1;
        let class =
            self.features.iter().position(|&known| known == features).unwrap_or_else(|| {
                // With no class left, the last one grows to serve all comers.
                if self.features.len() <= last {
                    self.features.push(0);
                }
                let class = self.features.len() - 1;
                self.features[class] |= features;
                class
            });
        class as u32
    }

    /// The features of each class that has a bit in `in_use`. An empty scene has one, to paint the background.
    pub fn features_of(&self, in_use: u32) -> Vec<u32> {
        let used = (0..).zip(&self.features).filter(|(class, _)| in_use & 1 << class != 0);
        let mut features: Vec<_> = used.map(|(_, &features)| features).collect();
        features.resize(features.len().max(1), 0);
        features
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_material_gets_a_class_with_all_of_its_features() {
        let mut classes = Classes::default();
        let assigned: Vec<_> =
            (0..100).map(|features| (features, classes.class_for(features))).collect();
        assert_eq!(classes.class_for(7), 7);
        for (features, class) in assigned {
            assert!(class < MAX_CLASSES && classes.features[class as usize] & features == features);
        }
    }
}
