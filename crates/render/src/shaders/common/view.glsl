// A view: a camera, and the instances, lights and environment that it sees.
#include "prelude.glsl"

const uint VIEW_IS_ORTHOGRAPHIC = 1;
// The view draws back faces. In perspective it spares an instance around the eye, so that a light
// shines out of its bulb.
const uint VIEW_SEES_BACK_FACES = 2;

// A run of the table of lights: directional ones, the others with no range, then those with one.
struct LightRange {
    uint first;
    uint directional_count;
    // This includes the directional lights.
    uint unranged_count;
    uint count;
};

// `cdf` holds the marginal distribution of the rows, and then the conditional one of each row.
struct EnvironmentCdf {
    Cdf cdf;
    uvec2 size;
};

struct EnvironmentMaps {
    // The panorama is equirectangular and unfiltered.
    uint panorama;
    // Each level of the cube is prefiltered for a greater roughness.
    uint cube;
    // This cube is prefiltered with a cosine. The other's last level is too coarse for that, and errs by several per cent.
    uint diffuse_cube;
    // The cubes hold radiance divided by this, which keeps them within the range of half floats.
    float brightness;
    uint linear_sampler;
    // These are the cosine and the sine of its rotation about +Y.
    vec2 rotation;
    // This is a factor on the panorama. The brightness has it already.
    float intensity;
    // What a texel has above this is the sun, which is a light of its own, and is in neither the cubes nor the CDF.
    float ceiling;
    uvec3 padding;
    // This is null until rays need it.
    EnvironmentCdf distribution;
};

// Clip space is Vulkan's, with y down. Depth is reversed: 1 at the near plane, and 0 far away.
struct View {
    // The rows of the matrix. "Relative" is world space with the eye at the origin.
    vec4 clip_from_relative[4];
    // The frustum's planes, with unit normals that point inwards.
    vec4 planes[6];
    vec3 eye;
    uint flags;
    vec3 forward;
    // The width of a pixel in the world, where clip w is 1.
    float pixel_width;
    uvec2 size;
    // The view's place in the buffers and in the array images of its batch.
    uint first_pixel;
    uint layer;

    // These lead from the axis to the view's corner, and from one pixel to the next, where clip w is 1.
    vec3 to_corner;
    float near;
    vec3 per_x;
    float far;
    vec3 per_y;
    // It is not above 0 if there is no ground to see.
    float height_above_ground;
    // The view may be one tile of a larger image.
    ivec2 crop_origin;
    uvec2 image_size;

    uint first_instance;
    uint instance_count;
    // The start and the length of the stretch of the axis that the light grid's slices divide.
    vec2 light_slices;
    LightRange lights;
    EnvironmentMaps environment;
    // The least and the greatest distance of the instances along the axis, and their box's diagonal.
    vec2 depth_range;
    float scene_diagonal;
    // One more than the index of the light that the camera carries, which needs no shadows, or else 0.
    uint headlight;
    // A finer shadow map stands in for this rectangle of a cascade: its least and greatest clip x and y.
    vec4 hole;
    // The width of all points in pixels, or 0 if their spacing sizes them.
    float point_size;
    uvec3 padding;
};
CONSTANT_ARRAY(Views, View, 16);

// The views that one dispatch covers. Its z is the view, and its results are [view, row, column].
struct ViewBatch {
    Views views;
    uvec2 size;
};

View view_at(ViewBatch batch, uint index) {
    View view = batch.views.at[index];
    // The row has these too. Deriving them lets the first read of a pixel start without it.
    view.size = batch.size;
    view.first_pixel = index * batch.size.x * batch.size.y;
    view.layer = index;
    return view;
}

bool is_inside(View view, uvec2 pixel) {
    return all(lessThan(pixel, view.size));
}

uint pixel_index(View view, uvec2 pixel) {
    return view.first_pixel + pixel.y * view.size.x + pixel.x;
}

ivec2 clamp_to_view(View view, ivec2 pixel) {
    return clamp(pixel, ivec2(0), ivec2(view.size) - 1);
}

vec4 clip_position(vec4 rows[4], vec3 relative) {
    return vec4(
        affine_dot(rows[0], relative), affine_dot(rows[1], relative),
        affine_dot(rows[2], relative), affine_dot(rows[3], relative));
}
