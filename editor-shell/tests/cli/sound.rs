//! What the mixer makes, with no device.

use anyhow::Result;
use mortise_sdk::api::audio::Audio;
use mortise_sdk::api::clock::Clock;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::world::World;
use mortise_testing::Rig;

const SCENE: &str = r#"{"format": 1, "name": "Yard", "entities": [
    {"id": "eye", "name": "Eye", "components": {"transform": {}, "camera": {}}},
    {"id": "bell", "name": "Bell", "components": {"transform": {"position": [20, 0, 0]}}}]}"#;

#[test]
fn an_mp3_is_heard_by_its_bus_and_from_its_place() -> Result<()> {
    let rig = Rig::new(&["mortise/audio", "mortise/frame", "mortise/scene"])?;
    // A sine at half of full scale.
    rig.write("tone.mp3", include_bytes!("fixtures/tone.mp3"))?;
    rig.write("torn.wav", "RIFF")?;
    rig.import::<Document>()?.load(SCENE.as_bytes())?;
    rig.import::<Clock>()?.play().and_then(|()| rig.frame())?;
    let (audio, frame) = (rig.import::<Audio>()?, rig.import::<Frame>()?);
    let pass = |ticks| (0..ticks).try_for_each(|_| frame.run(1.0 / 60.0, 1).map(drop));
    let heard = |entity| -> Result<(f32, f32)> {
        let voice = audio.play("tone.mp3", "effects", 1.0, true, entity)?;
        pass(30).and_then(|()| audio.peaks()).and_then(|_| pass(60))?;
        let peaks = audio.peaks()?;
        audio.stop(voice).and_then(|()| pass(10))?;
        Ok(peaks)
    };
    let (full, right) = heard(0)?;
    assert!((0.4..0.6).contains(&full) && full == right, "{full} {right}");
    let (left, right) = heard(rig.import::<World>()?.entity_of("bell")?)?;
    assert!(right > 2.0 * left && right < 0.7 * full, "{left} {right}");
    audio.set_bus_volume("effects", 0.5)?;
    assert!((heard(0)?.0 / full - 0.5).abs() < 0.05);
    assert!(audio.play("torn.wav", "effects", 1.0, false, 0).is_err_and(|error| error.message.contains("torn.wav")));
    Ok(())
}
