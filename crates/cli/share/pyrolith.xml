<?xml version="1.0" encoding="UTF-8"?>
<!-- A file manager calls a thumbnailer only for the types that it knows. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/vnd.las">
    <comment>LAS point cloud</comment>
    <glob pattern="*.las"/>
  </mime-type>
  <mime-type type="application/vnd.laszip">
    <comment>LAZ point cloud</comment>
    <glob pattern="*.laz"/>
  </mime-type>
  <mime-type type="model/3mf">
    <comment>3MF model</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.3mf"/>
  </mime-type>
  <mime-type type="model/vnd.collada+xml">
    <comment>COLLADA model</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.dae"/>
  </mime-type>
  <mime-type type="model/vnd.usda">
    <comment>USD model</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.usda"/>
  </mime-type>
  <mime-type type="model/vnd.usdz+zip">
    <comment>USDZ model</comment>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.usdz"/>
  </mime-type>
  <mime-type type="model/x-fbx">
    <comment>FBX model</comment>
    <glob pattern="*.fbx"/>
  </mime-type>
  <mime-type type="model/x-mjcf+xml">
    <comment>MJCF model</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.mjcf"/>
    <magic priority="60"><match type="string" offset="0:1024" value="&lt;mujoco"/></magic>
  </mime-type>
  <mime-type type="model/x-pcd">
    <comment>PCD point cloud</comment>
    <glob pattern="*.pcd"/>
  </mime-type>
  <mime-type type="model/x-ply">
    <comment>PLY model</comment>
    <glob pattern="*.ply"/>
  </mime-type>
  <mime-type type="model/x-point-list">
    <comment>XYZ point cloud</comment>
    <glob pattern="*.pts"/>
    <glob pattern="*.xyz"/>
    <glob pattern="*.xyzn"/>
    <glob pattern="*.xyzrgb"/>
  </mime-type>
  <mime-type type="model/x-splat">
    <comment>Gaussian splats</comment>
    <glob pattern="*.splat"/>
  </mime-type>
  <mime-type type="model/x-spz">
    <comment>SPZ Gaussian splats</comment>
    <glob pattern="*.spz"/>
  </mime-type>
  <mime-type type="model/x-urdf+xml">
    <comment>URDF model</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.urdf"/>
  </mime-type>
  <mime-type type="model/x-usd">
    <comment>USD model</comment>
    <glob pattern="*.usd"/>
    <glob pattern="*.usdc"/>
  </mime-type>
</mime-info>
