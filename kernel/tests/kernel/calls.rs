//! Values and buffers cross a third party's interface in every pairing of placements.

use mortise_manifest::Placement;
use mortise_sdk::api::log::Level;
use mortise_sdk::api::monitor::Monitor;
use mortise_sdk::glam::Quat;
use mortise_sdk::{ErrorKind, Result};

use crate::support::{PLACEMENTS, Project, fails, probe};
use crate::wit::probe::{Figure, Mood, Probe, Sample};

/// Runs a check on a probe that forwards to another, and on that other directly.
fn in_every_pairing(check: impl Fn(Probe) -> Result<()>) -> Result<()> {
    for (front, back) in PLACEMENTS.into_iter().flat_map(|front| PLACEMENTS.map(|back| (front, back))) {
        let project = Project::new().probe("front", front).probe("back", back);
        let kernel = project.start()?;
        probe(&kernel, "front").forward_to("test/back")?;
        check(probe(&kernel, "front"))?;
        check(probe(&kernel, "back"))?;
        assert_eq!(probe(&kernel, "front").who_calls()?, "test/front");
        assert_eq!(probe(&kernel, "back").who_calls()?, "host");
        let sandboxed = (front == Placement::Component).then_some("test/front");
        assert_eq!(probe(&kernel, "front").sandboxed_callers()?, sandboxed.as_slice());
    }
    Ok(())
}

#[test]
fn values_and_buffers_arrive_whole() -> Result<()> {
    let sample = Sample {
        flag: true,
        small: (255, -128, 65535, -32768),
        large: (u32::MAX, i32::MIN, u64::MAX, i64::MIN),
        real: 0.1,
        letter: '♻',
        text: "é".repeat(1000),
        mood: Mood::Cross,
        figures: vec![Figure::Nothing, Figure::Circle(-2.5), Figure::Named("\0\n".into())],
        maybe: Some(None),
        outcome: Ok(vec![0, 128, 255]),
        turn: Quat::from_rotation_y(1.0),
    };
    in_every_pairing(|probe| {
        assert_eq!(probe.add(40, 2)?, 42);
        let expected = Sample { text: format!("{}note/7", sample.text), ..sample.clone() };
        assert_eq!(probe.echo(&sample, Some("note"), &("/".into(), 7))?, expected);
        let other = Sample { maybe: None, outcome: Err("no".into()), figures: Vec::new(), ..sample.clone() };
        assert_eq!(
            probe.echo(&other, None, &(String::new(), 0))?,
            Sample { text: format!("{}-0", other.text), ..other }
        );

        let input: Vec<u32> = (0..50_000).collect();
        let (mut sums, mut squares) = (vec![1_u32; input.len()], vec![9_u32; 3]);
        probe.crunch(&input, &mut sums, &mut squares)?;
        assert!(sums.iter().copied().eq(1..=50_000));
        assert!(squares.iter().copied().eq(input.iter().map(|value| value * value)));
        probe.crunch(&input[..0], &mut sums[..0], &mut squares)?;
        assert!(squares.is_empty());

        // More buffers than a call keeps on the stack, and one of them lent twice.
        let inputs: Vec<&[u8]> = [&b"abc"[..], b"", b"abc"].repeat(4);
        let mut outputs: Vec<_> = inputs.iter().map(|input| vec![0; input.len()]).collect();
        probe.copy_all(&inputs, &mut outputs.iter_mut().map(Vec::as_mut_slice).collect::<Vec<_>>())?;
        assert_eq!(outputs, inputs);
        Ok(())
    })
}

#[test]
fn a_buffer_of_the_wrong_layout_is_an_error() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement);
        let kernel = project.start()?;
        let probe = probe(&kernel, "a");
        fails(probe.crunch(&[0_u8; 7], &mut [0_u32], &mut Vec::<u32>::new()), &["7 bytes", "u32"]);
        let too_wide = probe.crunch(&[3_u32], &mut [0_u32], &mut Vec::<u64>::new());
        assert!(too_wide.is_err_and(|error| error.message.contains("8-byte values")));
    }
    Ok(())
}

#[test]
fn a_call_back_into_a_running_module_is_refused_with_the_chain() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement).probe("b", placement);
        let kernel = project.start()?;
        probe(&kernel, "a").forward_to("test/b")?;
        probe(&kernel, "b").forward_to("test/a")?;
        let error = fails(probe(&kernel, "a").add(1, 1), &["host -> test/a -> test/b -> test/a"]);
        assert_eq!(error.kind, ErrorKind::Busy);
        probe(&kernel, "b").forward_to("test/b")?;
        fails(probe(&kernel, "b").add(1, 1), &["host -> test/b -> test/b"]);
    }
    Ok(())
}

#[test]
fn instances_keep_their_own_state_and_log_under_their_own_names() -> Result<()> {
    for placement in PLACEMENTS {
        let project = Project::new().probe("a", placement).probe("b", placement);
        let kernel = project.start()?;
        let counts = ["a", "a", "b", "a"].map(|name| probe(&kernel, name).count());
        assert_eq!(counts, [Ok(1), Ok(2), Ok(1), Ok(3)]);
        let messages = kernel.import::<Monitor>()?.messages(0)?.messages;
        let logged: Vec<_> = messages.iter().map(|message| (message.level, &*message.module, &*message.text)).collect();
        assert_eq!(logged, [(Level::Info, "test/a", "started"), (Level::Info, "test/b", "started")]);
    }
    Ok(())
}

#[test]
fn a_client_that_outlives_its_kernel_gets_an_error() -> Result<()> {
    let project = Project::new().probe("a", PLACEMENTS[0]);
    let kernel = project.start()?;
    let probe = probe(&kernel, "a");
    assert_eq!(probe.add(1, 2)?, 3);
    drop(kernel);
    assert_eq!(probe.add(1, 2).map_err(|error| error.kind), Err(ErrorKind::Unavailable));
    Ok(())
}
