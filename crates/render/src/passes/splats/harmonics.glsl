// Real spherical harmonics, in the order and with the signs of Kerbl et al., "3D Gaussian Splatting for
// Real-Time Radiance Field Rendering", 2023.
#include "prelude.glsl"

const uint MAX_HARMONICS = 16;

float[MAX_HARMONICS] harmonic_basis(vec3 d) {
    float xx = d.x * d.x, yy = d.y * d.y, zz = d.z * d.z;
    return float[](
        0.28209479,
        -0.48860251 * d.y, 0.48860251 * d.z, -0.48860251 * d.x,
        1.09254843 * d.x * d.y, -1.09254843 * d.y * d.z, 0.31539157 * (2.0 * zz - xx - yy),
        -1.09254843 * d.x * d.z, 0.54627422 * (xx - yy),
        -0.59004359 * d.y * (3.0 * xx - yy), 2.89061144 * d.x * d.y * d.z, -0.45704580 * d.y * (4.0 * zz - xx - yy),
        0.37317633 * d.z * (2.0 * zz - 3.0 * xx - 3.0 * yy), -0.45704580 * d.x * (4.0 * zz - xx - yy),
        1.44530572 * d.z * (xx - yy), -0.59004359 * d.x * (xx - 3.0 * yy));
}

// `packets` hold the red, green and blue of each coefficient in turn, as half floats, and then zeros.
vec3 evaluate_harmonics(WordQuads packets, uint packet_count, vec3 direction) {
    const uint max_packets = 3 * MAX_HARMONICS / 8;
    uvec4 loaded[max_packets];
    [[unroll]] for (uint packet = 0; packet < max_packets; packet++) loaded[packet] = packet < packet_count ? packets.at[min(packet, packet_count - 1)] : uvec4(0);
    float basis[MAX_HARMONICS] = harmonic_basis(direction);
    vec3 sum = vec3(0.5);
    [[unroll]] for (uint i = 0; i < 3 * MAX_HARMONICS; i++) sum[i % 3] += basis[i / 3] * unpackHalf2x16(loaded[i / 8][i / 2 % 4])[i % 2];
    return max(sum, 0.0);
}
