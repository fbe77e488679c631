//! Sorts materials into classes by the features that they need, each with its own pipeline.

use crate::shaders::{FEATURE_SHADER_ANISOTROPY, FEATURE_TEXTURES, FEATURE_UNLIT, MAX_CLASSES};

#[derive(Default)]
pub(crate) struct Classes {
    all: Vec<Class>,
}

#[derive(Default)]
pub(crate) struct Class {
    pub features: u32,
    /// The ids of the class's custom shaders.
    pub shaders: Vec<u32>,
}

impl Class {
    /// Whether its materials go beyond glTF's metallic-roughness and unlit models.
    pub fn has_extensions(&self) -> bool {
        self.features & !(FEATURE_TEXTURES | FEATURE_SHADER_ANISOTROPY | FEATURE_UNLIT) != 0
    }
}

static PLAIN: Class = Class { features: 0, shaders: Vec::new() };

impl Classes {
    pub(crate) fn class_for(&mut self, features: u32, shader: Option<u32>) -> u32 {
        let last = MAX_CLASSES as usize - 1;
        let fits = |known: &Class| known.features == features && known.shaders == shader.as_slice();
        let index = self.all.iter().position(fits).unwrap_or_else(|| {
            // With no class left, the last one grows to serve all further materials.
            if self.all.len() <= last {
                self.all.push(Class::default());
            }
            let index = self.all.len() - 1;
            let class = &mut self.all[index];
            class.features |= features;
            class.shaders.extend(shader.filter(|shader| !class.shaders.contains(shader)));
            index
        });
        index as u32
    }

    /// The classes that have a bit in `in_use`. An empty scene has one, to paint the background.
    pub fn in_use(&self, in_use: u32) -> impl Iterator<Item = &Class> {
        let used = (0..).zip(&self.all).filter(move |(index, _)| in_use & 1 << index != 0);
        used.map(|(_, class)| class).chain((in_use == 0).then_some(&PLAIN))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_material_gets_a_class_with_all_of_its_features_and_its_shader() {
        let mut classes = Classes::default();
        let shader = |features: u32| features.is_multiple_of(3).then_some(features + 1);
        let assigned: Vec<_> = (0..100)
            .map(|features| (features, classes.class_for(features, shader(features))))
            .collect();
        assert_eq!(classes.class_for(7, None), 7);
        for (features, index) in assigned {
            let class = &classes.all[index as usize];
            assert!(index < MAX_CLASSES && class.features & features == features);
            assert!(shader(features).is_none_or(|shader| class.shaders.contains(&shader)));
        }
    }
}
