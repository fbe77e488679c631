// One instance's morph weights and joints, and where its posed geometry goes.
#include "scene/tables.glsl"

const uint DEFORM_GROUP = 256;

struct Influence {
    uint joint;
    float weight;
};
CONSTANT_ARRAY(Influences, Influence, 8);
CONSTANT_ARRAY(Displacements, vec3, 4);
CONSTANT_ARRAY(ColorDisplacements, vec4, 16);

// An address is null where the target leaves that attribute alone.
struct Morph {
    Displacements positions;
    Displacements normals;
    Displacements tangents;
    ColorDisplacements colors;
    // For each vertex, one for each set.
    Uvs uvs;
    float weight;
    uint padding;
};
CONSTANT_ARRAY(Morphs, Morph, 16);

struct Joint {
    // Rows.
    vec4 local_from_bind[3];
};
CONSTANT_ARRAY(Joints, Joint, 16);

struct Pose {
    Geometry rest;
    // It has the rest geometry's triangles, and its coordinates and colours unless targets move those.
    Geometry posed;
    WordQuads previous_vertices;
    // `influence_count` for each vertex.
    Influences influences;
    uint influence_count;
    uint first_joint;
    uint joint_count;
    uint first_morph;
    uint morph_count;
    // The clusters of the poses before it.
    uint first_group;
    uvec2 padding;
};
CONSTANT_ARRAY(Poses, Pose, 16);
