"""Writes each scene as scene.glb, and as scene.xml (MJCF) beside its meshes and textures."""

import json
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import bodies
import numpy as np
import poses
from bodies import Body
from poses import FAR, FOV, MOVING, NEAR, SUN_DIRECTION, Array

Json = dict[str, Any]
FLOAT, UNSIGNED_INT = 5126, 5125
ROUGHNESS = 0.6


def generate(folder: Path, sponza_obj: Path | None) -> None:
    """Writes the workbench on a floor, or in Sponza if the folder of its OBJ file is given."""
    surroundings = bodies.sponza(sponza_obj) if sponza_obj else [bodies.floor()]
    scene = [*bodies.workbench(), *surroundings]
    rest, camera = poses.at_step(folder.name, len(scene), 1, 0)
    folder.mkdir(parents=True, exist_ok=True)
    write_mjcf(folder, scene, rest[0], camera[0])
    # This file marks the scene as complete, so it comes last.
    write_glb(folder / "scene.glb", scene, rest[0], camera[0])


class GlbWriter:
    def __init__(self) -> None:
        self.lists: defaultdict[str, list[Json]] = defaultdict(list)
        self.buffer = bytearray()

    def add(self, key: str, /, **value: object) -> int:
        self.lists[key].append(value)
        return len(self.lists[key]) - 1

    def view(self, data: bytes) -> int:
        start = len(self.buffer)
        self.buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data))

    def accessor(self, array: Array) -> int:
        layout: Json = {"componentType": UNSIGNED_INT, "type": "SCALAR"}
        if array.ndim == 2:
            layout = {"componentType": FLOAT, "type": f"VEC{array.shape[1]}"}
            layout |= {"min": array.min(0).tolist(), "max": array.max(0).tolist()}
        view = self.view(array.tobytes())
        return self.add("accessors", bufferView=view, count=len(array), **layout)

    def node(self, name: str, pose: Array, **contents: object) -> None:
        translation, rotation = pose[:3].tolist(), pose[[4, 5, 6, 3]].tolist()
        self.add("nodes", name=name, translation=translation, rotation=rotation, **contents)

    def mesh(self, body: Body) -> int:
        pbr: Json = {
            "baseColorFactor": [*body.colour, 1],
            "metallicFactor": 0,
            "roughnessFactor": ROUGHNESS,
        }
        if body.png:
            image = self.add("images", bufferView=self.view(body.png), mimeType="image/png")
            pbr["baseColorTexture"] = {"index": self.add("textures", source=image)}
        names = ["POSITION", "NORMAL", "TEXCOORD_0"]
        primitive = {
            "attributes": {name: self.accessor(array) for name, array in zip(names, body.surface)},
            "indices": self.accessor(body.surface.triangles.ravel()),
            "material": self.add("materials", pbrMetallicRoughness=pbr),
        }
        return self.add("meshes", primitives=[primitive])


def write_glb(path: Path, scene: Sequence[Body], rest: Array, camera: Array) -> None:
    glb = GlbWriter()
    for body, pose in zip(scene, rest):
        glb.node(body.name, pose, mesh=glb.mesh(body))
    lens = {"yfov": float(np.radians(FOV)), "znear": NEAR, "zfar": FAR}
    glb.node("camera", camera, camera=glb.add("cameras", type="perspective", perspective=lens))
    sun_pose = np.r_[0, 0, 0, poses.looking(SUN_DIRECTION)]
    glb.node("sun", sun_pose, extensions={"KHR_lights_punctual": {"light": 0}})
    document = {
        **glb.lists,
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": list(range(len(glb.lists["nodes"])))}],
        "buffers": [{"byteLength": len(glb.buffer)}],
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": {
            "KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": 3}]}
        },
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(glb.buffer), b"BIN\0") + glb.buffer
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def read_glb(path: Path) -> list[Body]:
    """The bodies of a file that `write_glb` wrote, in the order of their poses."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    document, buffer = json.loads(data[20 : 20 + length]), data[28 + length :]

    def contents(key: str, index: int) -> bytes:
        view = document["bufferViews"][document[key][index]["bufferView"]]
        return buffer[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def array(accessor: int, dtype: str = "f4") -> Array:
        return np.frombuffer(contents("accessors", accessor), dtype).copy()

    scene = []
    for node, mesh, material in zip(document["nodes"], document["meshes"], document["materials"]):
        primitive, pbr = mesh["primitives"][0], material["pbrMetallicRoughness"]
        positions, normals, uvs = map(array, primitive["attributes"].values())
        surface = bodies.surface(positions, normals, uvs, array(primitive["indices"], "u4"))
        texture = pbr.get("baseColorTexture")
        png = contents("images", texture["index"]) if texture else None
        scene.append(Body(node["name"], surface, png, pbr["baseColorFactor"][:3]))
    return scene


def numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.7g}" for value in values)


def placement(pose: Array) -> str:
    return f'pos="{numbers(pose[:3])}" quat="{numbers(pose[3:])}"'


def write_obj(path: Path, surface: bodies.Surface) -> None:
    with path.open("w") as file:
        np.savetxt(file, surface.positions, "v %.5f %.5f %.5f")
        np.savetxt(file, surface.normals, "vn %.3f %.3f %.3f")
        np.savetxt(file, surface.uvs * [1, -1] + [0, 1], "vt %.4f %.4f")
        np.savetxt(file, np.repeat(surface.triangles + 1, 3, 1), "f %d/%d/%d %d/%d/%d %d/%d/%d")


def write_mjcf(folder: Path, scene: Sequence[Body], rest: Array, camera: Array) -> None:
    assets, tree = [], []
    for index, (body, pose) in enumerate(zip(scene, rest)):
        name, texture = body.name, ""
        write_obj(folder / f"{name}.obj", body.surface)
        if body.png:
            (folder / f"{name}.png").write_bytes(body.png)
            assets.append(f'<texture name="{name}" type="2d" file="{name}.png" colorspace="sRGB"/>')
            texture = f' texture="{name}"'
        factors = f'rgba="{numbers(body.colour)} 1" metallic="0" roughness="{ROUGHNESS}"'
        assets.append(f'<material name="{name}" {factors}{texture}/>')
        assets.append(f'<mesh name="{name}" file="{name}.obj" inertia="shell"/>')
        joint = "<freejoint/>" if index < MOVING else ""
        geom = f'<geom type="mesh" mesh="{name}" material="{name}" contype="0" conaffinity="0"/>'
        tree.append(f'<body name="{name}" {placement(pose)}>{joint}{geom}</body>')
    sun = f'dir="{numbers(SUN_DIRECTION)}" diffuse=".8 .8 .8" ambient=".25 .25 .25"'
    lines = [
        "<mujoco>",
        '<option gravity="0 -9.81 0"><flag contact="disable"/></option>',
        '<statistic extent="1"/>',
        f'<visual><headlight active="0"/><map znear="{NEAR}" zfar="{FAR}"/></visual>',
        "<asset>",
        *assets,
        "</asset>",
        "<worldbody>",
        f'<light type="directional" {sun} castshadow="true"/>',
        f'<camera name="camera" fovy="{FOV}" {placement(camera)}/>',
        *tree,
        "</worldbody>",
        "</mujoco>",
    ]
    (folder / "scene.xml").write_text("\n".join(lines) + "\n")
