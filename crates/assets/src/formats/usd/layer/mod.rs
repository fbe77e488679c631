//! One USD file, as text or as a crate, before any composition.

mod binary;
mod bounds;
mod text;

use std::borrow::Cow;

use openusd::sdf::{self, SpecData, SpecType, Value};

use self::binary::Crate;
use crate::loading::{LoadContext, LoadError, Result};

/// The library keeps each path as a whole string, so long ones would take quadratic memory.
const MAX_PATH_BYTES: usize = 4096;

pub(super) enum Layer {
    Text(sdf::Data),
    Binary(Box<Crate>),
}

/// The fields that a layer has for one prim, property or variant.
#[derive(Clone, Copy)]
pub(super) enum Spec<'a> {
    Text(&'a SpecData),
    /// The index is that of the spec's first field.
    Binary(&'a Crate, usize),
}

/// A value that has not been decoded yet.
#[derive(Clone, Copy)]
pub(super) enum Stored<'a> {
    Text(&'a Value),
    /// The number is the crate's `ValueRep`: a type, flags and an offset.
    Binary(&'a Crate, u64),
}

impl Layer {
    /// Tells the encoding by the contents, since `.usd` stands for both.
    pub fn parse(bytes: Vec<u8>, loading: &LoadContext) -> Result<Self> {
        if bytes.starts_with(openusd::usdc::MAGIC) {
            return Ok(Self::Binary(Crate::open(bytes, loading)?.into()));
        }
        let text = crate::text::decode(&bytes);
        if !text.trim_start().starts_with("#usda") {
            return Err(LoadError::unsupported(
                "it starts with neither \"#usda\" nor \"PXR-USDC\"",
                "Convert it to USD",
            ));
        }
        text::parse(&text, loading).map(Self::Text)
    }

    pub fn spec(&self, path: &str) -> Option<Spec<'_>> {
        match self {
            Self::Text(data) => data.spec(&path.into()).map(Spec::Text),
            Self::Binary(file) => file.first_field(path).map(|first| Spec::Binary(file, first)),
        }
    }

    /// All specs, in no particular order.
    pub fn specs(&self) -> Vec<(&str, SpecType, Spec<'_>)> {
        match self {
            Self::Text(data) => {
                data.iter().map(|(path, spec)| (path.as_str(), spec.ty, Spec::Text(spec))).collect()
            }
            Self::Binary(file) => file.specs().collect(),
        }
    }
}

impl<'a> Spec<'a> {
    pub fn field(self, name: &str) -> Option<Stored<'a>> {
        match self {
            Self::Text(spec) => spec.get(name).map(Stored::Text),
            Self::Binary(file, first) => {
                file.field(first, name).map(|rep| Stored::Binary(file, rep))
            }
        }
    }

    pub fn value(self, name: &str, loading: &LoadContext) -> Result<Option<Cow<'a, Value>>> {
        self.field(name).map(|stored| stored.decode(loading)).transpose()
    }
}

impl<'a> Stored<'a> {
    pub fn decode(self, loading: &LoadContext) -> Result<Cow<'a, Value>> {
        match self {
            Self::Text(value) => Ok(Cow::Borrowed(value)),
            Self::Binary(file, rep) => file.decode(rep, loading).map(Cow::Owned),
        }
    }

    /// The times and values of a `timeSamples` field.
    pub fn samples(self, loading: &LoadContext) -> Result<Vec<(f64, Self)>> {
        let samples: Vec<_> = match self {
            Self::Text(Value::TimeSamples(samples)) => {
                samples.iter().map(|(time, value)| (*time, Self::Text(value))).collect()
            }
            Self::Text(_) => Vec::new(),
            Self::Binary(file, rep) => {
                let samples = file.samples(rep, loading)?.into_iter();
                samples.map(|(time, rep)| (time, Self::Binary(file, rep))).collect()
            }
        };
        loading.reserve(samples.len(), size_of::<f64>(), "time samples")?;
        Ok(samples)
    }

    /// Whether the value is `None`, which hides weaker opinions.
    pub fn is_block(self) -> bool {
        match self {
            Self::Text(value) => value.is_value_block(),
            Self::Binary(_, rep) => bounds::type_of(rep) == bounds::VALUE_BLOCK,
        }
    }

    pub fn is_asset_path(self) -> bool {
        match self {
            Self::Text(value) => value.is_asset_path(),
            Self::Binary(_, rep) => bounds::type_of(rep) == bounds::ASSET_PATH,
        }
    }
}
