//! The layout of panels, between the interface's flat list and egui_dock's tree.

use egui_dock::{DockState, Node, NodeIndex, Split, TabIndex, Tree};
use mortise_sdk::api::workbench::{DockNode, Tab, TabGroup};
use mortise_sdk::{Error, Result};

/// egui_dock stores a full binary tree, so its size doubles with each level.
const MOST_DEPTH: usize = 14;

#[derive(Default)]
pub struct Dock {
    /// None until a layout is set.
    pub state: Option<DockState<Tab>>,
}

impl Dock {
    pub fn set(&mut self, nodes: Vec<DockNode>) -> Result<()> {
        let mut state = DockState::new(Vec::new());
        if !nodes.is_empty() {
            let mut nodes = nodes.into_iter();
            build(state.main_surface_mut(), NodeIndex::root(), &mut nodes)?;
            if nodes.next().is_some() {
                return Err(Error::invalid("the layout goes on after its tree has ended"));
            }
        }
        self.state = Some(state);
        Ok(())
    }

    pub fn nodes(&self) -> Option<Vec<DockNode>> {
        let mut nodes = Vec::new();
        flatten(self.state.as_ref()?.main_surface(), NodeIndex::root(), &mut nodes);
        Some(nodes)
    }

    /// The panel in front in each group.
    pub fn visible(&self) -> Vec<String> {
        let groups = self.state.iter().flat_map(DockState::iter_leaves);
        groups.filter_map(|(_, group)| Some(group.tabs.get(group.active.0)?.panel.clone())).collect()
    }
}

/// The first part's share of every split.
pub fn shares(state: &mut DockState<Tab>) -> impl Iterator<Item = &mut f32> {
    state.main_surface_mut().iter_mut().filter_map(|node| match node {
        Node::Horizontal(split) | Node::Vertical(split) => Some(&mut split.fraction),
        _ => None,
    })
}

/// Turns the leaf at `at` into the next subtree of `nodes`.
fn build(tree: &mut Tree<Tab>, at: NodeIndex, nodes: &mut impl Iterator<Item = DockNode>) -> Result<()> {
    let (split, share) = match nodes.next().ok_or_else(|| Error::invalid("a split of the layout lacks a part"))? {
        DockNode::SideBySide(share) => (Split::Right, share),
        DockNode::Stacked(share) => (Split::Below, share),
        DockNode::Tabs(TabGroup { tabs, active }) => {
            let last = tabs.len().checked_sub(1).ok_or_else(|| Error::invalid("a group of the layout has no tabs"))?;
            let leaf = tree.leaf_mut(at).map_err(Error::invalid)?;
            (leaf.tabs, leaf.active) = (tabs, TabIndex(last.min(active as usize)));
            return Ok(());
        }
    };
    if !(0.0..=1.0).contains(&share) {
        return Err(Error::invalid(format!("a split of the layout has the share {share}, which is not 0 to 1")));
    }
    if at.level() > MOST_DEPTH {
        return Err(Error::limit(format!("the layout is split more than {MOST_DEPTH} deep")));
    }
    let unfilled = Node::leaf(Tab { panel: String::new(), title: String::new() });
    tree.split(at, split, share, unfilled).into_iter().try_for_each(|part| build(tree, part, nodes))
}

fn flatten(tree: &Tree<Tab>, at: NodeIndex, nodes: &mut Vec<DockNode>) {
    match tree.iter().nth(at.0) {
        Some(Node::Leaf(leaf)) if !leaf.tabs.is_empty() => {
            return nodes.push(DockNode::Tabs(TabGroup { tabs: leaf.tabs.clone(), active: leaf.active.0 as u32 }));
        }
        Some(Node::Horizontal(split)) => nodes.push(DockNode::SideBySide(split.fraction)),
        Some(Node::Vertical(split)) => nodes.push(DockNode::Stacked(split.fraction)),
        _ => return,
    }
    flatten(tree, at.left(), nodes);
    flatten(tree, at.right(), nodes);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(panels: &[&str], active: u32) -> DockNode {
        let tabs = panels.iter().map(|&panel| Tab { panel: panel.into(), title: panel.into() }).collect();
        DockNode::Tabs(TabGroup { tabs, active })
    }

    #[test]
    fn a_layout_reads_back_as_it_was_set() {
        use DockNode::{SideBySide, Stacked};
        let deep_first = [SideBySide(0.7), Stacked(0.6), SideBySide(0.2), group(&["a"], 0), group(&["b"], 0)];
        let nodes =
            [&deep_first[..], &[group(&["c", "d"], 1), Stacked(0.5), group(&["e"], 0), group(&["f"], 0)]].concat();
        let mut dock = Dock::default();
        assert_eq!(dock.nodes(), None);
        for nodes in [Vec::new(), nodes] {
            dock.set(nodes.clone()).unwrap();
            assert_eq!(dock.nodes(), Some(nodes));
        }
        let mut visible = dock.visible();
        visible.sort();
        assert_eq!(visible, ["a", "b", "d", "e", "f"]);
    }

    #[test]
    fn a_malformed_layout_is_refused_and_the_old_one_stays() {
        let one = || group(&["a"], 0);
        let mut dock = Dock::default();
        dock.set(vec![one()]).unwrap();
        for nodes in [
            vec![DockNode::Stacked(0.5), one()],
            vec![DockNode::Stacked(f32::NAN), one(), one()],
            vec![DockNode::Stacked(0.5); 100],
            vec![one(), one()],
            vec![group(&[], 0)],
        ] {
            assert!(dock.set(nodes).is_err());
            assert_eq!(dock.nodes(), Some(vec![one()]));
        }
    }
}
