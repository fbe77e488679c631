//! Converts between NumPy's arrays and the engine's values.

use std::collections::BTreeMap;
use std::path::PathBuf;

use numpy::ndarray::{ArrayView2, ArrayViewD, Axis};
use numpy::{
    AllowTypeChange, PyArray1, PyArray2, PyArrayLikeDyn, PyReadonlyArray2, PyReadonlyArrayDyn,
};
use pyo3::prelude::*;
use pyrolith::Image;
use pyrolith::assets::Bounds;
use pyrolith::glam::{DAffine3, DVec3, Vec3};
use pyrolith_batch::dataset::id_extents;
use pyrolith_staging::Space;

use crate::errors::{Result, value_error};

/// Anything that NumPy can make an array of.
pub type ArrayLike<'py, T> = PyArrayLikeDyn<'py, T, AllowTypeChange>;

/// The rows of an array of shape (n, `N`).
pub fn rows<T: Copy, const N: usize>(name: &str, array: ArrayViewD<T>) -> Result<Vec<[T; N]>> {
    if !matches!(array.shape(), [_, width] if *width == N) {
        return Err(value_error(format!(
            "{name} must have the shape (n, {N}), and has {:?}",
            array.shape()
        )));
    }
    Ok(array.iter().copied().collect::<Vec<_>>().as_chunks().0.to_vec())
}

pub fn vector(name: &str, value: [f32; 3]) -> Result<Vec3> {
    let vector = Vec3::from(value);
    if !vector.is_finite() {
        return Err(value_error(format!("{name} must be finite")));
    }
    Ok(vector)
}

pub fn transform(name: &str, array: &ArrayLike<f64>) -> Result<DAffine3> {
    let expected =
        || value_error(format!("{name} must be a finite 4x4 matrix whose last row is 0, 0, 0, 1"));
    match rows(name, array.as_array()).map_err(|_| expected())?[..] {
        [x, y, z] | [x, y, z, [0.0, 0.0, 0.0, 1.0]] => {
            Some(Space::from_rows([x, y, z])).filter(DAffine3::is_finite).ok_or_else(expected)
        }
        _ => Err(expected()),
    }
}

pub fn matrix<'py, const N: usize>(
    py: Python<'py>,
    rows: &[[f64; N]],
) -> Bound<'py, PyArray2<f64>> {
    PyArray2::from_array(py, &ArrayView2::from(rows))
}

/// The least and the greatest corner of `bounds`, moved by `offset`, unless they are empty.
pub fn corners(py: Python<'_>, bounds: Bounds, offset: DVec3) -> Option<Bound<'_, PyArray2<f64>>> {
    let corners = [bounds.min, bounds.max].map(|corner| (corner.as_dvec3() + offset).to_array());
    (!bounds.is_empty()).then(|| matrix(py, &corners))
}

/// Protects a copy of an entity's state, since a write to the copy would be lost in silence.
pub fn read_only<'py, T>(array: Bound<'py, T>) -> Result<Bound<'py, T>> {
    array.as_any().call_method1("setflags", (false,))?;
    Ok(array)
}

pub fn list<'py, T: numpy::Element>(
    py: Python<'py>,
    values: &[T],
) -> Result<Bound<'py, PyArray1<T>>> {
    read_only(PyArray1::from_slice(py, values))
}

/// The size and the RGBA values of a grey, RGB or RGBA array.
pub fn rgba<T: Copy>(array: ArrayViewD<T>, opaque: T) -> Result<([u32; 2], Vec<T>)> {
    let array = if array.ndim() == 2 { array.insert_axis(Axis(2)) } else { array };
    let &[height @ (1..), width @ (1..), channels @ (1 | 3 | 4)] = array.shape() else {
        return Err(value_error(format!(
            "an image must have the shape (h, w), (h, w, 3) or (h, w, 4), and has {:?}",
            array.shape()
        )));
    };
    let values: Vec<_> = array.iter().copied().collect();
    let pixels = values.chunks(channels).flat_map(|pixel| {
        let [r, g, b] = [0, 1, 2].map(|i| pixel[i.min(channels - 1)]);
        [r, g, b, pixel.get(3).copied().unwrap_or(opaque)]
    });
    Ok(([width as u32, height as u32], pixels.collect()))
}

pub fn image(pixels: &Bound<PyAny>) -> Result<Image> {
    let array: PyReadonlyArrayDyn<u8> = pixels.extract().map_err(|_| {
        value_error(
            "an image must be a NumPy array of uint8. Scale floats by 255, and convert them",
        )
    })?;
    let (size, bytes) = rgba(array.as_array(), u8::MAX)?;
    Image::from_rgba(size, bytes).ok_or_else(|| value_error("the image is too large"))
}

#[pyfunction]
pub fn encode_png(py: Python, pixels: &Bound<PyAny>) -> Result<Vec<u8>> {
    let image = image(pixels)?;
    Ok(py.detach(|| image.to_png()))
}

#[pyfunction]
pub fn save_image(py: Python, pixels: &Bound<PyAny>, path: PathBuf) -> Result<()> {
    let extension = path.extension().unwrap_or_default();
    if !["png", "jpg", "jpeg"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return Err(value_error(format!("{path:?} must end in .png or .jpg")));
    }
    let image = image(pixels)?;
    Ok(py.detach(|| image.save(path))?)
}

#[pyfunction]
pub fn boxes(ids: PyReadonlyArray2<u32>) -> BTreeMap<u32, (u32, u32, u32, u32)> {
    let ids = ids.as_array();
    let found = id_extents(&ids.iter().copied().collect::<Vec<_>>(), ids.ncols().max(1) as u32);
    found.into_iter().map(|(id, extent)| (id, extent.bounding_box().into())).collect()
}

pub type Rows<'py, T> = Bound<'py, PyArray2<T>>;

/// An array of the shape `(len, N)`.
pub fn from_rows<T: numpy::Element + Clone, const N: usize>(
    py: Python<'_>,
    rows: Vec<[T; N]>,
) -> Rows<'_, T> {
    PyArray2::from_owned_array(py, numpy::ndarray::Array2::from(rows))
}
