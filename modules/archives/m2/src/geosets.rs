//! A geoset's id is 100 times its category, plus its number there.

use mortise_sdk::assets::{Model, Variant};

const EARS: usize = 7;
const EYE_EFFECTS: usize = 17;
/// Each with whether only one of it is worn at a time.
const CATEGORIES: [(&str, bool); 29] = [
    ("Hair", true),
    ("Facial hair 1", true),
    ("Facial hair 2", true),
    ("Facial hair 3", true),
    ("Gloves", true),
    ("Boots", true),
    ("Shirt tail", false),
    ("Ears", false),
    ("Wristbands", false),
    ("Legs", false),
    ("Shirt doublet", false),
    ("Pant doublet", false),
    ("Tabard", true),
    ("Robe or trousers", true),
    ("Loincloth", false),
    ("Cape", true),
    ("Face jewellery", false),
    ("Eye effects", true),
    ("Belt", false),
    ("Bone or tail", false),
    ("Toes", false),
    ("Skull", false),
    ("Torso", false),
    ("Hand attachments", false),
    ("Head attachments", true),
    ("Facewear", true),
    ("Shoulders", true),
    ("Helm", true),
    ("Upper arm", false),
];

/// None for the body. Number 1 of a category is its bare state, so that is what shows at first.
pub fn variant(id: usize) -> Option<Variant> {
    let (category, number) = (id / 100, id % 100);
    let known = CATEGORIES.get(category).map(|(title, exclusive)| (title.to_string(), *exclusive));
    let (group, exclusive) = known.unwrap_or_else(|| (format!("Category {category}"), false));
    let shown = category == EARS || (number == 1 && category != EYE_EFFECTS);
    (id > 0).then(|| Variant {
        name: id.to_string(),
        title: id.to_string(),
        group,
        exclusive,
        shown,
        ..Variant::default()
    })
}

/// A model with no body and no bare geosets would be invisible, so it gets the first of each category.
pub fn show_something(model: &mut Model) {
    let shown = Variant::shown(&model.variants, &[]);
    if !model.parts.iter().any(|part| Variant::is_among(part.variant, &shown)) {
        let mut groups = std::collections::HashSet::new();
        model.variants.iter_mut().for_each(|variant| variant.shown = groups.insert(variant.group.clone()));
    }
}
