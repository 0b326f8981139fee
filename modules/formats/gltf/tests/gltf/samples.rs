//! The Khronos sample models.

use mortise_sdk::{Error, Result};

use crate::{load, start};

/// Each sample's vertices, triangles and images.
const SAMPLES: [(&str, u64, u64, usize); 15] = [
    ("Box.glb", 24, 12, 0),
    ("Box.gltf", 24, 12, 0),
    ("BoxInterleaved.glb", 24, 12, 0),
    ("BoxVertexColors.glb", 24, 12, 0),
    ("TextureCoordinateTest.glb", 20, 10, 1),
    ("SimpleSparseAccessor.gltf", 14, 12, 0),
    ("TriangleWithoutIndices.gltf", 3, 1, 0),
    ("Box With Spaces/Box With Spaces.gltf", 24, 12, 3),
    ("Unicode❤♻Test/Unicode❤♻Test.gltf", 4, 2, 1),
    ("NegativeScaleTest.glb", 2032, 3884, 2),
    ("OrientationTest.glb", 1048, 524, 0),
    ("AlphaBlendModeTest.glb", 137, 61, 4),
    ("SimpleSkin/SimpleSkin.gltf", 10, 8, 0),
    ("Fox.glb", 1728, 576, 1),
    ("AnimatedMorphCube.glb", 24, 12, 0),
];

#[test]
fn every_sample_has_its_known_counts() -> Result<()> {
    let Some(corpus) = mortise_testing::corpus() else { return Ok(()) };
    let (rig, folder) = (start()?, corpus.join("gltf"));
    let archive = std::fs::File::open(folder.join("UnicodeTest.zip"))?;
    zip::ZipArchive::new(archive).and_then(|mut archive| archive.extract(rig.project())).map_err(Error::failed)?;

    for (name, vertices, triangles, images) in SAMPLES {
        let home = if rig.project().join(name).exists() { rig.project() } else { &folder };
        let imported = load(&rig, &home.join(name).to_string_lossy())?;
        let facts = ["vertices", "triangles"].map(|fact| imported.facts[fact].as_u64());
        assert_eq!((facts, imported.model.images.len()), ([Some(vertices), Some(triangles)], images), "{name}");
        let corners = (0..imported.model.meshes.len()).map(|mesh| imported.corners(mesh).map(|corners| corners.len()));
        assert_eq!(corners.sum::<Result<usize>>()? as u64, 3 * triangles, "{name}");
        assert!(imported.model.parts.len() >= imported.model.meshes.len(), "{name}");
    }
    Ok(())
}
