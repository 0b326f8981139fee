//! Generates the bindings of the interfaces that the kernel exports.

fn main() -> mortise_bindgen::Result<()> {
    mortise_bindgen::write_api(mortise_bindgen::Layer::Kernel)
}
