// An instance's transform before the scene's last change.
#include "scene/tables.glsl"

const uint MOVE_GROUP = 128;

struct Motion {
    vec4 world_from_local[3];
    // These are the vertices of the earlier pose, if the pose changed.
    Vertices vertices;
    uint instance;
    // Only a move that is still to be applied uses this.
    float signed_scale;
};
ARRAY(Motions, Motion, 16);
