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
    // Each vertex has one displacement for each set.
    Uvs uvs;
    float weight;
    uint padding;
};
CONSTANT_ARRAY(Morphs, Morph, 16);

struct Joint {
    // These are the rows of the matrix.
    vec4 local_from_bind[3];
};
CONSTANT_ARRAY(Joints, Joint, 16);

struct Pose {
    Geometry rest;
    // The posed geometry shares the rest geometry's triangles, and any attribute that no target moves.
    Geometry posed;
    WordQuads previous_vertices;
    // Each vertex has `influence_count` of these.
    Influences influences;
    uint influence_count;
    uint first_joint;
    uint joint_count;
    uint first_morph;
    uint morph_count;
    // This counts the clusters of the poses before this one.
    uint first_group;
    uvec2 padding;
};
CONSTANT_ARRAY(Poses, Pose, 16);
