//! The Input panel. It writes to `mortise.toml` the bindings that differ from their modules' own.

use mortise_sdk::Result;
use mortise_sdk::api::input::ActionInfo;
use mortise_sdk::api::panel;
use mortise_sdk::serde_json::{Map, json};

mortise_sdk::module!(InputPanel);

/// The module whose settings the bindings are.
const OWNER: &str = "mortise/input";
/// Controls that cannot be pushed, with their titles.
const OTHERS: [(&str, &str); 6] = [
    ("MouseLeft", "Left mouse button"),
    ("MouseRight", "Right mouse button"),
    ("MouseMiddle", "Middle mouse button"),
    ("MouseX", "Mouse, rightwards"),
    ("MouseY", "Mouse, upwards"),
    ("Wheel", "Wheel"),
];

struct InputPanel {
    imports: Imports,
    /// The action that the next key or gamepad button is for.
    listening: Option<String>,
}

/// What the user did to an action.
enum Edit {
    Bind(Vec<String>),
    /// Back to its module's bindings, or away if it is the project's own.
    Reset,
}

impl InputPanel {
    fn new(imports: Imports) -> Result<Self> {
        Ok(Self { imports, listening: None })
    }

    fn row(&mut self, action: &ActionInfo, is_free: bool) -> Result<Option<Edit>> {
        let (ui, mut bindings) = (self.imports.ui, action.bindings.clone());
        ui.next_width(130.0)?;
        ui.next_tooltip(&action.name)?;
        ui.label(&action.title)?;
        for (index, binding) in action.bindings.iter().enumerate() {
            ui.next_enabled(is_free)?;
            match ui.menu(binding, &["Count the other way", "Remove"])? {
                Some(0) => {
                    bindings[index] = binding.strip_prefix('-').map_or_else(|| format!("-{binding}"), str::to_owned)
                }
                Some(_) => _ = bindings.remove(index),
                None => {}
            }
        }
        if self.listening.as_ref() == Some(&action.name) {
            bindings.extend(self.listen()?.filter(|pushed| !action.bindings.contains(pushed)));
        } else {
            let items: Vec<_> =
                ["A key or gamepad button…"].into_iter().chain(OTHERS.map(|(_, title)| title)).collect();
            ui.next_enabled(is_free)?;
            ui.next_icon("add")?;
            match ui.menu("Bind", &items)?.map(|index| OTHERS.get((index as usize).wrapping_sub(1))) {
                Some(Some((control, _))) => bindings.push((*control).to_owned()),
                Some(None) => self.listening = Some(action.name.clone()),
                None => {}
            }
        }
        if action.bindings != action.defaults || action.defaults.is_empty() {
            ui.spacer()?;
            ui.next_enabled(is_free)?;
            if ui.button(if action.defaults.is_empty() { "Remove" } else { "Reset" })? {
                return Ok(Some(Edit::Reset));
            }
        }
        Ok((bindings != action.bindings).then_some(Edit::Bind(bindings)))
    }

    fn listen(&mut self) -> Result<Option<String>> {
        let Imports { ui, input, host, .. } = self.imports;
        ui.note("Push a key, button or stick. Escape cancels.")?;
        // A gamepad does not wake the editor.
        host.wake()?;
        let pushed = input.pushed()?.filter(|control| !control.starts_with("Mouse"));
        self.listening.take_if(|_| pushed.is_some());
        Ok(pushed.filter(|control| control != "Escape"))
    }
}

impl panel::Provider for InputPanel {
    fn draw(&mut self, _name: &str) -> Result<()> {
        let Imports { ui, input, project, .. } = self.imports;
        let (actions, obstacle) = (input.actions()?, project.unchangeable()?);
        let own = actions.iter().filter(|action| action.bindings != action.defaults || action.defaults.is_empty());
        let before: Map<_, _> = own.map(|action| (action.name.clone(), json!(action.bindings))).collect();
        let mut after = before.clone();

        ui.begin_scroll("actions")?;
        for action in &actions {
            ui.push_id(&action.name)?;
            ui.begin_row()?;
            match self.row(action, obstacle.is_none())? {
                Some(Edit::Bind(bindings)) => after.insert(action.name.clone(), json!(bindings)),
                Some(Edit::Reset) => after.shift_remove(&action.name),
                None => None,
            };
            ui.end()?;
            ui.end()?;
        }
        ui.next_enabled(obstacle.is_none())?;
        ui.next_width(220.0)?;
        ui.next_placeholder("New action")?;
        let added = ui.text("new-action", "")?.map(|name| name.trim().to_owned());
        after.extend(
            added
                .filter(|name| !name.is_empty() && actions.iter().all(|it| it.name != *name))
                .map(|name| (name, json!([]))),
        );
        obstacle.map_or(Ok(()), |obstacle| ui.note(&format!("Nothing can be changed now: {obstacle}.")))?;
        ui.end()?;
        if after == before {
            Ok(())
        } else {
            project.set_setting(OWNER, "actions", &json!((!after.is_empty()).then_some(after)).to_string())
        }
    }
}
