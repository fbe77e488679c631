// A point is a disc that faces the camera, and has one depth. Culling and both rasterizers size it here.
#include "scene/visibility.glsl"

// These shares of the image's height are the greatest radius that spacing gives a point, and the
// radius of a point that has too few neighbours to have a spacing.
const float MAX_POINT_RADIUS = 1.0 / 16.0;
const float LONE_POINT_RADIUS = 1.0 / 400.0;

// Returns a point's radius in pixels, from its `radius` in the world and its clip `w`.
float point_radius_pixels(Views views, uint view, float radius, float w) {
    if (views.at[view].point_size > 0.0) return views.at[view].point_size / 2.0;
    float height = views.at[view].image_size.y;
    precise float pixels = radius > 0.0 ? radius / max(views.at[view].pixel_width * w, 1e-30) : LONE_POINT_RADIUS * height;
    return max(min(pixels, MAX_POINT_RADIUS * height), 0.5);
}

bool has_points(VisibleCluster cluster) {
    return (cluster.bits & VISIBLE_POINTS) != 0;
}

// The centre and the radius are in pixels.
struct PointSprite {
    vec2 center;
    float radius;
    float depth;
    // These are the first and the last pixel that it may cover. They cross if it is out of sight.
    ivec4 box;
};

// A grid of subpixels makes sums exact, so that a point of one pixel never covers two.
#define SNAPPED(pixels) (roundEven((pixels) * 256.0) / 256.0)

// Projects the point that triangle `id` is one half of.
PointSprite load_point(SceneTables scene, Views views, VisibleCluster cluster, uint id) {
    Instance instance = scene.instances.at[cluster.instance];
    vec3 local = uintBitsToFloat(cluster.vertices.at[bitfieldExtract(id, 1, int(TRIANGLE_BITS) - 1)].xyz);
    vec4 clip = clip_position(views.at[cluster.view].clip_from_relative, relative_position(instance, views.at[cluster.view].eye, local));
    vec2 size = vec2(views.at[cluster.view].size);
    precise vec3 ndc = clip.xyz * (1.0 / clip.w);
    precise vec2 center = fma(ndc.xy, size / 2.0, size / 2.0);
    precise float radius = unpack_point_radius(cluster.bits) * abs(instance.signed_scale);

    PointSprite sprite;
    sprite.center = SNAPPED(center);
    sprite.radius = SNAPPED(point_radius_pixels(views, cluster.view, radius, clip.w));
    sprite.depth = min(ndc.z, 1.0);
    vec4 edges = sprite.center.xyxy + vec4(-1.0, -1.0, 1.0, 1.0) * sprite.radius;
    bool is_in_depth = clip.w > 0.0 && clip.z >= 0.0 && clip.z <= clip.w;
    sprite.box = (is_in_depth ? ivec4(clamp(edges + 0.5, vec4(0.0), size.xyxy)) : ivec4(0)) - ivec4(0, 0, 1, 1);
    return sprite;
}

// `pixel` must be in the sprite's box. The smallest discs reach a pixel's corners, so that none is lost.
bool sprite_covers(PointSprite sprite, ivec2 pixel) {
    vec2 offset = vec2(pixel) + 0.5 - sprite.center;
    precise float distance2 = offset.x * offset.x + offset.y * offset.y;
    return distance2 <= max(square(sprite.radius), 0.5);
}

// Returns the half of a point's box that triangle `id` stands for, in clip space.
vec4[3] point_triangle(SceneTables scene, Views views, VisibleCluster cluster, uint id) {
    PointSprite sprite = load_point(scene, views, cluster, id);
    vec4 box = vec4(sprite.box + ivec4(0, 0, 1, 1)) * 2.0 / vec2(views.at[cluster.view].size).xyxy - 1.0;
    if ((id & 1u) != 0) box = box.zwxy;
    return vec4[](vec4(box.xy, sprite.depth, 1.0), vec4(box.xw, sprite.depth, 1.0), vec4(box.zy, sprite.depth, 1.0));
}
