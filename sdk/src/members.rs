//! Models that are placed in models, and the parts of a model that can be left out.

use std::collections::HashSet;

use glam::{Mat4, Vec3};
use serde::{Deserialize, Serialize};

use crate::Later;
use crate::assets::Model;

/// Another model, placed in a [`Model`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    /// Its path.
    pub source: String,
    /// From that model to this one, column by column.
    pub matrix: [f32; 16],
    /// sRGB. It replaces the tint of the whole.
    pub tint: Option<[f32; 4]>,
    /// The variant of this model that it belongs to.
    pub variant: Option<usize>,
    /// Which of its own variants are shown, as for [`Variant::shown`].
    pub choices: Vec<String>,
    /// Members that have the same one, in whichever models, are one object and are placed once.
    pub identity: Option<u64>,
    #[doc(hidden)]
    #[serde(skip)]
    pub __later: Later,
}

impl Default for Member {
    fn default() -> Self {
        let (source, tint, variant, choices, identity) = Default::default();
        Self { source, matrix: Mat4::IDENTITY.to_cols_array(), tint, variant, choices, identity, __later: Later }
    }
}

/// Parts, members or layers of a [`Model`] that are shown or hidden together, such as one hair style.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Variant {
    /// No other variant of the model has it.
    pub name: String,
    /// For people, within its group.
    pub title: String,
    /// What it is listed under.
    pub group: String,
    /// Whether showing it hides the others of its group.
    pub exclusive: bool,
    /// Unless something else is chosen.
    pub shown: bool,
    #[doc(hidden)]
    #[serde(skip)]
    pub __later: Later,
}

impl Variant {
    /// Whether each is shown after these choices, taken in turn: a name shows that variant, and a name after `-`
    /// hides it. Unknown names are passed over.
    pub fn shown(variants: &[Self], choices: &[String]) -> Vec<bool> {
        let mut shown = Vec::from_iter(variants.iter().map(|variant| variant.shown));
        for choice in choices {
            let (name, is_shown) = choice.strip_prefix('-').map_or((choice.as_str(), true), |name| (name, false));
            let Some(chosen) = variants.iter().find(|variant| variant.name == name) else { continue };
            for (variant, shown) in variants.iter().zip(&mut shown) {
                if variant.name == name {
                    *shown = is_shown;
                } else if is_shown && chosen.exclusive && variant.group == chosen.group {
                    *shown = false;
                }
            }
        }
        shown
    }

    /// Whether something that belongs to this variant, or to none, is among the `shown`.
    pub fn is_among(variant: Option<usize>, shown: &[bool]) -> bool {
        variant.is_none_or(|index| shown.get(index).is_none_or(|shown| *shown))
    }
}

/// A member at any depth. Its matrix leads to the outermost model, and its variant is one of that model's.
#[derive(Clone, Debug)]
pub struct Placed {
    /// What is placed.
    pub member: Member,
    depth: usize,
}

/// The members of a model that have yet to be loaded: up to 200,000, and 4 deep.
#[derive(Default)]
pub struct Members {
    waiting: Vec<Placed>,
    identities: HashSet<u64>,
    count: usize,
}

impl Members {
    /// Members that are nested deeper are left out, which also ends any cycle.
    const DEEPEST: usize = 4;
    /// Members past this many are left out.
    const MOST: usize = 200_000;

    /// Those of the outermost model, whichever of its variants they belong to.
    pub fn of(model: &Model) -> Self {
        let mut members = Self::default();
        model.members.iter().for_each(|member| members.add(member.clone(), 1));
        members
    }

    /// Adds those of a member that has been loaded.
    pub fn add_within(&mut self, outer: &Placed, members: &[Member], variants: &[Variant]) {
        let (shown, matrix) = (Variant::shown(variants, &outer.member.choices), outer.matrix());
        for member in members.iter().filter(|member| Variant::is_among(member.variant, &shown)) {
            let matrix = (matrix * Mat4::from_cols_array(&member.matrix)).to_cols_array();
            let (tint, variant) = (member.tint.or(outer.member.tint), outer.member.variant);
            self.add(Member { matrix, tint, variant, ..member.clone() }, outer.depth + 1);
        }
    }

    fn add(&mut self, member: Member, depth: usize) {
        let has_room = depth <= Self::DEEPEST && self.count < Self::MOST;
        if has_room && member.identity.is_none_or(|identity| self.identities.insert(identity)) {
            self.count += 1;
            self.waiting.push(Placed { member, depth });
        }
    }

    /// How many are waiting.
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Takes the source of the member that is nearest to a point, with every waiting use of it.
    pub fn take_nearest(&mut self, point: Vec3) -> Option<(String, Vec<Placed>)> {
        let remoteness = |placed: &Placed| placed.matrix().w_axis.truncate().distance_squared(point);
        let nearest = self.waiting.iter().min_by(|one, other| remoteness(one).total_cmp(&remoteness(other)))?;
        let source = nearest.member.source.clone();
        let uses = self.waiting.extract_if(.., |placed| placed.member.source == source).collect();
        Some((source, uses))
    }
}

impl Placed {
    /// From the member to the outermost model.
    pub fn matrix(&self) -> Mat4 {
        Mat4::from_cols_array(&self.member.matrix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn member(source: &str, x: f32, identity: Option<u64>) -> Member {
        let matrix = Mat4::from_translation(Vec3::X * x).to_cols_array();
        Member { source: source.to_owned(), matrix, identity, ..Member::default() }
    }

    #[test]
    fn an_exclusive_choice_hides_its_group_and_no_other() {
        let variant = |name: &str, exclusive, shown| Variant {
            name: name.into(),
            title: name.into(),
            group: name[..1].into(),
            exclusive,
            shown,
            ..Variant::default()
        };
        let all = [
            variant("a1", true, true),
            variant("a2", true, false),
            variant("b1", false, true),
            variant("b2", false, false),
        ];
        let shown = |choices: &[&str]| Variant::shown(&all, &Vec::from_iter(choices.iter().map(|it| it.to_string())));
        assert_eq!(shown(&["a2", "b2", "c"]), [false, true, true, true]);
        assert_eq!(shown(&["-a1", "-b1"]), [false; 4]);
    }

    #[test]
    fn members_come_nearest_first_and_one_object_comes_once() {
        let members = vec![member("far", 9.0, Some(1)), member("near", 1.0, None), member("near", 20.0, None)];
        let mut queue = Members::of(&Model { members, ..Model::default() });
        let (source, uses) = queue.take_nearest(Vec3::ZERO).unwrap();
        assert_eq!((source.as_str(), uses.len()), ("near", 2));
        queue.add_within(&uses[0], &[member("far", 0.0, Some(1)), member("inner", 2.0, Some(2))], &[]);
        assert_eq!(queue.take_nearest(Vec3::ZERO).unwrap().1[0].matrix().w_axis.x, 3.0);
        assert_eq!(queue.waiting(), 1);
    }

    #[test]
    fn a_model_that_holds_itself_comes_to_an_end() {
        let model = Model { members: vec![member("itself", 1.0, None)], ..Model::default() };
        let (mut queue, mut count) = (Members::of(&model), 0);
        while let Some((_, uses)) = queue.take_nearest(Vec3::ZERO) {
            queue.add_within(&uses[0], &model.members, &[]);
            count += 1;
        }
        assert_eq!(count, Members::DEEPEST);
    }
}
