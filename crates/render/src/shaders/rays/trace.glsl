// The one function that finds what a ray meets. It traverses the BVH in compute.
#include "common/random.glsl"
#include "lighting/options.glsl"
#include "rays/hit.glsl"
#include "scene/surface.glsl"

// The ray ends at whatever it finds first, which need not be the nearest.
const uint RAY_ANY_HIT = 1;
// It passes the back of a single-sided face.
const uint RAY_CULLS_BACK_FACES = 2;
// It goes straight through glass, and takes its tint.
const uint RAY_PASSES_GLASS = 4;

struct Hit {
    // This is NONE for a miss.
    uint instance;
    uint triangle;
    vec2 barycentrics;
    float t;
    // This is the transmittance of the glass that the ray has passed.
    vec3 transmittance;
};

// How many rays this thread has traced.
uint ray_count = 0;

// Alpha-tests a candidate, stochastically where its surface is blended.
bool stops_ray(RayScene scene, uint instance, uint number, vec2 barycentrics, vec3 direction, uint flags, uint seed, inout vec3 transmittance) {
    Triangle triangle = traced_triangle(scene, instance, number);
    Barycentrics at = unfiltered_barycentrics(barycentric(barycentrics));
    if (coverage(triangle, at) <= to_unit_float(hash(seed ^ hash(instance + hash(number))))) return false;
    if (!HAS_FEATURE(FEATURE_TRANSMISSION) || (flags & RAY_PASSES_GLASS) == 0 || triangle.material.row.transmission == 0.0) return true;
    Surface s = evaluate_material(triangle, at, shading_frame_at(triangle, at, -direction), -direction);
    vec3 tint = triangle.material.row.thickness > 0.0 ? sqrt(max(s.base_color, 0.0)) * sqrt(s.attenuation) : s.base_color;
    transmittance *= tint * s.transmission * (1.0 - s.metallic) * (1.0 - s.f0);
    return !(max_component(transmittance) > 0.0);
}

void order_by_distance(inout float near, inout float far, inout uint near_child, inout uint far_child) {
    bool swaps = far < near;
    uvec2 children = swaps ? uvec2(far_child, near_child) : uvec2(near_child, far_child);
    vec2 distances = vec2(min(near, far), max(near, far));
    near = distances.x;
    far = distances.y;
    near_child = children.x;
    far_child = children.y;
}

// `seed` decides which blended surfaces stop the ray.
Hit trace(RayScene scene, Ray ray, uint flags, uint seed) {
    ray_count++;
    Hit hit = Hit(NONE, 0, vec2(0.0), ray.t_max, vec3(1.0));
    // A ray that is not finite would be inside every box.
    if (!(dot(ray.direction, ray.direction) > 0.5 && dot(abs(ray.origin), vec3(1.0)) < INFINITE_DISTANCE)) return hit;

    // Each level of both trees leaves at most three children on the stack. Two marks look like leaves.
    const uint DONE = NONE, LEAVES_INSTANCE = NONE - 1;
    uint stack[6 * BVH_MAX_DEPTH + 2], top = 0, child = 0, target = NONE;
    stack[top++] = DONE;
    BvhNodes nodes = scene.tlas_nodes;
    vec3 origin = ray.origin, direction = ray.direction, inverse_direction = safe_inverse(direction);
    // Each turn takes one node and then perhaps one leaf. Letting threads wait for each other's leaves is a third slower.
    while (child != DONE) {
        if (child < BVH_LEAF) {
            uvec4 next;
            vec4 t = intersect_children(nodes.at[child], origin, inverse_direction, hit.t, next);
            t = mix(t, vec4(3e38), equal(next, uvec4(NONE)));
            order_by_distance(t.x, t.y, next.x, next.y);
            order_by_distance(t.z, t.w, next.z, next.w);
            order_by_distance(t.x, t.z, next.x, next.z);
            order_by_distance(t.y, t.w, next.y, next.w);
            order_by_distance(t.y, t.z, next.y, next.z);
            if (next.w != NONE) stack[top++] = next.w;
            if (next.z != NONE) stack[top++] = next.z;
            if (next.y != NONE) stack[top++] = next.y;
            child = next.x != NONE ? next.x : stack[--top];
        }
        if (child < BVH_LEAF || child == DONE) continue;
        uint first = child & BVH_FIRST_MASK;
        if (child == LEAVES_INSTANCE) {
            nodes = scene.tlas_nodes;
            target = NONE;
            origin = ray.origin;
            direction = ray.direction;
            inverse_direction = safe_inverse(direction);
        } else if (target == NONE) {
            TlasLeaf leaf = scene.tlas_leaves.at[min(first, scene.leaves_per_world - 1)];
            vec4 rows[3] = leaf.local_from_world;
            mat3 local_from_world = mat3(rows[0].xyz, rows[1].xyz, rows[2].xyz);
            nodes = leaf.blas;
            target = leaf.target;
            origin = (ray.origin - vec3(rows[0].w, rows[1].w, rows[2].w)) * local_from_world;
            direction = ray.direction * local_from_world;
            inverse_direction = safe_inverse(direction);
            stack[top++] = LEAVES_INSTANCE;
            stack[top++] = 0;
        } else {
            mat3 shear = ray_shear(direction);
            for (uint index = first + bitfieldExtract(child, int(BVH_COUNT_SHIFT), 2); index >= first; index--) {
                BvhTriangle triangle = BvhTriangles(nodes).at[index];
                bool is_back;
                vec3 found = intersect_triangle(triangle, origin, shear, is_back);
                if (!(found.z > 0.0 && found.z < hit.t)) continue;
                uint owner = target == TARGET_IS_MERGED ? scene.members.at[triangle.member] : target, instance = owner & TARGET_SLOT_MASK;
                if (owner == NONE) continue;
                if ((flags & RAY_CULLS_BACK_FACES) != 0 && (owner & TARGET_IS_DOUBLE_SIDED) == 0 && is_back != ((owner & TARGET_IS_MIRRORED) != 0)) continue;
                if (HAS_OPTION(OPTION_ALPHA_TEST) && (owner & TARGET_NEEDS_ALPHA_TEST) != 0
                    && !stops_ray(scene, instance, triangle.number, found.xy, ray.direction, flags, seed, hit.transmittance)) continue;
                hit = Hit(instance, triangle.number, found.xy, found.z, hit.transmittance);
            }
            if ((flags & RAY_ANY_HIT) != 0 && hit.instance != NONE) break;
        }
        child = stack[--top];
    }
    return hit;
}

// No path can find a punctual light by itself, so its shadow ray `passes_glass`, which would cast a black shadow otherwise.
vec3 shadow_ray_transmittance(RayScene scene, Ray ray, bool passes_glass, Sampler rng) {
    Hit hit = trace(scene, ray, RAY_ANY_HIT | (passes_glass ? RAY_PASSES_GLASS : 0), random_bits(rng));
    return hit.instance == NONE ? hit.transmittance : vec3(0.0);
}
