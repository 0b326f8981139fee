//! Uniting a real level's brushes beside Manifold, and editing one among many.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use mortise_manifest::Facility;
use mortise_sdk::api::document::Document;
use mortise_sdk::api::frame::Frame;
use mortise_sdk::api::scene_format::SceneFormat;
use mortise_sdk::glam::{DAffine3, DVec3};
use mortise_sdk::{Context, Error, Result};
use mortise_solids::shapes::{self, Shape};
use mortise_solids::{Aabb, Brush, Member, Operation, Solid, Union, area_vector};
use mortise_testing::Rig;
use serde_json::{Value, json};

use crate::timing::median;
use crate::{Measurement, checkout};

const LEVEL: &str = "maps/lq_e1m1.map";
const ROUNDS: usize = 7;

/// In the file's units.
fn read_level(bytes: &[u8]) -> Result<Vec<Brush>> {
    let (rig, mut scene) = (Rig::builder().modules(&["mortise/map"]).start()?, Vec::<u8>::new());
    rig.import_all::<SceneFormat>()?.of("mortise/map")?.open(LEVEL, bytes, &mut scene)?;
    let document = rig.import::<Document>()?;
    document.load(&scene)?;
    Ok(document.all(Brush::NAME)?.into_iter().map(|(_, brush)| brush).collect())
}

/// Installs it beside this program, the first time.
fn start_manifold() -> Result<Child> {
    let (folder, source) = (std::env::current_exe()?.with_file_name("manifold"), checkout("bench/manifold"));
    let python = folder.join(if cfg!(windows) { "Scripts/python" } else { "bin/python" });
    let is_ready = Command::new("python3").args(["-m", "venv"]).arg(&folder).status().within("python3")?.success()
        && Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "-r"])
            .arg(source.join("requirements.txt"))
            .status()?
            .success();
    if !is_ready {
        return Err(Error::failed("Manifold could not be installed").with_hint("install Python 3 with venv"));
    }
    Ok(Command::new(python).arg(source.join("unite.py")).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?)
}

/// Makes the triangles of what has changed, and gives the volume under them.
fn bake(union: &mut Union<usize>) -> f64 {
    let (baked, mut corners, mut volume) = (union.bake(), Vec::new(), 0.0);
    for facet in baked.iter().filter_map(|key| union.get(key)).flat_map(|(_, facets)| facets) {
        let (points, triangles) = facet.triangles();
        corners.splice(.., points);
        volume += triangles
            .map(|it| it.map(|corner| corners[corner as usize]))
            .map(|it| area_vector(&it).dot(it[0]) / 3.0)
            .sum::<f64>();
    }
    volume
}

pub fn union() -> Result<Vec<Measurement>> {
    let Some(corpus) = mortise_testing::corpus() else { return Ok(Vec::new()) };
    let brushes = read_level(&std::fs::read(corpus.join(LEVEL)).within(LEVEL)?)?;
    let to_metres = DAffine3::from_scale(DVec3::splat(1.0 / 32.0));
    let member = |rank: usize, by: DVec3| {
        brushes[rank].solid_after(&(DAffine3::from_translation(by) * to_metres)).map(|solid| Member {
            solid,
            operation: Operation::Add,
            rank,
        })
    };
    let mut peer = start_manifold()?;
    let (mut questions, answers) =
        peer.stdin.take().zip(peer.stdout.take()).ok_or_else(|| Error::failed("no pipes"))?;
    let rounded = |solid: Solid| Vec::from_iter(solid.corners().into_iter().map(|corner| (corner * 1e6).round() / 1e6));
    writeln!(
        questions,
        "{}",
        json!(brushes.iter().map(|brush| brush.solid().map(rounded)).collect::<Result<Vec<_>>>()?)
    )?;

    let (mut answers, mut samples) = (BufReader::new(answers).lines(), [const { Vec::new() }; 3]);
    for round in 0..ROUNDS {
        writeln!(questions)?;
        let [seconds, wanted]: [f64; 2] =
            serde_json::from_str(&answers.next().ok_or_else(|| Error::failed("Manifold has ended"))??)?;
        let members = (0..brushes.len()).map(|rank| member(rank, DVec3::ZERO)).collect::<Result<Vec<_>>>()?;
        let (start, mut union) = (Instant::now(), Union::default());
        members.into_iter().for_each(|member| union.set(member.rank, Some(member)));
        let volume = bake(&mut union) * 32768.0;
        samples[0].push(start.elapsed().as_secs_f64());
        samples[1].push(seconds);
        if (volume / wanted - 1.0).abs() > 1e-6 {
            return Err(Error::failed(format!("the volumes differ: {volume} and {wanted}")));
        }
        for rank in (round..brushes.len()).step_by(40) {
            let (moved, start) = (member(rank, DVec3::X / 2.0)?, Instant::now());
            union.set(rank, Some(moved));
            std::hint::black_box(bake(&mut union));
            samples[2].push(start.elapsed().as_secs_f64());
        }
    }
    drop(questions);
    peer.wait()?;
    let [whole, manifold, one] = samples.map(|samples| 1e3 * median(samples));
    Ok(vec![
        Measurement { name: "brush-union", ours: whole, baseline: manifold, unit: "ms", target: 0.2 },
        Measurement { name: "brush-rebake", ours: one, baseline: whole, unit: "ms", target: 0.01 },
    ])
}

/// A square of boxes that each overlap those beside them.
fn boxes(side: usize) -> Result<Vec<u8>> {
    let entity = |index: usize| {
        let min = DVec3::new((index % side) as f64, (index % 3) as f64 / 4.0, (index / side) as f64) * 2.0;
        let brush =
            shapes::brush(&Shape::Box.fill(Aabb { min, max: min + 2.5 }, 0)[0], mortise_solids::textures::DEFAULT)?;
        Ok(
            json!({ "id": format!("brush{index}"), "name": "Brush", "components": { "transform": { "position": brush.origin }, "brush": brush } }),
        )
    };
    let entities = (0..side * side).map(entity).collect::<Result<Vec<_>>>()?;
    Ok(json!({ "format": 1, "name": "Boxes", "entities": entities }).to_string().into_bytes())
}

pub fn growth() -> Result<Vec<Measurement>> {
    let modules = ["mortise/brushes", "mortise/editing", "mortise/frame", "mortise/render-wgpu"];
    let rig = Rig::builder().modules(&modules).facilities(&[Facility::Editor, Facility::Gpu]).start()?;
    let (document, frame) = (rig.import::<Document>()?, rig.import::<Frame>()?);
    let follow = || frame.prepare(0.0, 0)?.failures.pop().map_or(Ok(()), Err);
    let mut samples: [[Vec<f64>; 2]; 2] = Default::default();
    for _ in 0..3 {
        for (side, samples) in [10, 100].into_iter().zip(&mut samples) {
            document.load(&boxes(side)?).and_then(|_| follow())?;
            for id in (0..100).map(|step| format!("brush{}", step * 7919 % (side * side))) {
                let position: DVec3 = serde_json::from_value(
                    document.get::<Value>(&id, "transform")?.unwrap_or_default()["position"].take(),
                )?;
                let start = Instant::now();
                document
                    .edit("Move", |edit| edit.set(&id, "transform", "position", &(position + DVec3::Y)))
                    .and_then(|()| follow())?;
                let edited = start.elapsed();
                document.undo().and_then(|_| follow())?;
                samples[0].push(edited.as_secs_f64());
                samples[1].push((start.elapsed() - edited).as_secs_f64());
            }
        }
    }
    let [small, large] = samples.map(|of_level| of_level.map(|samples| 1e6 * median(samples)));
    let measurement = |(index, name): (usize, _)| Measurement {
        name,
        ours: large[index],
        baseline: small[index],
        unit: "us",
        target: 2.0,
    };
    Ok(["brush-edit", "brush-edit-undo"].into_iter().enumerate().map(measurement).collect())
}
