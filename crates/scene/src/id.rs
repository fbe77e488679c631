//! The identity that an entity keeps through saving and loading.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Names an entity in a scene file, and so in a component that is saved.
///
/// It is written as `12`, or as `12/3` for a node of the model whose root is `12`. That node
/// keeps its number when the model is exported in another order. Ids grow as entities are spawned,
/// and they order siblings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId {
    pub(crate) number: u64,
    pub(crate) node: Option<u32>,
}

impl EntityId {
    /// The largest id in a file, which leaves room to count on from it.
    const LARGEST: u64 = 1 << 62;

    /// The key of the model's node that the entity was made from, if any. The key is the node's
    /// index until the model changes; [`ModelInstance::nodes`](crate::ModelInstance::nodes) is
    /// always current.
    pub fn node(self) -> Option<usize> {
        self.node.map(|node| node as usize)
    }

    pub(crate) fn of_node(self, node: usize) -> Self {
        Self { node: Some(node as u32), ..self }
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.number)?;
        self.node.map_or(Ok(()), |node| write!(f, "/{node}"))
    }
}

impl fmt::Debug for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EntityId({self})")
    }
}

impl Serialize for EntityId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for EntityId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (number, node) = text.split_once('/').map_or((&*text, None), |(a, b)| (a, Some(b)));
        match (number.parse(), node.map(u32::from_str).transpose()) {
            (Ok(number @ ..Self::LARGEST), Ok(node)) => Ok(Self { number, node }),
            _ => {
                Err(de::Error::custom(format!("{text:?} is not an id such as \"12\" or \"12/3\"")))
            }
        }
    }
}
