// Where an instance was before the scene's last change.
#include "scene/tables.glsl"

const uint MOVE_GROUP = 128;

struct Motion {
    vec4 world_from_local[3];
    // Its earlier pose, if that changed.
    Vertices vertices;
    uint instance;
    // Only for a move that is still to be applied.
    float signed_scale;
};
ARRAY(Motions, Motion, 16);
