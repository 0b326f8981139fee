//! Gamepads through gilrs, which knows their layouts and applies their dead zones.

use gilrs::{Axis, Button, Event, EventType, Gilrs};
use mortise_sdk::api::gamepads::{self, PadChange};
use mortise_sdk::{Result, log};

mortise_sdk::module!(Gamepads);

const BUTTONS: [(Button, &str); 16] = [
    (Button::South, "PadSouth"),
    (Button::East, "PadEast"),
    (Button::West, "PadWest"),
    (Button::North, "PadNorth"),
    (Button::LeftTrigger, "PadLeftBumper"),
    (Button::RightTrigger, "PadRightBumper"),
    (Button::LeftTrigger2, "PadLeftTrigger"),
    (Button::RightTrigger2, "PadRightTrigger"),
    (Button::LeftThumb, "PadLeftStick"),
    (Button::RightThumb, "PadRightStick"),
    (Button::Select, "PadSelect"),
    (Button::Start, "PadStart"),
    (Button::DPadUp, "PadUp"),
    (Button::DPadDown, "PadDown"),
    (Button::DPadLeft, "PadLeft"),
    (Button::DPadRight, "PadRight"),
];
const AXES: [(Axis, &str); 4] = [
    (Axis::LeftStickX, "PadLeftX"),
    (Axis::LeftStickY, "PadLeftY"),
    (Axis::RightStickX, "PadRightX"),
    (Axis::RightStickY, "PadRightY"),
];

struct Gamepads {
    /// None where the system gives no access to them.
    gilrs: Option<Gilrs>,
}

impl Gamepads {
    fn new(_: Imports) -> Result<Self> {
        Ok(Self { gilrs: Gilrs::new().inspect_err(|error| log::debug!("gamepads cannot be read: {error}")).ok() })
    }
}

fn named<T: PartialEq>(table: &[(T, &'static str)], control: &T) -> Option<&'static str> {
    table.iter().find(|(known, _)| known == control).map(|(_, name)| *name)
}

impl gamepads::Provider for Gamepads {
    fn poll(&mut self) -> Result<Vec<PadChange>> {
        let mut changes = Vec::new();
        while let Some(Event { id, event, .. }) = self.gilrs.as_mut().and_then(Gilrs::next_event) {
            let change =
                |control: &str, value| PadChange { pad: usize::from(id) as u32, control: control.to_owned(), value };
            match event {
                EventType::ButtonChanged(button, value, _) => {
                    changes.extend(named(&BUTTONS, &button).map(|name| change(name, value)))
                }
                EventType::AxisChanged(axis, value, _) => {
                    changes.extend(named(&AXES, &axis).map(|name| change(name, value)))
                }
                EventType::Disconnected => {
                    let names = BUTTONS.iter().map(|(_, name)| name).chain(AXES.iter().map(|(_, name)| name));
                    changes.extend(names.map(|name| change(name, 0.0)));
                }
                _ => {}
            }
        }
        Ok(changes)
    }
}
