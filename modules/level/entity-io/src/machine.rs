//! What each class of entity does with its inputs and with what touches it.

use mortise_sdk::glam::DVec3;
use mortise_solids::records::MapEntity;
use mortise_solids::{Aabb, from_map};

/// Metres from a button, and from a door that nothing else opens, at which a body counts as touching it.
const BUTTON_REACH: f64 = 0.15;
const DOOR_REACH: f64 = 1.5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Door,
    Button,
    Once,
    Multiple,
    /// It passes `Trigger` on as `OnTrigger`.
    Relay,
}

pub struct Machine {
    class: Class,
    /// Around each of its brushes, at rest.
    boxes: Vec<Aabb>,
    /// From closed to open.
    travel: DVec3,
    /// Metres a second.
    speed: f64,
    /// The seconds that it stays open or spent; for ever if below 0.
    wait: f64,
    /// Something else opens it, so it does not open by being approached.
    pub is_wired: bool,
    is_enabled: bool,
    is_opening: bool,
    is_touched: bool,
    /// 0 closed, 1 open.
    progress: f64,
    /// Seconds since it was fully open, or last triggered.
    rested: f64,
}

impl Machine {
    /// Lengths in its keys are in `units` to the metre.
    pub fn new(entity: &MapEntity, boxes: Vec<Aabb>, units: f64) -> Self {
        let (class, speed, wait, lip) = match entity.class.as_str() {
            "func_door" => (Class::Door, 100.0, 3.0, 8.0),
            "func_button" => (Class::Button, 40.0, 1.0, 4.0),
            "trigger_once" => (Class::Once, 0.0, -1.0, 0.0),
            "trigger_multiple" => (Class::Multiple, 0.0, 0.2, 0.0),
            _ => (Class::Relay, 0.0, 0.0, 0.0),
        };
        let number = |key, usual| entity.numbers(key).first().copied().unwrap_or(usual);
        let way = match number("angle", 0.0) {
            -1.0 => DVec3::Y,
            -2.0 => DVec3::NEG_Y,
            degrees => from_map(DVec3::X.rotate_z(degrees.to_radians())),
        };
        let length = Aabb::around(boxes.iter().flat_map(|it| [it.min, it.max])).size().dot(way.abs())
            - number("lip", lip) / units;
        let (travel, speed, wait) = (
            way * length.max(0.0),
            number("speed", speed).max(1e-3) / units,
            if class == Class::Once { wait } else { number("wait", wait) },
        );
        let is_enabled = number("StartDisabled", 0.0) == 0.0;
        Self {
            class,
            boxes,
            travel,
            speed,
            wait,
            is_wired: false,
            is_enabled,
            is_opening: false,
            is_touched: false,
            progress: 0.0,
            rested: f64::INFINITY,
        }
    }

    /// The boxes in which a body touches it.
    pub fn feelers(&self) -> impl Iterator<Item = Aabb> {
        let reach = match self.class {
            Class::Once | Class::Multiple => Some(0.0),
            Class::Button => Some(BUTTON_REACH),
            Class::Door => (!self.is_wired).then_some(DOOR_REACH),
            Class::Relay => None,
        };
        self.boxes.iter().filter_map(move |it| reach.filter(|_| self.is_enabled).map(|reach| it.grown(reach)))
    }

    /// Takes an input in any letter case, and adds what that fires. False if it has no such input.
    pub fn receive(&mut self, input: &str, parameter: &str, fired: &mut Vec<&'static str>) -> bool {
        let slides = matches!(self.class, Class::Door | Class::Button);
        match input.to_lowercase().as_str() {
            "enable" | "unlock" => self.is_enabled = true,
            "disable" | "lock" => self.is_enabled = false,
            "open" | "press" | "trigger" if slides => self.set_opening(true, fired),
            "close" if slides => self.set_opening(false, fired),
            "toggle" if slides => self.set_opening(!self.is_opening, fired),
            "setspeed" if slides => {
                self.speed *= parameter.trim().parse().ok().filter(|factor| (1e-3..1e3).contains(factor)).unwrap_or(1.0)
            }
            "trigger" => self.trigger(fired),
            _ => return false,
        }
        true
    }

    fn set_opening(&mut self, is_opening: bool, fired: &mut Vec<&'static str>) {
        if self.is_enabled {
            self.rested = 0.0;
            match (std::mem::replace(&mut self.is_opening, is_opening), is_opening, self.class) {
                (false, true, Class::Button) => fired.push("OnPressed"),
                (false, true, _) => fired.push("OnOpen"),
                (true, false, _) => fired.push("OnClose"),
                _ => {}
            }
        }
    }

    fn trigger(&mut self, fired: &mut Vec<&'static str>) {
        if self.is_enabled && self.rested >= self.wait {
            (self.rested, self.is_enabled) = (0.0, self.wait >= 0.0);
            fired.push("OnTrigger");
        }
    }

    /// Lets time pass, and gives how far it moves.
    pub fn advance(&mut self, seconds: f64, is_touched: bool, fired: &mut Vec<&'static str>) -> DVec3 {
        if std::mem::replace(&mut self.is_touched, is_touched) != is_touched && self.is_enabled {
            fired.push(if is_touched { "OnStartTouch" } else { "OnEndTouch" });
        }
        if !matches!(self.class, Class::Door | Class::Button) {
            self.rested += seconds;
            if is_touched {
                self.trigger(fired);
            }
            return DVec3::ZERO;
        }
        if is_touched || self.progress == 1.0 && (0.0..=self.rested).contains(&self.wait) {
            self.set_opening(is_touched, fired);
        }
        let (before, goal, step) =
            (self.progress, f64::from(self.is_opening), self.speed * seconds / self.travel.length().max(1e-9));
        self.progress = goal.clamp(before - step, before + step);
        self.rested = if self.progress == 1.0 { self.rested + seconds } else { 0.0 };
        if self.progress != before && self.progress == goal {
            fired.push(if self.is_opening { "OnFullyOpen" } else { "OnFullyClosed" });
        }
        self.travel * (self.progress - before)
    }
}
