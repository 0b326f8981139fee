//! Where the panels are, as a tree that can be saved, and where a panel goes when it is opened.

use mortise_sdk::api::workbench::{DockNode, Tab, TabGroup};
use mortise_sdk::contributions::Dock;
use serde::{Deserialize, Serialize};

const LEFT_SHARE: f32 = 0.17;
const RIGHT_SHARE: f32 = 0.3;
const BOTTOM_SHARE: f32 = 0.25;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    Tabs {
        panels: Vec<String>,
        active: usize,
    },
    /// `share` is the first part's.
    Split {
        stacked: bool,
        share: f32,
        parts: Box<[Layout; 2]>,
    },
}

impl Layout {
    fn split(stacked: bool, share: f32, first: Self, second: Self) -> Self {
        Self::Split { stacked, share, parts: Box::new([first, second]) }
    }

    pub fn from_nodes(nodes: &mut impl Iterator<Item = DockNode>) -> Option<Self> {
        let (stacked, share) = match nodes.next()? {
            DockNode::Stacked(share) => (true, share),
            DockNode::SideBySide(share) => (false, share),
            DockNode::Tabs(group) => {
                let panels = group.tabs.into_iter().map(|tab| tab.panel).collect();
                return Some(Self::Tabs { panels, active: group.active as usize });
            }
        };
        Some(Self::split(stacked, share, Self::from_nodes(nodes)?, Self::from_nodes(nodes)?))
    }

    pub fn to_nodes(&self, title: &impl Fn(&str) -> String) -> Vec<DockNode> {
        match self {
            Self::Tabs { panels, active } => {
                let tabs = panels.iter().map(|panel| Tab { panel: panel.clone(), title: title(panel) }).collect();
                vec![DockNode::Tabs(TabGroup { tabs, active: *active as u32 })]
            }
            Self::Split { stacked, share, parts } => {
                let split = if *stacked { DockNode::Stacked(*share) } else { DockNode::SideBySide(*share) };
                [split].into_iter().chain(parts.iter().flat_map(|part| part.to_nodes(title))).collect()
            }
        }
    }

    pub fn contains(&self, panel: &str) -> bool {
        match self {
            Self::Tabs { panels, .. } => panels.iter().any(|open| open == panel),
            Self::Split { parts, .. } => parts.iter().any(|part| part.contains(panel)),
        }
    }

    /// Makes a panel the tab that is seen.
    pub fn bring_forward(&mut self, panel: &str) {
        match self {
            Self::Tabs { panels, active } => *active = panels.iter().position(|open| open == panel).unwrap_or(*active),
            Self::Split { parts, .. } => parts.iter_mut().for_each(|part| part.bring_forward(panel)),
        }
    }

    /// Drops panels, and closes up the room that they leave.
    pub fn retain(self, keep: &mut impl FnMut(&str) -> bool) -> Option<Self> {
        match self {
            Self::Tabs { mut panels, active } => {
                let front = panels.get(active).cloned();
                panels.retain(|panel| keep(panel));
                let active = panels.iter().position(|panel| Some(panel) == front.as_ref()).unwrap_or(0);
                (!panels.is_empty()).then_some(Self::Tabs { panels, active })
            }
            Self::Split { stacked, share, parts } => match parts.map(|part| part.retain(keep)) {
                [Some(first), Some(second)] => Some(Self::split(stacked, share, first, second)),
                [first, second] => first.or(second),
            },
        }
    }

    /// Adds a panel as a tab beside one that has the same home, or else in new room at its home.
    pub fn with(layout: Option<Self>, panel: &str, in_front: bool, home: &impl Fn(&str) -> Dock) -> Self {
        let new = Self::Tabs { panels: vec![panel.to_owned()], active: 0 };
        let Some(mut layout) = layout else { return new };
        if let Some(Self::Tabs { panels, active }) = layout.group(home(panel), home) {
            *active = if in_front { panels.len() } else { *active };
            panels.push(panel.to_owned());
            return layout;
        }
        let mut beside = |dock, join: &dyn Fn(Self, Self) -> Self| {
            layout.group(dock, home).map(|group| *group = join(group.clone(), new.clone())).is_some()
        };
        let above = |first, second| Self::split(true, 1.0 - BOTTOM_SHARE, first, second);
        let left_of = |first, second| Self::split(false, LEFT_SHARE, first, second);
        match home(panel) {
            Dock::Bottom if beside(Dock::Center, &above) => layout,
            Dock::Center if beside(Dock::Bottom, &|old, new| above(new, old)) || beside(Dock::Left, &left_of) => layout,
            Dock::Bottom => above(layout, new),
            Dock::Left => left_of(new, layout),
            Dock::Right => Self::split(false, 1.0 - RIGHT_SHARE, layout, new),
            Dock::Center => Self::split(false, 1.0 - RIGHT_SHARE, new, layout),
        }
    }

    /// The first group that holds a panel whose home is `dock`.
    fn group(&mut self, dock: Dock, home: &impl Fn(&str) -> Dock) -> Option<&mut Self> {
        match self {
            Self::Tabs { panels, .. } => panels.iter().any(|panel| home(panel) == dock).then_some(self),
            Self::Split { parts, .. } => parts.iter_mut().find_map(|part| part.group(dock, home)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home(panel: &str) -> Dock {
        match &panel[..1] {
            "l" => Dock::Left,
            "r" => Dock::Right,
            "c" => Dock::Center,
            _ => Dock::Bottom,
        }
    }

    fn sketch(layout: &Layout) -> String {
        match layout {
            Layout::Tabs { panels, .. } => panels.join("+"),
            Layout::Split { stacked, parts, .. } => {
                format!("({} {} {})", sketch(&parts[0]), if *stacked { "/" } else { "|" }, sketch(&parts[1]))
            }
        }
    }

    #[test]
    fn a_panel_that_is_closed_and_opened_returns_to_its_home() {
        let add = |layout, panel| Some(Layout::with(layout, panel, false, &home));
        let layout = ["c", "b1", "b2", "r", "l"].into_iter().fold(None, add).unwrap();
        assert_eq!(sketch(&layout), "(l | ((c / b1+b2) | r))");
        for panel in ["c", "b2", "l"] {
            let without = layout.clone().retain(&mut |open| open != panel);
            assert!(!without.as_ref().unwrap().contains(panel));
            assert_eq!(add(without, panel).unwrap(), layout);
        }
        let nodes = layout.to_nodes(&str::to_owned);
        assert_eq!(Layout::from_nodes(&mut nodes.into_iter()), Some(layout));
    }
}
