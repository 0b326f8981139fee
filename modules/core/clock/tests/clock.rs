//! The clock in the real kernel.

use mortise_sdk::Result;
use mortise_sdk::api::clock::Clock;
use mortise_testing::Rig;

fn playing_at(rate: f64) -> Result<(Rig, Clock)> {
    let settings = format!("tick-rate = {rate}");
    let rig = Rig::builder().modules(&["mortise/clock"]).settings("mortise/clock", &settings).start()?;
    let clock = rig.import::<Clock>()?;
    clock.play()?;
    Ok((rig, clock))
}

#[test]
fn one_step_is_always_one_tick() -> Result<()> {
    for rate in [25.0, 50.0, 59.94, 60.0, 100.0, 144.0] {
        let (_rig, clock) = playing_at(rate)?;
        let step = f64::from(clock.state()?.step);
        for _ in 0..20_000 {
            let plan = clock.advance(step, 5)?;
            assert_eq!((plan.ticks, plan.after.interpolation), (1, 0.0), "at {rate} a second");
        }
    }
    Ok(())
}

#[test]
fn a_second_is_sixty_ticks_at_any_frame_rate() -> Result<()> {
    for frames in [15, 30, 75, 144, 1000] {
        let (_rig, clock) = playing_at(60.0)?;
        (0..frames).try_for_each(|_| clock.advance(1.0 / f64::from(frames), 5).map(drop))?;
        assert_eq!((clock.now()?.tick, clock.now()?.elapsed), (60, 1.0), "in {frames} frames");
    }
    Ok(())
}

#[test]
fn time_is_capped_paused_and_scaled() -> Result<()> {
    let (_rig, clock) = playing_at(10.0)?;
    assert_eq!(clock.advance(1e9, 99)?.ticks, 5);
    assert_eq!(clock.advance(0.4, 2)?.ticks, 2);
    assert_eq!(clock.advance(0.05, 5)?.after.interpolation, 0.5);
    clock.set_paused(true)?;
    assert_eq!(clock.advance(0.3, 5)?.ticks, 0);
    clock.set_paused(false)?;
    clock.set_time_scale(0.5)?;
    assert_eq!(clock.advance(0.3, 5)?.ticks, 2);
    Ok(())
}

#[test]
fn play_and_stop_each_begin_a_session_at_the_next_frame() -> Result<()> {
    let (_rig, clock) = playing_at(60.0)?;
    let first = clock.advance(0.05, 5)?.after;
    clock.play()?;
    assert_eq!(clock.advance(0.0, 5)?.before.session, first.session);
    clock.stop()?;
    assert_eq!(clock.now()?.session, first.session);
    let editing = clock.advance(0.05, 5)?;
    assert_eq!((editing.ticks, editing.after.tick, editing.after.playing), (0, 0, false));
    assert_ne!(editing.before.session, first.session);
    Ok(())
}

#[test]
fn senseless_numbers_are_refused() -> Result<()> {
    let (_rig, clock) = playing_at(60.0)?;
    for number in [f32::NAN, f32::INFINITY, -1.0] {
        assert!(clock.set_time_scale(number).is_err() && clock.advance(number.into(), 5).is_err());
    }
    assert!(playing_at(0.0).is_err_and(|error| error.message.contains("`tick-rate` is 0")));
    Ok(())
}

#[test]
fn a_single_step_pauses_and_runs_one_tick_however_long_the_frame() -> Result<()> {
    let rig = Rig::new(&["mortise/clock"])?;
    let clock = rig.import::<Clock>()?;
    clock.single_step()?;
    assert_eq!(clock.advance(1.0, 9)?.ticks, 0, "there is nothing to step while editing");
    clock.play()?;
    clock.advance(0.025, 9)?;
    clock.single_step()?;
    let (stepped, after) = (clock.advance(0.0, 9)?, clock.advance(1.0, 9)?);
    assert_eq!((stepped.ticks, stepped.after.interpolation, after.ticks, after.after.tick), (1, 0.0, 0, 2));
    Ok(())
}
