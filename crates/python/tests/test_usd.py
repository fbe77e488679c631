"""Compares USD files, as they are loaded and posed, with Pixar's own library."""

import numpy as np
import pytest

import pyrolith

pytest.importorskip("pxr")
from pxr import Gf, Sdf, Usd, UsdGeom, UsdSkel, UsdUtils, Vt

# Each of these files is clean, and must give no warning.
pytestmark = pytest.mark.filterwarnings("error::pyrolith.PyrolithWarning")

SAMPLES = [
    "AlphaBlendSortTest/AlphaBlendSortTest.usda",
    "BoxAnimated/BoxAnimated.usdz",
    "CesiumMan/CesiumMan.usdz",
    "PrimvarInterpolation/primvar_interpolation.usda",
    "RiggedSimple/RiggedSimple.usdz",
    "RoughnessTest/RoughnessTest.usdz",
    "SubdivisionSurfaces/Creases_SpinningPyramids.usda",
    "Teapot/Teapot.usd",
    "TextureCoordinateTest/TextureCoordinateTest.usda",
    "TextureTransformTest/TextureTransformTest.usd",
    "Vehicles/USD_Mini_Car_Kit/assets/vehicles/vehicleVariants.usda",
    "intent-vfx/scenes/simpleAssetScene.usd",
    "schema/schemaTests/usdGeom/transforms/complex_transform.usda",
]
CORNERS = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)]
TOLERANCE = 1e-3


def assert_close(ours, theirs, what):
    size = max(np.abs(theirs).max(), 1e-6)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=TOLERANCE * size, err_msg=str(what))


def assert_same_points(ours, theirs, what):
    """Each point of either set is near one of the other, since welding changes their order."""
    size = np.linalg.norm(np.ptp(theirs, axis=0))
    for some, others in [(ours, theirs), (theirs, ours)]:
        some = some[:: 1 + len(some) // 200]
        gaps = np.linalg.norm(some[:, None] - others[None], axis=2).min(axis=1)
        assert gaps.max() <= TOLERANCE * size, what


def transformed(points, matrix):
    matrix = np.array(matrix)
    return np.array(points) @ matrix[:3, :3] + matrix[3, :3]


def box(points):
    return np.array([points.min(axis=0), points.max(axis=0)])


class Comparison:
    """A file in both libraries. Pixar's matrices multiply rows, and are in the file's axes."""

    def __init__(self, path, asset_root=None):
        self.stage = Usd.Stage.Open(str(path))
        self.model = pyrolith.Scene().load(path, asset_root=asset_root)
        self.upright = Gf.Matrix4d().SetScale(UsdGeom.GetStageMetersPerUnit(self.stage))
        if UsdGeom.GetStageUpAxis(self.stage) == "Z":
            self.upright *= Gf.Matrix4d().SetRotate(Gf.Rotation((1, 0, 0), -90))
        self.prims = list(self.stage.Traverse(Usd.TraverseInstanceProxies()))
        root = self.model
        while len(root.children) == 1 and root.children[0].name is None:
            root = root.children[0]
        self.entities = {Sdf.Path.absoluteRootPath: root}
        self.skeletons = UsdSkel.Cache()
        for prim in self.prims:
            if prim.IsA(UsdSkel.Root):
                self.skeletons.Populate(UsdSkel.Root(prim), Usd.TraverseInstanceProxies())

    def entity(self, prim):
        if prim.GetPath() not in self.entities:
            is_reset = UsdGeom.Xformable(prim) and UsdGeom.Xformable(prim).GetResetXformStack()
            parent = self.entity(self.stage.GetPseudoRoot() if is_reset else prim.GetParent())
            named = [child for child in parent.children if child.name == prim.GetName()]
            self.entities[prim.GetPath()] = named[0]
        return self.entities[prim.GetPath()]

    def world(self, prim, time):
        return UsdGeom.Imageable(prim).ComputeLocalToWorldTransform(time) * self.upright

    def points(self, prim, time):
        """The points of a mesh in the world, with its blend shapes and its skin."""
        points = UsdGeom.Mesh(prim).GetPointsAttr().Get(time)
        skin = self.skeletons.GetSkinningQuery(prim)
        if not skin:
            return transformed(points, self.world(prim, time))
        skeleton = UsdSkel.BindingAPI(prim).GetInheritedSkeleton()
        query = self.skeletons.GetSkelQuery(skeleton)
        if skin.HasBlendShapes():
            shapes = UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim))
            weights = query.GetAnimQuery().ComputeBlendShapeWeights(time)
            weights = shapes.ComputeSubShapeWeights(skin.GetBlendShapeMapper().Remap(weights))
            offsets = shapes.ComputeBlendShapePointIndices(), shapes.ComputeSubShapePointOffsets()
            assert shapes.ComputeDeformedPoints(*weights, *offsets, points)
        assert skin.ComputeSkinnedPoints(query.ComputeSkinningTransforms(time), points, time)
        return transformed(points, self.world(skeleton.GetPrim(), time))

    def check_times(self, shares=(0, 0.25, 0.4, 0.83, 1)):
        start, end = self.stage.GetStartTimeCode(), self.stage.GetEndTimeCode()
        attributes = (attribute for prim in self.prims for attribute in prim.GetAttributes())
        if not any(attribute.GetNumTimeSamples() > 1 for attribute in attributes):
            return self.check(start)
        for share in shares:
            time = start + share * (end - start)
            self.model.pose((time - start) / self.stage.GetTimeCodesPerSecond())
            self.check(time)

    def check(self, time):
        placed = [prim for prim in self.prims if prim.IsA(UsdGeom.Xformable)]
        assert placed
        for prim in placed:
            above = prim.GetPath().GetParentPath().GetAncestorsRange()
            if not any(self.stage.GetPrimAtPath(p).IsA(UsdGeom.PointInstancer) for p in above):
                self.check_prim(prim, time)

    def check_prim(self, prim, time):
        entity, imageable, what = self.entity(prim), UsdGeom.Imageable(prim), (prim, time)
        world = np.array(self.world(prim, time)).T
        assert_close(entity.world_matrix[:3], world[:3], what)
        assert entity.visible == (imageable.GetVisibilityAttr().Get(time) != "invisible"), what
        if imageable.ComputeVisibility(time) == "invisible":
            return
        if imageable.ComputePurpose() in ("proxy", "guide"):
            assert entity.bounds is None, what
        elif prim.IsA(UsdGeom.Mesh):
            self.check_mesh(prim, time)
        elif prim.IsA(UsdGeom.PointInstancer):
            self.check_instancer(prim, time)
        elif prim.IsA(UsdGeom.Gprim):
            extent = UsdGeom.Boundable.ComputeExtentFromPlugins(UsdGeom.Boundable(prim), time)
            local = transformed(entity.geometry()[0], np.linalg.inv(world.T))
            assert_close(box(local), np.array(extent), what)

    def check_mesh(self, prim, time):
        entity, mesh, what = self.entity(prim), UsdGeom.Mesh(prim), (prim, time)
        ours = entity.geometry()[0]
        theirs = self.points(prim, time)[np.unique(mesh.GetFaceVertexIndicesAttr().Get(time))]
        scheme = mesh.GetSubdivisionSchemeAttr()
        is_stated = scheme.HasAuthoredValue() or mesh.GetCreaseIndicesAttr().Get(time)
        if scheme.Get() in ("catmullClark", "loop") and is_stated:
            # A subdivision surface lies inside the hull of its cage.
            assert_close(box(np.vstack([ours, theirs])), box(theirs), what)
        else:
            assert_same_points(ours, theirs, what)
            assert_close(entity.bounds, box(theirs), what)

    def check_instancer(self, prim, time):
        instancer = UsdGeom.PointInstancer(prim)
        matrices = instancer.ComputeInstanceTransformsAtTime(time, time)
        shown = [child for child in self.entity(prim).children if child.visible]
        assert len(shown) == len(matrices) > 0
        for instance, matrix in zip(shown, matrices, strict=True):
            world = np.array(matrix * self.world(prim, time)).T
            assert_close(instance.children[0].world_matrix, world, (prim, time))


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_agrees_with_pixar(assets, sample):
    Comparison(assets / "usd" / sample, assets / "usd").check_times()


def tetrahedron(stage, path):
    mesh = UsdGeom.Mesh.Define(stage, path)
    mesh.CreatePointsAttr(CORNERS)
    mesh.CreateFaceVertexCountsAttr([3] * 4)
    mesh.CreateFaceVertexIndicesAttr([0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3])
    return mesh


def animate(attribute, first, last):
    attribute.Set(first, 10)
    attribute.Set(last, 58)


def turn(axis, degrees):
    return Gf.Rotation(axis, degrees).GetQuat()


def operations(stage):
    UsdGeom.SetStageUpAxis(stage, "Z")
    parent = UsdGeom.Xform.Define(stage, "/parent")
    animate(parent.AddTranslateOp(), (1, 2, 3), (4, -5, 6))
    parent.AddTranslateOp(opSuffix="pivot").Set((3, 1, 0))
    animate(parent.AddRotateYOp(), 0, 720)
    parent.AddScaleOp().Set((1, -2, 3))
    parent.AddTranslateOp(opSuffix="pivot", isInverseOp=True)
    for order in ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"]:
        mesh = tetrahedron(stage, f"/parent/{order}")
        animate(getattr(mesh, f"AddRotate{order}Op")(), (10, 20, 30), (200, -40, 90))
    mesh = tetrahedron(stage, "/parent/oriented")
    animate(mesh.AddOrientOp(), Gf.Quatf(turn((1, 0, 0), 20)), Gf.Quatf(turn((1, 2, 3), 150)))
    mesh.AddTransformOp().Set(Gf.Matrix4d(1, 0.5, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 7, 8, 9, 1))
    animate(mesh.CreateVisibilityAttr(), "invisible", "inherited")
    mesh = tetrahedron(stage, "/parent/reset")
    mesh.AddTranslateXOp().Set(5)
    mesh.SetResetXformStack(True)
    mesh = tetrahedron(stage, "/parent/moving")
    animate(mesh.GetPointsAttr(), CORNERS, [(x + y, y, 2 * z) for x, y, z in CORNERS])
    mesh.GetPointsAttr().Set([(x, y - 1, z) for x, y, z in CORNERS], 30)


def shapes(stage):
    UsdGeom.Cube.Define(stage, "/cube").CreateSizeAttr(3)
    animate(UsdGeom.Sphere.Define(stage, "/sphere").CreateRadiusAttr(), 1, 4)
    for axis in "XYZ":
        for kind in ["Capsule", "Cone", "Cylinder", "Cylinder_1", "Plane"]:
            prim = stage.DefinePrim(f"/{kind}{axis}", kind)
            prim.GetAttribute("axis").Set(axis)
            for name, size in [("radius", 0.7), ("radiusTop", 2), ("height", 5), ("width", 3)]:
                if prim.HasAttribute(name):
                    prim.GetAttribute(name).Set(size)


def composition(stage):
    path = stage.GetRootLayer().realPath
    asset = Usd.Stage.CreateNew(path + ".asset.usdc")
    asset.SetTimeCodesPerSecond(48)
    asset.SetDefaultPrim(UsdGeom.Xform.Define(asset, "/asset").GetPrim())
    animate(tetrahedron(asset, "/asset/part").AddTranslateOp(), (0, 0, 0), (9, 0, 0))
    asset.Save()
    name = asset.GetRootLayer().GetDisplayName()
    for index in range(4):
        copy = UsdGeom.Xform.Define(stage, f"/copy{index}")
        copy.AddRotateZOp().Set(40 * index)
        arcs = copy.GetPrim().GetPayloads().AddPayload, copy.GetPrim().GetReferences().AddReference
        arcs[index % 2](f"./{name}", Sdf.LayerOffset(6 * (index == 1), 1.5))
        copy.GetPrim().SetInstanceable(index > 0)
    # A stronger default hides weaker samples.
    stage.GetPrimAtPath("/copy0/part").GetAttribute("xformOp:translate").Set((0, 4, 0))
    tetrahedron(stage, "/base/inherited")
    stage.GetPrimAtPath("/base").SetSpecifier(Sdf.SpecifierClass)
    stage.DefinePrim("/heir", "Xform").GetInherits().AddInherit("/base")


def instancer(stage):
    UsdGeom.SetStageMetersPerUnit(stage, 0.5)
    points = UsdGeom.PointInstancer.Define(stage, "/points")
    points.AddRotateXOp().Set(30)
    tetrahedron(stage, "/points/all/a").AddTranslateOp().Set((0, 1, 0))
    tetrahedron(stage, "/points/all/b")
    stage.GetPrimAtPath("/points/all").SetSpecifier(Sdf.SpecifierOver)
    points.CreatePrototypesRel().SetTargets(["/points/all/a", "/points/all/b"])
    points.CreateProtoIndicesAttr([0, 1, 0, 1])
    points.CreateIdsAttr([5, 6, 70, 80])
    line = [(i, 0, 0) for i in range(4)]
    animate(points.CreatePositionsAttr(), line, [(i, i, 2) for i in range(4)])
    points.CreateOrientationsAttr([Gf.Quath(turn((0, 1, 0), 180 * i)) for i in range(4)])
    points.CreateScalesAttr([(1, 2, 1 + i) for i in range(4)])
    animate(points.CreateInvisibleIdsAttr(), [6], Vt.Int64Array())
    points.DeactivateId(80)


def skeleton(stage):
    UsdSkel.Root.Define(stage, "/root").AddTranslateOp().Set((1, 0, 0))
    bones = UsdSkel.Skeleton.Define(stage, "/root/skeleton")
    bones.AddRotateZOp().Set(25)
    bones.CreateJointsAttr(["a", "a/b", "a/b/c"])
    bones.CreateBindTransformsAttr([Gf.Matrix4d().SetTranslate((0, i, 0)) for i in range(3)])
    bones.CreateRestTransformsAttr([Gf.Matrix4d().SetTranslate((0.5, 1, 0))] * 3)
    motion = UsdSkel.Animation.Define(stage, "/root/motion")
    motion.CreateJointsAttr(["a/b/c", "a"])
    animate(motion.CreateTranslationsAttr(), [(0, 1, 0), (0, 0, 0)], [(0, 2, 0), (1, 0, 1)])
    bent = [Gf.Quatf(turn((1, 0, 0), 80)), Gf.Quatf(turn((0, 1, 1), -50))]
    animate(motion.CreateRotationsAttr(), [Gf.Quatf(1)] * 2, bent)
    motion.CreateScalesAttr([(1, 1, 1), (2, 2, 2)])
    motion.CreateBlendShapesAttr(["other", "bulge"])
    animate(motion.CreateBlendShapeWeightsAttr(), [1, 0], [0, 0.8])
    UsdSkel.BindingAPI.Apply(bones.GetPrim()).CreateAnimationSourceRel().AddTarget("/root/motion")
    root = UsdSkel.BindingAPI.Apply(stage.GetPrimAtPath("/root"))
    root.CreateSkeletonRel().AddTarget("/root/skeleton")

    mesh = tetrahedron(stage, "/root/soft")
    mesh.AddTranslateOp().Set((9, 9, 9))
    soft = UsdSkel.BindingAPI.Apply(mesh.GetPrim())
    soft.CreateJointsAttr(["a/b/c", "a/b"])
    soft.CreateJointIndicesPrimvar(False, 2).Set([0, 1] * 4)
    soft.CreateJointWeightsPrimvar(False, 2).Set([1, 0, 0.5, 0.5, 0.25, 0.75, 0, 1])
    soft.CreateGeomBindTransformAttr(Gf.Matrix4d().SetRotate(Gf.Rotation((0, 1, 0), 40)))
    bulge = UsdSkel.BlendShape.Define(stage, "/root/soft/bulge")
    bulge.CreateOffsetsAttr([(0, 1, 1)])
    bulge.CreatePointIndicesAttr([2])
    soft.CreateBlendShapesAttr(["bulge"])
    soft.CreateBlendShapeTargetsRel().AddTarget(bulge.GetPath())
    UsdSkel.BindingAPI.Apply(tetrahedron(stage, "/root/rigid").GetPrim()).SetRigidJointInfluence(2)


@pytest.mark.parametrize("extension", ["usda", "usdc", "usdz"])
@pytest.mark.parametrize("author", [operations, shapes, composition, instancer, skeleton])
def test_a_stage_agrees_with_pixar(tmp_path, author, extension):
    path = tmp_path / f"stage.{extension.replace('z', 'c')}"
    stage = Usd.Stage.CreateNew(str(path))
    stage.SetStartTimeCode(10)
    stage.SetEndTimeCode(58)
    author(stage)
    stage.Save()
    if extension == "usdz":
        assert UsdUtils.CreateNewUsdzPackage(str(path), str(path.with_suffix(".usdz")))
    Comparison(path.with_suffix(f".{extension}")).check_times()
