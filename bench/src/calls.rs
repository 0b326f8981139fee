//! A small call, `add(u32, u32)`, through the kernel, beside the same function in bare wasmtime.

use std::hint::black_box;

use mortise_sdk::{Error, Result};
use mortise_testing::{Placement, Rig};
use wasmtime::component::{Component, Func, Linker, Val};
use wasmtime::{Config, Engine, Store};

use crate::timing::race;
use crate::wit::probe::Probe;
use crate::{Measurement, checkout};

const CALLS: u32 = 20_000;

/// The least that a component can be: no result type, no SDK and no memory.
const BARE_COMPONENT: &str = r#"(component
    (core module $code (func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1))))
    (core instance $instance (instantiate $code))
    (func (export "add") (param "a" u32) (param "b" u32) (result u32) (canon lift (core func $instance "add"))))"#;

pub fn run() -> Result<Vec<Measurement>> {
    let rig = |placement| {
        Rig::builder().path_module(checkout("sdk/fixtures/probe")).placement("fixture/probe", placement).start()
    };
    let (native_rig, component_rig) = (rig(Placement::Native)?, rig(Placement::Component)?);
    let (native, component) = (native_rig.import::<Probe>()?, component_rig.import::<Probe>()?);
    let (mut typed_store, typed) = bare().map_err(Error::failed)?;
    let typed = typed.typed::<(u32, u32), (u32,)>(&typed_store).map_err(Error::failed)?;
    let (mut dynamic_store, dynamic) = bare().map_err(Error::failed)?;

    let [native, typed, component, dynamic] = race(
        101,
        [
            &mut || repeat(|a, b| native.add(a, b)),
            &mut || repeat(|a, b| Ok(typed.call(&mut typed_store, (a, b)).map_err(Error::failed)?.0)),
            &mut || repeat(|a, b| component.add(a, b)),
            &mut || {
                repeat(|a, b| {
                    let mut result = [Val::Bool(false)];
                    dynamic
                        .call(&mut dynamic_store, &[Val::U32(a), Val::U32(b)], &mut result)
                        .map_err(Error::failed)?;
                    match &result[0] {
                        Val::U32(sum) => Ok(*sum),
                        other => Err(Error::failed(format!("`add` answered {other:?}"))),
                    }
                })
            },
        ],
    )?
    .map(|seconds| seconds * 1e9 / f64::from(CALLS));
    Ok(vec![
        Measurement { name: "call-native", ours: native, baseline: typed, unit: "ns", target: 0.2 },
        Measurement { name: "call-component", ours: component, baseline: dynamic, unit: "ns", target: 2.0 },
    ])
}

/// Makes the calls, and checks every answer.
fn repeat(mut add: impl FnMut(u32, u32) -> Result<u32>) -> Result<()> {
    (0..CALLS).try_for_each(|index| match add(black_box(index), black_box(7))? {
        sum if sum == index + 7 => Ok(()),
        sum => Err(Error::failed(format!("{index} + 7 came to {sum}"))),
    })
}

/// `add` in wasmtime alone: no limits, no interruption and no concurrency support.
fn bare() -> wasmtime::Result<(Store<()>, Func)> {
    let engine = Engine::new(Config::new().concurrency_support(false))?;
    let component = Component::from_binary(&engine, &wat::parse_str(BARE_COMPONENT)?)?;
    let mut store = Store::new(&engine, ());
    let instance = Linker::new(&engine).instantiate(&mut store, &component)?;
    let function = instance.get_func(&mut store, "add").ok_or_else(|| wasmtime::format_err!("there is no `add`"))?;
    Ok((store, function))
}
