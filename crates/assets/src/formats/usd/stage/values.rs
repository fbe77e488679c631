//! Converts values to the types that they are wanted in, whatever precision they were written with.

use std::slice::from_ref as one;

use bytemuck::Pod;
use glam::{DAffine3, DMat4, DQuat, DVec3, Vec2, Vec3, Vec4};
use openusd::gf::f16;
use openusd::sdf::Value;

/// A type that a value can be read as.
pub(in super::super) trait Data: Sized {
    fn from_value(value: &Value) -> Option<Self>;

    /// The value a share of the way to `next`. Most types hold still.
    fn interpolate(self, _next: Self, _share: f64) -> Self {
        self
    }

    /// Roughly the memory that the value takes.
    fn bytes(&self) -> usize {
        size_of::<Self>()
    }
}

/// A number or a tuple of numbers, which can be read alone or as an array.
pub(in super::super) trait Element: Copy {
    /// `numbers` is never empty.
    fn from_numbers(numbers: &[f64]) -> Self;

    fn mix(self, _next: Self, _share: f64) -> Self {
        self
    }
}

impl<T: Element> Data for T {
    fn from_value(value: &Value) -> Option<Self> {
        Vec::from_value(value)?.first().copied()
    }

    fn interpolate(self, next: Self, share: f64) -> Self {
        self.mix(next, share)
    }
}

impl<T: Element> Data for Vec<T> {
    fn from_value(value: &Value) -> Option<Self> {
        macro_rules! convert {
            ($($single:ident $array:ident: $number:ty, $width:literal;)*) => {
                match value {
                    $(Value::$single(item) => tuples::<_, $number, $width, T>(one(item)),
                    Value::$array(items) => tuples::<_, $number, $width, T>(items),)*
                    Value::Bool(flag) => tuples::<_, u8, 1, T>(&[u8::from(*flag)]),
                    Value::Token(word) => tuples::<_, u8, 1, T>(&[u8::from(word.as_str().parse::<bool>().ok()?)]),
                    Value::Int64(number) => integers(one(number)),
                    Value::Int64Vec(numbers) => integers(numbers),
                    Value::Int64ListOp(edit) => {
                        let lists = [&edit.explicit_items, &edit.prepended_items, &edit.added_items, &edit.appended_items];
                        lists.into_iter().flat_map(|list| integers(list)).collect()
                    }
                    Value::ValueVec(empty) if empty.is_empty() => Vec::new(),
                    _ => return None,
                }
            };
        }
        Some(convert! {
            Uchar UcharVec: u8, 1;
            Int IntVec: i32, 1;
            Uint UintVec: u32, 1;
            Half HalfVec: f16, 1;
            Float FloatVec: f32, 1;
            Double DoubleVec: f64, 1;
            Vec2h Vec2hVec: f16, 2;
            Vec2f Vec2fVec: f32, 2;
            Vec2d Vec2dVec: f64, 2;
            Vec3h Vec3hVec: f16, 3;
            Vec3f Vec3fVec: f32, 3;
            Vec3d Vec3dVec: f64, 3;
            Vec4h Vec4hVec: f16, 4;
            Vec4f Vec4fVec: f32, 4;
            Vec4d Vec4dVec: f64, 4;
            Quath QuathVec: f16, 4;
            Quatf QuatfVec: f32, 4;
            Quatd QuatdVec: f64, 4;
            Matrix4d Matrix4dVec: f64, 16;
        })
    }

    fn interpolate(mut self, next: Self, share: f64) -> Self {
        if self.len() == next.len() {
            self.iter_mut().zip(next).for_each(|(item, next)| *item = item.mix(next, share));
        }
        self
    }

    fn bytes(&self) -> usize {
        size_of_val(&self[..])
    }
}

fn tuples<Item: Pod, Number: Pod + Into<f64>, const WIDTH: usize, T: Element>(
    items: &[Item],
) -> Vec<T> {
    let (tuples, _) = bytemuck::cast_slice::<Item, Number>(items).as_chunks::<WIDTH>();
    tuples.iter().map(|tuple| T::from_numbers(&tuple.map(Into::into))).collect()
}

fn integers<T: Element>(numbers: &[i64]) -> Vec<T> {
    numbers.iter().map(|&number| T::from_numbers(&[number as f64])).collect()
}

/// A single number stands for each component, and a missing alpha is 1.
#[inline]
fn padded<const N: usize>(numbers: &[f64]) -> [f64; N] {
    let missing = if let [only] = numbers { *only } else { 1.0 };
    std::array::from_fn(|i| numbers.get(i).copied().unwrap_or(missing))
}

macro_rules! elements {
    ($($type:ty: |$numbers:ident| $convert:expr $(, |$a:ident, $b:ident, $share:ident| $mix:expr)?;)*) => {$(
        impl Element for $type {
            #[inline]
            fn from_numbers($numbers: &[f64]) -> Self {
                $convert
            }

            $(fn mix(self, $b: Self, $share: f64) -> Self {
                let $a = self;
                $mix
            })?
        }
    )*};
}

elements! {
    bool: |n| n[0] != 0.0;
    i64: |n| n[0] as i64;
    // A negative index becomes one that is out of range.
    u32: |n| n[0] as i64 as u32;
    f32: |n| n[0] as f32, |a, b, share| a + (b - a) * share as f32;
    f64: |n| n[0], |a, b, share| a + (b - a) * share;
    Vec2: |n| padded(n).map(|x| x as f32).into(), |a, b, share| a.lerp(b, share as f32);
    Vec3: |n| padded(n).map(|x| x as f32).into(), |a, b, share| a.lerp(b, share as f32);
    Vec4: |n| padded(n).map(|x| x as f32).into(), |a, b, share| a.lerp(b, share as f32);
    DVec3: |n| padded(n).into(), |a, b, share| a.lerp(b, share);
    DQuat: |n| rotation(padded(n)), |a, b, share| a.slerp(b, share);
    // USD's rows, which multiply from the right, are glam's columns.
    DAffine3: |n| DAffine3::from_mat4(DMat4::from_cols_array(&padded(n))),
        |a, b, share| DAffine3::from_mat4(DMat4::from(a) * (1.0 - share) + DMat4::from(b) * share);
}

fn rotation([w, x, y, z]: [f64; 4]) -> DQuat {
    DQuat::from_vec4(glam::DVec4::new(x, y, z, w).normalize_or(glam::DVec4::W))
}

impl Data for String {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Some(text.clone()),
            Value::Token(token) => Some(token.as_str().into()),
            Value::AssetPath(path) => Some(path.as_str().into()),
            _ => None,
        }
    }

    fn bytes(&self) -> usize {
        self.len()
    }
}

impl Data for Vec<String> {
    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::StringVec(texts) => Some(texts.clone()),
            Value::TokenVec(tokens) => {
                Some(tokens.iter().map(|token| token.as_str().into()).collect())
            }
            _ => None,
        }
    }

    fn bytes(&self) -> usize {
        self.iter().map(|text| 1 + text.len()).sum()
    }
}
