#version 460
// The arguments of one draw for all lists of chunks, which lie one after the other.
#include "scene/visibility.glsl"

layout(local_size_x = 1) in;

PARAMETERS CountVertices {
    IndirectWorkPointer work;
    WordQuads arguments;
};

void main() {
    uint count = 0;
    for (uint list = 0; list < LIST_COUNT; list++) count += work.value.lists[list].draw.x;
    arguments.at[0] = uvec4(count, 1, 0, 0);
}
