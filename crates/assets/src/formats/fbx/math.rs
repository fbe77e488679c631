//! ufbx's vectors and properties, as glam's types and plain numbers.

use glam::{DAffine3, DQuat, DVec3, DVec4};

pub(super) fn vector(v: ufbx::Vec3) -> DVec3 {
    DVec3::new(v.x, v.y, v.z)
}

pub(super) fn vector4(v: ufbx::Vec4) -> DVec4 {
    DVec4::new(v.x, v.y, v.z, v.w)
}

pub(super) fn quaternion(q: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(q.x, q.y, q.z, q.w)
}

pub(super) fn affine(m: &ufbx::Matrix) -> DAffine3 {
    DAffine3::from_cols_array(&[
        m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23,
    ])
}

/// The numbers of an element's property, or of the file's template for such elements.
pub(super) fn property(element: &ufbx::Element, name: &str) -> Option<DVec4> {
    let value = vector4(ufbx::find_prop(&element.props, name)?.value_vec4);
    value.as_vec4().is_finite().then_some(value)
}

pub(super) fn number(element: &ufbx::Element, name: &str) -> Option<f64> {
    property(element, name).map(|value| value.x)
}
