//! Third-party sample models.

use pyrolith_testing::test_asset;

use crate::support::*;

#[test]
fn both_rasterizers_and_the_checking_mode_show_the_same_sponza() {
    let Some(sponza) = test_asset("scenes/sponza/gltf/Sponza.gltf") else { return };
    let folder = Folder::new();
    let view = "--eye=-9,1.6,-0.3 --target=5,2.5,0 --fov 60 --size 960x540 --samples 1";
    let [compute, hardware, checked] =
        ["--raster compute", "--raster hardware", "--raster compute --check-graph"]
            .map(|options| folder.render(&sponza, &format!("{view} {options}")));

    assert!(agreement(&compute, &hardware, 8) >= 0.999, "{}", agreement(&compute, &hardware, 8));
    assert_eq!(compute, checked);
    let stands_out =
        |i: usize| move |p: [u8; 4]| (0..3).all(|j| j == i || p[i] > p[j].saturating_add(12));
    assert!(
        (0..3).all(|i| share(&compute, stands_out(i)) > 0.005),
        "a colour of curtain is missing"
    );
}
