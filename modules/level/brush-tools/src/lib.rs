//! Drawing, shaping and texturing brushes, by command and by hand.

mod coating;
mod commands;
mod drawing;
mod floors;
mod panel;
mod placed;
mod pointer;
mod shaping;
mod texturing;

use mortise_sdk::api::tool::{self, PointerRay, ToolInput, ToolReply};
use mortise_sdk::{Error, ErrorKind, Result, SCENE_ROOT, Sink, serde_json};
use mortise_solids::records::Level;
use mortise_solids::textures::{self, Textures};
use serde::Deserialize;

use crate::placed::Placed;
use crate::pointer::Sketch;

mortise_sdk::module!(BrushTools);

struct BrushTools {
    imports: Imports,
    /// For new brushes.
    texture: String,
    /// With the sources that they were listed from, and the cursor of the files then.
    textures: Option<(Vec<String>, u64, Textures)>,
    /// The brush and the face that the Face tool picked.
    face: Option<(String, usize)>,
    browser: panel::Browser,
    drawing: drawing::Drawing,
    drag: Option<shaping::Drag>,
    /// Where a drag of the Floor or the Paint tool has been.
    stroke: Vec<mortise_sdk::glam::DVec3>,
    /// The latest ray, for sizing handles while the pointer is elsewhere.
    eye: Option<PointerRay>,
    /// The tool in use, and why it last refused something.
    tool: (String, Option<Error>),
}

/// Which parts a cut leaves.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Keep {
    Both,
    Back,
    Front,
}

impl BrushTools {
    fn new(imports: Imports) -> Result<Self> {
        let (textures, face, browser, drawing, drag, stroke, eye, tool) = Default::default();
        Ok(Self {
            imports,
            texture: textures::DEFAULT.to_owned(),
            textures,
            face,
            browser,
            drawing,
            drag,
            stroke,
            eye,
            tool,
        })
    }

    /// The brushes at or below the selection. There is at least one.
    fn selected(&self) -> Result<Vec<Placed>> {
        Placed::below(self.imports.document, &self.imports.selection.selected()?)
    }

    fn last_selected(&self) -> Result<Placed> {
        let last =
            self.imports.selection.selected()?.pop().map(|id| Placed::read(self.imports.document, &id)).transpose()?;
        last.flatten().ok_or_else(|| Error::unavailable("select a brush first").with_hint("click one"))
    }

    /// None unless its brush is all that is selected.
    fn picked_face(&self) -> Result<Option<usize>> {
        let selected = self.imports.selection.selected()?;
        Ok(self.face.as_ref().filter(|(id, _)| selected == [id.as_str()]).map(|(_, face)| *face))
    }

    fn level(&self) -> Result<Level> {
        Ok(self.imports.document.get(SCENE_ROOT, Level::NAME)?.unwrap_or_default())
    }

    fn textures(&mut self) -> Result<&mut Textures> {
        let (Imports { assets, files, .. }, sources) = (self.imports, self.level()?.textures);
        let cursor = files.changes(0)?.cursor;
        self.textures.take_if(|(before, then, _)| (&*before, *then) != (&sources, cursor));
        Ok(&mut self
            .textures
            .get_or_insert_with(|| (sources.clone(), cursor, Textures::new(assets, files, &sources)))
            .2)
    }
}

impl tool::Provider for BrushTools {
    fn update(&mut self, name: &str, settings: &str, input: ToolInput, lines: &mut Sink<'_>) -> Result<ToolReply> {
        if self.tool.0 != name {
            (self.drawing, self.drag, self.tool) = (drawing::Drawing::default(), None, (name.to_owned(), None));
            self.stroke.clear();
        }
        self.tool.1.take_if(|_| input.button.pressed || !input.keys.is_empty());
        let mut sketch = Sketch::default();
        let hint = match name {
            "brush" => self.draw_brush(&serde_json::from_str(settings)?, &input, &mut sketch),
            "floor" => self.draw_floor(&serde_json::from_str(settings)?, &input, &mut sketch),
            "paint-faces" => self.coat(&serde_json::from_str(settings)?, &input, &mut sketch),
            "face" => self.shape_face(&serde_json::from_str(settings)?, &input, &mut sketch),
            "corner" => self.shape_corner(&serde_json::from_str(settings)?, &input, &mut sketch),
            _ => self.shape_clip(&serde_json::from_str(settings)?, &input, &mut sketch),
        };
        let hint = hint.or_else(|error| match error.kind {
            ErrorKind::Invalid | ErrorKind::Limit => Ok(self.tool.1.insert(error)).map(|_| ""),
            _ => Err(error),
        })?;
        sketch.finish(lines, hint, self.tool.1.as_ref())
    }

    fn unavailable(&mut self, name: &str) -> Result<Option<String>> {
        Ok(match name {
            "floor" => self.layer().err().map(|error| error.message),
            "corner" => self.last_selected().err().map(|error| error.message),
            "clip" => {
                self.imports.selection.selected()?.is_empty().then(|| "select the brushes to cut first".to_owned())
            }
            _ => None,
        })
    }
}
