"""Each argument has its plain meaning, or is refused."""

import numpy as np
import pytest
from PIL import Image
from test_scenes import ABOVE, PLAIN, SIZE, SQUARE, K, camera

import pyrolith
from pyrolith import Camera, Environment, Light, Material, Mesh, Scene, Texture


def flat(value):
    return Texture(np.full((2, 2, 3), value, np.uint8))


def light_of(renderer, material, **settings):
    scene = Scene()
    scene.add(Mesh(**SQUARE), material)
    scene.add_light(Light.directional(1), direction=(1, 0, -1))
    return renderer.render(scene, camera(), SIZE, ["linear"], **PLAIN | settings)["linear"][
        8, 8, :3
    ]


@pytest.mark.parametrize(
    "keyword", [{"aperture": 0.1}, {"denoise": True}, {"bounces": 2}, {"clamp": 4}]
)
def test_the_rasterizer_refuses_the_keywords_of_the_path_tracer(renderer, keyword):
    with pytest.raises(ValueError, match=f'{next(iter(keyword))}. Add integrator="path"'):
        renderer.render(Scene(), size=SIZE, **keyword)


def test_a_texture_needs_no_factor_to_show(renderer):
    glowing = Material((0, 0, 0), ior=1, textures={"emissive": flat(255)})
    assert light_of(renderer, glowing) == pytest.approx(1, abs=0.01)
    textured = Material(textures={"metallic_roughness": flat((0, 51, 255))})
    metal = Material(metallic=1, roughness=0.2)
    assert light_of(renderer, textured) == pytest.approx(light_of(renderer, metal), rel=0.02)


def test_a_texture_on_a_mesh_with_no_coordinates_is_refused():
    scene, bare = Scene(), Mesh(SQUARE["positions"], SQUARE["triangles"])
    material = Material(textures={"base_color": flat(9)})
    with pytest.raises(ValueError, match="uvs"):
        scene.add(bare, material)
    with pytest.raises(ValueError, match="uvs"):
        scene.add(bare).set_material(material)


def test_a_matrix_is_changed_whole_and_may_shear():
    entity = Scene().add(Mesh.sphere())
    for name in ["matrix", "world_matrix", "position", "rotation", "scale"]:
        with pytest.raises(ValueError, match="read-only"):
            getattr(entity, name).flat[0] = 5
    sheared = np.array([[1, 0.5, 0, 5], [0, 2, 0, 0], [0.25, 0, 1, 0], [0, 0, 0, 1]])
    entity.matrix = sheared
    assert entity.matrix == pytest.approx(sheared, abs=1e-6)


def test_an_environment_of_bytes_is_srgb(renderer):
    sky = Environment(Image.new("RGB", (8, 4), (188,) * 3))
    settings = PLAIN | {"environment": sky, "background": "environment"}
    seen = renderer.render(Scene(), camera(), SIZE, ["linear"], **settings)["linear"]
    assert seen[..., :3] == pytest.approx(0.503, abs=0.005)


def test_a_background_is_linear_like_every_colour(renderer):
    for given, shown in [((1, 1, 1), 255), ((0.5,) * 3, 188), ((0, 0, 0), 0), ((40,) * 3, 40)]:
        image = renderer.render(Scene(), camera(), SIZE, background=given, samples=1).color
        assert (image[..., :3] == shown).all()
    with pytest.raises(ValueError, match="from 0 to 1"):
        renderer.render(Scene(), background=(1.5, 0, 0))


def test_a_calibrated_camera_keeps_its_aspect_and_its_units(renderer):
    assert camera().intrinsics((32, 32))[0].tolist() == [32, 0, 15.5]
    with pytest.raises(ValueError, match="same aspect"):
        renderer.render(Scene(), camera(), (32, 16))
    with pytest.raises(ValueError, match="must not scale"):
        Camera.opencv(K, np.array(ABOVE) @ np.diag([2, 2, 2, 1]), SIZE)


def test_an_orbit_shows_all_of_a_scene_in_a_portrait(renderer):
    scene = Scene()
    scene.add(Mesh.cuboid((4, 1, 1)))
    ids = renderer.render(scene, pyrolith.orbit(scene, 3), (32, 96), ["id"]).id
    assert ids.any(axis=(1, 2)).all() and not ids[:, :, [0, -1]].any()


def test_look_at_takes_a_point_of_the_world_under_any_parent():
    scene = Scene()
    parent, child = scene.add(Mesh.sphere(), position=(5, 0, 0)), scene.add(Mesh.sphere())
    parent.rotation, parent.scale = (0, np.sqrt(0.5), 0, np.sqrt(0.5)), (1, 2, 3)
    child.parent, child.position = parent, (1, 1, 1)
    child.look_at((0, 3, -2))
    ahead, towards = -child.world_matrix[:3, 2], (0, 3, -2) - child.world_matrix[:3, 3]
    assert ahead / np.linalg.norm(ahead) == pytest.approx(
        towards / np.linalg.norm(towards), abs=1e-5
    )
