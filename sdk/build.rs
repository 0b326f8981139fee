//! Generates the bindings of every built-in interface but the kernel's own.

fn main() -> mortise_bindgen::Result<()> {
    mortise_bindgen::write_api(mortise_bindgen::Layer::Engine)
}
