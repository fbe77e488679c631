// The environments that worlds choose among.
#include "arrays.glsl"
#include "common/view.glsl"
#include "scene/tables.glsl"

struct EnvironmentChoice {
    EnvironmentMaps maps;
    // This is its sun, or the studio's key light. It is black if there is neither.
    Light light;
};
CONSTANT_ARRAY(EnvironmentChoices, EnvironmentChoice, 16);

struct WorldEnvironments {
    WorldArray indices;
    // The environment of the settings follows the `count` to choose from.
    EnvironmentChoices choices;
    uint count;
    // This is the row of the lights that stands for the environment's, or NONE.
    uint light_row;
};

EnvironmentChoice environment_of(WorldEnvironments environments, uint world) {
    return environments.choices.at[min(choice_at(environments.indices, world, 0, environments.count), environments.count)];
}
