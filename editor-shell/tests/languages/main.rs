//! Modules in C, Python and JavaScript, built by `mortise module build` and run in the real kernel.

mod examples;
mod mcp;
mod panels;
mod runtimes;
mod templates;
mod tools;
mod workshop;
