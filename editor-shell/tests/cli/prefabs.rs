//! Prefabs: copies, overrides, nesting and variants.

use serde_json::json;

use crate::Desk;
use crate::script::Shell;

const HUT: &str = "assets/prefabs/hut.scene.json";

/// A saved level with the copies `Hut` and `Second`, of a `Wall` and a `Roof`.
fn two_huts(desk: &Desk) -> Shell {
    let mut shell = desk.shell("", &[]);
    shell.run("entity.add-box name=Wall position=4,0,0\nentity.add-cone name=Roof position=4,1,0\nselect.all\nprefab.make name=Hut");
    shell.run(&format!("prefab.place source={HUT} name=Second position=9,0,0\nscene.save-as path=level.scene.json"));
    shell
}

fn set(shell: &mut Shell, copy: &str, part: &str, fields: &str) {
    let id = shell.child_of(copy, part);
    shell.run(&format!("entity.set id={id} component=shape fields={fields}"));
}

fn get(shell: &mut Shell, copy: &str, part: &str, field: &str) -> serde_json::Value {
    let id = shell.child_of(copy, part);
    shell.field(&id, "shape", field)
}

#[test]
fn copies_follow_their_source_except_where_they_override_it() {
    let desk = Desk::new();
    let mut shell = two_huts(&desk);
    assert_eq!(shell.field("Hut", "transform", "position"), json!([4, 0, 0]));
    set(&mut shell, "Second", "Wall", r#"{"glow":1}"#);
    let roof = shell.child_of("Second", "Roof");
    shell.run(&format!("select.id id={roof}\nentity.delete\nentity.add-light name=Lamp parent=Second"));
    assert_eq!(
        shell.run("prefab.overrides id=Second")["overrides"],
        json!(["Wall: shape.glow", "Lamp: added", "Roof: deleted"])
    );

    shell.run("scene.save\nprefab.open id=Hut");
    shell.run(r#"entity.set id=Wall component=shape fields={"glow":5,"metallic":1}"#);
    shell.run("entity.set id=Roof component=shape fields={\"glow\":5}\nentity.add-box name=Door parent=Wall\nscene.save\nscene.open path=level.scene.json");
    assert_eq!(shell.names(), ["Hut", "Wall", "Door", "Roof", "Second", "Wall", "Door", "Lamp"]);
    assert_eq!(
        [
            get(&mut shell, "Hut", "Wall", "glow"),
            get(&mut shell, "Second", "Wall", "glow"),
            get(&mut shell, "Second", "Wall", "metallic")
        ],
        [5, 1, 1]
    );

    shell.run("prefab.revert id=Second");
    assert_eq!(shell.names()[4..], ["Second", "Wall", "Door", "Roof"]);
    assert_eq!(shell.run("prefab.overrides id=Second")["overrides"], json!([]));
    shell.run("edit.undo\nprefab.push id=Second");
    assert_eq!(shell.names(), ["Hut", "Wall", "Door", "Lamp", "Second", "Wall", "Door", "Lamp"]);
    assert_eq!(
        (get(&mut shell, "Hut", "Wall", "glow"), shell.run("prefab.overrides id=Second")["overrides"].take()),
        (json!(1), json!([]))
    );

    // Another program changes the source while the level is open.
    desk.edit(HUT, "\"Door\"", "\"Gateway\"");
    assert_eq!(shell.names()[2], "Gateway");
    shell.run("prefab.unpack id=Hut");
    assert_eq!(shell.run("scene.list component=prefab-part")["total"], 3);
}

#[test]
fn nested_copies_and_variants_follow_and_a_cycle_is_refused() {
    let desk = Desk::new();
    let mut shell = two_huts(&desk);
    set(&mut shell, "Second", "Wall", r#"{"glow":2}"#);
    shell.run("select.id id=Second\nprefab.variant name=Bright\nselect.all\nprefab.make name=Village");
    let (bright, plain) = (shell.child_of("Village", "Bright"), shell.child_of("Village", "Hut"));
    let second = shell.child_of(&bright, "Second");
    set(&mut shell, &plain, "Roof", r#"{"glow":7}"#);
    shell.run(&format!("scene.save\nscene.open path={HUT}"));
    shell.refuses("prefab.place source=assets/prefabs/village.scene.json", "cannot be inside itself");
    shell.refuses(&format!("prefab.place source={HUT}"), "cannot be inside itself");
    shell.run("entity.set id=Wall component=shape fields={\"glow\":9,\"metallic\":1}\nentity.add-box name=Door\nscene.save\nscene.open path=level.scene.json");
    let seen =
        [(&plain, "Wall", "glow"), (&plain, "Roof", "glow"), (&second, "Wall", "glow"), (&second, "Wall", "metallic")];
    assert_eq!(seen.map(|(copy, part, field)| get(&mut shell, copy, part, field)), [9, 7, 2, 1]);

    // Saving a file in the middle gives its new parts ids of their own, which the level must not notice.
    set(&mut shell, &second, "Door", r#"{"glow":3}"#);
    let names = shell.names();
    shell.run("scene.save\nscene.open path=assets/prefabs/bright.scene.json\nscene.save\nscene.open path=level.scene.json\nprefab.push id=Village");
    assert_eq!((shell.names(), get(&mut shell, &second, "Door", "glow")), (names, json!(3)));
    assert_eq!(desk.read("assets/prefabs/village.scene.json").matches("\"source\"").count(), 2);
}

#[test]
fn references_stay_inside_each_copy_and_a_missing_source_is_only_a_problem() {
    let desk = Desk::new();
    let mut shell = two_huts(&desk);
    let (wall, roof) = (shell.child_of("Hut", "Wall"), shell.child_of("Hut", "Roof"));
    shell.run(&format!(
        "entity.set id={roof} component=follow-camera fields={{\"target\":\"{wall}\"}}\nprefab.push id=Hut\nscene.save"
    ));
    let (wall, roof) = (shell.child_of("Second", "Wall"), shell.child_of("Second", "Roof"));
    assert_eq!(shell.field(&roof, "follow-camera", "target"), wall);
    shell.refuses("prefab.make name=Hut", "exists already");

    std::fs::remove_file(desk.path(HUT)).unwrap();
    shell.run("scene.open path=level.scene.json");
    assert_eq!(shell.names().len(), 6);
    assert!(shell.run("scene.problems").to_string().contains("cannot follow its source"));
}
