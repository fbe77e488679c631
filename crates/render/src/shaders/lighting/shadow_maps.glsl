// The shadow maps of a batch of views.
#include "common/view.glsl"

struct ShadowMaps {
    Views views;
    Words depths;
    // This is [view, light].
    Words maps_of_light;
    uint lights_per_view;
    // The distance along the camera's axis at which the shadows of suns have faded out.
    float shadow_distance;
    // These bound the error of levels of detail: in texels of a map, and in pixels of the picture.
    float caster_error;
    float receiver_error;
};
