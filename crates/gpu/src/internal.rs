//! What this crate's macros expand to. Nothing here is part of the public interface.

use crate::{FieldType, Fields};

/// Adds a field for [`fields!`](crate::fields), which knows its type only through an accessor.
pub fn with_field<S, T: FieldType>(
    fields: Fields,
    name: &'static str,
    offset: u32,
    _accessor: fn(&S) -> &T,
) -> Fields {
    fields.field::<T>(name, offset)
}
