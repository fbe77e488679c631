// How much light a surface sends to the eye. The parameters must hold `scene`, `view` and `ambient`.

// Below this, the highlight of a punctual light is smaller than a pixel and outgrows a half float.
const float MIN_ROUGHNESS = 0.045;

// GGX with height-correlated masking, over Lambert: appendix B of the glTF 2.0 specification.
vec3 reflected(Surface s, vec3 f0, vec3 to_eye, vec3 to_light) {
    float n_dot_l = dot(s.normal, to_light);
    if (n_dot_l <= 0.0) return vec3(0.0);
    vec3 halfway = normalize_or(to_eye + to_light, s.normal);
    float n_dot_v = abs(dot(s.normal, to_eye));
    float alpha2 = square(square(max(s.roughness, MIN_ROUGHNESS)));
    float distribution = alpha2 / (PI * square(square(dot(s.normal, halfway)) * (alpha2 - 1.0) + 1.0));
    float visibility = 0.5 / (n_dot_l * sqrt(square(n_dot_v) * (1.0 - alpha2) + alpha2)
        + n_dot_v * sqrt(square(n_dot_l) * (1.0 - alpha2) + alpha2));
    vec3 fresnel = mix(f0, vec3(1.0), pow(saturate(1.0 - dot(to_eye, halfway)), 5.0));
    vec3 diffuse = (1.0 - fresnel) * s.base_color * (1.0 - s.metallic) / PI;
    return (diffuse + fresnel * distribution * visibility) * n_dot_l;
}

// A sky over a darker ground. `sharpness` is 1 for a mirror and 0 for a matt surface.
vec3 ambient_light(vec3 direction, float sharpness) {
    float sky = saturate(0.5 + 0.5 * direction.y * (1.0 + 4.0 * sharpness));
    return ambient * mix(vec3(0.30, 0.28, 0.26), vec3(0.95, 1.0, 1.05), sky);
}

vec3 radiance(Surface s, vec3 relative, vec3 to_eye) {
    vec3 f0 = mix(vec3(0.04), s.base_color, s.metallic);
    float grazing = pow(saturate(1.0 - abs(dot(s.normal, to_eye))), 5.0);
    vec3 specular = mix(f0, max(vec3(1.0 - s.roughness), f0), grazing);
    vec3 sum = s.emissive + s.occlusion * (
        specular * ambient_light(reflect(-to_eye, s.normal), square(1.0 - s.roughness))
        + (1.0 - specular) * s.base_color * (1.0 - s.metallic) * ambient_light(s.normal, 0.0));

    for (uint i = 0; i < scene.directional_light_count; i++) {
        sum += scene.lights.at[i].intensity * reflected(s, f0, to_eye, -scene.lights.at[i].direction);
    }
    // The falloff that KHR_lights_punctual recommends.
    for (uint i = scene.directional_light_count; i < scene.light_count; i++) {
        vec3 offset = scene.lights.at[i].position - view.eye - relative;
        float distance2 = max(dot(offset, offset), 1e-12);
        float window = 1.0 - square(distance2 * scene.lights.at[i].inverse_range2);
        if (window <= 0.0) continue;
        Light light = scene.lights.at[i];
        vec3 to_light = offset * inversesqrt(distance2);
        float cone = square(saturate(light.cone_offset - dot(light.direction, to_light) * light.cone_scale));
        sum += light.intensity * (window * cone / distance2) * reflected(s, f0, to_eye, to_light);
    }
    return sum;
}
