//! A component that lies in its replies and misuses its buffers.

use mortise_manifest::Placement;
use mortise_runtime::{Growable, Loan};
use mortise_sdk::{ErrorKind, Result};
use wit_component::{ComponentEncoder, StringEncoding};

use crate::support::{Project, caller, fails};
use crate::wit::probe::Probe;

const WIT: &str = "package fixture:probe@1.1.0;
interface probe {
    use mortise:types/types@1.0.0.{error, source, target, sink};
    add: func(a: u32, b: u32) -> result<u32, error>;
    crunch: func(input: borrow<source>, sums: borrow<target>, squares: borrow<sink>) -> result<_, error>;
}
world rogue { export probe; }";

caller!(Rogue, 1, "add": Probe::INTERFACE.functions[0].fingerprint, "crunch": Probe::INTERFACE.functions[2].fingerprint);

fn project() -> Project {
    let mut resolve = wit_parser::Resolve::new();
    resolve.push_str("types.wit", include_str!("../../../abi/wit/kernel/types.wit")).expect("valid WIT");
    let package = resolve.push_str("rogue.wit", WIT).expect("valid WIT");
    let world = resolve.select_world(&[package], None).expect("one world");
    let mut core = wat::parse_str(include_str!("rogue.wat")).expect("valid WebAssembly text");
    wit_component::embed_component_metadata(&mut core, &resolve, world, StringEncoding::UTF8, false).expect("a module");
    let component =
        ComponentEncoder::default().module(&core).and_then(|encoder| encoder.encode()).expect("a component");

    let project = Project::new()
        .altered("rogue", Placement::Component, |manifest| manifest.exports.retain(|name, _| name == "fixture:probe"))
        .with(|rig| rig.settings("mortise/wasm-host", "memory-mib = 4"));
    project.rebuild("rogue", Placement::Component, |bytes| *bytes = component);
    project
}

fn reply(rogue: Rogue, number: u32) -> Result<u32> {
    rogue.0.call(0, &(number, 0_u32), &mut [])
}

#[test]
fn a_malformed_reply_is_a_fault_and_the_next_call_works() -> Result<()> {
    let project = project();
    for number in [1, 2, 3, 4, 1 << 20] {
        let kernel = project.start()?;
        let rogue = kernel.import::<Rogue>()?;
        assert_eq!(fails(reply(rogue, number), &["`test/rogue`", "broke the rules"]).kind, ErrorKind::Fault);
        assert_eq!(reply(rogue, 0)?, 42);
    }
    Ok(())
}

#[test]
fn a_misused_buffer_is_a_fault_and_nothing_outside_it_changes() -> Result<()> {
    let causes = [
        "borrow",
        "wrote 4096 bytes at offset 0 of a buffer of 8 bytes",
        "wrote 2 bytes at offset 18446744073709551615",
        "wrote to a buffer that is a `source`",
        "not a `sink`",
        "read 6 bytes at offset 0 of a buffer of 5 bytes",
        "4 MiB",
    ];
    let project = project();
    for (way, cause) in causes.into_iter().enumerate() {
        let kernel = project.start()?;
        let rogue = kernel.import::<Rogue>()?;
        let (input, mut memory, mut squares) = (vec![7_u8; way], vec![7_u8; 8192], Vec::<u8>::new());
        let result =
            rogue.0.call::<_, ()>(1, &(), &mut [Loan::source(&input), Loan::target(&mut memory[..8]), squares.lend()]);
        assert_eq!(fails(result, &["`test/rogue`", cause]).kind, ErrorKind::Fault);
        assert!(input.iter().chain(&memory).all(|byte| *byte == 7));
        assert_eq!(reply(rogue, 0)?, 42);
    }
    Ok(())
}
