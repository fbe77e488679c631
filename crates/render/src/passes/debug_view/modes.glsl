// What a debug view shows.
const uint DEBUG_NORMALS = 0;
const uint DEBUG_BASE_COLOR = 1;
const uint DEBUG_ROUGHNESS = 2;
const uint DEBUG_DEPTH = 3;
const uint DEBUG_CLUSTERS = 4;
const uint DEBUG_WIREFRAME = 5;
const uint DEBUG_LIGHT_COUNT = 6;
