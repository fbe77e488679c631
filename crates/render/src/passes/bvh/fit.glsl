// Fits one node of a BVH to the boxes of its children.
#include "rays/ray_scene.glsl"

const uint FIT_GROUP = 64;
layout(local_size_x = FIT_GROUP) in;

struct Box {
    vec3 least;
    vec3 greatest;
};

const Box EMPTY_BOX = Box(vec3(3e38), vec3(-3e38));

Box merge(Box a, Box b) {
    return Box(min(a.least, b.least), max(a.greatest, b.greatest));
}

// A box that is not finite holds nothing either.
bool is_empty(Box box) {
    return !(all(lessThanEqual(box.least, box.greatest)) && all(lessThan(abs(box.least) + abs(box.greatest), vec3(INFINITE_DISTANCE))));
}

Box box_of(BvhNode node) {
    return node.step.x > 0.0 ? Box(node.origin, node.origin + 255.0 * node.step) : EMPTY_BOX;
}

BvhNode fit_node(Box boxes[4], uvec4 children) {
    Box whole = EMPTY_BOX;
    [[unroll]] for (int i = 0; i < 4; i++) if (!is_empty(boxes[i])) whole = merge(whole, boxes[i]);
    BvhNode node = BvhNode(vec3(0.0), vec3(0.0), uvec3(NONE), uvec3(0), children);
    if (is_empty(whole)) return node;
    // The margin covers the rounding in a ray's test, and gives a flat box a thickness.
    vec3 size = whole.greatest - whole.least;
    vec3 margin = 3e-7 * (abs(whole.least) + abs(whole.greatest) + max_component(size)) + 1e-5 * size + 1e-30;
    node.origin = whole.least - margin;
    node.step = (size + 2.0 * margin) / 255.0;
    [[unroll]] for (int i = 0; i < 4; i++) {
        if (is_empty(boxes[i])) continue;
        uvec3 least = uvec3(clamp(floor((boxes[i].least - margin - node.origin) / node.step), 0.0, 255.0));
        uvec3 greatest = uvec3(clamp(ceil((boxes[i].greatest + margin - node.origin) / node.step), 0.0, 255.0));
        node.least = bitfieldInsert(node.least, least, 8 * i, 8);
        node.greatest = bitfieldInsert(node.greatest, greatest, 8 * i, 8);
    }
    return node;
}
