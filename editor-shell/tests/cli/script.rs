//! `mortise shell`, and the editing commands through it.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::{Desk, MORTISE, Outcome};

/// A `mortise shell` that is open. Dropping it kills it.
pub struct Shell {
    pub child: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Desk {
    pub fn shell(&self, folder: &str, arguments: &[&str]) -> Shell {
        let mut command = self.command(MORTISE, folder, &[&["shell", "--keep-going"], arguments].concat());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the program is built");
        Shell { replies: BufReader::new(child.stdout.take().expect("a pipe")).lines(), child }
    }

    /// Runs a script to its end.
    pub fn pipe(&self, folder: &str, arguments: &[&str], script: impl AsRef<[u8]>) -> Outcome {
        self.write("script.txt", script);
        Outcome::of(
            self.command(MORTISE, folder, arguments)
                .stdin(std::fs::File::open(self.path("script.txt")).expect("the script")),
        )
    }

    pub fn scene(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).expect("JSON")
    }
}

impl Shell {
    pub fn send(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().expect("a pipe"), "{line}").expect("a running shell");
    }

    fn reply(&mut self, line: &str) -> Value {
        self.send(line);
        serde_json::from_str(&self.replies.next().expect("a reply").expect("text")).expect("JSON")
    }

    /// Runs lines that must all work, and gives the last one's result.
    #[track_caller]
    pub fn run(&mut self, lines: &str) -> Value {
        let mut result = Value::Null;
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            let mut reply = self.reply(line);
            assert_eq!(reply["ok"], true, "{line}: {reply}");
            result = reply["result"].take();
        }
        result
    }

    #[track_caller]
    pub fn refuses(&mut self, line: &str, cause: &str) {
        let reply = self.reply(line);
        assert!(reply["error"]["message"].as_str().is_some_and(|message| message.contains(cause)), "{line}: {reply}");
    }

    #[track_caller]
    pub fn field(&mut self, entity: &str, component: &str, field: &str) -> Value {
        self.run(&format!("entity.get id='{entity}'"))["components"][component][field].take()
    }

    pub fn names(&mut self) -> Vec<String> {
        let listed = self.run("scene.list")["entities"].take();
        listed.as_array().into_iter().flatten().filter_map(|entity| Some(entity["name"].as_str()?.to_owned())).collect()
    }

    /// The id of the entity with this name that is directly below another.
    #[track_caller]
    pub fn child_of(&mut self, parent: &str, name: &str) -> String {
        let (parent, listed) =
            (self.run(&format!("entity.get id='{parent}'"))["id"].take(), self.run("scene.list")["entities"].take());
        let child =
            listed.as_array().into_iter().flatten().find(|entity| entity["parent"] == parent && entity["name"] == name);
        child
            .and_then(|child| child["id"].as_str())
            .unwrap_or_else(|| panic!("no {name} under {parent} in {listed}"))
            .to_owned()
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

fn replies(outcome: &Outcome) -> Vec<Value> {
    outcome.stdout.lines().map(|line| serde_json::from_str(line).expect("a line of JSON")).collect()
}

#[test]
fn a_script_as_people_save_it_runs_and_stops_at_its_first_failure() {
    let desk = Desk::new();
    let script = "\u{feff}# A comment\r\n\r\n  entity.add-box name=\"Ящик; $(x)\" position=1,2,3\r\nscene.save-as path='my levels\\é.SCENE.JSON'";
    assert_eq!(replies(&desk.pipe("", &["shell"], script).success()).len(), 2);
    assert_eq!(desk.scene("my levels/é.SCENE.JSON")["entities"][0]["name"], "Ящик; $(x)");

    let script = b"entity.add-box\nentity.add-bax\n\xff\nscene.save-as path=late.scene.json\n";
    let stopped = desk.pipe("", &["shell"], script);
    let [_, failure] = &replies(&stopped)[..] else { panic!("{stopped:?}") };
    assert_eq!((stopped.code, &failure["ok"], &failure["line"]), (Some(1), &json!(false), &json!(2)));
    assert!(
        failure["error"]["hint"].to_string().contains("entity.add-box") && !desk.path("late.scene.json").exists(),
        "{failure}"
    );
    let whole = desk.pipe("", &["shell", "--keep-going"], script);
    assert!(whole.code == Some(1) && replies(&whole).len() == 4 && desk.path("late.scene.json").exists(), "{whole:?}");
}

#[test]
fn arranging_keeps_entities_where_they_are_and_each_command_is_one_step() {
    let desk = Desk::new();
    let mut shell = desk.shell("", &[]);
    shell.run(
        "entity.add-box name=A position=2,0,0\nentity.add-box name=B position=4,0,0\nscene.save-as path=a.scene.json",
    );
    let before = desk.read("a.scene.json");
    shell.run("select.all\nentity.group name=G\nentity.rotate by=0,1.5707963267948966,0\nentity.scale by=2,2,2\nselect.id id=B\nentity.parent");
    assert_eq!(shell.field("B", "transform", "position"), json!([3, 0, -2]));
    assert_eq!(shell.field("B", "transform", "scale"), json!([2, 2, 2]));
    shell.run("select.id id=A\nentity.cut\nentity.paste\nentity.duplicate");
    assert_eq!(shell.names(), ["G", "B", "A", "A 2"]);
    assert_eq!(shell.field("A 2", "transform", "position"), json!([3, 0, 2]));
    shell.run("select.id id=G");
    shell.refuses("entity.parent parent=G", "inside itself");
    shell.refuses("entity.set component=shape fields={\"colour\":1}", "no field `colour`");
    shell.run(&("edit.undo\n".repeat(7) + "scene.save"));
    assert_eq!(desk.read("a.scene.json"), before);
}

#[test]
fn a_game_is_played_for_as_long_as_the_script_waits() {
    let desk = Desk::new();
    let mut shell = desk.shell("", &[]);
    shell.run("terrain.create\nterrain.sculpt points=[[0,0]] mode=flatten height=3 radius=20 hardness=0.5");
    shell.run("entity.add-box name=Crate position=0,9,0\nentity.set component=body\nplay.start");
    assert_eq!(shell.run("entity.pose id=Crate")["position"][1], 9.0);
    let height = shell.run("wait seconds=3\nentity.pose id=Crate")["position"][1].as_f64().unwrap();
    assert!((height - 3.5).abs() < 0.05, "{height}");
    shell.refuses("wait seconds=-1", "from 0 to");
}

#[test]
fn a_heightmap_is_imported_resized_and_painted() {
    let desk = Desk::new();
    image::ImageBuffer::from_fn(2, 2, |x, _| image::Luma([x as u16 * u16::MAX])).save(desk.path("ramp.png")).unwrap();
    let mut shell = desk.shell("", &[]);
    shell.run("terrain.create width=3 depth=2\nterrain.import-heightmap path=ramp.png low=1 high=9\nterrain.resize width=5 depth=3");
    shell.run("terrain.add-layer\nterrain.add-layer\nterrain.paint points=[[0,0]] layer=0 radius=99\nterrain.paint points=[[0,0]] layer=1 radius=99 amount=0.25");
    shell.run("scene.save-as path=a.world.json");
    let terrain = &desk.scene("a.world.json")["terrain"];
    assert_eq!((&terrain["heights"], &terrain["cellSize"]), (&json!([[1, 3, 5, 7, 9]; 3].concat()), &json!(0.5)));
    assert_eq!([&terrain["layers"][0]["weights"][7], &terrain["layers"][1]["weights"][7]], [0.75, 0.25]);
    shell.refuses("terrain.import-heightmap path=a.world.json", "a.world.json");
}
