//! Reads USDC, the crate format. Values are decoded when they are asked for.

use std::cell::RefCell;
use std::io::Cursor;
use std::mem::take;
use std::rc::Rc;

use openusd::sdf::{SpecType, Value};
use openusd::usdc::CrateFile;
use rustc_hash::FxHashMap;

use super::Spec;
use super::bounds::{self, Reader, ValueCheck};
use crate::loading::{LoadContext, LoadError, Result, broken};

/// Where the header has the minor version.
const MINOR_VERSION: usize = 9;
/// No schema gives a spec nearly so many fields, and each look-up scans them.
const MAX_FIELDS: usize = 256;

#[derive(Clone)]
pub(super) struct SharedBytes(Rc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub(in super::super) struct Crate {
    bytes: SharedBytes,
    file: RefCell<CrateFile<Cursor<SharedBytes>>>,
    /// The type and the first field of each spec, by its path.
    specs: FxHashMap<String, (SpecType, usize)>,
}

impl Crate {
    pub(super) fn open(mut bytes: Vec<u8>, loading: &LoadContext) -> Result<Self> {
        match bytes.get_mut(MINOR_VERSION) {
            Some(0..4) => {
                let cause = "it is a USDC file from before version 0.4";
                return Err(LoadError::unsupported(cause, "Save it again with usdcat"));
            }
            // These versions add only kinds of value, each of which is refused where it is used.
            Some(minor @ 13..=14) => *minor = 12,
            _ => {}
        }
        bounds::check_sections(&bytes, loading)?;
        let bytes = SharedBytes(bytes.into());
        let mut file = CrateFile::open(Cursor::new(bytes.clone())).map_err(bounds::damaged)?;
        file.validate().map_err(bounds::damaged)?;
        let mut specs = FxHashMap::default();
        let mut is_taken = vec![false; file.paths.len()];
        specs.reserve(file.specs.len());
        for spec in take(&mut file.specs) {
            if !std::mem::replace(&mut is_taken[spec.path_index], true) {
                let path = file.paths[spec.path_index].as_str().to_owned();
                specs.insert(path, (spec.spec_type, spec.fieldset_index));
            }
        }
        Ok(Self { bytes, file: file.into(), specs })
    }

    pub(super) fn first_field(&self, path: &str) -> Option<usize> {
        self.specs.get(path).map(|&(_, first)| first)
    }

    pub(super) fn specs(&self) -> impl Iterator<Item = (&str, SpecType, Spec<'_>)> {
        let specs = self.specs.iter();
        specs.map(|(path, &(kind, first))| (path.as_str(), kind, Spec::Binary(self, first)))
    }

    pub(super) fn field(&self, first: usize, name: &str) -> Option<u64> {
        let name = if name == "propertyChildren" { "properties" } else { name };
        let file = self.file.borrow();
        let indices = file.fieldsets[first..].iter().take(MAX_FIELDS).map_while(|&index| index);
        let mut fields = indices.map(|index| &file.fields[index]);
        fields.find(|field| file.tokens[field.token_index] == name).map(|field| field.value_rep.0)
    }

    pub(super) fn decode(&self, rep: u64, loading: &LoadContext) -> Result<Value> {
        // The library would look for an empty array's length at the start of the file.
        if bounds::is_empty_array(rep) {
            return Ok(Value::ValueVec(Vec::new()));
        }
        let mut file = self.file.borrow_mut();
        ValueCheck { bytes: self.bytes.as_ref(), file: &file, loading }.value(rep, 0)?;
        file.value(bytemuck::cast(rep)).map_err(bounds::damaged)
    }

    /// The times and the undecoded values of a `timeSamples` field. The library would decode all.
    pub(super) fn samples(&self, rep: u64, loading: &LoadContext) -> Result<Vec<(f64, u64)>> {
        if bounds::type_of(rep) != bounds::TIME_SAMPLES {
            return Ok(Vec::new());
        }
        let mut reader = Reader::at(self.bytes.as_ref(), bounds::payload_of(rep));
        let times_rep = reader.jump()?.number::<8>()?;
        let times = if bounds::type_of(times_rep) == bounds::DOUBLE_VECTOR {
            let bits =
                Reader::at(self.bytes.as_ref(), bounds::payload_of(times_rep)).list::<8>()?;
            bits.map(f64::from_bits).collect()
        } else {
            self.decode(times_rep, loading)?.try_as_double_vec().unwrap_or_default()
        };
        let reps = reader.jump()?.list::<8>()?;
        if reps.len() != times.len() {
            return Err(broken!("{} time samples have {} times", reps.len(), times.len()));
        }
        Ok(times.into_iter().zip(reps).collect())
    }
}
