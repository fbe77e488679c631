// A ribbon of paint with golden edges, wound around the mesh.

uniform vec3 color = vec3(0.8, 0.02, 0.02);
uniform float turns = 4.0;

// 0 in the middle of the ribbon, and 1 in the middle of the gap.
float across(Spot spot) {
    return abs(2.0 * fract(spot.uv.y * turns + spot.uv.x) - 1.0);
}

float coverage(Spot spot) {
    return float(across(spot) < 0.65);
}

void surface(Spot spot, inout Surface s) {
    s.metallic = float(across(spot) > 0.5);
    s.base_color = mix(color, vec3(1.0, 0.77, 0.34), s.metallic);
    s.roughness = 0.35;
}
